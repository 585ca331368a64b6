//! The functions that a script has defined so far.

use crate::block::Function;
use crate::word::Word;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Functions {
    /// Each definition that may be in force.
    defined: HashMap<String, Vec<Rc<Function>>>,
    exported: HashSet<String>,
}

impl Functions {
    pub fn define(&mut self, function: &Rc<Function>) {
        let definitions = self.defined.entry(function.name.clone()).or_default();
        definitions.retain(|earlier| !function.certain && earlier.branch != function.branch);
        definitions.push(function.clone());
    }

    pub fn definitions(&self, name: &str) -> &[Rc<Function>] {
        self.defined.get(name).map_or(&[], Vec::as_slice)
    }

    /// Takes note of an `export -f` or an `unset -f`.
    pub fn follow(&mut self, words: &[Word]) {
        let [program, flag, names @ ..] = words else { return };
        let names = names.iter().map(|name| &name.text);
        match (program.text.as_str(), flag.text.as_str()) {
            ("export", "-f") => self.exported.extend(names.cloned()),
            ("unset", "-f") => names.for_each(|name| drop(self.defined.remove(name))),
            _ => {}
        }
    }

    pub fn size(&self) -> usize {
        self.exported.len() + self.defined.values().map(Vec::len).sum::<usize>()
    }

    /// What a new shell starts with.
    pub fn inherited(&self) -> Functions {
        let inherit = |name: &String| Some((name.clone(), self.defined.get(name)?.clone()));
        let defined = self.exported.iter().filter_map(inherit).collect();
        Functions { defined, exported: self.exported.clone() }
    }
}
