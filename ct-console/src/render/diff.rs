//! An edit as a unified diff, with its code coloured.

use super::{Node, highlight};
use base::text::harmless;
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

const CONTEXT_LINES: usize = 3;
/// After this the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Diff {
    lines: Vec<Node>,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    /// Adds the changes from `old` to `new`, below any that are there.
    pub fn add(&mut self, old: &str, new: &str, language: &str) {
        // An edit is a piece of a file, so that a missing last newline is no change in itself.
        let whole = |text: &str| match text.is_empty() || old.ends_with('\n') || new.ends_with('\n')
        {
            true => harmless(text),
            false => harmless(text) + "\n",
        };
        let (old, new) = (whole(old), whole(new));
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
        for group in diff.grouped_ops(CONTEXT_LINES) {
            if !self.lines.is_empty() {
                self.lines.push(Node::text_in("span.gap", "⋯"));
            }
            for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let tag = match change.tag() {
                    ChangeTag::Equal => "span",
                    ChangeTag::Delete => "del",
                    ChangeTag::Insert => "ins",
                };
                self.added += usize::from(change.tag() == ChangeTag::Insert);
                self.removed += usize::from(change.tag() == ChangeTag::Delete);
                let line = change.value().trim_end_matches('\n');
                self.lines.push(Node::Element(tag, highlight::code(line, language)));
            }
        }
    }

    pub fn into_node(self) -> Node {
        Node::Element("pre.diff", self.lines)
    }
}
