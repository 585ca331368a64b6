//! The permission mode on Claude Code's own screen. A transcript names it only with each prompt.

use super::terminals::pane_of;
use super::{Outlet, Stop, find_session};
use crate::protocol::SessionId;
use crate::server::Console;
use anyhow::Result;
use claude::interactive::screen::Screen;
use claude::sessions::Found;
use std::time::{Duration, Instant};
use tmux::PaneViewer;

const INTERVAL: Duration = Duration::from_millis(250);

/// Pushes nothing for a session that is not in tmux.
pub fn follow(console: &Console, id: &SessionId, outlet: &Outlet, stop: Stop) -> Result<()> {
    let Found::Live(session) = find_session(console, id)? else { return Ok(()) };
    let Some((server, pane)) = pane_of(&session) else { return Ok(()) };
    let mut viewer = PaneViewer::open(&server, &pane)?;
    let (mut shown, mut earliest) = (None, Instant::now());
    while viewer.wait(earliest, stop.0)? {
        let text = viewer
            .snapshot(0)?
            .joined
            .iter()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect::<String>();
        // A dialog hides it.
        if let Some(mode) =
            Screen(text.trim_end().to_owned()).mode().filter(|&mode| shown != Some(mode))
        {
            match outlet.offer(mode) {
                Some(_) => shown = Some(mode),
                None => viewer.look_again(),
            }
        }
        earliest = Instant::now() + INTERVAL;
    }
    Ok(())
}
