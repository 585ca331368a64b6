//! How a row of the table is written.

use crate::rule::{Condition, Need, Rule};
use syntax::options::Options;

/// A rule for the program of the same name.
pub const fn rule(need: Need, name: &'static str, verbs: &'static str) -> Rule {
    let options = Options::with_value("");
    Rule { name, need, programs: name, verbs, options, conditions: &[], reads_stdin: false }
}

pub const fn login(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Login, name, verbs)
}

pub const fn secret(name: &'static str) -> Rule {
    rule(Need::Secret, name, "")
}

pub const fn shell(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Shell, name, verbs)
}

pub const fn undo(name: &'static str, verbs: &'static str) -> Rule {
    rule(Need::Undo, name, verbs)
}

impl Rule {
    pub const fn options(self, options: Options) -> Rule {
        Rule { options, ..self }
    }

    pub const fn programs(self, programs: &'static str) -> Rule {
        Rule { programs, ..self }
    }

    pub const fn values(self, with_value: &'static str) -> Rule {
        Rule { options: Options { with_value, ..self.options }, ..self }
    }

    pub const fn single_dash(self) -> Rule {
        Rule { options: Options { single_dash: true, ..self.options }, ..self }
    }

    pub const fn verbs(self, verbs: &'static str) -> Rule {
        Rule { verbs, ..self }
    }

    pub const fn or_stdin(self) -> Rule {
        Rule { reads_stdin: true, ..self }
    }

    pub const fn when(self, conditions: &'static [Condition]) -> Rule {
        Rule { conditions, ..self }
    }
}
