//! Sessions to list and to open: 20 projects of 50 sessions of 100 KB, and one of 50 MB.

use anyhow::Result;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use testkit::World;

pub const LARGE: &str = "ffffffff-0000-4000-8000-000000000000";
pub const LAST_PROJECT: &str = "project19";
pub const LAST_WORDS: &str = "That was the last turn.";

const ANSWER: &str = "The **retry** loop in `src/sync.rs` never waits, so it hits the rate limit. ";

/// At a `scale` of 10 the large session is 500 MB, and each other has nine hard links.
pub fn write(world: &World, scale: usize) -> Result<()> {
    for project in 0..20 {
        let cwd = world.path(&format!("home/project{project}"));
        let name = cwd.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = world.path("home/.claude/projects").join(name);
        [&cwd, &folder].into_iter().try_for_each(fs::create_dir_all)?;
        for session in 0..50 {
            let id = |copy: usize| format!("{project:08}-{session:04}-4000-8000-{copy:012}");
            let path = |copy| folder.join(id(copy) + ".jsonl");
            transcript(&path(0), &id(0), &cwd, 100_000)?;
            (1..scale).try_for_each(|copy| fs::hard_link(path(0), path(copy)))?;
        }
        if cwd.ends_with(LAST_PROJECT) {
            transcript(&folder.join(format!("{LARGE}.jsonl")), LARGE, &cwd, scale * 50_000_000)?;
        }
    }
    Ok(())
}

pub fn transcript(path: &Path, id: &str, cwd: &Path, bytes: usize) -> Result<()> {
    let (mut file, answer) = (BufWriter::new(File::create(path)?), ANSWER.repeat(12));
    let (mut written, mut number) = (0, 0);
    while written < bytes {
        let prompt = json!({"role": "user", "content": format!("Why does job {number} fail?")});
        let turn = row(id, cwd, number, prompt) + &reply(id, cwd, number + 1, &answer);
        file.write_all(turn.as_bytes())?;
        (written, number) = (written + turn.len(), number + 2);
    }
    file.write_all(reply(id, cwd, number, LAST_WORDS).as_bytes())?;
    Ok(file.flush()?)
}

pub fn reply(session: &str, cwd: &Path, number: usize, text: &str) -> String {
    let message = json!({
        "id": format!("msg_row{number}"), "role": "assistant", "model": "claude-opus-5-6",
        "content": [{"type": "text", "text": text}],
        "usage": {"input_tokens": 1000, "output_tokens": 200},
    });
    row(session, cwd, number, message)
}

pub fn row(session: &str, cwd: &Path, number: usize, message: Value) -> String {
    let uuid = |number: usize| format!("00000000-0000-4000-8000-{number:012}");
    let row = json!({
        "parentUuid": number.checked_sub(1).map(uuid), "isSidechain": false, "type": message["role"],
        "message": message, "uuid": uuid(number), "sessionId": session, "cwd": cwd,
        "timestamp": humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string(),
    });
    format!("{row}\n")
}
