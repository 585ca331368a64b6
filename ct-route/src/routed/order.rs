//! The private file that carries a routed call into its window. Whoever removes it decides: the
//! window, which then runs the call, or the caller, and then the call never runs.

use super::{LASTING_WINDOW, RoutedCall, in_window, reply};
use anyhow::{Context, Result};
use base::quote::posix;
use gate::Verdict;
use runner::SessionFolder;
use rustix::fs::Mode;
use rustix::process::{Resource, getrlimit, umask};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use windows::Window;
use windows::shell::Command;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub command: Command,
    pub setup: String,
    pub shell: PathBuf,
    pub directory: OsString,
    pub environment: Vec<(OsString, OsString)>,
    pub umask: u32,
    pub open_files: Option<u64>,
    pub cwd_file: PathBuf,
    pub caller: u32,
    /// The script with the session's variables for this window.
    pub session_exports: Option<PathBuf>,
    /// The session and project that get what the command exports.
    pub lasts_for: Option<(SessionFolder, OsString)>,
    /// It calls something like `conda`, which works only as a function of the shell's.
    pub needs_functions: bool,
}

/// The order is taken back when this is dropped.
pub struct Posted {
    path: PathBuf,
    /// The caller reports the command as running, and it may be just about to.
    pub may_start_later: bool,
}

impl Order {
    pub fn of(call: &RoutedCall, window: &Window) -> Order {
        let mask = umask(Mode::RWXG | Mode::RWXO);
        umask(mask);
        let project = window.project().filter(|_| !window.is_shared()).map(|(root, _)| root);
        let lasting = call.folder.clone().filter(|_| window.name() == LASTING_WINDOW);
        Order {
            command: call.command.clone(),
            setup: reading_bashrc(&call.shell).to_owned() + call.wrapper.setup,
            shell: call.shell.clone(),
            directory: call.session.directory.clone().into(),
            environment: std::env::vars_os().collect(),
            umask: mask.bits() as _,
            open_files: getrlimit(Resource::Nofile).current,
            cwd_file: call.wrapper.cwd_file.clone(),
            caller: std::process::id(),
            session_exports: call
                .folder
                .as_ref()
                .zip(project)
                .and_then(|(it, root)| it.exports_of(root)),
            lasts_for: lasting
                .map(|folder| (folder, project.unwrap_or(&call.session.project.root).into())),
            needs_functions: matches!(call.verdict, Some(Verdict::Window(_) | Verdict::Undo(_))),
        }
    }

    pub fn post(&self, folder: &Path) -> Result<Posted> {
        let path = folder.join(format!("call-{:08x}", fastrand::u32(..)));
        let posted = Posted { path, may_start_later: false };
        fs::write(&posted.path, serde_json::to_vec(self)?).with_context(|| {
            format!("nothing was run: cannot write in {}; make room there", folder.display())
        })?;
        Ok(posted)
    }

    /// None if its caller has taken it back.
    pub fn read(path: &Path) -> Option<Order> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}

/// bash reads `.bashrc` for a plain call, because Claude Code gives it a socket as its stdin.
fn reading_bashrc(shell: &Path) -> &'static str {
    let is_socket =
        |stdin: rustix::fs::Stat| rustix::fs::FileType::from_raw_mode(stdin.st_mode).is_socket();
    let is_outermost = std::env::var_os("SHLVL").is_none_or(|level| level == "0");
    match !runner::is_zsh(shell)
        && is_outermost
        && rustix::fs::fstat(std::io::stdin()).is_ok_and(is_socket)
    {
        true => r"{ \builtin . ~/.bashrc; } </dev/null >/dev/null 2>&1; ",
        false => "",
    }
}

/// Where the window tells a caller that waits which signal killed the command's shell.
pub fn signal_file(order: &Path) -> PathBuf {
    order.with_extension("signal")
}

/// The line that starts an order. It means the same in bash, zsh, fish and sh, but for `$0`, which
/// is no word at all in fish.
pub fn line_for(order: &Path, extra: &str) -> Result<String> {
    let word = |path: &Path| posix(&path.to_string_lossy());
    let program = word(&crate::this_program()?);
    Ok(format!(
        "{program} {} {} $0{extra}; \\. {}",
        in_window::IN_WINDOW,
        word(order),
        word(&reply::path_beside(order))
    ))
}

impl Posted {
    pub fn line(&self) -> Result<Command> {
        Command::new(line_for(&self.path, "")?)
    }

    pub fn fatal_signal(&self) -> Option<i32> {
        let signal = fs::read_to_string(signal_file(&self.path)).ok()?;
        let _ = fs::remove_file(signal_file(&self.path));
        signal.parse().ok()
    }
}

impl Drop for Posted {
    fn drop(&mut self) {
        if !self.may_start_later {
            let _ = fs::remove_file(&self.path);
        }
    }
}
