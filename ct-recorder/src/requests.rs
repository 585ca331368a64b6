//! Answers what the tools ask.

use super::Recorder;
use super::peer::PeerId;
use super::queue::Task;
use super::submission::Departure;
use ipc::Frame;
use windows::Project;
use windows::protocol::{Event, Job, Party, Request, Since};

/// How much of a command is kept to show.
const LONGEST_SHOWN: usize = 1000;

impl Recorder {
    pub(crate) fn listen_to(&mut self, index: usize) {
        self.peers[index].connection.fill();
        loop {
            let peer = &mut self.peers[index];
            let request = match peer.connection.take::<Request>() {
                Some(Frame::Message(request)) => request,
                Some(_) => continue,
                None => return peer.gone |= peer.connection.is_closed(),
            };
            if peer.party.is_none() && !matches!(request, Request::From(_)) {
                // A tool of the first release would take the greeting for a dead recorder.
                peer.connection.withhold_greeting();
                peer.party = Some(Party::default());
            }
            let is_aside = matches!(
                request,
                Request::From(_)
                    | Request::Interrupt
                    | Request::Leave { .. }
                    | Request::Taken { .. }
            );
            if !is_aside {
                peer.tell(&Event::Heard);
                if !peer.connection.flush() {
                    return peer.gone = true;
                }
            }
            let id = peer.id;
            self.answer(id, request);
        }
    }

    pub(crate) fn party_of(&self, peer: PeerId) -> Party {
        let peer = self.peers.iter().find(|found| found.id == peer);
        peer.and_then(|peer| peer.party.clone()).unwrap_or_default()
    }

    fn answer(&mut self, peer: PeerId, request: Request) {
        match request {
            Request::From(party) => {
                self.peer(peer).into_iter().for_each(|peer| peer.party = Some(party.clone()))
            }
            Request::Run(job) => self.enqueue(peer, job),
            Request::AwaitReady => self.queue_task(peer, Task::AwaitReady),
            Request::Evaluate(code) => self.queue_task(peer, Task::Evaluate(code)),
            Request::Watch(
                since @ (Since::RestOfRun(None) | Since::CommandStart | Since::Activity),
            ) => {
                self.keyboard.deferred.push((peer, since));
            }
            Request::Watch(since) => self.watch(peer, since),
            Request::Observe(bytes) => self.observe(peer, bytes),
            Request::Subscribe => {
                self.peer(peer).into_iter().for_each(|peer| peer.subscribed = true)
            }
            Request::Press(keys) => self.press_for(peer, keys),
            Request::Send(strokes) => self.type_for(peer, &strokes, None, false),
            Request::Type { strokes, allowed_for, reply } => {
                self.type_for(peer, &strokes, allowed_for, reply)
            }
            Request::AllowKeys(run) => {
                let allowed = self.allow_keys(self.party_of(peer).caller, run);
                self.tell(peer, &allowed.map_or_else(Event::Refused, |()| Event::Ok));
            }
            Request::Fence(text) => self.fence(&text),
            Request::Stop => self.stop(peer),
            Request::Status { mark_read } => {
                if mark_read {
                    self.mark_read(peer);
                }
                let state = self.state();
                self.tell(peer, &Event::Status(self.status(state)));
            }
            Request::Interrupt => self.interrupt(peer),
            Request::Leave { at_prompt } => self.leave(peer, at_prompt),
            Request::Taken { with_screen } => self.on_taken(peer, with_screen),
        }
    }

    fn enqueue(&mut self, id: PeerId, job: Job) {
        let own = self.party_of(id).session_id;
        let ahead = self.peers.iter().filter(|peer| peer.is_calling).find(|peer| {
            let theirs = peer.party.as_ref().and_then(|party| party.session_id.as_ref());
            own.is_some() && theirs.is_some() && theirs != own.as_ref()
        });
        let ahead = ahead.and_then(|peer| peer.command.as_ref()?.lines().next());
        let ahead = ahead.map(|line| line.chars().take(60).collect());
        let Some(peer) = self.peer(id) else { return };
        peer.command = Some(plain::Masker::default().mask(&job.label(LONGEST_SHOWN)));
        peer.is_calling = true;
        if let Some(command) = ahead {
            peer.tell(&Event::QueuedBehind(command));
        }
        self.queue_task(id, Task::Run(job));
    }

    fn interrupt(&mut self, peer: PeerId) {
        if self.cancel(peer, Departure::Interrupted) {
            return;
        }
        let caller = self.party_of(peer).caller;
        let run = self.peer(peer).and_then(|peer| peer.watch.as_ref()?.run);
        if run.is_some_and(|run| self.runs.is_open(run)) {
            self.history.on_interrupt(caller);
            self.pane.type_bytes(b"\x03");
        }
    }

    /// Nobody is asked about this request, so it can do no more than undo what the agent began.
    fn stop(&mut self, peer: PeerId) {
        let party = self.party_of(peer);
        let refusal = match self.history.running() {
            None => "no command is running there",
            Some((command, _)) if !command.started_by.is_agent() => {
                "the person started what runs there, so it is theirs to stop"
            }
            Some((_, project))
                if !Project::of(party.project.as_ref()).belongs_to(project.as_ref()) =>
            {
                "another project's agent started what runs there; ask the person to stop it"
            }
            Some((command, _)) => {
                let run = command.run;
                self.history.on_interrupt(party.caller);
                self.watch_from(peer, Some(run), self.pane.position());
                return self.pane.type_bytes(b"\x03");
            }
        };
        self.tell(peer, &Event::Refused(refusal.to_owned()));
    }
}
