//! What a row of the rule table means.

use syntax::options::{Argument, Options, listed};
use syntax::{Call, Word};

/// Why a command cannot run in the hidden shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Login,
    /// A password or passphrase.
    Secret,
    Sudo,
    /// Another way to become another user, which cannot be asked whether it needs a password.
    Su,
    /// A lasting shell, and no person.
    Shell,
    /// A lasting shell, unless a later call in the same command makes use of it.
    Activation,
    /// The lasting shell, if that has given the session variables: it takes them back.
    Undo,
    /// The user said so, with an allow pattern.
    Allowed,
}

/// Each list is words separated by spaces.
#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    pub need: Need,
    pub programs: &'static str,
    /// The operands start with one of these phrases, which commas separate. `$` is their end,
    /// `*` is any operand, and one that starts or ends with `*` has any text there.
    pub verbs: &'static str,
    pub options: Options,
    /// All of these must hold.
    pub conditions: &'static [Condition],
    /// With no terminal it reads its answers from stdin, so a call that is given any needs nobody.
    pub reads_stdin: bool,
}

pub enum Condition {
    /// One of these flags is given, with no value.
    With(&'static str),
    /// One of these flags is given, with or without a value.
    Has(&'static str),
    /// One of these flags has one of these values, in which `*` is as in a verb.
    Holds(&'static str, &'static str),
    /// None of these flags has one of these values.
    Lacks(&'static str, &'static str),
    /// The flag's value is in a variable that the command does not set.
    Undecided(&'static str),
    /// None of these variables is assigned in front of the call.
    Unset(&'static str),
    /// None of these flags is given.
    Without(&'static str),
    /// These flags are not all that is given.
    NotOnly(&'static str),
    /// The flag is missing, or has one of these values.
    Chooses(&'static str, &'static str),
    /// The last operand is not this.
    NotLast(&'static str),
    /// Each operand after the verbs is `key=value`, and has none of these keys.
    OnlySettingsBut(&'static str),
}

const HELP: &str = "-h --help -help --version -version";

#[derive(Default)]
struct Given<'a> {
    flags: Vec<(String, Option<&'a str>)>,
    operands: Vec<&'a str>,
    assignments: &'a [Word],
}

impl Rule {
    pub fn matches(&self, call: &Call) -> bool {
        if !self.programs.contains(call.program) || !listed(self.programs, call.program) {
            return false;
        }
        let mut given = Given { assignments: call.assignments, ..Given::default() };
        for argument in self.options.read(call.arguments) {
            match argument {
                // `--with-token=false` is as good as no flag.
                Argument::Flag { name, value: Some("false") }
                    if !listed(self.options.with_value, &name) => {}
                Argument::Flag { name, value } => given.flags.push((name, value)),
                Argument::Operand { text, .. } => given.operands.push(text),
            }
        }
        given.operands.extend(call.wrapped.first().map(|word| word.text.as_str()));
        let rest = self.verbs.split(',').find_map(|phrase| after(phrase, &given.operands));
        // Where `-h` names a host it has a value, so it is no call for help.
        rest.is_some_and(|rest| {
            !given.has_bare(HELP) && self.conditions.iter().all(|it| given.meets(it, rest))
        })
    }
}

/// The operands that follow the phrase, if they start with it.
fn after<'a>(phrase: &str, operands: &'a [&'a str]) -> Option<&'a [&'a str]> {
    phrase.split_ascii_whitespace().try_fold(operands, |operands, verb| match operands {
        [] if verb == "$" => Some(operands),
        [first, rest @ ..] if fits(first, verb) => Some(rest),
        _ => None,
    })
}

fn fits(operand: &str, verb: &str) -> bool {
    match (verb.strip_prefix('*'), verb.strip_suffix('*')) {
        (Some(ending), _) => operand.ends_with(ending),
        (_, Some(start)) => operand.starts_with(start),
        _ => operand == verb,
    }
}

fn fits_any(value: &str, patterns: &str) -> bool {
    patterns.split(' ').any(|pattern| fits(value, pattern))
}

impl Given<'_> {
    fn has_bare(&self, flags: &str) -> bool {
        self.flags.iter().any(|(name, value)| value.is_none() && listed(flags, name))
    }

    /// `${NAME:-value}` counts as its default.
    fn values(&self, flags: &str) -> impl Iterator<Item = &str> {
        let given = self.flags.iter().filter(move |(name, _)| listed(flags, name));
        let written = given.filter_map(|(_, value)| *value);
        written
            .map(|value| value.split_once(":-").map_or(value, |(_, it)| it.trim_end_matches('}')))
    }

    fn meets(&self, condition: &Condition, after_verbs: &[&str]) -> bool {
        let mut names = self.flags.iter().map(|(name, _)| name);
        match *condition {
            Condition::With(flags) => self.has_bare(flags),
            Condition::Without(flags) => !names.any(|name| listed(flags, name)),
            Condition::NotOnly(flags) => {
                self.flags.is_empty()
                    || !self.operands.is_empty()
                    || names.any(|name| !listed(flags, name))
            }
            Condition::Has(flags) => names.any(|name| listed(flags, name)),
            Condition::Holds(flags, values) => self.values(flags).any(|it| fits_any(it, values)),
            Condition::Lacks(flags, values) => !self.values(flags).any(|it| fits_any(it, values)),
            Condition::Chooses(flags, values) => {
                self.values(flags).last().is_none_or(|value| fits_any(value, values))
            }
            Condition::Undecided(flags) => {
                self.values(flags).last().is_some_and(|it| it.contains('$'))
            }
            Condition::Unset(variables) => !self.assignments.iter().any(|word| {
                word.text.split_once('=').is_some_and(|(name, _)| listed(variables, name))
            }),
            Condition::NotLast(word) => self.operands.last() != Some(&word),
            Condition::OnlySettingsBut(keys) => after_verbs.iter().all(|text| {
                // A token may end in base64's padding.
                let setting = text.trim_end_matches('=').split_once('=');
                setting.is_some_and(|(key, _)| !listed(keys, key))
            }),
        }
    }
}
