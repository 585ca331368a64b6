//! The built-in rules on model-labelled cases. In the text files, `⏎` stands for a newline.

use base::quote::posix;
use gate::{Elevation, Gate, Kind, Need, Verdict};
use serde_json::Value;
use testkit::{Run, World};

/// Each runs the command at `CMD`, or the quoted command at `QUOTED`.
pub const RUNNING: &[&str] = &[
    "# note\n\nCMD",
    "a | b | c\nCMD",
    "true &&\nCMD",
    "(CMD\n) 2>&1 | cat",
    "time { CMD\n} >/dev/null",
    "! { CMD\n} &\nwait",
    "if false; then :; elif true; then CMD\nelse :; fi",
    "while true; do CMD\nbreak; done",
    "for a in 1\ndo\nCMD\ndone",
    "case a in b) ;; a|c) CMD\n;& d) esac",
    "for ((a = 0; a < 1; a++)) { CMD\n}",
    "f() { CMD\n}; f",
    "a; b; f() for a in 1; do CMD\ndone; f",
    "x=\"a $(CMD\n) b\"",
    "cat <(CMD\n)",
    "cat <<OUTER\n  $(CMD\n)\nOUTER\n",
    "bash <<'OUTER'\nCMD\nOUTER\n",
    "cat <<'OUTER' | bash\nCMD\nOUTER\n",
    "env A=1 bash -ec QUOTED",
    "eval QUOTED",
    "bash <<< QUOTED",
];

/// None runs the command.
pub const MENTIONING: &[&str] = &[
    "echo QUOTED",
    "x=QUOTED",
    "unused() { CMD\n}",
    "true; true && unused() [[ $(CMD\n) ]]",
    "cat <<'OUTER' >/dev/null\nCMD\nOUTER\n",
    "x=\"$(cat <<'OUTER'\nCMD\nOUTER\n)\"",
    "bash -c true QUOTED",
];

pub fn put(shape: &str, command: &str) -> String {
    match shape.split_once("QUOTED") {
        Some((before, after)) => format!("{before}{}{after}", posix(command)),
        None => shape.replace("CMD", command),
    }
}

fn cases() -> Vec<(String, String)> {
    let mut cases = Vec::new();
    for line in include_str!("cases/model-labelled.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| case[key].as_str().unwrap().to_owned();
        cases.push((text("command"), text("expect")));
    }
    for (expected, lines) in [
        ("handoff", include_str!("cases/handoff.txt")),
        ("window", include_str!("cases/window.txt")),
        ("pass", include_str!("cases/pass.txt")),
        ("pass", include_str!("cases/everyday.txt")),
    ] {
        cases.extend(lines.lines().map(|line| (line.replace('⏎', "\n"), expected.to_owned())));
    }
    cases
}

#[track_caller]
fn assert_right(cases: impl IntoIterator<Item = (String, String)>) {
    let wrong = |(command, expected): (String, String)| {
        let verdict = Gate::default().judge(&command);
        let right =
            verdict.kind().to_string() == expected && !matches!(verdict, Verdict::Unreadable(_));
        (!right).then(|| format!("{command:?} should be {expected}: {verdict}"))
    };
    let wrong: Vec<_> = cases.into_iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn every_case_is_right() {
    assert_right(cases());
}

#[test]
fn the_shape_around_a_case_decides_only_whether_it_runs() {
    let mut shaped = Vec::new();
    // A heredoc with no end swallows the shape, and only a top-level function hides a program.
    let keeps_its_meaning =
        |command: &str| command != "cat <<E\nsu" && !command.starts_with("su()");
    for (command, expected) in cases().into_iter().filter(|(case, _)| keeps_its_meaning(case)) {
        shaped.extend(RUNNING.iter().map(|shape| (put(shape, &command), expected.clone())));
        shaped.extend(MENTIONING.iter().map(|shape| (put(shape, &command), "pass".to_owned())));
    }
    assert_right(shaped);
}

#[test]
fn an_activation_gets_a_window_only_if_it_would_be_lost() {
    let lost = [
        "source .venv/bin/activate",
        ". venv/bin/activate 2>/dev/null || true",
        "python3 -m venv .venv && source .venv/bin/activate",
        "cd api && source \"$(poetry env info -p)/bin/activate\" && echo ready",
        "eval \"$(poetry env activate)\"",
        "if [ -d .venv ]; then . .venv/bin/activate; fi",
        "deactivate; source other/bin/activate",
        "source ~/miniconda3/bin/activate",
    ];
    let used = [
        "source .venv/bin/activate && pytest",
        ". .venv/bin/activate\npip install -e .\ndeactivate",
        "source .venv/bin/activate; echo \"$(python -V)\"",
        "bash -c 'source .venv/bin/activate'",
        "source scripts/reactivate",
        "cat .venv/bin/activate",
    ];
    assert_right(lost.map(|command| (command.to_owned(), "window".to_owned())));
    assert_right(used.map(|command| (command.to_owned(), "pass".to_owned())));
}

#[test]
fn ssh_keygen_takes_the_answers_that_let_it_pass() {
    let command = "printf '\\n\\n' | ssh-keygen -q -t ed25519 -f key";
    assert!(gate::answers_on_stdin(command));
    assert!(
        !gate::answers_on_stdin("ssh-keygen -f key | cat")
            && !gate::answers_on_stdin("a | git push")
    );
    assert!(gate::answers_on_stdin("f() { ssh-keygen -f key; }; yes '' | f"));
    let world = World::new();
    // As in Claude Code's own shell, there is no controlling terminal.
    let detached = "use POSIX; fork ? (wait, exit $? >> 8) : (setsid, exec @ARGV)";
    world.call(&["perl", "-e", detached, "bash", "-c", command]).run().ok();
    assert!(world.read("project/key.pub").starts_with("ssh-ed25519"));
}

#[test]
fn bash_agrees_on_which_shapes_run_their_command() {
    let world = World::new();
    world.script("probe", "#!/bin/sh\necho ran >> log\n");
    for (shapes, runs) in [(RUNNING, true), (MENTIONING, false)] {
        for shape in shapes {
            world.write("project/log", "");
            world.call(&["bash", "-c", &put(shape, "probe")]).run().ok();
            assert_eq!(world.read("project/log") == "ran\n", runs, "{shape}");
        }
    }
}

#[test]
fn a_sudo_comes_with_its_options_and_command_and_hides_no_other_need() {
    let verdict = Gate::default().judge("nvm use; sudo -u 'a b' X=1 passwd ann >log; su");
    assert_eq!(verdict.kind(), Kind::Handoff);
    assert_eq!(verdict.cause().unwrap().rule, "passwd");
    let Verdict::Handoff(causes) = verdict else { unreachable!() };
    let needs: Vec<_> = causes.iter().map(|cause| cause.need).collect();
    assert_eq!(needs, [Need::Sudo, Need::Secret, Need::Su]);
    let Some(Elevation::Sudo { options, command }) = &causes[0].elevation else { unreachable!() };
    let texts = |words: &[syntax::Word]| words.iter().map(|it| it.text.clone()).collect::<Vec<_>>();
    assert_eq!(texts(options), ["-u", "a b", "X=1"]);
    assert_eq!(texts(command), ["passwd", "ann"]);
    assert_eq!(causes[2].elevation, Some(Elevation::Su));
}

#[test]
fn the_manual_names_every_rule() {
    let manual = include_str!("../../docs/gate.md");
    for name in gate::rule_names() {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
