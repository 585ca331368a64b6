//! A command for a window's shell, and how its caller wants it run.

use super::{Command, lending};
use config::paths::UserState;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ffi::OsString;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Job {
    pub command: Command,
    /// What the screen and the run's label show in place of `command`. That is then a fixed line
    /// of ours which starts the real command: it is lent no variables, and zsh's `chpwd` hooks are
    /// skipped on the way to `directory`.
    pub shown: Option<String>,
    /// The shell goes here first, and its prompt hooks follow.
    pub directory: Option<String>,
    /// The caller vouches that whatever has the window shows a shell's prompt.
    pub force: bool,
    /// The caller waits through questions for the person.
    pub patient: bool,
    /// The caller's process id.
    pub caller: u32,
    /// The caller's state folder, in whose journal the recorder notes the command.
    pub user_state: Option<OsString>,
}

impl Job {
    pub fn new(command: Command) -> Job {
        let caller = std::process::id();
        let user_state = UserState::from_env().ok().map(|state| state.root().into());
        Job {
            command,
            shown: None,
            directory: None,
            force: false,
            patient: false,
            caller,
            user_state,
        }
    }

    /// The command as its caller wrote it.
    pub fn text(&self) -> &str {
        self.shown.as_deref().map_or(self.command.text(), |shown| shown.trim_end_matches('\n'))
    }

    /// The start of [`Job::text`], safe to print.
    pub fn label(&self, longest: usize) -> String {
        let text = self.text();
        let start = &text[..text.floor_char_boundary(longest)];
        base::text::harmless(start) + if start.len() < text.len() { "…" } else { "" }
    }

    /// The variables that the shell exports for as long as the command runs.
    pub fn lent(&self) -> Vec<(&'static str, &'static str)> {
        if self.shown.is_some() { Vec::new() } else { lending::lent_to(&self.command) }
    }
}

impl Serialize for Job {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Wire<'a> {
            #[serde(flatten, serialize_with = "Job::serialize")]
            job: &'a Job,
            /// A recorder of the first release takes no job without this field.
            assigned: [(); 0],
        }
        Wire { job: self, assigned: [] }.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Job {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Job, D::Error> {
        Job::deserialize(from)
    }
}
