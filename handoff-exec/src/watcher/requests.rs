//! What the watcher does with each request that comes over its socket.

use super::asked::Asked;
use super::peer::Peer;
use super::{Closing, Watcher};
use claude::Caller;
use handoff::protocol::{AbortReason, Action, Event, Request, Stage};
use std::time::Instant;

const MOST_PENDING: usize = 200;
const OVER: &str = "that handoff is over";
const NOT_ITS_TURN: &str = "that handoff waits behind another; finish or decline that one first";
const PERSON_ONLY: &str = "only the person may see or answer a handoff; ask them to";

impl Watcher {
    pub(super) fn hear_requests(&mut self) {
        while let Some(connection) = self.door.listener.accept() {
            self.look();
            self.peers.push(Peer::greet(connection, &Event::Hello(self.status())));
        }
        for peer in std::mem::take(&mut self.peers) {
            let unchanged = self.hear(peer);
            self.peers.extend(unchanged);
        }
        for viewer in std::mem::take(&mut self.onlookers.viewers) {
            let unchanged = self.hear(viewer);
            self.onlookers.viewers.extend(unchanged);
        }
        self.successors.retain_mut(Peer::is_there);
        // The watcher that asked us to give way has itself been interrupted.
        self.closing.take_if(|closing| *closing == Closing::GiveWay && self.successors.is_empty());
    }

    /// Gives the peer back, unless it has left or its request has given it another place.
    fn hear(&mut self, mut peer: Peer) -> Option<Peer> {
        peer.exchange();
        loop {
            match peer.take_request() {
                None => return (!peer.is_finished()).then_some(peer),
                Some(_) if peer.is_dismissed() => continue,
                Some(Request::Act { id, action, caller }) => {
                    let result = self.act(&id, action, caller, &mut peer);
                    result.unwrap_or_else(|why| _ = peer.send(&Event::Acted(Err(why.to_owned()))));
                    continue;
                }
                Some(Request::Run(job)) => self.enqueue(Asked::to_run(peer, job)),
                Some(Request::Ask { asker, asked }) => {
                    self.enqueue(Asked::to_answer(peer, asker, asked));
                }
                Some(Request::List) => self.onlookers.add_follower(peer),
                Some(Request::View { id, caller }) => match self.require_turn(&id, caller) {
                    Ok(_) => self.onlookers.add_viewer(peer),
                    Err(why) => self.dismiss(peer, Err(AbortReason::Refused(why.to_owned()))),
                },
                Some(Request::Stop) => {
                    self.closing = Some(Closing::Stop);
                    self.successors.push(peer);
                }
                Some(Request::GiveWay) => {
                    self.closing.get_or_insert(Closing::GiveWay);
                    self.successors.push(peer);
                }
            }
            return None;
        }
    }

    fn enqueue(&mut self, mut new: Asked) {
        if self.queue.len() >= MOST_PENDING {
            let why = format!("{MOST_PENDING} commands already wait for the person; try later");
            return self.dismiss(new.peer, Err(AbortReason::Refused(why)));
        }
        let place = self.queue.partition_point(|asked| asked.item.since <= new.item.since);
        let ahead = place + usize::from(self.turn.is_some());
        if ahead > 0 {
            new.peer.send(&Event::Queued(ahead));
        }
        new.item.window = self.seat.in_window.then(|| windows::Target::handoff().to_string());
        self.queue.insert(place, new);
    }

    /// It acknowledges first, so that nothing is done for a client that has given up waiting.
    fn act(
        &mut self,
        id: &str,
        action: Action,
        caller: Caller,
        peer: &mut Peer,
    ) -> Result<(), &'static str> {
        let stage = match self.require_turn(id, caller) {
            Err(NOT_ITS_TURN) if matches!(action, Action::Decline) => Stage::Queued,
            stage => stage?,
        };
        let keys = match (action, stage) {
            (Action::Decline, _) => None,
            _ if !self.console.takes_keys() => {
                return Err("this watcher takes no keys; run `handoff-exec start`");
            }
            (Action::Approve, Stage::Confirming) => Some(b"\r".to_vec()),
            (Action::Approve, _) => return Err("that command runs already"),
            (Action::Keys(keys), Stage::Running) => Some(keys),
            (Action::Keys(_), _) => return Err("that command has not started; approve it first"),
        };
        if !peer.acknowledge(&Event::Acted(Ok(()))) {
            return Ok(());
        }
        let queued = self.queue.iter().position(|asked| asked.item.id == id);
        match (queued.and_then(|at| self.queue.remove(at)), &mut self.turn, keys) {
            (Some(asked), ..) => self.dismiss(asked.peer, Err(AbortReason::Declined)),
            (None, Some(turn), None) => turn.decline(),
            (None, Some(turn), Some(keys)) => {
                self.console.last_key = Some(Instant::now());
                turn.on_keys(&keys, &mut self.console);
            }
            (None, None, _) => {}
        }
        Ok(())
    }

    /// The stage of the item `id`, if it is its turn and the person asks.
    fn require_turn(&self, id: &str, caller: Caller) -> Result<Stage, &'static str> {
        match &self.turn {
            _ if caller.is_agent() => Err(PERSON_ONLY),
            Some(turn) if turn.asked.item.id == id => Ok(turn.stage()),
            _ if self.queue.iter().any(|asked| asked.item.id == id) => Err(NOT_ITS_TURN),
            _ => Err(OVER),
        }
    }
}
