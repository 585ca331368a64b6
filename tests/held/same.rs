//! Each scenario runs through `claude -p` and claude-tmux, in worlds of their own. The exit code,
//! the output and what the model received must agree.

use crate::stage::{Stage, bash, last_prompt, steps};
use serde_json::{Value, json};
use testkit::{Request, Run};

const JSON: [&str; 2] = ["--output-format", "json"];
const STREAM: [&str; 3] = ["--output-format", "stream-json", "--verbose"];
const ID: &str = "6b1f0d7e-2c53-4a8b-9e10-5d7c3f2a9b41";
const SCHEMA: &str = r#"{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}"#;
const RESULT_FIELDS: &str = "subtype is_error result errors num_turns stop_reason structured_output \
    earlier_results api_error_status result_index";

#[derive(Default)]
struct Scenario {
    files: Vec<(&'static str, String)>,
    /// Where in the project the calls are made.
    folder: &'static str,
    /// Each call's words and stdin.
    calls: Vec<(Vec<String>, String)>,
    /// The result's fields that are known to differ, and `results` for the tools' texts.
    except: &'static str,
    /// What the first request must hold.
    sends: &'static str,
}

fn call(words: &[&[&str]]) -> Scenario {
    Scenario::default().then(words)
}

impl Scenario {
    fn then(mut self, words: &[&[&str]]) -> Scenario {
        self.calls.push((words.concat().into_iter().map(str::to_owned).collect(), String::new()));
        self
    }

    fn stdin(mut self, text: &str) -> Scenario {
        self.calls.last_mut().unwrap().1 = text.to_owned();
        self
    }

    fn file(mut self, path: &'static str, text: impl ToString) -> Scenario {
        self.files.push((path, text.to_string()));
        self
    }

    fn hook(self, event: &str, line: &str) -> Scenario {
        let hooks = json!({"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}]}});
        self.file("home/.claude/settings.json", hooks)
    }

    /// Makes the project a repository, and calls from a folder in it.
    fn below_a_git_root(self) -> Scenario {
        Scenario { folder: "sub", ..self }
            .file("project/.git/HEAD", "")
            .file("project/sub/file", "")
    }

    fn except(self, except: &'static str) -> Scenario {
        Scenario { except, ..self }
    }

    fn sends(self, sends: &'static str) -> Scenario {
        Scenario { sends, ..self }
    }

    fn observe(&self, program: &[&str]) -> Value {
        let stage = Stage::new();
        self.files.iter().for_each(|(path, text)| drop(stage.write(path, text)));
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
        assert_eq!(stage.leftovers(), "");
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
            "effort": request.0["output_config"]["effort"],
            "turn": request.turn(),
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

macro_rules! scenarios {
    ($($name:ident: $scenario:expr,)*) => {$(
        #[test]
        fn $name() {
            let scenario = $scenario;
            let [theirs, ours] = [&["claude", "-p"][..], &["claude-tmux"]].map(|program| scenario.observe(program));
            assert!(ours == theirs, "ours:   {:.3000}\ntheirs: {:.3000}", ours.to_string(), theirs.to_string());
        }
    )*};
}

/// A subagent that ends after the turn that started it.
fn delegate(task: Value) -> String {
    let task = steps(json!([bash("sleep 1"), task, "inner"]));
    steps(
        json!([["Agent", {"description": "d", "prompt": task, "subagent_type": "general-purpose"}], "first", "second"]),
    )
}

fn slow_server() -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/held/slow_server.mjs");
    json!({"mcpServers": {"slow": {"command": "node", "args": [script]}}}).to_string()
}

fn user_lines(prompts: &[&str]) -> String {
    let line = |text| {
        format!("{}\n", json!({"type": "user", "message": {"role": "user", "content": text}}))
    };
    prompts.iter().map(line).collect()
}

scenarios! {
    text: call(&[&["-p", "hello"]]),
    json: call(&[&JSON, &["hello", "--session-id", ID]]),
    verbose_json: call(&[&JSON, &["--verbose", "hello"]]),
    stream: call(&[&STREAM, &[&steps(json!([bash("echo hi"), "two\nlines\n"]))]]),
    stdin: call(&[]).stdin("  from\n\tstdin \n\n"),
    argument_and_stdin: call(&[&["read this"]]).stdin("and this\n"),
    a_mebibyte: call(&[]).stdin(&"0123456789 abcd\n".repeat(1 << 16)),
    odd_characters: call(&[&["'$(id)' \"`x`\" #{pane_id}; 日本語 👨\u{200d}👩 e\u{301} \\"]]),
    prompt_after_dashes: call(&[&["--", "--version"]]),
    bang: call(&[&["!touch made"]]),
    path: call(&[&["/etc/hosts is what?"]]),
    unknown_command: call(&[&JSON, &["/nope some text", "--session-id", ID]]),
    own_command: call(&[&JSON, &["/greet Bo"]]).file("project/.claude/commands/greet.md", "Greet $ARGUMENTS"),
    prompt_like_a_row: call(&[&JSON, &["[Request interrupted by user]"]]),
    allowed_tool: call(&[&JSON, &["--allowedTools", "Bash(touch:*)", "Read", "--", &steps(json!([bash("touch made")]))]]),
    parallel_tools: call(&[&JSON, &[&steps(json!([[bash("echo 1"), bash("echo 2")]]))]]),
    denied_tools: call(&[&STREAM, &[&steps(json!([bash("curl localhost:1"), ["Write", {"file_path": "made", "content": ""}]]))]]).except("results"),
    denied_by_rule: call(&[&JSON, &[&steps(json!([bash("echo 1")])), "--settings", r#"{"permissions":{"deny":["Bash(echo:*)"]}}"#]]),
    denied_when_bare: call(&[&JSON, &["--bare", &steps(json!([bash("touch made")]))]]).except("results"),
    stream_when_bare: call(&[&STREAM, &["--bare", "--permission-mode", "dontAsk", "hello"]]),
    denied_without_hooks: call(&[&JSON, &[&steps(json!([bash("touch made")]))]])
        .file("home/.claude/settings.json", r#"{"disableAllHooks":true}"#).except("results"),
    edits_accepted: call(&[&JSON, &[&steps(json!([bash("touch made")]))]])
        .file("project/.claude/settings.json", r#"{"permissions":{"defaultMode":"acceptEdits"}}"#),
    edits_accepted_without_hooks: call(&[&JSON, &["--permission-mode=acceptEdits", &steps(json!([
        ["Write", {"file_path": "made", "content": ""}], ["Write", {"file_path": ".git/config", "content": ""}],
        ["Write", {"file_path": "../outside", "content": ""}]]))]])
        .file("home/.claude/settings.json", r#"{"disableAllHooks":true}"#).except("results"),
    local_settings_of_the_git_root: call(&[&STREAM, &[&steps(json!([bash("touch ../made; touch made")]))]]).below_a_git_root()
        .file("project/sub/.claude/settings.local.json", r#"{"permissions":{"defaultMode":"acceptEdits"}}"#)
        .file("project/.claude/settings.local.json", r#"{"permissions":{"defaultMode":"dontAsk"}}"#).except("results"),
    hooks_disabled_at_the_git_root: call(&[&JSON, &[&steps(json!([bash("touch made")]))]]).below_a_git_root()
        .file("project/.claude/settings.local.json", r#"{"disableAllHooks":true}"#).except("results"),
    restricted_ignores_the_users_mode: call(&[&STREAM, &["--restricted", &steps(json!([["Write", {"file_path": "made", "content": ""}]]))]])
        .file("home/.claude/settings.json", r#"{"permissions":{"defaultMode":"acceptEdits"}}"#).except("results"),
    permitted_by_the_users_hook: call(&[&JSON, &[&steps(json!([bash("touch made")]))]]).hook("PermissionRequest",
        r#"sleep 1; echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'"#),
    blocked_by_a_hook: call(&[&JSON, &[&steps(json!([bash("echo 1")]))]]).hook("PreToolUse", "echo no >&2; exit 2"),
    prompt_blocked: call(&[&JSON, &["hello"]]).hook("UserPromptSubmit", "echo no >&2; exit 2"),
    stop_hook_goes_on: call(&[&JSON, &["hello"]]).hook("Stop", "test -e once || { touch once; echo more >&2; exit 2; }"),
    subagent_text: call(&[&[&delegate(bash("echo 1"))]]).except("results"),
    subagent_json: call(&[&JSON, &[&delegate(bash("echo 1"))]]).except("results"),
    subagent_stream: call(&[&STREAM, &[&delegate(bash("touch made"))]]).except("results order"),
    background_command: call(&[&[&steps(json!([["Bash", {"command": "sleep 2", "run_in_background": true}], "first", "second"]))]]).except("results"),
    api_error: call(&[&[&steps(json!([400]))]]),
    api_error_after_a_tool: call(&[&JSON, &[&steps(json!([bash("echo 1"), 400]))]]),
    resume: call(&[&["one", "--session-id", ID]]).then(&[&JSON, &["--resume", ID, "two"]]),
    fork: call(&[&["one", "--session-id", ID]]).then(&[&JSON, &["--resume", ID, "--fork-session", "two"]]),
    continued: call(&[&["-c", "one"]]).then(&[&JSON, &["-c", "two"]]),
    unknown_session: call(&[&["--resume", ID, "two"]]),
    model_and_effort: call(&[&["--model", "sonnet", "--effort", "low", "--fallback-model", "haiku", "hello"]]),
    fallback_model: call(&[&STREAM, &["--model", "claude-opus-5-6", "--fallback-model", "haiku", &steps(json!([{"claude-opus-5-6": 404}]))]]),
    agent_with_an_initial_prompt: call(&[&["--agent", "mine", "hello"]])
        .file("project/.claude/agents/mine.md", "---\nname: mine\ndescription: d\ninitialPrompt: First this.\n---\nBe brief."),
    system_prompt: call(&[&["--append-system-prompt", "Speak Frisian.", "hello"]]).sends("Speak Frisian."),
    mcp_tools: call(&[&["hello", "--mcp-config", &slow_server()]]).sends("mcp__slow__ping"),
    mcp_tools_when_bare: call(&[&["hello", "--bare", "--mcp-config", &slow_server()]]).sends("mcp__slow__ping"),
    max_turns: call(&[&JSON, &["--max-turns", "2", &steps(json!([bash("echo 1"), bash("echo 2"), bash("echo 3")]))]]),
    max_turns_not_reached: call(&[&["--max-turns", "2", &steps(json!([bash("echo 1")]))]]),
    budget: call(&[&JSON, &["--max-budget-usd", "0.001", &steps(json!([bash("echo 1"), bash("echo 2"), bash("echo 3")]))]]).except("tokens"),
    budget_passed_by_the_answer: call(&[&["--max-budget-usd", "0.0001", "hello"]]),
    budget_of_a_resumed_run: call(&[&["one", "--session-id", ID]]).then(&[&["--resume", ID, "--max-budget-usd", "0.001", "two"]]),
    schema: call(&[&JSON, &["--json-schema", SCHEMA, &steps(json!(["hm", ["StructuredOutput", {"n": "x"}], ["StructuredOutput", {"n": 1}]]))]]).except("results"),
    schema_never_fitted: call(&[&JSON, &["--json-schema", SCHEMA, &steps(json!(vec![json!(["StructuredOutput", {}]); 6]))]]).except("results errors tokens"),
    several_prompts: call(&[&STREAM, &["--input-format", "stream-json", "--replay-user-messages"]])
        .stdin(&user_lines(&["one", "  two\n\tlines \\"])).except("cost"),
}
