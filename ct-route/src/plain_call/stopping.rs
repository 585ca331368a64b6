//! The person's Ctrl-C for a plain call. The program in front gets SIGINT and a moment to clean up,
//! and no part of the call goes on afterwards.

use runner::{Shell, SpareTerminal};
use rustix::process::{self, Pid, Signal};
use std::time::{Duration, Instant};

/// Claude Code also kills a call 1.5 s after Esc.
const ESCALATION: [(Duration, Signal); 2] =
    [(Duration::from_millis(500), Signal::TERM), (Duration::from_millis(1500), Signal::KILL)];

pub struct Stopping {
    groups: Vec<Pid>,
    began: Instant,
    steps_taken: usize,
}

impl Stopping {
    pub fn begin(shell: &Shell, terminal: Option<&SpareTerminal>) -> Stopping {
        let mut groups = shell.groups(terminal.map(SpareTerminal::device));
        groups.sort_by_key(|group| group.as_raw_pid());
        groups.dedup();
        // After SIGINT alone, a shell goes on to its next command if the program catches it.
        let _ = process::kill_process(shell.pid(), Signal::TERM);
        let stopping = Stopping { groups, began: Instant::now(), steps_taken: 0 };
        stopping.signal(Signal::INT);
        stopping
    }

    /// Sends the next signal if it is due.
    pub fn insist(&mut self) {
        if let Some((after, signal)) = ESCALATION.get(self.steps_taken)
            && self.began.elapsed() >= *after
        {
            self.signal(*signal);
            self.steps_taken += 1;
        }
    }

    /// The shell has gone, but its programs may still be cleaning up. Their end gives us no event.
    pub fn finish(&mut self) {
        let lives = |group: &Pid| process::test_kill_process_group(*group).is_ok();
        while self.steps_taken < ESCALATION.len() && self.groups.iter().any(lives) {
            std::thread::sleep(Duration::from_millis(5));
            self.insist();
        }
    }

    fn signal(&self, signal: Signal) {
        for group in &self.groups {
            // A group may have ended meanwhile.
            let _ = process::kill_process_group(*group, signal);
        }
    }
}
