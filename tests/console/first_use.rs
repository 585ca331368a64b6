//! A new user's first minutes, with only what the README and the tools themselves say.

use testkit::{Browser, Model, Reply, Run, Terminal, World, eventually};

const GH: &str =
    "#!/bin/sh\nprintf 'Paste your token: '; read -r token; echo; echo Logged in as octo\n";
const BASHRC: &str = "# mine\n\nPS1='ready$ '\n";
const PROFILE: &str = "PATH=$OWN_PATH\n. ~/.bashrc\n";
const SETTINGS: &str = "{\"permissions\": {\"allow\": [\"Bash(echo:*)\", \"Bash(gh:*)\"]}}\n";
const OWN_FILES: [(&str, &str); 3] = [
    ("home/.bashrc", BASHRC),
    ("home/.bash_profile", PROFILE),
    ("home/.claude/settings.json", SETTINGS),
];

/// A new terminal, in which the user has typed `line`.
fn typed<'a>(world: &'a World, line: &str) -> Terminal<'a> {
    let terminal = world.terminal((100, 40), &["bash", "-l"]);
    terminal.wait_for("ready$");
    terminal.press(&[line, "Enter"]);
    terminal
}

#[test]
fn from_install_to_uninstall() {
    let model = Model::scripted(vec![Reply::bash("echo built it"), Reply::bash("gh auth login")]);
    let mut world = World::with_binaries("/nonexistent".as_ref());
    world.use_claude(&model);
    world.script("gh", GH);
    // The system's profile may reset PATH.
    let path = world.var("PATH").to_owned();
    world.set("OWN_PATH", path);
    OWN_FILES.iter().for_each(|(file, text)| drop(world.write(file, text)));

    let download = base::quote::posix(env!("CARGO_BIN_EXE_claude-term"));
    let installer = typed(&world, &format!("{download} install"));
    installer.wait_for("[y/N]");
    installer.press(&["y", "Enter"]);
    installer.wait_for("then `a`");
    installer.press(&["y", "Enter"]);
    installer.wait_for("on a phone");

    let claude = typed(&world, "claude --permission-mode manual; echo left $?");
    claude.wait_for("❯");
    claude.press(&["Build it and log in", "Enter"]);
    testkit::wait_for_text("handoff", || {
        world.command(env!("CARGO_BIN_EXE_claude-term")).arg("status").run().ok()
    });
    let desk = typed(&world, "claude-term");
    let overview = desk.wait_for("on a phone");
    for part in ["installed and on", "handoff in project: gh auth login", "Sessions (1)"] {
        assert!(overview.contains(part), "{overview}");
    }

    let console = typed(&world, "ct-console --port 0 --no-open");
    let link = eventually(|| {
        let screen = console.screen();
        screen.lines().find(|line| line.contains("#pair=")).map(str::to_owned).ok_or(screen)
    });
    let mut phone = Browser::phone(&world, &link);
    phone.see(".card .terminal", "Paste your token:");

    desk.press(&["claude-term attach", "Enter"]);
    desk.wait_for("Paste your token:");
    desk.press(&["secret", "Enter"]);
    assert!(model.wait_for_results(2)[1].contains("Logged in as octo"));
    phone.see(".card", "Claude is done");
    desk.press(&["C-b", "a"]);
    desk.wait_for("q quit");
    desk.press(&["q"]);
    typed(&world, "claude-term attach activity").wait_for("built it");

    console.press(&["C-c"]);
    eventually(|| {
        let screen = console.screen();
        screen.trim_end().ends_with("ready$").then_some(()).ok_or(screen)
    });
    claude.press(&["/exit", "Enter"]);
    claude.wait_for("left 0");
    installer.press(&["~/.claude/bin/claude-term uninstall; echo ended $?", "Enter"]);
    installer.wait_for("ended 0");
    OWN_FILES.iter().for_each(|(file, text)| assert_eq!(world.read(file), *text));
    for ours in [".tmux.conf", ".claude/bin", ".claude/claude-term/console"] {
        assert!(!world.path("home").join(ours).exists(), "{ours}: {}", installer.screen());
    }
    assert!(!world.tmux(&["list-keys"]).contains("inbox"));
}
