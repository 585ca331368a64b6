//! A parsed script, without its branches and loops: whatever is in it may run.

use crate::word::Word;
use std::cell::OnceCell;
use std::rc::Rc;

pub type Block = Vec<Step>;

pub enum Step {
    Run(Command),
    Define(Rc<Function>),
}

pub struct Function {
    pub name: String,
    pub body: Block,
    /// Defined outside any branch or subshell, so that it hides a program of its name.
    pub certain: bool,
    /// Tells apart the branches of a script. A definition replaces those of its own branch.
    pub branch: usize,
}

/// A simple command. One with no words stands for data that may hold substitutions, such as an
/// assignment, a `for` list or a `case` pattern.
#[derive(Default)]
pub struct Command {
    pub source: String,
    /// Those before its words; for a loop, its variable, set to the first item.
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
    pub input: Input,
    /// Its input is that of a loop around it, so it is a list and not meant for this command.
    pub reads_loop_input: bool,
    /// What it prints goes into the next pipe.
    pub feeds_pipe: bool,
    /// Its own stdout is redirected, so no pipe or substitution gets it.
    pub prints_elsewhere: bool,
    pub substitutions: Vec<Block>,
}

#[derive(Clone, Default)]
pub enum Input {
    /// That of the function or script that it stands in.
    #[default]
    Inherited,
    /// `/dev/null`, the terminal, or a descriptor of which nothing is known.
    Nothing,
    File,
    /// What the commands that feed the pipe print.
    Pipe,
    /// The pipe that its group reads.
    SamePipe,
    /// A here-string, or a heredoc, whose body is read after its command.
    Text(Rc<OnceCell<Word>>),
}

impl Input {
    pub fn text(&self) -> Option<&Word> {
        if let Input::Text(body) = self { body.get() } else { None }
    }
}

impl From<Word> for Input {
    fn from(text: Word) -> Input {
        Input::Text(Rc::new(text.into()))
    }
}
