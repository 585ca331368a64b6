//! Follows a script into its functions, wrappers and nested shells, and visits each call.

use crate::block::{Block, Function, Input, Step};
use crate::names::Names;
use crate::scanner::{Nesting, Reader};
use crate::shells::{self, Script};
use crate::wrappers::{self, Inner};
use crate::{MAX_BYTES, MAX_WORDS, Result, Unreadable, Word, printed};
use std::borrow::Cow;
use std::rc::Rc;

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
}

pub fn walk(text: &str, reader: &mut Reader, visit: &mut dyn FnMut(&Call)) -> Result<()> {
    if text.len() > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let block = reader.script(text)?;
    let names = Names::default();
    Walker { reader, visit, names, running: Vec::new(), words_left: MAX_WORDS }.block(&block, &[])
}

pub fn program_name(word: &str) -> &str {
    let default = word.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')?.split_once(":-"));
    let path = default.map_or(word, |(_, default)| default);
    path.rsplit('/').next().unwrap_or(path)
}

struct Walker<'a> {
    reader: &'a mut Reader,
    visit: &'a mut dyn FnMut(&Call),
    names: Names,
    /// The functions being followed, so that one which calls itself is read once.
    running: Vec<Rc<Function>>,
    words_left: usize,
}

/// What surrounds a call.
#[derive(Clone, Copy)]
struct Context<'a> {
    source: &'a str,
    input: Option<&'a str>,
    /// `$1` and on.
    positional: &'a [Word],
}

impl Nesting for Walker<'_> {
    fn reader(&mut self) -> &mut Reader {
        self.reader
    }
}

impl Walker<'_> {
    fn block(&mut self, block: &Block, mut positional: &[Word]) -> Result<()> {
        let mut piped = None;
        for (index, step) in block.iter().enumerate() {
            let command = match step {
                Step::Run(command) => command,
                Step::Define(function) => {
                    self.spend(self.names.definitions(&function.name).len())?;
                    self.names.define(function);
                    continue;
                }
            };
            for substitution in &command.substitutions {
                self.deeper(|walker| walker.block(substitution, positional))?;
            }
            if command.words.is_empty() {
                self.reader
                    .assigned
                    .extend(command.assignments.iter().map(|word| word.text.clone()));
            }
            let words = self.with_program(with_positional(&command.words, positional)?)?;
            self.spend(words.len() + command.assignments.len())?;
            self.reader.spend(piped.as_deref().unwrap_or_default())?;
            let input = printed::input_of(command, piped.as_deref());
            self.command(&words, Context { source: &command.source, input, positional })?;
            self.names.follow(command);
            if let [name, count @ ..] = &*words
                && name.text == "shift"
            {
                let count = count.first().and_then(|count| count.text.parse().ok()).unwrap_or(1);
                positional = positional.get(count..).unwrap_or_default();
            }
            piped = match block.get(index + 1) {
                Some(Step::Run(next)) if matches!(next.input, Input::Pipe) => {
                    printed::by_command(&words, input)
                }
                _ => None,
            };
        }
        Ok(())
    }

    /// Puts a variable's words in its place, where it names the program.
    fn with_program<'w>(&mut self, words: Cow<'w, [Word]>) -> Result<Cow<'w, [Word]>> {
        let Some(value) = words.first().and_then(|first| self.names.value_of(first)) else {
            return Ok(words);
        };
        self.reader.spend(&value)?;
        let program = value.split_ascii_whitespace().map(Word::literal);
        Ok(program.chain(words[1..].iter().cloned()).collect())
    }

    fn spend(&mut self, words: usize) -> Result<()> {
        let left = self.words_left.checked_sub(words + 1);
        self.words_left = left.ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    fn command(&mut self, words: &[Word], context: Context) -> Result<()> {
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let definitions = self.names.definitions(&name.text).to_vec();
        for function in &definitions {
            self.spend(0)?;
            if !self.running.iter().any(|running| Rc::ptr_eq(running, function)) {
                self.running.push(function.clone());
                self.deeper(|walker| walker.block(&function.body, arguments))?;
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
        (self.visit)(&Call { program, arguments: own, wrapped, source: context.source });
        let script = match inner {
            Some(Inner::Command { program: inner, .. }) => {
                // xargs keeps its input for itself.
                let input = context.input.filter(|_| !program.ends_with("xargs"));
                let context = Context { input, ..context };
                self.spend(wrapped.len())?;
                return self.deeper(|walker| walker.program(inner, &wrapped[1..], context));
            }
            Some(Inner::Script(text)) => Some(Script::Child(text.into(), &[])),
            None => shells::script(program, arguments, context.input),
        };
        match (script, program) {
            (Some(Script::Here(text)), _) => self.script(&text, context.positional)?,
            (Some(Script::Child(text, positional)), _) => self.child_shell(&text, positional)?,
            (None, "find") => self.find(arguments, context)?,
            _ => {}
        }
        Ok(())
    }

    fn script(&mut self, text: &str, positional: &[Word]) -> Result<()> {
        self.deeper(|walker| {
            let block = walker.reader.script(text);
            let block = walker.reader.tolerate(block)?;
            walker.block(&block, positional)
        })
    }

    fn child_shell(&mut self, text: &str, positional: &[Word]) -> Result<()> {
        let inherited = self.names.inherited();
        self.spend(inherited.size())?;
        let parent = std::mem::replace(&mut self.names, inherited);
        let result = self.script(text, positional);
        self.names = parent;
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

/// Puts a function's or script's arguments in the place of words such as `"$@"` and `"$1"`.
fn with_positional<'a>(words: &'a [Word], positional: &[Word]) -> Result<Cow<'a, [Word]>> {
    if positional.is_empty() {
        return Ok(words.into());
    }
    let meaning = |word: &Word| {
        let name = word.variable()?;
        let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        match name.strip_prefix("@:") {
            Some(first) => positional.get(index(first)?..),
            None if matches!(name, "@" | "*") => Some(positional),
            None => positional.get(index(name)?).map(std::slice::from_ref),
        }
    };
    let (mut replaced, mut bytes) = (Vec::new(), 0);
    for word in words.iter().flat_map(|word| meaning(word).unwrap_or(std::slice::from_ref(word))) {
        bytes += word.text.len() + 1;
        if bytes > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        replaced.push(word.clone());
    }
    Ok(replaced.into())
}
