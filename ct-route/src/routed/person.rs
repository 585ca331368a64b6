//! Where a routed call meets the person: in the watcher, or in an ordinary window.

use super::output::Output;
use super::{RoutedCall, move_session};
use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::environment::is_attended;
use claude::wrapper::Wrapper;
use gate::{Cause, Need, Verdict};
use handoff::{Finished, Outcome, Shell};
use inbox::Herald;
use runner::SessionFolder;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::client::End;
use windows::{Prompt, Window};

/// A window that is going to refuse the call has done so by then.
const AFTER_VERDICT: Duration = Duration::from_millis(300);

pub fn hand_off(call: &RoutedCall) -> Result<ExitCode> {
    let server = &call.args.server;
    ensure!(
        !server.detach && server.until.is_none(),
        "nothing was run: a handed-off command runs to its end; drop `--until` and `--detach`"
    );
    let exports = call.folder.as_ref().and_then(SessionFolder::exports);
    let exports =
        exports.map(|file| runner::loading(".", &base::quote::posix(&file.to_string_lossy())));
    let preamble = format!("{}{}:", call.wrapper.setup, exports.unwrap_or_default());
    let handed = handoff::Call {
        command: call.command.text(),
        shell: Shell { program: call.shell.clone().into(), preamble },
        directory: &call.session.directory,
        environment: std::env::vars_os().collect(),
        attended: is_attended(),
        timeout: None,
    };
    let mut output = Output::new()?;
    let outcome = handoff::hand_off(&call.session, handed, &mut |text| output.print(text));
    let succeeded = matches!(outcome, Ok(Outcome::Finished(Finished { code: 0, .. })));
    output.finish(!succeeded).or_exit(Exit::Lost)?;
    match outcome? {
        Outcome::Finished(finished) => Ok(keep_effects(call, &finished)),
        Outcome::NeedsNobody => {
            let line = call.wrapper.around(call.command.text());
            crate::plain_call::run(&Wrapper::decode(&line).context("nothing was run")?)
        }
    }
}

fn keep_effects(call: &RoutedCall, Finished { code, effects, .. }: &Finished) -> ExitCode {
    if let (0, Some(directory)) = (code, &effects.directory) {
        move_session(&call.wrapper.cwd_file, directory);
    }
    let mut changes = runner::Changes::default();
    for (name, value) in effects.exports() {
        if let (true, Some(path)) = (name == "PATH", &value) {
            changes.path = runner::PathEdit::between(&effects.path_before, &path.to_string_lossy());
        }
        changes.set(&name, value.as_deref());
    }
    if let Some(folder) = &call.folder
        && let Err(error) = folder.add_exports(&call.session.project.root, &changes)
    {
        base::note(format_args!("the command ran, but its variables are not kept: {error:#}"));
    }
    (*code).into()
}

/// Follows a command in an ordinary window, to see whether it needs the person.
pub struct Watch<'a> {
    call: &'a RoutedCall<'a>,
    /// The call that the gate would have handed off.
    cause: Option<&'a Cause>,
    herald: Herald,
}

impl<'a> Watch<'a> {
    /// Refuses a login that nobody is there to complete, as it may stop at no prompt.
    pub fn new(call: &'a RoutedCall, window: &Window) -> Result<Watch<'a>> {
        let cause = match &call.verdict {
            Some(verdict @ Verdict::Handoff(_)) => verdict.cause(),
            _ => None,
        };
        if let Some(cause) = cause.as_ref().filter(|it| it.need == Need::Login && !is_attended()) {
            handoff::require_person(&call.session, cause)?;
        }
        let herald = Herald::of(window);
        if let Some(cause) = cause.as_ref().filter(|cause| !cause.may_need_nobody()) {
            herald.call_after(AFTER_VERDICT, &cause.call);
        }
        Ok(Watch { call, cause, herald })
    }

    /// Whether the call stays open at a prompt.
    pub fn waits_for_person(&self) -> bool {
        (self.call.args.wait || self.cause.is_some()) && is_attended()
    }

    pub fn deadline(&self) -> Option<Instant> {
        let logs_in = self.cause.as_ref().is_some_and(|cause| cause.need == Need::Login);
        (logs_in && !is_attended()).then(|| Instant::now() + handoff::UNANSWERED)
    }

    pub fn on_prompt(&self, prompt: &Prompt) {
        base::note(format_args!("window {} is {prompt}", self.call.args.window));
        self.herald.on_prompt(prompt);
    }

    pub fn on_output(&self, text: &str) {
        self.herald.on_output(text);
    }

    pub fn on_end(&self, end: &End) {
        // An interpreter or a pager that the agent opened is for the agent to type into.
        let is_agents = |prompt: &Prompt| {
            !prompt.secret && (prompt.full_screen || windows::waiting::is_repl_prompt(&prompt.text))
        };
        match end {
            End::Waiting(prompt) if !is_agents(prompt) => self.herald.on_prompt(prompt),
            _ => {}
        }
        self.herald.on_end(end);
    }
}
