//! The real Claude Code in a person's terminal, started by hand before any mirror.

use serde_json::{Value, json};
use testkit::{Model, Ran, Reply, Request, Run, Running, Terminal, World, eventually};

pub const DIALOG: &str = "Do you want to proceed?";

pub struct Stage {
    pub world: World,
    pub model: Model,
}

impl Stage {
    /// A prompt that holds one of the cues gets that cue's replies in turn, then "finished CUE".
    pub fn new(cues: Vec<(&'static str, Vec<Reply>)>) -> Stage {
        Stage::with(Model::answering(move |request| reply(request, &cues)))
    }

    pub fn with(model: Model) -> Stage {
        let mut world = World::new();
        world.use_claude(&model);
        let stage = Stage { world, model };
        stage.settings(json!({}));
        stage
    }

    /// Writes the user's settings: our hook, and `more`.
    pub fn settings(&self, mut more: Value) {
        let hook = json!({"type": "command", "command": "ct-mirror", "args": ["hook"], "timeout": 604_800});
        more["hooks"]["PermissionRequest"] = json!([{"hooks": [hook]}]);
        self.world.write("home/.claude/settings.json", more.to_string());
    }

    pub fn start(&self) -> Live<'_> {
        self.start_with(&["--permission-mode", "manual"])
    }

    pub fn start_with(&self, flags: &[&str]) -> Live<'_> {
        let world = &self.world;
        let terminal = world.terminal((120, 50), &[&["claude"], flags].concat());
        let pid = terminal.tmux().args(["display", "-p", "#{pane_pid}"]).run().ok();
        let live = Live { world, terminal, pid: pid.trim().to_owned() };
        live.wait_for_status("idle");
        live.terminal.wait_for("❯");
        live
    }
}

fn reply(request: &Request, cues: &[(&str, Vec<Reply>)]) -> Reply {
    let mut turn = 0;
    for message in request.0["messages"].as_array().unwrap().iter().rev() {
        if message["role"] == "assistant" {
            turn += 1;
            continue;
        }
        let text = Request(json!({"messages": [message]})).prompts().concat();
        let found = cues.iter().filter_map(|cue| Some((text.rfind(cue.0)?, cue)));
        if let Some((_, (cue, replies))) = found.max_by_key(|(at, _)| *at) {
            // A subagent's report repeats its cue, and must not start its script again.
            let reply = replies.get(turn).filter(|_| !text.contains("<task-notification>"));
            return reply.cloned().unwrap_or(Reply::Text(format!("finished {cue}")));
        }
    }
    Reply::text("no cue")
}

pub struct Live<'a> {
    pub world: &'a World,
    pub terminal: Terminal<'a>,
    pub pid: String,
}

impl Live<'_> {
    /// Types a line, as the person would.
    pub fn say(&self, text: &str) {
        self.terminal.press(&[text]);
        eventually(|| {
            let screen = self.terminal.screen();
            let typed = screen.rsplit("─\n❯").next().is_some_and(|rest| rest.contains(text));
            if typed { Ok(()) } else { Err(screen) }
        });
        self.terminal.press(&["Enter"]);
    }

    /// Presses a key until the dialog takes it: a dialog ignores keys in its first moments.
    pub fn answer(&self, key: &str) {
        self.terminal.wait_for(DIALOG);
        eventually(|| {
            self.terminal.press(&[key]);
            let gone = (0..40).any(|_| self.listed()["status"] != "waiting");
            if gone { Ok(()) } else { Err(self.terminal.screen()) }
        });
    }

    /// Runs `ct-mirror VERB S MORE…`.
    #[track_caller]
    pub fn mirror(&self, verb: &str, more: &[&str]) -> Ran {
        self.world.call(&["ct-mirror", verb, &self.pid]).args(more).run()
    }

    pub fn verdict(&self, request: &Value, more: &[&str]) -> Ran {
        self.as_person("verdict", &[&[request["request_id"].as_str().unwrap()], more].concat())
    }

    /// Runs `ct-mirror VERB S MORE…` as a child of the tmux server, which has no terminal, and no
    /// agent among its ancestors even when an agent runs the tests.
    pub fn as_person(&self, verb: &str, more: &[&str]) -> Ran {
        let words: Vec<_> = more.iter().map(|word| base::quote::posix(word)).collect();
        let dir = self.world.command("mktemp").arg("-d").run().ok();
        let (dir, pid, words) = (dir.trim(), &self.pid, words.join(" "));
        let script = format!("ct-mirror {verb} {pid} {words} >out 2>err; echo $? >code");
        self.world.write(&format!("{dir}/script"), script);
        let line = format!("cd {dir}; sh script");
        self.terminal.tmux().args(["run-shell", &line]).run().ok();
        let read = |name: &str| self.world.read(&format!("{dir}/{name}"));
        Ran { code: read("code").trim().parse().unwrap(), stdout: read("out"), stderr: read("err") }
    }

    pub fn listed(&self) -> Value {
        let all = self.world.run(&["ct-mirror", "list", "--json"]).exits(0).json();
        let mut all = all.as_array().unwrap().iter();
        all.find(|one| one["pid"].as_u64() == self.pid.parse().ok()).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_status(&self, status: &str) -> Value {
        eventually(|| {
            let listed = self.listed();
            let seen = || format!("{listed}\n{}", self.terminal.screen());
            if listed["status"] == status { Ok(listed) } else { Err(seen()) }
        })
    }

    /// Waits until exactly `count` requests are open.
    #[track_caller]
    pub fn pending(&self, count: usize) -> Vec<Value> {
        eventually(|| {
            let all = self.world.run(&["ct-mirror", "pending", "--json"]).exits(0).json();
            let all = all.as_array().unwrap().clone();
            let seen = || format!("{all:?}\n{}", self.terminal.screen());
            if all.len() == count { Ok(all) } else { Err(seen()) }
        })
    }

    pub fn watch(&self, flags: &[&str]) -> Running {
        let watch = self.world.call(&["ct-mirror", "watch", &self.pid]).args(flags).start();
        watch.wait_for_stdout(r#""event":"status""#);
        watch
    }

    pub fn kill(&self) {
        self.world.run(&["sh", "-c", "kill -KILL $0", &self.pid]).ok();
    }

    /// Kills the session, and gives all that `watch` printed.
    pub fn end(&self, watch: Running) -> Vec<Value> {
        self.kill();
        events(&watch.finish().ok())
    }
}

pub fn events(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Some fields of each event of one kind, as a JSON list of lists.
pub fn pick(events: &[Value], kind: &str, fields: &[&str]) -> Value {
    let wanted = events.iter().filter(|event| event["event"] == kind);
    wanted
        .map(|event| fields.iter().map(|&field| event[field].clone()).collect::<Value>())
        .collect()
}

/// Waits until `watch` has printed `text` at least `count` times.
#[track_caller]
pub fn wait_for_count(watch: &Running, text: &str, count: usize) {
    eventually(|| {
        let printed = watch.wait_for_stdout("");
        if printed.matches(text).count() >= count { Ok(()) } else { Err(printed) }
    });
}

pub fn subagent(prompt: &str) -> Reply {
    let input =
        json!({"description": "help", "prompt": prompt, "subagent_type": "general-purpose"});
    Reply::tool("Agent", input)
}
