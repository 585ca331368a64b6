//! The variables lent to the agent's command so that no pager or editor opens unasked.

use super::Command;
use super::hints::Hints;
use claude::environment::AGENTS_COMMAND;

/// Each of these outranks its program's configuration.
const PAGERS: [(&str, &str); 9] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("AWS_PAGER", ""),
    ("PSQL_PAGER", "cat"),
    ("SYSTEMD_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("BAT_PAGER", "cat"),
    ("DELTA_PAGER", "cat"),
];

pub fn lent_to(command: &Command) -> Vec<(&'static str, &'static str)> {
    let Hints { asks_for_pager, asks_for_editor, .. } = command.hints();
    let pagers = PAGERS.into_iter().filter(|_| !asks_for_pager);
    pagers
        .chain((!asks_for_editor).then_some(("GIT_EDITOR", "true")))
        .chain([(AGENTS_COMMAND, "1")])
        .collect()
}

pub fn is_lent(name: &str) -> bool {
    name == "GIT_EDITOR" || PAGERS.iter().any(|(lent, _)| *lent == name)
}

/// `NAME=value` words. No value needs quoting.
pub fn as_words(lent: &[(&str, &str)]) -> String {
    lent.iter().map(|(name, value)| format!("{name}={value} ")).collect()
}
