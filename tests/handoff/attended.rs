//! A watcher in the person's own terminal.

use crate::support::*;
use testkit::Run;

#[test]
fn a_passphrase_is_typed_and_kept_nowhere_whatever_the_persons_shell() {
    for shell in [["bash", "--norc"], ["zsh", "-f"], ["fish", "-N"]] {
        let world = world();
        let person = world.terminal((100, 30), &shell);
        person.press(&["handoff-exec start --foreground", "Enter"]);
        person.wait_for("watching");
        let call = hand_off(&world, "ssh-keygen -t ed25519 -f key");
        for prompt in ["Enter passphrase", "again"] {
            person.wait_for(prompt);
            person.press(&["correct horse", "Enter"]);
        }
        assert!(call.finish().ok().contains("has been saved in key\n"));
        let screen = person.wait_for("── #1 exit 0");
        assert!(screen.contains("── #1 project: ssh-keygen -t ed25519 -f key\n"), "{screen}");
        world.run(&["ssh-keygen", "-y", "-P", "correct horse", "-f", "key"]).ok();
        assert_stored_nowhere(&world, "correct horse");

        person.press(&["C-c"]);
        person.wait_for("has stopped");
        person.press(&["echo back-$HOME", "Enter"]);
        person.wait_for("back-/");
        assert_eq!(status(&world)["running"], false);
    }
}

#[test]
fn a_command_has_the_calls_directory_environment_and_shell() {
    let world = world();
    let _person = attend(&world);
    let dir = world.write("a b/x", "").with_file_name("");
    for (shell, version) in [("bash", "BASH"), ("zsh", "ZSH"), ("fish", "BASH")] {
        let text = format!(
            ": ask; echo \"${{PWD##*/}} $MINE ${{{version}_VERSION:+ok}} $PAGER [$ANTHROPIC_API_KEY]\" 'it'\\''s!'\n\
             (umask 077; exec 9>lock); [[ -t 0 && -t 1 && $GPG_TTY = $(tty) ]] && exit 7 # done"
        );
        let mut call = world.call(&["handoff-exec", "run", "--", &text]);
        call.current_dir(&dir).env("SHELL", world.which(shell));
        let ran = call.env("MINE", "m").env("ANTHROPIC_API_KEY", "k").run().exits(7);
        assert_eq!(ran.stdout, "a b m ok cat [] it's!\n");
    }
    let masked = "umask 027; exec handoff-exec run ': ask; umask'";
    assert_eq!(world.run(&["sh", "-c", masked]).ok(), "0027\n");
    ask(&world, "kill -TERM $$").finish().exits(143);
}

#[test]
fn the_terminal_has_the_real_size_echoes_and_follows_a_resize() {
    let world = world();
    let person = attend(&world);
    let call = ask(
        &world,
        "stty size; read -p 'Name: ' name; echo \"hi $name\"; \
         while [ \"$(stty size)\" != '20 70' ]; do sleep 0.05; done",
    );
    person.wait_for("\nName:");
    person.press(&["alicé", "BSpace", "e", "Enter"]);
    person.wait_for("Name: alice");
    person.tmux().args(["resize-window", "-x", "70", "-y", "20"]).run().ok();
    assert_eq!(call.finish().ok(), "30 100\nName: [typed]\nhi alice\n");
}

#[test]
fn ctrl_c_ends_the_whole_command_and_the_watcher_goes_on() {
    let world = world();
    let person = attend(&world);
    let programs = [
        "echo ready $N; read x",
        "sh -c 'trap \"exit 1\" INT; echo ready $N; read x'",
        "sh -c 'stty raw; echo ready $N; head -c1'",
        "sh -c 'trap \"\" INT; echo ready $N; sleep 600'",
    ];
    for (number, program) in programs.iter().enumerate() {
        let call = ask(&world, &format!("export N={number}; {program}; touch went-on"));
        person.wait_for(&format!("ready {number}"));
        person.press(&["C-c"]);
        call.finish().exits(130).says("Ctrl-C");
        person.wait_for(&format!("#{} exit 130", number + 1));
    }
    assert_eq!(ask(&world, "ls").finish().ok(), "");
}

#[test]
fn keys_typed_while_idle_or_left_unread_reach_no_command() {
    let world = world();
    let person = attend(&world);
    let first = ask(&world, "read -p 'First: ' x");
    person.wait_for("First:\n");
    person.press(&["a", "Enter", "unread", "Enter"]);
    first.finish().ok();
    person.press(&["idle", "Enter", "half"]);
    let second = ask(&world, "read -p 'Second: ' x; echo \"[$x]\"");
    person.wait_for("Second:\n");
    person.press(&["b", "Enter"]);
    assert_eq!(second.finish().ok(), "Second: b\n[b]\n");
}

#[test]
fn projects_are_served_in_order_and_counted() {
    let world = world();
    let person = attend(&world);
    let other = world.write("other/x", "").parent().unwrap().to_owned();
    let mut calls = vec![ask(&world, "read x; echo 1 >> ~/order")];
    for number in 2..5 {
        wait_for_pending(&world, number - 1);
        let text = format!(": ask; echo {number} | tee -a ~/order");
        calls.push(world.call(&["handoff-exec", "run", &text]).current_dir(&other).start());
    }
    wait_for_pending(&world, 4);
    let shown = world.run(&["handoff-exec", "status"]).ok();
    assert!(shown.contains("other: 3 pending, 0 done\n"), "{shown}");
    person.press(&["Enter"]);
    let outputs: Vec<_> = calls.into_iter().map(|call| call.finish().ok()).collect();
    assert_eq!(outputs, ["\n", "2\n", "3\n", "4\n"]);
    assert_eq!(world.read("home/order"), "1\n2\n3\n4\n");
    let counts = serde_json::json!({"project": other, "pending": 0, "done": 3});
    assert_eq!(status(&world)["projects"][0], counts);
}

#[test]
fn the_agent_gets_plain_masked_text_of_any_length() {
    let world = world();
    let person = attend(&world);
    let token = format!("ghp_{}", "a1".repeat(18));
    world.write("project/token", format!("{token}\n"));
    let call = ask(&world, r"printf '1%%\r\033[32mok\033[m '; cat token");
    assert_eq!(call.finish().ok(), "ok [masked]\n");
    person.wait_for(&token);
    let numbers: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
    assert!(ask(&world, "seq 100000").finish().ok() == numbers);
}

#[test]
fn only_what_the_gate_hands_off_is_run() {
    let world = world();
    world.write(CONFIG, format!("{ALLOW}deny = ['forbidden']"));
    for (command, why) in [
        ("touch ran", "does not hand this command off"),
        ("touch ran; nvm use 20", "does not hand this command off"),
        ("touch ran; gh auth login # forbidden", "deny pattern"),
        ("touch ran; gh auth login 'open", "not valid shell syntax"),
    ] {
        hand_off(&world, command).finish().exits(2).says(why);
    }
    assert_eq!(status(&world)["running"], false);

    // The watcher judges for itself, when the turn comes.
    let person = attend(&world);
    let first = ask(&world, "read x");
    wait_for_pending(&world, 1);
    let second = ask(&world, "touch ran");
    wait_for_pending(&world, 2);
    world.write(CONFIG, "[gate]\ndeny = [");
    person.press(&["Enter"]);
    first.finish().ok();
    second.finish().exits(2).says("config.toml, line 2");
    assert!(!world.path("project/ran").exists());
}
