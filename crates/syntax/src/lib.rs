//! Shell text to the commands that it may run. It never runs or expands anything.
//!
//! tree-sitter-bash misreads redirects, heredocs, escapes and some line ends, mostly without an
//! error. So the scanner reads those itself and gives the grammar an outline in which each simple
//! command is one word; the grammar checks the structure and finds functions and lists in it.

mod block;
mod calls;
mod compound;
mod functions;
mod grammar;
pub mod options;
mod outline;
mod outliner;
mod printed;
mod redirect;
pub mod routed;
mod scanner;
mod shells;
mod variables;
mod word;
mod wrappers;

pub use calls::Call;
pub use compound::Compound;
pub use word::Word;
pub use wrappers::{AWS_VAULT_OPTIONS, SAML2AWS_OPTIONS, SU_OPTIONS, SUDO_OPTIONS};

use scanner::Reader;
use std::fmt;
use std::time::Duration;

pub const MAX_BYTES: usize = 3 << 19;
const MAX_DEPTH: usize = 100;
/// Functions that call each other multiply the words in a text.
const MAX_WORDS: usize = 2_000_000;
const DEADLINE: Duration = Duration::from_secs(2);

/// Why nothing can be said about a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Malformed,
    TooLarge,
    TooDeep,
    TooSlow,
}

type Result<T, E = Unreadable> = std::result::Result<T, E>;

/// How much of a well-formed text was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// A script within it, such as a `-c` string, is malformed. The shell would run the rest.
    Partial,
}

/// Visits each call that may run, in order: a wrapper, then what it wraps.
pub fn calls(text: &str, mut visit: impl FnMut(&Call)) -> Result<Coverage> {
    let mut reader = Reader::new();
    calls::walk(text, &mut reader, &mut visit)?;
    Ok(reader.coverage)
}

/// Whether the text may run a program of this name, from any folder. `Ok(false)` needs all of the
/// text to be readable. A name that only the environment or a script file holds is not seen.
pub fn may_run(text: &str, program: &str) -> Result<bool> {
    let mut found = false;
    let coverage = calls(text, |call| found |= call.program == program)?;
    if found || coverage == Coverage::Whole { Ok(found) } else { Err(Unreadable::Malformed) }
}

/// The variables that the text may leave set without `export` or `declare`: by an assignment with
/// no command after it, as a loop's name, or through `read` or `printf -v`.
pub fn assigned(text: &str) -> Result<Vec<String>> {
    let (mut reader, mut read) = (Reader::new(), Vec::new());
    calls::walk(text, &mut reader, &mut |call| {
        let words = call.arguments.iter().map(|word| word.text.as_str());
        match call.program {
            "read" | "mapfile" | "readarray" | "getopts" => read.extend(words.map(str::to_owned)),
            "printf" | "print" => {
                read.extend(words.skip_while(|word| *word != "-v").nth(1).map(str::to_owned))
            }
            _ => {}
        }
    })?;
    let name = |text: &String| text.split(['=', '+', '[', '?']).next().map(str::to_owned);
    Ok(reader.assigned.iter().chain(&read).filter_map(name).collect())
}

/// Every chain of two or more commands, at any depth and in each nested script that is well formed.
pub fn compounds(text: &str) -> Result<Vec<Compound>> {
    let mut reader = Reader::new();
    reader.compounds = Some(Vec::new());
    calls::walk(text, &mut reader, &mut |_| {})?;
    Ok(reader.compounds.unwrap_or_default())
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Unreadable::Malformed => "the command is not valid shell syntax",
            Unreadable::TooLarge => "the command is too large to read",
            Unreadable::TooDeep => "the command is nested too deeply to read",
            Unreadable::TooSlow => "the command takes too long to read",
        })
    }
}

impl std::error::Error for Unreadable {}
