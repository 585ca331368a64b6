//! Any command's output and exit code come back exactly.

use crate::support::*;
use testkit::Run;

in_shells!(text_is_exact: bash zsh fish dash ksh);
fn text_is_exact(shell: &str) {
    let world = world(shell);
    let long = "x".repeat(5000);
    for text in [
        "",
        "a\n",
        "no newline",
        "\n\n",
        "a\tb  \n  c \t\n",
        "日本語 עברית e\u{301} 👩‍👩‍👧\n",
        "a\0b\0",
        &long,
    ] {
        world.write("project/file", text);
        assert_eq!(world.ct("cat file").ok(), text);
    }
    assert_eq!(world.ct("printf '\\033[31m10%%\\r\\033[K100%%\\033[m\\n'").ok(), "100%\n");
    assert_eq!(world.ct("printf 'a 0\\nb 0\\n\\033[2Aa 1\\nb 1\\n'").ok(), "a 1\nb 1\n");
    let failed = world.ct("sh -c 'echo out; echo err >&2; exit 7'").exits(7);
    assert_eq!((&*failed.stdout, &*failed.stderr), ("out\nerr\n", ""));
    assert_eq!(world.ct("sh -c 'exit 124'").exits(124).stderr, "");
}

in_shells!(any_shape_of_command_works: bash zsh dash ksh);
fn any_shape_of_command_works(shell: &str) {
    let world = world(shell);
    for (command, output) in [
        ("echo a\necho b\n", "a\nb\n"),
        ("cat <<'E'\n\ta $x !\n\nE", "\ta $x !\n\n"),
        ("echo a # it's a comment", "a\n"),
        ("# only a comment", ""),
        ("# first\necho a", "a\n"),
        ("echo \"hi!there\" 'a!!' x!y", "hi!there a!! x!y\n"),
        ("! false", ""),
        ("for i in 1 2; do\n  echo $i\ndone", "1\n2\n"),
        ("echo a \\\n b", "a b\n"),
        ("f() { echo \"[$1]\"; }; f 'é  \x1b[mü'", "[é  ü]\n"),
        ("sleep 0.05 &", ""),
        ("sleep 0.3; echo later", "later\n"),
        ("echo a & wait", "a\n"),
    ] {
        world.ct("false").exits(1);
        assert_eq!(world.ct(command).ok(), output, "{command}");
    }
    for broken in
        ["echo 'open", "if true; then", "echo )", "echo a |", "echo a; {", "echo $(", "echo ${a b}"]
    {
        let ran = world.ct(broken);
        assert!(
            ![0, 124, 125].contains(&ran.code) && !ran.stdout.is_empty() && ran.stderr.is_empty(),
            "{broken}: {ran:?}"
        );
        assert_eq!(world.ct("echo fine").ok(), "fine\n");
    }
}

#[test]
fn any_shape_of_fish_works() {
    let world = world("fish");
    for (command, output) in [
        ("for i in 1 2\n  echo $i\nend", "1\n2\n"),
        ("echo 'a\\\\b' \"it's!\" # c", "a\\b it's!\n"),
        ("# only a comment", ""),
        ("set x 1", ""),
        ("sleep 0.05 &", ""),
        ("sleep 0.3; echo later", "later\n"),
    ] {
        world.ct("false").exits(1);
        assert_eq!(world.ct(command).ok(), output, "{command}");
    }
    for broken in ["echo 'open", "if true", "echo )", "end"] {
        let ran = world.ct(broken);
        assert!(![0, 124, 125].contains(&ran.code) && ran.stdout.contains("fish"), "{ran:?}");
    }
}

in_shells!(a_command_may_be_a_mebibyte: bash zsh fish dash);
fn a_command_may_be_a_mebibyte(shell: &str) {
    let world = world(shell);
    let data = "0123456789 abcdé\n".repeat(58_000);
    let command = format!("printf %s '{data}' > file");
    world.call(&["ct-run", "w"]).run_with(&command).ok();
    assert!(world.read("project/file") == data);
    world.call(&["ct-run", "w"]).run_with(command.repeat(2)).exits(2).says("1 MiB");
}

in_shells!(a_long_command_keeps_every_byte: bash zsh);
fn a_long_command_keeps_every_byte(shell: &str) {
    let world = world(shell);
    for odd in ["", "\x01\x7f", "\x1b\r"] {
        let data = format!("it's \"$HOME\" `x` \\ !! * 日本{odd}\n").repeat(3000);
        let command = format!("cat > file <<'END'\n{data}END\nexit 3\n");
        world.call(&["ct-run", "w"]).run_with(&command).exits(3);
        assert!(world.read("project/file") == data, "with {odd:?}");
    }
}

#[test]
fn a_million_lines_arrive() {
    let wanted: String = (1..=1_000_000).map(|number| format!("{number}\n")).collect();
    assert!(world("bash").ct("seq 1 1000000").ok() == wanted);
}

in_shells!(the_screen_shows_the_command_and_nothing_of_ours: bash zsh fish dash ksh);
fn the_screen_shows_the_command_and_nothing_of_ours(shell: &str) {
    let world = world(shell);
    world.ct("echo one").ok();
    world.ct("echo two").ok();
    world.shows("two\nready$");
    let screen = world.tmux(&["capture-pane", "-p", "-t", "claude:w"]);
    let words: Vec<_> = screen.split_whitespace().collect();
    assert_eq!(words.join(" "), "ready$ echo one one ready$ echo two two ready$", "{screen}");
}

in_shells!(state_lasts_and_windows_are_apart: bash zsh fish dash ksh);
fn state_lasts_and_windows_are_apart(shell: &str) {
    let world = world_with(shell, "alias hello='echo from dotfiles'");
    world.write("project/a b's/file", "");
    assert_eq!(world.ct("hello").ok(), "from dotfiles\n");
    world.ct("cd a*; export ACCOUNT=one").ok();
    assert_eq!(world.ct("ls; echo $ACCOUNT").ok(), "file\none\n");
    assert_eq!(
        world.run(&["ct-run", "other", "echo", "x$ACCOUNT"]).ok().trim_matches(['x', '\n']),
        ""
    );
    assert_eq!(world.run(&["ct-run", "other", "-C", "a b's", "ls"]).ok(), "file\n");
    assert_eq!(world.run(&["ct-run", "other", "ls"]).ok(), "file\n");
}

#[test]
fn json_is_one_object() {
    let world = world("bash");
    let done = world.run(&["ct-run", "w", "--json", "printf 'a\"\\n'; (exit 3)"]).exits(3).json();
    assert_eq!(
        (&done["window"], &done["state"], &done["output"]),
        (&"w".into(), &"done".into(), &"a\"\n".into())
    );
    assert!(done["exit_code"] == 3 && done["run"].is_u64() && done["duration_ms"].is_u64());
    let running =
        world.run(&["claude-term", "run", "w", "--json", "--detach", GATE]).exits(0).json();
    assert!(running["state"] == "running" && running["exit_code"].is_null());
}

#[test]
fn a_script_saved_on_windows_runs() {
    let script = "\u{feff}echo a\r\n\r\necho b\r\n";
    assert_eq!(world("bash").call(&["ct-run", "w"]).run_with(script).ok(), "a\nb\n");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let ran = world("bash").run(&["sh", "-c", "ct-run w seq 100000 | head -1"]);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("1\n", ""));
}

#[test]
fn replayed_marks_end_nothing() {
    let world = world("bash");
    let fake = r#"__ct_mark "E;0;9;0"; __ct_mark "E;$((__ct_id - 1));9;0"; echo after"#;
    world.ct("true").ok();
    assert_eq!(world.ct(fake).ok(), "after\n");
}

in_shells!(a_command_that_stops_short_still_gives_its_output: bash zsh);
fn a_command_that_stops_short_still_gives_its_output(shell: &str) {
    let world = world(shell);
    assert!(world.ct("echo b; echo a \\").stdout.starts_with("b\na"));
    assert!(world.ct("cat <<E\ntext").stdout.contains("text"));
}

in_shells!(a_full_screen_program_that_is_killed_does_no_harm: bash zsh fish dash);
fn a_full_screen_program_that_is_killed_does_no_harm(shell: &str) {
    let world = world(shell);
    world.ct("printf '\\033[?1049h'").ok();
    assert_eq!(world.ct("echo next").ok(), "next\n");
}
