//! A tool call as a line for a list, and in full.

use super::diff::Diff;
use super::{Node, headline, highlight, markdown};
use base::text::harmless;
use serde::Serialize;
use serde_json::{Map, Value};

/// The fields that say the most about a call, best first.
const TELLING: [&str; 10] = [
    "command",
    "pattern",
    "file_path",
    "notebook_path",
    "url",
    "query",
    "description",
    "skill",
    "subject",
    "plan",
];

#[derive(Debug, Serialize)]
pub struct ToolView {
    pub name: String,
    pub summary: String,
    /// Lines added and removed, for an edit.
    pub changes: Option<(usize, usize)>,
    /// The person allows a call by this, so it leaves no field out.
    pub detail: Vec<Node>,
}

/// `project` is left off the paths in the summary.
pub fn render(name: &str, input: &Value, project: &str) -> ToolView {
    let telling = TELLING.iter().find_map(|field| input[field].as_str());
    let telling = telling.or(input["questions"][0]["question"].as_str()).unwrap_or_default();
    let inside = telling.strip_prefix(project).and_then(|rest| rest.strip_prefix('/'));
    let summary = headline(inside.filter(|_| !project.is_empty()).unwrap_or(telling));

    let mut fields = Fields(input.as_object().cloned().unwrap_or_default());
    let (mut detail, mut changes) = (Vec::new(), None);
    match name {
        "Bash" => {
            detail.extend(fields.take("command").map(|command| code(&command, "sh")));
            detail.extend(
                fields.take("description").map(|text| Node::text_in("p.aside", harmless(&text))),
            );
        }
        "Edit" | "MultiEdit" | "Write" => {
            let path = fields.take("file_path").unwrap_or_default();
            let diff = fields.take_edits(highlight::language_of(&path));
            changes = Some((diff.added, diff.removed));
            detail.extend([Node::text_in("p.path", harmless(&path)), diff.into_node()]);
        }
        "ExitPlanMode" => {
            fields.take("planFilePath");
            detail.extend(fields.take("plan").map(|plan| prose(&plan)));
        }
        "Agent" | "Task" => detail.extend(fields.take("prompt").map(|prompt| prose(&prompt))),
        "TodoWrite" => detail.extend(fields.0.shift_remove("todos").map(|todos| checklist(&todos))),
        _ => {}
    }
    detail.extend(fields.into_list());
    ToolView { name: headline(name), summary, changes, detail }
}

/// The fields of a call that are not shown yet.
struct Fields(Map<String, Value>);

impl Fields {
    fn take(&mut self, name: &str) -> Option<String> {
        let text = self.0.get(name)?.as_str()?.to_owned();
        self.0.shift_remove(name);
        Some(text)
    }

    fn take_edits(&mut self, language: &str) -> Diff {
        let mut diff = Diff::default();
        let (old, new) =
            (self.take("old_string"), self.take("new_string").or(self.take("content")));
        diff.add(&old.unwrap_or_default(), &new.unwrap_or_default(), language);
        let edits = self.0.shift_remove("edits").unwrap_or_default();
        for edit in edits.as_array().into_iter().flatten() {
            let text = |name| edit[name].as_str().unwrap_or_default();
            diff.add(text("old_string"), text("new_string"), language);
            if edit["replace_all"] == true {
                self.0.insert("replace_all".to_owned(), true.into());
            }
        }
        self.0.retain(|name, value| name != "replace_all" || *value != false);
        diff
    }

    fn into_list(self) -> Option<Node> {
        let pair = |(name, value): (&String, &Value)| {
            let shown = match value {
                Value::String(text) => markdown::with_links(&harmless(text)),
                other => highlight::code(&harmless(&format!("{other:#}")), "json"),
            };
            [Node::text_in("dt", harmless(name)), Node::Element("dd", shown)]
        };
        let pairs: Vec<_> = self.0.iter().flat_map(pair).collect();
        (!pairs.is_empty()).then_some(Node::Element("dl.fields", pairs))
    }
}

pub fn code(text: &str, language: &str) -> Node {
    Node::Element("pre.code", highlight::code(&harmless(text), language))
}

fn prose(text: &str) -> Node {
    Node::Element("div.prose", markdown::render(&harmless(&text.replace("\r\n", "\n"))))
}

fn checklist(todos: &Value) -> Node {
    let item = |todo: &Value| {
        let mark = match todo["status"].as_str() {
            Some("completed") => '☑',
            Some("in_progress") => '▸',
            _ => '☐',
        };
        Node::text_in("li", format!("{mark} {}", todo["content"].as_str().unwrap_or_default()))
    };
    Node::Element("ul.checklist", todos.as_array().into_iter().flatten().map(item).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn nothing_in_a_call_is_hidden_from_the_person() {
        let input = json!({"command": "ls \u{202e}\x1b[2K\rx", "dangerouslyDisableSandbox": true});
        let shown = serde_json::to_string(&super::render("Bash", &input, "").detail).unwrap();
        assert!(shown.contains("dangerouslyDisableSandbox") && shown.contains('␛'), "{shown}");
        assert!(!shown.contains('\u{202e}'));
    }

    #[test]
    fn an_edit_counts_only_the_lines_that_change() {
        let input = json!({"file_path": "/p/a.rs", "old_string": "a\nb", "new_string": "a\nb\nc"});
        let view = super::render("Edit", &input, "/p");
        assert_eq!((&*view.summary, view.changes), ("a.rs", Some((1, 0))));
    }
}
