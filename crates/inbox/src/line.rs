//! The inbox as one short line, for a status bar.

use crate::{Entry, Source};
use unicode_width::UnicodeWidthChar;
use waiting::{Kind, project_name};

const WIDEST_CALL: usize = 24;

/// Empty if nothing waits. Finished turns are left out: every idle session has one.
pub fn line(entries: &[Entry]) -> String {
    let (handoffs, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.item.kind == Kind::Handoff);
    let handoff = handoffs.split_first().map(|(first, rest)| {
        let more = if rest.is_empty() { String::new() } else { format!(" +{}", rest.len()) };
        format!("handoff ({}){more}", cut(&first.item.summary, WIDEST_CALL))
    });
    let mut names: Vec<_> = handoff.into_iter().collect();
    for name in others.iter().filter_map(|entry| name(entry, entries)) {
        names.extend(Some(name).filter(|name| !names.contains(name)));
    }
    match names.is_empty() {
        true => String::new(),
        false => base::text::harmless(&format!("waiting for you: {}", names.join(", "))),
    }
}

fn name(Entry { item, source }: &Entry, all: &[Entry]) -> Option<String> {
    let project = item.project.as_deref().map_or("", project_name);
    let is_twin =
        |other: &Entry| other.item.window == item.window && other.item.project != item.project;
    let place = match (&item.window, source) {
        (_, Source::SilentWatcher) => return Some("handoff (no answer)".to_owned()),
        (Some(window), _) if all.iter().any(is_twin) => format!("{window}@{project}"),
        (Some(window), _) => window.clone(),
        (None, _) => project.to_owned(),
    };
    match item.kind {
        Kind::Done => None,
        Kind::Prompt => Some(place),
        kind => Some(format!("{place} ({})", kind.name())),
    }
}

/// At most `columns` wide, and then an ellipsis if anything was cut.
pub fn cut(text: &str, columns: usize) -> String {
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width <= columns
    };
    let kept: String = text.chars().take_while(fits).collect();
    if kept.len() < text.len() { kept + "…" } else { kept }
}
