//! Where each watch begins and ends, and what that means for its reader's place in the output.

use super::Recorder;
use super::peer::{PeerId, Watch};
use super::runs::{Position, Run};
use super::shell::Kind;
use windows::protocol::{Event, RunId, Since, Start};

impl Recorder {
    pub(crate) fn watch(&mut self, peer: PeerId, since: Since) {
        let party = self.party_of(peer);
        let reader = *self.readers.of(&party);
        // Without hooks, a command that was typed leaves no marks: the keys are its start.
        let unmarked = self.keyboard.last_sent.map(|sent| sent.position).filter(|sent| {
            !matches!(self.shell.kind, Kind::Hooked(_))
                && self.runs.outermost().is_none()
                && self.runs.latest().is_none_or(|run| run.start.offset < sent.offset)
        });
        let current = self.runs.innermost().or(self.runs.latest()).filter(|_| unmarked.is_none());
        let command_start = current
            .map(|run| run.start)
            .or(unmarked.map(|sent| self.after_line(sent)))
            .unwrap_or_default();
        let (run, from): (Option<&Run>, Position) = match since {
            Since::RestOfRun(id) => match id.map_or(current, |id| self.runs.get(id)) {
                Some(run) => (Some(run), later(run.delivered, reader.rest_of(run.id))),
                None => {
                    let run = id.map_or("command to wait for".to_owned(), |id| format!("run {id}"));
                    let refusal =
                        format!("it knows of no {run}; read it, or use --until or --idle");
                    return self.tell(peer, &Event::Refused(refusal));
                }
            },
            Since::CommandStart => (current, later(command_start, reader.given)),
            Since::Activity => (None, later(command_start, reader.last_read)),
            Since::LastRead => (None, reader.last_read),
            Since::Recent(bytes) => (None, self.pane.position_before(bytes)),
        };
        let takes_rest = matches!(since, Since::RestOfRun(_));
        let run = run.map(|run| run.id);
        if let (true, Some(run)) = (takes_rest, run) {
            self.attention.on_awaited(party.caller, run);
        }
        self.attention.on_read(party.caller);
        self.readers.of(&party).last_read = self.pane.position();
        let catch_up_at = Some(self.pane.log.end());
        self.begin_watch(
            peer,
            Watch { run, takes_rest, next: from.offset, catch_up_at, ..Watch::default() },
            from,
        );
    }

    pub(crate) fn observe(&mut self, peer: PeerId, bytes: u64) {
        let (from, catch_up_at) = (self.pane.position_before(bytes), Some(self.pane.log.end()));
        let watch = Watch { is_passive: true, next: from.offset, catch_up_at, ..Watch::default() };
        self.begin_watch(peer, watch, from);
    }

    /// For a peer that has just typed, and wants what follows.
    pub(crate) fn watch_from(&mut self, peer: PeerId, run: Option<RunId>, from: Position) {
        let watch = Watch { run, takes_rest: true, next: from.offset, ..Watch::default() };
        self.begin_watch(peer, watch, from);
    }

    /// The peer reads the screen from tmux.
    pub(crate) fn mark_read(&mut self, peer: PeerId) {
        let (party, position) = (self.party_of(peer), self.pane.position());
        self.attention.on_read(party.caller);
        let reader = self.readers.of(&party);
        (reader.last_read, reader.given) = (position, position);
    }

    /// Past the echo of a typed line, which must not match what its output is searched for.
    fn after_line(&self, typed: Position) -> Position {
        let echo = self.pane.log.read(typed.offset, self.pane.log.end().min(typed.offset + 4096));
        let length = memchr::memchr(b'\n', &echo).map_or(0, |newline| newline + 1);
        Position { offset: typed.offset + length as u64, ..typed }
    }

    pub(crate) fn begin_watch(&mut self, peer: PeerId, watch: Watch, from: Position) {
        let run = watch.run.and_then(|id| self.runs.get(id));
        let size = self.pane.tty.size();
        let start = Start {
            run: watch.run,
            agents_own: (watch.is_caller || watch.takes_rest)
                && run.is_some_and(|run| run.label.is_some()),
            columns: size.columns,
            rows: size.rows,
            alternate: from.alternate,
            notices: run.map(|run| run.notices).unwrap_or_default(),
        };
        let stopped_by = watch.run.and_then(|run| self.history.get(run)?.stopped_by);
        let Some(peer) = self.peers.iter_mut().find(|found| found.id == peer) else { return };
        if let (true, Some(run)) = (watch.is_caller, watch.run) {
            let party = peer.party.clone().unwrap_or_default();
            self.history.begin(run, peer.command.clone().unwrap_or_default(), party);
        }
        peer.tell(&Event::Started(start));
        stopped_by.into_iter().for_each(|caller| peer.tell(&Event::StoppedBy(caller)));
        peer.watch = Some(watch);
    }

    pub(crate) fn leave(&mut self, peer: PeerId, at_prompt: bool) {
        if self.cancel(peer, crate::submission::Departure::OutOfTime) {
            return;
        }
        if let Some(index) = self.keyboard.deferred.iter().position(|(waiting, _)| *waiting == peer)
        {
            let (_, since) = self.keyboard.deferred.remove(index);
            self.watch(peer, since);
        }
        self.begin_reply(peer);
        let (party, position) = (self.party_of(peer), self.pane.position());
        let Some(watch) = self.peer(peer).and_then(|peer| peer.watch.as_mut()) else { return };
        watch.leave_at = Some(position.offset);
        if watch.is_passive {
            return;
        }
        let (run, told, takes_rest, is_caller) =
            (watch.run, watch.told.clone(), watch.takes_rest, watch.is_caller);
        let reader = self.readers.of(&party);
        if let Some(run) =
            run.and_then(|id| self.runs.get_mut(id)).filter(|run| run.ending.is_none())
        {
            if is_caller {
                run.delivered = position;
            } else if takes_rest {
                reader.rest = Some((run.id, position));
            }
            if let (true, Some(prompt)) = (at_prompt, told) {
                self.attention.report(party.caller, run.id, position.offset, prompt);
            }
        }
        if !is_caller {
            reader.last_read = position;
        }
    }

    /// Output counts as given only now: a caller that detaches or is killed drops what it was sent.
    pub(crate) fn on_taken(&mut self, peer: PeerId, with_screen: bool) {
        let party = self.party_of(peer);
        let watch = self.peer(peer).and_then(|peer| peer.finished.take());
        let Some(watch) = watch.filter(|watch| !watch.is_passive) else { return };
        let mut given = self.pane.position_before(self.pane.log.end().saturating_sub(watch.next));
        if given.alternate && !with_screen {
            let switch = self.pane.switches.iter().rfind(|switch| switch.offset <= given.offset);
            given = switch.copied().unwrap_or(given);
        }
        let reader = self.readers.of(&party);
        reader.given = later(reader.given, given);
        let ended =
            watch.run.and_then(|id| self.runs.get(id)).filter(|run| run.cut == Some(watch.next));
        if let Some(run) = ended {
            self.history.on_end_seen(run.id, party.caller);
        }
    }
}

fn later(a: Position, b: Position) -> Position {
    std::cmp::max_by_key(b, a, |position| position.offset)
}
