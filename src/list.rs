//! `claude-term list`: the session and its windows, as a table or JSON.

use anyhow::Result;
use serde::Serialize;
use std::io::Write;
use unicode_width::UnicodeWidthStr;
use windows::protocol::State;
use windows::{Listed, Session};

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
    #[serde(skip)]
    owner: String,
}

pub fn run(json: bool, out: &mut dyn Write) -> Result<()> {
    let session = Session::from_env()?;
    let windows = session.list_for_status()?.into_iter().filter_map(row).collect();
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
fn row(Listed { mut window, pane, title }: Listed) -> Option<Row> {
    let (_, state) = window.status(false).ok()?;
    let owner = window.project().map_or("person", |(_, label)| label);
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
        owner: if window.is_shared() { format!("{owner}, shared") } else { owner.to_owned() },
    })
}

fn table(rows: &[Row], out: &mut dyn Write) -> Result<()> {
    let header = ["NAME", "PROGRAM", "SIZE", "STATE", "OWNER", "DIRECTORY", ""].map(str::to_owned);
    let cells = rows.iter().map(|row| {
        let state = if row.state == "waiting" { "waiting for input" } else { row.state };
        let size = format!("{}x{}", row.width, row.height);
        let viewing = if row.viewing { "(viewing)" } else { "" };
        let cells = [&*row.name, &row.program, &size, state, &row.owner, &row.directory, viewing];
        cells.map(|cell| base::text::harmless(cell).replace('\n', " "))
    });
    let lines: Vec<_> = std::iter::once(header).chain(cells).collect();
    let widths: [usize; 7] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].width()).max().unwrap_or(0)
    });
    for line in &lines {
        let padded = line
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width() + 2));
        writeln!(out, "{}", padded.collect::<String>().trim_end())?;
    }
    Ok(())
}
