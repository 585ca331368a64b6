//! A plain call in which something asks on `/dev/tty`.

use crate::support::*;
use testkit::{Run, World};

/// Each shell, and bash again where `/proc` tells nothing.
fn worlds() -> [World; 3] {
    let hidden = world("bash");
    hidden.write(base::process::HIDE_PROC_MARKER, "");
    [world("bash"), world("zsh"), hidden]
}

/// Types each answer once its question is on the handoff's screen, and gives the call's output.
#[track_caller]
fn answered(world: &World, command: &str, dialogue: &[(&str, &str)]) -> String {
    let call = plain_call(world, command, "out").start();
    for (question, answer) in dialogue {
        wait_in(world, "handoff", question);
        world.tmux(&["send-keys", "-t", "claude:handoff", answer, "Enter"]);
    }
    let ran = call.finish();
    assert_eq!(ran.code, 0, "{}", world.read("tmp/tasks/out"));
    world.read("tmp/tasks/out")
}

#[test]
fn whatever_waits_for_keys_reaches_the_person() {
    for world in worlds() {
        let fill = "printf 'protocol=https\\nhost=example.test\\n\\n' | git credential fill | tail -2 | rev";
        let dialogue = [("Username for", "me"), ("Password for", "secret")];
        assert_eq!(answered(&world, fill, &dialogue), "em=emanresu\nterces=drowssap\n");
        assert!(!world.screen("claude:handoff").contains("secret"));

        let silent = "echo 'Which' region; read region </dev/tty; echo \"<$region>\"";
        assert_eq!(
            answered(&world, silent, &[("Which region", "north")]),
            "Which region\n<north>\n"
        );

        let in_own_group = "sh -c \"timeout 50 python3 -c 'import getpass; print(len(getpass.getpass(\\\"Pin\\\" + \\\": \\\")))'; true\"; printf 'Then''%s' : >/dev/tty; head -1 /dev/tty";
        assert_eq!(
            answered(&world, in_own_group, &[("Pin:", "1234"), ("Then:", "next")]),
            "4\nnext\n"
        );

        for record in world.run(&["ct-log", "--json"]).ok().lines() {
            let record: serde_json::Value = serde_json::from_str(record).unwrap();
            let shown = world.run(&["ct-log", "show", record["id"].as_str().unwrap()]).ok();
            assert!(!shown.contains("north") && !shown.contains("terces"), "{shown}");
        }
    }
}

#[test]
fn pinentry_asks_the_person() {
    let world = world("bash");
    world.run(&["mkdir", "-m", "700", "../home/.gnupg"]).ok();
    world.write(
        "home/.gnupg/gpg-agent.conf",
        format!("pinentry-program {}\ns2k-count 65536\n", world.which("pinentry-tty").display()),
    );
    world.write("project/note", "plain text\n");
    world
        .run(&["gpg", "--batch", "--no-symkey-cache", "--passphrase", "sesame", "-c", "note"])
        .ok();
    let decrypted = answered(
        &world,
        "gpg -qd note.gpg; gpgconf --kill gpg-agent",
        &[("Passphrase:", "sesame")],
    );
    assert_eq!(decrypted, "plain text\n");
    assert!(!world.screen("claude:handoff").contains("`bash` asks"));
}

#[test]
fn a_declined_call_fails_as_it_would_without_a_terminal() {
    for world in worlds() {
        world.run(&["ssh-keygen", "-q", "-t", "ed25519", "-N", "sesame", "-f", "key"]).ok();
        let command =
            "ssh-keygen -y -f key; echo code $?; sh -c ': </dev/tty' 2>/dev/null || exit 7";
        let call = plain_call(&world, command, "out").start();
        wait_in(&world, "handoff", "Enter passphrase");
        assert!(!world.run(&["ct-inbox"]).ok().contains("ssh-keygen, in"));
        world.tmux(&["send-keys", "-t", "claude:handoff", "C-c"]);
        call.finish().exits(7);
        assert_eq!(
            world.read("tmp/tasks/out"),
            "Load key \"key\": incorrect passphrase supplied to decrypt private key\r\ncode 255\n"
        );
    }
}

#[test]
fn a_sudo_password_typed_into_a_script_serves_that_call_only() {
    let world = world("bash");
    let sudo = "#!/bin/sh\n[ $1 = -k ] && exec rm -f ~/stamp\nprintf '[sudo] password: ' >/dev/tty; read _ </dev/tty; touch ~/stamp\n";
    world.script("sudo", sudo);
    assert_eq!(answered(&world, "sudo true; ls ~", &[("password:", "x")]), "stamp\n");
    assert!(!world.path("home/stamp").exists());
}

#[test]
fn a_call_that_only_opens_or_writes_the_terminal_calls_nobody() {
    for world in worlds() {
        let query = r#"bash -c "read -s -d R -p $'\033[6n'" <>/dev/tty 2>&0"#;
        let command = format!(
            "bash -ic true; printf 'Working on it' >/dev/tty; sleep 0.6; printf 'Enter your name: '; sleep 0.6; {query}"
        );
        plain_call(&world, &command, "out").run().ok();
        wait_in(&world, "activity", "exit 0");
        assert_eq!(windows(&world), "activity\n");
    }
}

#[test]
fn answers_that_are_piped_in_are_used() {
    let world = world("bash");
    plain_call(&world, r"printf '\n\n' | ssh-keygen -q -t ed25519 -f key", "out").run().ok();
    assert!(world.read("project/key.pub").starts_with("ssh-ed25519 "));
}

#[test]
fn a_question_that_polls_or_comes_from_a_thread_stays_until_it_is_answered() {
    let world = world("bash");
    // Only /proc tells that a program polls the terminal. Without it, the question must be there.
    let question = if testkit::hides_proc() { "2>/dev/tty" } else { "" };
    let call = plain_call(
        &world,
        &format!("read -t 50 -p 'Su''re? (y/n) ' answer </dev/tty {question}; echo \"<$answer>\""),
        "out",
    )
    .start();
    wait_in(&world, "handoff", "Sure?");
    // A question is dropped a second after it was last seen, and this one must outlast that.
    world.run(&["sleep", "2"]).ok();
    world.tmux(&["send-keys", "-t", "claude:handoff", "yes", "Enter"]);
    call.finish().ok();
    assert!(world.read("tmp/tasks/out").ends_with("<yes>\n"));

    world.write("project/ask", "printf 'Deploy? ' >/dev/tty; head -1 /dev/tty | cat");
    let thread = "import threading, subprocess; threading.Thread(target=subprocess.run, args=(['timeout', '50', 'sh', 'ask'],)).start()";
    assert_eq!(answered(&world, &format!("python3 -c \"{thread}\""), &[("Deploy?", "go")]), "go\n");
}

#[test]
fn bash_waits_for_a_background_job_that_tries_the_terminal() {
    let world = world("bash");
    plain_call(&world, "sh -c 'head -1 </dev/tty || exit 5' & wait $!", "out").run().exits(5);
}
