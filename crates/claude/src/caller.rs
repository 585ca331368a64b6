//! Who is calling: the agent or the person. It guards against accidents and is no boundary, since
//! a process of the same user can always shed its variables and its ancestry.

use crate::environment::AGENTS_COMMAND;
use crate::sessions::Sessions;
use anyhow::{Result, ensure};
use base::process::Process;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Set to 1 by Claude Code for what it starts, and by us for the agent's command in a window.
const AGENT_MARKS: [&str; 2] = ["CLAUDECODE", AGENTS_COMMAND];
/// Set to 1 in a window that the agent can type into.
const WINDOW_MARK: &str = "CLAUDE_TERM";
/// Programs whose children are the agent's commands.
const AGENT_PROGRAMS: [&str; 2] = ["claude", "ct-route"];

/// A tool finds this out once, as it starts, and passes it down. A process that serves others is
/// told in each request: its own environment says only who happened to start it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Caller {
    Agent,
    Person,
}

/// What is at stake, and so how much doubt counts against the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scrutiny {
    /// Looks at the calling shells, and at the program that started them.
    Usual,
    /// Looks at every ancestor, and takes a window that the agent can type into for the agent.
    Strict,
}

impl Caller {
    pub fn detect() -> Caller {
        Caller::under(Scrutiny::Usual)
    }

    /// For what only the person may do: verdicts, keys into a handoff, pairing a device.
    /// `things` names those, in the plural.
    pub fn require_person(things: &str) -> Result<Caller> {
        ensure!(
            Caller::under(Scrutiny::Strict) == Caller::Person,
            "{things} are the person's, and this call comes from Claude Code or an agent window; \
             run it from a terminal of your own"
        );
        Ok(Caller::Person)
    }

    pub fn is_agent(self) -> bool {
        self == Caller::Agent
    }

    fn under(scrutiny: Scrutiny) -> Caller {
        let is_strict = scrutiny == Scrutiny::Strict;
        let marks = AGENT_MARKS.into_iter().chain(is_strict.then_some(WINDOW_MARK));
        if marks.clone().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty())) {
            return Caller::Agent;
        }
        // `unset` does not change how an ancestor was started. macOS hides the variables of its own
        // shells, so there it is the program above them that tells.
        let entries = Vec::from_iter(marks.map(|name| format!("{name}=1")));
        let entries = Vec::from_iter(entries.iter().map(String::as_str));
        let sessions = Sessions::users().ok();
        for ancestor in Process::current().ancestors() {
            let program = ancestor.arguments().into_iter().next().unwrap_or_default();
            let looks_further = is_strict || base::program::is_shell(&program);
            if AGENT_PROGRAMS.iter().any(|name| Path::new(&program).ends_with(name))
                || sessions.as_ref().is_some_and(|all| all.of_pid(ancestor.pid).is_some())
                || looks_further && ancestor.started_with_any(&entries)
            {
                return Caller::Agent;
            }
            if !looks_further {
                break;
            }
        }
        Caller::Person
    }
}
