//! JSON Schema, drafts 4 to 2020-12, for `--json-schema`. As in `claude -p`, patterns are
//! JavaScript's, `format` is not checked and nothing is fetched.
//!
//! The validators on crates.io each add megabytes to the program, for regular expressions and URLs.
//! The tests compare this one with the best of them.

mod document;
#[cfg(test)]
mod tests;
mod validate;

pub use document::Schema;
