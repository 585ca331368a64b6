//! Follows a script into its functions, wrappers and nested shells, and visits each call.

use crate::block::{Block, Command, Function, Input, Step};
use crate::functions::Functions;
use crate::parser::{Scanner, Scope};
use crate::printed;
use crate::reader::{MAX_BYTES, Nesting, Reader, Result, Unreadable};
use crate::shells::{self, Script};
use crate::variables::{Room, Variables};
use crate::word::{Word, program_name};
use crate::wrappers::{self, Inner};
use std::rc::Rc;

/// Functions that call each other multiply the words in a text.
const MAX_WORDS: usize = 2_000_000;

/// One program that may run.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The last part of its path.
    pub program: &'a str,
    /// Its own arguments: a wrapper's stop at the command that it runs.
    pub arguments: &'a [Word],
    /// The command that a wrapper runs, which is visited next.
    pub wrapped: &'a [Word],
    /// The simple command that it is part of, as written.
    pub source: &'a str,
    /// The `NAME=value` words in front of that command.
    pub assignments: &'a [Word],
    /// It is in a script that is given to another shell, as with `sh -c`.
    pub in_child_shell: bool,
    /// A pipe, a file or a heredoc is its stdin. `/dev/null` and a loop's list do not count.
    pub is_given_input: bool,
}

pub fn walk(text: &str, reader: &mut Reader, visit: &mut dyn FnMut(&Call)) -> Result<()> {
    if text.len() > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let block = Scanner::new(text, reader).script(Scope::Shell)?;
    let mut walker = Walker {
        reader,
        visit,
        functions: Functions::default(),
        variables: Variables::default(),
        running: Vec::new(),
        words_left: MAX_WORDS,
        room: Room(MAX_BYTES),
        in_child_shell: false,
    };
    walker.block(&block, &[], Stdin::default())
}

struct Walker<'a> {
    reader: &'a mut Reader,
    visit: &'a mut dyn FnMut(&Call),
    functions: Functions,
    variables: Variables,
    /// The functions being followed, so that one which calls itself is read once.
    running: Vec<Rc<Function>>,
    words_left: usize,
    room: Room,
    in_child_shell: bool,
}

/// What surrounds a call.
#[derive(Clone, Copy)]
struct Context<'a> {
    source: &'a str,
    assignments: &'a [Word],
    /// The words that a wrapper such as `env` has before its command.
    wrapper_arguments: &'a [Word],
    stdin: Stdin<'a>,
    /// `$1` and on.
    positional: &'a [Word],
}

#[derive(Clone, Copy, Default)]
struct Stdin<'a> {
    /// What it holds, where the text shows that.
    text: Option<&'a str>,
    is_given: bool,
}

impl Nesting for Walker<'_> {
    fn reader(&mut self) -> &mut Reader {
        self.reader
    }
}

impl Walker<'_> {
    fn block(&mut self, block: &Block, mut positional: &[Word], stdin: Stdin) -> Result<()> {
        // What has been printed into the next pipe, and what came out of the last.
        let (mut pipe, mut piped) = (None::<String>, None);
        for step in block {
            let command = match step {
                Step::Run(command) => command,
                Step::Define(function) => {
                    self.spend(self.functions.definitions(&function.name).len())?;
                    self.functions.define(function);
                    self.reader.defines_function |= !self.in_child_shell;
                    continue;
                }
            };
            for substitution in &command.substitutions {
                self.deeper(|walker| walker.block(substitution, positional, Stdin::default()))?;
            }
            let words = self.variables.expand(&command.words, positional, &mut self.room);
            self.spend(words.len() + command.assignments.len())?;
            if !self.running.is_empty() {
                // A function's text is read again at each call.
                self.reader.spend(&command.source)?;
            }
            if let Input::Pipe = command.input {
                piped = pipe.take();
            }
            let filled = self.variables.fill_input(&command.input, positional, &mut self.room);
            let input =
                filled.as_deref().or(printed::input_of(command, piped.as_deref(), stdin.text));
            let is_given = match command.input {
                _ if command.reads_loop_input => false,
                Input::Inherited => stdin.is_given,
                Input::Nothing => false,
                Input::File | Input::Pipe | Input::SamePipe | Input::Text(_) => true,
            };
            let Command { source, assignments, .. } = command;
            let stdin = Stdin { text: input, is_given };
            let context =
                Context { source, assignments, wrapper_arguments: &[], stdin, positional };
            self.command(&words, context)?;
            self.follow(command, positional);
            if let [name, count @ ..] = &*words
                && name.text == "shift"
            {
                let count = count.first().and_then(|count| count.text.parse().ok()).unwrap_or(1);
                positional = positional.get(count..).unwrap_or_default();
            }
            if command.feeds_pipe
                && !command.prints_elsewhere
                && let Some(output) = printed::by_command(&words, input)
            {
                self.reader.spend(&output)?;
                pipe.get_or_insert_default().extend([&output, "\n"]);
            }
        }
        Ok(())
    }

    fn follow(&mut self, command: &Command, positional: &[Word]) {
        if command.words.is_empty() {
            self.reader.assigned.extend(command.assignments.iter().map(|word| word.text.clone()));
        }
        self.functions.follow(&command.words);
        self.variables.follow(command, positional, &mut self.room);
    }

    fn spend(&mut self, words: usize) -> Result<()> {
        let left = self.words_left.checked_sub(words + 1);
        self.words_left = left.ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    fn command(&mut self, words: &[Word], context: Context) -> Result<()> {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let definitions = self.functions.definitions(&name.text).to_vec();
        for function in &definitions {
            self.spend(0)?;
            if !self.running.iter().any(|running| Rc::ptr_eq(running, function)) {
                self.running.push(function.clone());
                self.deeper(|walker| walker.block(&function.body, arguments, context.stdin))?;
                self.running.pop();
            }
        }
        if definitions.iter().any(|function| function.certain) {
            return Ok(());
        }
        self.program(&name.text, arguments, context)
    }

    fn program(&mut self, name: &str, arguments: &[Word], context: Context) -> Result<()> {
        let program = program_name(name);
        let inner = wrappers::inner(program, arguments);
        let (own, wrapped) = match inner {
            Some(Inner::Command { start, .. }) => arguments.split_at(start),
            _ => (arguments, &[][..]),
        };
        let (Context { source, assignments, .. }, in_child_shell) = (context, self.in_child_shell);
        (self.visit)(&Call {
            program,
            arguments: own,
            wrapped,
            source,
            assignments,
            in_child_shell,
            is_given_input: context.stdin.is_given,
        });
        let script = match inner {
            Some(Inner::Command { program: inner, .. }) => {
                // xargs keeps its input for itself.
                let stdin =
                    if program.ends_with("xargs") { Stdin::default() } else { context.stdin };
                let context = Context { stdin, wrapper_arguments: own, ..context };
                self.spend(wrapped.len())?;
                return self.deeper(|walker| walker.program(inner, &wrapped[1..], context));
            }
            Some(Inner::Script(text)) => Some(Script::Child(text.into(), &[])),
            None => shells::script(program, arguments, context.stdin.text),
        };
        // A script that comes from stdin has used that up, and so has `parallel`.
        let is_spent = |text: &str| context.stdin.text == Some(text) || program == "parallel";
        let stdin =
            |text: &str| Stdin { text: None, is_given: context.stdin.is_given && !is_spent(text) };
        match (script, program) {
            (Some(Script::Here(text)), _) => {
                self.script(&text, context.positional, stdin(&text))?
            }
            (Some(Script::Child(text, positional)), _) => {
                self.child_shell(&text, positional, Context { stdin: stdin(&text), ..context })?
            }
            (None, "find") => self.find(arguments, context)?,
            _ => {}
        }
        Ok(())
    }

    fn script(&mut self, text: &str, positional: &[Word], stdin: Stdin) -> Result<()> {
        self.deeper(|walker| {
            let block = Scanner::new(text, walker.reader).script(Scope::Shell);
            let block = walker.reader.tolerate(block)?;
            walker.block(&block, positional, stdin)
        })
    }

    fn child_shell(&mut self, text: &str, positional: &[Word], context: Context) -> Result<()> {
        let inherited = self.functions.inherited();
        self.spend(inherited.size())?;
        let functions = std::mem::replace(&mut self.functions, inherited);
        let given = [context.assignments, context.wrapper_arguments];
        let exported = self.variables.inherited(given, context.positional, &mut self.room);
        let variables = std::mem::replace(&mut self.variables, exported);
        let in_child_shell = std::mem::replace(&mut self.in_child_shell, true);
        let result = self.script(text, positional, context.stdin);
        (self.functions, self.variables) = (functions, variables);
        self.in_child_shell = in_child_shell;
        result
    }

    fn find(&mut self, arguments: &[Word], context: Context) -> Result<()> {
        let starts = |word: &Word| matches!(&*word.text, "-exec" | "-execdir" | "-ok" | "-okdir");
        for action in arguments.split(|word| matches!(&*word.text, ";" | "+")) {
            let start = action.iter().position(starts).map_or(action.len(), |flag| flag + 1);
            if let [name, arguments @ ..] = &action[start..] {
                self.deeper(|walker| walker.program(&name.text, arguments, context))?;
            }
        }
        Ok(())
    }
}
