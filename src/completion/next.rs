//! What kind of word may come next on a command line. It looks at nothing but the words.

use clap::builder::StyledStr;
use clap::{Arg, Command, ValueHint};
use std::any::TypeId;
use windows::Target;

pub enum Next {
    OneOf(Vec<Candidate>),
    Window,
    /// A running Claude Code session.
    Session,
    File,
}

pub struct Candidate {
    pub word: String,
    pub about: String,
}

impl Candidate {
    fn new(word: impl Into<String>, about: Option<&StyledStr>) -> Candidate {
        Candidate { word: word.into(), about: about.map(ToString::to_string).unwrap_or_default() }
    }
}

/// `before` are the finished words after the tool's name, and `current` is the one being typed.
pub fn after(mut tool: Command, before: &[String], current: &str) -> Next {
    tool.build();
    let mut command = &tool;
    let (mut positionals, mut options_ended) = (0, false);
    let mut awaited: Option<&Arg> = None;
    for word in before {
        let is_option = word.len() > 1 && word.starts_with('-') && !options_ended;
        if awaited.take().is_some() && !is_option {
            continue;
        }
        if word == "--" {
            options_ended = true;
        } else if is_option {
            awaited = awaiting_a_value(command, word);
        } else if let Some(verb) = command.find_subcommand(word) {
            command = verb;
        } else {
            // Once a carried command has begun, its options are its own.
            options_ended |=
                positional(command, positionals).is_some_and(Arg::is_trailing_var_arg_set);
            positionals += 1;
        }
    }
    if current.starts_with('-') && !options_ended {
        return Next::OneOf(options(command));
    }
    match awaited.or_else(|| positional(command, positionals)) {
        Some(argument) => value_of(argument),
        None => {
            let verbs = command.get_subcommands().filter(|verb| !verb.is_hide_set());
            Next::OneOf(
                verbs.map(|verb| Candidate::new(verb.get_name(), verb.get_about())).collect(),
            )
        }
    }
}

fn positional(command: &Command, index: usize) -> Option<&Arg> {
    let repeats = |last: &&Arg| last.get_num_args().is_some_and(|count| count.max_values() > 1);
    command.get_positionals().nth(index).or(command.get_positionals().last().filter(repeats))
}

/// The option whose value is the next word, as after `--until` or `-wt` but not `-t5`.
fn awaiting_a_value<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let with_values = || command.get_opts().filter(|option| option.get_action().takes_values());
    if let Some(long) = word.strip_prefix("--") {
        return with_values().find(|option| option.get_long() == Some(long));
    }
    let named = |short| with_values().find(|option| option.get_short() == Some(short));
    let mut letters = word.chars();
    letters.find_map(named).filter(|_| letters.as_str().is_empty())
}

fn options(command: &Command) -> Vec<Candidate> {
    let shown = command.get_arguments().filter(|option| !option.is_hide_set());
    let spellings = shown.flat_map(|option| {
        let long = option.get_long().map(|long| format!("--{long}"));
        let short = option.get_short().map(|short| format!("-{short}"));
        long.into_iter().chain(short).map(|word| Candidate::new(word, option.get_help()))
    });
    spellings.collect()
}

fn value_of(argument: &Arg) -> Next {
    if argument.get_value_parser().type_id() == TypeId::of::<Target>()
        || argument.get_long() == Some("window")
    {
        return Next::Window;
    }
    if argument.get_value_names().is_some_and(|names| names == ["S"]) {
        return Next::Session;
    }
    if argument.get_value_hint() != ValueHint::Unknown || argument.is_trailing_var_arg_set() {
        return Next::File;
    }
    let values = argument.get_possible_values();
    Next::OneOf(values.iter().map(|one| Candidate::new(one.get_name(), one.get_help())).collect())
}
