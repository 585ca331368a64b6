//! What to do next: the commands with which the installer and the overview end.

use anyhow::Result;
use std::io::Write;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Step {
    command: &'static str,
    /// At most 40 columns.
    purpose: &'static str,
}

const fn step(command: &'static str, purpose: &'static str) -> Step {
    Step { command, purpose }
}

pub const INSTALL: Step = step("claude-term install", "Set it up for Claude Code.");
pub const PREVIEW: Step = step("claude-term install --dry-run", "See first what that changes.");
pub const UNINSTALL: Step = step("claude-term uninstall", "Or remove what is left of it.");
pub const DOCTOR: Step = step("claude-term doctor", "See what is wrong, and the fix.");
pub const ON: Step = step("claude-term on", "Switch it on again.");
pub const ON_HERE: Step = step("claude-term on --project", "Switch it on again here.");
pub const CLAUDE: Step = step("claude", "Start or restart Claude Code as usual.");
pub const INBOX: Step = step("ct-inbox", "Answer what needs you.");
pub const ATTACH: Step = step("claude-term attach", "Watch its commands, and answer them.");
pub const CONSOLE: Step = step("ct-console", "See it all in a browser or on a phone.");
pub const HELP: Step = step("claude-term --help", "List every command.");

/// `folder` is where our tools are, if the reader's shell would not find them by name.
pub fn print(steps: &[Step], folder: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    let folder = folder.map(|folder| install::dotfiles::abbreviated(folder) + "/");
    for Step { command, purpose } in steps {
        let folder = folder.as_deref().filter(|_| *command != CLAUDE.command).unwrap_or_default();
        writeln!(out, "  {folder}{command}\n    {purpose}")?;
    }
    Ok(())
}
