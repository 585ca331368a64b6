//! The driver of a session that claude-tmux holds. It has the keyboard, and so every control.

use super::mirror::Mirror;
use super::{Action, Control, Driver, Report, through_mod};
use crate::require_person;
use anyhow::{Context, Result, anyhow, bail, ensure};
use base::{Exit, OrExit};
use claude::Caller;
use claude::inbox::Timing;
use claude::interactive::flags::Flag;
use claude::interactive::prompt;
use claude::interactive::screen::MODES;
use claude::session_settings::SessionSettings;
use claude::sessions::{Session, Status};
use held::keyboard::Keyboard;
use held::{Held, Lease};
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::time::Duration;

pub struct Holder<'a>(pub &'a Session, pub Held);

impl Driver for Holder<'_> {
    fn name(&self) -> &'static str {
        "held"
    }

    fn lacks(&self, control: Control) -> Option<String> {
        match control {
            Control::Prompt if SessionSettings::of(self.0).refuses_messages() => {
                Mirror::of(self.0).lacks(control)
            }
            Control::Verdict if self.1.is_unattended() => Some(
                "the run is unattended, and denies requests itself; start it with --ask".to_owned(),
            ),
            Control::Verdict => Mirror::of(self.0).lacks(control),
            Control::Resume => {
                Some("the session is held already; use `ct-mirror attach`".to_owned())
            }
            _ => None,
        }
    }

    fn perform(&self, caller: Caller, action: Action) -> Result<Report> {
        // These can widen what the session may do.
        if matches!(action, Action::Mode(_) | Action::Command(_) | Action::Attach) {
            require_person(caller, "held sessions' controls")?;
        }
        match action {
            Action::Prompt { text, patience } => return self.prompt(caller, text, patience),
            Action::Verdict { .. } => return Mirror::of(self.0).perform(caller, action),
            Action::Interrupt => Keyboard::take(&self.1)?.interrupt(),
            Action::Mode(mode) => Keyboard::take(&self.1)?.set_mode(known_mode(mode)?),
            Action::Model(model) => self.model(model),
            Action::Command(line) => return self.command(line),
            Action::Attach => {
                ensure!(
                    std::io::stdin().is_terminal(),
                    "attach needs a terminal; use `ct-mirror watch` in a pipe"
                );
                Err(anyhow!("cannot start tmux: {}", self.1.attach().exec()))
            }
            Action::Resume => bail!("a held session has no resume"),
        }?;
        Ok(Report::default())
    }
}

impl Holder<'_> {
    /// The person's prompt arrives as their own: through the mod, or typed.
    fn prompt(&self, caller: Caller, text: &str, patience: Duration) -> Result<Report> {
        // A prompt that joined a run's turn would change that run's result.
        let timing = if self.1.is_leased() { Timing::AfterTurn } else { Timing::AfterRunningTool };
        let send = || Mirror::of(self.0).prompt(caller, text, timing, patience);
        let typed = &*prompt::with_plain_line_ends(text.trim_end());
        let can_type = caller == Caller::Person
            && timing == Timing::AfterRunningTool
            && self.0.status != Status::Waiting
            && prompt::is_plain_in_box(typed)
            && prompt::check(typed).is_ok();
        if !can_type {
            return send();
        }
        // Only a typed prompt has its `@file` read, and brings what the model is told at the start
        // of a conversation, such as the list of skills.
        let has_mod = through_mod::connect(self.0).is_some();
        let usage = bridge::last_usage(&self.0.config, self.0.process.pid);
        if has_mod && !typed.contains('@') && usage.is_some_and(|it| it.context_tokens.is_some()) {
            return send();
        }
        let delivery = super::delivery::Delivery::expect(self.0)?;
        match Keyboard::take(&self.1).and_then(|keyboard| keyboard.enter(typed)) {
            // Such as for a draft in the input box, which the mod leaves alone.
            Err(error) if has_mod && Exit::of(&error) == Exit::Refused => send(),
            entered => {
                entered.and_then(|()| delivery.confirm(typed, patience).or_exit(Exit::Failed))
            }
        }
    }

    /// `/model` would also change the user's default, so Claude Code starts again instead.
    fn model(&self, model: &str) -> Result<()> {
        ensure!(!model.trim().is_empty(), "the model is empty; name one");
        ensure!(self.0.status == Status::Idle, "the session is not idle; interrupt it or wait");
        let mode =
            self.1.screen()?.mode().context("the session hides its input box; attach and look")?;
        let _keyboard = Keyboard::take(&self.1)?;
        let mut lease = Lease::take(&self.1)?;
        let flags = vec![Flag::new("--model", [model]), Flag::new("--permission-mode", [mode])];
        lease
            .restart(&self.0.id, flags)
            .and_then(|()| lease.wait_until_ready(|| Ok(())))
            .or_exit(Exit::Failed)?;
        lease.keep(None);
        Ok(())
    }

    fn command(&self, line: &str) -> Result<Report> {
        if let Some(bridge) = through_mod::connect(self.0) {
            ensure!(
                self.0.status != Status::Waiting,
                "a dialog is open in the session; answer it with `ct-mirror attach`"
            );
            return through_mod::command(self.0, bridge, line);
        }
        let name = prompt::command(line)
            .context("a command starts with /NAME; use `ct-mirror prompt` for text")?;
        Keyboard::take(&self.1)?.enter(line)?;
        if self.1.screen().is_ok_and(|screen| screen.rejects_command(name)) {
            return Err(
                Exit::Failed.because(format!("the session has no command /{name}; try /help"))
            );
        }
        Ok(match self.0.refreshed().is_some_and(|now| now.status == Status::Waiting) {
            true => Report::noting(format!(
                "/{name} opened a dialog; answer it with `ct-mirror attach`"
            )),
            false => Report::default(),
        })
    }
}

fn known_mode(mode: &str) -> Result<&'static str> {
    let names = MODES.map(|(name, _)| name);
    let mode = if mode == "default" { "manual" } else { mode };
    let found = names.into_iter().find(|name| name.eq_ignore_ascii_case(mode));
    found.with_context(|| format!("there is no mode {mode:?}; choose from {}", names.join(", ")))
}
