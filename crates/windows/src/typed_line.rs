//! Reads a typed command back from the line of the screen that shows it.

use crate::waiting::is_shell_prompt;

/// A prompt at the right edge stands at least this far apart.
const GAP: &str = "     ";

/// What follows the shell's prompt, if the line has one and is not blank after it.
pub fn command_in(line: &str) -> Option<&str> {
    let mut word_ends = line.match_indices(' ').map(|(at, _)| at);
    let end = word_ends.find(|&end| line[..end].rsplit(' ').next().is_some_and(is_shell_prompt))?;
    line[end..].split(GAP).next().map(str::trim).filter(|command| !command.is_empty())
}

#[test]
fn the_prompts_are_left_out() {
    assert_eq!(command_in("me@host:~/app$ make > log"), Some("make > log"));
    assert_eq!(command_in("~/app main ❯ cargo test          12:01"), Some("cargo test"));
    assert_eq!(command_in("~/app main ❯                     12:01"), None);
    assert_eq!(command_in("Last login: Monday"), None);
}
