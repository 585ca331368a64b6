//! `settings.json` travels between machines, so the prefix's path is kept in `.claude.json`.

use crate::support::*;
use serde_json::{Value, json};
use testkit::{Model, Reply, Run, World};

const MACHINE: &str = "home/.claude/.claude.json";
const LOGGED_IN: &str =
    "{\n  \"numStartups\": 3,\n  \"oauthAccount\": {\"email\": \"a@example.com\"}\n}";

fn prefix_in(world: &World, file: &str) -> Value {
    serde_json::from_str::<Value>(&world.read(file)).unwrap()["env"]["CLAUDE_CODE_SHELL_PREFIX"]
        .take()
}

fn machine_with_claude(calls: &[&str]) -> (World, Model) {
    let model = Model::scripted(calls.iter().map(|call| Reply::bash(call)).collect());
    let mut world = World::with_binaries("/nonexistent".as_ref());
    world.use_claude(&model);
    (world, model)
}

fn results(world: &World, model: &Model) -> Vec<String> {
    world
        .run(&["claude", "-p", "go", "--permission-mode", "manual", "--allowedTools", "Bash"])
        .ok();
    model.requests().pop().unwrap().tool_results()
}

#[test]
fn claude_code_works_with_settings_from_a_machine_that_has_the_tools() {
    // The first session installs, so its own saves of the file come after ours.
    let install = format!("{} install > /dev/null", env!("CARGO_BIN_EXE_claude-term"));
    let call =
        format!("if command -v ct-use; then printenv CLAUDE_CODE_SHELL_PREFIX; else {install}; fi");
    let (first, model) = machine_with_claude(&[&call]);
    results(&first, &model);
    assert!(results(&first, &model)[0].ends_with("home/.claude/bin/ct-route"));
    assert!(!first.read(SETTINGS).contains("ct-route"));
    first.installed(&["doctor"]).ok();

    let (second, model) = machine_with_claude(&["echo works"]);
    second.write(SETTINGS, first.read(SETTINGS));
    assert_eq!(results(&second, &model), ["works"]);
}

#[test]
fn the_prefix_moves_out_of_the_settings_and_leaves_no_trace() {
    let world = light_world();
    world.write(SETTINGS, "{\"model\": \"opus\"}");
    world.write(MACHINE, LOGGED_IN);
    let before = world.tree();
    std::fs::rename(world.path(MACHINE), world.path("away")).unwrap();
    world.install().ok();
    let router = prefix_in(&world, SETTINGS);
    assert!(router.is_string() && !world.path(MACHINE).exists());

    std::fs::rename(world.path("away"), world.path(MACHINE)).unwrap();
    let diff = world.run(&["claude-term", "install", "--dry-run"]).ok();
    assert!(diff.contains("Set env.CLAUDE_CODE_SHELL_PREFIX in") && !diff.contains("example.com"));
    world.install().ok();
    assert_eq!((prefix_in(&world, MACHINE), &world.settings()["env"]), (router, &Value::Null));
    assert!(world.install().ok().contains("nothing changed"));
    world.uninstall().ok();
    assert_eq!(world.tree(), before);
}

#[test]
fn shared_settings_get_no_path_even_before_claude_code_has_run() {
    let rules = json!({"permissions": {"allow": install::settings::ALLOWED}});
    for sharing in [
        "mv settings.json ../dotfile && ln -s ../dotfile settings.json",
        "mkdir .git",
        &format!("echo '{rules}' > settings.json"),
    ] {
        let world = light_world();
        world.write(SETTINGS, "{}");
        world.run(&["sh", "-c", &format!("cd ~/.claude && {sharing}")]).ok();
        for _ in 0..2 {
            world.install().ok();
            assert!(prefix_in(&world, MACHINE).is_string(), "{sharing}");
            assert!(!world.read(SETTINGS).contains("ct-route"), "{sharing}");
        }
        world.uninstall().ok();
        assert!(!world.path(MACHINE).exists(), "{sharing}");
    }
}

#[test]
fn claude_codes_first_run_takes_up_the_file_that_we_made() {
    let (world, model) = machine_with_claude(&["printenv CLAUDE_CODE_SHELL_PREFIX"]);
    world.run(&["sh", "-c", "cd ~/.claude && rm .claude.json && mkdir .git"]).ok();
    world.run(&[env!("CARGO_BIN_EXE_claude-term"), "install", "--no-mod"]).ok();
    assert!(results(&world, &model)[0].ends_with("home/.claude/bin/ct-route"));
    world.installed(&["uninstall"]).exits(0);
    assert!(world.path(MACHINE).exists() && prefix_in(&world, MACHINE).is_null());
}

#[test]
fn the_file_beside_the_default_folder_is_the_one_in_use() {
    let mut world = light_world();
    world.unset("CLAUDE_CONFIG_DIR");
    world.write("home/.claude.json", LOGGED_IN);
    let before = world.tree();
    world.install().ok();
    assert!(prefix_in(&world, "home/.claude.json").is_string());
    world
        .call(&["claude-term", "uninstall"])
        .env("CLAUDE_CONFIG_DIR", world.path("home/.claude"))
        .run()
        .ok();
    assert_eq!(world.tree(), before);
}

#[test]
fn a_prefix_of_the_users_is_never_left_out_in_silence() {
    let world = light_world();
    world.write(MACHINE, LOGGED_IN);
    world.install().ok();
    let mut settings = world.settings();
    settings["env"] = json!({"CLAUDE_CODE_SHELL_PREFIX": "/opt/guard"});
    world.write(SETTINGS, settings.to_string());
    for _ in 0..2 {
        world.install().ok();
        assert!(prefix_in(&world, SETTINGS).as_str().unwrap().ends_with("ct-route"));
        assert_eq!(world.read(MACHINE), LOGGED_IN);
    }
}

#[test]
fn the_mod_keeps_calls_routed_after_the_file_was_reset() {
    let (world, model) = machine_with_claude(&["ct-use w && printenv CLAUDE_TERM"]);
    let fresh = world.read(MACHINE);
    world.run(&[env!("CARGO_BIN_EXE_claude-term"), "install"]).ok();
    world.write(MACHINE, fresh);
    assert_eq!(results(&world, &model), ["1"]);
}

#[test]
fn the_doctor_notices_that_the_file_was_reset() {
    let (world, _model) = machine_with_claude(&[]);
    world.run(&[env!("CARGO_BIN_EXE_claude-term"), "install", "--no-mod"]).ok();
    world.write(MACHINE, "{}");
    fails_with(&world, &["not the shell prefix", ".claude.json", "claude-term install"]);
}
