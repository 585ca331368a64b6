//! Remembers that a window held a login, such as ssh, so that `ct-run -f` never runs in the shell
//! that is left when the login drops.

use crate::Recorder;
use crate::runs::Run;
use crate::shell::{Kind, SETTLED};
use base::log::OrLog;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use windows::shell::is_relay;
use windows::store;

pub const LOST: &str = "the login that it held has ended, so a forced command would run in the shell \
    that it was made from; log in again, or make one call without -f if that shell is meant";

/// While a command prints, the window is looked at no more often than this.
const LOOK: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct RemoteLogin {
    /// How many logins deep forced commands are meant to go: 1 behind ssh, 2 behind a second ssh.
    depth: usize,
    /// Exists while `depth` is not 0, for a later window of this name: `exec ssh` closes its own.
    marker: Option<PathBuf>,
    last_look: Option<Instant>,
}

impl RemoteLogin {
    pub fn of(dir: &Path) -> RemoteLogin {
        let name =
            store::load(dir.to_owned()).map(|entry| entry.record.full_name().replace('/', "-"));
        let marker =
            store::state_of(dir).ok().zip(name).map(|(state, name)| state.logins().join(name));
        let depth = marker.as_ref().is_some_and(|marker| marker.exists()).into();
        RemoteLogin { depth, marker, last_look: None }
    }

    fn set_depth(&mut self, depth: usize) {
        let was = std::mem::replace(&mut self.depth, depth);
        let Some(marker) = self.marker.as_ref().filter(|_| (was == 0) != (depth == 0)) else {
            return;
        };
        if depth == 0 {
            fs::remove_file(marker).or_log("forget a login");
        } else {
            let folder = base::files::private_dir(marker.parent().unwrap_or(marker));
            folder.and_then(|()| base::files::write_atomically(marker, b"")).or_log("note a login");
        }
    }

    /// A login that failed never showed a prompt, but forced commands may follow it all the same.
    pub fn on_failure(&mut self, run: &Run) {
        if self.depth == 0 && may_log_in(run) {
            self.set_depth(1);
        }
    }
}

fn may_log_in(run: &Run) -> bool {
    let words = run.label.as_deref().unwrap_or_default().split([' ', ';', '/', '(']);
    words.filter(|word| *word != "sudo").any(is_relay)
}

impl Recorder {
    /// Notes another shell's prompt, once the output that may end in one has settled.
    pub(crate) fn look_for_remote_shell(&mut self) {
        let is_own_prompt = match self.shell.kind {
            Kind::Starting { .. } => true,
            Kind::Hooked(_) => self.runs.outermost().is_none(),
            Kind::Bare { .. } => false,
        };
        if is_own_prompt || self.remote.last_look.is_some_and(|look| look > self.pane.last_output) {
            return;
        }
        let due = self.remote.last_look.map_or(self.pane.last_output, |look| look + LOOK);
        let due = due.max(self.pane.last_output + SETTLED);
        if Instant::now() < due {
            return self.wake_at(due);
        }
        self.remote.last_look = Some(Instant::now());
        if self.login_depth() > self.remote.depth && self.shows_other_shell() {
            self.remote.set_depth(self.login_depth());
        }
    }

    /// Call it when a forced command could go in.
    pub(crate) fn is_login_lost(&mut self) -> bool {
        let depth = self.login_depth();
        self.remote.set_depth(depth.max(self.remote.depth));
        depth < self.remote.depth
    }

    /// A call without `-f` shows that its caller knows where the window is.
    pub(crate) fn forget_lost_login(&mut self) {
        if self.remote.depth > 0 {
            self.remote.set_depth(self.remote.depth.min(self.login_depth()));
        }
    }

    /// As deep as it can be, if what has the terminal is a login at all.
    fn login_depth(&self) -> usize {
        if self.shell.is_in_front(&self.pane) {
            return 0;
        }
        1 + self.runs.open().filter(|run| run.relay.is_some() && may_log_in(run)).count()
    }
}
