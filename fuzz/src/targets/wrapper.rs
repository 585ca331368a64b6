//! Decoding Claude Code's wrapper gives back the very command, whatever the set-up holds.

use crate::input::{Input, Vocabulary};
use claude::wrapper::Wrapper;

pub const WORDS: Vocabulary =
    &["'", r#"'"'"'"#, "\"", " && ", "eval ", " && pwd -P >| ", " < /dev/null", "é"];

pub fn check(mut input: Input) {
    let (line, command, file) = (input.text(WORDS), input.text(WORDS), input.text(WORDS));
    if let Some(decoded) = Wrapper::decode(&line) {
        assert_eq!([decoded.setup, decoded.rest].concat(), line);
        assert_round_trip(&decoded);
    }
    let setup = format!("{line} && ");
    assert_round_trip(&Wrapper { setup: &setup, rest: "", command, cwd_file: file.into() });
}

fn assert_round_trip(wrapper: &Wrapper) {
    let line = wrapper.around(&wrapper.command);
    let again = Wrapper::decode(&line).map(|it| (it.setup, it.command, it.cwd_file));
    let wanted = (wrapper.setup, wrapper.command.clone(), wrapper.cwd_file.clone());
    assert_eq!(again, Some(wanted), "{line:?}");
}
