//! A command that has started, and its output's way to the person and to the client.

use super::console::Console;
use super::copy::AgentsCopy;
use super::peer::Peer;
use super::terminal::Terminal;
use super::typing::TypedWords;
use anyhow::Result;
use handoff::protocol::{Event, Job};
use std::time::{Duration, Instant};
use windows::Prompt;

/// Output is held for two of these, in case it is redrawn, and a prompt must stand for as long.
const HOLD: Duration = Duration::from_millis(250);
/// A terminal gives output in small pieces, and to wake the person's terminal or the client for each
/// costs more than the command does.
const BATCH: usize = 64 << 10;
/// A terminal holds less than this, so a job left in the background cannot prolong the turn.
const LAST_BATCHES: usize = 4;

pub struct Running {
    pub terminal: Terminal,
    copy: AgentsCopy,
    typed: TypedWords,
    /// The person has typed into it.
    pub answered: bool,
    pub kill_at: Option<Instant>,
    buffer: Vec<u8>,
    last_output: Instant,
    next_look: Instant,
    suspected: Option<Prompt>,
}

impl Running {
    pub fn start(job: &Job, console: &Console) -> Result<Running> {
        let now = Instant::now();
        Ok(Running {
            terminal: Terminal::start(job, console)?,
            copy: AgentsCopy::new(console.size()),
            typed: TypedWords::default(),
            answered: false,
            kill_at: None,
            buffer: vec![0; BATCH],
            last_output: now,
            next_look: now + HOLD,
            suspected: None,
        })
    }

    pub fn type_keys(&mut self, keys: &[u8]) {
        let modes = self.terminal.modes();
        if modes.echo || modes.raw {
            self.copy.on_keys(keys);
        } else {
            self.copy.on_unechoed_keys(keys);
        }
        self.typed.on_keys(keys);
        self.answered = true;
        self.terminal.type_keys(keys);
    }

    /// With no keys to give, it gives a prompt that has stood for a while.
    pub fn pass_on(&mut self, console: &mut Console, peer: &mut Peer) -> Option<Prompt> {
        if !peer.is_behind() {
            self.relay(console);
        }
        let is_due = self.next_look <= Instant::now();
        let prompt = is_due.then(|| self.look(console.takes_keys())).flatten();
        if is_due || self.copy.ready() >= BATCH {
            peer.send_text(&self.copy.take());
        }
        prompt
    }

    pub fn pass_on_the_rest(&mut self, console: &mut Console, peer: &mut Peer) {
        for _ in 0..LAST_BATCHES {
            if self.relay(console) < BATCH {
                break;
            }
        }
        self.copy.finish();
        peer.send_text(&self.copy.take());
        let recordable = std::mem::take(&mut self.typed).remove_from(self.copy.last_lines());
        peer.send(&Event::Recordable(recordable.unwrap_or_default()));
    }

    pub fn prompt(&self) -> Option<Prompt> {
        self.terminal.prompt(self.copy.is_full_screen(), &self.copy.tail())
    }

    /// Shows what has come, up to a batch, and gives its length.
    fn relay(&mut self, console: &mut Console) -> usize {
        let bytes = self.terminal.read(&mut self.buffer);
        if !bytes.is_empty() {
            console.show(bytes);
            self.copy.on_output(bytes);
            self.last_output = Instant::now();
        }
        bytes.len()
    }

    /// Lets held lines go, and gives a prompt that was there at the last look too.
    fn look(&mut self, has_keys: bool) -> Option<Prompt> {
        self.next_look = Instant::now() + HOLD;
        self.copy.age(!has_keys);
        let prompt =
            (!has_keys && self.last_output.elapsed() >= HOLD).then(|| self.prompt()).flatten();
        let before = std::mem::replace(&mut self.suspected, prompt);
        before.filter(|_| self.suspected.is_some())
    }
}
