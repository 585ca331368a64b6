//! `attach`, `view`, `share`, `list`, `kill` and `prune`, as the person uses them.

use crate::support::*;
use testkit::{Model, Reply, Run, Terminal, World};

fn names(world: &World) -> String {
    world.run(&["tmux", "list-windows", "-t", "=claude", "-F", "#W"]).stdout.replace('\n', " ")
}

/// The person's own session on the shared server, with a shell in it.
fn in_tmux(world: &World) -> Terminal<'_> {
    // A login shell resets PATH.
    let tools = world.which("claude-term").with_file_name("");
    world.write("home/.bash_profile", format!(". ~/.bashrc; PATH={}:$PATH\n", tools.display()));
    let terminal = world.terminal((200, 40), &["tmux", "-u", "new-session", "-s", "mine"]);
    terminal.wait_for("ready$");
    terminal
}

#[test]
fn each_attach_has_its_own_window_and_a_phone_shrinks_no_other() {
    let world = world("bash");
    world.ct("echo in-$((1))").ok();
    world.run(&["ct-run", "second", "echo in-$((2))"]).ok();
    let desk = world.terminal((150, 40), &["claude-term", "attach", "w"]);
    desk.wait_for("in-1");
    let phone = world.terminal((44, 20), &["claude-term", "attach", "second"]);
    phone.wait_for("in-2");
    phone.press(&["echo typed-$((3))", "Enter"]);
    phone.wait_for("typed-3");
    assert!(desk.screen().contains("in-1") && world.pane_fact("#{window_width}") == "150");
    assert!(world.listed("w")["viewing"] == true && world.listed("second")["viewing"] == true);
    assert_eq!(world.run(&["claude-term", "list"]).ok().lines().count(), 4);
    world.run(&["ct-run", "third", "true"]).ok();
    [desk, phone].iter().for_each(|terminal| terminal.press(&["C-b", "d"]));
    wait_until("the seats end", || world.tmux(&["list-sessions", "-F", "#S"]) == "claude\n");
    assert_eq!(names(&world), "w second third ");
}

#[test]
fn a_bare_attach_goes_to_what_waits() {
    let world = world("bash");
    world.run(&["ct-run", "first", "true"]).ok();
    agent(&world, "a", &["ct-run", "w", "read -sp 'Password: ' x"]).run().exits(124);
    world.run(&["ct-run", "last", "true"]).ok();
    testkit::wait_for_text("waiting", || world.run(&["claude-term", "status"]).ok());
    world.terminal((100, 30), &["claude-term", "attach"]).wait_for("' x\nPassword:");
}

#[test]
fn inside_tmux_attach_switches_only_that_client() {
    let world = world("bash");
    world.run(&["ct-run", "first", "true"]).ok();
    world.ct("echo in-$((1))").ok();
    let terminal = in_tmux(&world);
    terminal.press(&["claude-term attach w", "Enter"]);
    terminal.wait_for("in-1");
    assert_eq!(world.tmux(&["display", "-p", "-t", "=claude:", "#W"]), "first\n");
}

#[test]
fn a_view_follows_the_work_then_what_waits_and_takes_keys() {
    let world = world("bash");
    let run = |name, command| agent(&world, "a", &["ct-run", name, command]).run();
    let terminal = in_tmux(&world);
    terminal.press(&["claude-term view", "Enter"]);
    terminal.wait_for("Waiting for the agent");
    run("w", "echo built-$((1))").ok();
    assert!(terminal.wait_for("built-1").contains("claude-term view"));
    run("test", "echo tested-$((2))").ok();
    terminal.wait_for("tested-2");
    assert_eq!(world.pane_fact("#{window_width}"), "200");

    world.write("other/.git/HEAD", "");
    agent(&world, "b", &["ct-run", "theirs", "echo elsewhere"])
        .current_dir(world.path("other"))
        .run()
        .ok();
    run("w", "read -sp 'Password: ' x; echo got-$x").exits(124);
    testkit::wait_for_text("waiting", || world.run(&["claude-term", "status"]).ok());
    run("test", "true").ok();
    terminal.wait_for("Password:");
    terminal.press(&["C-b", "Right"]);
    wait_until("the window is fitted", || world.pane_fact("#{window_width}") == "99");
    terminal.press(&["sesame", "Enter"]);
    world.shows("got-sesame");
    terminal.wait_for("tested-2");

    world.tmux(&["kill-pane", "-t", "mine:0.1"]);
    wait_until("the view's session ends", || {
        world.tmux(&["list-sessions", "-F", "#S"]) == "claude\nmine\n"
    });
    wait_until("its hook is gone", || {
        !world.tmux(&["show-hooks", "-w", "-t", "mine:0"]).contains("kill")
    });
    world.run(&["claude-term", "view"]).exits(2).says("not a tmux pane");
}

#[test]
fn a_view_beside_the_real_claude_code_goes_between_its_activity_and_its_windows() {
    let until = |file| format!("until [ -e {file} ]; do sleep 0.05; done");
    let model = Model::scripted(vec![
        Reply::bash(&format!("echo plain-$((1)); {}", until("one"))),
        Reply::bash(&format!("ct-use w && echo routed-$((2)) && {}", until("two"))),
        Reply::bash("echo plain-$((3))"),
    ]);
    let mut world = world("bash");
    world.use_claude(&model);
    world.write(
        "home/.claude/settings.json",
        r#"{"permissions": {"allow": ["Bash"], "defaultMode": "default"}}"#,
    );
    world.run(&["claude-term", "install"]).ok();
    let terminal = in_tmux(&world);
    terminal
        .press(&[&format!("claude-term view; {} go", world.which("claude").display()), "Enter"]);
    let shows = |text| {
        testkit::wait_for_text(text, || {
            world.run(&["tmux", "capture-pane", "-p", "-t", "mine:0.1"]).stdout
        })
    };
    shows("plain-1");
    world.write("project/one", "");
    assert!(!shows("routed-2").contains("plain-1"));
    // Another session in the same project does not take the view.
    agent(&world, "other", &["ct-run", "theirs", "true"]).run().ok();
    assert!(shows("").contains("routed-2"));
    world.write("project/two", "");
    shows("plain-3");

    world.run(&["claude-term", "kill", "--project"]).ok();
    shows("Waiting for the agent");
    world.tmux(&["send-keys", "-t", "mine:0.1", "C-c"]);
    wait_until("the view closes", || world.tmux(&["list-panes", "-a"]).lines().count() == 1);
}

in_shells!(a_pane_is_lent_until_it_is_taken_back: bash zsh fish);
fn a_pane_is_lent_until_it_is_taken_back(shell: &str) {
    let world = world(shell);
    let call = |words: &[&str]| agent(&world, "a", words);
    let terminal = in_tmux(&world);
    for round in 0..2 {
        terminal.press(&[&format!("export LOGIN=prod{round}; clear; claude-term share"), "Enter"]);
        terminal.wait_for("this shell is window shell");
        let echo = || call(&["ct-run", "shell", "echo $LOGIN"]);
        assert_eq!(echo().run().ok(), format!("prod{round}\n"));
        if shell != "fish" {
            let routed = world.wrapped("true", "ct-use shell && echo $LOGIN");
            assert_eq!(call(&["ct-route", &routed]).run().ok(), format!("prod{round}\n"));
        }
        call(&["claude-term", "kill", "shell"]).run().exits(2).says("person's own");
        world.write("other/.git/HEAD", "");
        call(&["ct-read", "shell"]).current_dir(world.path("other")).run().exits(2);
        terminal.press(&["clear; claude-term unshare", "Enter"]);
        terminal.wait_for("yours alone");
        call(&["ct-read", "shell"]).run().exits(2);
        call(&["ct-send", "shell", "x"]).run().exits(2);
        world.run(&["tmux", "send-keys", "-t", "mine:", "clear", "Enter"]).ok();
        wait_until("the screen is clear", || !terminal.screen().contains("yours alone"));
    }
}

#[test]
fn list_shows_the_last_command_and_its_exit_code() {
    let world = world("zsh");
    world.ct("TOKEN=abcdef123456 sh -c 'exit 7'").exits(7);
    let window = world.listed("w");
    assert!(
        window["exit_code"] == 7 && window["command"] == "TOKEN=[masked] sh -c 'exit 7'",
        "{window}"
    );
    world.keys(&["false typed", "Enter"]);
    wait_until("it is listed", || world.listed("w")["exit_code"] == 1);
    assert!(world.run(&["claude-term", "list"]).ok().contains("1     false typed"));
    world
        .lasting_terminal((44, 20), &["claude-term", "list"])
        .wait_for("w     idle   project  1     false typed");
}

#[test]
fn kill_takes_several_names_or_the_project() {
    let world = world("dash");
    world.write("other/.git/HEAD", "");
    world.call(&["ct-run", "theirs", "true"]).current_dir(world.path("other")).run().ok();
    for name in ["a", "b", "c", "d"] {
        world.run(&["ct-run", name, "true"]).ok();
    }
    world.run(&["claude-term", "kill"]).exits(2);
    world.run(&["claude-term", "kill", "a", "typo"]).exits(2);
    world.run(&["claude-term", "kill", "a", "b", "a"]).ok();
    assert_eq!(names(&world), "theirs c d ");
    world.run(&["claude-term", "kill", "--project"]).ok();
    assert_eq!(names(&world), "theirs ");
}

#[test]
fn prune_closes_what_is_idle_and_asks_about_what_runs() {
    let world = world("bash");
    world.ct("true").ok();
    world.write("worktree/.git", "");
    let server = "sh -c 'echo up; exec sleep 100'";
    for words in [
        &["idle", "true"][..],
        &["server", "--until", "up", server],
        &["background", "sleep 100 &"],
    ] {
        world.call(&["ct-run"]).args(words).current_dir(world.path("worktree")).run().ok();
    }
    assert_eq!(world.run(&["claude-term", "prune"]).ok(), "nothing to close\n");
    std::fs::remove_dir_all(world.path("worktree")).unwrap();
    assert_eq!(world.run(&["claude-term", "prune", "--dry-run"]).ok().lines().count(), 3);
    assert_eq!(names(&world), "w idle server background ");
    world.run(&["claude-term", "prune"]).exits(0).says("still runs in server@worktree");
    assert_eq!(names(&world), "w server background ");
    world.call(&["claude-term", "prune"]).run_with("y\nn\n").ok();
    assert_eq!(names(&world), "w background ");
}

#[test]
fn a_window_that_closes_while_prune_asks_keeps_no_other_open() {
    let world = world("bash");
    world.ct("true").ok();
    world.write("worktree/.git", "");
    let run = |words: &[&str]| {
        world.call(&["ct-run"]).args(words).current_dir(world.path("worktree")).run().ok()
    };
    for name in ["a", "b", "c"] {
        run(&[name, "true"]);
    }
    run(&["server", "--until", "up", "sh -c 'echo up; exec sleep 100'"]);
    std::fs::remove_dir_all(world.path("worktree")).unwrap();
    world.run(&["mkfifo", "answers"]).ok();
    let prune = world.call(&["sh", "-c", "exec claude-term prune 0<>answers 2>&1"]).start();
    prune.wait_for_stdout("Close it?");
    world.run(&["claude-term", "kill", "b@worktree"]).ok();
    world.run(&["sh", "-c", "echo y >answers"]).ok();
    prune.finish().ok();
    assert_eq!(names(&world), "w ");
}

#[test]
fn inbox_and_log_are_their_siblings() {
    let world = World::new();
    for verb in ["inbox", "log"] {
        let tool = format!("ct-{verb}");
        assert_eq!(
            world.run(&["claude-term", verb, "--help"]).ok(),
            world.run(&[&tool, "--help"]).ok()
        );
    }
}
