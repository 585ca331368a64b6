//! What a routed call is given, and what it leaves behind.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Ran, Reply, Run, World, tools_dir, wait_for_text};

const SHELLS: [&str; 2] = ["bash", "zsh"];

#[track_caller]
fn routed(world: &World, command: &str) -> Ran {
    bash(world, &format!("ct-use w && {command}"))
}

/// The person types a command in window `w`, and it ends.
fn person_runs(world: &World, command: &str) {
    world.tmux(&[
        "send-keys",
        "-t",
        "claude:=w",
        &format!("{command}; echo ${{#HOME}}-typed"),
        "Enter",
    ]);
    wait_in(world, "w", &format!("\n{}-typed\nready$", world.var("HOME").len()));
    world.tmux(&[
        "send-keys",
        "-R",
        "-t",
        "claude:=w",
        "",
        ";",
        "clear-history",
        "-t",
        "claude:=w",
    ]);
}

#[test]
fn traps_options_exits_and_assignments_end_with_the_call() {
    for shell in SHELLS {
        let world = world(shell);
        world.write("project/src/file", "");
        routed(&world, r#"export KEPT=1; D=$(mktemp -d); echo $D >dir; trap 'rm -rf "$D"' EXIT"#)
            .ok();
        assert!(!std::path::Path::new(world.read("project/dir").trim()).exists());
        routed(&world, "D=src; export ALSO=2; exit 1").exits(1);
        routed(&world, "test -f nope || exit 1").exits(1);
        assert_ne!(routed(&world, "set -u; echo $NOPE").code, 125);
        routed(&world, "export THIRD=3; KEPT=changed; PATH=/nowhere; PROMPT_COMMAND='touch ran'; set -fC; umask 077").ok();
        assert_eq!(
            routed(&world, "echo $KEPT $ALSO $THIRD \"<$D>\" src/*; ls -d src").ok(),
            "1 2 3 <> src/file\nsrc\n"
        );
        assert_eq!(world.run(&["ct-run", "w", "echo $KEPT $ALSO \"<$D>\""]).ok(), "1 2 <>\n");
        assert!(!world.path("project/ran").exists());
        let screen = world.screen("claude:w");
        assert!(
            screen.contains("test -f nope || exit 1\n") && !screen.contains("--in-window"),
            "{screen}"
        );
    }
}

#[test]
fn exports_last_when_exec_replaces_the_shell() {
    for shell in SHELLS {
        let world = world(shell);
        world.write("project/vars", "exec 4>log; echo logged >&4; export C=3\n");
        for (command, output) in [
            ("export A=1; exec sh -c 'echo $A; exit 3'", "1\n"),
            ("export B=2 && X=9 exec -a name sh -c 'echo $0 $X; exit 3'", "name 9\n"),
            (
                "set -eu; . ./vars; (export Y=9; exec true); exec sh -c 'cat log; exit 3'",
                "logged\n",
            ),
            (
                "export D=0; exec 3>&1; export D=4; (export Y=9; exec true); echo $? >&3; exit 3",
                "0\n",
            ),
        ] {
            assert_eq!(routed(&world, command).exits(3).stdout, output, "{shell}: {command}");
        }
        assert_eq!(routed(&world, "echo $A$B$C$D$X$Y").ok(), "1234\n", "{shell}");
    }
}

#[test]
fn the_window_overrides_the_call_and_the_call_the_dotfiles() {
    for shell in SHELLS {
        let world = world(shell);
        world.write(
            &format!("home/.{shell}rc"),
            "PS1='ready$ '; export PROFILE=default REGION=home\n",
        );
        let with = |profile: &str, extra: &[(&str, &str)], command: &str| {
            let mut call = bash_call(&world, &format!("ct-use w && {command}"));
            call.env("PROFILE", profile).envs(extra.iter().copied()).run().ok()
        };
        let show = "echo $PROFILE $REGION ${TOKEN-none}";
        assert_eq!(with("prod", &[("TOKEN", "prods")], show), "prod home prods\n");
        assert_eq!(with("staging", &[], show), "staging home none\n");

        person_runs(&world, "export REGION=away");
        assert_eq!(with("staging", &[("REGION", "calls")], show), "staging away none\n");
        with("staging", &[], "export PROFILE=default; unset TOKEN");
        assert_eq!(with("staging", &[], show), "default away none\n");
        person_runs(&world, "export PROFILE=persons");
        assert_eq!(with("staging", &[], show), "persons away none\n");
    }
}

#[test]
fn activate_and_deactivate_work_for_the_agent_and_the_person() {
    for shell in SHELLS {
        let world = world(shell);
        world.run(&["python3", "-m", "venv", "--without-pip", "v"]).ok();
        let python = format!("{}\n", world.path("project/v/bin/python3").display());
        let path = routed(&world, "echo $PATH").ok();
        routed(&world, "source v/bin/activate && env | grep -c PATH; greet() { echo \"hi $1\"; }")
            .ok();
        assert_eq!(routed(&world, "command -v python3").ok(), python);
        assert_eq!(
            world.run(&["ct-run", "w", "command -v python3; greet you"]).ok(),
            python + "hi you\n"
        );
        routed(&world, "deactivate").ok();
        assert_eq!(routed(&world, "echo $PATH$VIRTUAL_ENV").ok(), path);
        assert_eq!(routed(&world, "greet me; typeset -f deactivate").exits(1).stdout, "hi me\n");

        routed(&world, ". v/bin/activate").ok();
        person_runs(&world, "deactivate");
        assert_eq!(routed(&world, "echo $PATH$VIRTUAL_ENV").ok(), path);
    }
}

#[test]
fn a_window_of_any_shell_runs_the_call_and_keeps_its_exports() {
    for (dotfile, window_shell) in
        [("exec zsh", "bash"), ("exec fish", "bash"), ("", "fish"), ("", "dash")]
    {
        let world = world("bash");
        world.write("home/.bashrc", dotfile);
        world.write("project/sub/file", "");
        world.call(&["claude-term", "new", "w"]).env("SHELL", world.which(window_shell)).run().ok();
        routed(&world, "export ODD=\"it's \\\\ \\$(a)\" PATH=/first:$PATH; f() { echo ${BASH_VERSION:+bash}; }; cd sub").ok();
        assert_eq!(
            world.run(&["ct-run", "w", "ls; printenv ODD"]).ok(),
            "file\nit's \\ $(a)\n",
            "{dotfile} {window_shell}"
        );
        assert_eq!(
            routed(&world, "f; echo \"$ODD\" ${PATH%%:*}; exit 3").exits(3).stdout,
            "bash\nit's \\ $(a) /first\n"
        );
        routed(&world, "no-such-program").exits(127);
    }
}

#[test]
fn a_question_from_a_chpwd_hook_holds_up_no_call() {
    let world = world("zsh");
    world.write("home/.zshrc", "PS1='ready$ '; chpwd() { read -k 1 '?Source .env? ' }");
    world.write("project/sub/file", "");
    world.run(&["git", "init", "-q"]).ok();
    routed(&world, "cd sub").ok();
    assert_eq!(routed(&world, "ls").ok(), "sub\n");
}

#[test]
fn a_server_in_the_background_serves_on_and_a_program_behind_timeout_can_ask() {
    for shell in SHELLS {
        let mut world = world(shell);
        world.set("VITE", tools_dir().join("web/node_modules/.bin/vite"));
        world.write("project/index.html", "served");
        world.write(
            "project/package.json",
            r#"{"scripts": {"dev": "$VITE --host 127.0.0.1 --port 0"}}"#,
        );
        routed(&world, "NO_COLOR=1 npm run dev >log 2>&1 &").ok();
        let log = wait_for_text("http://127.0.0.1:", || world.read("project/log"));
        let url = log.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
        routed(&world, "true").ok();
        assert!(routed(&world, &format!("curl -s --noproxy '*' {url}")).ok().contains("served"));

        routed(&world, "sh -c 'sleep 100; :' & kill -0 $! && kill %1").ok();
        routed(&world, "timeout 50 sh -c 'printf \"Name: \"; read name; echo hi $name'; true")
            .exits(124)
            .says("Name:");
        world.run(&["ct-send", "w", "you", "Enter"]).ok();
        assert!(world.run(&["ct-read", "w", "--wait"]).ok().contains("hi you"));
    }
}

/// The tool results of the real Claude Code after the real installer.
fn results(mut world: World, settings: serde_json::Value, commands: &[&str]) -> Vec<String> {
    let model = Model::scripted(commands.iter().map(|command| Reply::bash(command)).collect());
    world.use_claude(&model);
    let allow = r#"echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'"#;
    let mut settings = settings;
    settings["permissions"] = json!({"allow": ["Bash"], "defaultMode": "default"});
    settings["hooks"]["PermissionRequest"] =
        json!([{"hooks": [{"type": "command", "command": allow}]}]);
    world.write("home/.claude/settings.json", settings.to_string());
    world.run(&["claude-term", "install"]).ok();
    let _person = world.terminal((120, 40), &["claude", "go"]);
    let results = model.wait_for_results(commands.len());
    results
        .iter()
        .map(|result| result.split("\n\n<system-reminder>").next().unwrap().to_owned())
        .collect()
}

/// As most are written: only an interactive shell reads on.
fn with_dotfile(shell: &str, text: &str) -> World {
    let world = world(shell);
    world.write(
        &format!("home/.{shell}rc"),
        format!("case $- in *i*) ;; *) return ;; esac\n{text}\n"),
    );
    world.run(&["git", "init", "-q"]).ok();
    world
}

#[test]
fn a_routed_call_has_the_sessions_own_environment() {
    for shell in SHELLS {
        let mut world = with_dotfile(shell, "export AWS_PROFILE=default PATH=/usr/bin:$PATH");
        world.run(&["python3", "-m", "venv", "--without-pip", "v"]).ok();
        let path =
            format!("{}:{}", world.path("project/v/bin").display(), world.var("PATH").display());
        world.set("PATH", path);
        world.set("AWS_PROFILE", "staging");
        let hook = json!({"type": "command", "command": "echo 'export PATH=/hooked:$PATH FROM=hook' >>$CLAUDE_ENV_FILE"});
        let probe = "command -v python3; echo $AWS_PROFILE $FROM $PATH; ulimit -n; umask";
        let results = results(
            world,
            json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
            &[probe, &format!("ct-use w && {probe}")],
        );
        assert!(results[0].contains("v/bin/python3\nstaging hook /hooked:"), "{results:?}");
        assert_eq!(results[0], results[1]);
    }
}

#[test]
fn conda_and_a_lone_activate_reach_later_calls() {
    for shell in SHELLS {
        let conda = tools_dir().join("conda");
        let world = with_dotfile(shell, &format!(". {}/etc/profile.d/conda.sh", conda.display()));
        world.run(&["python3", "-m", "venv", "--without-pip", ".venv"]).ok();
        let venv = world.path("project/.venv/bin/python3").display().to_string();
        let probe = "echo \"<$CONDA_DEFAULT_ENV>\" $(command -v python3)";
        let routed_probe = format!("ct-use w && {probe}");
        let calls = [
            probe,
            "conda activate base",
            probe,
            &routed_probe,
            "conda deactivate",
            probe,
            "source .venv/bin/activate",
            probe,
            "deactivate",
            probe,
        ];
        let results = results(world, json!({}), &calls);
        assert!(
            results[2].starts_with("<base> ") && results[2].ends_with("conda/bin/python3"),
            "{results:#?}"
        );
        assert_eq!(
            [&results[3], &results[5], &results[7], &results[9]],
            [&results[2], &results[0], &format!("<> {venv}"), &results[0]],
            "{results:#?}"
        );
    }
}

#[test]
fn a_directorys_variables_never_serve_another() {
    for shell in SHELLS {
        let world = with_dotfile(shell, &format!("eval \"$(direnv hook {shell})\""));
        world.write("project/prod/.envrc", "export STAGE=prod ONLY_PROD=1");
        world.write("project/dev/.envrc", "export STAGE=dev");
        world.run(&["direnv", "allow", "dev"]).ok();
        let (probe, routed_probe) =
            ("echo \"<$STAGE$ONLY_PROD>\"", "ct-use w && echo \"<$STAGE$ONLY_PROD>\"");
        let (back, routed_back) = (
            format!("pushd ../prod >/dev/null && {probe}"),
            format!("ct-use w && cd ../dev && {probe}"),
        );
        let calls = [
            "cd prod",
            "direnv allow",
            probe,
            routed_probe,
            "cd ../dev",
            probe,
            routed_probe,
            &back,
            &routed_back,
            "cd ..",
            probe,
            routed_probe,
        ];
        let results = results(world, json!({}), &calls);
        let seen: Vec<_> = results.iter().filter(|result| result.starts_with('<')).collect();
        assert_eq!(
            seen,
            ["<prod1>", "<prod1>", "<dev>", "<dev>", "<prod1>", "<dev>", "<>", "<>"],
            "{results:#?}"
        );
    }
}

#[test]
fn an_account_lasts_exactly_if_a_call_has_exported_it() {
    for shell in SHELLS {
        let world = world(shell);
        world.write("project/prod.env", "export ACCOUNT=\"prod\" # the real one\n");
        for (window, command, wanted) in [
            ("a", "source prod.env", "prod\n"),
            ("b", "if false; then export ACCOUNT=other; fi", "dev\n"),
            ("c", "typeset ACCOUNT=other", "dev\n"),
            ("d", "export ACCOUNT=other; trap 'echo bye' EXIT; (exit 1); exit 0", "other\n"),
        ] {
            let with = |account, command| {
                bash_call(&world, &format!("ct-use {window} && {command}"))
                    .env("ACCOUNT", account)
                    .run()
                    .ok()
            };
            with("prod", command);
            assert_eq!(with("dev", "echo $ACCOUNT"), wanted, "{shell}: {command}");
        }
    }
}

#[test]
fn large_exports_a_chosen_pager_and_odd_aliases_do_no_harm() {
    for shell in SHELLS {
        let world = world(shell);
        world.write(&format!("home/.{shell}rc"), "alias .='cd ..'");
        routed(&world, "export A=$(printf %070000d 0) B=$(printf %070000d 0) GIT_PAGER=mine").ok();
        routed(&world, "f() { :; }; readonly FIXED=1").ok();
        assert_eq!(
            routed(&world, "FIXED=2; echo ${#A} ${#B} $GIT_PAGER $FIXED").ok(),
            "70000 70000 mine 2\n"
        );
    }
}
