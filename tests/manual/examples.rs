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
    let home = world.path("home").display().to_string();
    for key in ["host", "user"] {
        world
            .call(&["ssh-keygen", "-qt", "ed25519", "-N", "", "-f"])
            .arg(format!("{home}/{key}"))
            .run()
            .ok();
    }
    // The far side gets this world's variables, and so none of the real account's files.
    let variables = world.run(&["env"]).ok();
    let variables: Vec<_> = variables.lines().map(|line| format!("\"{line}\"")).collect();
    let server = format!(
        "HostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nStrictModes no\nUsePAM no\n\
         PermitUserRC no\nSetEnv {}\n",
        variables.join(" ")
    );
    world.write("home/sshd_config", server);
    let client = format!(
        "IdentityFile {home}/user\nIdentitiesOnly yes\nStrictHostKeyChecking no\nLogLevel ERROR\n\
         UserKnownHostsFile /dev/null\nProxyCommand /usr/sbin/sshd -i -f {home}/sshd_config\n"
    );
    world.write("home/ssh_config", client);
    // Only root's sshd needs this folder, and only root can make it.
    let _ = std::fs::create_dir_all("/run/sshd");
    let login = format!("3/ssh -F {home}/ssh_config localhost");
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
