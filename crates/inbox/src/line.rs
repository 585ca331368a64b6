//! The inbox as one short line, for a status bar.

use crate::{Entry, Source};
use std::collections::{HashMap, HashSet};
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
    let mut projects = HashMap::<_, HashSet<_>>::new();
    for Entry { item, .. } in entries {
        projects.entry(&item.window).or_default().insert(&item.project);
    }
    let names = others.iter().filter_map(|it| name(it, projects[&it.item.window].len() > 1));
    let (mut names, mut seen) = (Vec::from_iter(handoff.into_iter().chain(names)), HashSet::new());
    names.retain(|name| seen.insert(name.clone()));
    match names.is_empty() {
        true => String::new(),
        false => base::text::harmless(&format!("waiting for you: {}", names.join(", "))),
    }
}

/// `has_twin`: another project has an entry for a window of the same name.
fn name(Entry { item, source }: &Entry, has_twin: bool) -> Option<String> {
    let project = item.project.as_deref().map_or("", project_name);
    let place = match (&item.window, source) {
        (_, Source::SilentWatcher) => return Some("handoff (no answer)".to_owned()),
        (Some(window), _) if has_twin => format!("{window}@{project}"),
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
