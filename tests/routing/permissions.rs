//! In the real Claude Code, `ct-use NAME &&` never makes a decision looser.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply, Run};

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
