//! Each reader's place in the window's output. The person is one reader, and each of the agent's
//! sessions another, so none of them uses up what is new to the others.

use super::runs::Position;
use claude::Caller;
use std::collections::VecDeque;
use windows::protocol::{Party, RunId};

const REMEMBERED: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Reader {
    /// Where `--new` goes on.
    pub last_read: Position,
    /// Where `--until` goes on. It also counts what a command's own caller printed.
    pub given: Position,
    /// Where it stopped waiting for a run that went on.
    pub rest: Option<(RunId, Position)>,
}

impl Reader {
    pub fn rest_of(&self, run: RunId) -> Position {
        self.rest.filter(|(id, _)| *id == run).map(|(_, position)| position).unwrap_or_default()
    }
}

/// The most recent comes last.
#[derive(Default)]
pub struct Readers(VecDeque<((Caller, Option<String>), Reader)>);

impl Readers {
    pub fn of(&mut self, party: &Party) -> &mut Reader {
        let key = (party.caller, party.session_id.clone());
        let known = self.0.iter().rposition(|(found, _)| *found == key);
        let known = known.and_then(|index| self.0.remove(index));
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(known.unwrap_or((key, Reader::default())));
        let last = self.0.len() - 1;
        &mut self.0[last].1
    }
}
