//! Starts a new held session for the person, who is asked for permissions as in a terminal.

use anyhow::{Context, Result};
use claude::interactive::flags::Flag;
use claude::interactive::setup::Folders;
use held::{Environment, Folder, Held, IDLE_LIMIT, Launch, Lease};
use std::path::Path;

/// Returns before Claude Code is ready. A start-up dialog, such as the one that asks whether the
/// folder is trusted, is left open for the person, and there is no session until it is answered.
pub fn start(folder: &Path) -> Result<Held> {
    let lease = launch(folder, |_| Vec::new())?;
    let held = lease.held().clone();
    lease.keep(Some(IDLE_LIMIT));
    Ok(held)
}

/// Claude Code gets the caller's environment.
pub(super) fn launch(folder: &Path, flags: impl FnOnce(&Folders) -> Vec<Flag>) -> Result<Lease> {
    let environment = Environment::inherited();
    let place = environment.place(folder)?;
    let launch = Launch {
        program: environment
            .which(Path::new("claude"))
            .context("claude is not on PATH; install Claude Code")?,
        flags: flags(&place),
        cwd: place.cwd,
        config: place.config,
        environment: environment.0.clone().into_iter().collect(),
        prompt: None,
        fingerprint: 0,
    };
    let helper = held::find_helper()?;
    held::sweep(&launch.config);
    Lease::start(Folder::create(&launch.config, &environment)?, &helper, &launch)
}
