//! ct-route beside the hidden shell, called directly and by the real Claude Code.

use super::commands::trial;
use super::measure::{Report, Target, medians};
use anyhow::Result;
use serde_json::json;
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use testkit::{Model, PATIENCE, Reply, Run, Running, World};

const CALLS: usize = 101;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for shell in ["bash", "zsh"] {
        let (times, snapshot) = in_claude_code(binaries, shell)?;
        compare(&format!("in Claude Code, {shell}"), times, Target::None, report)?;

        let mut world = with_dotfiles(binaries, shell);
        world.set("AI_AGENT", "claude-code_agent");
        world.set("CLAUDE_CODE_SESSION_ID", "bench");
        let setup = format!("source {}", world.write("tmp/snapshot", snapshot).display());
        let (plain, aimed) =
            (world.wrapped(&setup, "true"), world.wrapped(&setup, "ct-use w && true"));
        let calls: [&[&str]; 3] =
            [&[shell, "-c", &plain], &["ct-route", &plain], &["ct-route", &aimed]];
        let [hidden, passed, routed] = &mut calls.map(|words| trial(&world, words));
        let times = medians(201, [hidden, passed, routed])?;
        compare(&format!("through `ct-route`, {shell}"), times, Target::AtMostMsMore(1.5), report)?;
    }
    Ok(())
}

fn compare(way: &str, times: [Duration; 3], for_plain: Target, report: &mut Report) -> Result<()> {
    let [hidden, passed, routed] = times;
    report.compare(&format!("A plain call {way}"), passed, ("no prefix", hidden), for_plain)?;
    let no_slower = Target::AtMostTimes(1.0);
    report.compare(&format!("A routed call {way}"), routed, ("hidden shell", hidden), no_slower)
}

/// As many aliases and functions as a plugin manager's usual set defines.
fn with_dotfiles(binaries: &Path, shell: &str) -> World {
    let mut world = World::with_binaries(binaries);
    world.set("SHELL", world.which(shell));
    let aliases = (0..200).map(|n| format!("alias g{n}='git log -{n} --oneline'\n"));
    let body = "{\n  if [ -d \"$1\" ]; then cd \"$1\" && ls; else echo \"no $1\" >&2; fi\n}";
    let dotfile: String =
        aliases.chain((0..100).map(|n| format!("helper{n}() {body}\n"))).collect();
    world.write(&format!("home/.{shell}rc"), dotfile);
    world
}

/// Three sessions run at once and take turns, so that a busy moment falls on all alike. Gives each
/// one's median time from the model's tool call to its next request, and the shell's snapshot.
fn in_claude_code(binaries: &Path, shell: &str) -> Result<([Duration; 3], String)> {
    let [hidden, passed, routed] = [(false, "true"), (true, "true"), (true, "ct-use w && true")]
        .map(|(prefix, command)| Session::start(with_dotfiles(binaries, shell), prefix, command));
    let sessions = [&hidden, &passed, &routed];
    for session in sessions {
        session.asked.recv_timeout(PATIENCE)?;
    }
    let [first, second, third] = &mut sessions.map(|session| || session.call());
    let times = medians(CALLS, [first, second, third])?;
    let files = fs::read_dir(hidden.world.path("home/.claude/shell-snapshots"))?.flatten();
    let snapshot = files.map(|file| fs::read_to_string(file.path())).collect::<Result<_, _>>()?;
    for Session { go, claude, world: _world, _model, .. } in [hidden, passed, routed] {
        drop(go);
        claude.finish().ok();
    }
    Ok((times, snapshot))
}

/// A Claude Code whose model makes the next call when it is told to.
struct Session {
    go: Sender<()>,
    asked: Receiver<Instant>,
    claude: Running,
    world: World,
    _model: Model,
}

impl Session {
    fn start(mut world: World, prefix: bool, command: &'static str) -> Session {
        let ((go, told), (ask, asked)) = (channel(), channel());
        let told = Mutex::new(told);
        let model = Model::answering(move |_| {
            let _ = ask.send(Instant::now());
            let goes_on = told.lock().is_ok_and(|told| told.recv().is_ok());
            if goes_on { Reply::bash(command) } else { Reply::text("done") }
        });
        world.use_claude(&model);
        let prefix = if prefix { world.which("ct-route") } else { "".into() };
        let settings = json!({"env": {"CLAUDE_CODE_SHELL_PREFIX": prefix}, "permissions": {"allow": ["Bash"]}});
        world.write("home/.claude/settings.json", settings.to_string());
        let claude = world.call(&["claude", "-p", "go", "--permission-mode", "default"]).start();
        Session { go, asked, claude, world, _model: model }
    }

    fn call(&self) -> Result<Duration> {
        // The last session goes on working for a moment after it has asked.
        std::thread::sleep(Duration::from_millis(30));
        let start = Instant::now();
        self.go.send(())?;
        Ok(self.asked.recv_timeout(PATIENCE)? - start)
    }
}
