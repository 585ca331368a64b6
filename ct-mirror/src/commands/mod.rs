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
use claude::permission_request::{Decision, questions};
use claude::sessions::{Found, Session, Sessions};
use sessions::driver::{self, Action};
use sessions::permission::{Request, Route, answer, hook};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

/// Room for the longest prompt in any script.
const LONGEST_STDIN: usize = 4 << 20;

pub fn run(Args { command }: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let act = |name: &str, action| driver::act(&live(name)?, action);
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
            driver::act(&live(&session)?, Action::Prompt { text: &text, patience: wait.timeout })
        }
        Command::Verdict { session, request, answer, message, wait } => {
            sessions::permission::require_person(&Sessions::users()?, "verdicts")?;
            let decide = &|request: &Request| decide(request, answer, message.as_deref());
            let action = Action::Verdict { request_id: &request, decide, patience: wait.timeout };
            driver::act(&live(&session)?, action)
        }
        Command::Interrupt { session } => act(&session, Action::Interrupt),
        Command::Mode { session, mode } => act(&session, Action::Mode(&mode)),
        Command::Model { session, model } => act(&session, Action::Model(&model)),
        Command::Slash { session, words } => act(&session, Action::Command(&words.join(" "))),
        Command::Attach { session } => act(&session, Action::Attach),
        Command::Resume { session } => resume(&session, out),
        Command::Channel => sessions::channel::run(&Sessions::users()?).or_exit(Exit::Failed),
        Command::Bridge { interactive } => crate::bridge::run(interactive).or_exit(Exit::Failed),
        // Exit 2 from a hook would deny the request.
        Command::Hook { .. } => hook::run(out).or_exit(Exit::Failed),
    }?;
    Ok(ExitCode::SUCCESS)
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
        Found::Live(session) => driver::act(&session, Action::Resume),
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
    let questions = questions(&request.name, &request.input);
    let by_hook = request.route == Route::Hook;
    if answer == Answer::Allow && !questions.is_empty() {
        ensure!(by_hook, "a channel cannot carry a question's answer; answer in the terminal");
        return Ok(Decision::Answer(answer::all(&questions, message)?));
    }
    if message.is_some() && (answer == Answer::Allow || !by_hook) {
        base::note("this verdict cannot carry a message; send that with `ct-mirror prompt`");
    }
    Ok(match answer {
        Answer::Allow => Decision::Allow,
        Answer::Deny => Decision::Deny(message.filter(|text| !text.is_empty()).map(str::to_owned)),
    })
}
