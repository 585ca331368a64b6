//! Hands a command to a shell with our hooks: it is put in a file, and a key makes the shell load
//! it. The key carries no text and no Enter, so it is harmless if another program gets it.

use std::fs;
use std::io;
use std::path::Path;
use windows::protocol::{Job, RunId};
use windows::shell::{Dialect, ShellExec, lending};

/// Ctrl-Alt-Shift-F12: a real key's sequence, because fish 4 drops any other.
pub const LOAD_KEY: &[u8] = b"\x1b[24;8~";
/// Ctrl-Alt-Shift-F11 puts back what the person had half typed.
pub const RESTORE_KEY: &[u8] = b"\x1b[23;8~";

/// Ctrl-Alt-Shift-F10 sets it aside.
pub const STASH_KEY: &[u8] = b"\x1b[21;8~";

/// How much of a command the screen shows when the line editor cannot.
pub const LONGEST_LABEL: usize = 4 << 10;

/// A shell reads a file ten times as fast as it parses quoted text, so a longer command lies in one.
const LONGEST_QUOTED: usize = 64 << 10;
/// The folder for that file, which has its run's name so that no other offer can load it.
pub const LONG_TEXT: &str = "offer.text";

/// Call it before the offer is published.
pub fn store_long_text(dir: &Path, dialect: Dialect, run: RunId, job: &Job) -> io::Result<()> {
    if !is_read_from_file(dialect, job) {
        return Ok(());
    }
    fs::create_dir_all(dir.join(LONG_TEXT))?;
    fs::write(dir.join(LONG_TEXT).join(run.to_string()), job.command.text())
}

/// `$(<file)` drops last newlines, and some versions of bash mistake control characters there.
fn is_read_from_file(dialect: Dialect, Job { command, .. }: &Job) -> bool {
    let (text, is_odd) = (command.text(), |byte: u8| matches!(byte, 0x01 | 0x7f));
    dialect != Dialect::Fish
        && text.len() > LONGEST_QUOTED
        && !text.ends_with('\n')
        && !text.bytes().any(is_odd)
        && command.shell_exec().is_none()
}

pub fn publish(dir: &Path, script: &str) -> io::Result<()> {
    let _ = fs::remove_file(dir.join("claim"));
    fs::write(dir.join("offer.new"), script)?;
    fs::rename(dir.join("offer.new"), dir.join("offer"))
}

/// Removes the offer, and tells whether that was surely in time. The shell creates `claim` before
/// it reads the offer, and we look for `claim` after removing it, so both cannot miss each other.
pub fn withdraw(dir: &Path) -> bool {
    let _ = fs::remove_file(dir.join("offer"));
    let _ = fs::remove_dir_all(dir.join(LONG_TEXT));
    !dir.join("claim").exists()
}

/// An offer that leaves nothing to load: reading it runs `code`.
pub fn evaluating(run: RunId, code: &str) -> String {
    format!(
        "if [[ $__ct_last != {run} ]]; then\n__ct_last={run}\n{code}\n__ct_mark 'V;{run}'\nfi\n"
    )
}

/// `first` is code that runs as the offer is read.
pub fn running(dialect: Dialect, run: RunId, job: &Job, first: &str) -> String {
    let command = &job.command;
    let set = |name, value: &str| dialect.assignment(name, &[value]);
    let lent = job.lent();
    let lend = match dialect {
        Dialect::Fish => {
            let words: Vec<_> = lent.iter().flat_map(|&(name, value)| [name, value]).collect();
            dialect.assignment("__ct_lend", &words)
        }
        _ => format!("__ct_lend=({})\n", lending::as_words(&lent)),
    };
    // What a new shell prints as it starts is no part of the output, so a mark goes just before it.
    let cut = format!("{}(__ct_mark 'C;{run}')", if dialect == Dialect::Fish { "" } else { "$" });
    let is_cut = command.shell_exec() == Some(ShellExec::Last);
    let set_command = if is_read_from_file(dialect, job) {
        format!("__ct_command=$(<\"$__ct_dir/{LONG_TEXT}/{run}\") || return 0\n")
    } else if is_cut {
        set("__ct_command", &format!("{} {cut}", command.text().trim_end()))
    } else {
        set("__ct_command", command.text())
    };
    let is_plain = job.shown.is_none() && !is_cut && command.is_plain();
    [
        set_command,
        // Printed over the `eval` line, if it comes to that.
        set("__ct_label", &format!("\x1b[A\x1b[2K$ {}", job.label(LONGEST_LABEL))),
        set("__ct_plain", if is_plain { "1" } else { "" }),
        set("__ct_fixed", if job.shown.is_some() { "1" } else { "" }),
        set("__ct_closes", if command.is_only_exit() { "1" } else { "" }),
        set("__ct_cd", job.directory.as_deref().unwrap_or_default()),
        lend,
        first.to_owned(),
        set("__ct_offer", &run.to_string()),
    ]
    .concat()
}
