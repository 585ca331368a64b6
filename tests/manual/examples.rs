//! The scripts in `examples/`.

use std::process::Command;
use testkit::{Model, Reply, Run, World, workspace_root};

fn example(world: &World, name: &str, args: &[&str]) -> Command {
    let mut command = world.command(workspace_root().join("examples").join(name));
    command.args(args);
    command
}

#[test]
fn with_server_runs_the_command_between_start_and_stop() {
    let world = World::new();
    let run = |server, command| {
        example(&world, "with-server.sh", &[server, "^ready", "sh", "-c", command]).run()
    };
    let server = "echo up > state; echo ready; sleep 600";
    assert_eq!(run(server, "cat state").ok(), "up\n");
    world.run(&["ct-read", "server"]).exits(2);
    assert_eq!(run("(exit 3)", "echo ran").exits(3).stdout, "");
    run(server, "exit 4").exits(4).says("claude-term attach server");
    assert!(world.run(&["ct-read", "server"]).ok().contains("ready"));
}

const PROMPTS: [&str; 3] = ["say 'one' $(touch ran)", "--say {} two; \"2\"", "say three"];

fn echoing_model() -> Model {
    Model::answering(|request| {
        let said = request.prompts().concat();
        Reply::text(PROMPTS.into_iter().find(|prompt| said.contains(prompt)).unwrap_or("changed"))
    })
}

#[track_caller]
fn fans_out(world: &World, args: &[&str]) {
    let lines = example(world, "fan-out.sh", args).run_with(PROMPTS.join("\r\n\r\n")).ok();
    let result = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["result"].take();
    assert_eq!(lines.lines().map(result).collect::<Vec<_>>(), PROMPTS);
    assert!(!world.path("project/ran").exists());
}

#[test]
fn fan_out_gives_each_prompt_its_result_in_order() {
    let (mut world, model) = (World::new(), echoing_model());
    world.use_claude(&model);
    fans_out(&world, &["-j3"]);
}

#[test]
fn fan_out_works_through_ssh() {
    let (mut world, model) = (World::new(), echoing_model());
    world.use_claude(&model);
    let login = format!("3/ssh -F {} localhost", world.ssh_config());
    fans_out(&world, &["--sshlogin", &login, "--workdir", world.path("project").to_str().unwrap()]);
}

#[test]
fn commands_run_tells_how_each_call_ended() {
    let model = Model::scripted(["echo a", "ls missing", "rm x"].map(Reply::bash).into());
    let mut world = World::new();
    world.use_claude(&model);
    let run = ["claude", "-p", "go", "--output-format", "json", "--disallowedTools", "Bash(rm:*)"];
    let result = world.run(&run).json();
    assert_eq!(
        example(&world, "commands-run.sh", &[result["session_id"].as_str().unwrap()]).run().ok(),
        "ok\techo a\nfailed\tls missing\ndenied\trm x\n"
    );
}
