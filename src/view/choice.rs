//! Which window a view shows: whatever waits, else wherever the agent last did something. No I/O.

use windows::{Project, WindowState};

const ACTIVITY: &str = "activity";

/// What is followed: one Claude Code session if it is known, else all of a project's.
pub struct Subject {
    pub project: Project,
    pub session_id: Option<String>,
}

/// A window that waits for the person.
#[derive(Clone, PartialEq)]
pub struct Waiting {
    pub pane: String,
    pub project: Option<std::path::PathBuf>,
    pub session_id: Option<String>,
}

#[derive(Default)]
pub struct Chooser {
    pub windows: Vec<WindowState>,
    /// The oldest first.
    pub waiting: Vec<Waiting>,
    /// When the newest command in a window started, as of the last choice.
    newest_ms: Option<u64>,
    /// The activity window has printed since the command of this time started.
    overtaken_ms: Option<u64>,
    /// The activity window, while another has the view.
    hidden_activity: Option<String>,
    is_watching: bool,
    has_chosen: bool,
}

impl Subject {
    fn covers(&self, project: Option<&std::path::Path>, session_id: Option<&String>) -> bool {
        match self.session_id.as_ref().zip(session_id) {
            Some((own, theirs)) => own == theirs,
            None => project.is_some_and(|root| self.project.belongs_to(root)),
        }
    }
}

impl Chooser {
    pub fn choose(&mut self, subject: &Subject) -> Option<&WindowState> {
        let open = || self.windows.iter().filter(|window| !window.private);
        let mut waiting = self
            .waiting
            .iter()
            .filter(|it| subject.covers(it.project.as_deref(), it.session_id.as_ref()));
        let waits = waiting.find_map(|it| open().find(|window| window.status.pane == it.pane));
        let activity = open().find(|window| {
            window.name == ACTIVITY && subject.covers(window.project.as_deref(), None)
        });
        let worked_in = open().filter_map(|window| {
            let last = window.status.last.as_ref().filter(|last| last.started_by.is_agent())?;
            subject
                .covers(window.project.as_deref(), last.session_id.as_ref())
                .then_some((last, window))
        });
        let newest = worked_in.max_by_key(|(last, _)| last.started_ms);
        self.newest_ms = newest.map(|(last, _)| last.started_ms);
        // What had ended before the view opened is not news.
        let is_first = !self.windows.is_empty() && !std::mem::replace(&mut self.has_chosen, true);
        if is_first && newest.is_some_and(|(last, _)| last.ended_ms.is_some()) {
            self.overtaken_ms = self.newest_ms;
        }
        let worked_in = newest.map(|(_, window)| window);
        let is_newer = self.newest_ms > self.overtaken_ms;
        self.hidden_activity = activity.filter(|_| is_newer).map(|window| window.id.clone());
        waits.or(worked_in.filter(|_| is_newer)).or(activity).or(worked_in)
    }

    /// The id of the activity window, if its next output should be reported and is not awaited yet.
    pub fn activity_to_watch(&mut self) -> Option<String> {
        let id = self.hidden_activity.clone().filter(|_| !self.is_watching)?;
        self.is_watching = true;
        Some(id)
    }

    pub fn on_activity(&mut self) {
        (self.overtaken_ms, self.is_watching) = (self.newest_ms, false);
    }
}
