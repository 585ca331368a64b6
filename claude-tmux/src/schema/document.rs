//! A schema whose keywords are well formed, whose patterns compile and whose references resolve.

use anyhow::{Context, Result, bail, ensure};
use regress::Regex;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// A JSON Schema that values can be checked against.
pub struct Schema {
    pub(super) root: Value,
    patterns: HashMap<String, Regex>,
}

/// A part of the schema, and the nearest part around it with an `$id`, where its `#…` references start.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub schema: &'a Value,
    base: &'a Value,
}

impl Schema {
    /// Fails with what is wrong in `root`.
    pub fn new(root: Value) -> Result<Schema> {
        let mut schema = Schema { root, patterns: HashMap::new() };
        let (mut patterns, mut checked) = (HashMap::new(), HashSet::new());
        let mut left = vec![schema.top()];
        while let Some(node) = left.pop() {
            if !checked.insert(std::ptr::from_ref(node.schema)) {
                continue;
            }
            check_keywords(node.schema)?;
            let keys =
                node.schema["patternProperties"].as_object().into_iter().flat_map(|all| all.keys());
            for pattern in keys.map(String::as_str).chain(node.schema["pattern"].as_str()) {
                let regex = Regex::with_flags(pattern, "u").or_else(|_| Regex::new(pattern));
                let regex = regex.with_context(|| format!("the pattern {pattern:?} is wrong"))?;
                patterns.insert(pattern.to_owned(), regex);
            }
            if let Some(reference) = node.schema["$ref"].as_str() {
                let target = schema.resolve(node);
                left.push(target.with_context(|| format!("$ref {reference:?} is not in it"))?);
            }
            left.extend(node.children());
        }
        schema.patterns = patterns;
        Ok(schema)
    }

    /// As it was given.
    pub fn as_json(&self) -> &Value {
        &self.root
    }

    pub(super) fn top(&self) -> Node<'_> {
        Node { schema: &self.root, base: &self.root }
    }

    pub(super) fn matches(&self, pattern: &str, text: &str) -> bool {
        self.patterns.get(pattern).is_some_and(|regex| regex.find(text).is_some())
    }

    /// What a node's `$ref` names.
    pub(super) fn resolve<'a>(&'a self, node: Node<'a>) -> Option<Node<'a>> {
        let reference = node.schema["$ref"].as_str()?;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let has_address = |schema: &Value| {
            let is_below = |long: &str, short| {
                long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'))
            };
            id(schema)
                .is_some_and(|id| id == address || is_below(id, address) || is_below(address, id))
        };
        let base =
            if address.is_empty() { node.base } else { self.top().find(&has_address)?.schema };
        let (base, fragment) = (Node { schema: base, base }, percent_decoded(fragment));
        match base.schema.pointer(&fragment) {
            Some(target) => Some(base.child(target)),
            None => base.find(&|schema| {
                schema["$anchor"] == *fragment || schema["$id"] == format!("#{fragment}")
            }),
        }
    }
}

impl<'a> Node<'a> {
    pub fn child(self, schema: &'a Value) -> Node<'a> {
        Node { schema, base: if id(schema).is_some() { schema } else { self.base } }
    }

    fn children(self) -> impl Iterator<Item = Node<'a>> {
        let members = self.schema.as_object().into_iter().flatten();
        let schemas = members.flat_map(|(keyword, value)| match (Shape::of(keyword), value) {
            (Some(Shape::Schemas | Shape::Items), Value::Array(all)) => Vec::from_iter(all),
            (Some(Shape::NamedSchemas | Shape::Dependencies), Value::Object(all)) => {
                all.values().filter(|one| !one.is_array()).collect()
            }
            (Some(Shape::Schema | Shape::Items), _) => vec![value],
            _ => Vec::new(),
        });
        schemas.map(move |schema| self.child(schema))
    }

    fn find(self, wanted: &dyn Fn(&Value) -> bool) -> Option<Node<'a>> {
        if wanted(self.schema) {
            Some(self)
        } else {
            self.children().find_map(|one| one.find(wanted))
        }
    }
}

fn id(schema: &Value) -> Option<&str> {
    Some(schema["$id"].as_str()?.trim_end_matches('#'))
        .filter(|id| !id.is_empty() && !id.starts_with('#'))
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What a keyword's value must be.
#[derive(Clone, Copy)]
enum Shape {
    Schema,
    Schemas,
    /// One schema, or in older drafts one for each position.
    Items,
    NamedSchemas,
    /// For each name, a schema or a list of names.
    Dependencies,
    Types,
    Names,
    List,
    Count,
    Number,
    /// A number, or in draft 4 a boolean.
    Bound,
    Divisor,
    Text,
    Switch,
}

impl Shape {
    fn of(keyword: &str) -> Option<Shape> {
        Some(match keyword {
            "additionalItems" | "additionalProperties" | "contains" | "propertyNames" => {
                Shape::Schema
            }
            "not" | "if" | "then" | "else" | "unevaluatedItems" | "unevaluatedProperties" => {
                Shape::Schema
            }
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => Shape::Schemas,
            "items" => Shape::Items,
            "properties" | "patternProperties" | "definitions" | "$defs" => Shape::NamedSchemas,
            "dependencies" | "dependentRequired" | "dependentSchemas" => Shape::Dependencies,
            "type" => Shape::Types,
            "required" => Shape::Names,
            "enum" => Shape::List,
            "minLength" | "maxLength" | "minItems" | "maxItems" => Shape::Count,
            "minContains" | "maxContains" | "minProperties" | "maxProperties" => Shape::Count,
            "minimum" | "maximum" => Shape::Number,
            "exclusiveMinimum" | "exclusiveMaximum" => Shape::Bound,
            "multipleOf" => Shape::Divisor,
            "pattern" | "format" | "title" | "description" | "$ref" | "$id" | "$schema" => {
                Shape::Text
            }
            "uniqueItems" => Shape::Switch,
            _ => return None,
        })
    }

    /// Whether `value` has this shape, and the shape in words.
    fn judge(self, value: &Value) -> (bool, &'static str) {
        let is_schema = |value: &Value| value.is_object() || value.is_boolean();
        let is_type = |value: &Value| TYPES.iter().any(|name| value == name);
        let is_names =
            |value: &Value| value.as_array().is_some_and(|all| all.iter().all(Value::is_string));
        let is_list_of = |fits: &dyn Fn(&Value) -> bool| {
            value.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(fits))
        };
        let is_map_of = |fits: &dyn Fn(&Value) -> bool| {
            value.as_object().is_some_and(|all| all.values().all(fits))
        };
        let number = value.as_f64();
        match self {
            Shape::Schema => (is_schema(value), "a schema"),
            Shape::Schemas => (is_list_of(&is_schema), "a list of schemas"),
            Shape::Items => (is_schema(value) || is_list_of(&is_schema), "a schema"),
            Shape::NamedSchemas => (is_map_of(&is_schema), "an object of schemas"),
            Shape::Dependencies => (
                is_map_of(&|one| is_schema(one) || is_names(one)),
                "an object of schemas or of lists of names",
            ),
            Shape::Types => {
                (is_type(value) || is_list_of(&is_type), "a JSON type or a list of them")
            }
            Shape::Names => (is_names(value), "a list of names"),
            Shape::List => (value.is_array(), "a list"),
            Shape::Count => {
                (number.is_some_and(|n| n >= 0.0 && n.fract() == 0.0), "a whole number")
            }
            Shape::Number => (number.is_some(), "a number"),
            Shape::Bound => (number.is_some() || value.is_boolean(), "a number"),
            Shape::Divisor => (number.is_some_and(|n| n > 0.0), "a number above 0"),
            Shape::Text => (value.is_string(), "a string"),
            Shape::Switch => (value.is_boolean(), "true or false"),
        }
    }
}

fn check_keywords(schema: &Value) -> Result<()> {
    ensure!(schema.is_object() || schema.is_boolean(), "{schema} is no schema");
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        ensure!(
            !matches!(&**keyword, "$dynamicRef" | "$recursiveRef"),
            "use $ref in place of {keyword}"
        );
        if let Some((false, wanted)) = Shape::of(keyword).map(|shape| shape.judge(value)) {
            bail!("{keyword} must be {wanted}, not {:.60}", value.to_string());
        }
    }
    Ok(())
}
