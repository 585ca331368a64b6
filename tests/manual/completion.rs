//! Tab, pressed in each real shell.

use testkit::{Run, World, eventually};

fn world() -> World {
    let world = World::new();
    world.run(&["claude-term", "new", "build"]).ok();
    world.write("home/other/file", "");
    world.call(&["claude-term", "new", "web"]).current_dir(world.path("home/other")).run().ok();
    world.tmux(&["new-window", "-d", "-n", "my $(logs)"]);
    world.write("project/app.jsonl", "");
    add_session(&world, std::process::id(), "3fa9-one", "fix the $build");
    world
}

/// The status file by which a running Claude Code is known.
fn add_session(world: &World, pid: u32, id: &str, name: &str) {
    let status =
        serde_json::json!({"sessionId": id, "name": name, "status": "idle", "cwd": "/api"});
    world.write(&format!("home/.claude/sessions/{pid}.json"), status.to_string());
}

fn completes(world: &World, shell: &str) {
    let terminal = world.terminal((100, 50), &[shell, "-i"]);
    terminal.wait_for("ready>");
    for (typed, completed) in [
        ("ct-run bu", "ct-run build"),
        ("ct-run -t 5 bu", "ct-run -t 5 build"),
        ("ct-send we", "ct-send web@other"),
        ("ct-read web@o", "ct-read web@other"),
        ("claude-term attach my", r"claude-term attach my\ \$\(logs\)"),
        ("ct-mirror watch ", r"ct-mirror watch fix\ the\ \$build"),
        ("ct-mirror prompt -t 5 3f", "ct-mirror prompt -t 5 3fa9-one"),
        ("claude-term unin", "claude-term uninstall"),
        ("claude-term read build --fo", "claude-term read build --follow"),
        ("claude-term install --route a", "claude-term install --route all"),
        ("claude-tmux --output-format st", "claude-tmux --output-format stream-json"),
        ("jsonl-tail -f ", "jsonl-tail -f app.jsonl"),
    ] {
        // The dot shows that the shell is done, and ends any suggestion.
        terminal.press(&[typed, "Tab", "."]);
        eventually(|| {
            let screen = terminal.screen();
            // fish 4 quotes a whole word where the others escape each character.
            let screen = screen.replace("'fix the $build'", r"fix\ the\ \$build");
            let is_done = screen.contains(&format!("ready> {completed} ."));
            if is_done { Ok(()) } else { Err(format!("{typed}:\n{screen}")) }
        });
        terminal.press(&["C-u"]);
    }
}

#[test]
fn bash_completes() {
    let world = world();
    world.write("home/.bashrc", "PS1='ready> '\neval \"$(claude-term completions bash)\"\n");
    completes(&world, "bash");
}

#[test]
fn zsh_completes_when_sourced_and_from_fpath() {
    let world = world();
    let script = world.run(&["claude-term", "completions", "zsh"]).ok();
    world.write("home/functions/_claude-term", script);
    for setup in [
        "compinit -uD; eval \"$(claude-term completions zsh)\"",
        "fpath+=~/functions; compinit -uD",
    ] {
        world.write("home/.zshrc", format!("PS1='ready> '; autoload -U compinit; {setup}\n"));
        completes(&world, "zsh");
    }
}

#[test]
fn fish_completes() {
    let world = world();
    // Without this folder, fish starts to read every man page.
    world.write("home/.local/share/fish/generated_completions/none", "");
    world.write(
        "home/.config/fish/config.fish",
        "function fish_prompt; echo -n 'ready> '; end\nclaude-term completions fish | source\n",
    );
    completes(&world, "fish");
}

#[test]
fn a_window_is_offered_only_where_one_belongs() {
    let world = world();
    let complete =
        |words: &[&str]| world.call(&["claude-term", "complete", "--"]).args(words).run();
    assert!(complete(&["ct-read", "-an", "5", "b"]).ok().starts_with("build\t"));
    assert_eq!(complete(&["ct-read", "-an", "b"]).ok(), "");
    assert_eq!(complete(&["claude-term", "share", "build", "b"]).ok(), "");
    assert_eq!(complete(&["ct-run", "build", "ls", "--"]).exits(1).stdout, "");
}

#[test]
fn sessions_that_share_a_name_are_offered_by_id_and_ended_ones_not_at_all() {
    let world = World::new();
    let others = [(); 2].map(|()| world.call(&["sleep", "600"]).start());
    add_session(&world, others[0].pid(), "aaaa", "api");
    add_session(&world, others[1].pid(), "bbbb", "api");
    let offered = || world.run(&["claude-term", "complete", "--", "ct-mirror", "path", ""]).ok();
    let mut both: Vec<_> = offered().lines().map(str::to_owned).collect();
    both.sort();
    assert_eq!(both, ["aaaa\tidle in /api", "bbbb\tidle in /api"]);
    let [_first, second] = others;
    drop(second);
    assert_eq!(offered(), "api\tidle in /api\n");
}

#[test]
fn completing_starts_no_tmux_server() {
    let world = World::new();
    assert_eq!(world.run(&["claude-term", "complete", "--", "ct-run", ""]).ok(), "");
    world.run(&["tmux", "has-session"]).exits(1);
}
