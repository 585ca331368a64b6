//! The person's terminal: a pane of an outer tmux, in which a test types and looks.

use crate::{Run, World, wait_for_text};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

pub struct Terminal<'a> {
    world: &'a World,
    server: String,
}

impl World {
    /// As [`World::terminal`], for a program whose last words count: tmux can drop what a pane's
    /// own process prints just before it exits.
    pub fn lasting_terminal(&self, size: (u16, u16), words: &[&str]) -> Terminal<'_> {
        self.terminal(size, &[&["sh", "-c", r#""$@"; exec cat"#, "sh"], words].concat())
    }

    /// Opens a terminal that runs `words`. Inside it, nothing hints at the outer tmux.
    pub fn terminal(&self, (columns, rows): (u16, u16), words: &[&str]) -> Terminal<'_> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let server = format!("terminal-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let terminal = Terminal { world: self, server };
        let mut tmux = terminal.tmux();
        tmux.args(["-f", "/dev/null", "set", "-g", "remain-on-exit", "on", ";", "new-session"]);
        tmux.args(["-d", "-x", &columns.to_string(), "-y", &rows.to_string()]);
        tmux.args(["env", "-u", "TMUX", "-u", "TMUX_PANE"]).args(words).run().ok();
        // tmux 3.2 gives a detached session's window the size of no client.
        terminal
            .tmux()
            .args(["resize-window", "-x", &columns.to_string(), "-y", &rows.to_string()])
            .run()
            .ok();
        terminal
    }
}

impl Terminal<'_> {
    /// A client of the outer tmux.
    pub fn tmux(&self) -> Command {
        self.world.call(&["tmux", "-u", "-L", &self.server])
    }

    /// Presses keys, named as for `tmux send-keys`.
    pub fn press(&self, keys: &[&str]) {
        self.tmux().args(["send-keys", "--"]).args(keys).run().ok();
    }

    pub fn screen(&self) -> String {
        crate::unpadded(&self.tmux().args(["capture-pane", "-p", "-J", "-S", "-"]).run().ok())
    }

    #[track_caller]
    pub fn wait_for(&self, wanted: &str) -> String {
        wait_for_text(wanted, || self.screen())
    }
}
