//! Where a routed call meets the person.

use crate::routed::Call;
use anyhow::{Result, bail};
use std::process::ExitCode;
use term::Prompt;
use term::client::End;

pub fn hand_off(call: &Call) -> Result<ExitCode> {
    let _ = &call.shell;
    bail!(
        "nothing was run: no watcher takes handoffs; ask the person to run this in a terminal:\n{}",
        call.command.text()
    )
}

/// Follows a command in an ordinary window, to see whether it needs the person.
pub struct Watch<'a> {
    call: &'a Call<'a>,
}

impl<'a> Watch<'a> {
    pub fn new(call: &'a Call) -> Watch<'a> {
        Watch { call }
    }

    /// Whether the call stays open at a prompt.
    pub fn waits_for_person(&self) -> bool {
        self.call.args.wait && claude::environment::is_attended()
    }

    pub fn on_prompt(&self, prompt: &Prompt) {
        base::note(format_args!("window {} is {prompt}", self.call.args.window));
    }

    pub fn on_output(&self, _: &str) {}

    pub fn on_end(&self, _: &End) {}
}
