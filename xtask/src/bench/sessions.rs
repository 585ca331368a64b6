//! ct-mirror's verbs on a real Claude Code, alone and among 99 stand-ins for other sessions.

use super::held::interactive;
use super::measure::{Report, Target, medians, time};
use anyhow::{Context, Result, ensure};
use base::process::Process;
use claude::sessions::{Session, Sessions, Status};
use serde_json::json;
use std::cell::Cell;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};
use testkit::{Model, PATIENCE, Reply, Request, Run, Running, World};

const QUICK_ROUNDS: usize = 101;
const ROUNDS: usize = 5;

struct Stage<'a> {
    world: &'a World,
    id: String,
    among: &'a str,
    /// Claude Code drops a prompt that repeats the last.
    prompts: Cell<u32>,
}

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let model = Model::answering(reply);
    command_with_the_mod(binaries, &model, report)?;
    for (others, among) in [(0, "1 session"), (99, "100 sessions")] {
        let mut world = World::with_binaries(binaries);
        world.use_claude(&model);
        let hook = json!({"type": "command", "command": "ct-mirror", "args": ["hook"]});
        let settings = json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}});
        world.write("home/.claude/settings.json", settings.to_string());
        let _others: Vec<_> = (0..others).map(|_| stand_in(&world)).collect();
        let id = claude::print::uuid();
        world.run(&["claude-tmux", "--keep", "--ask", "--session-id", &id, "ping"]).ok();
        let stage = Stage { world: &world, id, among, prompts: Cell::new(0) };
        stage.reading(report)?;
        stage.answering(report)?;
        stage.steering(report)?;
        stage.commanding(report)?;
        stage.restarting(report)?;
    }
    Ok(())
}

/// The mod takes a command without any typing.
fn command_with_the_mod(binaries: &Path, model: &Model, report: &mut Report) -> Result<()> {
    let (mut world, id) = (World::with_binaries(binaries), claude::print::uuid());
    world.use_claude(model);
    world.run(&["claude-term", "install"]).ok();
    world.run(&["claude-tmux", "--keep", "--ask", "--session-id", &id, "ping"]).ok();
    Stage { world: &world, id, among: "with the mod", prompts: Cell::new(0) }.commanding(report)
}

/// A prompt's last word may have the model ask for permission, or hang.
fn reply(request: &Request) -> Reply {
    let prompt = request.prompts().pop().unwrap_or_default();
    let is_done = request.0["messages"]
        .to_string()
        .contains(&format!("touch {}", request.turn().wrapping_sub(1)));
    if prompt.ends_with("hang") {
        std::thread::sleep(PATIENCE);
    }
    match prompt.ends_with("ask") && !is_done {
        true => Reply::bash(&format!("touch {}", request.turn())),
        false => Reply::text("pong"),
    }
}

/// A `sleep` with a session's status file and an empty transcript, in a project of its own.
pub fn stand_in(world: &World) -> (Running, std::path::PathBuf) {
    let (sleeper, id) = (world.call(&["sleep", "3600"]).start(), claude::print::uuid());
    let Process { pid, started } = Process::with_pid(sleeper.pid());
    let status = json!({"pid": pid, "sessionId": id, "cwd": format!("/{pid}"), "procStart": started,
        "kind": "interactive", "name": format!("other-{pid}"), "status": "idle"});
    world.write(&format!("home/.claude/sessions/{pid}.json"), status.to_string());
    (sleeper, world.write(&format!("home/.claude/projects/-{pid}/{id}.jsonl"), ""))
}

/// How long it takes from `start` until `done`.
fn until(start: Instant, mut done: impl FnMut() -> bool) -> Result<Duration> {
    while !done() {
        ensure!(start.elapsed() < PATIENCE, "the session did not get there");
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(start.elapsed())
}

impl Stage<'_> {
    fn reading(&self, report: &mut Report) -> Result<()> {
        let files: Vec<_> = self.sessions().live().into_iter().map(|one| one.status_file).collect();
        let mut cat = || time(self.world.command("cat").args(&files));
        for words in
            [&["list"][..], &["pending", "--json"], &["path", &self.id], &["controls", &self.id]]
        {
            let mut ours = || time(self.world.command("ct-mirror").args(words));
            let [ours, cat] = medians(QUICK_ROUNDS, [&mut ours, &mut cat])?;
            self.row(report, words[0], ours, ("cat of the status files", cat))?;
        }
        let timed = |words: &[&str]| time(&mut self.world.call(words));
        let [ours, theirs] = medians(
            ROUNDS,
            [&mut || timed(&["ct-mirror", "list", "--json"]), &mut || {
                timed(&["claude", "agents", "--json"])
            }],
        )?;
        let measure = format!("`ct-mirror list --json`, {}", self.among);
        report.compare(&measure, ours, ("claude agents", theirs), Target::TimesFaster(2.0))
    }

    fn answering(&self, report: &mut Report) -> Result<()> {
        let mut hook = Vec::new();
        let mut verdict = || {
            self.prompt("ask", false)?;
            let request = testkit::eventually(|| {
                let open = self.world.run(&["ct-mirror", "pending", "--json"]).json();
                open[0]["request_id"].as_str().map(str::to_owned).ok_or(open.to_string())
            });
            hook.push(self.time_of_hook(&request)?);
            self.mirror("verdict", &[&request, "allow"])
        };
        let mut post = || {
            let (session, text) = (self.idle()?, self.text());
            let transcript = session.transcript().context("no transcript")?;
            let (start, inbox) = (Instant::now(), session.inbox.context("no inbox")?);
            let mut rows = File::open(transcript)?;
            std::io::Seek::seek(&mut rows, std::io::SeekFrom::End(0))?;
            claude::inbox::post(&inbox, &text, claude::inbox::Timing::AfterRunningTool, PATIENCE)?;
            until(start, || std::io::read_to_string(&rows).is_ok_and(|new| new.contains(&text)))
        };
        let input = self.world.write("tmp/request", r#"{"tool_name":"Bash"}"#);
        let mut unattended = self.world.call(&["ct-mirror", "hook"]);
        unattended.env(claude::environment::UNATTENDED, "1");
        let [unattended, bash] = medians(
            QUICK_ROUNDS,
            [&mut || time(unattended.stdin(File::open(&input)?)), &mut || {
                time(&mut self.world.call(&["bash", "-c", "true"]))
            }],
        )?;
        let [posted, typed, verdict, post] = medians(
            ROUNDS,
            [
                &mut || self.prompt("now", true),
                &mut || self.prompt("now", false),
                &mut verdict,
                &mut post,
            ],
        )?;
        for (verb, ours) in
            [("prompt` to the inbox", posted), ("prompt` typed", typed), ("verdict`", verdict)]
        {
            let measure = format!("`ct-mirror {verb}, {}", self.among);
            report.compare(&measure, ours, ("a bare post, until its row", post), Target::None)?;
        }
        hook.sort();
        for (case, ours) in
            [("unattended", unattended), ("CPU time until it waits", hook[ROUNDS / 2])]
        {
            let measure = format!("The permission hook, {case}, {}", self.among);
            report.compare(&measure, ours, ("bash -c true", bash), Target::None)?;
        }
        Ok(())
    }

    fn steering(&self, report: &mut Report) -> Result<()> {
        let tmux = self.tmux()?;
        let busy = || {
            let session = self.prompt("hang", false).and_then(|_| self.session())?;
            let is_busy = || session.refreshed().is_some_and(|now| now.status == Status::Busy);
            until(Instant::now(), is_busy).map(|_| Instant::now())
        };
        let [ours, key] = medians(
            ROUNDS,
            [&mut || busy().and_then(|_| self.mirror("interrupt", &[])), &mut || {
                let (session, start) = (self.session()?, busy()?);
                tmux(&["send-keys", "Escape"]);
                until(start, || session.refreshed().is_some_and(|now| now.status == Status::Idle))
            }],
        )?;
        self.row(report, "interrupt", ours, ("Escape, until idle", key))
    }

    fn commanding(&self, report: &mut Report) -> Result<()> {
        let tmux = self.tmux()?;
        let mut key = || {
            let start = Instant::now();
            tmux(&["send-keys", "BTab"]);
            let took = until(start, || tmux(&["capture-pane", "-p"]).contains("plan mode on"));
            self.mirror("mode", &["manual"]).and(took)
        };
        let [mode, key, command] = medians(
            ROUNDS,
            [
                &mut || self.idle().and_then(|_| self.mirror("mode", &["acceptEdits"])),
                &mut key,
                &mut || self.mirror("command", &["/rename", &self.text()]),
            ],
        )?;
        self.row(report, "mode", mode, ("a key, until it shows", key))?;
        self.row(report, "command", command, ("a key, until it shows", key))
    }

    fn restarting(&self, report: &mut Report) -> Result<()> {
        let end = || {
            let keeper = self.idle()?.process.ancestors().next().context("no keeper")?;
            self.world.run(&["sh", "-c", "kill $0", &keeper.pid.to_string()]).ok();
            until(Instant::now(), || !keeper.is_alive())
        };
        let [model, resume, start] = medians(
            ROUNDS,
            [
                &mut || self.idle().and_then(|_| self.mirror("model", &["sonnet"])),
                &mut || end().and_then(|_| self.mirror("resume", &[])),
                &mut || interactive(self.world),
            ],
        )?;
        self.row(report, "model", model, ("interactive Claude Code", start))?;
        self.row(report, "resume", resume, ("interactive Claude Code", start))?;
        end().map(drop)
    }

    fn row(
        &self,
        report: &mut Report,
        verb: &str,
        ours: Duration,
        floor: (&str, Duration),
    ) -> Result<()> {
        report.compare(&format!("`ct-mirror {verb}`, {}", self.among), ours, floor, Target::None)
    }

    /// Runs tmux on the held session's server.
    fn tmux(&self) -> Result<impl Fn(&[&str]) -> String> {
        let held = fs::read_dir(self.world.path("home/.claude/claude-term/held"))?.next();
        let socket = held.context("nothing is held")??.path().join("server").read_link()?;
        Ok(move |words: &[&str]| {
            self.world.command("tmux").arg("-S").arg(&socket).args(words).run().ok()
        })
    }

    fn mirror(&self, verb: &str, words: &[&str]) -> Result<Duration> {
        time(self.world.call(&["ct-mirror", verb, &self.id]).args(words))
    }

    /// An agent's prompt goes to the inbox, as every prompt to a mirrored session does.
    fn prompt(&self, last_word: &str, as_agent: bool) -> Result<Duration> {
        self.idle()?;
        let text = format!("{} {last_word}", self.text());
        let mut prompt = self.world.call(&["ct-mirror", "prompt", &self.id, &text]);
        time(prompt.envs(as_agent.then_some(("CLAUDE_TERM", "1"))))
    }

    fn text(&self) -> String {
        format!("ping-{}", self.prompts.replace(self.prompts.get() + 1))
    }

    /// What the scheduler has counted for the hook that waits on a request.
    fn time_of_hook(&self, request: &str) -> Result<Duration> {
        let file = format!(
            "home/.claude/claude-term/mirror/{}-{request}.json",
            self.session()?.process.pid
        );
        let request: serde_json::Value = serde_json::from_str(&self.world.read(&file))?;
        let counts = self.world.read(&format!("/proc/{}/schedstat", request["server"]["pid"]));
        Ok(Duration::from_nanos(counts.split(' ').next().unwrap_or_default().parse().unwrap_or(0)))
    }

    fn sessions(&self) -> Sessions {
        Sessions::under(self.world.path("home/.claude"))
    }

    fn session(&self) -> Result<Session> {
        self.sessions()
            .live()
            .into_iter()
            .find(|one| one.id == self.id)
            .context("the session is gone")
    }

    /// Waits until the session is idle, and its last rows are written.
    fn idle(&self) -> Result<Session> {
        let session = self.session()?;
        // The status may change only a while after a prompt or command was taken.
        let is_idle =
            |now: Session| now.status == Status::Idle && now.status_since >= now.prompted_at;
        until(Instant::now(), || session.refreshed().is_some_and(is_idle))?;
        std::thread::sleep(Duration::from_millis(150));
        Ok(session)
    }
}
