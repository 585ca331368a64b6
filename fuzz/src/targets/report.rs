//! A shell's report gives all of its exports or none, as text that a later shell only assigns.

use super::gate;
use crate::input::{Input, Vocabulary};
use runner::{Effects, Outline, PathEdit};
use std::collections::BTreeMap;

const NAMES: Vocabulary = &["A", "B", "_c1"];
const VALUES: Vocabulary =
    &["a", "=", "\n", "'", "\"", "$(x)", "`x`", ";", "\\", " ", "é", "state"];
const FOLDERS: Vocabulary = &["/a", "/b", "/c", "/d", "/e f", "."];
const FIELDS: Vocabulary =
    &["state\0", "\0", "A=1\0", "PATH=/a:\0", "f", "v", "a", "=", "x y", "\n"];

type Variables = BTreeMap<&'static str, String>;

pub fn check(mut input: Input) {
    let [before, after]: [Variables; 2] = std::array::from_fn(|_| {
        input.several(3, |input| (input.one_of(NAMES), input.phrase(VALUES))).into_iter().collect()
    });
    let report = state(&before) + &state(&after);
    let changes = Effects::parse(report.as_bytes(), "load").changes;
    let changed = NAMES.iter().filter(|name| before.get(*name) != after.get(*name));
    let wanted = changed.map(|name| (name.to_string(), after.get(name).cloned()));
    assert_eq!(changes.variables, wanted.collect(), "{report:?}");
    let cut = &report.as_bytes()[..input.below(report.len())];
    assert_eq!(Effects::parse(cut, "load"), Effects::default(), "{report:?}");

    let mut exported = Vec::new();
    let read = syntax::calls(&changes.script(), |call| match call.program {
        "export" => exported.extend(call.arguments.iter().map(|word| word.text.clone())),
        other => assert!(matches!(other, "builtin" | "unset"), "{report:?} runs {other}"),
    });
    let assignment = |(name, value): (_, &Option<_>)| Some(format!("{name}={}", value.as_ref()?));
    assert_eq!(
        exported,
        Vec::from_iter(changes.variables.iter().filter_map(assignment)),
        "{read:?}"
    );

    let [from, to] = std::array::from_fn(|_| path(&mut input));
    assert_eq!(PathEdit::between(&from, &to).applied_to(&from), to, "from {from}");

    let odd = input.bytes(FIELDS);
    let names = Effects::parse(&odd, "eval x").changes.variables.into_keys();
    names.for_each(|name| assert_eq!(base::quote::posix(&name), name));
    let quoted = base::quote::posix(&input.text(gate::WORDS));
    assert!(Outline::of(&format!("echo {quoted}")).programs.iter().eq(["echo"]), "{quoted}");
}

fn state(variables: &Variables) -> String {
    let pairs = variables.iter().map(|(name, value)| format!("{name}={value}\0"));
    format!("state\0{}\0\0", String::from_iter(pairs))
}

/// With no folder twice, since an edit keeps only the first.
fn path(input: &mut Input) -> String {
    let all = input.several(5, |input| input.one_of(FOLDERS));
    let firsts = all.iter().enumerate().filter(|(at, folder)| !all[..*at].contains(folder));
    Vec::from_iter(firsts.map(|(_, folder)| *folder)).join(":")
}
