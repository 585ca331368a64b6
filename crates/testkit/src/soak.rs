//! Faults at seeded moments. A test that uses them asserts only what holds under every interleaving.

use crate::{World, eventually};
use std::fmt::Display;
use std::time::Duration;

/// What `CLAUDE_TERM_SOAK` is if it is not set.
const USUAL_LENGTH: usize = 400;

/// How many rounds to make. `CLAUDE_TERM_SOAK=10000` makes 25 times the usual number.
pub fn rounds(usual: usize) -> usize {
    let length = std::env::var("CLAUDE_TERM_SOAK").map_or(USUAL_LENGTH, |set| set.parse().unwrap());
    usual * length / USUAL_LENGTH
}

pub struct Moments(fastrand::Rng);

impl Moments {
    pub fn seeded(seed: u64) -> Moments {
        Moments(fastrand::Rng::with_seed(seed))
    }

    /// Each order of magnitude is as likely, since most of a call's steps are near its start.
    pub fn within(&mut self, milliseconds: u64) -> Duration {
        Duration::from_millis(milliseconds).div_f64(256_f64.powf(self.0.f64()))
    }

    /// Not a wait: it picks the moment for a fault.
    pub fn pass(&mut self, milliseconds: u64) {
        std::thread::sleep(self.within(milliseconds));
    }
}

impl World {
    /// SIGKILL to a process of this world, which may have ended just now.
    pub fn kill(&self, pid: impl Display) {
        self.run(&["sh", "-c", &format!("kill -KILL {pid}")]);
    }

    /// The processes whose command line has `before`, and then a path in this world.
    pub fn processes(&self, before: &str, path: &str) -> Vec<String> {
        let pattern = format!("{before}{}", self.path(path).display());
        self.run(&["pgrep", "-f", "--", &pattern]).stdout.lines().map(str::to_owned).collect()
    }

    /// The recorders of the default tmux server's windows.
    pub fn recorders(&self) -> Vec<String> {
        let server = self.tmux(&["display", "-p", "#{pid}"]);
        let found = self.run(&["pgrep", "-P", server.trim(), "-f", "ct-recorder"]);
        found.stdout.lines().map(str::to_owned).collect()
    }

    /// Waits until the journal has no command that is running, and gives its records.
    #[track_caller]
    pub fn settled_journal(&self) -> Vec<serde_json::Value> {
        eventually(|| {
            let printed = self.run(&["ct-log", "--json", "-n", "1000000"]).ok();
            match printed.lines().find(|line| line.contains(r#""exit_code":null"#)) {
                Some(running) => Err(format!("it still runs: {running}")),
                None => Ok(printed.lines().map(|line| line.parse().unwrap()).collect()),
            }
        })
    }

    /// How many lines of a file are `wanted`: the runs of a command that appends that line.
    pub fn runs(&self, file: &str, wanted: impl Display) -> usize {
        let wanted = wanted.to_string();
        self.read(file).lines().filter(|line| *line == wanted).count()
    }
}
