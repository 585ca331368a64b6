//! The turns since a prompt, and which of them are the run's own. Anyone can prompt a session
//! during a run, and such a turn is no part of the run's output.

use super::outcome::Ending;
use super::turn::Turn;
use serde_json::Value;

#[derive(Default)]
pub(super) struct Turns {
    all: Vec<Turn>,
    /// The run's turns started something in the background, whose end may begin another turn.
    pub has_background_work: bool,
}

impl Turns {
    pub fn of(turn: Turn) -> Turns {
        Turns { all: vec![turn], has_background_work: false }
    }

    /// The turn that a prompt's or a command's row belongs to. `is_sent`: it has the run's text.
    pub fn begin(&mut self, origin: Origin, is_sent: bool) -> &mut Turn {
        let last_is_own = self.last().is_some_and(|turn| !turn.is_foreign);
        let is_own = match (origin, self.own()) {
            (Origin::Typed, None) => true,
            (Origin::Submitted, None) => is_sent,
            // A person who interrupts the turn takes the run over.
            (Origin::Typed, Some(own)) => !own.ended || *own.ending() == Ending::Interrupted,
            (Origin::Notification, Some(_)) => self.has_background_work,
            (Origin::Continuation, _) => last_is_own,
            _ => false,
        };
        if is_own != last_is_own {
            self.all.last_mut().into_iter().for_each(Turn::close);
        }
        if self.last().is_none_or(|turn| turn.ended) {
            self.all.push(Turn { is_foreign: !is_own, ..Turn::default() });
        }
        self.last_mut()
    }

    pub fn all_own(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.all.iter().filter(|turn| !turn.is_foreign)
    }

    pub fn own(&self) -> Option<&Turn> {
        self.all_own().next_back()
    }

    pub fn last(&self) -> Option<&Turn> {
        self.all.last()
    }

    /// The run's latest turn. One is begun if no row has begun any.
    pub fn own_mut(&mut self) -> &mut Turn {
        self.at(self.all.iter().rposition(|turn| !turn.is_foreign))
    }

    /// The latest turn. One is begun if no row has begun any.
    pub fn last_mut(&mut self) -> &mut Turn {
        self.at(self.all.len().checked_sub(1))
    }

    fn at(&mut self, index: Option<usize>) -> &mut Turn {
        let index = index.unwrap_or_else(|| {
            self.all.push(Turn::default());
            self.all.len() - 1
        });
        &mut self.all[index]
    }
}

/// Who began a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The input box or stdin: the run, or a person who has attached.
    Typed,
    /// The mod: the run, or `ct-mirror prompt`.
    Submitted,
    /// Another program's message.
    Peer,
    /// The end of background work.
    Notification,
    /// Claude Code itself, going on from the turn before.
    Continuation,
}

impl Origin {
    /// Of a prompt's or a command's row.
    pub fn of(row: &Value) -> Origin {
        match row["origin"]["kind"].as_str() {
            None | Some("human") => Origin::Typed,
            // What a command stands for.
            Some("plugin") if row["isMeta"] == true => Origin::Continuation,
            Some("plugin") => Origin::Submitted,
            Some("peer" | "channel") => Origin::Peer,
            Some("task-notification") => Origin::Notification,
            Some(_) => Origin::Continuation,
        }
    }
}
