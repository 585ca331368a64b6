//! Keys that are not a command of ours: the agent's, and the person's half-typed text going back.

use super::Recorder;
use super::pane::Pane;
use super::peer::PeerId;
use super::runs::Position;
use super::shell::{Kind, SETTLED, Way};
use crate::scripts::offer;
use std::time::{Duration, Instant};
use windows::keys::{self, Stroke};
use windows::protocol::{Event, Since};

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
    /// Whether the shell may not have reacted to the last keys yet.
    pub fn is_in_flight(&self, pane: &Pane) -> bool {
        self.last_sent.is_some_and(|sent| {
            let reacted = pane.last_output > sent.at && pane.quiet_for() >= SETTLED;
            !reacted && sent.at.elapsed() < STARTUP / 5
        })
    }
}

impl Recorder {
    pub(crate) fn send_keys(&mut self, strokes: &[Stroke]) -> Event {
        let keys = keys::spell(strokes, self.pane.application_arrows);
        if let Some(prompt) = self.answered_prompt(&keys) {
            return Event::Refused(format!(
                "the prompt {:?} was already answered; read the window before typing again",
                prompt.text
            ));
        }
        let at_prompt =
            matches!(self.shell.kind, Kind::Hooked(_)) && self.runs.outermost().is_none();
        let (position, entered_at_prompt) =
            (self.pane.position(), at_prompt && keys.contains('\r'));
        // What stands at the prompt is the person's, unless the agent's last keys began it.
        let began_line = self.keyboard.line_is_agents;
        if at_prompt
            && !began_line
            && keys.starts_with(|c: char| !c.is_control())
            && self.shell.way_in(&self.pane).is_ok()
        {
            self.pane.type_bytes(offer::STASH_KEY);
        }
        self.keyboard.line_is_agents = at_prompt && !keys.ends_with('\r');
        self.keyboard.last_sent = Some(Sent { position, at: Instant::now(), entered_at_prompt });
        self.shell.untouched_until = None;
        self.attention.on_input();
        if at_prompt || self.pane.tty.modes().raw {
            self.pane.type_bytes(keys.as_bytes());
        } else {
            self.pane.type_bytes(&with_long_lines_flushed(keys.as_bytes()));
        }
        Event::Ok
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
        let idle = self.handover.is_none() && self.runs.outermost().is_none();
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
