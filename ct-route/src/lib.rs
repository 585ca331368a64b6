//! Claude Code's shell prefix. A Bash call that starts `ct-use NAME && CMD` runs CMD in a window,
//! after the permission rules have judged it; everything else is exec'd as it came.

mod assignments;
mod availability;
mod copy;
mod memory;
mod output;
mod pass;
mod person;
mod routed;
mod rules;
mod unrouted;

pub use availability::{Obstacle, obstacle};
pub use person::session_has_exports;
pub use routed::UseArgs;
pub use unrouted::unrouted_use;

use anyhow::{Result, bail};
use claude::wrapper::{self, Wrapper};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::ExitCode;
use syntax::routed::PROGRAM;

const EXAMPLES: &str = "\
Examples:
  claude-term install           make ct-route Claude Code's shell prefix
  ct-route 'echo hello'         any line that asks for no window runs as it is";

/// Claude Code's shell prefix: runs `ct-use NAME && CMD` in a window, and all else as usual
#[derive(clap::Parser)]
#[command(name = "ct-route", version, after_help = EXAMPLES)]
pub struct Args {
    /// The shell line that Claude Code would have run
    #[arg(required_unless_present_any = ["view", "copy"])]
    line: Option<OsString>,
    #[arg(long, hide = true)]
    view: bool,
    #[arg(long, hide = true, value_name = "CMD", allow_hyphen_values = true)]
    copy: Option<String>,
}

/// The `main` of ct-route.
pub fn prefix() -> ExitCode {
    // Every call and hook comes through here, so the usual case does not wait for clap.
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(line), None) if !line.as_encoded_bytes().starts_with(b"-") => {
            dispatch(&line).unwrap_or_else(|error| base::report(&error))
        }
        _ => base::main(run),
    }
}

fn run(args: Args, _: &mut dyn Write) -> Result<ExitCode> {
    match args {
        Args { line: Some(line), .. } => dispatch(&line),
        Args { copy: Some(command), .. } => copy::to_window(&command),
        _ => copy::view(),
    }
}

fn dispatch(line: &OsStr) -> Result<ExitCode> {
    let Some(call) = line.to_str().and_then(Wrapper::decode) else {
        if wrapper::is_agents_call() && mentions_use(&line.to_string_lossy()) {
            bail!(
                "nothing was run: this Claude Code wraps its calls in a way that ct-route does not know; \
                 run the command without `{PROGRAM} NAME &&`, and tell the person to run `claude-term doctor`"
            );
        }
        return pass::unchanged(line);
    };
    if mentions_use(&call.command) {
        let aimed = syntax::routed::split(&call.command);
        let rest = aimed.as_ref().map_or(&*call.command, |aimed| aimed.command);
        // A `ct-use` that fails would not stop what follows a `;`, `||` or newline.
        if mentions_use(rest) && syntax::may_run(rest, PROGRAM) != Ok(false) && !asks_for_help(rest)
        {
            bail!(
                "nothing was run: `{PROGRAM} NAME &&` must be the very start of the call, once, with NAME \
                 spelled out; write `{PROGRAM} NAME && CMD`, with any `cd` inside CMD"
            );
        }
        if let Some(aimed) = aimed {
            return pass::within_former_prefix(line).unwrap_or_else(|| routed::run(&call, &aimed));
        }
    }
    pass::agents_call(line, &call)
}

/// Also through quotes and backslashes, as a shell would read the word.
fn mentions_use(text: &str) -> bool {
    text.replace("\\\n", "").replace(['\'', '"', '\\'], "").contains(PROGRAM)
}

fn asks_for_help(command: &str) -> bool {
    let words: Vec<_> = command.split_whitespace().collect();
    matches!(words[..], [PROGRAM, "--help" | "-h" | "--version" | "-V"])
}
