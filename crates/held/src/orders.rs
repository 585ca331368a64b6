//! What a driver and a keeper say to each other, and where.

use crate::Launch;
use anyhow::Result;
use claude::interactive::flags::Flag;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// Where the first driver listens for the keeper, and where the keeper listens for later ones.
pub(crate) const FIRST: &str = "first.sock";
pub(crate) const LATER: &str = "keeper.sock";
pub(crate) const IN_USE: &str = "a claude-tmux run is using the session; wait for it to end";

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Start(Box<Launch>),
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

pub(crate) fn send(mut stream: &UnixStream, message: &impl Serialize) -> Result<()> {
    let body = serde_json::to_vec(message)?;
    Ok(stream.write_all(&[&(body.len() as u32).to_le_bytes()[..], &body].concat())?)
}

pub(crate) fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> Option<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length).ok()?;
    let mut body = Vec::new();
    stream.take(u32::from_le_bytes(length).into()).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
