//! Tells the agent that a command which it left running has ended while it was not looking.

use super::Recorder;
use base::log::OrLog;
use claude::Caller;
use config::paths::ServerState;
use windows::protocol::{LastCommand, RunId};
use windows::store;

const LINES_SHOWN: usize = 12;
const LONGEST_OUTPUT: usize = 1500;

impl Recorder {
    /// Call it as the run ends, before its callers are told.
    pub(crate) fn tell_agent_of_end(&self, id: RunId) {
        let (Some(command), Some(run)) = (self.history.get(id), self.runs.get(id)) else { return };
        let LastCommand { text, exit_code, stopped_by, .. } = command;
        let mut watchers = self
            .peers
            .iter()
            .filter(|peer| peer.watch.as_ref().is_some_and(|watch| watch.run == Some(id)));
        // What the person or another session has seen is still news to this one.
        let is_awaited =
            watchers.any(|peer| self.party_of(peer.id).session_id == command.session_id);
        // It has answered the command or quit it, and nothing went wrong.
        let is_expected = *exit_code == Some(0)
            && self.keyboard.last_sent.is_some_and(|sent| sent.position.offset >= run.start.offset);
        if is_awaited || is_expected || run.label.is_none() || *stopped_by == Some(Caller::Agent) {
            return;
        }
        let session = command.session_id.as_ref().filter(|_| command.started_by.is_agent());
        let (Some(session), Some(state)) = (session, ServerState::around(&self.dir)) else {
            return;
        };
        let name = store::load(self.dir.clone()).map(|entry| entry.record.name);
        let place = name.map_or(String::new(), |name| format!(" in window {name}"));
        let how = match (stopped_by, exit_code) {
            (Some(_), _) => "was stopped by the person".to_owned(),
            (None, Some(code)) => format!("has ended with exit code {code}"),
            (None, None) => "has ended, as its window closed".to_owned(),
        };
        let mut news = format!("`{text}`{place} {how}.");
        if *exit_code != Some(0) && stopped_by.is_none() {
            let end = run.cut.unwrap_or(self.pane.log.end());
            let bytes = self.pane.log.read(run.start.offset.max(end.saturating_sub(16 << 10)), end);
            let output =
                plain::Masker::default().mask(&plain::render(&bytes, self.pane.tty.size()));
            let lines = base::text::last_lines(output.trim_end(), LINES_SHOWN);
            let lines =
                &lines[lines.ceil_char_boundary(lines.len().saturating_sub(LONGEST_OUTPUT))..];
            news.extend((!lines.is_empty()).then(|| format!(" Its last output:\n{lines}")));
        }
        runner::news::add(&state, session, &news).or_log("leave news for the agent");
    }
}
