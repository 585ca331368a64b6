//! Where a routed call meets the person: in the watcher, or in an ordinary window.

use crate::memory::Memory;
use crate::output::Output;
use crate::pass;
use crate::routed::{Call, move_session};
use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::environment::is_attended;
use claude::wrapper::Wrapper;
use gate::{Cause, Gate, Need, Verdict};
use handoff_exec::{Finished, Outcome, Shell};
use inbox::Herald;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::client::End;
use windows::{Prompt, Window};

/// A window that is going to refuse the call has done so by then.
const AFTER_VERDICT: Duration = Duration::from_millis(300);

pub fn hand_off(call: &Call) -> Result<ExitCode> {
    let server = &call.args.server;
    ensure!(
        !server.detach && server.until.is_none(),
        "nothing was run: a handed-off command runs to its end; drop `--until` and `--detach`"
    );
    let exports = call.memory.as_ref().and_then(|memory| memory.exports_file());
    let exports = exports.map(|file| format!(". {}", base::quote::posix(&file.to_string_lossy())));
    let preamble = format!("{}{}", call.wrapper.setup, exports.as_deref().unwrap_or(":"));
    let handed = handoff_exec::Call {
        command: call.command.text(),
        shell: Shell { program: call.shell.clone().into(), preamble },
        directory: &call.session.directory,
        environment: std::env::vars_os().collect(),
        attended: is_attended(),
        timeout: None,
    };
    let mut output = Output::new()?;
    let outcome = handoff_exec::hand_off(&call.session, handed, &mut |text| output.print(text));
    let succeeded = matches!(outcome, Ok(Outcome::Finished(Finished { code: 0, .. })));
    output.finish(!succeeded).or_exit(Exit::Lost)?;
    match outcome? {
        Outcome::Finished(finished) => Ok(keep_effects(call, &finished)),
        Outcome::NeedsNobody => {
            let line = call.wrapper.around(call.command.text());
            pass::agents_call(line.as_ref(), &Wrapper::decode(&line).context("nothing was run")?)
        }
    }
}

fn keep_effects(call: &Call, Finished { code, effects, .. }: &Finished) -> ExitCode {
    if let (0, Some(directory)) = (code, &effects.directory) {
        move_session(call, directory.as_ref());
    }
    if let Some(memory) = &call.memory
        && let Err(error) =
            memory.add_exports(&call.session.project, &effects.exports(), &effects.path_before)
    {
        base::note(format_args!("the command ran, but its variables are not kept: {error:#}"));
    }
    (*code).into()
}

/// Whether a handoff or the lasting window has given the calling session any variables.
pub fn session_has_exports() -> bool {
    Memory::of_session().is_some_and(|memory| memory.exports_file().is_some())
}

/// Follows a command in an ordinary window, to see whether it needs the person.
pub struct Watch<'a> {
    call: &'a Call<'a>,
    /// The call that the gate would have handed off.
    cause: Option<Cause>,
    herald: Herald,
}

impl<'a> Watch<'a> {
    /// Refuses a login that nobody is there to complete, as it may stop at no prompt.
    pub fn new(call: &'a Call, window: &Window) -> Result<Watch<'a>> {
        let cause = match Gate::load().map(|gate| gate.judge(call.command.text())) {
            Ok(Verdict::Handoff(causes)) => causes.into_iter().min_by_key(Cause::may_need_nobody),
            _ => None,
        };
        if let Some(cause) = cause.as_ref().filter(|it| it.need == Need::Login && !is_attended()) {
            handoff_exec::require_person(&call.session, cause)?;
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
        (logs_in && !is_attended()).then(|| Instant::now() + handoff_exec::UNANSWERED)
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
