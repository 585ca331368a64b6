//! The rules. A call that none of them matches passes.

mod builder;
mod logins;
mod passwords;
mod privileges;
mod shells;

use crate::rule::Rule;

/// The first that matches a call decides.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [logins::RULES, passwords::RULES, privileges::RULES, shells::RULES].into_iter().flatten()
}
