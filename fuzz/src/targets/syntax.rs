//! The bash parser reads quoted words back as they were, and finds a program wherever it may run.

use super::gate::WORDS;
use crate::input::Input;
use base::quote::posix;

/// `@` stands for a simple command.
#[rustfmt::skip]
const PLACES: [&str; 16] = [
    "@", "a && @", "a | @", "(@)", "{ @; }", "a $(@)", "a \"$(@)\"", "x=$(@)", "a <(@)", "a ${x:-$(@)}",
    "if @; then a; fi", "while a; do @; done", "case a in b) @;; esac", "a <<E\n$(@)\nE", "! time @",
    "a > $(@)",
];

pub fn check(mut input: Input) {
    let (place, words) = (input.one_of(&PLACES), input.several(3, |input| input.phrase(WORDS)));
    // A heredoc's lines are joined, and its end is found, before any quote is read.
    if place.contains("<<") && words.iter().any(|word| word.contains('\n')) {
        return;
    }
    let quoted = String::from_iter(words.iter().map(|word| format!(" {}", posix(word))));
    let text = place.replace('@', &format!("wanted{quoted}"));
    let mut found = Vec::new();
    let coverage = syntax::calls(&text, |call| {
        if call.program == "wanted" {
            found.push(Vec::from_iter(call.arguments.iter().map(|word| word.text.clone())));
        }
    });
    assert_eq!((coverage, found), (Ok(syntax::Coverage::Whole), vec![words]), "{text:?}");

    let text = input.text(WORDS);
    assert_ne!(syntax::may_run(&format!("wanted\n{text}"), "wanted"), Ok(false), "{text:?}");
    drop((syntax::assigned(&text), runner::Outline::of(&text)));
    if syntax::is_only_words(&text) {
        assert_ne!(
            syntax::may_run(&format!("{} ; wanted", text.trim_ascii()), "wanted"),
            Ok(false),
            "{text:?}"
        );
    }
}
