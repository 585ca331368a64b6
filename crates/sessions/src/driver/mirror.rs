//! The driver of a session that someone's terminal has. It never types into that terminal.

use super::delivery::Delivery;
use super::{Action, Control, Driver};
use crate::permission::{Request, Store, give_verdict};
use anyhow::{Context, Result, bail, ensure};
use base::{Exit, OrExit};
use claude::inbox;
use claude::session_settings::SessionSettings;
use claude::sessions::Session;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub struct Mirror<'a>(pub &'a Session);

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
                Some(format!(
                    "{mirrored}, and only prompts and verdicts reach it from outside; use that \
                 terminal, or start a held session with claude-tmux"
                ))
            }
            Control::Attach => Some(format!("{mirrored}; go there, or use `ct-mirror watch`")),
            Control::Resume => Some(format!(
                "{mirrored}, and a session never has two drivers; exit it there first"
            )),
        }
    }

    fn perform(&self, action: Action) -> Result<()> {
        match action {
            Action::Prompt { text, patience } => self.prompt(text, patience),
            Action::Verdict { request_id, decide, patience } => {
                give_verdict(self.0, request_id, decide, patience)
            }
            _ => bail!("a mirrored session has no {}", action.control().name()),
        }
    }
}

impl Mirror<'_> {
    fn inbox(&self) -> Option<&Path> {
        self.0.inbox.as_deref().filter(|socket| socket.exists())
    }

    fn channel(&self) -> Option<UnixStream> {
        let socket = Store::of(self.0).channel(self.0.process.pid);
        base::socket::at(&socket, |path| UnixStream::connect(path)).ok()
    }

    fn lacks_prompt(&self) -> Option<String> {
        let reason = if SessionSettings::of(self.0).refuses_messages() {
            "the session's crossSessionInbound setting is \"refuse\"; type in its terminal, or \
             change the setting"
        } else if self.inbox().is_none() && self.channel().is_none() {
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

    fn prompt(&self, text: &str, patience: Duration) -> Result<()> {
        ensure!(!text.trim().is_empty(), "the prompt is empty; give some text");
        ensure!(
            inbox::fits(text),
            "the prompt is over a million characters; put it in a file and name that"
        );
        let delivery = Delivery::expect(self.0)?;
        // The inbox goes first: a session that turned its channel down does not say so.
        if let Some(socket) = self.inbox() {
            inbox::post(socket, text, patience)
                .with_context(|| format!("cannot write to the inbox {}", socket.display()))?;
        } else {
            let mut channel = self.channel().context("the session's channel is gone")?;
            channel.set_write_timeout(Some(patience))?;
            channel.write_all(&serde_json::to_vec(text)?).context("cannot write to the channel")?;
        }
        delivery.confirm(text, patience).or_exit(Exit::Failed)
    }
}
