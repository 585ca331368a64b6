//! The commands of one script, collected in the order in which they are written.

use crate::block::{Block, Command, Function, Input, Step};
use crate::word::Word;
use std::cell::OnceCell;
use std::iter::{Enumerate, Peekable};
use std::ops::Range;
use std::rc::Rc;
use std::vec::IntoIter;

/// Which shell runs a script.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The one that goes on to run what follows.
    Shell,
    /// A subshell, whose functions end with it.
    Subshell,
}

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// In the order in which they start.
    pub definitions: Vec<Definition>,
    /// Those whose bodies start on the next line.
    pub heredocs: Vec<Heredoc>,
    /// The script ends at a `)`.
    pub in_parentheses: bool,
}

/// A [`Function`] whose body still lies among the script's commands.
pub struct Definition {
    pub name: String,
    /// Never empty.
    pub body: Range<usize>,
    pub certain: bool,
    pub branch: usize,
}

pub struct Heredoc {
    pub delimiter: String,
    pub quoted: bool,
    pub strips_tabs: bool,
    pub body: Rc<OnceCell<Word>>,
    /// The command that gets the body's substitutions.
    pub command: usize,
}

impl Script {
    /// Gives an input to each command from `first` on that has none of its own.
    pub fn give_input(&mut self, first: usize, mut input: Input) {
        for command in &mut self.commands[first..] {
            if let Input::Inherited = command.input {
                command.input = input.clone();
                if let Input::Pipe = input {
                    input = Input::SamePipe;
                }
            }
        }
    }

    /// Sends into a pipe what the commands from `first` on print.
    pub fn pipe_from(&mut self, first: usize) {
        self.commands[first..].iter_mut().for_each(|command| command.feeds_pipe = true);
    }

    /// Makes the commands from `first` on a loop, before that is given any input.
    pub fn repeat_from(&mut self, first: usize) {
        for command in &mut self.commands[first..] {
            command.reads_loop_input |= matches!(command.input, Input::Inherited);
        }
    }

    pub fn into_block(self) -> Block {
        let mut commands = self.commands.into_iter().enumerate().peekable();
        nest(&mut commands, &mut self.definitions.into_iter().peekable(), usize::MAX)
    }
}

/// Takes the commands before `end`, and moves each function's into its body.
fn nest(
    commands: &mut Peekable<Enumerate<IntoIter<Command>>>,
    definitions: &mut Peekable<IntoIter<Definition>>,
    end: usize,
) -> Block {
    let mut block = Block::new();
    while let Some(&(index, _)) = commands.peek().filter(|(index, _)| *index < end) {
        match definitions.next_if(|definition| definition.body.start == index) {
            Some(Definition { name, body, certain, branch }) => {
                let body = nest(commands, definitions, body.end);
                block.push(Step::Define(Rc::new(Function { name, body, certain, branch })));
            }
            None => block.extend(commands.next().map(|(_, command)| Step::Run(command))),
        }
    }
    block
}
