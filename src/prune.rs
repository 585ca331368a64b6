//! `claude-term prune`: closes the windows of projects that are gone.

use crate::ask::confirm;
use anyhow::Result;
use std::io::Write;
use std::path::Path;
use windows::protocol::State;
use windows::{Listed, SharedSession, Target, Window};

/// Prompts keep such helpers running beside an idle shell.
const PROMPT_HELPERS: [&str; 1] = ["gitstatusd"];

pub fn run(dry_run: bool, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?;
    let (mut closing, mut found) = (Vec::new(), false);
    for mut listed in session.list_for_status()? {
        let Some((root, _)) = listed.window.project() else { continue };
        let root = root.to_owned();
        // A shared window serves other projects too.
        if listed.window.is_shared() || listed.window.name() == Target::handoff().name() {
            continue;
        }
        let works_in_removed =
            listed.pane.directory.is_absolute() && is_gone(&listed.pane.directory);
        if !is_gone(&root) && !works_in_removed {
            continue;
        }
        let running = running_in(&mut listed);
        let gone = match (is_gone(&root), &running) {
            (true, _) => root.to_string_lossy(),
            (false, Some(_)) => listed.pane.directory.to_string_lossy(),
            (false, None) => continue,
        };
        found = true;
        let gone = base::text::harmless(gone.trim_end_matches(" (deleted)"));
        let name = listed.window.full_name();
        match running {
            None if dry_run => writeln!(out, "would close {name}: {gone} is gone")?,
            Some(what) if dry_run => {
                writeln!(out, "would ask about {name}: {gone} is gone, but `{what}` still runs")?
            }
            Some(what)
                if !confirm(
                    &format!("{gone} is gone, but `{what}` still runs in {name}. Close it?"),
                    out,
                )? =>
            {
                writeln!(out, "kept {name}; close it with: claude-term kill {name}")?
            }
            _ => {
                writeln!(out, "closed {name}: {gone} is gone")?;
                closing.push(listed.window);
            }
        }
    }
    if !found {
        writeln!(out, "nothing to close")?;
    }
    Window::kill_all(closing)
}

/// A folder that cannot be looked at, as on a mount that is down, is not gone.
fn is_gone(folder: &Path) -> bool {
    folder.try_exists().is_ok_and(|exists| !exists)
}

/// What closing the window would end, in the foreground or the background.
fn running_in(Listed { window, pane, .. }: &mut Listed) -> Option<String> {
    if window.is_service() {
        return None;
    }
    let running = match window.describe(false) {
        Ok(status) if status.state == State::Idle => {
            let pids = windows::processes::in_session(pane.pid);
            let mut names =
                pids.filter_map(|pid| Some(base::process::inspect(pid.as_raw_pid())?.name));
            names.find(|name| {
                !base::program::is_shell(name)
                    && !PROMPT_HELPERS.iter().any(|helper| name.starts_with(helper))
            })?
        }
        status => {
            let last =
                status.ok().and_then(|status| status.last).filter(|last| last.ended_ms.is_none());
            last.map_or(pane.program.clone(), |last| last.text)
        }
    };
    Some(inbox::cut(&base::text::harmless(&running).replace('\n', " "), 60))
}
