//! The driver of a session that someone's terminal has. It never types into that terminal.

use super::delivery::Delivery;
use super::{Action, Control, Driver, Report, through_mod};
use crate::permission::{Request, Store, give_verdict};
use crate::require_person;
use anyhow::{Context, Result, bail, ensure};
use base::{Exit, OrExit};
use bridge::Bridge;
use claude::Caller;
use claude::inbox::{self, Timing};
use claude::session_settings::SessionSettings;
use claude::sessions::Session;
use ipc::Connection;
use std::path::Path;
use std::time::{Duration, Instant};

const ONLY_PLAN: &str = "only plan mode can be set from outside; for another, press Shift-Tab in \
                         the session's terminal";

pub struct Mirror<'a>(&'a Session);

impl Driver for Mirror<'_> {
    fn name(&self) -> &'static str {
        "mirror"
    }

    fn lacks(&self, control: Control) -> Option<String> {
        let mirrored = "the session is mirrored: a terminal has it";
        match control {
            Control::Watch => None,
            Control::Prompt => self.lacks_prompt(),
            Control::Verdict => self.lacks_verdict(),
            Control::Interrupt | Control::Mode | Control::Model | Control::Command => {
                self.lacks_mod().map(|why| format!("{mirrored}, and {why}"))
            }
            Control::Attach => Some(format!("{mirrored}; go there, or use `ct-mirror watch`")),
            Control::Resume => Some(format!(
                "{mirrored}, and a session never has two drivers; exit it there first"
            )),
        }
    }

    fn limit(&self, control: Control) -> Option<&'static str> {
        match control {
            Control::Mode => Some(ONLY_PLAN),
            Control::Prompt if self.lacks_mod().is_some() => {
                Some("without the mod, a prompt arrives as a peer's message")
            }
            _ => None,
        }
    }

    fn perform(&self, caller: Caller, action: Action) -> Result<Report> {
        let bridge = || -> Result<Bridge> {
            require_person(caller, "a session's controls")?;
            through_mod::connect(self.0).context("the session's bridge has ended; try again")
        };
        match action {
            Action::Prompt { text, patience } => {
                self.prompt(caller, text, Timing::AfterRunningTool, patience)
            }
            Action::Verdict { request_id, decide, patience } => {
                give_verdict(self.0, caller, request_id, decide, patience)
                    .map(|()| Report::default())
            }
            Action::Interrupt => through_mod::interrupt(bridge()?),
            Action::Command(line) => through_mod::command(self.0, bridge()?, line),
            Action::Mode(mode) => {
                ensure!(mode.eq_ignore_ascii_case("plan"), ONLY_PLAN);
                let report = through_mod::command(self.0, bridge()?, "/plan")?;
                Ok(Report { output: None, ..report })
            }
            // `/model` would also change the user's default.
            Action::Model(model) => {
                let model = model.trim();
                ensure!(!model.is_empty(), "the model is empty; name one");
                bridge()?.set_model(Some(model).filter(|&model| model != "default"))?;
                Ok(Report::default())
            }
            Action::Attach | Action::Resume => {
                bail!("a mirrored session has no {}", action.control().name())
            }
        }
    }
}

impl<'a> Mirror<'a> {
    pub fn of(session: &'a Session) -> Mirror<'a> {
        Mirror(session)
    }

    fn inbox(&self) -> Option<&Path> {
        self.0.inbox.as_deref().filter(|socket| socket.exists())
    }

    fn channel(&self) -> Option<Connection> {
        let socket = Store::of(self.0).channel(self.0.process.pid);
        Connection::connect(&socket, Instant::now() + Duration::from_secs(1)).ok()
    }

    fn lacks_mod(&self) -> Option<&'static str> {
        match through_mod::connect(self.0) {
            Some(_) => None,
            None if bridge::is_installed(&self.0.config) => Some(
                "it has not loaded the mod, which takes orders from outside; run /reload-plugins \
                 there, or see `claude-term doctor`",
            ),
            None => Some(
                "without the mod only prompts and verdicts reach it from outside; use that \
                 terminal, or run `claude-term install`",
            ),
        }
    }

    fn lacks_prompt(&self) -> Option<String> {
        let reason = if SessionSettings::of(self.0).refuses_messages() {
            "the session's crossSessionInbound setting is \"refuse\"; type in its terminal, or \
             change the setting"
        } else if self.inbox().is_none() && self.channel().is_none() && self.lacks_mod().is_some() {
            "the session has no inbox, as under --bare, before Claude Code 2.1.224, or in some \
             versions on Bedrock, Vertex or Foundry; type in its terminal"
        } else {
            return None;
        };
        Some(reason.to_owned())
    }

    fn lacks_verdict(&self) -> Option<String> {
        let requests = Store::of(self.0).all(self.0);
        if requests.iter().any(Request::is_answerable) || self.channel().is_some() {
            return None;
        }
        let settings = SessionSettings::of(self.0);
        if let Some(cause) = settings.hooks_off() {
            Some(format!("{cause} keeps the session's hooks off; answer in its terminal"))
        } else if config::switch::is_off_in(&self.0.cwd) {
            Some("claude-term is off in the session's folder; run `claude-term on`".to_owned())
        } else if !self.0.interactive {
            Some("the session is a background job, which takes no verdict from a hook".to_owned())
        } else if requests.is_empty() && !settings.has_permission_hook("ct-mirror") {
            Some(
                "the session lacks the hook `ct-mirror hook`; run `claude-term install`".to_owned(),
            )
        } else {
            None
        }
    }

    /// The person's prompt goes through the mod, as their own. Any other arrives as a peer's.
    pub fn prompt(
        &self,
        caller: Caller,
        text: &str,
        timing: Timing,
        patience: Duration,
    ) -> Result<Report> {
        ensure!(!text.trim().is_empty(), "the prompt is empty; give some text");
        ensure!(
            inbox::fits(text),
            "the prompt is over a million characters; put it in a file and name that"
        );
        let delivery = Delivery::expect(self.0)?;
        let bridge = (caller == Caller::Person).then(|| through_mod::connect(self.0)).flatten();
        let has_mod = bridge.is_some();
        if let Some(bridge) = bridge.filter(|_| through_mod::takes_prompt(text)) {
            let events = match timing {
                Timing::AfterRunningTool => bridge.interject(text)?,
                Timing::AfterTurn => bridge.submit(text)?,
            };
            let report = through_mod::confirm_prompt(self.0, events, patience)?;
            if report.note.is_none() {
                // The prompt has arrived. This only lets the transcript catch up, for scripts that
                // read it next.
                let _ = delivery.confirm(text, Duration::from_secs(2));
            }
            return Ok(report);
        }
        // The inbox goes first: a session that turned its channel down does not say so.
        if let Some(socket) = self.inbox() {
            inbox::post(socket, text, timing, patience)
                .with_context(|| format!("cannot write to the inbox {}", socket.display()))?;
        } else {
            let mut channel = self.channel().context(
                "this prompt can only go as a peer's message, and the session has no inbox; type \
                 in its terminal",
            )?;
            channel
                .send(&text, Instant::now() + patience)
                .context("cannot write to the channel")?;
        }
        let mut report = delivery.confirm(text, patience).or_exit(Exit::Failed)?;
        if has_mod && report.note.is_none() {
            report = Report::noting(
                "it starts with /, so it went as a peer's message; `ct-mirror command` runs a command",
            );
        }
        Ok(report)
    }
}
