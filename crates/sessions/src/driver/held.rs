//! The driver of a session that claude-tmux holds. It has the keyboard, and so every control.

use super::mirror::Mirror;
use super::{Action, Control, Driver};
use crate::permission::require_person;
use anyhow::{Context, Result, anyhow, bail, ensure};
use base::{Exit, OrExit};
use claude::interactive::flags::Flag;
use claude::interactive::prompt;
use claude::interactive::screen::MODES;
use claude::session_settings::SessionSettings;
use claude::sessions::{Session, Sessions, Status};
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
                Mirror(self.0).lacks(control)
            }
            Control::Verdict if self.1.is_unattended() => Some(
                "the run is unattended, and denies requests itself; start it with --ask".to_owned(),
            ),
            Control::Verdict => Mirror(self.0).lacks(control),
            Control::Resume => {
                Some("the session is held already; use `ct-mirror attach`".to_owned())
            }
            _ => None,
        }
    }

    fn perform(&self, action: Action) -> Result<()> {
        // These can widen what the session may do.
        if matches!(action, Action::Mode(_) | Action::Command(_) | Action::Attach) {
            require_person(&Sessions::under(&self.0.config), "held sessions' controls")?;
        }
        match action {
            Action::Prompt { text, patience } => self.prompt(text, patience),
            Action::Verdict { .. } => Mirror(self.0).perform(action),
            Action::Interrupt => Keyboard::take(&self.1)?.interrupt(),
            Action::Mode(mode) => Keyboard::take(&self.1)?.set_mode(known_mode(mode)?),
            Action::Model(model) => self.model(model),
            Action::Command(line) => self.command(line),
            Action::Attach => {
                ensure!(
                    std::io::stdin().is_terminal(),
                    "attach needs a terminal; use `ct-mirror watch` in a pipe"
                );
                Err(anyhow!("cannot start tmux: {}", self.1.attach().exec()))
            }
            Action::Resume => bail!("a held session has no resume"),
        }
    }
}

impl Holder<'_> {
    /// The person's prompt is typed, as their own. Any other goes to the inbox, as a peer's.
    fn prompt(&self, text: &str, patience: Duration) -> Result<()> {
        let typed = &*prompt::with_plain_line_ends(text.trim_end());
        let can_type = self.0.status != Status::Waiting
            && prompt::is_plain_in_box(typed)
            && prompt::check(typed).is_ok()
            && require_person(&Sessions::under(&self.0.config), "").is_ok();
        if !can_type {
            let mirror = Mirror(self.0);
            return super::act_through(&mirror, Action::Prompt { text, patience });
        }
        let delivery = super::delivery::Delivery::expect(self.0)?;
        Keyboard::take(&self.1)?.enter(typed)?;
        delivery.confirm(typed, patience).or_exit(Exit::Failed)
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

    fn command(&self, line: &str) -> Result<()> {
        let name = prompt::command(line)
            .context("a command starts with /NAME; use `ct-mirror prompt` for text")?;
        Keyboard::take(&self.1)?.enter(line)?;
        let Some(session) = self.0.refreshed() else { return Ok(()) };
        if session.status == Status::Waiting {
            base::note(format_args!("/{name} opened a dialog; answer it with `ct-mirror attach`"));
        }
        match self.1.screen().is_ok_and(|screen| screen.rejects_command(name)) {
            true => {
                Err(Exit::Failed.because(format!("the session has no command /{name}; try /help")))
            }
            false => Ok(()),
        }
    }
}

fn known_mode(mode: &str) -> Result<&'static str> {
    let names = MODES.map(|(name, _)| name);
    let mode = if mode == "default" { "manual" } else { mode };
    let found = names.into_iter().find(|name| name.eq_ignore_ascii_case(mode));
    found.with_context(|| format!("there is no mode {mode:?}; choose from {}", names.join(", ")))
}
