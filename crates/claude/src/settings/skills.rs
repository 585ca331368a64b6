//! The tools that skills forbid with `disallowed-tools`, from when one is used until the person's
//! next prompt.
//!
//! The transcript says exactly which are in force, wherever the skill came from. But it lags, and
//! a session may keep none, so the skills on disk are read too.

use crate::sessions::entries;
use base::backwards::Backwards;
use memchr::memmem::Finder;
use serde_json::Value;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const KEYS: [&str; 2] = ["disallowed-tools:", "disallowedTools:"];
/// Commands may be sorted into folders, and a link may lead in a circle.
const DEEPEST: usize = 4;

/// The rules that a transcript records since its last prompt from the person.
pub(super) fn in_force(transcript: &Path) -> io::Result<Vec<String>> {
    let rows = since_last_prompt(transcript, &[r#""command_permissions""#])?;
    let listed = rows.iter().filter_map(|row| row["attachment"]["disallowedTools"].as_array());
    Ok(listed.flatten().filter_map(|rule| Some(rule.as_str()?.to_owned())).collect())
}

/// How far a transcript has come, seen from a Bash call that is running.
#[derive(Debug, PartialEq)]
pub(super) enum Progress {
    Behind,
    /// It has the call, and so every skill that was used before it.
    AtTheCall,
    /// The model used a skill in the same reply, and that skill's rules may still be to come.
    BesideASkill,
}

pub(super) fn progress(transcript: &Path, command: &str) -> io::Result<Progress> {
    let rows = since_last_prompt(transcript, &[r#""tool_use""#, r#""tool_result""#])?;
    let blocks = || {
        rows.iter().flat_map(|row| {
            let content = row["message"]["content"].as_array().into_iter().flatten();
            content.map(|block| (&row["message"]["id"], block))
        })
    };
    // The gate may have put `ct-use NAME &&` before what the model wrote.
    let is_ours = |call: &Value| {
        call["input"]["command"].as_str().is_some_and(|written| written.contains(command.trim()))
    };
    let is_over = |call: &Value| blocks().any(|(_, block)| block["tool_use_id"] == call["id"]);
    Ok(match blocks().find(|(_, call)| is_ours(call)).filter(|(_, call)| !is_over(call)) {
        None => Progress::Behind,
        Some((reply, _)) if blocks().any(|(id, call)| id == reply && call["name"] == "Skill") => {
            Progress::BesideASkill
        }
        Some(_) => Progress::AtTheCall,
    })
}

/// The rows since the person's last prompt that hold one of `marks`, latest first.
fn since_last_prompt(transcript: &Path, marks: &[&str]) -> io::Result<Vec<Value>> {
    let marks = Vec::from_iter(marks.iter().chain(&[r#""kind":"human""#]).map(Finder::new));
    let (mut lines, mut rows) = (Backwards::open(transcript, None)?, Vec::new());
    while let Some(line) = lines.previous()? {
        if marks.iter().any(|mark| mark.find(line).is_some()) {
            let row: Value = serde_json::from_slice(line).unwrap_or_default();
            if row["type"] == "user" && row["origin"]["kind"] == "human" {
                break;
            }
            rows.push(row);
        }
    }
    Ok(rows)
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
pub fn forbidden_in(text: &str) -> Vec<String> {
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
    fn a_transcript_has_caught_up_once_it_holds_the_open_call() {
        let row = |reply, block| json!({"message": {"id": reply, "content": [block]}});
        let call = |reply, id, name| {
            let input = json!({"command": if name == "Bash" { "ct-use w && a | b" } else { "" }});
            row(reply, json!({"type": "tool_use", "id": id, "name": name, "input": input}))
        };
        let result = |id| row("", json!({"type": "tool_result", "tool_use_id": id}));
        let steps = [
            (call("m1", "1", "Read"), Progress::Behind),
            (call("m2", "2", "Bash"), Progress::AtTheCall),
            (result("2"), Progress::Behind),
            (call("m3", "3", "Skill"), Progress::Behind),
            (call("m3", "4", "Bash"), Progress::BesideASkill),
            (call("m4", "5", "Bash"), Progress::AtTheCall),
        ];
        let (world, mut text) = (testkit::World::new(), String::new());
        for (row, expected) in steps {
            text += &format!("{row}\n");
            assert_eq!(progress(&world.write("tmp/rows", &text), "a | b").unwrap(), expected);
        }
    }

    #[test]
    fn only_a_prompt_from_the_person_ends_a_skills_rules() {
        let used = |rule| json!({"attachment": {"type": "command_permissions", "disallowedTools": [rule]}});
        let human = json!({"kind": "human"});
        let rows = [
            used("old"),
            json!({"type": "user", "origin": human}),
            used("first"),
            json!({"type": "user", "origin": {"kind": "peer"}, "text": "x".repeat(400_000)}),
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
