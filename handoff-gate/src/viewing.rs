//! What only a hook can do so that a plain call is seen: it knows whose call it is, and it runs
//! outside the sandbox. A failure here costs a label or a view, never the call.

use crate::routing;
use claude::pre_tool_use::BashCall;
use config::availability::{self, Obstacle};
use runner::{SessionFolder, sandbox};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

pub fn prepare(call: &BashCall) {
    let (Some(router), Some(directory)) = (routing::router(), &call.cwd) else { return };
    if !runner::shows_plain_calls() {
        return;
    }
    if let Some(session) = SessionFolder::current() {
        let _ = session.note_subagent(&call.input.command, call.subagent.as_deref());
    }
    if availability::obstacle(directory) == Some(Obstacle::SandboxEnabled)
        && !sandbox::is_followed()
    {
        let mut follower = Command::new(router);
        follower.arg(sandbox::FOLLOW).current_dir(directory).process_group(0);
        follower.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        // It closes its stdout once it listens.
        if let Some(mut stdout) = follower.spawn().ok().and_then(|follower| follower.stdout) {
            let _ = std::io::copy(&mut stdout, &mut std::io::sink());
        }
    }
}
