//! The person allows an edit by its diff, so the diff shows each line that comes or goes.

use crate::input::{Input, Vocabulary};
use crate::nodes::text_of;
use base::text::harmless;
use ct_console::render::Node;
use ct_console::render::diff::Diff;
use std::collections::BTreeMap;

pub const WORDS: Vocabulary = &[
    "a\n",
    "b\n",
    "c\nd\ne\nf\n",
    "\n",
    "a",
    "\r\n",
    "\r",
    "\"",
    "\x1b[2K",
    "\u{202e}",
    "\u{2028}",
];

pub fn check(mut input: Input) {
    let (old, new) = (input.phrase(WORDS), input.text(WORDS));
    let mut diff = Diff::default();
    diff.add(&old, &new, "js");
    let counted = (diff.added, diff.removed);
    let Node::Element(_, rows) = diff.into_node() else { panic!("a diff is one element") };
    let shown = |wanted: &str| {
        let has_tag = |row: &&Node| matches!(row, Node::Element(tag, _) if *tag == wanted);
        Vec::from_iter(rows.iter().filter(has_tag).map(|row| text_of(std::slice::from_ref(row))))
    };
    let (added, removed) = (shown("ins"), shown("del"));
    assert_eq!((added.len(), removed.len()), counted, "{old:?} to {new:?}");

    let (before, after) = (harmless(&old), harmless(&new));
    let mut balance = BTreeMap::<&str, i32>::new();
    for line in before.lines().chain(added.iter().map(String::as_str)) {
        *balance.entry(line).or_default() += 1;
    }
    for line in after.lines().chain(removed.iter().map(String::as_str)) {
        *balance.entry(line).or_default() -= 1;
    }
    assert!(balance.values().all(|count| *count == 0), "{old:?} to {new:?}: {balance:?}");
}
