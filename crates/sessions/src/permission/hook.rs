//! The PermissionRequest hook. It prints a decision only when a person gave one.

use super::Route;
use super::serve::{Asking, serve};
use anyhow::Result;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use claude::permission_request::Input;
use claude::sessions::{Session, Sessions, subagent_transcript};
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
    let asking = Asking {
        id: std::iter::repeat_with(|| fastrand::digit(16)).take(8).collect(),
        route: Route::Hook,
        transcript: match &input.agent_id {
            Some(agent_id) => subagent_transcript(&input.transcript_path, agent_id),
            None => input.transcript_path,
        },
        session_id: input.session_id,
        agent_id: input.agent_id,
        name: input.tool_name,
        input: input.tool_input,
    };
    let signals = Signals::catch(&[SIGTERM, SIGINT, SIGHUP])?;
    serve(&session, asking, signals.as_fd(), |request, decision| {
        writeln!(out, "{}", decision.output(&request.name, &request.input))?;
        Ok(out.flush()?)
    })
}
