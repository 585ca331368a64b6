//! What ct-route remembers of a Claude Code session: the windows that it has used, and the
//! variables that it has exported for its later calls.

use anyhow::{Result, bail};
use base::exports::Exports;
use base::files::{private_dir, write_atomically};
use base::process::Process;
use base::quote::posix;
use claude::environment;
use serde::{Deserialize, Serialize};
use std::fmt::Write as _;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use windows::{Project, Session, Window};

/// A session that has opened no window for this long is forgotten.
const KEPT: Duration = Duration::from_secs(14 * 86_400);

/// The variables, as shell text. They may be credentials, so they go with their process.
const EXPORTS: &str = "exports";

pub struct Memory {
    state: PathBuf,
    /// Outlasts the process, as a session can be resumed.
    lasting: PathBuf,
    /// Goes with the process.
    live: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Used {
    name: String,
    /// The root of the project that it serves; none if it serves all.
    root: Option<String>,
    folder: String,
}

impl Memory {
    pub fn of_session() -> Option<Memory> {
        let id = environment::session_id()?;
        let state = windows::state_dir(&tmux::Server::users());
        let claude = environment::claude_process()
            .map(|claude| format!("{}.{}", claude.pid, claude.started.unwrap_or_default()));
        let live = state.join(format!("sessions/{id}.{}", claude.unwrap_or_default()));
        // An unattended run's windows close with it, so a resumed one starts afresh.
        let lasting =
            if environment::is_attended() { state.join("sessions").join(id) } else { live.clone() };
        Some(Memory { state, lasting, live })
    }

    fn prepare(&self, dir: &Path) -> Result<()> {
        private_dir(&self.state)?;
        if !dir.exists() {
            sweep(&self.state.join("sessions"));
        }
        private_dir(dir)
    }

    /// Notes that the session uses `window`. Refuses, once, if it stands in for one that has closed.
    pub fn require_same(&self, session: &Session, window: &Window) -> Result<()> {
        let note = self.lasting.join(format!("window-{}", window.id()));
        if note.exists() {
            return Ok(());
        }
        self.prepare(&self.lasting)?;
        let mut replaced = false;
        for file in fs::read_dir(&self.lasting)?.flatten().map(|entry| entry.path()) {
            let Some(used) =
                fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Used>(&bytes).ok())
            else {
                continue;
            };
            let ours = used.root.is_none_or(|root| session.project.belongs_to(root.as_ref()));
            if !ours && used.name == window.name() {
                base::note(format_args!(
                    "this directory is another project, so window {} is not the one that the session used before, and has none of its variables",
                    window.name()
                ));
            }
            if ours && used.name == window.name() && !Path::new(&used.folder).exists() {
                replaced = true;
                let _ = fs::remove_file(file);
            }
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let root = window.project().filter(|_| !window.is_shared()).map(|(root, _)| text(root));
        let used = Used { name: window.name().to_owned(), root, folder: text(window.folder()) };
        write_atomically(&note, &serde_json::to_vec(&used)?)?;
        if replaced {
            bail!(
                "nothing was run: window {} has closed or restarted since this session last used it, so its \
                 variables and logins are gone; set up again what the command needs, then repeat the call",
                window.name()
            );
        }
        Ok(())
    }

    /// The script that sets the session's variables, if it has any.
    pub fn exports_file(&self) -> Option<PathBuf> {
        Some(self.live.join(EXPORTS))
            .filter(|file| file.exists() && private_dir(&self.state).is_ok())
    }

    /// `path_before` is the PATH that the exporting shell started from.
    pub fn add_exports(
        &self,
        project: &Project,
        exports: &Exports,
        path_before: &str,
    ) -> Result<()> {
        if exports.is_empty() {
            return Ok(());
        }
        self.prepare(&self.live)?;
        for (file, yielding) in
            [(self.live.join(EXPORTS), false), (self.for_windows_of(&project.root), true)]
        {
            let mut file =
                fs::OpenOptions::new().append(true).create(true).mode(0o600).open(file)?;
            file.write_all(as_script(exports, path_before, yielding).as_bytes())?;
        }
        Ok(())
    }

    /// Windows outlast the session, so only the exporting project's get its variables.
    fn for_windows_of(&self, root: &Path) -> PathBuf {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(root);
        self.live.join(format!("{EXPORTS}-{hash:x}"))
    }

    fn script_for(&self, window: &Window) -> Option<String> {
        self.exports_file()?;
        let (root, _) = window.project().filter(|_| !window.is_shared())?;
        fs::read_to_string(self.for_windows_of(root)).ok()
    }

    /// The part of the script that `window` has not been given.
    pub fn exports_new_to(&self, window: &Window) -> Option<String> {
        let script = self.script_for(window)?;
        let given = fs::read_to_string(self.about(window, "given"))
            .ok()
            .and_then(|given| given.parse().ok());
        script.get(given.unwrap_or(0)..).filter(|rest| !rest.is_empty()).map(str::to_owned)
    }

    pub fn mark_exports_given(&self, window: &Window) -> Result<()> {
        let Some(script) = self.script_for(window) else { return Ok(()) };
        write_atomically(&self.about(window, "given"), script.len().to_string().as_bytes())
    }

    /// A private file for a fact about this session and a window.
    pub fn about(&self, window: &Window, fact: &str) -> PathBuf {
        window
            .folder()
            .join(format!("{fact}-{}", self.live.file_name().unwrap_or_default().display()))
    }
}

fn sweep(sessions: &Path) {
    for entry in fs::read_dir(sessions).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let owner = match name.split('.').collect::<Vec<_>>()[..] {
            [_, pid, started] => pid.parse().ok().map(|pid| Process {
                pid,
                started: (!started.is_empty()).then(|| started.to_owned()),
            }),
            _ => None,
        };
        let age = entry
            .metadata()
            .and_then(|folder| folder.modified())
            .ok()
            .and_then(|at| at.elapsed().ok());
        if owner.map_or(age.is_some_and(|age| age > KEPT), |owner| !owner.is_alive()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// For bash and zsh. PATH is edited and not replaced, since each shell's has entries of its own.
/// A `yielding` script leaves a variable that the shell has set for itself, such as its account.
fn as_script(exports: &Exports, path_before: &str, yielding: bool) -> String {
    let is_name = |name: &&str| {
        !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let mut script = String::new();
    for (name, value) in exports {
        let Some(name) = name.to_str().filter(is_name).filter(|name| !name.is_empty()) else {
            continue;
        };
        let _ = match value.as_ref().map(|value| value.to_string_lossy()) {
            Some(path) if name == "PATH" => writeln!(script, "{}", path_edit(path_before, &path)),
            value => {
                let change = value.map_or(format!("unset {name}"), |value| {
                    format!("export {name}={}", posix(&value))
                });
                let inherited = posix(&std::env::var(name).unwrap_or_default());
                let untouched = format!(
                    "-z ${{{name}-}} || ${name} == {inherited} || ${name} == \"${{__ct_given_{name}-}}\""
                );
                match yielding {
                    true => writeln!(
                        script,
                        "if [[ {untouched} ]]; then {change}; __ct_given_{name}=${{{name}-}}; fi"
                    ),
                    false => writeln!(script, "{change}"),
                }
            }
        };
    }
    script
}

fn path_edit(before: &str, after: &str) -> String {
    let (before, after): (Vec<_>, Vec<_>) =
        (before.split(':').collect(), after.split(':').collect());
    let kept: Vec<_> = before.iter().filter(|entry| after.contains(entry)).collect();
    let old_order: Vec<_> = after.iter().filter(|entry| before.contains(entry)).collect();
    // What follows the last old entry was appended; up to the first that kept its place, prepended.
    let appended = after.iter().rev().take_while(|entry| !before.contains(entry)).count();
    let (body, back) = after.split_at(after.len() - if kept.is_empty() { 0 } else { appended });
    let unmoved = kept.iter().rev().zip(old_order.iter().rev()).take_while(|(a, b)| a == b).count();
    let settled =
        body.iter().rev().take(unmoved).take_while(|entry| before.contains(entry)).count();
    let front = &body[..body.len() - settled];
    let mut edit = "PATH=:$PATH:".to_owned();
    for gone in before.iter().filter(|entry| !after.contains(entry)).chain(front).chain(back) {
        let _ = write!(edit, "; __ct={}; PATH=${{PATH//\"$__ct\"/:}}", posix(&format!(":{gone}:")));
    }
    let (front, back) = (posix(&front.join(":")), posix(&back.join(":")));
    format!("{edit}; PATH={front}$PATH{back}; PATH=${{PATH#:}}; PATH=${{PATH%:}}; unset __ct")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_edited_as_it_was_in_the_exporting_shell() {
        for (before, after, wanted) in [
            ("/a:/b", "/x y:/a:/b", "/x y:/own:/a:/b"),
            ("/a:/b", "/a:/b:/z", "/own:/a:/b:/z"),
            ("/a:/b", "/x:/b", "/x:/own:/b"),
            ("/a:/b", "/a:/x:/b", "/a:/x:/own:/b"),
            ("/a:/b", "/b:/a", "/b:/a:/own"),
        ] {
            let script = format!("PATH=/own:/a:/b; {}; echo \"$PATH\"", path_edit(before, after));
            let printed =
                std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
            assert_eq!(String::from_utf8_lossy(&printed).trim_end(), wanted, "{after}");
        }
    }
}
