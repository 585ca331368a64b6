//! Hands a script to a shell without our hooks, which may be on another machine.
//!
//! Only a fixed line is typed. It proves by a mark that a POSIX shell ran it, and only then is the
//! script sent, as data without a newline: whatever else reads it, it runs nothing.

use super::offer::LONGEST_LABEL;
use base::quote::posix;
use std::fmt::Write;
use std::path::Path;
use windows::protocol::{Job, RunId};
use windows::shell::{Dialect, lending};

/// Room for the sequence that wipes the typed line, and for keys that the person presses meanwhile.
const SLACK: usize = 96 + 16 * MOST_ROWS;
const MOST_ROWS: usize = 12;

pub struct Script {
    nonce: String,
    run: RunId,
    encoded: String,
}

impl Script {
    /// `prompt` is shown again, with the command after it, in place of the typed line.
    pub fn running(nonce: &str, run: RunId, job: &Job, first: &str, prompt: &str) -> Script {
        let (command, prompt) = (&job.command, base::text::harmless(prompt.trim_end()));
        let variables = [
            ("nonce", nonce),
            ("id", &run.to_string()),
            ("command", command.text()),
            ("label", &format!("{prompt} {}", job.label(LONGEST_LABEL))),
            ("cd", job.directory.as_deref().unwrap_or_default()),
            ("lend", &lending::as_words(&job.lent())),
            ("fixed", if job.shown.is_some() { "1" } else { "" }),
            // No trap can keep `set -e` from ending a plain POSIX shell.
            ("subshell", if command.hints().sets_errexit { "1" } else { "" }),
            ("closes", if command.is_only_exit() { "1" } else { "" }),
        ];
        let mut text = first.to_owned();
        for (name, value) in variables {
            let _ = writeln!(text, "__ct_{name}={}", posix(value));
        }
        Script::new(
            nonce,
            run,
            &(text
                + &compact(super::CONFINE_SCRIPT.1)
                + &compact(include_str!("../../shell/typed.sh"))),
        )
    }

    pub fn loading_hooks(nonce: &str, run: RunId, dir: &Path, dialect: Dialect) -> Script {
        let hooks = posix(&dir.join(dialect.hooks_file()).to_string_lossy());
        Script::new(nonce, run, &format!(". {hooks}"))
    }

    fn new(nonce: &str, run: RunId, text: &str) -> Script {
        const FORGET: &str = r#"[ -z "${BASH_VERSION-}" ] ||
            case $(history 1) in *__ct=*) __ct=$(history 1); __ct=${__ct#"${__ct%%[0-9]*}"}
                history -d "${__ct%%[!0-9]*}" ;; esac"#;
        Script { nonce: nonce.to_owned(), run, encoded: encode(&format!("{FORGET}\n{text}")) }
    }

    fn length(&self) -> usize {
        self.nonce.len() + self.encoded.len() + SLACK
    }

    /// The line to type. The mark is spelled with escapes, so its echo is not one.
    pub fn reader(&self) -> String {
        let (nonce, run, length) = (&self.nonce, self.run, self.length());
        format!(
            " __ct=$(s=$(stty -g);trap \"stty $s;exit 1\" 2;stty -icanon -echo;printf '\\033]7717;{nonce};R;{run}\\007'>&2;\
             \\head -c {length};stty $s)&&eval \"$(printf %b \"${{__ct#*{nonce}}}\")\"\r"
        )
    }

    /// What the reader waits for. It begins by wiping the `rows` of the reader's echo.
    pub fn payload(&self, rows: usize) -> String {
        let wipe = format!("printf '\\r%s' '{}';", "\x1b[A\x1b[2K".repeat(rows.min(MOST_ROWS)));
        self.padded(format!("{}{}{}", self.nonce, encode(&wipe), self.encoded))
    }

    /// Satisfies the reader and runs nothing.
    pub fn nothing(&self) -> String {
        self.padded(self.nonce.clone())
    }

    fn padded(&self, payload: String) -> String {
        let padding = " ".repeat(self.length() - payload.len());
        payload + &padding
    }
}

/// Whether the screen ends with a reader's line, which is wiped as soon as its script has come.
pub fn ends_with_reader(screen: &str, nonce: &str) -> bool {
    screen.replace(['\n', ' '], "").ends_with(&format!("#*{nonce}}}\")\""))
}

/// fish cannot read a script this way, but it keeps no line that starts with a space.
pub fn fish_loading_hooks(dir: &Path) -> String {
    let hooks = base::quote::fish(&dir.join(Dialect::Fish.hooks_file()).to_string_lossy());
    format!(" printf '\\e[A\\e[2K'; source {hooks}\r")
}

/// Without comments and indentation, since a terminal passes it on slowly.
fn compact(script: &str) -> String {
    let lines = script.lines().map(str::trim_start).filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// For `printf %b`: printable ASCII only, which every terminal and relay passes as it is.
fn encode(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for byte in text.bytes() {
        match byte {
            b'\n' => encoded.push_str("\\n"),
            // ssh takes a tilde after a newline for its escape.
            b' '..=b'}' if byte != b'\\' => encoded.push(char::from(byte)),
            _ => drop(write!(encoded, "\\0{byte:03o}")),
        }
    }
    encoded
}

#[test]
fn a_reader_is_known_on_a_narrow_screen_until_something_follows_it() {
    let line =
        Script::new("n0nce", 1, "true").reader().replace("0nce}", "0\nnce}").replace('\r', "\n");
    assert!(ends_with_reader(&format!("$ {line}"), "n0nce"));
    assert!(!ends_with_reader(&format!("$ {line}^C\n$ "), "n0nce"));
}
