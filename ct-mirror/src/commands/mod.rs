//! The `ct-mirror` command.

mod args;
mod conversation;
mod pending;
mod report;
mod watch;

pub use args::Args;

use anyhow::{Context, Result, bail, ensure};
use args::{Answer, Command};
use base::{Exit, OrExit};
use claude::Caller;
use claude::permission_request::Decision;
use claude::sessions::{Found, Session, Sessions};
use config::paths::ServerState;
use sessions::driver::{self, Action};
use sessions::permission::{Request, Route, answer, hook};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

/// Room for the longest prompt in any script.
const LONGEST_STDIN: usize = 4 << 20;

pub fn run(Args { command }: Args, out: &mut dyn Write) -> Result<ExitCode> {
    if matches!(command, Command::Bridge { .. } | Command::Hook { .. } | Command::Channel) {
        base::log::start(ServerState::beside(tmux::Server::users().socket()).log(), "ct-mirror");
    }
    match command {
        Command::List { json } => report::list(&Sessions::users()?, json, out),
        Command::Pending { json } => pending::run(&Sessions::users()?, json, out),
        Command::Path { session } => path(&session, out),
        Command::Controls { session, json } => report::controls(&live(&session)?, json, out),
        Command::Events { file } => watch::events(file, out),
        Command::Watch(args) => watch::session(args, out),
        Command::Prompt { session, text, wait } => {
            let text = match &*text {
                "-" => base::text::read_stdin(LONGEST_STDIN)?,
                _ => text,
            };
            act(out, &session, Action::Prompt { text: &text, patience: wait.timeout })
        }
        Command::Verdict { session, request, answer, message, wait } => {
            Caller::require_person("verdicts")?;
            let decide = &|request: &Request| decide(request, answer, message.as_deref());
            let action = Action::Verdict { request_id: &request, decide, patience: wait.timeout };
            act(out, &session, action)
        }
        Command::Interrupt { session } => act(out, &session, Action::Interrupt),
        Command::Mode { session, mode } => act(out, &session, Action::Mode(&mode)),
        Command::Model { session, model } => act(out, &session, Action::Model(&model)),
        Command::Slash { session, words } => act(out, &session, Action::Command(&words.join(" "))),
        Command::Attach { session } => act(out, &session, Action::Attach),
        Command::Resume { session } => resume(&session, out),
        Command::Channel => sessions::channel::run(&Sessions::users()?).or_exit(Exit::Failed),
        Command::Bridge { interactive } => crate::bridge::run(interactive).or_exit(Exit::Failed),
        // Exit 2 from a hook would deny the request.
        Command::Hook { .. } => hook::run(out).or_exit(Exit::Failed),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn act(out: &mut dyn Write, name: &str, action: Action) -> Result<()> {
    // All that a person may do here speaks for them, so any doubt counts against the caller.
    let caller = Caller::require_person("controls").unwrap_or(Caller::Agent);
    let report = driver::act(&live(name)?, caller, action)?;
    base::may_have_started(Exit::Failed);
    report.note.into_iter().for_each(base::note);
    if let Some(output) = report.output.filter(|output| !output.trim().is_empty()) {
        let size = plain::Size { columns: 200, rows: 50 };
        writeln!(out, "{}", plain::render(output.as_bytes(), size).trim_end())?;
    }
    Ok(())
}

fn live(name: &str) -> Result<Session> {
    match Sessions::users()?.find(name)? {
        Found::Live(session) => Ok(*session),
        Found::Ended { id, .. } => {
            bail!("session {id} has ended; `ct-mirror resume {id}` starts it again")
        }
    }
}

fn resume(name: &str, out: &mut dyn Write) -> Result<()> {
    let sessions = Sessions::users()?;
    match sessions.find(name)? {
        Found::Live(_) => act(out, name, Action::Resume),
        Found::Ended { id, transcript } => {
            Ok(writeln!(out, "{}", driver::resume(&sessions, &id, &transcript)?.id)?)
        }
    }
}

fn path(name: &str, out: &mut dyn Write) -> Result<()> {
    let path = match Sessions::users()?.find(name)? {
        Found::Ended { transcript, .. } => transcript,
        Found::Live(session) => session
            .transcript()
            .context("the session has no transcript yet; ask again after its first prompt")?,
    };
    out.write_all(path.as_os_str().as_bytes())?;
    Ok(writeln!(out)?)
}

fn decide(request: &Request, answer: Answer, message: Option<&str>) -> Result<Decision> {
    let questions = request.questions();
    let by_hook = request.route != Route::Channel;
    if answer == Answer::Allow && !questions.is_empty() {
        ensure!(by_hook, "a channel cannot carry a question's answer; answer in the terminal");
        return Ok(Decision::Answer(answer::all(&questions, message)?));
    }
    if message.is_some() && (answer != Answer::Deny || !by_hook) {
        base::note("this verdict cannot carry a message; send that with `ct-mirror prompt`");
    }
    Ok(match answer {
        Answer::Allow => Decision::Allow,
        Answer::Always => Decision::AllowAlways,
        Answer::Deny => Decision::Deny(message.filter(|text| !text.is_empty()).map(str::to_owned)),
    })
}
