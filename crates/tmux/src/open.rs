//! Opens a window, whatever state the server is in and whatever options the user has set.

use crate::{NoAnswer, Script, Server, literal};
use anyhow::{Result, anyhow};
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

/// A session ends with its last window, and a server with its last session, at any moment.
const ATTEMPTS: u32 = 8;

/// Keeps the user's `window-size manual` while it is set aside.
const WAS_MANUAL: &str = "@claude-term-was-manual";

pub struct NewWindow<'a> {
    pub session: &'a str,
    pub title: &'a str,
    /// Columns and rows, if the session is new.
    pub size: (u16, u16),
    /// With two words or more, tmux runs the program itself and not through the user's shell.
    pub command: &'a [&'a OsStr],
}

impl Server {
    /// Also makes the session, and starts the server, if they are missing. `session_exists` only
    /// says what to try first.
    pub fn open_window(&self, window: &NewWindow, mut session_exists: bool) -> Result<()> {
        let (title, target) = (literal(window.title), format!("={}:", window.session));
        let mut failure =
            anyhow!("the tmux server exits as it starts; see whether plain `tmux` works");
        for attempt in 0..ATTEMPTS {
            std::thread::sleep(Duration::from_millis(5) * attempt * attempt);
            let script = if session_exists {
                let open = ["new-window", "-d", "-t", &target, "-n", &title];
                with_automatic_size(Script::default(), |script| {
                    script.then(open).args(window.command)
                })
            } else {
                let (columns, rows) = (window.size.0.to_string(), window.size.1.to_string());
                let options = ["-n", &title, "-x", &columns, "-y", &rows];
                new_session(window.session, |script| script.args(options).args(window.command))
            };
            match self.run_if_up(&script) {
                Ok(Some(_)) => return Ok(()),
                Ok(None) => session_exists = false,
                Err(error) if error.is::<NoAnswer>() => return Err(error),
                Err(error) => {
                    let said = error.to_string();
                    session_exists = said.contains("duplicate session");
                    let is_gone = said.contains("can't find") || said.contains("no current target");
                    if !session_exists && !is_gone {
                        return Err(error);
                    }
                    failure = error;
                }
            }
        }
        Err(failure)
    }

    /// Makes a session with one of the user's ordinary shells in it.
    pub fn open_session(&self, name: &str, directory: &Path) -> Result<()> {
        let directory = literal(&directory.to_string_lossy());
        self.run(&new_session(name, |script| script.args(["-c", &directory]))).map(drop)
    }

    /// The user's hooks that run as a window opens, and so may close it or take its pipe.
    pub fn opening_hooks(&self) -> Vec<String> {
        let set = self.run(&Script::new(["start-server"]).then(["show-hooks", "-g"]));
        let set = set.unwrap_or_default();
        let hooks = ["after-new-window", "after-new-session", "session-created", "window-linked"];
        let is_set = |hook: &&str| set.lines().any(|line| line.starts_with(&format!("{hook}[")));
        hooks.into_iter().filter(is_set).map(str::to_owned).collect()
    }
}

/// The session must last with no client, which two options would prevent.
fn new_session(name: &str, options: impl FnOnce(Script) -> Script) -> Script {
    let create = |script: Script| options(script.then(["new-session", "-d", "-s", &literal(name)]));
    with_automatic_size(Script::new(["start-server"]), create)
        .then(["set-option", "-t", &format!("={name}:"), "destroy-unattached", "off"])
        // With a client attached anywhere, the server is the user's, and so is the choice.
        .then(["if-shell", "-F", "#{S:#{?session_attached,1,}}", "", "set -s exit-unattached off"])
}

/// Under a global `window-size manual`, tmux 3.3 and some later ones crash as a window is made.
pub(crate) fn with_automatic_size(before: Script, open: impl FnOnce(Script) -> Script) -> Script {
    let set_aside = format!("set -g window-size latest ; set -g {WAS_MANUAL} 1");
    let put_back = format!("set -g window-size manual ; set -gu {WAS_MANUAL}");
    let is_manual = "#{==:#{window-size},manual}";
    open(before.then(["if-shell", "-F", is_manual, &set_aside])).then([
        "if-shell",
        "-F",
        &format!("#{{{WAS_MANUAL}}}"),
        &put_back,
    ])
}
