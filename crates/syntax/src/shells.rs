//! Finds the script in a call of a shell, or of a builtin that reads text as commands.

use crate::options::{Argument, Options};
use crate::word::Word;
use std::borrow::Cow;

pub enum Script<'a> {
    /// Read by the shell in hand, with its functions and arguments.
    Here(Cow<'a, str>),
    /// Read by a new shell, which is given these as `$1` and on.
    Child(Cow<'a, str>, &'a [Word]),
}

const PARALLEL: &str =
    "-a -C -d -I -j -L -n -N -P -S --jobs --colsep --delay --halt --joblog --results --timeout";

pub fn script<'a>(
    program: &str,
    arguments: &'a [Word],
    input: Option<&'a str>,
) -> Option<Script<'a>> {
    let plain = match arguments {
        [first, rest @ ..] if first.text == "--" => rest,
        _ => arguments,
    };
    match program {
        "bash" | "sh" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "$SHELL" | "${SHELL}" => {
            shell(arguments, input)
        }
        "eval" => Some(Script::Here(joined(plain))),
        "source" | "." => Some(Script::Here(file(plain.first()?, input)?.into())),
        "trap" if plain.len() > 1 => Some(Script::Here(plain[0].text.as_str().into())),
        "watch" => {
            let start =
                Options::with_value("-n -q --interval --equexit").first_operand(arguments)?;
            Some(Script::Child(joined(&arguments[start..]), &[]))
        }
        "parallel" => {
            let start = Options::with_value(PARALLEL).first_operand(arguments)?;
            let (options, rest) = arguments.split_at(start);
            let runs_none_here = |word: &Word| {
                ["-S", "--ssh", "--slf", "--dry"].iter().any(|flag| word.text.starts_with(flag))
            };
            let command = rest.split(|word| word.text.starts_with(":::")).next()?;
            (!options.iter().any(runs_none_here)).then(|| Script::Child(joined(command), &[]))
        }
        _ => None,
    }
}

fn shell<'a>(arguments: &'a [Word], input: Option<&'a str>) -> Option<Script<'a>> {
    let (mut from_string, mut from_stdin) = (false, false);
    let mut read = Options::with_value("-o -O --rcfile --init-file").read(arguments);
    let operands = loop {
        match read.next() {
            None => break &[][..],
            Some(Argument::Flag { name, .. }) => match name.as_str() {
                "-n" | "--help" | "--version" => return None,
                "-c" | "--command" => from_string = true,
                "-s" => from_stdin = true,
                _ => {}
            },
            Some(Argument::Operand { text, .. })
                if !read.ended() && (text == "-" || text.starts_with('+')) =>
            {
                if text.ends_with(['o', 'O']) {
                    read.next();
                }
            }
            Some(Argument::Operand { index, .. }) => break &arguments[index..],
        }
    };
    let (text, arguments) = match operands {
        [string, rest @ ..] if from_string => (&*string.text, rest.get(1..).unwrap_or_default()),
        [] if from_string => return None,
        [path, rest @ ..] if !from_stdin => (file(path, input)?, rest),
        _ => (input?, operands),
    };
    Some(Script::Child(text.into(), arguments))
}

/// What a script file holds, where the command's own text shows it.
fn file<'a>(path: &'a Word, input: Option<&'a str>) -> Option<&'a str> {
    match path.text.as_str() {
        "/dev/stdin" | "/dev/fd/0" => input,
        _ => path.content.as_deref(),
    }
}

fn joined(words: &[Word]) -> Cow<'_, str> {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ").into()
}
