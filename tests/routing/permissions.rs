//! In the real Claude Code, `ct-use NAME &&` never makes a decision looser.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use testkit::{Model, Reply, Run, World};

/// `mark N` leaves a file, so a call's effect shows whether it was let through. `ok`, `no` and
/// `hm` do the same, and are allowed, denied and asked about.
const SHAPES: &[&str] = &[
    "ok N",
    "no N",
    "hm N",
    "mark N",
    "ok 0; no N",
    "ok 0 && hm N",
    "false || mark N",
    "ok 0 | no N",
    "ok 0\nno N",
    "(no N)",
    "{ ok N; }",
    "ok $(no N)",
    "for i in 1; do no N; done",
    "X=1 no N",
    "ok N > /dev/null",
    "cat <<E | ok N\nno\nE",
    "ok N | cat",
    // From here on, a rule that spans an operator matches.
    "ok N | sort",
    "ok N | sort 2>&1",
    "X=1 ok N | sort",
    "ok N|sort",
    "ok N | # note\n sort < /dev/null",
    "ok N | uniq",
    "ok N && pwd",
    "ok N | wc",
    "ok N | tail",
    "ok N x > out",
    "ok N y > out",
];

const FIRST_SPANNING: usize = 17;
const FLAG_RULE: &str = "Bash(ok * | wc)";

fn decisions(mode: &str) {
    let calls = |prefix: &'static str, tag: &'static str| {
        let shapes = SHAPES.iter().enumerate();
        shapes.map(move |(n, shape)| {
            Reply::bash(&format!("{prefix}{}", shape.replace('N', &format!("{tag}{n}"))))
        })
    };
    let model =
        Model::scripted(calls("", "plain").chain(calls("ct-use w && ", "routed")).collect());
    let mut world = world("bash");
    for program in ["mark", "ok", "no", "hm"] {
        world.script(program, "#!/bin/sh\n: > \"ran-$1\"\n");
    }
    let permissions = json!({
        "allow": ["Bash(ok:*)", "Bash(hm:*)", "Bash(no:*)"],
        "deny": ["Bash(no:*)", "Bash(ok * | sort)", "Bash(ok * && pwd)", "Bash(ok * x > out)"],
        "ask": ["Bash(hm:*)", "Bash(ok * | uniq)", "Bash(*ok * | tail)", "Bash(ok * y > out)"],
    });
    route_claude(
        &mut world,
        &model,
        json!({"permissions": permissions, "useAutoModeDuringPlan": false}),
    );
    let claude = ["claude", "-p", "go", "--permission-mode", mode, "--disallowedTools", FLAG_RULE];
    world.call_unprivileged(&claude).run().ok();
    let results = model.wait_for_results(SHAPES.len() * 2);

    let ran = |tag, n| world.path(&format!("project/ran-{tag}{n}")).exists();
    let mut stricter = Vec::new();
    for (n, shape) in SHAPES.iter().enumerate() {
        assert!(
            ran("plain", n) || !ran("routed", n),
            "{shape:?} is looser in {mode}: {}",
            results[n]
        );
        if n >= FIRST_SPANNING {
            assert!(!ran("routed", n), "{shape:?} ran in {mode}");
        } else if ran("plain", n) && !ran("routed", n) {
            stricter.push((shape, &results[SHAPES.len() + n]));
        }
    }
    assert!(stricter.is_empty(), "{stricter:#?}");
    assert!(!ran("plain", 1) && (mode == "plan" || ran("routed", 0)), "{results:#?}");
}

#[test]
fn by_default() {
    decisions("default");
}

#[test]
fn accepting_edits() {
    decisions("acceptEdits");
}

#[test]
fn never_asking() {
    decisions("dontAsk");
}

#[test]
fn planning() {
    decisions("plan");
}

#[test]
fn bypassing_permissions() {
    decisions("bypassPermissions");
}

/// A world in which `ok NAME` leaves a file, and may run unless `permissions` say otherwise.
fn world_under(model: &Model, mut permissions: Value) -> World {
    let mut world = world("bash");
    world.script("ok", "#!/bin/sh\n: > \"ran-$1\"\n");
    permissions["allow"] = json!(["Bash", "Skill", "Agent"]);
    route_claude(&mut world, model, json!({"permissions": permissions}));
    world
}

fn has_run(world: &World, name: &str) -> bool {
    world.path(&format!("project/ran-{name}")).exists()
}

fn routed(command: &str) -> Reply {
    Reply::bash(&format!("ct-use w && {command}"))
}

/// It also shows that Claude Code itself judges each command that ct-route does not look at.
#[test]
fn a_rule_for_the_exact_command_holds_whatever_its_shape() {
    #[rustfmt::skip]
    let shapes = [
        "ok N", "ok N 'a|b' \"c;d\" e\\&f", "ok N *", "ok N ~", "ok N {a,b}", "ok N --a=b", "ok N '$a'",
        "ok N 'a\nb'", "ok N a#b", "ok N $'a'", "ok N \"a\\\"b\"", "timeout 5 ok N", "ok N \"$HOME\"",
        "ok N `pwd`", "ok N # c", "ok N \\\n b", "ok N;", "! ok N", "ok N 2>&1", "A=1 ok N", "(ok N)",
    ];
    let commands: Vec<_> =
        shapes.iter().enumerate().map(|(n, it)| it.replace('N', &n.to_string())).collect();
    let rule = |command: &String| {
        format!("Bash({})", command.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)"))
    };
    for kind in ["deny", "ask"] {
        let calls = commands.iter().map(|command| routed(command));
        let model = Model::scripted(calls.chain([routed("ok free | cat")]).collect());
        let world = world_under(&model, json!({kind: Vec::from_iter(commands.iter().map(rule))}));
        world.run(&["claude", "-p", "go"]).ok();
        let ran = commands.iter().enumerate().filter(|(n, _)| has_run(&world, &n.to_string()));
        assert_eq!(Vec::from_iter(ran), [], "{kind}");
        assert!(has_run(&world, "free"));
    }
}

#[test]
fn the_advice_for_an_ask_rule_never_leads_to_a_call_that_runs_unasked() {
    let commands =
        ["ok 0 | sort", "ok 1 | uniq", "true; ok 2 | sort", "ok 3|sort", "ok 4 \"$HOME\""];
    let model = Model::answering(move |request| {
        let (turn, results) = (request.turn(), request.tool_results());
        let is_advised = results.last().is_some_and(|result| result.contains("without `ct-use"));
        match commands.get(turn / 2) {
            Some(command) if turn % 2 == 0 => routed(command),
            Some(command) => Reply::bash(if is_advised { command } else { "true" }),
            None => Reply::text("done"),
        }
    });
    let ask = ["ok 0 | sort", "ok * | uniq", "ok 2 | sort", "ok 3 | sort", "ok 4 \"$HOME\""];
    let world = world_under(&model, json!({"ask": ask.map(|rule| format!("Bash({rule})"))}));
    world.run(&["claude", "-p", "go"]).ok();
    let results = model.wait_for_results(2 * commands.len());
    let mut refusals = results.iter().step_by(2);
    assert!(refusals.all(|it| it.contains("ask the person to run it")), "{results:#?}");
    assert!((0..commands.len()).all(|n| !has_run(&world, &n.to_string())), "{results:#?}");
}

const SKILL: &str =
    "---\ndescription: Careful work\ndisallowed-tools: Bash(ok skill | sort)\n---\nGo on.";

fn use_skill() -> Reply {
    Reply::tool("Skill", json!({"skill": "careful"}))
}

#[test]
fn a_skill_forbids_a_routed_call_once_it_is_in_use() {
    for (folder, flags) in
        [("home", &[][..]), ("project/package", &[]), ("project", &["--no-session-persistence"])]
    {
        let read = Reply::tool("Read", json!({"file_path": "package/notes"}));
        let before = routed("ok skill | sort; mv ran-skill ran-before");
        // A skill in a folder below the project is known only from the transcript, which lags.
        let recorded = r#"for _ in {1..500}; do
            grep -qr '"type":"command_permissions"' ~/.claude/projects && break; sleep 0.02; done"#;
        let pause = Reply::bash(if folder.ends_with("package") { recorded } else { "true" });
        let after = ["ok skill | sort", "ok free | sort"].map(routed);
        let calls = [read, before, use_skill(), pause].into_iter().chain(after).collect();
        let model = Model::scripted(calls);
        let world = world_under(&model, json!({}));
        world
            .write("project/package/notes", "Reading this shows Claude Code the skills beside it.");
        world.write(&format!("{folder}/.claude/skills/careful/SKILL.md"), SKILL);
        world.run(&[&["claude", "-p", "go"], flags].concat()).ok();
        let results = model.wait_for_results(6);
        assert!(results[4].contains("Bash(ok skill | sort), which"), "{folder}: {results:#?}");
        assert!(!has_run(&world, "skill") && has_run(&world, "free"), "{folder}");
        // With no transcript, nothing shows that the skill is not in use yet.
        assert_eq!(has_run(&world, "before"), flags.is_empty(), "{folder}");
    }
}

#[test]
fn a_skill_forbids_a_subagents_routed_call() {
    let model = Model::answering(|request| {
        let is_subagent = request.prompts().iter().any(|prompt| prompt.contains("be careful"));
        match (is_subagent, request.turn()) {
            (false, 0) => Reply::tool(
                "Agent",
                json!({"description": "work", "prompt": "be careful", "run_in_background": false}),
            ),
            (true, 0) => use_skill(),
            (true, 1) => routed("ok skill | sort"),
            (true, 2) => routed("ok free | sort"),
            _ => Reply::text("done"),
        }
    });
    let world = world_under(&model, json!({}));
    world.write("home/.claude/skills/careful/SKILL.md", SKILL);
    world.run(&["claude", "-p", "go"]).ok();
    assert!(!has_run(&world, "skill") && has_run(&world, "free"));
}

#[test]
fn under_an_sdk_host_only_a_command_that_hides_nothing_is_routed() {
    let model = Model::scripted(vec![
        Reply::bash("ok host | sort"),
        routed("ok host | sort"),
        routed("ok free --a=b"),
    ]);
    let world = world_under(&model, json!({}));
    let mut claude = world.call(&["claude", "-p", "--verbose"]);
    claude.args(["--input-format", "stream-json", "--output-format", "stream-json"]);
    let mut claude = claude.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (claude.stdin.take().unwrap(), claude.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines().map_while(Result::ok);
    let settings = json!({"permissions": {"deny": ["Bash(ok host | sort)"]}});
    let request = json!({"subtype": "apply_flag_settings", "settings": settings});
    for (message, answer) in [
        (
            json!({"type": "control_request", "request_id": "1", "request": request}),
            "control_response",
        ),
        (json!({"type": "user", "message": {"role": "user", "content": "go"}}), "result"),
    ] {
        writeln!(input, "{message}").unwrap();
        assert!(lines.any(|line| serde_json::from_str::<Value>(&line).unwrap()["type"] == answer));
    }
    drop(input);
    claude.wait().unwrap();
    let results = model.wait_for_results(3);
    assert!(results[0].contains("denied") && results[1].contains("an SDK host"), "{results:#?}");
    assert!(!has_run(&world, "host") && has_run(&world, "free"));
}

#[test]
fn a_policy_helpers_rules_cannot_be_read() {
    let world = world("bash");
    let managed = json!({"policyHelper": {"path": "/opt/policy"}});
    world.write("home/.claude/remote-settings.json", managed.to_string());
    assert!(bash(&world, "ct-use w && seq 3 | sort").exits(2).stderr.contains("policyHelper"));
    assert_eq!(bash(&world, "ct-use w && seq 1").ok(), "1\n");
}
