//! Starts a new held session for the person, who is asked for permissions as in a terminal.

use anyhow::{Context, Result, ensure};
use claude::sessions::Session;
use held::{Environment, Folder, IDLE_LIMIT, Launch, Lease};
use std::path::Path;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);

/// Returns as soon as the session can be found. A start-up dialog, such as the one that asks
/// whether the folder is trusted, is left open for the person.
pub fn start(folder: &Path) -> Result<Session> {
    let environment = Environment::inherited();
    let place = environment.place(folder)?;
    let launch = Launch {
        program: environment
            .which(Path::new("claude"))
            .context("claude is not on PATH; install Claude Code")?,
        flags: Vec::new(),
        cwd: place.cwd,
        config: place.config,
        environment: environment.0.clone().into_iter().collect(),
        prompt: None,
        fingerprint: 0,
    };
    let helper = held::find_helper()?;
    held::sweep(&launch.config);
    let mut lease = Lease::start(Folder::create(&launch.config, &environment)?, &helper, &launch)?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(session) = lease.held().session() {
            lease.keep(Some(IDLE_LIMIT));
            return Ok(session);
        } else if lease.has_exited() {
            return Err(lease.why_exited());
        }
        ensure!(
            Instant::now() < deadline,
            "Claude Code did not start; run `claude` there to see why"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
