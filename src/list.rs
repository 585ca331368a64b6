//! `claude-term list`: the session and its windows, as a table or JSON.

use anyhow::Result;
use serde::Serialize;
use std::io::Write;
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthStr;
use windows::protocol::{State, Status};
use windows::{Listed, SharedSession};

/// For a tmux server or a recorder that is stopped.
const PATIENCE: Duration = Duration::from_secs(3);
const WIDEST_COMMAND: usize = 48;

#[derive(Serialize)]
struct Listing {
    session: String,
    attach: String,
    windows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    program: String,
    width: u16,
    height: u16,
    directory: String,
    state: &'static str,
    prompt: Option<String>,
    viewing: bool,
    /// None for a window that the person made.
    project: Option<String>,
    shared: bool,
    /// What runs, or ran last.
    command: Option<String>,
    exit_code: Option<u8>,
    #[serde(skip)]
    owner: String,
}

pub fn run(json: bool, out: &mut dyn Write) -> Result<()> {
    let session = SharedSession::from_env()?.until(Instant::now() + PATIENCE);
    let windows =
        session.list_for_status()?.into_iter().filter_map(|listed| row(&session, listed)).collect();
    let listing =
        Listing { attach: session.attach_command(None), session: session.name.clone(), windows };
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&listing)?)?);
    }
    if listing.windows.is_empty() {
        return Ok(writeln!(
            out,
            "session {} has no windows; open one with: claude-term new NAME",
            listing.session
        )?);
    }
    writeln!(out, "session {}; attach with: {}", listing.session, listing.attach)?;
    table(&listing.windows, out)
}

/// None for a window that has closed meanwhile.
fn row(session: &SharedSession, Listed { mut window, pane, title }: Listed) -> Option<Row> {
    let Status { state, last, .. } = window.describe(false).ok()?;
    // The agent may list unasked, so it is shown only the commands of windows that it could use.
    let is_open = || title.parse().is_ok_and(|name| window.require_open_to_project(&name).is_ok());
    let last = last.filter(|_| !session.caller().is_agent() || is_open());
    let owner = window.project().map_or(
        if window.is_private() || window.is_shared() { "person" } else { "person, lent" },
        |(_, label)| label,
    );
    Some(Row {
        name: title,
        program: pane.program,
        width: pane.columns,
        height: pane.rows,
        directory: pane.directory.to_string_lossy().into_owned(),
        state: state.name(),
        prompt: match state {
            State::Waiting(prompt) if !window.is_private() => {
                Some(plain::Masker::default().mask(&prompt.text))
            }
            _ => None,
        },
        viewing: pane.viewed,
        project: window.project().map(|(root, _)| root.to_string_lossy().into_owned()),
        shared: window.is_shared(),
        exit_code: last.as_ref().and_then(|last| last.exit_code),
        command: last.map(|last| last.text),
        owner: if window.is_shared() { format!("{owner}, shared") } else { owner.to_owned() },
    })
}

const HEADER: [&str; 9] =
    ["NAME", "PROGRAM", "SIZE", "STATE", "OWNER", "DIRECTORY", "EXIT", "COMMAND", ""];
/// The columns that a narrow terminal goes without, the least useful first.
const DISPENSABLE: [usize; 5] = [2, 5, 1, 8, 4];

fn table(rows: &[Row], out: &mut dyn Write) -> Result<()> {
    let cells = rows.iter().map(|row| {
        let state = if row.state == "waiting" { "waiting for input" } else { row.state };
        let size = format!("{}x{}", row.width, row.height);
        let exit = row.exit_code.map(|code| code.to_string()).unwrap_or_default();
        let command = inbox::cut(row.command.as_deref().unwrap_or_default(), WIDEST_COMMAND);
        let viewing = if row.viewing { "(viewing)" } else { "" };
        let cells = [
            &*row.name,
            &row.program,
            &size,
            state,
            &row.owner,
            &row.directory,
            &exit,
            &command,
            viewing,
        ];
        cells.map(|cell| base::text::harmless(cell).replace(['\n', '\t'], " "))
    });
    let lines: Vec<_> = std::iter::once(HEADER.map(str::to_owned)).chain(cells).collect();
    let mut widths: [usize; 9] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].width() + 2).max().unwrap_or(0)
    });
    let terminal =
        rustix::termios::tcgetwinsize(std::io::stdout()).ok().filter(|size| size.ws_col > 1);
    let room = terminal.map_or(usize::MAX, |size| size.ws_col.into());
    for column in DISPENSABLE {
        if widths.iter().sum::<usize>() > room {
            widths[column] = 0;
        }
    }
    for line in &lines {
        let shown = line.iter().zip(widths).filter(|(_, width)| *width > 0);
        let padded = shown.map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width()));
        writeln!(out, "{}", inbox::cut(padded.collect::<String>().trim_end(), room - 1))?;
    }
    Ok(())
}
