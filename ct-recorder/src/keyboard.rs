//! Keys that are not a command of ours: the agent's, and the person's half-typed text going back.

use super::Recorder;
use super::pane::Pane;
use super::peer::PeerId;
use super::runs::Position;
use super::shell::{Kind, SETTLED, Way};
use crate::scripts::offer;
use claude::Caller;
use std::time::{Duration, Instant};
use windows::keys::{self, Stroke};
use windows::protocol::{Event, Party, RunId, Since};

/// A terminal in line mode drops what goes beyond 1024 bytes of a line on macOS, 4096 on Linux.
const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4000 } else { 1000 };

/// How long a line sent to the prompt may take to start as a command.
const STARTUP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Keyboard {
    /// The shell holds text that the person had half typed.
    pub owes_typed: bool,
    /// The agent has typed at the prompt and not pressed Enter.
    pub line_is_agents: bool,
    pub last_sent: Option<Sent>,
    last_sender: Party,
    /// Of the lines that it entered at the prompt, those that have not started as commands.
    lines_entered: usize,
    /// Watches that mean the command which those keys are about to start.
    pub deferred: Vec<(PeerId, Since)>,
}

#[derive(Clone, Copy)]
pub struct Sent {
    pub position: Position,
    at: Instant,
    entered_at_prompt: bool,
}

impl Keyboard {
    /// Who sent the Enter for the command whose output begins at `start`, if a tool did.
    pub fn who_entered(&mut self, start: u64) -> Option<Party> {
        let is_recent =
            |sent: &Sent| sent.position.offset <= start && sent.at.elapsed() < STARTUP * 2;
        self.lines_entered = self.lines_entered.checked_sub(1)?;
        self.last_sent.filter(is_recent).map(|_| self.last_sender.clone())
    }

    pub fn who_typed_since(&self, offset: u64) -> Option<Caller> {
        let sent =
            self.last_sent.filter(|sent| sent.position.offset >= offset && !sent.entered_at_prompt);
        sent.map(|_| self.last_sender.caller)
    }

    /// Keys that are typed in tmux do not pass through here, and do not count.
    pub fn idle_for(&self) -> Duration {
        self.last_sent.map_or(Duration::MAX, |sent| sent.at.elapsed())
    }

    /// Whether the shell may not have reacted to the last keys yet.
    pub fn is_in_flight(&self, pane: &Pane) -> bool {
        self.last_sent.is_some_and(|sent| {
            let reacted = pane.last_output > sent.at && pane.quiet_for() >= SETTLED;
            !reacted && sent.at.elapsed() < STARTUP / 5
        })
    }
}

/// What becomes of half-typed text at the prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Draft {
    SetAside,
    Join,
}

impl Recorder {
    pub(crate) fn type_for(
        &mut self,
        peer: PeerId,
        strokes: &[Stroke],
        allowed_for: Option<RunId>,
        reply: bool,
    ) {
        let reply = reply.then(|| self.new_reply(strokes));
        let typed = allowed_for.map_or(Ok(()), |run| self.use_allowance(run));
        match (
            typed.and_then(|()| self.send_keys(self.party_of(peer), strokes, Draft::SetAside)),
            reply,
        ) {
            (Err(refusal), _) => self.tell(peer, &Event::Refused(refusal)),
            (Ok(()), None) => self.tell(peer, &Event::Ok),
            (Ok(()), reply) => {
                self.peer(peer).into_iter().for_each(|peer| peer.reply.clone_from(&reply))
            }
        }
    }

    pub(crate) fn press_for(&mut self, peer: PeerId, keys: String) {
        let sender = self.party_of(peer);
        let typed = match sender.caller.is_agent() {
            true => Err("only the person's keys join what stands at the prompt".to_owned()),
            false => self.send_keys(sender, &[Stroke::Text(keys)], Draft::Join),
        };
        self.tell(peer, &typed.map_or_else(Event::Refused, |()| Event::Ok));
    }

    fn send_keys(&mut self, sender: Party, strokes: &[Stroke], draft: Draft) -> Result<(), String> {
        let keys = keys::spell(strokes, self.pane.application_arrows);
        if let Some(prompt) = self.answered_prompt(sender.caller, &keys) {
            return Err(format!(
                "the prompt {:?} was already answered; read the window before typing again",
                prompt.text
            ));
        }
        let at_prompt =
            matches!(self.shell.kind, Kind::Hooked(_)) && self.runs.outermost().is_none();
        let (position, entered_at_prompt) =
            (self.pane.position(), at_prompt && keys.contains('\r'));
        // What stands at the prompt is the person's, unless the agent's last keys began it.
        let began_line =
            self.keyboard.line_is_agents && self.keyboard.last_sender.caller == sender.caller;
        if at_prompt
            && draft == Draft::SetAside
            && !began_line
            && keys.starts_with(|c: char| !c.is_control())
            && self.shell.way_in(&self.pane).is_ok()
        {
            self.pane.type_bytes(offer::STASH_KEY);
        }
        self.keyboard.line_is_agents =
            at_prompt && draft == Draft::SetAside && !keys.ends_with('\r');
        self.keyboard.last_sent = Some(Sent { position, at: Instant::now(), entered_at_prompt });
        if keys.contains('\x03') && self.runs.outermost().is_some() {
            self.history.on_interrupt(sender.caller);
        }
        self.keyboard.last_sender = sender;
        self.keyboard.lines_entered = if at_prompt { keys.matches('\r').count() } else { 0 };
        self.shell.untouched_until = None;
        self.attention.on_input();
        if at_prompt || self.pane.tty.modes().raw {
            self.pane.type_bytes(keys.as_bytes());
        } else {
            self.pane.type_bytes(&with_long_lines_flushed(keys.as_bytes()));
        }
        Ok(())
    }

    /// Until when a watch should wait for the command that was just sent.
    pub(crate) fn command_expected_until(&self) -> Option<Instant> {
        let sent = self.keyboard.last_sent.filter(|sent| sent.entered_at_prompt)?;
        let started = self.runs.latest().is_some_and(|run| run.start.offset > sent.position.offset);
        Some(sent.at + STARTUP).filter(|until| !started && Instant::now() < *until)
    }

    pub(crate) fn advance_keyboard(&mut self) {
        match self.command_expected_until() {
            Some(until) if !self.keyboard.deferred.is_empty() => self.wake_at(until),
            _ => {
                for (peer, since) in std::mem::take(&mut self.keyboard.deferred) {
                    self.watch(peer, since);
                }
            }
        }
        let idle = self.submission.is_none() && self.runs.outermost().is_none();
        if self.keyboard.owes_typed
            && idle
            && matches!(self.shell.way_in(&self.pane), Ok(Way::Key(_)))
        {
            self.keyboard.owes_typed = false;
            self.pane.type_bytes(offer::RESTORE_KEY);
        }
    }
}

/// In the middle of a line, Ctrl-D hands over what has been typed and is itself dropped.
fn with_long_lines_flushed(keys: &[u8]) -> Vec<u8> {
    let (mut flushed, mut length) = (Vec::with_capacity(keys.len()), 0);
    for &byte in keys {
        if length == LONGEST_LINE {
            flushed.push(0x04);
        }
        length = if matches!(byte, b'\r' | b'\n' | 0x04) { 0 } else { length % LONGEST_LINE + 1 };
        flushed.push(byte);
    }
    flushed
}
