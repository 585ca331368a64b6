//! Shared windows: finding and creating them, the hooks in their shells, and the recorder that
//! stands between a window and the tools.

pub mod activity;
#[cfg(target_os = "linux")]
mod blocked;
pub mod client;
mod keys;
mod launch;
mod name;
mod project;
pub mod protocol;
mod recorder;
mod session;
pub mod shell;
mod store;
pub mod tty;
pub mod waiting;
mod window;

pub use keys::Stroke;
pub use name::Target;
pub use project::Project;
pub use recorder::LONGEST_LOG;
pub use recorder::scan;
pub use session::{Listed, Reach, Session};
pub use store::state_dir;
pub use waiting::Prompt;
pub use window::Window;

use std::io::Write;
use std::process::ExitCode;

/// The `main` of a tool that can open a window.
pub fn main<A: clap::Parser>(
    run: impl FnOnce(A, &mut dyn Write) -> anyhow::Result<ExitCode>,
) -> ExitCode {
    as_helper().unwrap_or_else(|| base::main(run))
}

/// tmux starts a window's two helpers through links to whichever tool opened it. The link's name
/// picks the role: an argument would offer the roles to anyone who may call the tool.
pub fn as_helper() -> Option<ExitCode> {
    let program = std::path::PathBuf::from(std::env::args_os().next()?);
    let result = match program.file_name()?.to_str()? {
        store::LAUNCHER => launch::become_shell(program.parent()?),
        store::RECORDER => recorder::run(program.parent()?),
        _ => return None,
    };
    Some(result.map_or_else(|error| base::report(&error), |()| ExitCode::SUCCESS))
}
