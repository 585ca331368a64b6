//! The one type for "this waits for the person", and the ways of telling them.
//!
//! The process in which a wait lives describes it as an [`Item`], and holds a [`Notifier`] for as
//! long as it lasts. If nobody could ask that process for its items, it also puts them on a
//! [`Board`]. The `inbox` crate gathers items from all of these for whoever shows them.
//!
//! Telling does its best and never fails, because a command must not depend on being announced.

mod audience;
mod board;
mod desktop;
mod item;
mod login;
mod notifier;
mod program;

pub use audience::{Audience, Location};
pub use board::{Board, Post};
pub use item::{Item, Kind, project_name};
pub use login::{LINES_AFTER_LOGIN, login_line, may_be_logging_in};
pub use notifier::{Notifier, Settings, notify};
pub use program::check_command;

use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};

/// Starts a program that may outlive this process. It is not waited for: with no desktop or network
/// to reach, it can hang for half a minute.
fn start_aside(command: &mut Command, stdin: Stdio) -> std::io::Result<Option<ChildStdin>> {
    command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let (mut child, program) = (command.spawn()?, command.get_program().to_owned());
    let stdin = child.stdin.take();
    std::thread::Builder::new().spawn(move || {
        if let Some(status) = child.wait().ok().filter(|status| !status.success()) {
            base::log::write(format_args!("{} could not notify: {status}", program.display()));
        }
    })?;
    Ok(stdin)
}
