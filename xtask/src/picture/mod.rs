//! `cargo xtask picture`: the real Claude Code beside `claude-term view`, while a command waits for
//! a passphrase. Only the model is scripted.

mod svg;

use crate::{shell, tools};
use anyhow::{Result, ensure};
use serde_json::json;
use testkit::{Model, Reply, World, eventually, wait_for_text, workspace_root};

const PROMPT: &str = "Run the tests, then sign the release";
const ROWS: usize = 20;
/// Of each pane.
const COLUMNS: usize = 58;
const MAKEFILE: &str = "test:\n\t@echo 31 passed\n";
const RELEASE: &str = "#!/bin/sh\nssh-keygen -Y sign -f key -n release Makefile\n";

pub fn run() -> Result<()> {
    tools::fetch()?;
    let mut world = World::with_binaries(&shell::build("dev")?);
    let calls = ["make test", "./release"];
    let model = Model::scripted(calls.map(Reply::bash).into());
    world.use_claude(&model);
    // So that the project is shown as ~/project.
    world.set("HOME", world.path("project").parent().unwrap_or(&world.path("")));
    world.write(".tmux.conf", "set -g status off\n");
    world.write("project/Makefile", MAKEFILE);
    std::fs::rename(world.script("release", RELEASE), world.path("project/release"))?;
    world.run(&["ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", "key"]).ok();
    let settings = json!({
        "permissions": {"allow": calls.map(|call| format!("Bash({call})")), "defaultMode": "default"},
        "spinnerTipsEnabled": false,
        "spinnerVerbs": {"mode": "replace", "verbs": ["Working"]},
        "viewMode": "verbose",
    });
    world.write("home/.claude/settings.json", settings.to_string());
    world.run(&["claude-term", "install"]).ok();

    let start = format!("claude-term view; claude '{PROMPT}'");
    let size = (2 * COLUMNS as u16 + 1, ROWS as u16);
    let _terminal = world.terminal(size, &["tmux", "-u", "new", "-s", "mine", "sh", "-c", &start]);
    wait_for_text("Enter passphrase", || capture(&world, 1));
    // The dot of a running call blinks.
    let is_whole = |screen: &str| {
        screen.contains("needs you") && screen.matches(['●', '⏺']).count() >= calls.len()
    };
    let agent = eventually(|| {
        let screen = capture(&world, 0);
        if is_whole(&screen) { Ok(screen) } else { Err(screen) }
    });
    // Few fonts have Claude Code's own corner.
    let (agent, view) = (agent.replace('⎿', "└"), capture(&world, 1));
    // From the prompt to the mod's line.
    let conversation = agent.lines().skip_while(|row| !row.contains(PROMPT));
    let conversation: Vec<_> = conversation.take_while(|row| !row.contains("mode on")).collect();
    let picture = svg::draw(
        conversation.len(),
        &[
            svg::Pane { title: "claude", columns: COLUMNS, rows: conversation },
            svg::Pane { title: "claude-term view", columns: COLUMNS, rows: view.lines().collect() },
        ],
    );
    ensure!(!picture.contains("/tmp/"), "a scratch path is on the screen:\n{agent}\n{view}");
    Ok(std::fs::write(workspace_root().join("docs/picture.svg"), picture)?)
}

/// With colours. Empty until the pane is there.
fn capture(world: &World, pane: u8) -> String {
    let target = format!("mine:0.{pane}");
    world.run(&["tmux", "-u", "capture-pane", "-p", "-e", "-N", "-t", &target]).stdout
}
