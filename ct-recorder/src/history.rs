//! Who started each recent command, how it ended, and whose Ctrl-C ended it.

use super::Recorder;
use super::runs::Run;
use claude::Caller;
use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};
use windows::protocol::{Ending, Event, LastCommand, Party, RunId};
use windows::typed_line::command_in;

const REMEMBERED: usize = 32;
/// A command that ends later than this after Ctrl-C has ended by itself.
const STOPS_WITHIN: Duration = Duration::from_secs(15);
/// The terminal's `^C` belongs to a tool's Ctrl-C of less than this ago.
const ECHOED_WITHIN: Duration = Duration::from_secs(2);
/// What a shell gives for a command that SIGINT ended.
const INTERRUPTED: u8 = 130;

#[derive(Default)]
pub struct History {
    /// Each with the project of whoever started it.
    commands: VecDeque<(LastCommand, String)>,
    interrupt: Option<(Interrupt, Instant)>,
    pub has_served_agent: bool,
    /// A command or its caller has finished, and may have left files in the window's folder.
    pub may_have_written: bool,
}

/// A sign of Ctrl-C. Keys typed in tmux do not pass the recorder, so those can only be inferred.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interrupt {
    SentBy(Caller),
    /// The output began with `^C`, as the terminal's echo does.
    Echoed,
    /// `^C` was somewhere in the output, or a program was reading keys by itself.
    Possible,
}

impl History {
    pub fn begin(&mut self, run: RunId, text: String, party: Party) {
        if self.commands.len() == REMEMBERED {
            let oldest_ended =
                self.commands.iter().position(|(command, _)| command.ended_ms.is_some());
            self.commands.remove(oldest_ended.unwrap_or(0));
        }
        self.has_served_agent |= party.caller.is_agent();
        let command = LastCommand {
            run,
            text,
            started_by: party.caller,
            session_id: party.session_id,
            started_ms: now_ms(),
            ended_ms: None,
            exit_code: None,
            stopped_by: None,
            end_seen: false,
        };
        self.commands.push_back((command, party.project));
    }

    pub fn get(&self, run: RunId) -> Option<&LastCommand> {
        self.commands.iter().map(|(command, _)| command).rfind(|command| command.run == run)
    }

    /// The innermost command that runs, and its starter's project.
    pub fn running(&self) -> Option<(&LastCommand, &str)> {
        let open = self.commands.iter().rfind(|(command, _)| command.ended_ms.is_none());
        open.map(|(command, project)| (command, project.as_str()))
    }

    /// The command that runs, or else the one that ended last.
    pub fn current(&self) -> Option<&LastCommand> {
        let ended = || {
            self.commands.iter().map(|(command, _)| command).max_by_key(|command| command.ended_ms)
        };
        self.running().map(|(command, _)| command).or_else(ended)
    }

    pub fn on_interrupt(&mut self, by: Caller) {
        self.interrupt = Some((Interrupt::SentBy(by), Instant::now()));
    }

    fn on_sign(&mut self, sign: Interrupt) {
        let keeps = |(known, at): (Interrupt, Instant)| match known {
            Interrupt::SentBy(_) if sign == Interrupt::Echoed => at.elapsed() < ECHOED_WITHIN,
            _ => sign == Interrupt::Possible && known != sign && at.elapsed() < STOPS_WITHIN,
        };
        if self.running().is_some() && !self.interrupt.is_some_and(keeps) {
            self.interrupt = Some((sign, Instant::now()));
        }
    }

    /// The person's look at the agent's command tells the agent nothing.
    pub fn on_end_seen(&mut self, run: RunId, by: Caller) {
        for (command, _) in self.commands.iter_mut().filter(|(command, _)| command.run == run) {
            command.end_seen |= by == command.started_by;
        }
    }
}

fn stopper(interrupt: Interrupt, exit_code: Option<u8>) -> Option<Caller> {
    match (interrupt, exit_code) {
        (Interrupt::SentBy(caller), _) => Some(caller),
        (Interrupt::Echoed, Some(1..)) | (Interrupt::Possible, Some(INTERRUPTED)) => {
            Some(Caller::Person)
        }
        _ => None,
    }
}

pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

impl Recorder {
    /// Whether what runs now was typed in the window by the person.
    pub(crate) fn is_used_by_person(&self) -> bool {
        let run = self.runs.innermost().filter(|run| run.label.is_none());
        run.and_then(|run| self.history.get(run.id))
            .is_some_and(|command| !command.started_by.is_agent())
    }

    /// Brings the history up to date with the runs.
    pub(crate) fn note_runs(&mut self) {
        if let Some(run) = self.runs.latest().filter(|run| self.history.get(run.id).is_none()) {
            let party = self.keyboard.who_entered(run.start.offset);
            let party = party.unwrap_or(Party { caller: Caller::Person, ..Party::default() });
            self.history.begin(run.id, self.typed_line(run), party);
        }
        if let Some(sign) = self.attention.take_interrupt_sign() {
            self.history.on_sign(sign);
        }
        let mut ended = Vec::new();
        for (command, _) in &mut self.history.commands {
            if command.ended_ms.is_some() || self.runs.is_open(command.run) {
                continue;
            }
            command.ended_ms = Some(now_ms());
            if let Some(Ending::Exited(code)) =
                self.runs.get(command.run).and_then(|run| run.ending.clone())
            {
                command.exit_code = Some(code);
            }
            let interrupt =
                self.history.interrupt.take().filter(|(_, at)| at.elapsed() < STOPS_WITHIN);
            command.stopped_by = interrupt.and_then(|(sign, _)| stopper(sign, command.exit_code));
            self.history.may_have_written = true;
            ended.push(command.run);
            let Some(caller) = command.stopped_by else { continue };
            for peer in &mut self.peers {
                if peer.watch.as_ref().is_some_and(|watch| watch.run == Some(command.run)) {
                    peer.tell(&Event::StoppedBy(caller));
                }
            }
        }
        ended.into_iter().for_each(|run| self.tell_agent_of_end(run));
    }

    /// The line that the screen showed as a typed command began.
    fn typed_line(&self, run: &Run) -> String {
        let before = self.pane.log.read(run.start.offset.saturating_sub(8 << 10), run.start.offset);
        let text = plain::render(&before, self.pane.tty.size());
        let line = text.trim_end().rsplit('\n').next().unwrap_or_default();
        base::text::harmless(&plain::Masker::default().mask(command_in(line).unwrap_or(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weaker_the_sign_the_more_the_exit_code_must_agree() {
        assert_eq!(stopper(Interrupt::SentBy(Caller::Agent), Some(0)), Some(Caller::Agent));
        assert_eq!(stopper(Interrupt::Echoed, Some(1)), Some(Caller::Person));
        assert_eq!(stopper(Interrupt::Echoed, Some(0)), None);
        assert_eq!(stopper(Interrupt::Possible, Some(1)), None);
        assert_eq!(stopper(Interrupt::Possible, Some(130)), Some(Caller::Person));
    }
}
