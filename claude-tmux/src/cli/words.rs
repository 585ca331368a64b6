//! Splits a command line into flags and other words, as Claude Code would. No argument parser can:
//! most of the flags are not ours, and some are newer than we are.

use anyhow::{Context, Result};
use claude::interactive::flags::{self, Arity, Flag};
use std::collections::VecDeque;

const OWN: [(Arity, &str); 2] = [
    (Arity::None, "--ask --keep --trust --no-pre-trust --no-rc --wrapper-debug -v -V"),
    (
        Arity::One,
        "--prompt --input-file --cwd --timeout --no-progress-timeout --idle-timeout --claude-bin --rc-file",
    ),
];

#[derive(Debug, Default, PartialEq)]
pub struct Words {
    pub own: Vec<Flag>,
    pub claudes: Vec<Flag>,
    pub others: Vec<String>,
    /// The last of `claudes` that nobody knows, and that was given the next word on a guess.
    pub guessed: Option<usize>,
}

impl Words {
    pub fn has_prompt(&self) -> bool {
        !self.others.is_empty()
            || flags::has(&self.own, "--prompt")
            || flags::has(&self.own, "--input-file")
    }
}

/// `look_up` gives the arity of a flag that we do not know.
pub fn split(words: &[String], look_up: &mut dyn FnMut(&str) -> Option<Arity>) -> Result<Words> {
    let (mut left, mut split) = (VecDeque::from(words.to_vec()), Words::default());
    let mut verbatim = false;
    while let Some(word) = left.pop_front() {
        if word == "--" && !verbatim {
            verbatim = split.has_prompt();
            split.others.extend(left.drain(..if verbatim { 0 } else { left.len() }));
            continue;
        }
        if !is_flag(&word) {
            split.others.push(word);
            continue;
        }
        let (name, attached) = name_and_value(&word, &mut left);
        let own =
            OWN.iter().find(|(_, names)| !verbatim && names.split(' ').any(|own| own == name));
        let arity = own.map(|(arity, _)| *arity).or_else(|| flags::arity(&name));
        let arity = arity.or_else(|| (attached.is_none() && !verbatim).then(|| look_up(&name))?);
        let mut values = Vec::from_iter(attached.clone());
        if attached.is_none() {
            if matches!(arity, Some(Arity::One | Arity::Many)) {
                values.push(
                    left.pop_front().with_context(|| format!("{name} needs a value; give one"))?,
                );
            }
            let more = match arity {
                Some(Arity::None | Arity::One) => 0,
                Some(Arity::Optional) => 1,
                None if !verbatim => 1,
                Some(Arity::Many) | None => usize::MAX,
            };
            values
                .extend(std::iter::from_fn(|| left.pop_front_if(|next| !is_flag(next))).take(more));
        }
        if arity.is_none() && attached.is_none() && !values.is_empty() && !verbatim {
            split.guessed = Some(split.claudes.len());
        }
        let flag = match attached
            .filter(|_| matches!(arity, None | Some(Arity::None)) && name != "--tmux")
        {
            // Passed on as it was written, for Claude Code to judge.
            Some(_) => Flag::switch(&word),
            None => Flag { name, values },
        };
        if own.is_some() && !flag.name.contains('=') { &mut split.own } else { &mut split.claudes }
            .push(flag);
    }
    Ok(split)
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Reads `--name=value` and `-rVALUE`, and takes `-pc` apart.
fn name_and_value(word: &str, left: &mut VecDeque<String>) -> (String, Option<String>) {
    if word.starts_with("--") {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        return (name.to_owned(), value.map(str::to_owned));
    }
    let mut letters = word[1..].chars();
    let Some(long) = letters.next().and_then(flags::long_form).filter(|_| word != "-v") else {
        return (word.to_owned(), None);
    };
    let rest = Some(letters.as_str()).filter(|rest| !rest.is_empty());
    if flags::arity(long) != Some(Arity::None) {
        return (long.to_owned(), rest.map(str::to_owned));
    }
    rest.into_iter().for_each(|rest| left.push_front(format!("-{rest}")));
    (long.to_owned(), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Claude Code's flags, one to a part, and then the other words.
    fn parts(line: &str) -> String {
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let split =
            split(&words, &mut |name| (name == "--new-switch").then_some(Arity::None)).unwrap();
        let flags: Vec<_> = split.claudes.iter().map(|flag| flag.words().join(" ")).collect();
        format!("{} > {}", flags.join("|"), split.others.join("|"))
    }

    #[test]
    fn each_flag_takes_its_own_words() {
        assert_eq!(parts("--tools a b --model m hi"), "--tools a b|--model m > hi");
        assert_eq!(parts("--tools=a hi"), "--tools a > hi");
        assert_eq!(parts("-d api hi -d --cwd x"), "--debug api|--debug > hi");
        assert_eq!(
            parts("-pc -rID --system-prompt --x"),
            "--print|--continue|--resume ID|--system-prompt --x > "
        );
        assert_eq!(parts("--new-switch hi --hidden=1"), "--new-switch|--hidden=1 > hi");
    }

    #[test]
    fn two_dashes_depend_on_what_came_before() {
        assert_eq!(parts("--tools a -- --model"), "--tools a > --model");
        assert_eq!(parts("hi -- --cwd a b --model m"), "--cwd a b|--model m > hi");
        assert_eq!(parts("--prompt hi -- --model m"), "--model m > ");
    }
}
