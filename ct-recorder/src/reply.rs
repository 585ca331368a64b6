//! `ct-send --reply`: after some keys, a watch that ends when the program asks again.

use super::Recorder;
use super::attention::LOOK;
use super::peer::PeerId;
use super::runs::Position;
use super::shell::SETTLED;
use std::time::{Duration, Instant};
use windows::keys::{self, Stroke};
use windows::protocol::{Event, State};
use windows::waiting::Prompt;

/// The quiet after which it is worth asking the system whether the program reads again.
const PAUSED: Duration = Duration::from_millis(1);
/// So much reaches a terminal in one piece.
const SHORT_LINE: usize = 256;

#[derive(Clone)]
pub struct Reply {
    from: Position,
    sent: Instant,
    /// The prompt that the keys answer. When it comes back, there is no need to make sure of it.
    answered: Option<Prompt>,
    /// The keys are one short line, so the prompt comes back only once.
    is_one_line: bool,
    has_begun: bool,
}

impl Recorder {
    /// Call it just before the keys are typed.
    pub(crate) fn new_reply(&self, strokes: &[Stroke]) -> Reply {
        let answered =
            self.runs.innermost().and_then(|run| self.pane.prompt_since(run.start.offset));
        let keys = keys::spell(strokes, self.pane.application_arrows);
        let line = keys.strip_suffix(['\r', '\n']).filter(|line| line.len() <= SHORT_LINE);
        let is_one_line = line.is_some_and(|line| !line.contains(char::is_control));
        let (from, sent) = (self.pane.position(), Instant::now());
        Reply { from, sent, answered, is_one_line, has_begun: false }
    }

    pub(crate) fn begin_reply(&mut self, peer: PeerId) {
        let reply = self.peer(peer).and_then(|peer| peer.reply.as_mut());
        let Some(reply) = reply.filter(|reply| !reply.has_begun) else { return };
        reply.has_begun = true;
        let from = reply.from;
        let started = self.runs.latest().filter(|run| run.start.offset > from.offset);
        let run = started.or(self.runs.innermost()).map(|run| run.id);
        self.watch_from(peer, run, started.map_or(from, |run| run.start));
    }

    pub(crate) fn advance_replies(&mut self) {
        let replies = self.peers.iter().filter_map(|peer| Some((peer.id, peer.reply.clone()?)));
        for (peer, reply) in Vec::from_iter(replies) {
            match self.command_expected_until() {
                // The keys were a command for the shell, which is about to start it.
                Some(until) if !reply.has_begun => self.wake_at(until),
                _ => {
                    self.begin_reply(peer);
                    if self.is_answered(peer, &reply) {
                        self.peer(peer).into_iter().for_each(|peer| peer.reply = None);
                    }
                }
            }
        }
    }

    /// Says whether there is nothing more to do here. Any new prompt of a run is noticed as usual.
    fn is_answered(&mut self, peer: PeerId, reply: &Reply) -> bool {
        let Some(run) = self.peer(peer).and_then(|peer| Some(peer.watch.as_ref()?.run)) else {
            return true;
        };
        let quiet = self.pane.quiet_for().min(reply.sent.elapsed());
        let Some(run) = run.and_then(|id| self.runs.get(id)) else {
            let is_over = quiet >= LOOK && self.state() != State::Running;
            match is_over {
                true => self.tell(peer, &Event::Ok),
                false => self.wake_at(Instant::now() + LOOK),
            }
            return is_over;
        };
        let has_reacted = self.pane.last_output > reply.sent;
        if let Some(answered) = reply.answered.as_ref().filter(|_| has_reacted && quiet < LOOK) {
            let is_settled = quiet >= SETTLED
                || (quiet >= PAUSED && reply.is_one_line && self.reads_again(reply, answered));
            if is_settled && self.pane.prompt_since(run.start.offset).as_ref() == Some(answered) {
                self.attention.confirm(answered.clone());
                return true;
            }
            self.wake_at(Instant::now() + quiet.clamp(PAUSED, SETTLED));
        }
        false
    }

    /// Whether the program has taken the line, has drawn `prompt` below it, and can do no more
    /// without a key.
    fn reads_again(&self, reply: &Reply, prompt: &Prompt) -> bool {
        let text = self.pane.text_since(reply.from.offset);
        let last_line = text.rsplit_once('\n').map_or("", |(_, line)| line.trim());
        !last_line.is_empty()
            && last_line == prompt.text
            && !self.pane.tty.has_unread_line()
            && windows::activity::of_job(self.pane.leader, &self.pane.tty_path).needs_keys()
    }
}
