//! A routed call's variables: the dotfiles' exports, under the call's, under what has been exported
//! in the window since it opened. The window's shell holds the values; we only tell the layers apart.

use super::order::Order;
use anyhow::Result;
use base::fingerprint::{self, Fingerprint};
use runner::{Changes, Effects, PathEdit};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};
use windows::launch::{INHERITED, INITIAL};
use windows::shell::lending;

/// These describe the terminal, so they are always the window's.
const OF_THE_TERMINAL: &str = "TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION TMUX TMUX_PANE GPG_TTY \
    CLAUDE_TERM COLUMNS LINES";
const EXPORTED: &str = "exported.json";

pub struct WindowVariables {
    folder: PathBuf,
    present: BTreeMap<OsString, OsString>,
    /// The names that still have the value which the dotfiles gave them.
    from_dotfiles: Vec<OsString>,
    /// What the agent, the person or a prompt hook has changed.
    pub own: Changes,
    by_agent: ExportedByAgent,
}

/// What routed calls have exported here. It counts even where it equals the dotfiles' value.
#[derive(Default, Serialize, Deserialize)]
struct ExportedByAgent {
    names: BTreeSet<String>,
    path: PathEdit,
}

impl WindowVariables {
    /// `calls` is the call's environment.
    pub fn of(folder: &Path, calls: &[(OsString, OsString)]) -> WindowVariables {
        let present: BTreeMap<_, _> = env::vars_os().collect();
        let read = |name| fs::read(folder.join(name)).ok();
        let (initial, inherited) = (read(INITIAL), read(INHERITED).unwrap_or_default());
        // A window that did not note its first variables counts them all as its own.
        let is_adopted = initial.is_none();
        let initial = initial.unwrap_or_else(|| fingerprint::of(calls.iter().cloned()));
        let (initial, inherited) = (Fingerprint::parse(&initial), Fingerprint::parse(&inherited));
        let by_agent = read(EXPORTED).and_then(|json| serde_json::from_slice(&json).ok());
        let mut by_agent: ExportedByAgent = by_agent.unwrap_or_default();

        let (mut own, mut from_dotfiles) = (Changes::default(), Vec::new());
        for (name, value) in present.iter().filter(|(name, _)| is_the_users(name)) {
            if !initial.has(name, value) {
                own.set(name, Some(value));
            } else if !inherited.has(name, value) {
                from_dotfiles.push(name.clone());
            }
        }
        for gone in
            initial.names().filter(|name| !present.contains_key(*name) && is_the_users(name))
        {
            if !is_adopted {
                own.set(gone, None);
            }
        }
        for name in by_agent.names.iter().map(OsStr::new) {
            own.set(name, present.get(name).map(OsString::as_os_str));
        }

        let path =
            present.get(OsStr::new("PATH")).map(|path| path.to_string_lossy()).unwrap_or_default();
        let mut since_opening =
            PathEdit::between(&initial.path().unwrap_or_default().to_string_lossy(), &path);
        if is_adopted {
            since_opening.removed.clear();
        }
        by_agent.path = by_agent.path.still_in(&path);
        own.path = by_agent.path.then(&since_opening);
        WindowVariables { folder: folder.to_owned(), present, from_dotfiles, own, by_agent }
    }

    /// The environment that the call's shell starts with. [`WindowVariables::own`] comes later, as
    /// Claude Code's set-up would override it.
    pub fn for_process<'a>(
        &'a self,
        order: &'a Order,
    ) -> impl Iterator<Item = (&'a OsString, &'a OsString)> {
        let dotfiles =
            self.from_dotfiles.iter().filter_map(|name| self.present.get_key_value(name));
        let calls = order.environment.iter().map(|(name, value)| (name, value));
        let terminals = self.present.iter().filter(|(name, _)| is_of_the_terminal(name));
        dotfiles.chain(calls.filter(|(name, _)| !is_of_the_terminal(name))).chain(terminals)
    }

    /// The functions and aliases that routed calls have defined here, for this kind of shell.
    pub fn definitions_file(&self, shell: &Path) -> PathBuf {
        self.folder.join(if runner::is_zsh(shell) { "definitions.zsh" } else { "definitions.bash" })
    }

    pub fn keep(&mut self, order: &Order, effects: &Effects) -> Result<()> {
        if let Some((session, project)) = &order.lasts_for {
            // A session that finds an environment already active gets it all the same.
            let given = self
                .folder
                .join("given")
                .with_extension(session.path().file_name().unwrap_or_default());
            if fs::File::create_new(given).is_ok() {
                session.add_exports(project.as_ref(), &self.activated())?;
            }
            session.add_exports(project.as_ref(), &effects.changes)?;
        }
        if !effects.definitions.is_empty() {
            let mut file = fs::File::options()
                .append(true)
                .create(true)
                .open(self.definitions_file(&order.shell))?;
            file.write_all(effects.definitions.as_bytes())?;
        }
        if !effects.changes.is_empty() {
            self.own.variables.extend(effects.changes.variables.clone());
            self.own.path = self.own.path.then(&effects.changes.path);
            super::own_names::note(&self.folder, &self.own);
            self.by_agent.names.extend(effects.changes.variables.keys().cloned());
            self.by_agent.path = self.by_agent.path.then(&effects.changes.path);
            base::files::write_atomically(
                &self.folder.join(EXPORTED),
                &serde_json::to_vec(&self.by_agent)?,
            )?;
        }
        Ok(())
    }

    /// Leaves out what prompt hooks have set, which may be one directory's only.
    fn activated(&self) -> Changes {
        let mut activated = Changes { path: self.by_agent.path.clone(), ..Changes::default() };
        for name in self.by_agent.names.iter().map(OsStr::new) {
            activated.set(name, self.present.get(name).map(OsString::as_os_str));
        }
        activated
    }
}

fn is_of_the_terminal(name: &OsStr) -> bool {
    OF_THE_TERMINAL.split_whitespace().any(|own| name == own)
}

/// Not the terminal's, nor one that we set to start the shell or lend to a command.
fn is_the_users(name: &OsStr) -> bool {
    let text = name.to_string_lossy();
    !is_of_the_terminal(name) && !text.starts_with("CLAUDE_TERM_") && !lending::is_lent(&text)
}
