//! The `claude-term` command: manages windows and the installation.
//!
//! This file lists the verbs and passes each to its module or crate. `inbox`, `log` and `console`
//! exec a `sibling` program instead. `bin/` holds the `main` of every tool.

mod attach;
mod bundle;
mod completion;
mod doctor;
mod list;
mod manage;
mod prune;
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
  claude-term install
  claude-term list
  claude-term new api ~/src/api
  claude-term attach api
  claude-term view       inside tmux, follow the agent in a side pane
  claude-term share      lend this shell and its logins to the agent";

/// Manage the windows that you share with Claude Code
#[derive(clap::Parser)]
#[command(name = "claude-term", version, after_help = EXAMPLES)]
pub enum Args {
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
    match args {
        Args::List { json } => list::run(json, out)?,
        Args::New { name, dir } => manage::new(&name, dir, out)?,
        Args::Kill { names, .. } => manage::kill(&names)?,
        Args::Prune { dry_run } => prune::run(dry_run, out)?,
        Args::Attach { name } => attach::run(name.as_ref(), out)?,
        Args::View(args) => view::run(&args, out)?,
        Args::Share { name: Some(name) } => manage::share(&name, out)?,
        Args::Share { name: None } => manage::share_this_pane(out)?,
        Args::Unshare { name } => manage::unshare(name.as_ref(), out)?,
        Args::Inbox(args) => return sibling::exec("ct-inbox", &args),
        Args::Log(args) => return sibling::exec("ct-log", &args),
        Args::Console(args) => return sibling::exec("ct-console", &args),
        Args::Status => status::run(out)?,
        Args::Install(args) => install::install(&args, &bundle::of_this_release()?, out)?,
        Args::Uninstall(place) => {
            install::uninstall(&place, &bundle::of_this_release()?, out)?;
            handoff_exec::uninstall_with(&place.root()?, place.dry_run, out)?;
            ct_console::UNIT.uninstall_with(&place.root()?, place.dry_run, out)?;
            if !place.dry_run && handoff::is_watcher_running(&tmux::Server::users()) {
                writeln!(
                    out,
                    "A handoff watcher is still running; Ctrl-C in its terminal or window stops it."
                )?;
            }
        }
        Args::Off(args) => switch::off(&args, out)?,
        Args::On(args) => switch::on(&args, out)?,
        Args::Completions { shell } => completion::script(shell, out)?,
        Args::Complete { words } => return completion::complete(&words, out),
        Args::Doctor => return doctor::run(out),
        Args::Run(args) => return ct_run::run(args, out),
        Args::Read(args) => return ct_read::run_as_allowed(args, claude::Caller::detect(), out),
        Args::Send(args) => return ct_send::run(args, out),
    }
    Ok(ExitCode::SUCCESS)
}
