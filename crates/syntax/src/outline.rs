//! What the grammar is given: `w` for each simple command, and the operators and keywords between.

use crate::block::{Command, Input};
use std::ops::{Range, RangeInclusive};

#[derive(Default)]
pub struct Outline {
    pub text: String,
    pub tokens: Vec<Token>,
    /// Each with the index of its token.
    pub commands: Vec<(usize, Command)>,
}

pub struct Token {
    /// Its place in the outline.
    pub at: usize,
    pub source: Range<usize>,
}

impl Outline {
    pub fn push(&mut self, token: &str, source: Range<usize>) {
        self.tokens.push(Token { at: self.text.len(), source });
        self.text.extend([token, " "]);
    }

    /// Lets one word stand for two simple commands in a row. That spares the grammar most of a long
    /// script, and all of a plain chain, but leaves it no list to find.
    pub fn merge_last_commands(&mut self) {
        if let Some(tail) = ["w ; w ", "w && w "].iter().find(|tail| self.text.ends_with(**tail)) {
            let at = self.text.len() - tail.len();
            self.text.truncate(at + "w ".len());
            self.tokens.iter_mut().rev().take(2).for_each(|token| token.at = at);
        }
    }

    pub fn awaits_function_body(&self) -> bool {
        self.text.ends_with("w ( ) ")
    }

    /// Makes the last token stand for the source up to `end`.
    pub fn extend_to(&mut self, end: usize) {
        if let Some(token) = self.tokens.last_mut() {
            token.source.end = end;
        }
    }

    /// Hangs a command on the last token.
    pub fn attach(&mut self, command: Command) {
        self.commands.push((self.tokens.len() - 1, command));
    }

    /// Gives the last of these commands its input, and each other one that has none of its own.
    pub fn give_input(&mut self, commands: RangeInclusive<usize>, input: Input) {
        self.command(*commands.end()).input = Input::Inherited;
        share(&mut self.commands[commands], &input);
    }

    /// If the command at `first` reads a pipe, so does the rest of its group.
    pub fn share_pipe(&mut self, first: usize) {
        if let [(_, Command { input: Input::Pipe, .. }), rest @ ..] = &mut self.commands[first..] {
            share(rest, &Input::SamePipe);
        }
    }

    /// Sends into a pipe what the commands from `first` on print.
    pub fn pipe_from(&mut self, first: usize) {
        self.commands[first..].iter_mut().for_each(|(_, command)| command.feeds_pipe = true);
    }

    pub fn last_index(&self) -> usize {
        self.commands.len() - 1
    }

    pub fn command(&mut self, index: usize) -> &mut Command {
        &mut self.commands[index].1
    }

    pub fn last_command(&mut self) -> &mut Command {
        self.command(self.last_index())
    }
}

fn share(commands: &mut [(usize, Command)], input: &Input) {
    for (_, command) in commands {
        if let Input::Inherited = command.input {
            command.input = input.clone();
        }
    }
}
