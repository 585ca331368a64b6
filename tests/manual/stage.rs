//! What the manual's examples take for granted, and the person's part in those that need one.

use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use testkit::{Model, Reply, Run, Terminal, World, eventually};

/// A repository with a change, a log, a task, and Claude Code with the hook for permission requests.
pub struct Stage {
    pub world: World,
    model: Model,
    /// What the model says next, in place of "done".
    next: Arc<Mutex<Option<Reply>>>,
}

/// Runs a line that names an invented id, or does not end by itself.
type Scene = fn(&Stage, &str);

pub fn scene_of(line: &str) -> Option<Scene> {
    let scenes: [(&str, Scene); _] = [
        ("ct-mirror attach ", attach),
        ("ct-mirror verdict ", verdict),
        ("ct-mirror watch api --stream", stream),
        ("ct-mirror watch api", watch),
        ("claude --dangerously-load-development-channels", load_channel),
    ];
    scenes.into_iter().find(|(start, _)| line.starts_with(start)).map(|(_, scene)| scene)
}

impl Stage {
    pub fn new() -> Stage {
        let next = Arc::new(Mutex::new(None));
        let cue = next.clone();
        let model =
            Model::answering(move |_| cue.lock().unwrap().take().unwrap_or(Reply::text("done")));
        let mut world = World::new();
        world.use_claude(&model);
        world.set("task", "run the tests");
        world.write("project/app.jsonl", "{\"level\":\"info\",\"ready\":true}\n");
        let hook = json!({"type": "command", "command": "ct-mirror", "args": ["hook"]});
        let settings = json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}});
        world.write("home/.claude/settings.json", settings.to_string());
        world.run(&["git", "init", "--quiet"]).ok();
        world.run(&["git", "add", "--intent-to-add", "app.jsonl"]).ok();
        Stage { world, model, next }
    }

    /// A session called `api` that has had a turn.
    pub fn start_api(&self) -> Terminal<'_> {
        let terminal = self.terminal("claude --name api --permission-mode manual hello");
        let has_answered = "ct-mirror events \"$(ct-mirror path api)\" | grep turn_end";
        eventually(|| match self.world.run(&["sh", "-c", has_answered]).code {
            0 => Ok(()),
            _ => Err(terminal.screen()),
        });
        terminal
    }

    /// Runs a line on a terminal, which stays open afterwards.
    pub fn terminal(&self, line: &str) -> Terminal<'_> {
        self.world.lasting_terminal((100, 40), &["bash", "-c", line])
    }

    /// The project `api` asks for a key, and the person gives it a passphrase.
    pub fn hand_off_a_key(&self, watcher: &Terminal) {
        watcher.wait_for("watching");
        let project = self.world.write("api/README", "").with_file_name("");
        let mut call = self.world.call(&["handoff-exec", "run", "ssh-keygen -t ed25519 -f key"]);
        let call = call.current_dir(project).start();
        for prompt in ["Enter passphrase", "again"] {
            watcher.wait_for(prompt);
            watcher.press(&["open sesame", "Enter"]);
        }
        call.finish().ok();
    }
}

/// The line with `real` for its word at `index`.
fn with_word(line: &str, index: usize, real: &str) -> String {
    line.replacen(line.split(' ').nth(index).unwrap(), real, 1)
}

fn attach(stage: &Stage, line: &str) {
    let run = stage.world.run(&["claude-tmux", "--keep", "--output-format", "json", "remember me"]);
    let line = with_word(line, 2, &run.json()["session_id"].as_str().unwrap()[..8]);
    let terminal = stage.terminal(&format!("{line}\necho left with $?"));
    terminal.wait_for("remember me");
    terminal.press(&["C-b", "d"]);
    terminal.wait_for("left with 0");
}

fn watch(stage: &Stage, line: &str) {
    let terminal = stage.terminal(line);
    terminal.wait_for("api");
    stage.world.run(&["ct-mirror", "prompt", "api", "read along"]).ok();
    terminal.wait_for("read along");
}

/// Nothing shows when the watch has begun, so the session answers until an answer comes through.
fn stream(stage: &Stage, line: &str) {
    let (terminal, mut round) = (stage.terminal(line), 0);
    eventually(|| {
        round += 1;
        stage.world.run(&["ct-mirror", "prompt", "api", &format!("round {round}")]).ok();
        let screen = terminal.screen();
        if screen.contains("done") { Ok(()) } else { Err(screen) }
    });
}

fn verdict(stage: &Stage, line: &str) {
    let question = |text: &str, many: bool, labels: [&str; 3]| {
        let options = labels.map(|label| json!({"label": label, "description": "a choice"}));
        json!({"question": text, "header": "Pick", "multiSelect": many, "options": options})
    };
    let ask =
        |questions: &[&Value]| Reply::tool("AskUserQuestion", json!({"questions": questions}));
    let colour = question("Which colour?", false, ["Red", "Blue", "Green"]);
    let sizes = question("Which sizes?", true, ["Small", "Medium", "Large"]);
    let (request, heard) = if line.contains(" deny") {
        (Reply::bash("touch made"), line.split('\'').nth(1).unwrap_or_default())
    } else if line.contains(" always") {
        (Reply::bash("make one"), "make")
    } else if line.contains('[') {
        (ask(&[&colour, &sizes]), "Small, Large")
    } else {
        (ask(&[&colour]), "Blue")
    };
    let earlier = stage.model.wait_for_results(0).len();
    *stage.next.lock().unwrap() = Some(request);
    // Claude Code drops a prompt that repeats the last.
    stage.world.run(&["ct-mirror", "prompt", "api", &format!("request {earlier}")]).ok();
    let id = eventually(|| {
        let pending = stage.world.run(&["ct-mirror", "pending", "--json"]).json();
        pending[0]["request_id"].as_str().map(str::to_owned).ok_or(pending.to_string())
    });
    stage.world.run(&["bash", "-c", &with_word(line, 3, &id)]).ok();
    let results = stage.model.wait_for_results(earlier + 1);
    assert!(results[earlier].contains(heard), "no {heard:?} in {results:?}");
}

/// Claude Code takes the option and starts, or asks for consent, whether or not it offers channels.
fn load_channel(stage: &Stage, line: &str) {
    stage.terminal(line).wait_for("❯");
}
