//! Says whether a command needs a person, a lasting shell, or neither. The hook and the watcher
//! both ask here, so they agree.
//!
//! ```text
//! cd infra && aws sso login    →    Verdict::Handoff
//! ```
//!
//! [`Gate::judge`] has the `syntax` crate list each call that the command may run, and looks each up
//! in the `table`. `rule` says what a row of that means. The user's patterns come last.

mod rule;
mod table;
mod verdict;

pub use rule::Need;
pub use verdict::{Cause, Elevation, Kind, Verdict};

use anyhow::Result;
use config::{Config, Spanned};
use regex_lite::Regex;
use rule::Rule;
use syntax::options::listed;
use syntax::{Call, routed};
use table::rules;

/// After one of these, an activated environment has still served nothing. `$_` is what
/// `eval` is given by a substitution.
const USE_NO_ENVIRONMENT: &str = "$_ : . [ cd clear echo eval exit export false hash ls popd printf pushd pwd set source test true unset";

/// The built-in rules and the user's changes to them. The default has no changes.
#[derive(Default)]
pub struct Gate {
    allow: Vec<Pattern>,
    deny: Vec<Pattern>,
    off: Vec<&'static str>,
}

struct Pattern {
    written: String,
    regex: Regex,
}

/// The names that `off` takes.
pub fn rule_names() -> Vec<&'static str> {
    let mut names: Vec<_> = rules().map(|rule| rule.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether the command gives a program its answers on stdin, as `yes '' | ssh-keygen` does. Such a
/// program reads them only while it has no controlling terminal to ask on.
pub fn answers_on_stdin(command: &str) -> bool {
    let mut found = false;
    if command.contains(['|', '<']) {
        // The calls that were read before an error still count.
        let _ = syntax::calls(command, |call| {
            found |=
                call.is_given_input && rules().any(|rule| rule.reads_stdin && rule.matches(call));
        });
    }
    found
}

impl Gate {
    /// Reads the user's config file. If that is broken, nothing may be handed off.
    pub fn load() -> Result<Gate> {
        Gate::new(&Config::load()?)
    }

    pub fn new(config: &Config) -> Result<Gate> {
        let config::Gate { allow, deny, off } = &config.settings.gate;
        let compile = |written: &Spanned<String>, regex: &str| {
            let regex = Regex::new(regex).map_err(|error| {
                config.reject(written, format_args!("bad regular expression: {error}"))
            })?;
            Ok(Pattern { written: written.get_ref().clone(), regex })
        };
        let anywhere = |written: &Spanned<String>| compile(written, written.get_ref());
        // Checked alone first: `a)|(b` would be valid once wrapped, and no longer anchored.
        let whole = |written| anywhere(written).and(compile(written, &format!("^(?:{written})$")));
        let known = |name: &Spanned<String>| {
            let rule = rules().find(|rule| rule.name == name.get_ref());
            rule.map(|rule| rule.name).ok_or_else(|| {
                let names = rule_names().join(", ");
                config.reject(name, format_args!("no rule is named `{name}` (there are {names})"))
            })
        };
        Ok(Gate {
            allow: allow.iter().map(whole).collect::<Result<_>>()?,
            deny: deny.iter().map(anywhere).collect::<Result<_>>()?,
            off: off.iter().map(known).collect::<Result<_>>()?,
        })
    }

    /// Judges a command. Give it the CMD of a `ct-use NAME && CMD`.
    pub fn judge(&self, command: &str) -> Verdict {
        // A rewrite drops leading comments, and the watcher must reach the same verdict.
        let command = routed::without_leading_comments(command);
        if command.len() > syntax::MAX_BYTES {
            return Verdict::Unreadable(syntax::Unreadable::TooLarge);
        }
        let trimmed = command.trim_ascii_end();
        let mut causes = Vec::new();
        // The last activation, until a call makes use of it.
        let mut activation = None;
        let mut denied = self.denying(trimmed);
        let read = syntax::calls(command, |call| {
            match self.rule_for(call) {
                Some(rule) if rule.need != Need::Activation => {
                    activation = None;
                    causes.push(Cause::new(rule, call));
                }
                Some(rule) if !call.in_child_shell => activation = Some(Cause::new(rule, call)),
                _ if listed(USE_NO_ENVIRONMENT, call.program) => {}
                _ => activation = None,
            }
            if denied.is_none() && !self.deny.is_empty() {
                denied = self.denying(&verdict::spelled_out(call));
            }
        });
        if let Err(why) = read {
            return Verdict::Unreadable(why);
        }
        if let Some(pattern) = denied {
            return Verdict::Denied { pattern: pattern.written.clone() };
        }
        if let Some(pattern) = self.allow.iter().find(|pattern| pattern.regex.is_match(trimmed)) {
            causes.push(Cause::allowed(&pattern.written, trimmed));
        }
        let (shells, persons): (Vec<_>, _) = causes
            .into_iter()
            .chain(activation)
            .partition(|cause| matches!(cause.need, Need::Shell | Need::Activation | Need::Undo));
        match shells.into_iter().min_by_key(|cause| cause.need == Need::Undo) {
            _ if !persons.is_empty() => Verdict::Handoff(persons),
            Some(cause) if cause.need == Need::Undo => Verdict::Undo(cause),
            Some(cause) => Verdict::Window(cause),
            None => Verdict::Pass,
        }
    }

    fn rule_for(&self, call: &Call) -> Option<&'static Rule> {
        let is_answered = |rule: &Rule| rule.reads_stdin && call.is_given_input;
        rules()
            .find(|rule| rule.matches(call) && !is_answered(rule) && !self.off.contains(&rule.name))
    }

    fn denying(&self, text: &str) -> Option<&Pattern> {
        self.deny.iter().find(|pattern| pattern.regex.is_match(text))
    }
}
