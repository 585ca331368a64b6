//! The last lines of a window, as tmux shows them.

use anyhow::{Context, Result};
use plain::Masker;
use tmux::PaneId;
use windows::client::{self, Outcome, Plan, Streaming};
use windows::protocol::{Request, Since, State, Status};
use windows::{LONGEST_LOG, SharedSession, Window};

/// Extra rows, so that a private key's first line is seen even if it is not shown.
const CONTEXT: usize = 120;
/// In bytes: the first guess at how much of the log a line takes.
const SHORT_LINE: u64 = 32;
/// How much of the log's end is checked against tmux: this for each line, and at most.
const LONG_LINE: u64 = 512;
const LONGEST_TAIL: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Default,
    Lines(usize),
    All,
}

impl Extent {
    pub fn lines(self) -> Option<usize> {
        match self {
            Extent::Default => Some(40),
            Extent::Lines(lines) => Some(lines),
            Extent::All => None,
        }
    }
}

/// Where in the log the last `lines` (`None`: all) surely begin.
pub fn enough_for(lines: Option<usize>) -> Since {
    Since::Recent(
        lines.map_or(u64::MAX, |lines| (lines as u64).saturating_add(64).saturating_mul(4096)),
    )
}

pub fn last_lines(
    session: &SharedSession,
    window: &mut Window,
    extent: Extent,
    mask: bool,
) -> Result<(String, State)> {
    let lines = extent.lines();
    let Status { pane, state, last, .. } = window.describe(true)?;
    let pane = PaneId::parse(&pane).context("the recorder named no pane")?;
    let enough = |text: &str| lines.is_some_and(|lines| text.lines().count() > lines);
    let mut capture =
        session.server.capture(&pane, lines.map(|lines| lines.saturating_add(CONTEXT)))?;
    if lines.is_some() && capture.more_above && !enough(&capture.text) {
        // Long lines take many rows each.
        capture = session.server.capture(&pane, None)?;
    }
    if capture.alternate && extent == Extent::Default {
        capture = session.server.capture(&pane, Some(0))?;
    }
    let mut text = capture.text;
    if !capture.alternate && !window.is_private() {
        // tmux keeps each frame that a program cleared, and loses text after a stray control string.
        let tail = lines.map_or(LONGEST_TAIL, |lines| {
            (lines.max(40) as u64).saturating_mul(LONG_LINE).min(LONGEST_TAIL)
        });
        let misleads = last.is_some() && log_text(window, tail)?.1.differs_from_tmux;
        // It keeps 2,000 rows by default, and the recorder's log far more.
        if misleads || (capture.history_full && !enough(&text)) {
            let logged = from_log(window, lines)?;
            if misleads || logged.len() > text.len() {
                text = logged;
            }
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if mask {
        text = Masker::default().mask(&text);
    }
    let lines = match extent {
        // A full-screen program's first line matters as much as its last.
        Extent::Default if capture.alternate => usize::MAX,
        _ => lines.unwrap_or(usize::MAX),
    };
    Ok((base::text::last_lines(&text, lines).to_owned(), state))
}

/// Reads ever further back, until it has the lines or the log has no more.
fn from_log(window: &mut Window, lines: Option<usize>) -> Result<String> {
    let wanted = lines.map(|lines| lines.saturating_add(CONTEXT));
    let mut bytes = wanted.map_or(u64::MAX, |lines| (lines as u64).saturating_mul(SHORT_LINE));
    loop {
        let (text, _) = log_text(window, bytes)?;
        if bytes >= LONGEST_LOG || wanted.is_some_and(|wanted| text.lines().count() > wanted) {
            return Ok(text);
        }
        bytes *= 4;
    }
}

fn log_text(window: &mut Window, last_bytes: u64) -> Result<(String, Outcome)> {
    let request = Request::Watch(Since::Recent(last_bytes));
    let plan = Plan { streaming: Streaming::Final, stop_when_caught_up: true, ..Plan::default() };
    let mut text = String::new();
    let outcome = client::follow(window, &request, &plan, &mut |more| {
        text.push_str(more);
        Ok(())
    })?;
    Ok((text, outcome))
}
