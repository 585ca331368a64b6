//! Changes to exported variables, in a form that another shell can take on.

use base::quote::posix;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;

/// Every shell sets these for itself, or acts on them at its prompt.
const THE_SHELLS_OWN: &str = "_ PWD OLDPWD SHLVL COLUMNS LINES SHELLOPTS BASHOPTS PS0 PS1 PS2 PS4 \
    PROMPT_COMMAND CLAUDE_TERM_LENT";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// Each new value; none if the variable was unset. `PATH` is not among them.
    pub variables: BTreeMap<String, Option<String>>,
    pub path: PathEdit,
    /// From here on, these are to set each directory's variables.
    pub directory_tools: BTreeSet<DirectoryTool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DirectoryTool {
    Direnv,
    Mise,
}

/// Shell text to follow Claude Code's set-up. It reads `file`, which holds [`Changes::script`]s.
pub fn loading(file: &std::path::Path) -> String {
    let word = posix(&file.to_string_lossy());
    let follow_directory = crate::one_line(include_str!("../shell/directory.sh"));
    format!("{{ \\builtin . {word}; {follow_directory}}} 2>/dev/null && ")
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        *self == Changes::default()
    }

    /// Passes over `PATH`, and a name that no other shell could or should take.
    pub fn set(&mut self, name: &OsStr, value: Option<&OsStr>) {
        let Some(name) = name.to_str().filter(|name| is_portable(name) && *name != "PATH") else {
            return;
        };
        // These mean that some variables here are one directory's, and must be taken back in another.
        self.directory_tools.extend(match (name, value) {
            ("DIRENV_DIFF", Some(_)) => Some(DirectoryTool::Direnv),
            ("__MISE_DIFF", Some(_)) => Some(DirectoryTool::Mise),
            _ => None,
        });
        let value = value.map(|value| value.to_string_lossy().into_owned());
        self.variables.insert(name.to_owned(), value);
    }

    /// For bash and zsh.
    pub fn script(&self) -> String {
        let change = |(name, value): (&String, &Option<String>)| match value {
            Some(value) => format!("\\builtin export {name}={}\n", posix(value)),
            None => format!("\\builtin unset -v {name}\n"),
        };
        let tools = self.directory_tools.iter().map(|tool| match tool {
            DirectoryTool::Direnv => "__ct_direnv=1\n".to_owned(),
            DirectoryTool::Mise => "__ct_mise=1\n".to_owned(),
        });
        self.variables.iter().map(change).chain([self.path.script()]).chain(tools).collect()
    }
}

pub(crate) fn is_portable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with("__ct")
        && !THE_SHELLS_OWN.split_whitespace().any(|own| own == name)
}

/// `PATH` is edited and not replaced, since each shell's has entries of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PathEdit {
    pub front: Vec<String>,
    pub back: Vec<String>,
    pub removed: Vec<String>,
}

impl PathEdit {
    pub fn between(before: &str, after: &str) -> PathEdit {
        let (before, after) = (entries(before), entries(after));
        let kept: Vec<_> = before.iter().filter(|entry| after.contains(entry)).collect();
        let old_order: Vec<_> = after.iter().filter(|entry| before.contains(entry)).collect();
        // What follows the last old entry was appended; up to the first that kept its place, prepended.
        let appended = after.iter().rev().take_while(|entry| !before.contains(entry)).count();
        let (body, back) = after.split_at(after.len() - if kept.is_empty() { 0 } else { appended });
        let unmoved = kept.iter().rev().zip(old_order.iter().rev()).take_while(|(a, b)| a == b);
        let settled =
            body.iter().rev().take(unmoved.count()).take_while(|entry| before.contains(entry));
        PathEdit {
            front: body[..body.len() - settled.count()].to_vec(),
            back: back.to_vec(),
            removed: before.iter().filter(|entry| !after.contains(entry)).cloned().collect(),
        }
    }

    /// One edit that does this one and then `later`.
    pub fn then(&self, later: &PathEdit) -> PathEdit {
        let untouched = |entries: &[String]| -> Vec<String> {
            entries.iter().filter(|entry| !later.touches(entry)).cloned().collect()
        };
        PathEdit {
            front: [later.front.clone(), untouched(&self.front)].concat(),
            back: [untouched(&self.back), later.back.clone()].concat(),
            removed: [untouched(&self.removed), later.removed.clone()].concat(),
        }
    }

    /// The part of the edit that `path` still shows.
    pub fn still_in(mut self, path: &str) -> PathEdit {
        let present = entries(path);
        self.front.retain(|entry| present.contains(entry));
        self.back.retain(|entry| present.contains(entry));
        self.removed.retain(|entry| !present.contains(entry));
        self
    }

    pub fn applied_to(&self, path: &str) -> String {
        let mut middle = entries(path);
        middle.retain(|entry| !self.touches(entry));
        [self.front.clone(), middle, self.back.clone()].concat().join(":")
    }

    fn touched(&self) -> impl Iterator<Item = &String> {
        self.front.iter().chain(&self.back).chain(&self.removed)
    }

    fn touches(&self, entry: &String) -> bool {
        self.touched().any(|touched| touched == entry)
    }

    fn script(&self) -> String {
        if self.touched().next().is_none() {
            return String::new();
        }
        // Doubled colons let one replacement take out neighbours that are equal.
        let remove =
            |entry| format!("__ct={}; PATH=${{PATH//\"$__ct\"/}}; ", posix(&format!(":{entry}:")));
        let (front, back) = (posix(&self.front.join(":")), posix(&self.back.join(":")));
        format!(
            "PATH=:${{PATH//:/::}}:; {}PATH=${{PATH//::/:}}; PATH={front}${{PATH:-:}}{back}; \
             PATH=${{PATH#:}}; PATH=${{PATH%:}}; \\builtin unset __ct\n",
            self.touched().map(remove).collect::<String>()
        )
    }
}

fn entries(path: &str) -> Vec<String> {
    path.split(':').filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::PathEdit;
    use std::process::Command;

    #[test]
    fn a_path_edit_carries_over_to_another_path() {
        for (before, after, other, wanted) in [
            ("/a:/b", "/v:/a:/b", "/x:/a", "/v:/x:/a"),
            ("/a:/b", "/a:/b:/z", "/x:/a", "/x:/a:/z"),
            ("/v:/a", "/a", "/x:/v:/v:/a", "/x:/a"),
            ("/a:/n18:/b", "/a:/n20:/b", "/x:/n18:/b", "/a:/n20:/x:/b"),
            ("/a:/b", "/b:/a", "/a:/x:/b", "/b:/a:/x"),
            ("/a", "/it's *:/a", "/a", "/it's *:/a"),
            ("/a", "/v", "/a", "/v"),
        ] {
            let edit = PathEdit::between(before, after);
            assert_eq!(edit.applied_to(before), after);
            assert_eq!(edit.applied_to(other), wanted);
            for shell in ["bash", "zsh"] {
                let script = format!("PATH=$1\n{}printf %s \"$PATH\"", edit.script());
                let mut shell = Command::new(base::program::find(shell).unwrap());
                let printed = shell.env_clear().args(["-fc", &script, "sh", other]).output();
                assert_eq!(String::from_utf8(printed.unwrap().stdout).unwrap(), wanted);
            }
        }
    }

    #[test]
    fn two_edits_make_one() {
        let (first, second) =
            (PathEdit::between("/a", "/v:/a"), PathEdit::between("/v:/a", "/w:/a"));
        assert_eq!(first.then(&second).applied_to("/x:/v"), "/w:/x");
    }
}
