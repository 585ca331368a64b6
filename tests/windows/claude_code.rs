//! The main job: the real Claude Code works in a window while a person watches and answers.

use crate::support::*;
use testkit::{Model, Reply, Run};

#[test]
fn the_agent_builds_and_the_person_answers() {
    let model = Model::scripted(vec![
        Reply::bash("ct-run w -- cargo build --offline"),
        Reply::bash("ct-run w -- git log --format=%s"),
        Reply::bash("ct-run w -w -- ./target/debug/deploy"),
    ]);
    let mut world = world("bash");
    world.use_claude(&model);
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    world.write("home/.bashrc", format!("PATH={toolchain}:$PATH"));
    world.write("project/Cargo.toml", "[package]\nname = 'deploy'\nedition = '2024'\n");
    let source = r#"fn main() {
        eprint!("Deploy? [y/n] ");
        println!("answer: {}", std::io::stdin().lines().next().unwrap().unwrap());
        std::process::exit(3)
    }"#;
    world.write("project/src/main.rs", source);
    let commits = "git init -q; for n in $(seq 70); do git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m \"change $n\"; done";
    world.run(&["sh", "-ec", commits]).ok();

    world.run(&["claude-term", "new", "w"]).ok();
    let person = world.terminal((120, 30), &["claude-term", "attach", "w"]);
    let claude =
        world.call(&["claude", "-p", "ship it", "--allowedTools", "Bash(ct-run:*)"]).start();
    person.wait_for("Deploy? [y/n]");
    assert!(world.screen("claude:w").contains("cargo build --offline"));
    person.press(&["y", "Enter"]);
    assert_eq!(claude.finish().ok(), "done\n");

    let results = model.wait_for_results(3);
    assert!(results[0].contains("Finished") && !results[0].contains(['\x1b', '\r']), "{results:?}");
    assert!(
        results[1].starts_with("change 70\n") && results[1].contains("change 2\nchange 1"),
        "{results:?}"
    );
    assert!(
        results[2].contains("Exit code 3") && results[2].contains("Deploy? [y/n] y\nanswer: y"),
        "{results:?}"
    );
}
