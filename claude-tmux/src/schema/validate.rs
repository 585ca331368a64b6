//! Says where a value does not fit a schema, in the words that `claude -p` uses.

use super::document::{Node, Schema};
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::fmt::Display;

impl Schema {
    /// Empty if the value fits.
    pub fn faults(&self, value: &Value) -> Vec<String> {
        Check::run(self, self.top(), value, "", &[]).faults
    }
}

/// One part of the schema applied to one part of the value.
struct Check<'a> {
    document: &'a Schema,
    node: Node<'a>,
    value: &'a Value,
    /// The value's place in the whole, as a JSON pointer.
    path: &'a str,
    /// The parts that are being applied to this same value, so that a circle of `$ref`s ends.
    applying: Vec<*const Value>,
    found: Found,
}

#[derive(Default)]
struct Found {
    faults: Vec<String>,
    /// The names or positions that some keyword has looked at, for `unevaluatedProperties` and
    /// `unevaluatedItems`.
    evaluated: HashSet<String>,
}

impl<'a> Check<'a> {
    fn run(
        document: &'a Schema,
        node: Node<'a>,
        value: &'a Value,
        path: &'a str,
        around: &[*const Value],
    ) -> Found {
        let this = std::ptr::from_ref(node.schema);
        if around.contains(&this) {
            return Found::default();
        }
        let applying = [around, &[this]].concat();
        let mut check = Check { document, node, value, path, applying, found: Found::default() };
        check.require(*node.schema != false, "must NOT be present");
        check.kind();
        check.combinations();
        match value {
            Value::Number(number) => check.number(number.as_f64().unwrap_or_default()),
            Value::String(text) => check.string(text),
            Value::Array(items) => check.array(items),
            Value::Object(members) => check.object(members),
            Value::Null | Value::Bool(_) => {}
        }
        check.found
    }

    fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.node.schema.get(name)
    }

    fn require(&mut self, holds: bool, fault: impl Display) {
        if !holds {
            let path = if self.path.is_empty() { "root" } else { self.path };
            self.found.faults.push(format!("{path}: {fault}"));
        }
    }

    /// Applies another part to the same value.
    fn also(&self, node: Node) -> Found {
        Check::run(self.document, node, self.value, self.path, &self.applying)
    }

    fn adopt(&mut self, found: Found) {
        self.found.faults.extend(found.faults);
        self.found.evaluated.extend(found.evaluated);
    }

    fn fits(&self, schema: &'a Value, value: &Value) -> bool {
        Check::run(self.document, self.node.child(schema), value, "", &[]).faults.is_empty()
    }

    /// Applies a part to a member or an item.
    fn descend(&mut self, schema: &'a Value, key: impl ToString, value: &Value) {
        let path = format!("{}/{}", self.path, key.to_string());
        let found = Check::run(self.document, self.node.child(schema), value, &path, &[]);
        self.found.faults.extend(found.faults);
        self.found.evaluated.insert(key.to_string());
    }

    fn kind(&mut self) {
        let value = self.value;
        if let Some(types) = self.keyword("type") {
            let names = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
            let names = Vec::from_iter(names.iter().filter_map(Value::as_str));
            // OpenAPI's keyword, which `claude -p` knows.
            let is_nullable = value.is_null() && self.node.schema["nullable"] == true;
            let fits = is_nullable || names.iter().any(|name| has_type(value, name));
            self.require(fits, format_args!("must be {}", names.join(",")));
        }
        if let Some(all) = self.keyword("enum") {
            let fits = list(Some(all)).iter().any(|one| are_equal(one, value));
            self.require(fits, format_args!("must be one of {all}"));
        }
        if let Some(only) = self.keyword("const") {
            self.require(are_equal(only, value), format_args!("must be equal to {only}"));
        }
    }

    fn combinations(&mut self) {
        let node = self.node;
        let all = list(self.keyword("allOf")).iter().map(|schema| node.child(schema));
        for part in self.document.resolve(node).into_iter().chain(all) {
            self.adopt(self.also(part));
        }
        for (keyword, most, wanted) in [("anyOf", usize::MAX, "a"), ("oneOf", 1, "exactly one")] {
            let Some(choices) = self.keyword(keyword) else { continue };
            let tried = list(Some(choices)).iter().map(|schema| self.also(node.child(schema)));
            let (passed, failed): (Vec<_>, Vec<_>) = tried.partition(|one| one.faults.is_empty());
            let fits = (1..=most).contains(&passed.len());
            if passed.is_empty() { failed } else { passed }
                .into_iter()
                .for_each(|one| self.adopt(one));
            self.require(fits, format_args!("must match {wanted} schema in {keyword}"));
        }
        if let Some(schema) = self.keyword("not") {
            let fits = !self.also(node.child(schema)).faults.is_empty();
            self.require(fits, format_args!("must NOT match {schema}"));
        }
        if let Some(found) = self.keyword("if").map(|schema| self.also(node.child(schema))) {
            let holds = found.faults.is_empty();
            if holds {
                self.adopt(found);
            }
            if let Some(schema) = self.keyword(if holds { "then" } else { "else" }) {
                self.adopt(self.also(node.child(schema)));
            }
        }
    }

    fn number(&mut self, number: f64) {
        let schema = self.node.schema;
        for (inclusive, exclusive, sign, side) in
            [("minimum", "exclusiveMinimum", '>', 1.0), ("maximum", "exclusiveMaximum", '<', -1.0)]
        {
            if let Some(bound) = schema[inclusive].as_f64() {
                self.require(
                    side * number >= side * bound,
                    format_args!("must be {sign}= {bound}"),
                );
            }
            let strict = if schema[exclusive] == true { inclusive } else { exclusive };
            if let Some(bound) = schema[strict].as_f64() {
                self.require(side * number > side * bound, format_args!("must be {sign} {bound}"));
            }
        }
        if let Some(divisor) = schema["multipleOf"].as_f64() {
            // 0.07 / 0.01 is not quite 7.
            let times = number / divisor;
            let fits = (times - times.round()).abs() <= times.abs() * 2.0 * f64::EPSILON;
            self.require(fits, format_args!("must be multiple of {divisor}"));
        }
    }

    fn count(&mut self, count: usize, [least, most]: [&str; 2], things: &str) {
        if let Some(least) = self.node.schema[least].as_f64() {
            self.require(
                count as f64 >= least,
                format_args!("must NOT have fewer than {least} {things}"),
            );
        }
        if let Some(most) = self.node.schema[most].as_f64() {
            self.require(
                count as f64 <= most,
                format_args!("must NOT have more than {most} {things}"),
            );
        }
    }

    fn string(&mut self, text: &str) {
        self.count(text.chars().count(), ["minLength", "maxLength"], "characters");
        if let Some(pattern) = self.node.schema["pattern"].as_str() {
            let fits = self.document.matches(pattern, text);
            self.require(fits, format_args!("must match pattern \"{pattern}\""));
        }
    }

    fn array(&mut self, items: &[Value]) {
        self.count(items.len(), ["minItems", "maxItems"], "items");
        let (leading, rest) = match self.keyword("items") {
            Some(Value::Array(leading)) => (&leading[..], self.keyword("additionalItems")),
            rest => (list(self.keyword("prefixItems")), rest),
        };
        for (index, item) in items.iter().enumerate() {
            leading
                .get(index)
                .or(rest)
                .into_iter()
                .for_each(|schema| self.descend(schema, index, item));
        }
        if let Some(schema) = self.keyword("contains") {
            let fitting =
                Vec::from_iter((0..items.len()).filter(|at| self.fits(schema, &items[*at])));
            let is_enough = !fitting.is_empty() || self.keyword("minContains").is_some();
            self.require(is_enough, format_args!("must contain an item that matches {schema}"));
            self.count(
                fitting.len(),
                ["minContains", "maxContains"],
                "items that match `contains`",
            );
            self.found.evaluated.extend(fitting.iter().map(usize::to_string));
        }
        if self.node.schema["uniqueItems"] == true {
            let repeats =
                |at: usize| items[..at].iter().any(|earlier| are_equal(earlier, &items[at]));
            self.require(!(0..items.len()).any(repeats), "must NOT have duplicate items");
        }
        let by_position = items.iter().enumerate().map(|(index, item)| (index.to_string(), item));
        self.unevaluated("unevaluatedItems", by_position);
    }

    fn object(&mut self, members: &Map<String, Value>) {
        self.count(members.len(), ["minProperties", "maxProperties"], "properties");
        let keywords = ["dependencies", "dependentRequired", "dependentSchemas"];
        let dependencies =
            keywords.map(|keyword| named(self.keyword(keyword))).into_iter().flatten();
        let due = dependencies.filter(|(name, _)| members.contains_key(*name)).map(|(_, due)| due);
        for demand in due.chain(self.keyword("required")) {
            for name in list(Some(demand)).iter().filter_map(Value::as_str) {
                self.require(
                    members.contains_key(name),
                    format_args!("must have required property '{name}'"),
                );
            }
            if !demand.is_array() {
                self.adopt(self.also(self.node.child(demand)));
            }
        }
        for (name, member) in members {
            let patterned = named(self.keyword("patternProperties"));
            let patterned = patterned.filter(|(pattern, _)| self.document.matches(pattern, name));
            let mut schemas = Vec::from_iter(patterned.map(|(_, schema)| schema));
            schemas.extend(self.node.schema["properties"].get(name));
            schemas.extend(self.keyword("additionalProperties").filter(|_| schemas.is_empty()));
            schemas.into_iter().for_each(|schema| self.descend(schema, name, member));
            if let Some(schema) = self.keyword("propertyNames") {
                let fits = self.fits(schema, &name.as_str().into());
                self.require(fits, format_args!("property name '{name}' must match {schema}"));
            }
        }
        let by_name = members.iter().map(|(name, member)| (name.clone(), member));
        self.unevaluated("unevaluatedProperties", by_name);
    }

    fn unevaluated<'v>(&mut self, keyword: &str, parts: impl Iterator<Item = (String, &'v Value)>) {
        let Some(schema) = self.keyword(keyword) else { return };
        for (key, part) in parts {
            if !self.found.evaluated.contains(&key) {
                self.descend(schema, key, part);
            }
        }
    }
}

fn list(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn named(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_object).into_iter().flatten()
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number"
                || name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0)
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// Unlike `==`, it takes 1 and 1.0 for the same number.
fn are_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| are_equal(a, b))
        }
        (Value::Object(one), Value::Object(other)) => {
            let has =
                |(name, a): (&String, &Value)| other.get(name).is_some_and(|b| are_equal(a, b));
            one.len() == other.len() && one.iter().all(has)
        }
        _ => one == other,
    }
}
