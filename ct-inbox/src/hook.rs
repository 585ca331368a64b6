//! The hook's two processes. Both print nothing and exit 0, as anything else would steer Claude Code.

use anyhow::Result;
use base::log::OrLog;
use config::paths::ServerState;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

pub fn run() {
    start_log();
    take_event().or_log("take a hook's event");
}

pub fn notify(pid: u32) {
    start_log();
    inbox::hook::notify_when_due(pid).or_log("tell the person");
}

fn take_event() -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    if let Some(session) = inbox::hook::on_event(&input)? {
        let mut notify = Command::new(std::env::current_exe()?);
        notify.args(["notify", &session.process.pid.to_string()]).process_group(0);
        notify.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    }
    Ok(())
}

fn start_log() {
    base::log::start(ServerState::beside(tmux::Server::users().socket()).log(), "ct-inbox");
}
