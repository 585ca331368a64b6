//! The lines that the installer offers for dotfiles, with the real shells and tmux.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;
use testkit::{Run, World};

const QUESTION: &str = "[y/N]";
const ENDED: &str = "ended with";
const TMUX_CONF: &str = "home/.tmux.conf";

/// Installs on a terminal, where exactly these questions must come. Gives the screen.
#[track_caller]
fn install_answering(world: &World, answers: &[&str]) -> String {
    install_by(world, &["claude-term", "install"], answers)
}

#[track_caller]
fn install_by(world: &World, words: &[&str], answers: &[&str]) -> String {
    let shell = format!("SHELL={}", world.var("SHELL").display());
    let script = format!(r#""$@"; echo {ENDED} $?; exec cat"#);
    let terminal =
        world.terminal((44, 40), &[&["sh", "-c", &script, "sh", "env", &shell], words].concat());
    for (asked, answer) in answers.iter().enumerate() {
        testkit::eventually(|| {
            let screen = terminal.screen();
            (screen.matches(QUESTION).count() > asked).then_some(()).ok_or(screen)
        });
        terminal.press(&[answer, "Enter"]);
    }
    let screen = terminal.wait_for(ENDED);
    assert_eq!(screen.matches(QUESTION).count(), answers.len(), "{screen}");
    screen
}

fn world_with(shell: &str) -> World {
    let mut world = light_world();
    world.set("SHELL", world.which(shell));
    world
}

/// The names of the files that differ from `before`, outside the config folder.
fn edited(world: &World, before: &Tree) -> Vec<String> {
    let changed = world.tree().into_iter().filter(|(path, found)| before.get(path) != Some(found));
    let files = changed.map(|(path, _)| path).filter(|path| path.is_file());
    let names = files.map(|file| file.strip_prefix(world.path("home")).unwrap().to_owned());
    names.filter(|name| !name.starts_with(".claude")).map(|it| it.display().to_string()).collect()
}

/// What the keys after the prefix do in a server that has just read the user's files.
fn bindings(world: &World) -> String {
    world.tmux(&["-L", "fresh", "new", "-d", "cat", ";", "list-keys", "-T", "prefix"])
}

#[test]
fn each_shell_finds_the_tools_under_an_odd_name() {
    for (shell, files) in [
        ("bash", &[".bashrc", ".profile"][..]),
        ("zsh", &[".zshenv"]),
        ("fish", &[".config/fish/conf.d/claude-term.fish"]),
        ("dash", &[".profile"]),
    ] {
        let mut world = world_with(shell);
        let root = world.path(r#"home/.claude/it's "my" $x #1 \ `y`"#);
        world.set("CLAUDE_CONFIG_DIR", &root);
        let before = world.tree();
        install_answering(&world, &["Y", "n"]);
        assert_eq!(edited(&world, &before), files);
        world.run(&["cp", "-a", "../home", "../installed"]).ok();

        let found = world.run(&[shell, "-l", "-c", "command -v claude-term"]).exits(0);
        assert_eq!(found.stdout, format!("{}/bin/claude-term\n", root.display()), "{found:?}");
        // fish has made files of its own.
        world.run(&["sh", "-c", "rm -r ../home && mv ../installed ../home"]).ok();
        assert_eq!(world.uninstall().exits(0).stderr, "");
        assert_eq!(world.tree(), before, "{shell}");
    }
}

#[test]
fn every_byte_comes_back_and_later_edits_stay() {
    let texts: [&[u8]; 4] = [
        b"",
        b"# mine\n\ncase $- in *i*) ;; *) return;; esac",
        b"\xef\xbb\xbf# mine\r\nset -g mouse on\r\n",
        b"# caf\xe9\n",
    ];
    for text in texts {
        let world = world_with("bash");
        world.write("home/.bash_profile", ". ~/.bashrc\n");
        let files = ["home/dotfiles/bashrc", "home/.config/tmux/tmux.conf"];
        let paths = files.map(|file| world.write(file, text));
        world.chmod(files[0], 0o640);
        symlink("dotfiles/bashrc", world.path("home/.bashrc")).unwrap();
        let before = world.tree();
        install_answering(&world, &["yes", "y"]);
        let added = edited(&world, &before);
        assert_eq!(added, [".config/tmux/tmux.conf", "dotfiles/bashrc"]);
        let path = world.run(&["bash", "-c", ". ~/.bashrc; echo $PATH"]).ok();
        assert!(path.starts_with(&format!("{}:", world.path("home/.claude/bin").display())));

        let installed = world.tree();
        install_answering(&world, &[]);
        let preview = world.run(&["claude-term", "uninstall", "--dry-run"]).ok();
        assert!(preview.contains("tmux.conf"), "{preview}");
        assert_eq!(world.tree(), installed);

        let edit = |text: &[u8]| [b"first\n", text, b"\nlast"].concat();
        paths.iter().for_each(|path| fs::write(path, edit(&fs::read(path).unwrap())).unwrap());
        assert_eq!(world.uninstall().exits(0).stderr, "");
        for path in &paths {
            assert_eq!(fs::read(path).unwrap(), edit(text));
            fs::write(path, text).unwrap();
        }
        assert_eq!(world.tree(), before);
    }
}

#[test]
fn nothing_is_edited_without_the_persons_yes() {
    let world = world_with("bash");
    let before = world.tree();
    let piped = world.call(&["claude-term", "install"]).run_with("y\ny\n").ok();
    assert!(piped.contains("export PATH=") && piped.contains("bind a "), "{piped}");
    let mut unlisted = world.call(&["claude-term", "install"]);
    let said = unlisted.env("PATH", "/nonexistent").run().exits(0).says("install tmux").stdout;
    assert!(
        said.ends_with("  ~/.claude/bin/ct-console\n    See it all in a browser or on a phone.\n"),
        "{said}"
    );
    install_by(&world, &["sh", "-c", "yes | claude-term install"], &[]);
    install_by(&world, &["env", "CLAUDECODE=1", "claude-term", "install"], &[]);
    install_by(&world, &["env", "CLAUDE_TERM=1", "claude-term", "install"], &[]);
    install_by(&world, &["bash", "-mc", "claude-term install & wait"], &[]);
    let dry = "claude-term install --dry-run";
    install_by(&world, &["sh", "-c", dry], &[]);
    install_answering(&world, &["", "yesterday"]);
    assert_eq!(edited(&world, &before), [""; 0]);
}

#[test]
fn zsh_gets_the_line_wherever_zdotdir_is_set() {
    for (zshenv, files) in
        [("", &["z/.zshenv"][..]), ("export ZDOTDIR=~/z\n", &[".zshenv", "z/.zshenv"])]
    {
        let mut world = world_with("zsh");
        world.write("home/.zshenv", zshenv);
        world.write("home/z/.zshrc", "");
        world.set("ZDOTDIR", world.path("home/z"));
        let before = world.tree();
        install_answering(&world, &["y", "n"]);
        assert_eq!(edited(&world, &before), files);
        world.uninstall().ok();
        assert_eq!(world.tree(), before);
    }
}

#[test]
fn a_file_that_is_read_only_or_a_line_that_was_changed_is_left_alone() {
    let world = world_with("zsh");
    world.write("home/store/zshenv", "# generated\n");
    world.chmod("home/store/zshenv", 0o444);
    symlink("store/zshenv", world.path("home/.zshenv")).unwrap();
    let screen = install_answering(&world, &["y"]);
    assert!(screen.contains("Add it yourself: ~/.zshenv is read-only"), "{screen}");
    assert_eq!(world.read("home/.zshenv"), "# generated\n");

    world.chmod("home/store/zshenv", 0o644);
    install_answering(&world, &["y"]);
    world.chmod("home/store/zshenv", 0o444);
    world.edit(TMUX_CONF, "bind a", "bind j");
    let kept = [world.read("home/.zshenv"), world.read(TMUX_CONF)];
    world.uninstall().exits(0).says(".zshenv is read-only").says(".tmux.conf keeps a line");
    assert_eq!([world.read("home/.zshenv"), world.read(TMUX_CONF)], kept);
    assert!(!world.path("home/.claude/bin").exists());
}

#[test]
fn the_key_is_one_that_the_user_has_not_bound() {
    let world = world_with("zsh");
    world.write(TMUX_CONF, "bind-key -r 'a' send-prefix\nsource-file -q \"$HOME/more.conf\"\n");
    world.write("home/more.conf", "bind g \\\n  new-window\n");
    assert!(world.install().ok().contains("bind u "));
    assert!(!world.tmux_socket().exists());

    world.tmux(&["new", "-d", "cat", ";", "bind", "u", "next-window"]);
    let (before, keys) = (world.tree(), || world.tmux(&["list-keys", "-T", "prefix"]));
    let own = keys();
    assert!(install_answering(&world, &["n", "y"]).contains("then `e`"));
    let added = |all: String| {
        Vec::from_iter(all.lines().filter(|it| it.contains("inbox")).map(str::to_owned))
    };
    assert_eq!(added(keys()).len(), 1);
    assert_eq!(added(keys()), added(bindings(&world)));
    world.uninstall().ok();
    assert_eq!((keys(), edited(&world, &before)), (own, Vec::new()));
}

#[test]
fn a_tmux_without_popups_is_offered_no_key() {
    let world = world_with("zsh");
    world.script("tmux", "#!/bin/sh\necho tmux 3.0a\n");
    let said = world.install().exits(0).says("tmux 3.0a is too old").stdout;
    assert!(said.contains("export PATH=") && !said.contains("bind "), "{said}");
}

#[test]
fn the_key_opens_the_inbox_of_a_config_folder_with_an_odd_name() {
    let mut world = world_with("bash");
    let root = world.path(r#"home/.claude/it's "my" $x #{y} \ a=b;"#);
    world.set("CLAUDE_CONFIG_DIR", &root);
    world.script("ct-inbox", "#!/bin/sh\necho \"$CLAUDE_CONFIG_DIR\" > ~/opened\n");
    install_answering(&world, &["n", "y"]);
    world.unset("CLAUDE_CONFIG_DIR");
    let terminal = world.terminal((80, 24), &["tmux", "new", "echo attached; cat"]);
    terminal.wait_for("attached");
    terminal.press(&["C-b", "a"]);
    testkit::wait_for_text(&format!("{}\n", root.display()), || world.read("home/opened"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_is_killed_after_the_yes_is_undone() {
    let world = world_with("bash");
    world.write("home/.bashrc", "mine");
    let before = world.tree();
    // The receipt, then `.bashrc`, then `.profile`.
    for count in 1..=3 {
        world.install().ok();
        let kill = format!("--inject=/^rename:signal=KILL:when={count}");
        let strace =
            ["strace", "-o", "/dev/null", "-e", "trace=/^rename", &kill, "claude-term", "install"];
        assert!(install_by(&world, &strace, &["y"]).contains("ended with 137"));
        assert_eq!(world.uninstall().exits(0).stderr, "");
        assert_eq!(world.tree(), before, "{count}");
    }
}
