//! Closes an unattended run's window when that run ends.

use super::Recorder;
use base::log::OrLog;
use base::process::Process;
use rustix::event::{PollFd, PollFlags};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};
use windows::store;

/// Where the system gives no descriptor to wait on.
const LOOK: Duration = Duration::from_secs(1);

pub struct JobWatch {
    process: Process,
    exit: Option<OwnedFd>,
}

impl JobWatch {
    pub fn of(dir: &Path) -> Option<JobWatch> {
        let process = store::load(dir.to_owned())?.record.job?;
        Some(JobWatch { exit: process.exit_descriptor(), process })
    }

    pub fn interest(&self) -> Option<PollFd<'_>> {
        self.exit.as_ref().map(|exit| PollFd::new(exit, PollFlags::IN))
    }
}

impl Recorder {
    pub(crate) fn close_with_job(&mut self) {
        if self.job.take_if(|job| !job.process.is_alive()).is_some() {
            let server = store::server_of(&self.dir);
            server
                .and_then(|server| server.kill_panes(std::slice::from_ref(&self.pane.id)))
                .or_log("close with the run");
        } else if self.job.as_ref().is_some_and(|job| job.exit.is_none()) {
            self.wake_at(Instant::now() + LOOK);
        }
    }
}
