//! Runs a command as Claude Code would: in a new bash or zsh, behind the wrapper's set-up.
//!
//! - A plain call gets a [`SpareTerminal`], which only `/dev/tty` leads to.
//! - A routed or handed-off call runs on a terminal that the person sees. [`Script`] is the shell
//!   text around it, and [`Effects`] is what it leaves for later calls: a directory, exports and
//!   definitions. Traps, options and bare assignments end with the call.
//!
//! [`Shell`] waits for either kind, and keeps its programs from being stopped for using the terminal.

pub mod allowed_keys;
mod changes;
mod effects;
mod members;
pub mod news;
mod outline;
pub mod sandbox;
mod script;
mod session_folder;
mod shell;
mod spare_terminal;

pub use changes::{Changes, DirectoryTool, PathEdit, loading};
pub use effects::Effects;
pub use outline::Outline;
pub use script::Script;
pub use session_folder::SessionFolder;
pub use shell::Shell;
pub use spare_terminal::SpareTerminal;

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

/// Whether this session's plain calls are shown and can ask the person.
pub fn shows_plain_calls() -> bool {
    claude::environment::is_attended()
        && std::env::var_os("CLAUDE_TERM_ROUTE").is_none_or(|route| route != "named")
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}

/// Claude Code's shell is zsh or bash.
pub fn is_zsh(shell: &Path) -> bool {
    base::program::family(&shell.to_string_lossy()) == "zsh"
}

/// A shell file as one line, so that the command's own errors still say `line 1`. Each of its
/// statements ends in `;`.
fn one_line(file: &str) -> String {
    let code = file.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    code.flat_map(|line| [line, " "]).collect()
}
