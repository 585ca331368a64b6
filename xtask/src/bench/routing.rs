//! ct-route beside a call with no prefix, called directly and by the real Claude Code.

use super::measure::{Report, Target, medians};
use anyhow::{Result, ensure};
use serde_json::json;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use testkit::{Model, PATIENCE, Reply, Run, Running, World};

const CALLS: usize = 101;

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    for shell in ["bash", "zsh"] {
        let (times, snapshot) = in_claude_code(binaries, shell)?;
        compare(&format!("in Claude Code, {shell}"), times, report)?;

        let mut world = with_dotfiles(binaries, shell);
        world.set("AI_AGENT", "claude-code_agent");
        world.set("CLAUDE_CODE_SESSION_ID", "bench");
        let setup = format!("source {}", world.write("tmp/snapshot", snapshot).display());
        let ways = |command: &str| {
            let (plain, routed) =
                (world.wrapped(&setup, command), format!("ct-use w && {command}"));
            let routed = world.wrapped(&setup, &routed);
            [&[shell, "-c", &plain][..], &["ct-route", &plain], &["ct-route", &routed]]
                .map(|words| into_file(&world, words))
        };
        let [bare, plain, routed] = &mut ways("true");
        compare(
            &format!("through `ct-route`, {shell}"),
            medians(201, [bare, plain, routed])?,
            report,
        )?;

        let [bare, plain, _] = &mut ways("yes 'a line of output' | head -c 1000000000");
        let [bare, plain] = medians(5, [bare, plain])?;
        report.compare(
            &format!("A plain call that prints 1 GB, {shell}"),
            plain,
            ("no prefix", bare),
            Target::AtMostTimes(1.05),
        )?;
    }
    Ok(())
}

/// As in Claude Code, the output goes to a new file.
fn into_file<'a>(world: &'a World, words: &[&str]) -> impl FnMut() -> Result<Duration> + use<'a> {
    let mut command = world.call(words);
    move || {
        let _ = fs::remove_file(world.path("tmp/output"));
        let output =
            fs::File::options().append(true).create(true).open(world.path("tmp/output"))?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        // What the last call left to the window and to tmux is over by then, as between real calls.
        std::thread::sleep(Duration::from_millis(5));
        let start = Instant::now();
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(start.elapsed())
    }
}

fn compare(way: &str, [bare, plain, routed]: [Duration; 3], report: &mut Report) -> Result<()> {
    report.compare(
        &format!("A plain call {way}"),
        plain,
        ("no prefix", bare),
        Target::AtMostMsMore(1.5),
    )?;
    report.compare(
        &format!("A routed call {way}"),
        routed,
        ("no prefix", bare),
        Target::AtMostMsMore(4.0),
    )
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
        // Driven as an editor does, it counts as attended.
        world.set("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
        let mut claude = world.call(&[
            "claude",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
        ]);
        let prompt = json!({"type": "user", "message": {"role": "user", "content": "go"}});
        let claude = claude
            .args(["--verbose", "--permission-mode", "default"])
            .start_with(format!("{prompt}\n").as_bytes());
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
