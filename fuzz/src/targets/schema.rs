//! Any JSON Schema is refused or judges each value, and `not` and `const` agree with it.

use crate::input::{Input, Vocabulary};
use claude_tmux::Schema;
use serde_json::{Value, json};

#[rustfmt::skip]
const WORDS: Vocabulary = &[
    "a", "b", "type", "integer", "array", "$ref", "#", "#/$defs/a", "#/items", "#/%", "#a", "$defs", "$anchor",
    "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains", "minContains",
    "uniqueItems", "unevaluatedItems", "properties", "patternProperties", "additionalProperties",
    "unevaluatedProperties", "propertyNames", "dependencies", "required", "enum", "const", "pattern", "^(a|é)*$",
    "(", "minimum", "exclusiveMinimum", "multipleOf", "maxLength",
];

pub fn check(mut input: Input) {
    let (mut root, value) = (input.object(WORDS, 4), input.json(&["a", "b", "é"], 3));
    let fits = |schema: Value| Some(Schema::new(schema).ok()?.faults(&value).is_empty());
    // With an address of its own, its references mean the same inside another schema.
    root["$id"] = json!("urn:inner");
    let verdict = fits(root.clone());
    assert_eq!(fits(json!({"not": root})), verdict.map(|fits| !fits), "{root} on {value}");
    let by_reference = json!({"$ref": "urn:inner", "$defs": {"it": root}});
    assert_eq!(fits(by_reference), verdict, "{root} on {value}");
    assert_eq!(fits(json!({"const": value})), Some(true), "{value}");
}
