//! A busy home. At a scale of 1 it has 100 sessions that wait, 20 windows, 5,000 records in 20
//! projects, and a conversation with an edit of 500 lines and a reply of 50 KB.

use crate::bench::console::corpus;
use anyhow::Result;
use base::process::Process;
use config::paths::UserState;
use journal::{End, Journal, Start, Via};
use serde_json::json;
use std::path::Path;
use std::process::{Child, Command};
use testkit::World;

pub const OLDEST_COMMAND: &str = "make the-first";
/// The id of that conversation.
pub const UNUSUAL: &str = "eeeeeeee-0000-4000-8000-000000000000";
pub const LAST_WORDS: &str = "That is all.";

const MARKDOWN: &str = "## Step\n\n- See [the *notes*](https://example.com/a_b) and `x<T>`\n\n\
    | a | b |\n|---|---|\n| 1 | 日本 |\n\n```rust\nfn main() { let s = \"a\"; } // done\n```\n\n";

pub struct Home {
    pub world: World,
    pub scale: usize,
    /// They stand in for Claude Code.
    sleepers: Vec<Child>,
}

impl Home {
    pub fn new(binaries: &Path, scale: usize) -> Result<Home> {
        let mut world = World::with_binaries(binaries);
        world.set("CLAUDE_CODE_SHELL_PREFIX", binaries.join("ct-route"));
        write_journal(&world, scale)?;
        for number in 0..20 * scale {
            world.run(&["ct-run", &format!("w{number}"), "true"]).ok();
        }
        write_conversation(&world, scale);
        let mut home = Home { world, scale, sleepers: Vec::new() };
        (0..100 * scale).try_for_each(|number| home.add_session(number))?;
        Ok(home)
    }

    pub fn as_agent(&self, words: &[&str]) -> Command {
        let mut call = self.world.call(words);
        call.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "agent");
        call
    }

    fn add_session(&mut self, number: usize) -> Result<()> {
        let (sleeper, id) = (self.world.call(&["sleep", "3600"]).spawn()?, claude::print::uuid());
        let (Process { pid, started }, cwd) =
            (Process::with_pid(sleeper.id()), format!("/{number}"));
        self.sleepers.push(sleeper);
        let status = json!({"pid": pid, "sessionId": id, "cwd": cwd, "procStart": started,
            "name": format!("other-{number}"), "status": "waiting",
            "waitingFor": "permission prompt", "statusUpdatedAt": number});
        self.world.write(&format!("home/.claude/sessions/{pid}.json"), status.to_string());
        let transcript =
            self.world.write(&format!("home/.claude/projects/-{number}/{id}.jsonl"), "");
        corpus::transcript(&transcript, &id, Path::new(&cwd), 5000)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        for sleeper in &mut self.sleepers {
            // It fails only if the process has gone.
            let _ = sleeper.kill().and_then(|()| sleeper.wait());
        }
    }
}

/// Only the oldest record has failed.
fn write_journal(world: &World, scale: usize) -> Result<()> {
    let journal = Journal::of(&UserState::under(&world.path("home/.claude")))?;
    let output = "test parses::a_list ... \x1b[32mok\x1b[0m\n".repeat(10);
    for number in 0..5000 * scale {
        let project = world.path(&match number % (20 * scale) {
            0 => "project".to_owned(),
            other => format!("project{other}"),
        });
        let (command, session, exit_code) = match number {
            0 => (OLDEST_COMMAND, "oldest", Some(1)),
            _ => ("cargo test", "later", Some(0)),
        };
        let start = Start {
            command,
            cwd: &project,
            project: &project,
            session_id: Some(session),
            via: Via::Plain,
            window: None,
        };
        journal.start(start).finish(End { exit_code, stopped_by: None, output: output.as_bytes() });
    }
    Ok(())
}

fn write_conversation(world: &World, scale: usize) {
    let lines = |step: usize| -> String {
        (0..500 * scale).map(|line| format!("let value = {};\n", line * step % 97)).collect()
    };
    let input = json!({"file_path": "/a.rs", "old_string": lines(3), "new_string": lines(5)});
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "Edit", "input": input});
    let (cwd, text) = (Path::new("/unusual"), MARKDOWN.repeat(50_000 * scale / MARKDOWN.len()));
    let rows = [
        corpus::row(
            UNUSUAL,
            cwd,
            0,
            json!({"id": "msg_0", "role": "assistant", "content": [call]}),
        ),
        corpus::reply(UNUSUAL, cwd, 1, &text),
        corpus::reply(UNUSUAL, cwd, 2, LAST_WORDS),
    ];
    world.write(&format!("home/.claude/projects/-unusual/{UNUSUAL}.jsonl"), rows.concat());
}
