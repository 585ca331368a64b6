//! The inbox as cards, each with all that the person needs in order to answer it.

use super::session_card::title;
use super::sources::Waits;
use crate::protocol::{KeysOffer, TerminalId};
use crate::render::{Node, headline, markdown, tool};
use crate::server::Console;
use base::text::harmless;
use claude::permission_request::questions;
use claude::sessions::{Session, TranscriptFile};
use handoff::Stage;
use inbox::{Entry, Item, Kind, Source};
use serde::Serialize;
use serde_json::Value;
use sessions::permission::Request;
use std::cell::LazyCell;
use std::path::Path;
use windows::{Overview, SharedSession, WindowState};

const LARGEST_COMPARED: u64 = 1 << 20;

#[derive(Serialize)]
pub struct Card {
    #[serde(flatten)]
    item: Item,
    is_urgent: bool,
    session_title: Option<String>,
    tool: Option<String>,
    detail: Vec<Node>,
    questions: Vec<Question>,
    /// What "allow always" would add, a line for each change.
    always: Vec<String>,
    /// For a `ct-send` to a window in which a program runs.
    keys: Option<KeysOffer>,
    form: Form,
    terminal: Option<TerminalId>,
}

/// How the page lets the person answer.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Verdict,
    /// Approve or decline a handoff that would run as another user.
    Confirm,
    Decline,
    Dismiss,
    /// Only its terminal takes an answer.
    Terminal,
}

#[derive(Serialize)]
struct Question {
    text: String,
    several: bool,
    /// Each label, and what it means.
    choices: Vec<(String, String)>,
}

pub fn cards(console: &Console, waits: &Waits) -> Vec<Card> {
    let windows = LazyCell::new(|| {
        let session = SharedSession::for_caller(console.caller);
        session.map(|session| Overview::once(&session)).unwrap_or_default()
    });
    waits.entries.iter().map(|entry| card(console, entry, &waits.sessions, || &windows)).collect()
}

/// Few cards need the `windows`, and each of those has to be asked.
fn card<'a>(
    console: &Console,
    entry: &Entry,
    sessions: &[Session],
    windows: impl Fn() -> &'a [WindowState],
) -> Card {
    let (item, session) = (&entry.item, entry.session());
    let asker = sessions.iter().find(|session| Some(&session.id) == item.session_id.as_ref());
    let transcript = asker.and_then(|session| TranscriptFile::at(session.transcript()?));
    let in_tmux = session.filter(|session| super::terminals::has_pane(session));
    let mut card = Card {
        item: item.clone(),
        is_urgent: item.kind.is_urgent(),
        session_title: transcript.map(|file| title(&console.sources.summaries.of(&file))),
        tool: None,
        detail: Vec::new(),
        questions: Vec::new(),
        always: Vec::new(),
        keys: None,
        form: Form::Terminal,
        terminal: in_tmux
            .and_then(|session| session.id.clone().try_into().ok())
            .map(TerminalId::Claude),
    };
    match &entry.source {
        Source::Request { request, session } => {
            let asked = questions(&request.name, &request.input).into_iter();
            card.questions.extend(asked.map(|asked| Question {
                text: harmless(&asked.question),
                several: asked.several,
                choices:
                    asked.options.into_iter().map(|one| (one.label, one.description)).collect(),
            }));
            let view = tool::render(&request.name, &with_old_text(request, &session.cwd), "");
            card.tool = Some(view.name);
            if card.questions.is_empty() {
                card.detail = view.detail;
            }
            if request.is_answerable() {
                card.form = Form::Verdict;
                let window = entry.sends_keys_to().and_then(|_| entry.window_for_keys(windows()));
                card.keys = window.and_then(keys_offer);
                let added = request.suggestions.iter().filter(|_| request.can_allow_always());
                card.always.extend(added.map(|suggestion| harmless(&suggestion.describe())));
            }
        }
        Source::Done { reply, .. } => {
            card.detail.push(Node::Element("div.prose", markdown::render(reply)));
            card.form = Form::Dismiss;
        }
        Source::Handoff { stage, command, .. } => {
            card.detail.push(tool::code(command.as_ref().unwrap_or(&item.summary), "sh"));
            card.form = if *stage == Stage::Confirming { Form::Confirm } else { Form::Decline };
            card.terminal =
                (*stage == Stage::Running).then(|| TerminalId::Handoff(item.id.clone()));
        }
        Source::Window { location, detail } => {
            card.detail.push(tool::code(&item.summary, "sh"));
            let window = windows().iter().find(|it| Some(&*it.status.pane) == location.pane());
            card.terminal = window.map(|window| TerminalId::Window(window.id.clone()));
            if item.kind == Kind::Failed {
                card.detail.push(Node::text_in("pre.output", harmless(detail)));
                card.form = Form::Dismiss;
            }
        }
        Source::Dialog { .. } | Source::SilentWatcher => {
            card.detail.push(Node::text_in("p", &item.summary))
        }
    }
    card
}

fn keys_offer(window: &WindowState) -> Option<KeysOffer> {
    let last = window.status.last.as_ref().filter(|last| last.ended_ms.is_none())?;
    Some(KeysOffer { window: window.id.clone(), run: last.run, program: headline(&last.text) })
}

/// A `Write` names only the new text, and the person must also see what it would replace.
fn with_old_text(request: &Request, cwd: &Path) -> Value {
    let mut input = request.input.clone();
    let path =
        input["file_path"].as_str().filter(|_| request.name == "Write").map(|path| cwd.join(path));
    if let Some((found, path)) = path.and_then(|path| Some((path.metadata().ok()?, path))) {
        let is_comparable = found.is_file() && found.len() <= LARGEST_COMPARED;
        match is_comparable.then(|| std::fs::read_to_string(path)) {
            Some(Ok(old)) => input["old_string"] = old.into(),
            _ => input["replaces"] = format!("an existing file of {} bytes", found.len()).into(),
        }
    }
    input
}
