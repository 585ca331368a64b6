//! The command line, the prompt's sources and the environment.

use crate::stage::{Stage, bash, last_prompt, steps, user_lines};
use serde_json::{Value, json};
use testkit::{Run, claude_binary};

#[test]
fn wrong_calls_are_refused_before_anything_starts() {
    let stage = Stage::new();
    stage.write("project/hidden", "a\r\nb\u{202e}c");
    stage.write("project/large", "a".repeat((3 << 20) + 1));
    let calls: [(&[&str], &str); 23] = [
        (
            &[
                "a",
                "--max-budget-usd",
                "1",
                "--settings",
                r#"{"permissions":{"deny":["Read(/a)"]}}"#,
            ],
            "relative paths",
        ),
        (&[], "the prompt is empty"),
        (&["a", "b"], "more than one prompt"),
        (&["a", "--input-file", "hidden"], "exclude each other"),
        (&["--input-file", "hidden"], "line 2 of the prompt has the control"),
        (&["--input-file", "large"], "over 3 MiB"),
        (
            &["a", "--output-format=stream-json", "--include-partial-messages"],
            "needs claude-term's mod",
        ),
        (&["exit"], "would quit"),
        (&["/model sonnet"], "acts differently"),
        (&["a", "--timeout", "0"], "from 1 to 86400"),
        (&["a", "--output-format", "xml"], "choose text, json"),
        (&["a", "--", "--no-session-persistence"], "cannot work here"),
        (&["a", "--bare", "--max-turns", "1"], "turns hooks off"),
        (&["a", "--json-schema", r#"{"required":3}"#], "not a valid JSON Schema"),
        (&["a", "--cwd", "missing"], "not a folder"),
        (&["a", "--claude-bin", "missing"], "not a program"),
        (&["a", "--no-such-flag"], "unknown option"),
        (&["a", "--", "--"], "a second `--`"),
        (&["/release-notes"], "opens a dialog"),
        (&["- a list"], "put `--` before"),
        (&["a", "--session-id", "x"], "Invalid session ID"),
        (&["a", "--settings", "missing"], "file not found"),
        (&["a", "--mcp-config", "missing"], "file not found"),
    ];
    for (words, cause) in calls {
        assert_eq!(stage.tmux_run(words).exits(2).says(cause).stdout, "");
    }
    assert!(stage.model.requests().is_empty());
    assert_eq!(stage.leftovers(), "");
}

#[test]
fn a_file_loses_its_byte_order_mark_and_one_newline() {
    let stage = Stage::new();
    stage.write("project/task", "\u{feff}do it\n\n");
    stage
        .tmux_run(&["--input-file", "task", "--include-hook-events"])
        .exits(0)
        .says("going on without");
    assert_eq!(last_prompt(&stage.last_request()), "do it\n");
}

#[test]
fn a_file_from_windows_is_sent_as_a_clean_one_by_every_way_in() {
    let stage = Stage::new();
    stage.write("project/task", "\u{feff}one\r\n\r\ntwo\r\n");
    for (way, sent) in [
        ("--input-file task", "one\n\ntwo"),
        ("\"$(cat task)\"", "one\n\ntwo"),
        ("< task", "one\n\ntwo\n"),
    ] {
        stage.run(&["sh", "-c", &format!("claude-tmux {way}")]).exits(0).says("sent as LF");
        assert_eq!(last_prompt(&stage.last_request()), sent, "{way}");
    }
}

#[test]
fn endless_input_is_refused() {
    let stage = Stage::new();
    for (words, limit) in [
        ("< /dev/zero", "over 3 MiB"),
        ("--input-format stream-json --output-format stream-json < /dev/zero", "over 8 MiB"),
        ("a --settings /dev/fd/3 3< /dev/zero", "over 16 MiB"),
    ] {
        stage.run(&["sh", "-c", &format!("claude-tmux {words}")]).exits(2).says(limit);
    }
}

#[test]
fn a_wrong_line_after_a_turn_does_not_say_that_nothing_ran() {
    let stage = Stage::new();
    let words = ["claude-tmux", "--input-format", "stream-json", "--output-format", "stream-json"];
    stage.call(&words).run_with("oops\n").exits(2).says("line 1");
    stage.call(&words).run_with(user_lines(&["one"]) + "oops\n").exits(1).says("line 2");
}

#[test]
fn a_named_pipe_is_read_within_the_timeout() {
    let stage = Stage::new();
    stage.run(&["mkfifo", "pipe"]).ok();
    stage.tmux_run(&["--input-file", "pipe", "--timeout", "1"]).exits(124);
    let run = stage.call(&["claude-tmux", "--input-file", "pipe", "--effort", "odd"]).start();
    stage.write("project/pipe", "hello");
    assert_eq!(run.finish().exits(0).says("may ignore --effort odd").stdout, "heard hello\n");
}

#[test]
fn without_tmux_only_the_version_works() {
    let mut stage = Stage::new();
    let program = stage.which("claude-tmux");
    let only_claude = stage.path("bin");
    stage.set("PATH", only_claude);
    assert!(stage.command(&program).arg("-v").run().ok().starts_with(testkit::CLAUDE_VERSION));
    stage.command(&program).arg("hello").run().exits(2).says("tmux is not on PATH");
    stage.set("PATH", std::env::var_os("PATH").unwrap());
}

#[test]
fn a_newer_flag_gets_its_arity_from_claudes_help() {
    let stage = Stage::new();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --help ] && exec printf '  --on  A\\n  --to <x>  B\\n'\n\
         echo \"$*\" > seen\n\
         for word; do shift; case $word in --to|-x|--on) ;; *) set -- \"$@\" \"$word\"; esac; done\n\
         {} \"$@\"",
        claude_binary().display()
    );
    stage.script("newer", &script);
    assert_eq!(
        stage.tmux_run(&["--claude-bin", "newer", "--to", "-x", "--on", "hello"]).ok(),
        "heard hello\n"
    );
    assert!(stage.read("project/seen").ends_with("--to -x --on\n"));
}

#[test]
fn a_changed_prompt_fails_the_run_however_quick_the_reply() {
    let stage = Stage::new();
    stage.script("adding", &format!("#!/bin/sh\nexec {} more \"$@\"", claude_binary().display()));
    stage.tmux_run(&["--claude-bin", "adding", "hello"]).exits(1).says("changed the prompt");
}

#[test]
fn without_its_safety_check_auto_mode_fails_the_run_as_in_print_mode() {
    let (stage, prompt) = (Stage::new(), steps(json!([bash("node -e 1 > made")])));
    for mode in ["auto", "plan"] {
        let words = [&prompt, "--permission-mode", mode];
        stage.call(&["claude", "-p"]).args(words).run().exits(1);
        stage.tmux_run(&words).exits(1).says("safety check does not reach");
    }
    assert!(!stage.path("project/made").exists());
}

#[test]
fn the_callers_variables_arrive_and_show_in_no_process_list() {
    let mut stage = Stage::new();
    stage.set("TOKEN", "s3cret-of-this-test");
    stage.set("TMUX", "/callers/socket,1,0");
    stage.set("CLAUDECODE", "1");
    stage.set("CLAUDE_CODE_CHILD_SESSION", "1");
    let prompt = steps(json!([bash(
        "echo $TOKEN $TMUX $CLAUDE_TERM_UNATTENDED; ps -A -ww -o args > listed"
    )]));
    stage.tmux_run(&[&prompt, "--allowedTools", "Bash"]).ok();
    assert_eq!(stage.model.wait_for_results(1), ["s3cret-of-this-test /callers/socket,1,0 1"]);
    assert!(!stage.read("project/listed").contains("s3cret-of-this-test"));
}

#[test]
fn login_files_are_loaded_when_claude_is_not_on_path() {
    let mut stage = Stage::new();
    let (program, tmux) = (stage.which("claude-tmux"), stage.which("tmux"));
    std::os::unix::fs::symlink(tmux, stage.path("bin/tmux")).unwrap();
    let profile =
        format!("echo noise; export PATH={}:$PATH A=file B=file", stage.path("bin").display());
    stage.write("home/.profile", profile);
    stage.set("PATH", "/usr/bin:/bin");
    stage.set("B", "caller");
    let words = [&steps(json!([bash("echo $A $B")])), "--allowedTools", "Bash"];
    stage.command(&program).args(words).arg("--no-rc").run().exits(2).says("claude is not on PATH");
    assert_eq!(stage.command(&program).args(words).run().ok(), "done\n");
    assert_eq!(stage.model.wait_for_results(1), ["file caller"]);
    stage.write("project/rc", format!("export PATH={}:$PATH A=rc", stage.path("bin").display()));
    stage.command(&program).args(words).args(["--rc-file", "rc"]).run().ok();
    assert_eq!(stage.last_request().tool_results(), ["rc caller"]);
}

#[test]
fn an_untrusted_folder_needs_trust() {
    let stage = Stage::new();
    let state = || serde_json::from_str::<Value>(&stage.read("home/.claude/.claude.json")).unwrap();
    let is_trusted = |name: &str| {
        state()["projects"][stage.path(name).to_str().unwrap()]["hasTrustDialogAccepted"] == true
    };
    let folders = ["a", "b", "c", "d"];
    folders.iter().for_each(|name| drop(stage.write(&format!("{name}/file"), "")));
    stage
        .tmux_run(&["--cwd", "../a", "--no-pre-trust", "hello"])
        .exits(1)
        .says("pass --trust")
        .says("last screen");
    assert!(!is_trusted("a"));
    let runs = folders.map(|name| {
        stage.call(&["claude-tmux", "--trust", "--cwd", &format!("../{name}"), name]).start()
    });
    for (run, name) in runs.into_iter().zip(folders) {
        assert_eq!(run.finish().ok(), format!("heard {name}\n"));
    }
    assert!(folders.into_iter().all(is_trusted) && is_trusted("project"));
}

#[test]
fn sixteen_runs_in_one_folder_get_their_own_answers() {
    let stage = Stage::new();
    let runs: Vec<_> =
        (0..16).map(|n| stage.call(&["claude-tmux", &format!("say {n}")]).start()).collect();
    for (n, run) in runs.into_iter().enumerate() {
        assert_eq!(run.finish().ok(), format!("heard {n}\n"));
    }
    assert_eq!(stage.leftovers(), "");
}
