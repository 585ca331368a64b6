//! The regular expression of `--until`, in the `regex` crate's syntax.
//!
//! Only two of that crate's engines are linked, which halves what it adds to a tool. Tools that
//! never parse a pattern link neither.

use regex_automata::Input;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures, pikevm::PikeVM};
use regex_automata::util::syntax;
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};

const LARGEST_COMPILED: usize = 10 << 20;

/// `^` and `$` match at each line.
#[derive(Clone)]
pub struct Pattern(Arc<Mutex<Search>>);

type Search = dyn FnMut(&str) -> bool + Send;

impl Pattern {
    pub fn is_match(&self, text: &str) -> bool {
        (self.0.lock().unwrap_or_else(PoisonError::into_inner))(text)
    }
}

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Pattern, String> {
        let explain = |error: thompson::BuildError| error.source().unwrap_or(&error).to_string();
        let limits = thompson::Config::new()
            .nfa_size_limit(Some(LARGEST_COMPILED))
            .which_captures(WhichCaptures::Implicit);
        let mut compiler = thompson::Compiler::new();
        compiler.syntax(syntax::Config::new().multi_line(true)).configure(limits);
        let automaton = compiler.build(text).map_err(explain)?;
        // The fast engine gives up on a huge pattern, and on `\b` in text that is not ASCII.
        let mut builder = DFA::builder();
        builder.configure(DFA::config().unicode_word_boundary(true));
        let fast = builder.build_from_nfa(automaton.clone()).ok();
        let mut fast = fast.map(|engine| (engine.create_cache(), engine));
        let sure = PikeVM::new_from_nfa(automaton).map_err(explain)?;
        Ok(Pattern(Arc::new(Mutex::new(move |text: &str| {
            let input = Input::new(text).earliest(true);
            let tried =
                fast.as_mut().and_then(|(cache, fast)| fast.try_search_fwd(cache, &input).ok());
            tried.map_or_else(
                || sure.is_match(&mut sure.create_cache(), input),
                |found| found.is_some(),
            )
        }))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_know_lines_and_unicode() {
        let matches = |pattern: &str, text| pattern.parse::<Pattern>().unwrap().is_match(text);
        assert!(matches("^ready$", "a\nready\nb") && !matches("^ready$", "already\n"));
        assert!(matches(r"(?i)\bГОТОВ\b", "сервер готов.") && !matches(r"\bготов\b", "готово"));
        assert!(matches(r"\p{Greek}+ \d{2}", "αβ 42"));
        assert!("(".parse::<Pattern>().err().unwrap().contains("unclosed"));
        assert!("a{9999}{9999}".parse::<Pattern>().is_err());
    }
}
