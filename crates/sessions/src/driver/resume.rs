//! Turns a session whose terminal has closed into a held one.

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::interactive::flags::Flag;
use claude::interactive::setup::Setup;
use claude::sessions::{Session, Sessions};
use follow::{Follower, Start};
use held::{Claim, Environment, Folder, IDLE_LIMIT, Launch, Lease};
use std::path::{Path, PathBuf};

/// It starts in its old folder, with the caller's environment, and asks a person as it did before.
pub fn resume(sessions: &Sessions, id: &str, transcript: &Path) -> Result<Session> {
    let _claim = Claim::take(transcript)?;
    ensure!(
        sessions.live().iter().all(|session| session.id != id),
        "the session is running again; see `ct-mirror list`"
    );
    let environment = Environment::inherited();
    let place = environment.place(&last_folder(transcript)?)?;
    let launch = Launch {
        program: environment
            .which(Path::new("claude"))
            .context("claude is not on PATH; install Claude Code")?,
        flags: vec![
            Flag::new("--resume", [id]),
            Flag::new("--permission-mode", [Setup::read(&place, &[]).print_mode()]),
        ],
        cwd: place.cwd,
        config: place.config,
        environment: environment.0.clone().into_iter().collect(),
        prompt: None,
        fingerprint: 0,
    };
    let helper = held::find_helper()?;
    held::sweep(&launch.config);
    let mut lease = Lease::start(Folder::create(&launch.config, &environment)?, &helper, &launch)?;
    let session = lease.wait_until_ready(|| Ok(())).or_exit(Exit::Failed)?;
    lease.keep(Some(IDLE_LIMIT));
    Ok(session)
}

/// Where the session started, or `/cd` moved it. A shell's `cd` shows in rows too, and does not count.
fn last_folder(transcript: &Path) -> Result<PathBuf> {
    use claude::transcript::{Body, parse, repaired};
    let (mut rows, mut folder) = (Follower::open(transcript, Start::After(&[]))?, None);
    while let Some(line) = rows.next_line()? {
        let line = repaired(line.bytes);
        let Ok(Some(row)) = parse(&line) else { continue };
        folder = match row.body {
            Body::Moved(to) => Some(PathBuf::from(&*to)),
            _ => folder.or(row.cwd.map(|cwd| PathBuf::from(&*cwd))),
        };
    }
    folder.context("the transcript names no folder, so there is nothing to resume")
}
