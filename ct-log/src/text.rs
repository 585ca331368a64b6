//! Records as text for a person. What a command wrote cannot move the cursor.

use base::text::harmless;
use claude::Caller;
use jiff::{Timestamp, ZonedDateTime};
use journal::{Record, State, Via};
use std::io::{self, Write};
use std::path::Path;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// On a narrower terminal the command gets a row of its own.
const NARROW: usize = 72;

pub struct Layout {
    /// None in a pipe, where nothing is cut.
    columns: Option<usize>,
    names_projects: bool,
}

impl Layout {
    pub fn of_stdout(names_projects: bool) -> Layout {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0);
        Layout { columns: size.map(|size| size.ws_col.into()), names_projects }
    }

    pub fn is_terminal(&self) -> bool {
        self.columns.is_some()
    }

    pub fn write_row(&self, record: &Record, out: &mut dyn Write) -> io::Result<()> {
        let started = local_start(record);
        let is_today = started.date() == ZonedDateTime::now().date();
        let when = started.strftime(if is_today { "%T" } else { "%b %e" }).to_string();
        let (outcome, took) =
            (outcome(record), record.duration_ms.map(duration).unwrap_or_default());
        let head = format!("{}  {when:8}  {outcome:8} {took:>6}", record.id);

        let project = Path::new(&record.project).file_name().filter(|_| self.names_projects);
        let project = project.map(|name| format!("@{}", name.display())).unwrap_or_default();
        let place = format!("{}{project}", window(record).unwrap_or_default());
        let place = if place.is_empty() { place } else { format!("[{place}] ") };
        let command = harmless(&format!("{place}{}", record.command.trim()));
        let command = command.replace('\n', " ↵ ").replace('\t', " ");
        match self.columns {
            None => writeln!(out, "{head}  {command}"),
            Some(columns @ NARROW..) => {
                writeln!(out, "{}", cut(format!("{head}  {command}"), columns))
            }
            Some(columns) => {
                writeln!(out, "{}\n{}", head.trim_end(), cut(format!("  {command}"), columns))
            }
        }
    }
}

pub fn write_whole(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    let result = match (record.state, record.stopped_by) {
        (State::Lost, _) => "lost: nobody saw how it ended".to_owned(),
        (_, Some(caller)) => {
            let who = if caller == Caller::Agent { "agent" } else { "person" };
            format!("exit {}, stopped by the {who}", record.exit_code.unwrap_or_default())
        }
        _ => outcome(record),
    };
    let fields = [
        ("id", Some(record.id.to_string())),
        ("started", Some(local_start(record).strftime("%F %T").to_string())),
        ("took", record.duration_ms.map(duration)),
        ("result", Some(result)),
        ("folder", Some(record.cwd.clone())),
        ("window", window(record).map(str::to_owned)),
        ("session", record.session_id.clone()),
    ];
    for (name, value) in fields {
        value.map(|value| writeln!(out, "{name:7} {}", harmless(&value))).transpose()?;
    }
    writeln!(out, "\n$ {}", harmless(record.command.trim_end()))?;
    harmless(&record.output).lines().try_for_each(|line| writeln!(out, "{line}"))
}

fn local_start(record: &Record) -> ZonedDateTime {
    Timestamp::try_from(record.started)
        .unwrap_or_default()
        .to_zoned_datetime(jiff::tz::TimeZone::system())
}

fn window(record: &Record) -> Option<&str> {
    record.window.as_deref().or((record.via == Via::Handoff).then_some("handoff"))
}

fn outcome(record: &Record) -> String {
    match (record.state, record.exit_code) {
        (State::Lost, _) => "lost".to_owned(),
        (_, None) => "running".to_owned(),
        _ if record.stopped_by.is_some() => "stopped".to_owned(),
        (_, Some(code)) => format!("exit {code}"),
    }
}

fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds}ms"),
        1..60 => format!("{seconds}.{}s", milliseconds % 1000 / 100),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

fn cut(row: String, columns: usize) -> String {
    if row.width() <= columns {
        return row;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    row.chars().take_while(fits).chain(['…']).collect()
}
