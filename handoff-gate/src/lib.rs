//! `handoff-gate`: says whether a command needs a person, a lasting shell, or neither. It runs
//! no part of a call.

mod check;
mod hook;
mod keys;
mod length;
mod routing;
mod viewing;

use anyhow::Result;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

/// Say whether a command needs a person, a lasting shell, or neither
///
/// With no arguments it is Claude Code's PreToolUse hook: JSON in, JSON or nothing out.
#[derive(clap::Parser)]
#[command(name = "handoff-gate", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print `handoff`, `window` or `pass`, then why
    #[command(after_help = EXAMPLES)]
    Check(check::Args),
}

const EXAMPLES: &str = "\
Examples:
  handoff-gate check -- gh auth login
  handoff-gate check --json -- 'nvm use 20 && npm test'
  handoff-gate check < script.sh";

pub fn main() -> ExitCode {
    // The hook stays clear of clap, whose exit code 2 would block the call.
    if std::env::args_os().len() == 1 && !io::stdin().is_terminal() {
        hook::run();
        return ExitCode::SUCCESS;
    }
    base::main(run)
}

fn run(Args { action: Action::Check(args) }: Args, out: &mut dyn Write) -> Result<ExitCode> {
    check::run(args, out)
}
