//! Runs the same calls through `claude -p` and through claude-tmux, without the mod and with it, in
//! worlds of their own. The exit code, the output and what the model received must agree.

use crate::stage::{Stage, last_prompt};
use serde_json::{Value, json};
use testkit::{Request, Run};

pub const ID: &str = "6b1f0d7e-2c53-4a8b-9e10-5d7c3f2a9b41";
/// Words of what Claude Code attaches to a prompt.
const ATTACHED: [&str; 3] =
    ["in the attached file", "Primary working directory", "deeper reasoning on this turn"];
const RESULT_FIELDS: &str = "subtype is_error result errors num_turns stop_reason structured_output \
    earlier_results api_error_status result_index";

#[derive(Default)]
pub struct Scenario {
    files: Vec<(&'static str, String)>,
    /// Where in the project the calls are made.
    folder: &'static str,
    /// Each call's words and stdin.
    calls: Vec<(Vec<String>, String)>,
    /// The result's fields that are known to differ, and `results` for the tools' texts.
    except: &'static str,
    /// What the first request must hold.
    sends: &'static str,
    needs_mod: bool,
    /// claude-tmux gets `--keep` in every call.
    is_kept: bool,
}

pub fn call(words: &[&[&str]]) -> Scenario {
    Scenario::default().then(words)
}

impl Scenario {
    pub fn then(mut self, words: &[&[&str]]) -> Scenario {
        self.calls.push((words.concat().into_iter().map(str::to_owned).collect(), String::new()));
        self
    }

    pub fn stdin(mut self, text: &str) -> Scenario {
        self.calls.last_mut().unwrap().1 = text.to_owned();
        self
    }

    pub fn file(mut self, path: &'static str, text: impl ToString) -> Scenario {
        self.files.push((path, text.to_string()));
        self
    }

    pub fn hook(self, event: &str, line: &str) -> Scenario {
        let hooks = json!({"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}]}});
        self.file("home/.claude/settings.json", hooks)
    }

    /// Makes the project a repository, and calls from a folder in it.
    pub fn below_a_git_root(self) -> Scenario {
        Scenario { folder: "sub", ..self }
            .file("project/.git/HEAD", "")
            .file("project/sub/file", "")
    }

    pub fn except(self, except: &'static str) -> Scenario {
        Scenario { except, ..self }
    }

    pub fn sends(self, sends: &'static str) -> Scenario {
        Scenario { sends, ..self }
    }

    pub fn needs_mod(self) -> Scenario {
        Scenario { needs_mod: true, ..self }
    }

    pub fn kept(self) -> Scenario {
        Scenario { is_kept: true, ..self }
    }

    pub fn compare(&self) {
        let theirs = self.observe(&["claude", "-p"], false);
        let program: &[_] =
            if self.is_kept { &["claude-tmux", "--keep"] } else { &["claude-tmux"] };
        for has_mod in [false, true].into_iter().filter(|has_mod| *has_mod || !self.needs_mod) {
            let ours = self.observe(program, has_mod);
            let [shown, wanted] = [&ours, &theirs].map(Value::to_string);
            assert!(
                ours == theirs,
                "with the mod: {has_mod}\nours:   {shown:.3000}\ntheirs: {wanted:.3000}"
            );
        }
    }

    fn observe(&self, program: &[&str], has_mod: bool) -> Value {
        let stage = Stage::new();
        self.files.iter().for_each(|(path, text)| drop(stage.write(path, text)));
        if has_mod {
            stage.install();
        }
        let run = |(words, stdin): &(Vec<String>, String)| {
            let ran = stage
                .call(program)
                .current_dir(stage.path("project").join(self.folder))
                .args(words)
                .run_with(stdin);
            let parsed: Result<Vec<Value>, _> =
                ran.stdout.lines().map(serde_json::from_str).collect();
            let stdout = parsed.map_or(json!(ran.stdout), |lines| self.gist(&lines));
            eprintln!("{program:?}: {}", ran.stderr);
            json!({"code": ran.code, "stdout": stdout})
        };
        let ran: Vec<_> = self.calls.iter().map(run).collect();
        let requests = stage.model.requests();
        assert!(
            requests
                .first()
                .map_or(String::new(), |first| first.0.to_string())
                .contains(self.sends),
            "{program:?}"
        );
        let mut received: Vec<_> = requests.iter().map(|request| self.received(request)).collect();
        received.sort_by_key(Value::to_string);
        let left = stage.leftovers();
        assert_eq!(left.is_empty(), !program.contains(&"--keep"), "left behind: {left}");
        let seen = json!({"ran": ran, "received": received, "files": stage.run(&["ls"]).ok()});
        serde_json::from_str(&seen.to_string().replace(stage.path("").to_str().unwrap(), "/"))
            .unwrap()
    }

    fn received(&self, request: &Request) -> Value {
        let prompt = last_prompt(request);
        let is_own_wording =
            prompt.contains("<task-notification>") || prompt.contains("StructuredOutput");
        // Calls that run side by side end in any order.
        let mut results = request.tool_results();
        results.sort();
        json!({
            "model": request.0["model"],
            "effort": request.0["output_config"].get("effort").filter(|_| !self.except.contains("effort")),
            "turn": request.turn(),
            "attached": (!self.except.contains("attached")).then(|| ATTACHED.map(|words| request.0.to_string().contains(words))),
            "prompt": (!is_own_wording).then_some(prompt),
            "results": if self.except.contains("results") { json!(results.len()) } else { json!(results) },
        })
    }

    fn gist(&self, lines: &[Value]) -> Value {
        let line = |line: &Value| match (line["type"].as_str(), line["subtype"].as_str()) {
            (None, _) => Some(line.as_array().map_or(line.clone(), |lines| self.gist(lines))),
            (Some("result"), _) => Some(self.result(line)),
            (Some("system"), Some("init")) => {
                Some(json!([line["model"], line["cwd"], line["permissionMode"]]))
            }
            (Some("system"), Some("permission_denied")) => {
                Some(json!(["denied", line["tool_name"]]))
            }
            (Some("system"), Some("model_fallback")) => {
                Some(json!([line["trigger"], line["original_model"], line["fallback_model"]]))
            }
            (Some("system"), _) => None,
            (Some("stream_event"), _) => {
                let (event, block) = (&line["event"], &line["event"]["content_block"]);
                Some(json!([
                    event["type"],
                    event["index"],
                    event["delta"],
                    block["type"],
                    block["name"]
                ]))
            }
            (kind, _) => {
                let (block, is_child) =
                    (&line["message"]["content"][0], line["parent_tool_use_id"].is_string());
                Some(json!([
                    kind,
                    is_child,
                    line["subagent_type"],
                    block["type"],
                    block["text"],
                    block["input"],
                    block["is_error"]
                ]))
            }
        };
        let mut gist: Vec<_> = lines.iter().filter_map(line).collect();
        if self.except.contains("order") {
            gist.sort_by_key(Value::to_string);
        }
        json!(gist)
    }

    fn result(&self, line: &Value) -> Value {
        let mut gist: Value =
            RESULT_FIELDS.split_whitespace().map(|name| (name, line[name].clone())).collect();
        let denials = line["permission_denials"].as_array().unwrap().iter();
        gist["denials"] = denials.map(|one| json!([one["tool_name"], one["tool_input"]])).collect();
        gist["tokens"] = json!([line["usage"]["input_tokens"], line["usage"]["output_tokens"]]);
        gist["cost"] = json!(line["total_cost_usd"].as_f64().map(|usd| (usd * 1e6).round()));
        gist["has_our_id"] = json!(line["session_id"] == ID);
        self.except.split(' ').for_each(|name| gist[name] = Value::Null);
        gist
    }
}
