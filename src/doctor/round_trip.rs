//! Gives the installed ct-route a call in Claude Code's shape, and sees where it runs.

use super::Finding;
use anyhow::{Context, Result, ensure};
use base::Exit;
use config::availability::{self, Obstacle};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use windows::{Reach, SharedSession};

const PATIENCE: Duration = Duration::from_secs(30);
/// Only a window has `CLAUDE_TERM`; the odd exit code shows that codes come back too.
const PROBE: &str = "echo window=$CLAUDE_TERM; (exit 7)";

pub fn check(root: &Path, here: &Path) -> Result<Vec<Finding>> {
    let router = root.join(install::ROUTER);
    let skipped = match availability::obstacle(here).map(Obstacle::cause) {
        None if tmux::Server::check_version().is_err() => Some("it needs tmux"),
        None if !router.exists() => Some("ct-route is not installed"),
        cause => cause,
    };
    if let Some(cause) = skipped {
        return Ok(vec![Finding::Note(format!("not tried: {cause}"))]);
    }
    ctrlc::set_handler(|| {
        if let Err(error) = close_window() {
            base::note(error);
        }
        std::process::exit(Exit::Interrupted as i32);
    })?;
    let tried = route(&router, &window_name());
    close_window()?;
    tried.map(|()| vec![Finding::Fine("a routed command ran in a shared window".to_owned())])
}

fn window_name() -> String {
    format!("doctor-{}", std::process::id())
}

fn close_window() -> Result<()> {
    let (session, target) =
        (SharedSession::from_env()?, window_name().parse().map_err(anyhow::Error::msg)?);
    match session.find(&target, Reach::Project) {
        Ok(Some(window)) => window.kill(),
        _ => Ok(()),
    }
}

fn route(router: &Path, window: &str) -> Result<()> {
    let mut call = Command::new(router);
    call.arg(claude::wrapper::sample(&format!("ct-use {window} && {PROBE}")));
    for (name, _) in
        std::env::vars_os().filter(|(name, value)| claude::environment::is_claudes_own(name, value))
    {
        call.env_remove(name);
    }
    call.env("SHELL", super::system::claudes_shell()?)
        .env_remove("CLAUDE_TERM")
        .stdin(Stdio::null());
    // Closing the window ends a call that is still waiting.
    let (done, wait) = mpsc::channel();
    std::thread::spawn(move || done.send(call.output()));
    let output = wait.recv_timeout(PATIENCE).ok().context(
        "a new window's shell never got to its prompt; see why with `claude-term new test`, and \
         make your dotfiles skip that when CLAUDE_TERM is set",
    )?;
    let output =
        output.with_context(|| format!("cannot start {}; install again", router.display()))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(
        output.status.code() == Some(7) && said.contains("window=1"),
        "a routed command failed ({}); try `ct-run test -- true`, and check your dotfiles\n{said}",
        output.status
    );
    Ok(())
}
