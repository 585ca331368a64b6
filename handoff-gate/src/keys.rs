//! Lets a `ct-send` through while the person has allowed keys for the program in its window.
//! Claude Code still applies the user's deny and ask rules to a call that a hook allows.

use claude::Caller;
use claude::pre_tool_use::BashCall;
use windows::{Reach, SharedSession, Target};

const PROGRAM: &str = "ct-send";

pub fn are_allowed(call: &BashCall) -> bool {
    !call.is_planning && note_allowed(&call.input.command).is_some()
}

fn note_allowed(command: &str) -> Option<()> {
    let arguments = lone_send(command)?;
    let target: Target = arguments.first().filter(|name| !name.starts_with('-'))?.parse().ok()?;
    let session = SharedSession::for_caller(Caller::Agent).ok()?;
    let mut window = session.find(&target, Reach::Project).ok()??;
    window.require_open_to_project(&target).ok()?;
    runner::allowed_keys::note(&arguments, window.allowed_run()?).ok()
}

/// The words after `ct-send`, if the command is that and literal words, and nothing else.
fn lone_send(command: &str) -> Option<Vec<String>> {
    command.strip_prefix(PROGRAM)?.strip_prefix(' ')?;
    syntax::routed::literal_words(&command[PROGRAM.len()..])
}

#[test]
fn only_literal_words_make_a_lone_send() {
    assert_eq!(lone_send("ct-send db 'a; b' \"c\" Enter").unwrap(), ["db", "a; b", "c", "Enter"]);
    for other in [
        "ct-send db y; id",
        "ct-send db y\nid",
        "ct-send db $(id)",
        "ct-send db \"$A\"",
        "ct-send db `id`",
        "ct-send db *",
        "ct-send db {a,b}",
        "ct-send db ~",
        "ct-send db =ls",
        "ct-send db - <file",
        "ct-send db y >file",
        "ct-send db y &",
        "ct-sender db",
        "A=1 ct-send db y",
        "ct-send db $'a'",
        "ct-send db y # x",
    ] {
        assert_eq!(lone_send(other), None, "{other}");
    }
}
