//! `ct-inbox`: everything that needs the person, over all sessions and projects.
//!
//! The `inbox` crate gathers the items and carries out answers. This one only shows them: as lines
//! in `list`, or on a terminal as the `dashboard`.

mod dashboard;
mod hook;
mod list;

use anyhow::Result;
use claude::Caller;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  ct-inbox
  tmux popup -E -w 90% -h 90% ct-inbox
  ct-inbox | cat
  ct-inbox --json --follow | jq .summary";

/// Show and answer everything that waits for you: a dashboard on a terminal, a list in a pipe
#[derive(clap::Parser)]
#[command(name = "ct-inbox", version, after_help = EXAMPLES, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    role: Option<Role>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// Keep printing items as they open and close
    #[arg(short, long)]
    follow: bool,
}

#[derive(clap::Subcommand)]
enum Role {
    /// Claude Code's hook for a finished turn or a dialog
    #[command(hide = true)]
    Hook,
    /// Tell the person what still waits in this session after the grace period
    #[command(hide = true)]
    Notify { pid: u32 },
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    match args.role {
        Some(Role::Hook) => hook::run(),
        Some(Role::Notify { pid }) => hook::notify(pid),
        None if args.follow => list::follow(args.json, out)?,
        None if args.json || !is_at_terminal() => list::once(args.json, out)?,
        None => match Caller::require_person("the inbox's answers") {
            Ok(caller) => return dashboard::run(caller),
            Err(refusal) => {
                base::note(refusal);
                list::once(false, out)?;
            }
        },
    }
    Ok(ExitCode::SUCCESS)
}

fn is_at_terminal() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}
