//! A world whose model does what the prompt spells out.

use serde_json::{Value, json};
use std::ops::{Deref, DerefMut};
use testkit::{Model, PATIENCE, Ran, Reply, Request, World, eventually};

pub struct Stage {
    world: World,
    pub model: Model,
}

/// A prompt that has the model take these steps: a text, an HTTP status, `[tool, input]`, a list
/// of those for calls side by side, `{model: status}`, or
/// `null` to hang. After them it repeats the prompt's end.
pub fn steps(steps: Value) -> String {
    format!("DO {}", steps.to_string().replace("DO ", "D\\u004f "))
}

pub fn bash(command: &str) -> Value {
    json!(["Bash", {"command": command}])
}

/// What `--input-format stream-json` reads.
pub fn user_lines(prompts: &[&str]) -> String {
    let line = |text| {
        format!("{}\n", json!({"type": "user", "message": {"role": "user", "content": text}}))
    };
    prompts.iter().map(line).collect()
}

fn reply(request: &Request) -> Reply {
    let (mut script, mut taken) = (Value::Null, 0);
    for message in request.0["messages"].as_array().unwrap() {
        taken += usize::from(message["role"] == "assistant");
        let text = Request(json!({"messages": [message]})).prompts().concat();
        if let Some(Ok(found)) =
            text.rsplit_once("DO [").map(|(_, rest)| serde_json::from_str(&format!("[{rest}")))
        {
            (script, taken) = (found, 0);
        }
    }
    let call = |call: &Value| {
        let offered =
            request.0["tools"].as_array().unwrap().iter().filter_map(|tool| tool["name"].as_str());
        let wanted = call[0].as_str().unwrap();
        let name = offered.into_iter().find(|name| name.rsplit("__").next() == Some(wanted));
        (name.unwrap_or(wanted).to_owned(), call[1].clone())
    };
    match script.get(taken) {
        Some(Value::String(text)) => Reply::text(text),
        Some(Value::Number(status)) => {
            Reply::Error { status: status.as_u64().unwrap() as u16, message: "no".into() }
        }
        Some(Value::Array(calls)) if calls[0].is_array() => {
            Reply::Tools(calls.iter().map(call).collect())
        }
        Some(one @ Value::Array(_)) => Reply::Tools(vec![call(one)]),
        Some(Value::Object(by_model)) => match by_model.get(request.0["model"].as_str().unwrap()) {
            Some(status) => {
                Reply::Error { status: status.as_u64().unwrap() as u16, message: "no".into() }
            }
            None => Reply::text("another model"),
        },
        Some(_) => {
            std::thread::sleep(PATIENCE);
            Reply::text("late")
        }
        None if script.is_null() => {
            let prompt = last_prompt(request);
            Reply::Text(format!("heard {}", prompt.split_whitespace().last().unwrap_or_default()))
        }
        None => Reply::text("done"),
    }
}

/// The last block of the last user message that has text.
pub fn last_prompt(request: &Request) -> String {
    let users =
        request.0["messages"].as_array().unwrap().iter().filter(|one| one["role"] == "user");
    let text = |content: &Value| {
        Some(content.as_str().or_else(|| content.as_array()?.last()?["text"].as_str())?.to_owned())
    };
    users.rev().find_map(|message| text(&message["content"])).unwrap_or_default()
}

impl Stage {
    pub fn new() -> Stage {
        let (mut world, model) = (World::new(), Model::answering(reply));
        world.use_claude(&model);
        Stage { world, model }
    }

    /// After a real `claude-term install`, which brings the mod.
    pub fn installed() -> Stage {
        let stage = Stage::new();
        stage.install();
        stage
    }

    /// One without the mod, then one with it.
    pub fn both() -> impl Iterator<Item = Stage> {
        [Stage::new, Stage::installed].into_iter().map(|make| make())
    }

    pub fn install(&self) {
        self.write("home/.bash_profile", "PS1='ready$ '\n");
        self.run(&["claude-term", "install"]).ok();
    }

    #[track_caller]
    pub fn tmux_run(&self, words: &[&str]) -> Ran {
        self.run(&[&["claude-tmux"], words].concat())
    }

    /// Runs a prompt with `--keep`, and gives the session's id.
    #[track_caller]
    pub fn keep(&self, words: &[&str]) -> String {
        let ran = self.tmux_run(&[&["--keep", "--output-format", "json"], words].concat()).exits(0);
        ran.json()["session_id"].as_str().unwrap().to_owned()
    }

    pub fn sessions(&self) -> Vec<Value> {
        serde_json::from_value(self.run(&["ct-mirror", "list", "--json"]).json()).unwrap()
    }

    #[track_caller]
    pub fn wait_for_status(&self, status: &str) -> Value {
        eventually(|| {
            let sessions = self.sessions();
            sessions
                .iter()
                .find(|one| one["status"] == status)
                .cloned()
                .ok_or(format!("{sessions:?}"))
        })
    }

    pub fn last_request(&self) -> Request {
        self.model.requests().pop().expect("the model was asked nothing")
    }

    #[track_caller]
    pub fn wait_for_prompt(&self, wanted: &str) {
        testkit::wait_for_text(wanted, || {
            self.model.requests().iter().flat_map(Request::prompts).collect()
        });
    }

    /// The files and processes of held sessions.
    pub fn leftovers(&self) -> String {
        let root = self.path("").display().to_string();
        let files =
            self.run(&["find", &root, "-path", "*/held/*", "-o", "-name", "claude-tmux-*"]).stdout;
        let processes = self.run(&["ps", "-A", "-ww", "-o", "args"]).ok();
        let processes =
            processes.lines().filter(|line| line.contains(&root) && line.contains("/held/"));
        files + &processes.collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn wait_until_clean(&self) {
        eventually(|| Some(self.leftovers()).filter(|left| !left.is_empty()).map_or(Ok(()), Err));
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Drop for Stage {
    /// A kept session writes its last rows as it ends, which must be before its home is removed.
    fn drop(&mut self) {
        let folders = std::fs::read_dir(self.path("home/.claude/claude-term/held"))
            .into_iter()
            .flatten()
            .flatten();
        for socket in folders.filter_map(|folder| folder.path().join("server").read_link().ok()) {
            self.run(&["tmux", "-S", socket.to_str().unwrap(), "kill-server"]);
        }
        if !std::thread::panicking() {
            self.wait_until_clean();
        }
    }
}
