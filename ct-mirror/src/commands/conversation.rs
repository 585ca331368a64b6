//! Events as a person reads them. Everything from the session is made harmless and indented, so
//! that it can neither drive the terminal nor pass for a line of ours.

use base::text::harmless;
use clap::builder::styling::{AnsiColor, Style};
use claude::transcript::{Behavior, Ruler};
use sessions::permission::fields;
use sessions::stream::{Ending, Event, Kind};
use std::io::{self, Write};

/// How much of a tool's input or result is shown. A request for permission is shown whole.
const EXCERPT_LINES: usize = 5;
const EXCERPT_WIDTH: usize = 200;

pub struct Conversation {
    colour: bool,
    /// What the last heading said.
    heading: String,
    /// The reply whose pieces are being printed, while its last line is unfinished.
    streaming: Option<String>,
}

impl Conversation {
    pub fn new() -> Conversation {
        let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Conversation { colour, heading: String::new(), streaming: None }
    }

    pub fn print(&mut self, event: &Event, out: &mut dyn Write) -> io::Result<()> {
        if let (Kind::TextDelta { text, message_id }, None) = (&event.kind, event.stamp.agent_id) {
            match self.streaming.replace((*message_id).to_owned()) {
                Some(before) if before == *message_id => {}
                Some(_) => write!(out, "\n● ")?,
                None => write!(out, "● ")?,
            }
            return write!(out, "{}", harmless(text).replace('\n', "\n  "));
        }
        let Some((mark, style, text)) = self.describe(event) else { return Ok(()) };
        if self.streaming.take().is_some() {
            writeln!(out)?;
        }
        let style = if self.colour { style } else { Style::new() };
        let short = |id: &str| one_line(&id.chars().take(8).collect::<String>());
        let agent = event.stamp.agent_id.map(|id| format!("  [{}] ", short(id)));
        let agent = agent.unwrap_or_default();
        if matches!(event.kind, Kind::Prompt { .. }) && agent.is_empty() {
            writeln!(out)?;
        }
        for (index, line) in text.trim_end().lines().enumerate() {
            let mark = if index == 0 { mark } else { " " };
            writeln!(out, "{agent}{style}{mark} {}{style:#}", harmless(line))?;
        }
        Ok(())
    }

    fn describe(&mut self, event: &Event) -> Option<(&'static str, Style, String)> {
        let (plain, bold, dim) = (Style::new(), Style::new().bold(), Style::new().dimmed());
        let (alarm, ask) = (AnsiColor::Red.on_default(), AnsiColor::Yellow.on_default());
        Some(match event.kind {
            Kind::Session(about) => {
                let parts = [about.name.as_deref(), event.stamp.session_id, about.cwd.as_deref()];
                let heading = parts.into_iter().flatten().collect::<Vec<_>>().join("  ");
                let changed = std::mem::replace(&mut self.heading, heading.clone()) != heading;
                changed.then_some(("#", dim, heading))?
            }
            Kind::Status { status: "busy", .. } | Kind::Usage { .. } | Kind::Queued { .. } => None?,
            Kind::Status { waiting_for: Some(what), .. } => ("-", dim, format!("waiting: {what}")),
            Kind::Status { status, .. } => ("-", dim, status.to_owned()),
            Kind::Prompt { text, origin: None | Some("human"), .. } => {
                (">", bold, text.decoded().into())
            }
            Kind::Prompt { text, origin: Some("task-notification"), .. } => {
                (">", dim, excerpt(&untagged(&text.decoded())))
            }
            Kind::Prompt { text, origin: Some(origin), .. } => {
                (">", bold, format!("({origin}) {}", text.decoded()))
            }
            Kind::Command { text } => ("$", dim, excerpt(&untagged(&text.decoded()))),
            // Subagents speak at the same time, so their replies are shown whole.
            Kind::TextDelta { .. } => None?,
            Kind::Text { stream_id: Some(_), .. } if event.stamp.agent_id.is_none() => None?,
            Kind::Text { text, .. } => ("●", plain, text.decoded().into()),
            Kind::Thinking { text, .. } => ("~", dim, excerpt(&text.decoded())),
            Kind::ToolUse { name, input, .. } => {
                let input = input.and_then(|input| serde_json::from_str(input.get()).ok());
                let input = excerpt(&fields(&input.unwrap_or_default()));
                ("*", AnsiColor::Cyan.on_default(), format!("{name}  {input}"))
            }
            Kind::ToolResult { text, is_error, .. } => {
                ("└", if is_error { alarm } else { dim }, excerpt(&text.decoded()))
            }
            Kind::PermissionRequest { request_id, name, input, answerable, .. } => {
                let how = if answerable { "with `ct-mirror pending`" } else { "in its terminal" };
                let input = fields(input);
                ("?", ask, format!("{name} needs permission ({request_id}); answer {how}\n{input}"))
            }
            Kind::PermissionResolved { behavior, by, .. } => {
                let verb = match behavior {
                    Some(Behavior::Allow) => "allowed",
                    Some(Behavior::Deny) => "denied",
                    None => "answered",
                };
                let place = if by == Ruler::Hook { "from outside" } else { "in the terminal" };
                ("-", ask, format!("{verb} {place}"))
            }
            Kind::TurnEnd { reason: Ending::Interrupted, .. } => ("-", alarm, "interrupted".into()),
            Kind::TurnEnd { duration_ms, .. } => {
                ("-", dim, format!("done in {:.1} s", duration_ms? as f64 / 1e3))
            }
            Kind::Error { text, .. } => ("!", alarm, text.decoded().into()),
            Kind::Compact { .. } => ("-", dim, "conversation compacted".into()),
            Kind::Notice { text, .. } => ("-", dim, excerpt(&text.decoded())),
        })
    }
}

pub fn one_line(text: &str) -> String {
    harmless(text).replace(['\n', '\t'], " ")
}

fn excerpt(text: &str) -> String {
    let mut lines = text.trim().lines();
    let cut = |line: &str| match line.char_indices().nth(EXCERPT_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let mut shown: Vec<_> = lines.by_ref().take(EXCERPT_LINES).map(cut).collect();
    shown.extend(
        Some(lines.count()).filter(|&more| more > 0).map(|more| format!("… {more} more lines")),
    );
    shown.join("\n")
}

/// Text without the `<some-tag>` markup around Claude Code's own rows.
fn untagged(text: &str) -> String {
    let is_tag = |name: &str| name.bytes().all(|b| b.is_ascii_lowercase() || b"-/".contains(&b));
    let mut parts = text.split('<');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('>').filter(|(name, _)| is_tag(name)) {
            Some((_, rest)) => plain.push_str(rest),
            None => plain.extend(["<", part]),
        }
    }
    plain.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
