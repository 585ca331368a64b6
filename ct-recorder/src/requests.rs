//! Answers what the tools ask.

use super::Recorder;
use super::peer::{PeerId, Watch};
use super::queue::{Call, Task};
use super::runs::{Position, Run};
use super::shell::Kind;
use std::io::ErrorKind;
use windows::protocol::{Event, Frame, Request, Since, Start, Status};

impl Recorder {
    pub(crate) fn listen_to(&mut self, index: usize) {
        let peer = &mut self.peers[index];
        match peer.inbox.fill(&peer.socket) {
            Ok(present) => peer.gone |= !present,
            Err(error) => peer.gone |= error.kind() != ErrorKind::WouldBlock,
        }
        while self.peers[index].inbox.is_ready() {
            let peer = &mut self.peers[index];
            let Ok(Some(Frame::Message(request))) = peer.inbox.take::<Request>() else {
                return peer.gone = true;
            };
            if !matches!(request, Request::Interrupt | Request::Leave { .. }) {
                peer.tell(&Event::Heard);
                if !peer.flush() {
                    return peer.gone = true;
                }
            }
            let id = peer.id;
            self.answer(id, request);
        }
    }

    fn answer(&mut self, peer: PeerId, request: Request) {
        match request {
            Request::Run(job) => self.queue.calls.push_back(Call::new(peer, Task::Run(job))),
            Request::AwaitReady => self.queue.calls.push_back(Call::new(peer, Task::AwaitReady)),
            Request::Evaluate(code) => {
                self.queue.calls.push_back(Call::new(peer, Task::Evaluate(code)))
            }
            Request::Watch(
                since @ (Since::RestOfRun(None) | Since::CommandStart | Since::Activity),
            ) => {
                self.keyboard.deferred.push((peer, since));
            }
            Request::Watch(since) => self.watch(peer, since),
            Request::Send(strokes) => {
                let answer = self.send_keys(&strokes);
                self.tell(peer, &answer);
            }
            Request::Status { mark_read } => {
                if mark_read {
                    self.attention.on_read();
                    self.last_read = self.pane.position();
                }
                let status = Status { pane: self.pane.id.as_str().to_owned(), state: self.state() };
                self.tell(peer, &Event::Status(status));
            }
            Request::Interrupt => self.interrupt(peer),
            Request::Leave { at_prompt } => self.leave(peer, at_prompt),
        }
    }

    fn interrupt(&mut self, peer: PeerId) {
        if self.cancel(peer, "the call was interrupted") {
            return;
        }
        if let Some(handover) = self.handover_of(peer) {
            return handover.interrupted = true;
        }
        let run = self.peer(peer).and_then(|peer| peer.watch.as_ref()?.run);
        if run.is_some_and(|run| self.runs.is_open(run)) {
            self.pane.type_bytes(b"\x03");
        }
    }

    pub(crate) fn leave(&mut self, peer: PeerId, at_prompt: bool) {
        if self.cancel(peer, "time ran out") {
            return;
        }
        if let Some(handover) = self.handover_of(peer) {
            return handover.left = true;
        }
        if let Some(index) = self.keyboard.deferred.iter().position(|(waiting, _)| *waiting == peer)
        {
            let (_, since) = self.keyboard.deferred.remove(index);
            self.watch(peer, since);
        }
        let position = self.pane.position();
        let Some(watch) = self.peer(peer).and_then(|peer| peer.watch.as_mut()) else { return };
        watch.leave_at = Some(position.offset);
        let (run, told, takes_rest, is_caller) =
            (watch.run, watch.told.clone(), watch.takes_rest, watch.is_caller);
        if let Some(run) =
            run.and_then(|id| self.runs.get_mut(id)).filter(|run| run.ending.is_none())
        {
            if takes_rest || is_caller {
                run.delivered = position;
            }
            if let (true, Some(prompt)) = (at_prompt, told) {
                self.attention.report(run.id, position.offset, prompt);
            }
        }
        if !is_caller {
            self.last_read = position;
        }
    }

    pub(crate) fn watch(&mut self, peer: PeerId, since: Since) {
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
                Some(run) => (Some(run), run.delivered),
                None => {
                    let run = id.map_or("command to wait for".to_owned(), |id| format!("run {id}"));
                    let refusal =
                        format!("it knows of no {run}; read it, or use --until or --idle");
                    return self.tell(peer, &Event::Refused(refusal));
                }
            },
            Since::CommandStart => (current, command_start),
            Since::Activity if command_start.offset > self.last_read.offset => {
                (None, command_start)
            }
            Since::Activity | Since::LastRead => (None, self.last_read),
            Since::Recent(bytes) => (None, self.pane.position_before(bytes)),
        };
        let takes_rest = matches!(since, Since::RestOfRun(_));
        let run = run.map(|run| run.id);
        if let (true, Some(run)) = (takes_rest, run) {
            self.attention.on_awaited(run);
        }
        self.attention.on_read();
        let catch_up_at = Some(self.pane.log.end());
        self.last_read = self.pane.position();
        self.begin_watch(
            peer,
            Watch { run, takes_rest, next: from.offset, catch_up_at, ..Watch::default() },
            from,
        );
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
        if let Some(peer) = self.peer(peer) {
            peer.tell(&Event::Started(start));
            peer.watch = Some(watch);
        }
    }
}
