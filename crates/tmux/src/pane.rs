//! Panes: what tmux knows about them and what they show.

use crate::server::require_recent;
use crate::{Script, Server};
use anyhow::{Context, Result};
use std::path::PathBuf;

/// A pane's id, such as `%3`. Unlike a name, tmux never reads it as a prefix or a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PaneId(String);

impl PaneId {
    /// The pane that this process runs in.
    pub fn surrounding() -> Option<PaneId> {
        PaneId::parse(&std::env::var("TMUX_PANE").ok()?)
    }

    pub fn parse(text: &str) -> Option<PaneId> {
        let text = text.trim();
        text.strip_prefix('%')?.parse::<u32>().ok().map(|_| PaneId(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A pane as one session holds it. A linked window's panes come once for each session.
#[derive(Clone, Debug)]
pub struct Pane {
    pub id: PaneId,
    pub pid: i32,
    pub tty: PathBuf,
    pub columns: u16,
    pub rows: u16,
    pub window_index: u32,
    /// It has the focus within its window.
    pub active: bool,
    /// An attached client shows its window.
    pub viewed: bool,
    pub dead: bool,
    pub piped: bool,
    /// A full-screen program has it.
    pub alternate: bool,
    /// tmux names its window after the running program.
    pub auto_named: bool,
    /// The pane option [`Pane::TAG`].
    pub tag: String,
    /// The pane option [`Pane::NOTE`].
    pub note: String,
    pub session: String,
    pub window_name: String,
    pub program: String,
    pub directory: PathBuf,
}

/// Text of a pane, with wrapped lines joined.
#[derive(Clone, Debug)]
pub struct Capture {
    pub text: String,
    /// A full-screen program has the pane.
    pub alternate: bool,
    /// There is history above the captured rows.
    pub more_above: bool,
    /// tmux has begun to drop the oldest lines.
    pub history_full: bool,
}

/// Names and paths may hold any one character, but hardly this run of them.
const FIELD: &str = "\u{241f}|\u{241f}";
const RECORD: &str = "\u{241e}|\u{241e}\n";

impl Pane {
    /// The pane option that marks a pane as known to claude-term.
    pub const TAG: &str = "@claude-term";
    /// The pane option that says whose the pane is, should the files that say so be removed.
    pub const NOTE: &str = "@claude-term-note";

    const FIELDS: &str = "version pane_id pane_pid pane_tty pane_width pane_height window_index \
        pane_active window_active_clients pane_dead pane_pipe alternate_on automatic-rename @claude-term \
        @claude-term-note session_name window_name pane_current_command pane_current_path";

    fn format() -> String {
        let fields: Vec<_> = Pane::FIELDS.split(' ').map(|name| format!("#{{{name}}}")).collect();
        fields.join(FIELD) + RECORD.trim_end()
    }

    fn parse_all(printed: &str) -> Result<Vec<Pane>> {
        if let Some((version, _)) = printed.split_once(FIELD) {
            require_recent(version)?;
        }
        Ok(printed.split_terminator(RECORD).filter_map(Pane::parse).collect())
    }

    fn parse(record: &str) -> Option<Pane> {
        let mut fields = record.split(FIELD).skip(1);
        let mut next = || fields.next();
        let is_on = |flag: &str| !matches!(flag, "" | "0" | "off");
        Some(Pane {
            id: PaneId::parse(next()?)?,
            pid: next()?.parse().ok()?,
            tty: next()?.into(),
            columns: next()?.parse().ok()?,
            rows: next()?.parse().ok()?,
            window_index: next()?.parse().ok()?,
            active: is_on(next()?),
            viewed: is_on(next()?),
            dead: is_on(next()?),
            piped: is_on(next()?),
            alternate: is_on(next()?),
            auto_named: is_on(next()?),
            tag: next()?.into(),
            note: next()?.into(),
            session: next()?.into(),
            window_name: next()?.into(),
            program: next()?.into(),
            directory: next()?.into(),
        })
    }
}

impl Server {
    /// Every pane of every session; none when no server is running.
    pub fn panes(&self) -> Result<Vec<Pane>> {
        match self.run_if_up(&Script::new(["list-panes", "-a", "-F", &Pane::format()])) {
            // A server that has no session yet, or any more.
            Err(error) if error.to_string().contains("no current target") => Ok(Vec::new()),
            printed => Pane::parse_all(&printed?.unwrap_or_default()),
        }
    }

    pub fn pane(&self, pane: &PaneId) -> Result<Pane> {
        let script = Script::new(["display-message", "-p", "-t", pane.as_str(), &Pane::format()]);
        let found = Pane::parse_all(&self.run(&script)?)?.pop();
        found.filter(|found| found.id == *pane).context("the pane is gone")
    }

    /// The screen's rows down to the cursor's, and that one up to the cursor.
    pub fn text_before_cursor(&self, pane: &PaneId) -> Result<String> {
        let cursor = ["display-message", "-p", "-t", pane.as_str(), "#{cursor_x} #{cursor_y}"];
        let printed =
            self.run(&Script::new(cursor).then(["capture-pane", "-p", "-t", pane.as_str()]))?;
        let mut rows = printed.lines();
        let cursor: Vec<usize> =
            rows.next().unwrap_or_default().split(' ').flat_map(str::parse).collect();
        let [column, row] = cursor[..] else { anyhow::bail!("the pane is gone") };
        let above: String = rows.by_ref().take(row).flat_map(|row| [row, "\n"]).collect();
        Ok(format!("{above}{:column$.column$}", rows.next().unwrap_or_default()))
    }

    /// The screen and up to `history` rows above it (`None`: all of them).
    pub fn capture(&self, pane: &PaneId, history: Option<usize>) -> Result<Capture> {
        let start = history.map_or("-".to_owned(), |rows| format!("-{}", rows.min(1 << 30)));
        let facts = "#{alternate_on} #{history_size} #{history_limit}";
        let script = Script::new(["display-message", "-p", "-t", pane.as_str(), facts]);
        let capture = ["capture-pane", "-p", "-J", "-S", &start, "-t", pane.as_str()];
        let printed = self.run(&script.then(capture))?;
        let (facts, text) = printed.split_once('\n').unwrap_or_default();
        let facts: Vec<usize> = facts.split(' ').flat_map(str::parse).collect();
        let [alternate, size, limit] = facts[..] else { anyhow::bail!("the pane is gone") };
        // tmux pads a capture with blank rows up to the pane's height, and 3.2 each row with spaces.
        let lines: Vec<_> =
            text.trim_end().lines().map(|line| line.trim_end_matches(' ')).collect();
        Ok(Capture {
            text: lines.join("\n"),
            alternate: alternate == 1,
            more_above: history.is_some_and(|rows| size > rows),
            // A full history sheds a tenth of itself at a time.
            history_full: size >= limit - limit / 10,
        })
    }
}
