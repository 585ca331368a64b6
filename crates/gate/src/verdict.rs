//! What the gate says of a command, and why.

use crate::rule::{Need, Rule};
use std::fmt;
use syntax::{Call, Unreadable, Word};

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Every call that needs the person, in order; at least one.
    Handoff(Vec<Cause>),
    /// The first call that needs a lasting shell.
    Window(Cause),
    /// It passes, unless the session has variables for it to take back.
    Undo(Cause),
    Pass,
    /// A deny pattern matches, so the command is never handed off.
    Denied {
        pattern: String,
    },
    Unreadable(Unreadable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Handoff,
    Window,
    Pass,
}

#[derive(Debug, PartialEq)]
pub struct Cause {
    /// The simple command as written, cut to one short line.
    pub call: String,
    /// The rule's name, or the user's allow pattern.
    pub rule: String,
    pub need: Need,
    pub elevation: Option<Elevation>,
}

#[derive(Debug, PartialEq)]
pub enum Elevation {
    /// `options` are all the words before the command, which is empty in `sudo -v`.
    Sudo {
        options: Vec<Word>,
        command: Vec<Word>,
    },
    Su,
}

const LONGEST_CALL: usize = 200;

impl Verdict {
    pub fn kind(&self) -> Kind {
        match self {
            Verdict::Handoff(_) => Kind::Handoff,
            Verdict::Window(_) => Kind::Window,
            Verdict::Pass | Verdict::Undo(_) | Verdict::Denied { .. } | Verdict::Unreadable(_) => {
                Kind::Pass
            }
        }
    }

    /// The call to name: one that is sure to need the person, if there is one.
    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Verdict::Handoff(causes) => causes.iter().min_by_key(|cause| cause.may_need_nobody()),
            Verdict::Window(cause) | Verdict::Undo(cause) => Some(cause),
            _ => None,
        }
    }
}

impl Cause {
    pub(crate) fn new(rule: &Rule, call: &Call) -> Cause {
        let elevation = match rule.need {
            Need::Sudo => {
                let mut options = call.arguments.to_vec();
                if call.program == "sudoedit" {
                    options.insert(0, Word::literal("-e"));
                }
                Some(Elevation::Sudo { options, command: call.wrapped.to_vec() })
            }
            Need::Su => Some(Elevation::Su),
            _ => None,
        };
        // In a function, `"$@"` would name nothing.
        let named = call.source.contains(call.program);
        let call = if named { one_line(call.source) } else { one_line(&spelled_out(call)) };
        Cause { call, rule: rule.name.to_owned(), need: rule.need, elevation }
    }

    /// Only trying it shows whether a sudo asks for a password.
    pub fn may_need_nobody(&self) -> bool {
        self.need == Need::Sudo
    }

    pub(crate) fn allowed(pattern: &str, command: &str) -> Cause {
        let (call, rule) = (one_line(command), pattern.to_owned());
        Cause { call, rule, need: Need::Allowed, elevation: None }
    }
}

/// A call's words without quotes, folder or redirects, one space apart.
pub(crate) fn spelled_out(call: &Call) -> String {
    let words = call.arguments.iter().chain(call.wrapped);
    words.fold(call.program.to_owned(), |line, word| line + " " + &word.text)
}

fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_CALL)];
    let lines: Vec<_> = kept.lines().map(|line| line.trim_end_matches('\\').trim()).collect();
    lines.join(" ") + if kept.len() < text.len() { "…" } else { "" }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Kind::Handoff => "handoff",
            Kind::Window => "window",
            Kind::Pass => "pass",
        })
    }
}

/// The reason, in one line.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.cause()) {
            (_, Some(cause)) => cause.fmt(f),
            (Verdict::Denied { pattern }, _) => {
                write!(f, "the deny pattern `{pattern}` keeps it from being handed off")
            }
            (Verdict::Unreadable(why), _) => why.fmt(f),
            _ => f.write_str("no call in it needs a person or a lasting shell"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Cause { call, rule, .. } = self;
        match self.need {
            Need::Login => write!(f, "`{call}` needs a person to log in"),
            Need::Secret => write!(f, "`{call}` asks a person for a password or passphrase"),
            Need::Sudo | Need::Su => write!(f, "`{call}` may ask a person for a password"),
            Need::Shell | Need::Activation => write!(f, "`{call}` needs a shell that lasts"),
            Need::Undo => write!(f, "`{call}` takes back what a lasting shell may have set"),
            Need::Allowed => write!(f, "`{call}` matches the allow pattern `{rule}`"),
        }
    }
}
