//! Assignments that Claude Code lets through as harmless, because its own shell ends with the call.
//! A window's shell lives on, and would run or obey what they hold. It hides them from its prompt
//! hooks; those that act even so are refused here.

use anyhow::{Result, bail, ensure};
use claude::environment::AGENTS_COMMAND;
use std::collections::BTreeSet;

/// The shell evaluates these by itself, or looks commands up in them.
const HOOKS: &str = "PS0 PS1 PS2 PS3 PS4 PROMPT PROMPT2 PROMPT3 PROMPT4 prompt RPROMPT RPROMPT2 RPS1 RPS2 SPROMPT \
    PROMPT_EOL_MARK MAILPATH mailpath BASH_ALIASES BASH_CMDS aliases galiases saliases functions commands \
    fpath FPATH path module_path NULLCMD READNULLCMD HISTFILE HISTFILESIZE HISTSIZE SAVEHIST \
    TMOUT FCEDIT IFS CDPATH cdpath";
const HOOK_STARTS: [&str; 6] =
    ["__ct", "CLAUDE_TERM_", "__bp_", "_p9k_", "POWERLEVEL9K_", "ZSH_THEME_"];
const HOOK_ENDS: [&str; 2] = ["PROMPT_COMMAND", "_functions"];

fn is_hook(name: &str) -> bool {
    HOOKS.split(' ').any(|hook| hook == name)
        || HOOK_STARTS.iter().any(|start| name.starts_with(start))
        || HOOK_ENDS.iter().any(|end| name.ends_with(end))
}

/// The names that a command may assign. `is_exported` tells those that programs would get a new
/// value of.
pub fn if_harmless(
    command: &str,
    shell_is_zsh: bool,
    is_exported: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    ensure!(
        !(command.contains("unset") && command.contains(AGENTS_COMMAND)),
        "nothing was run: {AGENTS_COMMAND} tells the tools that the agent is calling; leave it set"
    );
    let signs = ["=", "for", "read", "print", "select", "mapfile", "getopts"];
    if !signs.iter().any(|sign| command.contains(sign)) {
        return Ok(Vec::new());
    }
    let is_identifier = |c: char| c.is_alphanumeric() || c == '_';
    // In text that cannot be parsed, any name that is followed by `=` may be assigned.
    let assigned = syntax::assigned(command).unwrap_or_else(|_| {
        let names = command.match_indices('=').filter_map(|(at, _)| {
            command[..at].trim_end_matches('+').rsplit(|c| !is_identifier(c)).next()
        });
        names.map(str::to_owned).collect()
    });
    // `${NAME:=…}` assigns from within any word.
    let defaulted = command.split("${").skip(1).filter_map(|rest| {
        let end = rest.find(|c| !is_identifier(c))?;
        rest[end..].trim_start_matches(':').starts_with('=').then(|| rest[..end].to_owned())
    });
    let is_variable = |name: &String| {
        name.starts_with(|c: char| !c.is_numeric())
            && name.chars().all(is_identifier)
            && (shell_is_zsh || name.is_ascii())
            && name != "_"
    };
    let names: BTreeSet<_> = assigned.into_iter().chain(defaulted).filter(is_variable).collect();
    let (judged, mut unjudged) = (exported_by(command), Vec::new());
    for name in names {
        // zsh's are in lower case, where bash has only the script's own variables.
        let is_bashs_own = !shell_is_zsh
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && !name.ends_with("_functions");
        if is_hook(&name) && !is_bashs_own {
            bail!(
                "nothing was run: the window's shell would later act on {name}, which no permission rule has \
                 judged; use another name, or make the call without `ct-use NAME &&`"
            );
        }
        if judged.contains(&name) {
            continue;
        }
        if is_exported(&name) {
            bail!(
                "nothing was run: {name} is exported, so assigning it would change later commands unjudged; \
                 write `export {name}=…`, or put the assignment in front of a command"
            );
        }
        unjudged.push(name);
    }
    Ok(unjudged)
}

/// In `NAME=$(…); export NAME`, Claude Code has judged the `export`.
fn exported_by(command: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if command.contains("export") {
        let _ = syntax::calls(command, |call| {
            if call.source.trim_start().starts_with("export") && !call.in_child_shell {
                names.extend(call.arguments.iter().map(|word| word.text.clone()));
            }
        });
    }
    names
}

#[cfg(test)]
mod tests {
    fn is_refused(command: &str) -> bool {
        super::if_harmless(command, false, |name| name == "PATH").is_err()
    }

    #[test]
    fn only_lasting_assignments_to_live_variables_are_refused() {
        for command in [
            "PROMPT_COMMAND='touch x'",
            "true; { A=1 PS1+=x; }",
            "__ct_undo=x",
            "PROMPT_COMMAND[3]=x",
            "for PS1 in x; do :; done",
            "read PS1 < file",
            "printf -v PS1 %s x",
            "echo ${PS0:=x}",
            "PATH=/x",
            "PATH=/x; echo export PATH",
            "TMOUT=1",
            "unset CLAUDE_TERM_AGENT; ct-read w --raw",
        ] {
            assert!(is_refused(command), "{command}");
        }
        for command in [
            "A=1; path=x",
            "PATH=/x make",
            "export PATH=/x",
            "PATH=$(a); export PATH",
            "IFS= read -r line",
            "cat <<E\nPS1=x\nE",
            "grep PS1= f",
        ] {
            assert!(!is_refused(command), "{command}");
        }
    }
}
