//! Where a routed call meets the person: in the watcher, or in an ordinary window.

use super::output::Output;
use super::{RoutedCall, move_session};
use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::environment::is_attended;
use claude::wrapper::Wrapper;
use gate::{Cause, Need, Verdict};
use handoff::{AttachHint, Finished, Handoff, Outcome};
use runner::SessionFolder;
use std::process::ExitCode;
use std::time::{Duration, Instant};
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
    let exports = exports.map(|file| runner::loading(&file));
    let setup = call.wrapper.setup.to_owned() + &exports.unwrap_or_default();
    let handed = Handoff {
        command: call.command.text(),
        shell: &call.shell,
        setup: &setup,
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
    if let Some(folder) = &call.folder
        && let Err(error) = folder.add_exports(&call.session.project.root, &effects.changes)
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
    hint: AttachHint,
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
        let hint = AttachHint::of(window);
        if cause.is_some_and(|cause| !cause.may_need_nobody()) {
            hint.give_after(AFTER_VERDICT);
        }
        Ok(Watch { call, cause, hint })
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
        self.hint.give_after(Duration::ZERO);
    }

    pub fn on_output(&self, text: &str) {
        self.hint.on_output(text);
    }
}
