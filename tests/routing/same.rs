//! Everyday and awkward commands through the real Claude Code: with no claude-term, plain and routed.

use crate::support::*;
use serde_json::json;
use std::sync::mpsc::channel;
use std::sync::{Arc, OnceLock};
use testkit::{Model, PATIENCE, Reply, Run, World};

/// Their output holds a process id, a time or the like.
const VARYING: &[&str] = &[
    "git commit",
    "git stash",
    "git clone",
    "npm init",
    "node --test",
    "./segv",
    "kill -KILL",
    "kill $",
    "kill -INT $P",
    "time sleep",
    "-m pydoc",
];
/// These find a terminal on `/dev/tty`, and so leave out a complaint.
const FINDING_A_TERMINAL: &[&str] = &["bash -ic"];
/// These ask whether stdin or stdout is a terminal.
const ASKING_FOR_A_TERMINAL: &[&str] = &["tty", "stty size", "nohup echo hi; ls nohup.out"];
/// These read stdin, or may.
const READING: &[&str] = &[
    "rg TODO",
    "jq .",
    "git add -p",
    "git mergetool",
    "git shortlog -sn",
    "python3",
    "perl -ne 'print'",
    "cat",
    "wc -l",
    "xargs echo hi",
    "input(",
    "breakpoint()",
    "process.stdin.on",
    "while read l",
    "cat $(find",
    "cp -i",
    "gzip -k",
    "patch -p1",
    "sys.stdin.read",
    "more ",
    "rm -r .git",
];

fn commands() -> Vec<String> {
    let all = include_str!("commands.txt").lines().map(|line| line.replace('⏎', "\n"));
    // Without /proc, nothing tells that a window's program reads with no prompt.
    all.filter(|command| !(testkit::hides_proc() && is_among(command, READING))).collect()
}

/// A single word must be the whole command.
fn is_among(command: &str, list: &[&str]) -> bool {
    let is_word = |text: &str| text.chars().all(char::is_alphanumeric);
    list.iter().any(|text| if is_word(text) { command == *text } else { command.contains(text) })
}

/// Each command's tool result, in a fresh project.
fn results(shell: &str, has_prefix: bool, is_routed: bool) -> Vec<String> {
    let (world, (tell, told)) = (Arc::new(OnceLock::<World>::new()), channel());
    let shared = Arc::downgrade(&world);
    // None stands for a call that only goes back to the project.
    let with_way_back = |command: String| {
        let moves = command.contains("cd ") || command.contains("pushd");
        [Some(command)].into_iter().chain(moves.then_some(None))
    };
    let calls = Vec::from_iter(commands().into_iter().flat_map(with_way_back));
    let model = Model::answering(move |request| {
        let world = shared.upgrade().unwrap();
        let (world, results) = (world.get().unwrap(), request.tool_results());
        if request.turn() > 0 && calls[request.turn() - 1].is_some() {
            tell.send(results.last().unwrap().clone()).unwrap();
        }
        // A command that waits keeps its window.
        let window = results.iter().filter(|result| exit_code(result) == 124).count();
        match calls.get(request.turn()) {
            None => Reply::text("done"),
            Some(None) => Reply::bash(&format!("cd {}", world.path("project").display())),
            Some(Some(command)) => {
                world.run(&["sh", "-c", "find . -mindepth 1 -delete; cp -a ../fixture/. ."]).ok();
                Reply::bash(&if is_routed {
                    format!("ct-use w{window} && {command}")
                } else {
                    command.clone()
                })
            }
        }
    });
    let mut made = self::world(shell);
    // Else npm may add a notice, in whichever run its look for an update ends first.
    made.set("npm_config_update_notifier", "false");
    let allow_all = r#"echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'"#;
    let hooks =
        json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": allow_all}]}]});
    route_claude(&mut made, &model, json!({"permissions": {"allow": ["Bash"]}, "hooks": hooks}));
    if !has_prefix {
        made.write(
            "home/.claude/settings.json",
            made.read("home/.claude/settings.json").replace("CLAUDE_CODE_SHELL_PREFIX", "UNUSED"),
        );
    }
    made.call(&["bash", "-s", "../fixture"]).run_with(include_str!("fixture.sh")).ok();
    let world = world.get_or_init(|| made);
    let _person = world.terminal((120, 40), &["claude", "go"]);
    let root = world.path("").display().to_string();
    let result = |command: &String| {
        let result = told.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{command} hangs"));
        let lines = result.lines().filter(|line| !line.starts_with("Output too large"));
        Vec::from_iter(lines).join("\n").replace(&root, "/")
    };
    commands().iter().map(result).collect()
}

fn exit_code(result: &str) -> u8 {
    let code = result.strip_prefix("Exit code ").and_then(|rest| rest.lines().next());
    code.map_or(0, |code| code.parse().unwrap())
}

fn compare(shell: &str) {
    let [bare, plain, routed] = std::thread::scope(|scope| {
        let ways = [(false, false), (true, false), (true, true)];
        let runs = ways.map(|(has_prefix, is_routed)| {
            scope.spawn(move || results(shell, has_prefix, is_routed))
        });
        runs.map(|run| run.join().unwrap())
    });
    let mut faults = Vec::new();
    for (index, command) in commands().iter().enumerate() {
        let (bare, plain, routed) = (&bare[index], &plain[index], &routed[index]);
        let may_vary = is_among(command, VARYING) || is_among(command, FINDING_A_TERMINAL);
        if exit_code(plain) != exit_code(bare) || (plain != bare && !may_vary) {
            faults.push(format!("plain `{command}`:\n{plain:.600}\nand not:\n{bare:.600}"));
        }
        let waits = exit_code(routed) == 124 && is_among(command, READING);
        if exit_code(routed) != exit_code(bare)
            && !waits
            && !is_among(command, ASKING_FOR_A_TERMINAL)
        {
            faults.push(format!("routed `{command}`:\n{routed:.600}\nand not:\n{bare:.600}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn bash_gives_the_same_results() {
    compare("bash");
}

#[test]
fn zsh_gives_the_same_results() {
    compare("zsh");
}
