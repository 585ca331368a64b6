//! What a driver and a keeper say to each other, and where.

use crate::launch::Launch;
use claude::interactive::flags::Flag;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

pub(crate) const VERSION: ipc::Version = 2;
/// The first driver listens here and the keeper connects, so that a keeper whose driver is gone
/// already learns that at once.
pub(crate) const STARTER_SOCKET: &str = "first.sock";
/// Where the keeper listens for later drivers.
pub(crate) const KEEPER_SOCKET: &str = "keeper.sock";
pub(crate) const IN_USE: &str = "a claude-tmux run is using the session; wait for it to end";

/// How long a kept session may idle by default.
pub const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// The first driver's first request.
    Start { launch: Box<Launch>, log: PathBuf },
    /// A later driver's first request, for the lease.
    Take,
    /// Start again on this conversation, with these flags in place of their namesakes.
    Restart(String, Vec<Flag>),
    /// End Claude Code, but leave its last screen.
    Stop,
    /// Let go of the lease. With no limit, the last one stands.
    Keep(Option<Duration>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Running,
    Refused(String),
    Exited,
}
