//! The gate's verdict does not depend on how a script reaches the shell, and quoted text is data.

use crate::input::{Input, Vocabulary};
use base::quote::posix;
use gate::{Gate, Kind, Verdict};
use syntax::{Unreadable, routed};

#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    "su ", "sudo ", "-n ", "gh auth login ", "nvm use ", "vault login -method=", "a ", "f ", "é",
    "x=", "x=(", "$x ", "f() ", "function ", "{ ", "; }", "((", "))", "[[ ", " ]]", "$(", "${", "$((",
    "$'", "<(", "\\\n", "\n", "; ", ";; ", "&& ", "| ", "<<E", "<<-'E'", "\nE\n", "<<< ", "2>&1 ",
    "! ", "if ", "; then ", "; else ", "; fi", "for x ", "while ", "in ", "; do ", "; done",
    "case a in ", "esac", "time ", "coproc ", "bash ", "-c ", "eval ", "source ", "env ", "xargs ",
    "find -exec ", "npx ", "echo ", "printf ", "cat ", "%s", "\"$@\" ", "$1", "shift", "export -f ",
    "{a,b}", "\"${x[@]}\" ", "x+=", "local ", "ct-use a && ",
];

pub fn check(mut input: Input) {
    let text = input.text(WORDS);
    let judge = |text: &str| Gate::default().judge(text);
    let (verdict, quoted) = (judge(&text), posix(&text));
    assert_eq!(judge(&format!("echo {quoted}")), Verdict::Pass, "{text:?}");
    if let Some(aimed) = routed::split(&text) {
        assert!(text.ends_with(aimed.command), "{text:?}");
    }
    if let Verdict::Unreadable(_) = verdict {
        return;
    }

    let assert_kind = |shaped: String, kind: Kind| match judge(&shaped) {
        Verdict::Unreadable(why) if why != Unreadable::Malformed => {}
        other => assert_eq!(other.kind(), kind, "{shaped:?}: {other}"),
    };
    assert_kind(format!("bash -c -- {quoted}"), verdict.kind());
    assert_kind(format!("true; eval -- {quoted}"), verdict.kind());
    assert_kind(format!("passwd\n{text}"), Kind::Handoff);

    if verdict.kind() != Kind::Pass {
        let rewritten = routed::join("handoff", &text);
        let watchers = routed::split(&rewritten).map(|aimed| judge(aimed.command));
        assert_eq!(watchers, Some(verdict), "{text:?}");
    }

    for compound in syntax::compounds(&text).unwrap_or_default() {
        assert!(compound.runs().any(|run| run == compound.text()), "{text:?}");
    }
}
