//! What a command's text tells about how to run it. Nothing that must be right depends on it.

use syntax::options::{Argument, Options};
use syntax::{Call, Word};

/// Of a text that cannot be read whole.
const MOST_PIECES: usize = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub sets_errexit: bool,
    pub lists_jobs: bool,
    pub asks_for_pager: bool,
    pub asks_for_editor: bool,
}

impl Hints {
    pub fn of(text: &str) -> Hints {
        let mut hints = Hints::default();
        let may_matter = ["set", "jobs", "git", "PAGER"].iter().any(|sign| text.contains(sign));
        if may_matter && syntax::calls(text, |call| hints.note(call)).is_err() {
            // Much of fish's and zsh's syntax is not bash's, but their simple commands are.
            for piece in text.split([';', '&', '|', '\n', '(', ')']).take(MOST_PIECES) {
                let _ = syntax::calls(piece, |call| hints.note(call));
            }
        }
        hints
    }

    fn note(&mut self, call: &Call) {
        let arguments = texts(call.arguments);
        match call.program {
            "set" if !call.in_child_shell => self.sets_errexit |= is_errexit(&arguments),
            "jobs" => self.lists_jobs = true,
            "env" => self.note_choices(&arguments, texts(call.wrapped).contains(&"git")),
            "git" => self.note_git(call),
            _ => self.note_choices(&texts(call.assignments), false),
        }
    }

    fn note_git(&mut self, call: &Call) {
        let has = |wanted: &[&str]| call.arguments.iter().any(|word| wanted.contains(&&*word.text));
        let mut settings = texts(call.assignments);
        // git's own options end at its verb.
        for argument in Options::with_value("-c -C").read(call.arguments) {
            let Argument::Flag { name, value } = argument else { break };
            match name.as_str() {
                "-c" => settings.extend(value),
                "-p" | "--paginate" => self.asks_for_pager = true,
                _ => {}
            }
        }
        self.note_choices(&settings, true);
        let scripted = settings.iter().any(|setting| {
            setting.starts_with("GIT_SEQUENCE_EDITOR=") || setting.starts_with("sequence.editor=")
        });
        self.asks_for_editor |= has(&["--edit", "--edit-todo", "--edit-description"])
            || (has(&["-e", "-em", "-ae", "-aem"])
                && has(&["commit", "merge", "tag", "revert", "cherry-pick", "config"]))
            || (has(&["rebase"]) && has(&["-i", "--interactive"]) && !scripted);
    }

    /// `NAME=value` settings for one program. An exported one is for the person's commands too,
    /// and must not open in the agent's.
    fn note_choices(&mut self, settings: &[&str], for_git: bool) {
        for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
            if !matches!(value, "" | "cat" | "true" | "false" | "no" | "off" | "0" | ":") {
                self.asks_for_pager |=
                    matches!(name, "PAGER" | "core.pager") || name.starts_with("pager.");
                self.asks_for_editor |=
                    for_git && matches!(name, "EDITOR" | "VISUAL" | "core.editor");
            }
        }
    }
}

fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

fn is_errexit(arguments: &[&str]) -> bool {
    let options = arguments.split(|word| *word == "--").next().unwrap_or_default();
    options.iter().any(|word| word.starts_with('-') && word.contains('e'))
        || options.windows(2).any(|pair| pair[0].starts_with('-') && pair[1] == "errexit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn holds(hint: fn(Hints) -> bool, wanted: bool, texts: &[&str]) {
        for text in texts {
            assert_eq!(hint(Hints::of(text)), wanted, "{text}");
        }
    }

    #[test]
    fn errexit_counts_only_where_this_shell_would_set_it() {
        let errexit = |hints: Hints| hints.sets_errexit;
        holds(errexit, true, &["set\t-e; a", "a\nset -euo pipefail", "set -o errexit"]);
        holds(errexit, false, &["set +e; echo set -e; set -x", "set +o errexit", "set -- -e"]);
        holds(errexit, false, &["cat >f <<E\nset -e\nE", "bash -c 'a; set -e'", "echo '; set -e'"]);
    }

    #[test]
    fn a_pager_opens_only_when_the_command_asks() {
        let pager = |hints: Hints| hints.asks_for_pager;
        holds(pager, true, &["git -C . -p log", "PAGER=less man ls", "git -c core.pager=less log"]);
        holds(pager, true, &["A='1 2' PAGER='less -S' man ls", "env PAGER=less man ls"]);
        holds(pager, false, &["git log -p", "PAGER=cat git log", "export PAGER=less; git log"]);
        holds(pager, false, &["git log --grep PAGER=less", "git config core.pager=less"]);
    }

    #[test]
    fn an_editor_opens_only_when_the_command_asks() {
        let editor = |hints: Hints| hints.asks_for_editor;
        holds(editor, true, &["git rebase -i HEAD~2", "git commit -em x", "EDITOR=vi git commit"]);
        holds(editor, true, &["git rebase -i (git merge-base a b)", "env EDITOR=vi git commit"]);
        holds(editor, false, &["git rebase --continue", "git grep -e x", "echo git commit -e"]);
        holds(editor, false, &["GIT_SEQUENCE_EDITOR='sed -i 1d' git rebase -i x"]);
        holds(editor, false, &["git commit -m 'Add -e; see git rebase -i' && git revert HEAD"]);
    }
}
