//! `claude-term status`: one short line for a status bar. It starts nothing.

use anyhow::Result;
use std::io::Write;
use unicode_width::UnicodeWidthChar;
use windows::protocol::State;
use windows::{Listed, Session, Target};

const WIDEST_CALL: usize = 24;
const WIDEST_LINE: usize = 72;

pub fn run(out: &mut dyn Write) -> Result<()> {
    let session = Session::from_env()?;
    let mut waiting: Vec<_> = handoff(&session)?.into_iter().collect();
    if session.server.socket().exists() {
        let noticed = inbox::board::read(&session);
        waiting.extend(
            session.list_for_status()?.into_iter().filter_map(|listed| window(listed, &noticed)),
        );
    }
    if !waiting.is_empty() {
        let line = base::text::harmless(&format!("waiting for you: {}", waiting.join(", ")));
        // tmux reads `#` in a status bar's text as the start of a format or a style.
        writeln!(out, "{}", cut(&line.replace('#', "＃").replace(['\n', '\t'], " "), WIDEST_LINE))?;
    }
    Ok(())
}

fn handoff(session: &Session) -> Result<Option<String>> {
    let Some(status) = handoff_exec::status(session)? else { return Ok(None) };
    let more = match status.pending() {
        0 | 1 => String::new(),
        count => format!(" +{}", count - 1),
    };
    let current = status.current.filter(|current| current.needs_person);
    Ok(current.map(|current| format!("handoff ({}){more}", cut(&current.call, WIDEST_CALL))))
}

fn window(Listed { mut window, title, .. }: Listed, noticed: &[String]) -> Option<String> {
    if window.is_private() || window.name() == Target::handoff().name() {
        return None;
    }
    let is_noticed = noticed.iter().any(|id| id == window.id());
    (is_noticed || matches!(window.status(false), Ok((_, State::Waiting(_))))).then_some(title)
}

fn cut(text: &str, columns: usize) -> String {
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width <= columns
    };
    let kept: String = text.chars().take_while(fits).collect();
    if kept.len() < text.len() { kept + "…" } else { kept }
}
