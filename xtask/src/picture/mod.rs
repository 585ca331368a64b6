//! `cargo xtask picture`: the real Claude Code beside the window in which its commands run. Only
//! the model is scripted.

mod svg;

use crate::{shell, tools};
use anyhow::{Result, ensure};
use serde_json::json;
use testkit::{Model, Reply, Run, Terminal, World, eventually, workspace_root};

const PROMPT: &str = "Run the tests, then deploy to staging";
const QUESTION: &str = "Deploy to staging? [y/N]";
const ROWS: usize = 10;
const MAKEFILE: &str = "test:\n\tcc -o cart cart.c\n\t./cart\n";
const PROGRAM: &str = "#include <stdio.h>\nint main(void) { puts(\"all tests passed\"); }\n";

pub fn run() -> Result<()> {
    tools::fetch()?;
    let mut world = World::with_binaries(&shell::build("dev")?);
    let calls = ["ct-use build && make test", "ct-use build -w && ./deploy"];
    let model = Model::scripted(calls.map(Reply::bash).into());
    world.use_claude(&model);
    // So that the project is shown as ~/project.
    world.set("HOME", world.path("project").parent().unwrap_or(&world.path("")));
    world.write(".bash_profile", r"PS1='\[\e[34m\]\w\[\e[0m\] $ '");
    world.write(".tmux.conf", "set -g status-right ''\n");
    world.write("project/Makefile", MAKEFILE);
    world.write("project/cart.c", PROGRAM);
    let deploy = world.script("deploy", &format!("#!/bin/sh\nprintf '{QUESTION} '\nread answer\n"));
    std::fs::rename(deploy, world.path("project/deploy"))?;
    let allow = ["Bash(make test)", "Bash(./deploy)"];
    let settings = json!({
        "permissions": {"allow": allow, "defaultMode": "default"},
        "spinnerTipsEnabled": false,
        "viewMode": "verbose",
    });
    world.write("home/.claude/settings.json", settings.to_string());
    world.run(&["claude-term", "install"]).ok();
    world.run(&["claude-term", "new", "build"]).ok();

    let person = world.terminal((44, ROWS as u16), &["claude-term", "attach"]);
    person.wait_for("~/project $");
    let agent = world.terminal((56, 30), &["claude", PROMPT]);
    person.wait_for(QUESTION);
    // The dot of a running call blinks.
    let is_whole = |screen: &String| screen.matches(['●', '⏺']).count() >= calls.len();
    let agent = eventually(|| Some(capture(&agent)).filter(is_whole).ok_or_else(|| agent.screen()));
    // Few fonts have Claude Code's own corner.
    let (agent, person) = (agent.replace('⎿', "└"), capture(&person));
    let conversation: Vec<_> = agent.lines().skip_while(|row| !row.contains(PROMPT)).collect();
    let picture = svg::draw(
        ROWS,
        &[
            svg::Pane { title: "claude", columns: 56, rows: conversation },
            svg::Pane { title: "claude-term attach", columns: 44, rows: person.lines().collect() },
        ],
    );
    ensure!(!picture.contains("/tmp/"), "a scratch path is on the screen:\n{agent}\n{person}");
    Ok(std::fs::write(workspace_root().join("docs/picture.svg"), picture)?)
}

fn capture(terminal: &Terminal) -> String {
    terminal.tmux().args(["capture-pane", "-p", "-e", "-N"]).run().ok()
}
