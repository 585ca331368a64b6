//! The person without claude-term: a terminal for each session.

use super::person::Person;
use testkit::{Terminal, World, eventually};

pub struct Plain<'a> {
    world: &'a World,
    terminals: Vec<Terminal<'a>>,
}

impl Plain<'_> {
    pub fn new(world: &World) -> Plain<'_> {
        Plain { world, terminals: Vec::new() }
    }
}

impl Person for Plain<'_> {
    fn start_session(&mut self) {
        let terminal = self.world.terminal((120, 50), &["zsh", "-l"]);
        start_claude(&terminal);
        self.terminals.push(terminal);
    }

    fn prompt(&mut self, session: usize, text: &str) {
        type_prompt(&self.terminals[session], text);
    }

    fn answer(&mut self) -> Result<(), String> {
        let asking = self.terminals.iter().find(|terminal| terminal.screen().contains("❯ 1. Yes"));
        let seen = || self.terminals.iter().map(Terminal::screen).collect();
        asking.map(|terminal| terminal.press(&["Enter"])).ok_or_else(seen)
    }

    fn look_at(&mut self, _: &str, _: &str) {}

    fn review(&mut self) {}
}

/// In a terminal whose shell has just been started.
pub fn start_claude(terminal: &Terminal) {
    terminal.wait_for("❯");
    terminal.press(&["claude", "Enter"]);
    terminal.wait_for("❯\u{a0}");
}

pub fn type_prompt(terminal: &Terminal, text: &str) {
    terminal.press(&[text]);
    terminal.wait_for(text);
    // Enter that comes with the text would be taken for part of a paste.
    terminal.press(&["Enter"]);
    let unsent = format!("❯\u{a0}{text}");
    eventually(|| Some(terminal.screen()).filter(|it| it.contains(&unsent)).map_or(Ok(()), Err));
}
