//! Decides whether a quiet program waits for a person. In doubt, it does not.

use crate::activity::Activity;
use crate::tty::Modes;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    /// Empty for a program that reads without asking, and for a full-screen one.
    pub text: String,
    pub secret: bool,
    pub full_screen: bool,
    /// The keys that would end the program, as `ct-send` takes them, if they are known.
    #[serde(default)]
    pub quit_keys: Option<String>,
}

/// `tail` is the last of the program's output, up to the cursor.
pub fn assess(activity: Activity, modes: Modes, full_screen: bool, tail: &str) -> Option<Prompt> {
    let line = tail.rsplit('\n').next().unwrap_or_default().trim();
    let menu = menu_question(tail).filter(|_| modes.raw);
    let before = tail.trim_end().rsplit('\n').next().unwrap_or_default().trim();
    let unechoed = !modes.raw && !modes.echo;
    let listens = activity.listens();
    let offered = offered_quit_key(tail).filter(|_| modes.raw);
    let waiting = if activity.works {
        false
    } else if full_screen {
        // pinentry draws here on behalf of a program that is not reading at all.
        modes.raw || activity.reads
    } else {
        activity.needs_keys()
            || offered.is_some()
            || (modes.raw && is_question(line))
            || (listens
                && (may_be_prompt(line)
                    || invites_typing(tail)
                    || menu.is_some()
                    || is_question(before)))
            || (unechoed && asks_for_secret(line))
            || (activity.hidden && line.ends_with('?') && !reports_progress(line))
            || (activity.hidden && (is_question(line) || menu.is_some()))
            || (activity.hidden && modes.raw && is_repl_prompt(line))
            || (activity.hidden && unechoed && line.ends_with(':'))
    };
    let text = match menu {
        _ if full_screen => "",
        Some(question) if !may_be_prompt(line) => question,
        _ if line.is_empty() && (may_be_prompt(before) || is_question(before)) => before,
        _ => line,
    };
    let secret = if full_screen {
        mentions(tail, &["passphrase:", "pin:"])
    } else {
        unechoed || asks_for_secret(text)
    };
    let text = text[text.ceil_char_boundary(text.len().saturating_sub(300))..].to_owned();
    let quit_keys = match offered {
        Some(key) => Some(key),
        None if full_screen => is_pager_prompt(tail).then_some("q"),
        None if is_pager_prompt(line) => Some("q"),
        None if secret || is_question(&text) || menu.is_some() => None,
        None if !modes.raw || is_repl_prompt(line) => Some("C-d"),
        None => Some("C-c"),
    };
    waiting.then(|| Prompt { text, secret, full_screen, quit_keys: quit_keys.map(str::to_owned) })
}

/// The key that a watcher's last lines name for quitting: "press h to show help, press q to quit".
fn offered_quit_key(tail: &str) -> Option<&str> {
    // More after the offer than the rest of a list of keys means that the program is at work.
    let mut lines =
        tail.trim_end().rsplit('\n').take(8).take_while(|line| has_word(line, "press hit type"));
    lines.find_map(|line| {
        let words: Vec<_> = line
            .split(|c: char| c.is_whitespace() || "[]()<>'\"`,.".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        words.windows(4).find_map(|phrase| {
            let is_offer = has_word(phrase[0], "press hit type or")
                && phrase[2] == "to"
                && has_word(phrase[3], "quit exit");
            Some(phrase[1]).filter(|key| is_offer && key.len() == 1)
        })
    })
}

/// `tail` may still have its escape sequences.
fn is_pager_prompt(tail: &str) -> bool {
    let end = &tail[tail.floor_char_boundary(tail.len().saturating_sub(200))..];
    mentions(end, &["(end)", "q to quit", "--more--", ":\x1b[k"])
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn has_word(text: &str, words: &str) -> bool {
    let mut found = text.split(|c: char| !c.is_alphanumeric());
    found.any(|found| words.split(' ').any(|word| found.eq_ignore_ascii_case(word)))
}

/// "Downloading:" and "Checking password:" report work.
fn reports_progress(line: &str) -> bool {
    let first = line.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    first.is_some_and(|word| word.len() > 5 && word.ends_with("ing"))
        && !mentions(line, &["warning"])
}

/// Words, then a space for the answer: "Project name ".
fn invites_typing(tail: &str) -> bool {
    let line = tail.rsplit('\n').next().unwrap_or_default();
    line.strip_suffix(' ').is_some_and(|words| words.ends_with(char::is_alphabetic))
        && !reports_progress(line)
}

/// Enough when the program is known to be listening.
fn may_be_prompt(line: &str) -> bool {
    is_question(line)
        || line.starts_with("? ")
        || is_shell_prompt(line)
        || (line.ends_with([':', '?', ']', ')', '›', '：', '？']) && !reports_progress(line))
}

fn asks_for_secret(line: &str) -> bool {
    line.contains([':', '?', '：'])
        && has_word(line, "password passphrase passcode pin secret token otp")
        && !reports_progress(line)
}

/// The well-known shapes, which are enough by themselves.
pub fn is_question(line: &str) -> bool {
    const CHOICES: &[&str] = &["y/n", "yes/no", "[y,n", "[nyae]", "y or n", "--more--"];
    const KEYS: &[&str] =
        &["press enter", "press [enter]", "press return", "press any key", "hit enter"];
    const ASKING: &str = "enter type choose select choice confirm username login name email code";
    const OPENERS: &str = "do are is would should shall which what continue proceed overwrite replace remove delete ok";
    let line = line.trim();
    let open_ended = line.ends_with([':', '?', ']', ')', '>', '：']);
    (mentions(line, CHOICES) && (open_ended || line.ends_with(['-', 'n', 'N'])))
        || mentions(line, KEYS)
        || (!reports_progress(line)
            && ((open_ended && asks_for_secret(line))
                || (line.ends_with(':') && has_word(line, ASKING))
                || (open_ended && line.contains('?') && has_word(line, OPENERS))))
}

pub fn is_shell_prompt(line: &str) -> bool {
    let line = line.trim();
    let percentage = line.strip_suffix('%').is_some_and(|rest| {
        let figure = rest.rsplit([' ', '(', '[']).next().unwrap_or_default();
        figure.parse::<f32>().is_ok()
    });
    let bar = line.ends_with("##") || line.ends_with("==>");
    (line.ends_with(['$', '#', '%', '>', '❯', '»', 'λ']) && !percentage && !bar)
        || line.starts_with(['➜', '❯'])
}

pub fn is_repl_prompt(line: &str) -> bool {
    is_shell_prompt(line)
        || matches!(line, "(Pdb)" | "(gdb)" | "(lldb)" | ":" | "(END)")
        || (line.starts_with("In [") && line.ends_with("]:"))
}

/// The question above a list of choices, as inquirer, survey and clack draw it.
fn menu_question(tail: &str) -> Option<&str> {
    let mut lines = tail.trim_end().rsplit('\n').take(20).map(str::trim);
    let mut has_pointer = false;
    lines.find(|line| {
        has_pointer |= line.trim_start_matches(['│', ' ']).starts_with(['❯', '>', '›', '●']);
        line.starts_with('◆') || (has_pointer && line.starts_with("? "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: Modes = Modes { raw: false, echo: true };
    const UNECHOED: Modes = Modes { raw: false, echo: false };
    const RAW: Modes = Modes { raw: true, echo: false };

    fn doing(what: &str) -> Activity {
        let has = |word| what.contains(word);
        let (reads, watches, works) = (has("reads"), has("watches"), has("works"));
        Activity {
            reads,
            watches,
            works,
            sleeps: has("sleeps"),
            pauses: has("pauses"),
            hidden: has("hidden"),
        }
    }

    #[test]
    fn prompts_are_caught() {
        for (activity, modes, tail, text, secret) in [
            ("reads", LINE, "", "", false),
            ("reads", LINE, "x\nyour answer ", "your answer", false),
            ("reads", LINE, "Which one?\n", "Which one?", false),
            ("reads sleeps", UNECHOED, "Key: ", "Key:", true),
            ("watches", RAW, "Project name ", "Project name", false),
            ("watches", RAW, "Python\n>>> ", ">>>", false),
            ("watches", RAW, "? Pick one\n❯ a\n  b", "? Pick one", false),
            ("sleeps", UNECHOED, "Passphrase: ", "Passphrase:", true),
            ("hidden", LINE, "Continue? [y/N] ", "Continue? [y/N]", false),
            ("hidden", LINE, "Go on? ", "Go on?", false),
            ("hidden", LINE, "  Enter a value: ", "Enter a value:", false),
            ("hidden", LINE, "rm: remove file 'a'? ", "rm: remove file 'a'?", false),
            ("hidden", UNECHOED, "[sudo] password for a: ", "[sudo] password for a:", true),
            ("hidden", RAW, "a@b:~$ ", "a@b:~$", false),
        ] {
            let found = assess(doing(activity), modes, false, tail);
            assert_eq!(
                found.map(|it| (it.text, it.secret)),
                Some((text.into(), secret)),
                "{tail:?}"
            );
        }
    }

    #[test]
    fn a_program_that_does_not_ask_comes_with_the_keys_that_end_it() {
        let vitest =
            " PASS  Waiting for file changes...\n       press h to show help, press q to quit\n";
        let jest = " › Press q to quit watch mode.\n › Press Enter to trigger a test run.\n";
        for (activity, modes, tail, keys) in [
            ("watches", LINE, "", "C-d"),
            ("watches", RAW, "listening\n", "C-c"),
            ("watches", RAW, ">>> ", "C-d"),
            ("watches sleeps", RAW, vitest, "q"),
            ("hidden", RAW, vitest, "q"),
            ("hidden", RAW, jest, "q"),
        ] {
            let found = assess(doing(activity), modes, false, tail).and_then(|it| it.quit_keys);
            assert_eq!(found.as_deref(), Some(keys), "{tail:?}");
        }
    }

    #[test]
    fn slow_and_quiet_programs_are_not() {
        for (activity, modes, tail) in [
            ("sleeps", LINE, "Continue? [y/N] "),
            ("reads works", LINE, "Name: "),
            ("reads sleeps", LINE, "building… "),
            ("watches pauses", LINE, ""),
            ("watches sleeps", RAW, "press q to quit\nRERUN a.test.js\n"),
            ("watches sleeps", RAW, "ready in 300 ms\n  press h + enter to show help\n"),
            ("watches sleeps", RAW, "Downloading: "),
            ("hidden", LINE, ""),
            ("hidden", LINE, "Status: "),
            ("hidden", LINE, "Checking password policy: "),
            ("hidden", LINE, "Enter a value:\n"),
            ("hidden", RAW, "layer 45%"),
            ("hidden", RAW, "[####"),
            ("hidden", UNECHOED, "working"),
        ] {
            assert_eq!(assess(doing(activity), modes, false, tail), None, "{tail:?}");
        }
    }
}
