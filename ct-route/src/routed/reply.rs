//! What the window's shell reads after a routed call: its exports, definitions, directory and code.

use super::order::Order;
use anyhow::{Context, Result};
use base::quote::{fish, posix};
use runner::Effects;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A window runs one call at a time, so one file serves them all.
pub fn path_beside(order: &Path) -> PathBuf {
    order.with_file_name("reply")
}

pub struct Reply {
    path: PathBuf,
    is_fish: bool,
}

impl Reply {
    pub fn new(order: &Path, is_fish: bool) -> Reply {
        Reply { path: path_beside(order), is_fish }
    }

    /// The reply ends by passing on our exit code. So one that holds nothing else can stay for the
    /// next call, and is right even if we are killed or stopped.
    pub fn give(&self, code: u8, effects: Option<(&Order, &Effects)>) -> Result<ExitCode> {
        let steps = effects.map(|(order, effects)| self.steps(order, effects)).unwrap_or_default();
        let text = match (steps.is_empty(), self.is_fish) {
            (true, _) => self.passing_on().to_owned() + "\n",
            (false, true) => format!("begin\n{}{steps}return {code}\nend\n", self.resetting()),
            (false, false) => format!("{{\n{}{steps}return {code}\n}}\n", self.resetting()),
        };
        if std::fs::read(&self.path).ok().is_none_or(|present| present != text.as_bytes()) {
            self.write(&text)?;
        }
        Ok(code.into())
    }

    /// Has the shell write `file`, and then run `line`. If the shell has a function among `names`,
    /// the file defines all of its functions for a shell that lacks that one.
    pub fn ask_for_functions(
        &self,
        shell: &Path,
        names: &[String],
        file: &Path,
        line: &str,
    ) -> Result<ExitCode> {
        let is_defined =
            |name: &String| format!(r"\builtin typeset -f -- {} >/dev/null 2>&1", posix(name));
        let any = Vec::from_iter(names.iter().map(is_defined)).join(" || ");
        let require = |name| {
            format!(
                "! {0} || \\builtin echo {1}\n",
                is_defined(name),
                posix(&(is_defined(name) + " &&"))
            )
        };
        self.write(&format!(
            "{{\n{reset}if {same} && {{ {any}; }}; then\n{required}\\builtin echo return; \\builtin typeset -f\nfi >| {file}\n{line}\nreturn\n}}\n",
            reset = self.resetting(),
            same = is_same_kind(shell),
            required = names.iter().map(require).collect::<String>(),
            file = posix(&file.to_string_lossy()),
        ))?;
        Ok(ExitCode::SUCCESS)
    }

    fn write(&self, text: &str) -> Result<()> {
        std::fs::write(&self.path, text)
            .context("the window keeps nothing of this call; make room on its disk")
    }

    fn passing_on(&self) -> &'static str {
        if self.is_fish { "return $status" } else { "return $?" }
    }

    /// The steps may hold credentials, and must not be taken twice.
    fn resetting(&self) -> String {
        let over = if self.is_fish { ">" } else { ">|" };
        format!(
            "echo '{}' {over} {}\n",
            self.passing_on(),
            self.quote(&self.path.to_string_lossy())
        )
    }

    fn quote(&self, text: &str) -> String {
        if self.is_fish { fish(text) } else { posix(text) }
    }

    fn steps(
        &self,
        order: &Order,
        Effects { directory, changes, definitions }: &Effects,
    ) -> String {
        let mut steps = String::new();
        if !definitions.is_empty() && !self.is_fish {
            steps +=
                &format!("if {}; then\n{definitions}fi 2>/dev/null\n", is_same_kind(&order.shell));
        }
        let before = std::env::var("PATH").unwrap_or_default();
        let path =
            (changes.path != Default::default()).then(|| Some(changes.path.applied_to(&before)));
        let variables = changes.variables.iter().map(|(name, value)| (name.as_str(), value));
        for (name, value) in variables.chain(path.iter().map(|path| ("PATH", path))) {
            steps += &match (value, self.is_fish) {
                (Some(value), true) => format!("set -gx {name} {} 2>/dev/null\n", fish(value)),
                (Some(value), false) => format!("export {name}={} 2>/dev/null\n", posix(value)),
                (None, true) => format!("set -eg {name} 2>/dev/null\n"),
                (None, false) => format!("unset -v {name} 2>/dev/null\n"),
            };
        }
        if let Some(directory) = directory.as_ref().filter(|moved| **moved != order.directory) {
            let directory = self.quote(&directory.to_string_lossy());
            // zsh's hooks might ask a question, which would hold the call up.
            steps += &match self.is_fish {
                true => format!("builtin cd {directory} 2>/dev/null\n"),
                false => format!(
                    "if [ -n \"${{ZSH_VERSION-}}\" ]; then builtin cd -q {directory}; else command cd {directory}; fi 2>/dev/null\n"
                ),
            };
        }
        steps
    }
}

/// A condition: the window's shell can read what the call's shell defines, and the other way round.
fn is_same_kind(shell: &Path) -> &'static str {
    if runner::is_zsh(shell) {
        r#"[ -n "${ZSH_VERSION-}" ]"#
    } else {
        r#"[ -n "${BASH_VERSION-}" ]"#
    }
}
