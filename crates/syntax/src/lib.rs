//! Shell text to the commands that it may run. It never runs anything.
//!
//! ```text
//! cd app && timeout 5 bash -c 'npm login'    →    cd, timeout, bash, npm
//! ```
//!
//! There are two stages. `parser` turns text into a `block`: its simple commands in order, without
//! the branches and loops around them, since any of them may run. `calls` then walks the block. It
//! fills in the `variables` that the text sets, and follows `functions`, `wrappers` such as `env`,
//! and scripts that are given to `shells`, which it parses in turn.
//!
//! Permission checks rest on this crate, so text that is malformed, or past a limit in `reader`,
//! is an error and never an empty answer.

mod block;
mod calls;
mod compound;
mod functions;
pub mod options;
mod parser;
mod printed;
mod reader;
pub mod routed;
mod shells;
mod variables;
mod word;
mod wrappers;

pub use calls::Call;
pub use compound::Compound;
pub use reader::{Coverage, MAX_BYTES, Unreadable};
pub use word::Word;
pub use wrappers::{
    AWS_VAULT_OPTIONS, DOAS_OPTIONS, PKEXEC_OPTIONS, RUN0_OPTIONS, SAML2AWS_OPTIONS, SU_OPTIONS,
    SUDO_OPTIONS,
};

use reader::{Reader, Result};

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

/// Whether the text is only a program and its arguments: no operator, redirect, keyword, assignment,
/// variable, substitution, comment or continued line.
pub fn is_only_words(text: &str) -> bool {
    let mut reader = Reader::shallow();
    parser::Scanner::new(text.trim_ascii(), &mut reader).is_only_words()
}

/// Whether the text may define a function, also through `eval`. A child shell's do not count.
pub fn defines_function(text: &str) -> Result<bool> {
    let mut reader = Reader::new();
    calls::walk(text, &mut reader, &mut |_| {})?;
    Ok(reader.defines_function)
}
