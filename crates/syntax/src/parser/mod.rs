//! A recursive-descent parser for bash, which also takes a few of zsh's forms.
//!
//! It reads each byte once and never backtracks. Where it must look ahead, it pays for that from
//! the reader's budget. What it does not understand is an error, never skipped.
//!
//! The grammar is recursive (a word may hold a script), so each file here adds its rules as
//! methods of the one [`Scanner`]: `list` for operators, `command` for keywords, `redirect`, `word`.

mod command;
mod list;
mod redirect;
mod scanner;
mod script;
mod word;

pub use scanner::Scanner;
pub use script::Scope;
