//! The variables lent to the agent's command so that no pager or editor opens unasked.

use super::Command;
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
    let (mut pager, mut editor) = (false, false);
    for words in command.rough_calls() {
        pager |= asks_for_pager(&words);
        editor |= asks_for_editor(&words);
    }
    let pagers = PAGERS.into_iter().filter(|_| !pager);
    pagers
        .chain((!editor).then_some(("GIT_EDITOR", "true")))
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

/// Whether a word sets one of `names` to a program that takes the terminal.
fn chooses(words: &[&str], names: impl Fn(&str) -> bool) -> bool {
    // An exported choice is for the person's commands too, and must not open in the agent's.
    words.first() != Some(&"export")
        && words.iter().filter_map(|word| word.split_once('=')).any(|(name, value)| {
            names(name)
                && !matches!(value.trim_matches(['"', '\'']), "" | "cat" | "true" | "false" | ":")
        })
}

fn after_git<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    words.iter().position(|word| *word == "git").map_or(&[], |git| &words[git + 1..])
}

fn asks_for_pager(words: &[&str]) -> bool {
    matches!(after_git(words).first(), Some(&("-p" | "--paginate")))
        || chooses(words, |name| {
            matches!(name, "PAGER" | "core.pager") || name.starts_with("pager.")
        })
}

fn asks_for_editor(words: &[&str]) -> bool {
    let git = after_git(words);
    let has = |wanted: &[&str]| git.iter().any(|word| wanted.contains(word));
    let scripted = words.iter().any(|word| {
        word.starts_with("GIT_SEQUENCE_EDITOR=") || word.starts_with("sequence.editor=")
    });
    has(&["--edit", "--edit-todo", "--edit-description"])
        || (has(&["-e"]) && has(&["commit", "merge", "tag", "revert", "cherry-pick", "config"]))
        || (has(&["rebase"]) && has(&["-i", "--interactive"]) && !scripted)
        || (!git.is_empty()
            && chooses(words, |name| matches!(name, "EDITOR" | "VISUAL" | "core.editor")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lends(text: &str, name: &str) -> bool {
        lent_to(&Command::new(text.to_owned()).unwrap()).iter().any(|(lent, _)| *lent == name)
    }

    #[test]
    fn a_pager_opens_only_when_the_command_asks() {
        for text in ["git log -p", "PAGER=cat git log", "export PAGER=less; git log"] {
            assert!(lends(text, "GIT_PAGER"), "{text}");
        }
        for text in ["git -p log", "PAGER=less man ls", "git -c core.pager=less log"] {
            assert!(!lends(text, "GIT_PAGER"), "{text}");
        }
    }

    #[test]
    fn an_editor_opens_only_when_the_command_asks() {
        for text in
            ["git rebase --continue", "git grep -e x", "GIT_SEQUENCE_EDITOR=: git rebase -i x"]
        {
            assert!(lends(text, "GIT_EDITOR"), "{text}");
        }
        for text in ["git rebase -i HEAD~2", "git commit -e", "EDITOR=vi git commit"] {
            assert!(!lends(text, "GIT_EDITOR"), "{text}");
        }
    }
}
