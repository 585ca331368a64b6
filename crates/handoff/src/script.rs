//! The shell text around a command, and what it reports back: its directory and its exports.
//! The reports go through a pipe, because an export may be a credential.

use crate::protocol::{Effects, Job};
use anyhow::{Result, ensure};
use base::{exports, quote};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use windows::shell::Dialect;

const OURS: &str = "__handoff_";

/// One report: the directory, a newline, a NUL, `env -0`, and one more NUL.
const REPORT: &str = r"{ \builtin pwd -P; \builtin printf '\0'; /usr/bin/env -0; \builtin printf '\0'; } >&$__handoff_fd";

/// Linux's limit on one argument, less room for the variables that are lent.
const LONGEST: usize = (128 << 10) - 512;

pub fn require_fit(job: &Job) -> Result<()> {
    ensure!(
        around(job, "").len() <= LONGEST,
        "the command is too long: a shell takes 128 KiB, with its quoting; keep its data in a file"
    );
    Ok(())
}

/// The pipe arrives as stdin, and the terminal as stdout.
pub fn around(job: &Job, lent: &str) -> String {
    let move_pipe = match Dialect::of(&job.shell.program.to_string_lossy()) {
        Some(Dialect::Zsh) => "exec {__handoff_fd}>&0 0<&1",
        // bash 3.2 cannot pick a descriptor, and scripts use the low ones.
        _ => "exec 187>&0 0<&1; __handoff_fd=187",
    };
    let preamble = match job.shell.preamble.as_str() {
        "" => String::new(),
        text => format!("eval {}; ", quote::posix(text)),
    };
    let lend = if lent.is_empty() { String::new() } else { format!(r"\builtin export {lent}; ") };
    // The trap reports after an `exit`, and the last line after a command that set its own trap.
    let last = format!(r#"{{ [[ -n ${{__handoff_code-}} ]] || {REPORT}; }} 2>/dev/null"#);
    // Without a trap on INT, a shell goes on after a program that catches Ctrl-C.
    format!(
        "{move_pipe}; umask {umask:03o}; {preamble}{lend}{REPORT}; \
         \\builtin trap {last} EXIT; \\builtin trap 'exit 130' INT; \\builtin eval {command}; \
         {{ __handoff_code=$?; \\builtin set +x; {REPORT}; }} 2>/dev/null; \
         \\builtin exit $__handoff_code",
        umask = job.umask,
        last = quote::posix(&last),
        // A leading `-` would be an option of eval's.
        command = quote::posix(&format!(" {}", job.command)),
    )
}

/// Where the command ended, and what it exported. Nothing unless it reported before and after.
pub fn read_reports(mut bytes: &[u8]) -> Effects {
    let mut reports = Vec::new();
    while let Some(end) = bytes.windows(2).position(|pair| pair == b"\0\0") {
        let report = &bytes[..end];
        let newline = report.windows(2).position(|pair| pair == b"\n\0");
        reports.push(newline.map_or((&[][..], report), |at| (&report[..at], &report[at + 2..])));
        bytes = &bytes[end + 2..];
    }
    let [(_, before), .., (directory, after)] = reports[..] else { return Default::default() };
    let mut exports = exports::between(before, after);
    // `set -a` exports ours too.
    exports.retain(|name, _| !name.as_encoded_bytes().starts_with(OURS.as_bytes()));
    let path = before.split(|&byte| byte == 0).find_map(|pair| pair.strip_prefix(b"PATH="));
    Effects {
        directory: (!directory.is_empty()).then(|| OsString::from_vec(directory.to_vec())),
        path_before: String::from_utf8_lossy(path.unwrap_or_default()).into_owned(),
        changes: exports.into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::read_reports;

    #[test]
    fn a_report_that_is_cut_off_changes_nothing() {
        let whole = b"/a\n\0A=1\0B=2\0\0/b\n\0A=x\n\0B=2\0__handoff_code=0\0\0";
        let effects = read_reports(whole);
        assert_eq!(effects.exports(), [("A".into(), Some("x\n".into()))].into());
        assert_eq!(effects.directory, Some("/b".into()));
        for end in 0..whole.len() {
            assert_eq!(read_reports(&whole[..end]), Default::default());
        }
    }
}
