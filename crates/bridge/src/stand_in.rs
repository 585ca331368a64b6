//! A plain line that takes a prompt's place in the input box or on the command line.
//!
//! Claude Code reads `@file` only for a prompt that was typed, and the input box cannot hold every
//! byte. So a stand-in with the same mentions is typed, and the mod swaps it for the real text.

use std::collections::BTreeSet;

/// The mod matches it too.
const OPENING: &str = "claude-term-prompt ";
/// Claude Code looks for this word, too, in what was typed.
const KEYWORD: &str = "ultrathink";
/// Well under what one argument of a command may hold.
const MOST_MENTIONED: usize = 32 << 10;
const LONGEST_MENTION: usize = 4096;

pub struct StandIn(String);

impl StandIn {
    pub fn new(prompt: &str) -> StandIn {
        let mut line = OPENING.to_owned();
        // Only what both texts mention is read, so a word too many does no harm.
        for mention in BTreeSet::from_iter(mentions(prompt)) {
            if line.len() + mention.len() < MOST_MENTIONED {
                line.extend([mention, " "]);
            }
        }
        let mut words = prompt.split(|c: char| !c.is_alphanumeric() && c != '_');
        if words.any(|word| word.eq_ignore_ascii_case(KEYWORD)) {
            line.extend([KEYWORD, " "]);
        }
        // It goes last, since a line that ends in a mention opens the list of files.
        StandIn(format!("{line}{:016x}", fastrand::u64(..)))
    }

    pub fn line(&self) -> &str {
        &self.0
    }

    pub fn is_one(text: &str) -> bool {
        StandIn::id_of(text).is_some()
    }

    pub fn id_of(line: &str) -> Option<&str> {
        line.strip_prefix(OPENING)?.split_whitespace().last()
    }
}

/// Each `@word` and `@"some words"` that does not go on from a name, as in an address.
fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '@';
    let starts = prompt.match_indices('@').filter(move |(at, _)| !prompt[..*at].ends_with(is_name));
    starts.filter_map(|(at, _)| {
        let rest = &prompt[at..prompt.floor_char_boundary(at + LONGEST_MENTION)];
        let quoted = || Some(rest.strip_prefix("@\"")?.find('"')? + 3);
        let end = quoted().or_else(|| rest.find(char::is_whitespace)).unwrap_or(rest.len());
        Some(&rest[..end]).filter(|mention| !mention.contains(char::is_control))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_the_mentions_and_nothing_else() {
        let stand_in = StandIn::new("\x1b[31m@\x1b me@host\r\n@a.rs#L3, @\"b c.txt\" @a.rs#L3,");
        let id = StandIn::id_of(stand_in.line()).unwrap();
        assert_eq!(stand_in.line(), format!("{OPENING}@\"b c.txt\" @a.rs#L3, {id}"));
        assert!(crate::MOD_SOURCE.contains(&format!("/^{OPENING}/")));
    }
}
