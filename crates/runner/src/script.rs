//! The shell text around a command that runs on a terminal which the person sees.

use crate::{Outline, is_zsh, one_line};
use base::quote::posix;
use std::path::Path;

pub struct Script<'a> {
    /// bash or zsh.
    pub shell: &'a Path,
    /// Claude Code's set-up, which ends in `&& `. Empty for a command that is not Claude Code's.
    pub setup: &'a str,
    pub command: &'a str,
    /// Variables for this command alone.
    pub lent: &'a [(&'a str, &'a str)],
    pub umask: u32,
    /// A private file, where the shell writes what [`crate::Effects::read`] reads.
    pub report: &'a Path,
}

impl Script<'_> {
    /// The shell's arguments. Its stdin, stdout and stderr are to be the terminal.
    pub fn arguments(&self) -> Vec<String> {
        let outline = Outline::of(self.command);
        // Claude Code's bash has job control. But then `CMD &` keeps the terminal as its stdin, and
        // a server is stopped at the next key. So it is on only for a command that uses it.
        let (state, options) = match (is_zsh(self.shell), outline.controls_jobs) {
            (true, _) => (include_str!("../shell/state.zsh"), ":"),
            (false, true) => (include_str!("../shell/state.bash"), BASH_OPTIONS),
            (false, false) => (include_str!("../shell/state.bash"), BASH_OPTIONS_WITHOUT_JOBS),
        };
        let report = posix(&self.report.to_string_lossy());
        let lend =
            |(name, value): &(&str, &str)| format!(r"\builtin export {name}={}; ", posix(value));
        // As in the wrapper: `set -e` does not act before `&&`, and a directory that is gone fails.
        let then = if self.setup.is_empty() { "" } else { " && pwd -P >/dev/null" };
        // Without a trap, a shell goes on after a program that catches Ctrl-C. With job control that
        // key does not reach the shell, and a trap would only change its exit code.
        let has_jobs = outline.controls_jobs && !is_zsh(self.shell);
        let on_interrupt = if has_jobs { "" } else { r"\builtin trap 'exit 130' INT; " };
        let (before_exec, first) = reporting_exec(is_zsh(self.shell), &outline, &report);
        // The trap reports after an `exit`, and the last line after a command that set its own trap.
        let line = format!(
            "{state}__ct_finish() {{ \\builtin set +eux; {{ [ -z \"$__ct_keeps\" ] || __ct_state; __ct_keeps=; \
             [ \"$1\" != 0 ] || {{ \\builtin printf 'directory\\0'; \\builtin pwd -P; \\builtin printf '\\0'; }}; \
             }} >>{report}; }}; \\builtin umask {umask:03o}; {setup}{options}; {lent}{exit}__ct_keeps=; \
             if {{ {keeps}; }} >/dev/null 2>&1; then __ct_keeps=1; {{ __ct_state >>{report}; }} 2>/dev/null; fi; \
             \\builtin trap '{{ __ct_finish; }} 2>/dev/null' EXIT; {on_interrupt}{before_exec}\
             eval {command}{then}; \
             {{ __ct_code=$?; __ct_finish $__ct_code; }} 2>/dev/null; \\builtin exit $__ct_code",
            state = one_line(state),
            umask = self.umask,
            setup = self.setup,
            lent = self.lent.iter().map(lend).collect::<String>(),
            exit = if outline.programs.contains("trap") { REPORTING_EXIT } else { "" },
            keeps = may_keep_state(&outline),
            // A leading `-` would be an option of eval's.
            command = posix(&format!("{first} {}", self.command)),
        );
        vec!["-c".to_owned(), line]
    }
}

/// The command's own trap may replace ours.
const REPORTING_EXIT: &str = r#"function exit { { __ct_code=${1-$?}; [ "${BASH_SUBSHELL-$ZSH_SUBSHELL}" != 0 ] || __ct_finish; } 2>/dev/null; \builtin exit "$__ct_code"; }; "#;
/// On a terminal, bash would overwrite a script's `LINES` after each program.
const BASH_OPTIONS: &str = r"\builtin shopt -u checkwinsize";
const BASH_OPTIONS_WITHOUT_JOBS: &str = r"\builtin shopt -u checkwinsize; \builtin set +m";

/// No trap runs when `exec` replaces the shell, so the state is reported just before it. Gives code
/// for before the command, and for its start. A function could not stand in for `exec >log`.
fn reporting_exec(is_zsh: bool, outline: &Outline, report: &str) -> (String, &'static str) {
    let function = format!(
        r#"__ct_exec() {{ [ -z "$__ct_keeps" ] || [ "${{ZSH_SUBSHELL-0}}" -gt 2 ] || __ct_state >>{report} || :; }}; "#
    );
    match (outline.programs.contains("exec"), is_zsh) {
        (true, false) => {
            let trap =
                r#"{ case " $BASH_COMMAND" in *" exec "*) __ct_exec "$_";; esac; } 2>/dev/null"#;
            (format!(r"{function}\builtin trap '{trap}' DEBUG; "), "")
        }
        // zsh's DEBUG trap does not run within `a && exec b`. The alias is gone once the text has
        // been parsed, but would stay in a function. It runs two subshells deep.
        (true, true) if !outline.defines_function => (
            function + r"\builtin alias exec='_=$(__ct_exec 2>/dev/null) exec'; ",
            r"\builtin unalias exec;",
        ),
        _ => Default::default(),
    }
}

/// A condition. Listing the shell's state takes milliseconds, so most commands go without.
fn may_keep_state(outline: &Outline) -> String {
    if outline.keeps_state {
        return ":".to_owned();
    }
    let is_defined = |name: &String| {
        format!(r"\builtin typeset -f -- {0} || \builtin alias -- {0} || ", posix(name))
    };
    let names = outline.programs.iter().filter(|name| !name.contains('=') && *name != "exit");
    names.map(is_defined).chain([r"\builtin false".to_owned()]).collect()
}
