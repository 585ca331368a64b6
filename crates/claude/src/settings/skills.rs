//! The tools that skills forbid with `disallowed-tools`, from when one is used until the person's
//! next prompt.
//!
//! The transcript says exactly which are in force, wherever the skill came from. But it lags, and
//! a session may keep none, so the skills on disk are read too.

use crate::sessions::entries;
use memchr::memmem::Finder;
use serde_json::Value;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const CHUNK: usize = 128 << 10;
const KEYS: [&str; 2] = ["disallowed-tools:", "disallowedTools:"];
/// Commands may be sorted into folders, and a link may lead in a circle.
const DEEPEST: usize = 4;

/// The rules that a transcript records since its last prompt from the person.
pub(super) fn in_force(transcript: &Path) -> io::Result<Vec<String>> {
    let file = File::open(transcript)?;
    let marks = [r#""command_permissions""#, r#""kind":"human""#].map(Finder::new);
    let mut end = file.metadata()?.len();
    // The part of a row whose start is in the next chunk.
    let (mut rules, mut partial) = (Vec::new(), Vec::new());
    while end > 0 {
        let start = end.saturating_sub(CHUNK.max(partial.len()) as u64);
        let mut chunk = vec![0; (end - start) as usize];
        file.read_exact_at(&mut chunk, start)?;
        chunk.append(&mut partial);
        let mut row_end = chunk.len();
        for row_start in memchr::memrchr_iter(b'\n', &chunk).chain((start == 0).then_some(0)) {
            let row = &chunk[row_start..row_end];
            row_end = row_start;
            if marks.iter().any(|mark| mark.find(row).is_some()) {
                let row: Value = serde_json::from_slice(row).unwrap_or_default();
                if row["type"] == "user" && row["origin"]["kind"] == "human" {
                    return Ok(rules);
                }
                let listed = row["attachment"]["disallowedTools"].as_array().into_iter().flatten();
                rules.extend(listed.filter_map(|rule| Some(rule.as_str()?.to_owned())));
            }
        }
        chunk.truncate(row_end);
        (partial, end) = (chunk, start);
    }
    Ok(rules)
}

/// Each skill and command that has rules for Bash, in a `.claude` or a plugin's folder.
pub(super) fn on_disk(folder: &Path) -> impl Iterator<Item = (PathBuf, Vec<String>)> + use<> {
    let skills = entries(&folder.join("skills")).chain([folder.to_owned()]);
    let mut files: Vec<_> = skills.map(|skill| skill.join("SKILL.md")).collect();
    add_commands(&folder.join("commands"), DEEPEST, &mut files);
    let read = |file| Some((forbidden_in(&fs::read_to_string(&file).ok()?), file));
    files
        .into_iter()
        .filter_map(read)
        .filter(|(rules, _)| !rules.is_empty())
        .map(|(rules, file)| (file, rules))
}

fn add_commands(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    for entry in entries(folder) {
        if entry.extension().is_some_and(|end| end == "md") {
            files.push(entry);
        } else if depth > 0 {
            add_commands(&entry, depth - 1, files);
        }
    }
}

/// The rules for Bash in a file's front matter, whichever of YAML's forms lists them.
fn forbidden_in(text: &str) -> Vec<String> {
    let mut lines = text.trim_start_matches('\u{feff}').trim_start().lines();
    if lines.next().map(str::trim_end) != Some("---") {
        return Vec::new();
    }
    let mut front = lines.take_while(|line| line.trim_end() != "---");
    let Some(first) = front.find_map(|line| KEYS.iter().find_map(|key| line.strip_prefix(key)))
    else {
        return Vec::new();
    };
    let more = front.take_while(|line| !line.starts_with(|c: char| c.is_ascii_alphabetic()));
    let value = [first].into_iter().chain(more).map(str::trim).collect::<Vec<_>>().join(" ");
    let rule = |(start, _)| {
        let (rest, mut depth): (&str, _) = (&value[start..], 0);
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        })?;
        let written = &rest[..=end];
        Some(match value[..start].chars().next_back() {
            Some('"') => written.replace("\\\"", "\"").replace("\\\\", "\\"),
            Some('\'') => written.replace("''", "'"),
            _ => written.to_owned(),
        })
    };
    value.match_indices("Bash(").filter_map(rule).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn front_matter_gives_its_rules_in_any_form() {
        for value in [
            " Edit, Bash(a | b) Bash(c \"$(d)\")",
            " [Edit, 'Bash(a | b)', \"Bash(c \\\"$(d)\\\")\"]",
            "\r\n- Bash(a | b)\r\n\r\n- Bash(c \"$(d)\")\r",
            " >\n  Bash(a |\n  b) Bash(c \"$(d)\")",
        ] {
            let text =
                format!("---\ndisallowed-tools:{value}\nallowed-tools: Bash(e)\n---\nBash(f)");
            assert_eq!(forbidden_in(&text), ["Bash(a | b)", "Bash(c \"$(d)\")"], "{value}");
        }
        assert_eq!(forbidden_in("---\n---\ndisallowed-tools: Bash(a)"), [""; 0]);
    }

    #[test]
    fn only_a_prompt_from_the_person_ends_a_skills_rules() {
        let used = |rule| json!({"attachment": {"type": "command_permissions", "disallowedTools": [rule]}});
        let human = json!({"kind": "human"});
        let rows = [
            used("old"),
            json!({"type": "user", "origin": human}),
            used("first"),
            json!({"type": "user", "origin": {"kind": "peer"}, "text": "x".repeat(3 * CHUNK)}),
            json!({"type": "assistant", "input": {"type": "user", "origin": human}}),
            used("second"),
        ];
        let world = testkit::World::new();
        let rules = |rows: &[Value]| {
            let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
            in_force(&world.write("tmp/transcript", text)).unwrap()
        };
        assert_eq!(rules(&rows), ["second", "first"]);
        assert_eq!(rules(&rows[2..]), ["second", "first"]);
    }
}
