//! The functions and variables that a script has defined so far, where its own text shows them.

use crate::Word;
use crate::block::{Command, Function};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Names {
    /// Each definition that may be in force.
    functions: HashMap<String, Vec<Rc<Function>>>,
    exported: HashSet<String>,
    variables: HashMap<String, Rc<str>>,
}

impl Names {
    pub fn define(&mut self, function: &Rc<Function>) {
        let definitions = self.functions.entry(function.name.clone()).or_default();
        definitions.retain(|earlier| !function.certain && earlier.branch != function.branch);
        definitions.push(function.clone());
    }

    pub fn definitions(&self, name: &str) -> &[Rc<Function>] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    /// Takes note of an assignment, an `export` or an `unset`.
    pub fn follow(&mut self, Command { assignments, words, .. }: &Command) {
        let Some((name, arguments)) = words.split_first() else { return self.assign(assignments) };
        let of_functions = arguments.first().is_some_and(|flag| flag.text == "-f");
        let names = arguments.iter().map(|name| &name.text);
        match (name.text.as_str(), of_functions) {
            ("export", true) => self.exported.extend(names.cloned()),
            ("unset", true) => names.for_each(|name| drop(self.functions.remove(name))),
            ("unset", false) => names.for_each(|name| drop(self.variables.remove(name))),
            ("export" | "local" | "readonly" | "declare", false) => self.assign(arguments),
            _ => {}
        }
    }

    fn assign(&mut self, words: &[Word]) {
        for word in words {
            match word.text.split_once('=') {
                Some((name, _)) if word.expands => drop(self.variables.remove(name)),
                // In `if …; then SUDO=sudo; else SUDO=; fi`, sudo may still run.
                Some((_, "")) | None => {}
                Some((name, value)) => drop(self.variables.insert(name.to_owned(), value.into())),
            }
        }
    }

    /// The text that a word such as `$SUDO` stands for.
    pub fn value_of(&self, word: &Word) -> Option<Rc<str>> {
        self.variables.get(word.variable()?).cloned()
    }

    pub fn size(&self) -> usize {
        self.exported.len() + self.functions.values().map(Vec::len).sum::<usize>()
    }

    /// What a new shell starts with.
    pub fn inherited(&self) -> Names {
        let inherit = |name: &String| Some((name.clone(), self.functions.get(name)?.clone()));
        let functions = self.exported.iter().filter_map(inherit).collect();
        Names { functions, exported: self.exported.clone(), ..Names::default() }
    }
}
