//! Turns a followed run into a tool's stdout, message and exit code.

use super::{End, Outcome};
use crate::protocol::State;
use crate::{Prompt, SharedSession, Target};
use anyhow::Result;
use base::Exit;
use claude::Caller;
use serde_json::json;
use std::io::{self, Write};
use std::process::ExitCode;

/// Prints output as it comes: as it is, or inside one JSON object, which is never held whole.
pub struct Printer<'a> {
    out: &'a mut dyn Write,
    window: &'a Target,
    json: bool,
    opened: bool,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write, window: &'a Target, json: bool) -> Printer<'a> {
        Printer { out, window, json, opened: false }
    }

    pub fn print(&mut self, text: &str) -> io::Result<()> {
        if !self.json {
            self.out.write_all(text.as_bytes())?;
            return self.out.flush();
        }
        if !std::mem::replace(&mut self.opened, true) {
            write!(self.out, "{{\"window\":{},\"output\":\"", json!(self.window.as_str()))?;
        }
        let quoted = serde_json::to_vec(text)?;
        self.out.write_all(&quoted[1..quoted.len() - 1])
    }

    pub fn close(self, outcome: &Outcome) -> io::Result<()> {
        let (state, exit_code) = match outcome.end {
            _ if !self.json => return Ok(()),
            End::Refused(_) => return Ok(()),
            End::Exited(code) => ("done", Some(code)),
            End::Interrupted { stopped: true } => ("done", Some(Exit::Interrupted as u8)),
            End::Lost(_) => ("done", None),
            End::Waiting(_) => ("waiting", None),
            End::Satisfied | End::OutOfTime | End::Interrupted { .. } => ("running", None),
        };
        self.close_with(json!({"run": outcome.run, "state": state, "exit_code": exit_code, "duration_ms": outcome.duration_ms}))
    }

    /// For JSON about a window and not a run.
    pub fn close_with_state(self, state: &State) -> io::Result<()> {
        self.close_with(json!({"state": state.name()}))
    }

    fn close_with(mut self, rest: serde_json::Value) -> io::Result<()> {
        self.print("")?;
        writeln!(self.out, "\",{}", &rest.to_string()[1..])?;
        self.out.flush()
    }
}

/// The exit code, or the error that explains ours. `searched`: the caller waited for a pattern.
pub fn conclude(
    outcome: &Outcome,
    session: &SharedSession,
    window: &Target,
    searched: bool,
) -> Result<ExitCode> {
    let (run, wait) = match outcome.run {
        Some(run) => {
            (format!("run {run} in window {window}"), format!("`ct-read {window} --wait {run}`"))
        }
        None => (format!("window {window}"), format!("`ct-read {window}`")),
    };
    let is_persons_stop = outcome.stopped_by == Some(Caller::Person) && session.caller().is_agent();
    let is_quiet = outcome.matched
        || outcome.end == End::Satisfied
        || (matches!(outcome.end, End::Exited(_)) && !searched);
    if outcome.mid_line && (!is_quiet || is_persons_stop) && stderr_is_stdout() {
        let _ = io::stderr().write_all(b"\n");
    }
    if is_persons_stop {
        base::note("the person stopped this with Ctrl-C; do not run it again unless they ask");
    }
    Err(match &outcome.end {
        End::Exited(_) | End::Lost(_) if outcome.matched => return Ok(ExitCode::SUCCESS),
        End::Exited(code) if searched => {
            base::note(format_args!("{run} ended with code {code} before anything matched; see its output"));
            return Ok((*code).max(1).into());
        }
        End::Exited(code) => return Ok((*code).into()),
        End::Satisfied => return Ok(ExitCode::SUCCESS),
        End::Refused(why) => Exit::Refused.because(format!("nothing was done in window {window}: {why}")),
        End::Lost(cause) => Exit::Lost.because(format!(
            "lost {run}: {cause}; the command may have run, so check its effects before running it again"
        )),
        End::Interrupted { stopped: true } => Exit::Interrupted.because(format!("interrupted {run}")),
        End::Interrupted { stopped: false } => {
            Exit::Interrupted.because(format!("{run} got Ctrl-C but is still running; wait with {wait}"))
        }
        End::OutOfTime if outcome.run.is_none() => {
            Exit::OutOfTime.because(format!("out of time waiting on {run}; look with {wait}, or wait again"))
        }
        End::OutOfTime => Exit::OutOfTime.because(format!(
            "out of time, and {run} is still running; do not run it again, wait with {wait}"
        )),
        End::Waiting(prompt) => {
            let attach = session.attach_command_for(window);
            let next = if prompt.secret {
                format!("it wants a secret, so ask the person to type it in window {window} (`{attach}`)")
            } else if prompt.text.contains("continue connecting") {
                format!("trusting a host is the person's decision, so ask them to answer in window {window} (`{attach}`)")
            } else if let (Some(keys), "") = (&prompt.quit_keys, prompt.text.as_str()) {
                format!("end it with `ct-send {window} {keys}`, type with `ct-send {window} KEYS` and see it with `ct-read {window}`, or ask the person to (`{attach}`)")
            } else if prompt.full_screen {
                format!("see it with `ct-read {window}` and type with `ct-send {window} KEYS`, or ask the person to (`{attach}`)")
            } else {
                let or_end = prompt.quit_keys.as_ref().map(|keys| format!("end it with `ct-send {window} {keys}`, "));
                format!("answer with `ct-send {window} TEXT Enter`, {}or ask the person to (`{attach}`)", or_end.unwrap_or_default())
            };
            Exit::OutOfTime.because(format!(
                "{run} is still running, {prompt}; do not run it again: {next}, then wait with {wait}"
            ))
        }
    })
}

/// If so, a message would join the output's unfinished last line.
fn stderr_is_stdout() -> bool {
    let identity = |file: rustix::fs::Stat| (file.st_dev, file.st_ino);
    rustix::fs::fstat(io::stdout()).map(identity) == rustix::fs::fstat(io::stderr()).map(identity)
}

impl std::fmt::Display for Prompt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.text.as_str() {
            _ if self.full_screen => write!(f, "waiting for input in a full-screen program"),
            "" => write!(f, "waiting for input with no prompt"),
            text => write!(f, "waiting for input at the prompt `{}`", base::text::harmless(text)),
        }
    }
}
