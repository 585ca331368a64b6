//! Turns a session whose terminal has closed into a held one.

use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use claude::interactive::flags::Flag;
use claude::interactive::setup::Setup;
use claude::sessions::{Session, Sessions};
use follow::{Follower, Start};
use held::{Claim, Held, IDLE_LIMIT, Lease};
use std::path::{Path, PathBuf};

/// It starts in its old folder, with the caller's environment, and asks a person as it did before.
pub fn resume(sessions: &Sessions, id: &str, transcript: &Path) -> Result<Session> {
    let (mut lease, _claim) = launch_again(sessions, id, transcript)?;
    let session = lease.wait_until_ready(|| Ok(())).or_exit(Exit::Failed)?;
    lease.keep(Some(IDLE_LIMIT));
    Ok(session)
}

/// As [`resume`], but a start-up dialog is left open for the person. Then it gives the launch, and
/// a claim to hold until the session is up, so that nobody resumes it a second time.
pub fn resume_asking(
    sessions: &Sessions,
    id: &str,
    transcript: &Path,
) -> Result<Option<(Held, Claim)>> {
    let (mut lease, claim) = launch_again(sessions, id, transcript)?;
    let (ready, held) = (lease.wait_until_ready(|| Ok(())), lease.held().clone());
    let asking = match ready {
        Ok(_) => None,
        Err(_) if held.screen().is_ok_and(|screen| screen.startup_dialog().is_some()) => {
            Some((held, claim))
        }
        Err(error) => return Err(error).or_exit(Exit::Failed),
    };
    lease.keep(Some(IDLE_LIMIT));
    Ok(asking)
}

fn launch_again(sessions: &Sessions, id: &str, transcript: &Path) -> Result<(Lease, Claim)> {
    let claim = Claim::take(transcript)?;
    ensure!(
        sessions.live().iter().all(|session| session.id != id),
        "the session is running again; see `ct-mirror list`"
    );
    let lease = super::start::launch(&last_folder(transcript)?, |folders| {
        let setup = Setup::read(folders, &[]);
        vec![Flag::new("--resume", [id]), Flag::new("--permission-mode", [setup.print_mode()])]
    })?;
    Ok((lease, claim))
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
