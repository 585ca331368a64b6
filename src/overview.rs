//! `claude-term` with no arguments: what is going on, and what to do next. It starts nothing, and
//! a part that cannot be read does not keep the others from being shown.

use crate::next::{self, Step};
use anyhow::Result;
use claude::sessions::Session;
use config::switch::{self, EVERYWHERE};
use inbox::{Entry, Feed, Kind};
use install::Presence;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use windows::SharedSession;

/// For a tmux server that is stopped.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_ROWS: usize = 5;
const MOST_STEPS: usize = 3;

pub fn run(out: &mut dyn Write) -> Result<()> {
    let root = claude::environment::config_dir()?;
    let mut troubles = Vec::new();
    let presence = install::presence(&root);
    let (state, mut steps) = state(presence);
    writeln!(out, "claude-term {} is {state}.", env!("CARGO_PKG_VERSION"))?;

    let mut feed = Feed::new()?;
    let mut entries = feed.read();
    // Every idle session has a finished turn.
    entries.retain(|entry| entry.item.kind != Kind::Done);
    let windows = windows().map_err(|error| troubles.push(error)).ok();
    troubles.extend(install::read_settings(&root).err());
    troubles.extend(config::Config::load().err());
    for trouble in &troubles {
        writeln!(out, "{}", base::text::harmless(&format!("{trouble:#}")))?;
    }
    writeln!(out)?;
    section("Needs you", Vec::from_iter(entries.iter().map(entry_row)), out)?;
    section("Sessions", Vec::from_iter(feed.sessions().iter().map(session_row)), out)?;
    windows.map_or(Ok(()), |windows| section("Windows", windows, out))?;

    steps.extend((!entries.is_empty()).then_some(next::INBOX));
    steps.extend((!troubles.is_empty()).then_some(next::DOCTOR));
    if presence == Presence::Whole {
        steps.extend(feed.sessions().is_empty().then_some(next::CLAUDE));
        steps.extend([next::ATTACH, next::CONSOLE]);
    }
    steps.push(next::HELP);
    steps.truncate(MOST_STEPS);
    let program = std::env::current_exe().ok();
    let is_found = base::program::find("claude-term").is_some();
    writeln!(out, "\nNext:")?;
    next::print(&steps, program.as_deref().and_then(Path::parent).filter(|_| !is_found), out)
}

/// How claude-term stands in this directory, and the way to have it on.
fn state(presence: Presence) -> (&'static str, Vec<Step>) {
    let is_off_here = || std::env::current_dir().is_ok_and(|here| switch::is_off_in(&here));
    match presence {
        Presence::Absent => ("not installed", vec![next::INSTALL, next::PREVIEW]),
        Presence::Partial => ("partly installed", vec![next::INSTALL, next::UNINSTALL]),
        _ if switch::is_off_in(Path::new(EVERYWHERE)) => ("installed, but off", vec![next::ON]),
        _ if is_off_here() => ("off in this project", vec![next::ON_HERE]),
        Presence::Whole => ("installed and on", Vec::new()),
    }
}

/// Only tmux is asked: `list` also tidies up, and starts recorders that are missing.
fn windows() -> Result<Vec<String>> {
    let session = SharedSession::from_env()?.until(Instant::now() + PATIENCE);
    let mut panes = session.server.panes()?;
    panes.retain(|pane| !pane.dead && pane.session == session.name);
    panes.dedup_by_key(|pane| pane.window_index);
    Ok(panes.into_iter().map(|pane| pane.window_name).collect())
}

fn entry_row(Entry { item, .. }: &Entry) -> String {
    let project = item.project.as_deref().map(waiting::project_name);
    let place = project.map_or(String::new(), |project| format!(" in {project}"));
    format!("{}{place}: {}", item.kind.name(), item.summary)
}

fn session_row(session: &Session) -> String {
    let folder = session.cwd.to_string_lossy();
    let name = session.name.as_deref().unwrap_or(waiting::project_name(&folder));
    format!("{name}: {}", session.status.as_str())
}

fn section(title: &str, rows: Vec<String>, out: &mut dyn Write) -> Result<()> {
    let terminal = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 3);
    let room = terminal.map_or(80, |size| usize::from(size.ws_col)) - 3;
    writeln!(out, "{title} ({})", rows.len())?;
    for row in rows.iter().take(MOST_ROWS) {
        writeln!(out, "  {}", inbox::cut(&inbox::visible(row).replace('\n', " "), room))?;
    }
    if rows.len() > MOST_ROWS {
        writeln!(out, "  and {} more", rows.len() - MOST_ROWS)?;
    }
    Ok(())
}
