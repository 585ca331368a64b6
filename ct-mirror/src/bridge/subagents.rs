//! Keeps a subagent's permission request answerable while its dialog is open.
//!
//! Claude Code shows that dialog only after the PermissionRequest hook has ended. So the hook hands
//! the request over, and it waits here. When a verdict comes, the mod withdraws the call, which
//! closes the dialog, and makes it again. This time the hook has the verdict to give.

use super::port::Port;
use anyhow::{Context, Result};
use base::log::OrLog;
use bridge::protocol::Reply;
use claude::mods::{Order, SubagentCall};
use claude::permission_request::Input;
use claude::sessions::Session;
use serde_json::Value;
use sessions::permission::{Asking, Route, Waiter};
use std::collections::HashMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The subagents' calls that have neither started nor been refused, by id.
#[derive(Clone, Default)]
pub struct Subagents(Arc<Mutex<HashMap<String, Undecided>>>);

struct Undecided {
    call: SubagentCall,
    /// Dropping it ends the wait for a verdict.
    cancel: Option<UnixStream>,
    /// The input that the person saw, and what the hook is to print for it.
    verdict: Option<(Value, Value)>,
}

impl Subagents {
    pub fn call_made(&self, call: SubagentCall) {
        let id = call.tool_use_id.clone();
        self.calls().insert(id, Undecided { call, cancel: None, verdict: None });
    }

    pub fn call_decided(&self, tool_use_id: &str) {
        self.calls().remove(tool_use_id);
    }

    /// Replies to the hook: with a verdict, or whether the request now waits here.
    pub fn hook_asks(&self, input: Input, session: Option<Session>) -> Reply {
        let mut calls = self.calls();
        let is_like = |undecided: &&mut Undecided| {
            undecided.call.tool == input.tool_name
                && Some(&undecided.call.agent_id) == input.agent_id.as_ref()
        };
        let mut alike = calls.values_mut().filter(is_like).peekable();
        let Some(session) = session.filter(|_| alike.peek().is_some()) else { return Reply::No };
        let given = |undecided: &mut Undecided| {
            undecided.verdict.take_if(|(seen, _)| *seen == input.tool_input)
        };
        if let Some((_, output)) = alike.find_map(given) {
            return Reply::HookOutput(output);
        }
        let subagents = self.clone();
        std::thread::spawn(move || {
            subagents.wait_for_verdict(&session, input).or_log("serve a subagent's request")
        });
        Reply::Yes
    }

    fn wait_for_verdict(&self, session: &Session, input: Input) -> Result<()> {
        let (cancelled, cancel) = UnixStream::pair()?;
        let asking = Asking::of_hook(input, Route::Mod);
        let Some(waiter) = Waiter::file(session, asking, cancelled.as_fd())? else { return Ok(()) };
        let id = waiter.request().tool_use_id.clone().unwrap_or_default();
        match self.calls().get_mut(&id) {
            Some(undecided) => undecided.cancel = Some(cancel),
            None => drop(cancel),
        }
        waiter.wait(cancelled.as_fd(), |request, decision| {
            let mut calls = self.calls();
            let undecided = calls.get_mut(&id).context("the terminal answered first")?;
            undecided.verdict = Some((request.input.clone(), request.hook_output(decision)));
            Port::order(Order::Retry { tool_use_id: &id });
            Ok(())
        })
    }

    fn calls(&self) -> MutexGuard<'_, HashMap<String, Undecided>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
