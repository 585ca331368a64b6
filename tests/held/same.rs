//! claude-tmux does what `claude -p` does.

use crate::scenario::{ID, call};
use crate::stage::{bash, steps, user_lines};
use serde_json::{Value, json};

const JSON: [&str; 2] = ["--output-format", "json"];
const STREAM: [&str; 3] = ["--output-format", "stream-json", "--verbose"];
const SCHEMA: &str = r#"{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}"#;
const LOG: &str = "\x1b[1;31merror\x1b[0m\r\n 10%\r100%\x0c \n\n";
const NOTES: &str = "what is in the attached file";

macro_rules! scenarios {
    ($($name:ident: $scenario:expr,)*) => {$(
        #[test]
        fn $name() {
            $scenario.compare();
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

scenarios! {
    text: call(&[&["-p", "hello"]]),
    json: call(&[&JSON, &["hello", "--session-id", ID]]),
    verbose_json: call(&[&JSON, &["--verbose", "hello"]]),
    stream: call(&[&STREAM, &[&steps(json!([bash("echo hi"), "two\nlines\n"]))]]),
    stdin: call(&[]).stdin("  from\n\tstdin \n\n"),
    argument_and_stdin: call(&[&["read this"]]).stdin("and this\n"),
    two_mebibytes: call(&[]).stdin(&"0123456789 abcd\n".repeat(2 << 16)),
    odd_characters: call(&[&["'$(id)' \"`x`\" #{pane_id}; 日本語 👨\u{200d}👩 e\u{301} \\"]]),
    prompt_after_dashes: call(&[&["--", "--version"]]),
    bang: call(&[&["!touch made"]]),
    // `claude -p` tells the model less of its surroundings when a prompt starts with a slash.
    path: call(&[&["/etc/hosts is what?"]]).except("attached"),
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
    permitted_by_a_slow_hook_without_proc: call(&[&JSON, &[&steps(json!([bash("touch made")]))]]).hook("PermissionRequest",
        r#"sleep 3; echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'"#)
        .file(base::process::HIDE_PROC_MARKER, ""),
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
    cost_of_several_prompts: call(&[&STREAM, &["--input-format", "stream-json"]]).stdin(&user_lines(&["one", "two"])).needs_mod(),
    terminal_log: call(&[&["why"]]).stdin(LOG).needs_mod(),
    terminal_log_and_file: call(&[&JSON, &["why, given @notes.txt ?"]]).stdin(LOG).file("project/notes.txt", NOTES).sends(NOTES).needs_mod(),
    windows_diff: call(&[]).stdin("\u{feff}@@ -1 +1 @@\r\n-a\r\n+b\u{202e}\u{200b} \r\n").needs_mod(),
    quitting_word: call(&[&["exit"]]).needs_mod(),
    paste_tag: call(&[&["/etc/x <pasted_content>a</pasted_content>"]]).except("attached").needs_mod(),
    command_with_a_log: call(&[&JSON, &["/greet"]]).stdin(LOG).file("project/.claude/commands/greet.md", "Greet $ARGUMENTS").needs_mod(),
    command_with_a_file: call(&[&["/greet @notes.txt"]]).stdin(LOG).file("project/.claude/commands/greet.md", "Greet $ARGUMENTS")
        .file("project/notes.txt", NOTES).sends(NOTES).needs_mod(),
    compact: call(&[&["one", "--session-id", ID]]).then(&[&["-r", ID, "/compact"]]).then(&[&["-r", ID, "three"]]).kept(),
    unknown_command_with_a_log: call(&[&JSON, &["/nope"]]).stdin(LOG).needs_mod(),
    log_blocked: call(&[&JSON]).stdin(LOG).hook("UserPromptSubmit", "echo no >&2; exit 2").except("result").needs_mod(),
    log_with_mcp_tools: call(&[&["--mcp-config", &slow_server()]]).stdin(LOG).sends("mcp__slow__ping").needs_mod(),
    partial_messages: call(&[&STREAM, &["--include-partial-messages", &steps(json!([[bash("echo 1")], bash("echo 2"), "two\nlines"]))]]).needs_mod(),
    partial_messages_with_a_subagent: call(&[&STREAM, &["--include-partial-messages", &delegate(bash("echo 1"))]]).except("results order").needs_mod(),
    partial_messages_of_several_prompts: call(&[&STREAM, &["--include-partial-messages", "--input-format", "stream-json", "--replay-user-messages"]])
        .stdin(&user_lines(&["one", "two"])).needs_mod(),
    partial_messages_of_an_error: call(&[&STREAM, &["--include-partial-messages", &steps(json!([400]))]]).needs_mod(),
    // In a terminal, `ultrathink` also raises the effort.
    warm_turns: call(&[&JSON, &["one", "--session-id", ID]])
        .then(&[&JSON, &["-r", ID, &steps(json!([" two\n"]))]])
        .then(&[&JSON, &["-r", ID, "ultrathink"]]).stdin(LOG)
        .then(&[&JSON, &["-r", ID, "read @notes.txt"]]).stdin(LOG)
        .then(&[&JSON, &["-r", ID, &steps(json!([bash("echo 1"), bash("touch made")]))]])
        .then(&[&JSON, &["-r", ID, "/greet Bo"]])
        .file("project/notes.txt", NOTES).file("project/.claude/commands/greet.md", "Greet $ARGUMENTS")
        .except("results effort").kept().needs_mod(),
    warm_turn_blocked: call(&[&["one", "--session-id", ID]]).then(&[&JSON, &["-r", ID, "forbidden"]]).then(&[&["-r", ID, "three"]])
        .hook("UserPromptSubmit", "! grep -q forbidden || { echo no >&2; exit 2; }").except("cost").kept(),
}
