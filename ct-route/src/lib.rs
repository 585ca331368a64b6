//! Claude Code's shell prefix. Every line that Claude Code would give a shell comes here first:
//!
//! - A Bash call that starts `ct-use NAME && CMD` is `routed`: CMD runs on that window's terminal,
//!   after the permission rules have judged it.
//! - Any other Bash call is a `plain_call`. It runs as it would without us, while the project's `activity`
//!   window shows it, and a question on `/dev/tty` is brought to the person.
//! - Hooks, MCP servers and unattended plain calls `pass` through by `exec`.

mod activity;
mod ct_use;
mod pass;
mod plain_call;
mod routed;
mod rules;

pub use ct_use::{UseArgs, ct_use};

use anyhow::{Result, bail};
use claude::wrapper::{self, Wrapper};
use routed::own_names;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::ExitCode;
use syntax::routed::{PROGRAM, has_stray_use, mentions_use};

const EXAMPLES: &str = "\
Examples:
  claude-term install           make ct-route Claude Code's shell prefix
  ct-route 'echo hello'         any line that asks for no window runs as it is";

/// Claude Code's shell prefix: runs `ct-use NAME && CMD` in a window, and all else as usual
#[derive(clap::Parser)]
#[command(name = "ct-route", version, after_help = EXAMPLES)]
pub struct Args {
    /// The shell line that Claude Code would have run
    line: OsString,
}

/// The `main` of ct-route.
pub fn prefix() -> ExitCode {
    // Every call and hook comes through here, so only `--help` and mistakes wait for clap.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &arguments[..] {
        [line] if !line.as_encoded_bytes().starts_with(b"-") => dispatch(line),
        [role, rest @ ..] if role == routed::IN_WINDOW => routed::run_in_window(rest),
        [role, socket] if role == activity::VIEW => activity::view(socket.as_ref()),
        [role, folder] if role == own_names::NOTE_NAMES => {
            own_names::note_from_shell(folder.as_ref())
        }
        [role] if role == activity::OPEN => activity::open_for_stdin(),
        [role] if role == runner::sandbox::FOLLOW => activity::follow_from_outside(),
        _ => return base::main(|args: Args, _: &mut dyn Write| dispatch(&args.line)),
    };
    result.unwrap_or_else(|error| base::report(&error))
}

/// This program, for starting it in another role. `/proc` may be hidden, but Claude Code calls its
/// prefix by a full path.
fn this_program() -> std::io::Result<std::path::PathBuf> {
    let called_as = || base::program::find(std::env::args_os().next()?);
    std::env::current_exe().or_else(|error| called_as().ok_or(error))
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
        if has_stray_use(rest) != Ok(false) {
            bail!(
                "nothing was run: `{PROGRAM} NAME &&` must be the very start of the call, once, with NAME \
                 spelled out; write `{PROGRAM} NAME && CMD`, with any `cd` inside CMD"
            );
        }
        if let Some(aimed) = aimed {
            return pass::within_former_prefix(line).unwrap_or_else(|| routed::run(&call, &aimed));
        }
    }
    plain_call::run(&call)
}
