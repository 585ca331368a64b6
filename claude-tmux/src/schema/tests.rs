use super::Schema;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};

fn any_value() -> impl Strategy<Value = Value> {
    let simple = json!([null, true, 0, 1, 1.0, 2, 2.5, -3, "", "a", "ab", "é日", "b1"]);
    select(simple.as_array().unwrap().clone()).prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map("[abc]", inner, 0..4).prop_map(|members| members.into_iter().collect()),
        ]
    })
}

fn any_schema() -> impl Strategy<Value = Value> {
    let simple = json!([
        true, false, {"type": "integer"}, {"type": ["string", "null"]}, {"type": "object"},
        {"type": "array"}, {"enum": [1, "a", [1]]}, {"const": {"a": 1.0}}, {"minimum": 1},
        {"exclusiveMinimum": 1}, {"maximum": 1}, {"exclusiveMaximum": 2}, {"multipleOf": 2},
        {"minLength": 2}, {"maxLength": 1}, {"pattern": "^(?!b)\\p{L}+$"}, {"minItems": 2},
        {"maxItems": 1}, {"uniqueItems": true}, {"minContains": 2}, {"maxContains": 1},
        {"minContains": 0}, {"required": ["a"]}, {"minProperties": 2}, {"maxProperties": 1},
        {"dependentRequired": {"a": ["b"]}}, {"$ref": "#/$defs/tree"}, {"$ref": "#leaf"},
    ]);
    select(simple.as_array().unwrap().clone()).prop_recursive(3, 12, 4, |inner| {
        let one = "not|if|then|else|items|contains|propertyNames|additionalProperties|unevaluatedItems|unevaluatedProperties";
        let part = prop_oneof![
            1 => inner.clone(),
            2 => (one, inner.clone()).prop_map(|(keyword, schema)| json!({keyword: schema})),
            1 => ("allOf|anyOf|oneOf|prefixItems", vec(inner.clone(), 1..3)).prop_map(|(keyword, all)| json!({keyword: all})),
            1 => ("properties|patternProperties|dependentSchemas", "[ab]", inner)
                .prop_map(|(keyword, name, schema)| json!({keyword: {name: schema}})),
        ];
        vec(part, 1..4).prop_map(|parts| {
            Map::from_iter(parts.iter().filter_map(Value::as_object).flat_map(Map::clone)).into()
        })
    })
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn the_jsonschema_crate_agrees(part in any_schema(), values in vec(any_value(), 24)) {
        let tree = json!({"anyOf": [{"$anchor": "leaf", "type": "number"}, {"type": "array", "items": {"$ref": "#/$defs/tree"}}]});
        let schema = json!({"allOf": [part], "$defs": {"tree": tree}});
        let theirs = jsonschema::validator_for(&schema).unwrap();
        let ours = Schema::new(schema).unwrap();
        for value in values {
            prop_assert_eq!(ours.faults(&value).is_empty(), theirs.is_valid(&value), "{}", value);
        }
    }
}

#[test]
fn older_drafts_and_references_are_read() {
    let cases = json!([
        [{"items": [{"type": "string"}], "additionalItems": false}, ["a"], ["a", 1]],
        [{"minimum": 1, "exclusiveMinimum": true}, 2, 1],
        [{"dependencies": {"a": ["b"], "c": {"required": ["a"]}}}, {"a": 1, "b": 1}, {"c": 1}],
        [{"multipleOf": 0.01}, 0.07, 0.075],
        [{"type": "string", "nullable": true, "format": "email"}, null, 1],
        [{"allOf": [{"$ref": "#"}], "type": "null"}, null, 1],
        [{"$ref": "#/any/a%20b~1c", "any": {"a b/c": {"pattern": "^x"}}}, "x", "y"],
        [{"$id": "urn:x/top", "$ref": "urn:x/inner", "definitions": {
            "a": {"$id": "inner", "$ref": "#/$defs/b", "$defs": {"b": {"const": 1}}}}}, 1, 2],
    ]);
    for case in cases.as_array().unwrap() {
        let schema = Schema::new(case[0].clone()).unwrap();
        assert!(
            schema.faults(&case[1]).is_empty() && !schema.faults(&case[2]).is_empty(),
            "{case}"
        );
    }
}

#[test]
fn a_malformed_schema_is_refused() {
    let schemas = json!([
        {"required": 3}, {"properties": {"a": {"type": "text"}}}, {"pattern": "("}, {"anyOf": []},
        {"$ref": "#/missing"}, {"$ref": "other.json"}, {"$ref": "#/title", "title": ""},
        {"items": {"minLength": -1}}, {"$dynamicRef": "#a"},
    ]);
    for schema in schemas.as_array().unwrap() {
        assert!(Schema::new(schema.clone()).is_err(), "{schema}");
    }
}
