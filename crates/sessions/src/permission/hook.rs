//! The PermissionRequest hook. It prints a decision only when a person gave one.

use super::{Asking, Route, Waiter};
use anyhow::Result;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use bridge::Bridge;
use bridge::protocol::Reply;
use claude::permission_request::Input;
use claude::sessions::{Session, Sessions};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;

pub fn run(out: &mut dyn Write) -> Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    if !claude::environment::is_attended() {
        return Ok(());
    }
    let input = Input::parse(&bytes)?;
    let sessions = Sessions::users()?;
    let by_id = || sessions.live().into_iter().find(|session| session.id == input.session_id);
    let session = sessions.surrounding().or_else(by_id);
    let is_served =
        |session: &Session| session.interactive && !config::switch::is_off_in(&session.cwd);
    let Some(session) = session.filter(is_served) else { return Ok(()) };
    if input.agent_id.is_some()
        && let Some(mut bridge) = Bridge::connect(&session.config, session.process.pid)
    {
        match bridge.subagent_asks(input.clone()) {
            Ok(Reply::Yes) => return Ok(()),
            Ok(Reply::HookOutput(output)) => return Ok(writeln!(out, "{output}")?),
            _ => {}
        }
    }
    let signals = Signals::catch(&[SIGTERM, SIGINT, SIGHUP])?;
    let asking = Asking::of_hook(input, Route::Hook);
    let Some(waiter) = Waiter::file(&session, asking, signals.as_fd())? else { return Ok(()) };
    waiter.wait(signals.as_fd(), |request, decision| {
        writeln!(out, "{}", request.hook_output(decision))?;
        Ok(out.flush()?)
    })
}
