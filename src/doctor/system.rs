//! Checks the programs around claude-term.

use super::Finding;
use anyhow::{Context, Result};
use base::program;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use windows::shell::Dialect;

/// The release whose internals the tests have checked.
const TESTED: &str = "2.1.358";

/// The shell of a Bash call: the user's own if that is bash or zsh.
pub fn claudes_shell() -> Result<PathBuf> {
    let wanted = ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().filter_map(|name| env::var(name).ok());
    let usable =
        wanted.filter(|shell| matches!(Dialect::of(shell), Some(Dialect::Bash | Dialect::Zsh)));
    let mut shells = usable.chain(["zsh", "bash"].map(String::from));
    shells
        .find_map(program::find)
        .context("Claude Code runs its calls in bash or zsh, and neither is on PATH; install one")
}

pub fn shell() -> Result<Vec<Finding>> {
    let routed = claudes_shell()?;
    let own = match env::var_os("SHELL").filter(|shell| !shell.is_empty()) {
        None => routed.clone(),
        Some(shell) => program::find(&shell).with_context(|| {
            format!("SHELL names {}, which is no program; set it to your shell", shell.display())
        })?,
    };
    let others = if own == routed {
        String::new()
    } else {
        format!(", and {} for routed calls", routed.display())
    };
    Ok(vec![Finding::Fine(format!("{}{others}", own.display()))])
}

pub fn claude_code() -> Finding {
    let Ok(asked) = Command::new("claude").arg("--version").stdin(Stdio::null()).output() else {
        return Finding::Note("`claude` is not on PATH; claude-tmux needs it there".to_owned());
    };
    match String::from_utf8_lossy(&asked.stdout).split_whitespace().next().unwrap_or("unknown") {
        TESTED => Finding::Fine(TESTED.to_owned()),
        version => Finding::Note(format!(
            "version {version}, while claude-term is tested with {TESTED}; if routed calls are \
             refused, update claude-term, or run `claude-term off`"
        )),
    }
}

pub fn path(root: &Path) -> Finding {
    match program::find("ct-run") {
        Some(found) => Finding::Fine(format!("has {}", found.display())),
        None => {
            let bin = root.join("bin");
            let fix = match install::dotfiles::path_offer(&bin) {
                Some(offer) => format!("`claude-term install` offers to put this line {offer}"),
                None => format!("open a new terminal, or put {} on your PATH", bin.display()),
            };
            Finding::Note(format!("the agent has the tools, but your shell does not; {fix}"))
        }
    }
}
