//! Tells subscribers what the window is doing, whenever that changes.

use super::Recorder;
use super::attention::LOOK;
use super::shell::Kind;
use std::time::Instant;
use windows::protocol::{Event, State, Status};

/// The state of a shell without hooks, which gives no marks, and the output that it was judged by.
#[derive(Default)]
pub struct Published(Option<(State, Instant)>);

impl Recorder {
    pub(crate) fn status(&self, state: State) -> Status {
        let is_waiting = matches!(state, State::Waiting(_));
        Status {
            last: self.history.current().cloned(),
            waiting_since_ms: self.attention.waiting_since_ms().filter(|_| is_waiting),
            typed_by: self
                .runs
                .outermost()
                .and_then(|run| self.keyboard.who_typed_since(run.start.offset)),
            keys_allowed: self.are_keys_allowed(),
            ..Status::new(&self.pane.id, state)
        }
    }

    pub(crate) fn publish(&mut self) {
        if !self.peers.iter().any(|peer| peer.subscribed) {
            return;
        }
        let state = self.steady_state();
        let status = Some(self.status(state));
        // One that is behind is told the latest once it has caught up.
        for peer in self.peers.iter_mut().filter(|peer| peer.subscribed) {
            if peer.told_status != status && peer.connection.flush() {
                peer.told_status.clone_from(&status);
                status.iter().for_each(|status| peer.tell(&Event::Status(status.clone())));
            }
        }
    }

    /// As [`Recorder::state`], but from what is known already, so that it costs nothing.
    fn steady_state(&mut self) -> State {
        if self.runs.outermost().is_some() {
            return self.attention.prompt().cloned().map_or(State::Running, State::Waiting);
        }
        if matches!(self.shell.kind, Kind::Hooked(_)) {
            return State::Idle;
        }
        let last_output = self.pane.last_output;
        match self.published.0.clone() {
            Some((state, judged)) if judged == last_output => state,
            known if self.pane.quiet_for() < LOOK => {
                self.wake_at(last_output + LOOK);
                known
                    .map(|(state, _)| state)
                    .filter(|state| *state == State::Idle)
                    .unwrap_or(State::Running)
            }
            _ => {
                let state = self.state();
                self.published.0.insert((state, last_output)).0.clone()
            }
        }
    }
}
