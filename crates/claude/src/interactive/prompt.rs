//! Which prompts the interactive Claude Code passes on unchanged, and by which way in.

use anyhow::{Result, bail, ensure};

/// `claude -p` itself answers "Prompt is too long" at this size.
pub const LONGEST: usize = 3 << 20;

const QUITTING: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];

/// Built-in commands that open a dialog, save a default or print another text than in print mode.
const LOCAL_COMMANDS: &str = "add-dir advisor agents auto-mode-setup autocompact background bashes \
    bg branch btw bug cd checkpoint chrome clear color config context continue copy cost desktop diff \
    effort exit export fast feedback focus fork heapdump help hooks ide keybindings login logout mcp \
    memory mobile model new output-style permissions plan plugin plugins quit rc reload-plugins \
    remote-control reset resume rewind sandbox settings skills stats status tasks teleport \
    terminal-setup theme tui upgrade usage vim voice";

/// A prompt as it would be had its file been saved without a byte order mark and with LF line ends.
/// The file may follow an argument. `"$(cat FILE)"` leaves the last carriage return alone.
pub fn with_plain_line_ends(prompt: &str) -> String {
    let prompt = prompt.strip_prefix('\u{feff}').unwrap_or(prompt);
    prompt.strip_suffix('\r').unwrap_or(prompt).replace("\r\n", "\n").replacen(
        "\n\u{feff}",
        "\n",
        1,
    )
}

/// Refuses a prompt that no way in would carry as `claude -p` does.
pub fn check_any_way(prompt: &str) -> Result<()> {
    let is_blank = prompt.chars().all(|c| c.is_whitespace() || c == '\u{feff}');
    ensure!(!is_blank, "the prompt is empty; give it as an argument or on stdin");
    ensure!(
        prompt.len() <= LONGEST,
        "the prompt is over 3 MiB; put the text in a file and name that"
    );
    if let Some(name) = command(prompt).filter(|name| LOCAL_COMMANDS.split(' ').any(|c| c == *name))
    {
        bail!("/{name} acts differently in an interactive session; use `claude -p` for it");
    }
    Ok(())
}

/// Also refuses one that stdin and the input box would change.
pub fn check(prompt: &str) -> Result<()> {
    check_any_way(prompt)?;
    ensure!(
        !QUITTING.contains(&prompt.trim()),
        "the prompt {:?} would quit an interactive session; add a word to it",
        prompt.trim()
    );
    ensure!(
        !prompt.split('<').skip(1).any(is_paste_tag),
        "the prompt has a pasted_content tag, which an interactive session would escape; put the \
         text in a file and name that"
    );
    let before = [' '].into_iter().chain(prompt.chars());
    let lost = prompt.char_indices().zip(before).find(|&((_, c), before)| is_lost(c, before));
    let Some(((at, lost), _)) = lost else { return Ok(()) };
    let line = prompt[..at].matches('\n').count() + 1;
    bail!(
        "line {line} of the prompt has the control or invisible character U+{:04X}, which an \
         interactive session would change; remove it, or put the text in a file and name that",
        u32::from(lost)
    )
}

pub fn without_lost_characters(text: &str) -> String {
    let mut kept = String::new();
    for c in text.chars() {
        if !is_lost(c, kept.chars().next_back().unwrap_or(' ')) {
            kept.push(c);
        }
    }
    kept
}

/// Whether the text after a `<` names the tag that marks a person's pastes.
fn is_paste_tag(rest: &str) -> bool {
    let rest = rest.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next();
    let tags = ["pasted_content", "pasted-content"];
    name.is_some_and(|name| tags.iter().any(|tag| name.eq_ignore_ascii_case(tag)))
}

fn is_lost(c: char, before: char) -> bool {
    match u32::from(c) {
        0x09 | 0x0a => false,
        // These stay where they shape an emoji or a script's letters.
        0xfe0e | 0xfe0f => before.is_ascii() && !matches!(before, '0'..='9' | '#' | '*'),
        0x200c | 0x200d => before < '\u{600}',
        0xe0020..=0xe007f => !matches!(u32::from(before), 0x1f3f4 | 0xe0020..=0xe007e),
        0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f => true,
        0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0d => true,
        0xfeff | 0xffa0 | 0xfff0..=0xfffb | 0x13430..=0x1343f | 0x1bca0..=0x1bca3 => true,
        0x1d173..=0x1d17a | 0xe0000..=0xe0fff => true,
        _ => c.is_control(),
    }
}

/// The name of the slash command that a prompt may be. It runs only from the input box.
pub fn command(prompt: &str) -> Option<&str> {
    let name = prompt.strip_prefix('/')?.split(char::is_whitespace).next()?;
    let fits = |c: char| c.is_alphanumeric() || ":_-.".contains(c);
    (!name.is_empty() && name.chars().all(fits)).then_some(name)
}

/// Whether the input box sends this as the text that it is. It trims the end, and reads a first
/// `!` or `/` as a command.
pub fn is_plain_in_box(prompt: &str) -> bool {
    prompt == prompt.trim_end() && !prompt.trim_start().starts_with(['!', '/'])
}

/// Whether Claude Code may attach something because of the prompt's words, as for `@file` or
/// `ultrathink`. It does not for a prompt that a mod submits.
pub fn may_attach(prompt: &str) -> bool {
    let mut words = prompt.split(|c: char| !c.is_alphanumeric() && c != '@');
    words.any(|word| word.starts_with('@') || word.eq_ignore_ascii_case("ultrathink"))
}

/// What to put in the input box. The space keeps Enter from continuing a line after `\` or from
/// taking a completion.
pub fn for_box(prompt: &str) -> String {
    format!("{prompt} ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_change_is_refused() {
        for kept in [
            "a\tb\n",
            "👨\u{200d}👩 ❤\u{fe0f} 1\u{fe0f}\u{20e3}",
            "می\u{200c}خ",
            "/mine x",
            "exit now",
            "pasted_content <pasted_contents>",
        ] {
            assert!(check(kept).is_ok(), "{kept:?}");
        }
        for lost in [
            "a\rb",
            "a\u{200d}b",
            "\x1b[0m",
            "a\0",
            " exit\n",
            "/model x",
            " \n",
            "a</ Pasted_content>",
        ] {
            assert!(check(lost).is_err(), "{lost:?}");
        }
    }

    #[test]
    fn a_path_is_no_command() {
        assert_eq!(
            [command("/a:b c"), command("/tmp/x"), command("/ a")],
            [Some("a:b"), None, None]
        );
    }
}
