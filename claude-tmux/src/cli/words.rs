//! Splits a command line into flags and other words, as Claude Code would. No argument parser can:
//! most of the flags are not ours, and some are newer than we are.

use anyhow::{Context, Result, ensure};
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
        // Passed on, it would make text of the flags that keep permissions narrow.
        ensure!(name != "--", "a second `--` would turn flags into a prompt; give one at most");
        ensure!(
            !name.contains(char::is_whitespace),
            "{name:.40} starts with a dash, so it is read as a flag; put `--` before a prompt like that"
        );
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
        let flag = match attached.filter(|_| matches!(arity, None | Some(Arity::None))) {
            // The one switch that may have a value. It is refused by its name.
            Some(_) if name == "--tmux" => Flag::switch(&name),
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
    if rest.is_some_and(|rest| rest.starts_with('-')) {
        return (word.to_owned(), None);
    }
    rest.into_iter().for_each(|rest| left.push_front(format!("-{rest}")));
    (long.to_owned(), None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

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
        assert_eq!(parts("--tmux=classic hi"), "--tmux > hi");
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

    fn any_word() -> impl Strategy<Value = String> {
        prop_oneof![
            "--|-|--(model|tools|debug|resume|bare|keep|prompt|cwd|new|)(=-?[a-z]?)?",
            "-[pcdrnvz=é -]{1,3}",
            "[a-z]{0,3}",
            any::<String>(),
        ]
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn claude_code_reads_forwarded_flags_as_we_did(words in vec(any_word(), 0..8)) {
            let Ok(first) = split(&words, &mut |_| None) else { return Ok(()) };
            let forwarded = first.claudes.iter().flat_map(Flag::words);
            let line: Vec<_> = ["hi", "--"].map(str::to_owned).into_iter().chain(forwarded).collect();
            let again = split(&line, &mut |_| None).unwrap();
            prop_assert!(first.claudes.iter().all(|flag| flag.name != "--"));
            prop_assert_eq!((again.claudes, again.others), (first.claudes, vec!["hi".to_owned()]));
        }

        #[test]
        fn text_after_two_dashes_is_never_a_flag(text in vec(any_word(), 0..4)) {
            let line = [&["--tools", "a", "--"].map(str::to_owned)[..], &text].concat();
            let claudes = vec![Flag::new("--tools", ["a"])];
            let expected = Words { claudes, others: text, ..Words::default() };
            prop_assert_eq!(split(&line, &mut |_| None).unwrap(), expected);
        }
    }
}
