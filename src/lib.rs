//! The `claude-term` command: manages windows and the installation.
//!
//! This file lists the verbs and passes each to its module or crate. `inbox`, `log` and `console`
//! exec a `sibling` program instead. `bin/` holds the `main` of every tool.

mod ask;
mod attach;
mod bundle;
mod completion;
mod doctor;
mod list;
mod manage;
mod next;
mod overview;
mod prune;
mod setup;
mod sibling;
mod status;
mod switch;
mod view;

pub use completion::tools;

use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use windows::Target;

const EXAMPLES: &str = "\
Examples:
  claude-term            what is going on, and what to do next
  claude-term install
  claude-term list
  claude-term new api ~/src/api
  claude-term attach api
  claude-term view       inside tmux, follow the agent in a side pane
  claude-term share      lend this shell and its logins to the agent";

/// Manage the windows that you share with Claude Code
#[derive(clap::Parser)]
#[command(name = "claude-term", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Show the session and what each window is doing
    List {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Open a window, and wait until its shell is ready
    New {
        name: Target,
        /// Where its shell starts [default: the current directory]
        dir: Option<PathBuf>,
    },
    /// Close windows, and end what runs in them
    Kill {
        #[arg(value_name = "NAME", required_unless_present = "project")]
        names: Vec<Target>,
        /// Close all that this project has opened
        #[arg(long, conflicts_with = "names")]
        project: bool,
    },
    /// Close the windows of projects that are gone, asking first where something still runs
    Prune {
        /// Only say what would be closed
        #[arg(long)]
        dry_run: bool,
    },
    /// Show a window, or whichever waits, in this terminal; without one, print the command that does
    Attach { name: Option<Target> },
    /// Inside tmux, open a pane beside this one that follows what a session does
    View(view::Args),
    /// Lend this tmux pane to the project's agent; with a name, open that window to all projects
    Share { name: Option<Target> },
    /// Take back this pane, or a window that was shared
    Unshare { name: Option<Target> },
    /// Show all that needs you, as ct-inbox does
    Inbox(sibling::Args),
    /// Show the commands that were run, as ct-log does
    Log(sibling::Args),
    /// Serve sessions and windows to a browser, as ct-console does
    Console(sibling::Args),
    /// Say in one line what waits for you, for a status bar; nothing if nothing does
    Status,
    /// Run a command in a window, as ct-run does
    Run(ct_run::Args),
    /// Read a window, as ct-read does
    Read(ct_read::Args),
    /// Type into a window, as ct-send does
    Send(ct_send::Args),
    /// Install the tools, the skill and the rule into Claude Code's config folder
    #[command(after_help = bundle::EXAMPLES)]
    Install(install::Args),
    /// Take out all that `install` put in
    #[command(after_help = bundle::EXAMPLES)]
    Uninstall(install::CommonArgs),
    /// Suspend routing and handoff, at once, also in running sessions
    Off(switch::Args),
    /// Resume after `off`
    On(switch::Args),
    /// Check tmux, the shell, the installation and a round trip; say how to fix what fails
    Doctor,
    /// Print the script that completes every tool's options, windows and sessions in a shell
    Completions { shell: completion::Shell },
    /// What those scripts call
    #[command(hide = true)]
    Complete { words: Vec<String> },
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let Some(verb) = args.verb else { return overview::run(out).map(|()| ExitCode::SUCCESS) };
    match verb {
        Verb::List { json } => list::run(json, out)?,
        Verb::New { name, dir } => manage::new(&name, dir, out)?,
        Verb::Kill { names, .. } => manage::kill(&names)?,
        Verb::Prune { dry_run } => prune::run(dry_run, out)?,
        Verb::Attach { name } => attach::run(name.as_ref(), out)?,
        Verb::View(args) => view::run(&args, out)?,
        Verb::Share { name: Some(name) } => manage::share(&name, out)?,
        Verb::Share { name: None } => manage::share_this_pane(out)?,
        Verb::Unshare { name } => manage::unshare(name.as_ref(), out)?,
        Verb::Inbox(args) => return sibling::exec("ct-inbox", &args),
        Verb::Log(args) => return sibling::exec("ct-log", &args),
        Verb::Console(args) => return sibling::exec("ct-console", &args),
        Verb::Status => status::run(out)?,
        Verb::Install(args) => setup::install(&args, out)?,
        Verb::Uninstall(place) => setup::uninstall(&place, out)?,
        Verb::Off(args) => switch::off(&args, out)?,
        Verb::On(args) => switch::on(&args, out)?,
        Verb::Completions { shell } => completion::script(shell, out)?,
        Verb::Complete { words } => return completion::complete(&words, out),
        Verb::Doctor => return doctor::run(out),
        Verb::Run(args) => return ct_run::run(args, out),
        Verb::Read(args) => return ct_read::run_as_allowed(args, claude::Caller::detect(), out),
        Verb::Send(args) => return ct_send::run(args, out),
    }
    Ok(ExitCode::SUCCESS)
}
