//! The sessions by project. Only the transcripts that are shown get opened, but for a search.

use super::session_card::SessionCard;
use crate::protocol::SessionFilter;
use crate::server::Console;
use claude::sessions::{Session, TranscriptFile};
use serde::Serialize;
use std::collections::HashSet;

/// What one screenful of the list holds, and each request for more adds.
const PROJECTS: usize = 20;
const OF_EACH_PROJECT: usize = 3;
const WHEN_FILTERED: usize = 60;

#[derive(Serialize)]
pub struct SessionList {
    running: Vec<SessionCard>,
    projects: Vec<Project>,
    has_more: bool,
}

#[derive(Serialize)]
struct Project {
    id: String,
    folder: String,
    /// How many ended sessions it has in all.
    count: usize,
    sessions: Vec<SessionCard>,
}

pub fn list(console: &Console, live: &[Session], filter: &SessionFilter) -> SessionList {
    let search = filter.search.to_lowercase();
    let matches = |card: &SessionCard| {
        let text = || format!("{} {} {}", card.title, card.folder, card.id).to_lowercase();
        search.split_whitespace().all(|word| text().contains(word))
    };
    let pages = usize::from(filter.more) + 1;
    let (of_each, mut room) = match filter.project.is_some() || !search.trim().is_empty() {
        true => (usize::MAX, WHEN_FILTERED * pages),
        false => (OF_EACH_PROJECT, PROJECTS * OF_EACH_PROJECT * pages),
    };
    let running = live.iter().filter(|_| filter.project.is_none());
    let running = running.map(|session| SessionCard::live(console, session)).filter(matches);
    let mut list =
        SessionList { running: running.collect(), projects: Vec::new(), has_more: false };

    let live = HashSet::<_>::from_iter(live.iter().map(|session| &session.id));
    for mut files in console.sessions.by_project() {
        let id = project_id(&files[0]);
        if filter.project.as_ref().is_some_and(|wanted| *wanted != id) {
            continue;
        }
        files.retain(|file| !live.contains(&file.id));
        let cards = files.iter().map(|file| SessionCard::ended(console, file));
        let mut cards = cards.filter(matches).take(of_each);
        let sessions: Vec<_> = cards.by_ref().take(room).collect();
        room -= sessions.len();
        if let Some(folder) = sessions.first().map(|card| card.folder.clone()) {
            list.projects.push(Project { id, folder, count: files.len(), sessions });
        }
        if cards.next().is_some() {
            list.has_more = true;
            break;
        }
    }
    list
}

fn project_id(file: &TranscriptFile) -> String {
    let folder = file.path.parent().and_then(|folder| folder.file_name());
    folder.unwrap_or_default().to_string_lossy().into_owned()
}
