//! The `claude-term` command: manages windows and the installation.

mod bundle;
mod completion;
mod doctor;
mod list;
mod manage;
mod status;
mod switch;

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
  claude-term share prod        open a window of yours to the agent";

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
    /// Close a window, and end what runs in it
    Kill { name: Target },
    /// Attach this terminal to the session; without a terminal, print the command that does
    Attach { name: Option<Target> },
    /// Open a window to all projects, or one that you made to the agent
    Share { name: Target },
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
    Uninstall(install::Place),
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
        Args::Kill { name } => manage::kill(&name)?,
        Args::Attach { name } => manage::attach(name.as_ref(), out)?,
        Args::Share { name } => manage::share(&name, out)?,
        Args::Status => status::run(out)?,
        Args::Install(args) => install::install(&args, &bundle::of_this_release()?, out)?,
        Args::Uninstall(place) => {
            install::uninstall(&place, &bundle::of_this_release()?, out)?;
            handoff_exec::uninstall_with(&place.root()?, place.dry_run, out)?;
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
