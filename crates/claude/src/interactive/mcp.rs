//! MCP: whether a session's servers are up, which only its debug log tells.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often to ask [`Connections::are_settled`].
pub const LOOK_AGAIN: Duration = Duration::from_millis(15);
/// Servers start in batches, and their tools are taken in a moment after they are listed.
const QUIET: Duration = Duration::from_millis(150);
/// From the log's first word of connecting to the first server's start.
const STARTING: Duration = Duration::from_millis(700);
/// For a step whose end the log may not name.
const UNLOGGED: Duration = Duration::from_secs(10);
/// Above Claude Code's own limit on a connection.
const CONNECTING: Duration = Duration::from_secs(120);

pub struct Connections {
    log: PathBuf,
    read_to: u64,
    /// Until when each server is worth waiting for.
    servers: HashMap<String, Instant>,
    first_start_by: Instant,
}

impl Connections {
    /// Reads `log` from byte `from`.
    pub fn in_log(log: PathBuf, from: u64) -> Connections {
        let first_start_by = Instant::now() + UNLOGGED;
        Connections { log, read_to: from, servers: HashMap::new(), first_start_by }
    }

    /// Whether every server has given its tools or failed.
    pub fn are_settled(&mut self) -> bool {
        let (mut bytes, now) = (Vec::new(), Instant::now());
        let _ = File::open(&self.log).and_then(|mut log| {
            log.seek(SeekFrom::Start(self.read_to))?;
            log.read_to_end(&mut bytes)
        });
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
        self.read_to += whole as u64;
        String::from_utf8_lossy(&bytes[..whole]).lines().for_each(|line| self.learn(line, now));
        now >= *self.servers.values().max().unwrap_or(&self.first_start_by)
    }

    fn learn(&mut self, line: &str, now: Instant) {
        if line.contains("mcp runtime arm") {
            self.first_start_by = now + STARTING;
        }
        let about = line.split_once("MCP server \"").and_then(|(_, rest)| rest.split_once("\": "));
        let Some((server, said)) = about else { return };
        let ends = ["Channel notifications", "Connection failed", "Authentication required"];
        let wait = match said {
            _ if said.starts_with("Starting connection") => CONNECTING,
            _ if said.starts_with("Successfully connected") => UNLOGGED,
            _ if ends.iter().any(|end| said.starts_with(end))
                || said.contains("onnection failed") =>
            {
                QUIET
            }
            _ => return,
        };
        self.servers.insert(server.to_owned(), now + wait);
    }
}
