//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// How long a session gets to show a prompt or a verdict.
pub const PATIENCE: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "S is a session's id, a unique prefix of that, its name or its pid.

Examples:
  ct-mirror list
  ct-mirror watch api                          read along
  ct-mirror watch api | jq -c 'select(.event == \"tool_use\")'
  ct-mirror prompt api 'run the tests again'
  ct-mirror pending                            answer what the sessions wait for
  ct-mirror verdict api 3fa9c210 deny 'use the staging database'

Exit codes: 0 done, 1 failed, 2 refused (nothing was done), 124 sent but not shown in time.";

/// Follow and answer a running Claude Code session
#[derive(clap::Parser)]
#[command(name = "ct-mirror", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the running sessions
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Show the open permission requests; on a terminal, answer them
    Pending {
        /// Print a JSON array, and ask nothing
        #[arg(long)]
        json: bool,
    },
    /// Print the path of a session's transcript
    Path {
        #[arg(value_name = "S")]
        session: String,
    },
    /// List every control, whether the session has it, and why not
    Controls {
        #[arg(value_name = "S")]
        session: String,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Turn transcript rows into events
    Events {
        /// A transcript; stdin by default
        file: Option<PathBuf>,
    },
    /// Follow a session until it ends: a conversation on a terminal, JSON lines in a pipe
    Watch(Watch),
    /// Send text to a session; an agent's arrives as a peer's message
    Prompt {
        #[arg(value_name = "S")]
        session: String,
        /// The prompt; `-` reads it from stdin
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        wait: Wait,
    },
    /// Answer one open permission request
    Verdict {
        #[arg(value_name = "S")]
        session: String,
        /// Its request_id, from `pending` or `watch`
        request: String,
        answer: Answer,
        /// With deny, the reason that the model reads; with allow, the answer to a question
        #[arg(allow_hyphen_values = true)]
        message: Option<String>,
        #[command(flatten)]
        wait: Wait,
    },
    /// Stop the current turn
    Interrupt {
        #[arg(value_name = "S")]
        session: String,
    },
    /// Set the permission mode; in a session that a terminal has, only `plan`
    Mode {
        #[arg(value_name = "S")]
        session: String,
        mode: String,
    },
    /// Set the model for this session, and leave your default as it is
    Model {
        #[arg(value_name = "S")]
        session: String,
        model: String,
    },
    /// Run a slash command
    #[command(name = "command")]
    Slash {
        #[arg(value_name = "S")]
        session: String,
        #[arg(value_name = "/NAME", required = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Take over a session in this terminal (held sessions only)
    Attach {
        #[arg(value_name = "S")]
        session: String,
    },
    /// Turn a session whose terminal has closed into a held one
    Resume {
        #[arg(value_name = "S")]
        session: String,
    },
    /// Serve Claude Code's channel protocol on stdin and stdout
    Channel,
    /// The process that the mod starts
    #[command(hide = true)]
    Bridge {
        #[arg(long)]
        interactive: bool,
    },
    /// The PermissionRequest hook
    #[command(hide = true)]
    Hook {
        /// Ignored, since a usage error would exit 2
        #[arg(allow_hyphen_values = true)]
        ignored: Vec<OsString>,
    },
}

#[derive(clap::Args)]
pub struct Watch {
    /// A session's id, a unique prefix of that, its name or its pid
    #[arg(value_name = "S")]
    pub session: String,
    /// Begin with the session's history
    #[arg(long)]
    pub from_start: bool,
    /// Remember the place in FILE; if it exists, start there instead
    #[arg(long, value_name = "FILE")]
    pub cursor: Option<PathBuf>,
    /// Print the reply as it comes, as `text_delta` events
    #[arg(long)]
    pub stream: bool,
    /// Print JSON lines on a terminal too
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Wait {
    /// How long the session gets to show it
    #[arg(short, long, value_name = "SEC", value_parser = base::time::seconds)]
    #[arg(default_value = "10")]
    pub timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Answer {
    Allow,
    /// Allow, and make the changes that `pending` lists
    Always,
    Deny,
}
