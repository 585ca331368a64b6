//! What we know about shells: which is which, and how each one is spoken to.

mod command;
mod hints;
mod job;
pub mod lending;

pub use command::{Command, LONGEST_COMMAND, ShellExec};
pub use job::Job;

use base::program::{family, is_shell};
use base::quote;
use serde::{Deserialize, Serialize};

/// A shell that our hooks can be loaded into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    Bash,
    Zsh,
    Fish,
}

/// Whether the program passes its terminal on to another one, often on another machine.
pub fn is_relay(program: &str) -> bool {
    const RELAYS: &str = "ssh autossh mosh mosh-client docker docker-compose podman kubectl oc sudo su script session-manager";
    program == "tmux: client" || RELAYS.split(' ').any(|relay| relay == program)
}

pub fn is_plain_posix(program: &str) -> bool {
    is_shell(program) && Dialect::of(program).is_none()
}

/// Whether a process with these arguments is a shell that reads commands from its terminal.
pub fn is_interactive_shell(arguments: &[String]) -> bool {
    let Some((program, mut rest)) = arguments.split_first() else { return false };
    while let [option, later @ ..] = rest {
        rest = match option.as_str() {
            "--rcfile" | "--init-file" | "--init-command" | "-o" | "+o" | "-O" => {
                later.get(1..).unwrap_or_default()
            }
            long if long.starts_with("--") && !long.starts_with("--command") => later,
            short if short.starts_with(['-', '+']) && !short.contains('c') => later,
            _ => return false,
        };
    }
    is_shell(program)
}

impl Dialect {
    pub fn of(program: &str) -> Option<Dialect> {
        match family(program) {
            "bash" => Some(Dialect::Bash),
            "zsh" => Some(Dialect::Zsh),
            "fish" => Some(Dialect::Fish),
            _ => None,
        }
    }

    pub fn quote(self, text: &str) -> String {
        if self == Dialect::Fish { quote::fish(text) } else { quote::posix(text) }
    }

    pub fn assignment(self, name: &str, words: &[&str]) -> String {
        let words = words.iter().map(|word| self.quote(word)).collect::<Vec<_>>().join(" ");
        match self {
            Dialect::Fish => format!("set -g {name} {words}\n"),
            _ => format!("{name}={words}\n"),
        }
    }

    /// The file that loads the hooks into a running shell.
    pub fn hooks_file(self) -> &'static str {
        match self {
            Dialect::Bash => "hooks.bash",
            Dialect::Zsh => "hooks.zsh",
            Dialect::Fish => "hooks.fish",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_that_runs_a_script_is_not_interactive() {
        let interactive = |line: &str| {
            is_interactive_shell(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
        };
        for line in ["-bash", "/bin/zsh-5.9 -l", "bash --rcfile rc -i", "ksh93", "bash --norc"] {
            assert!(interactive(line), "{line}");
        }
        for line in ["bash deploy.sh", "sh -lc true", "ssh", "python3", "shred"] {
            assert!(!interactive(line), "{line}");
        }
    }
}
