//! `pending`: shows every open request in full, and on a terminal asks for each verdict.

use super::args::PATIENCE;
use super::conversation::one_line;
use anyhow::Result;
use base::Exit;
use claude::Caller;
use claude::permission_request::Decision;
use claude::sessions::{Session, Sessions};
use inbox::{Entry, Feed, Source, visible};
use sessions::driver::{self, Action};
use sessions::permission::{Request, RequestKind, Route, Store, answer};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

pub fn run(sessions: &Sessions, json: bool, out: &mut dyn Write) -> Result<()> {
    Store::under(sessions.config()).sweep();
    let mut feed = Feed::new()?;
    let open = with_calls_known(&mut feed)?;
    let has_none = |one: &&Session| open.iter().all(|(asks, _)| asks.process != one.process);
    for session in feed.sessions().iter().filter(has_none) {
        if let Some(what) = &session.waiting_for {
            let (who, what) = (title(session), one_line(what));
            base::note(format_args!("{who} waits in its terminal ({what}), with no request here"));
        }
    }
    if json {
        return super::report::array(open.iter().map(|(_, request)| request.event()), out);
    }
    if open.is_empty() {
        base::note("no request is open");
        return Ok(());
    }
    let interactive = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && Caller::require_person("verdicts").inspect_err(|error| base::note(error)).is_ok();
    let mut failed = false;
    for (session, request) in &open {
        show(session, request, out)?;
        let asks = request.kind() == RequestKind::Question;
        if !request.is_answerable() || asks && request.route == Route::Channel {
            writeln!(out, "Answer it in the session's terminal.")?;
        } else if !interactive {
            let choices = match request.can_allow_always() {
                _ if asks => "allow ANSWER | deny",
                true => "allow|deny|always",
                false => "allow|deny",
            };
            writeln!(out, "ct-mirror verdict {} {} {choices}", session.process.pid, request.id)?;
        } else if let Some(decision) = ask(request, out)? {
            let decide = &|_: &Request| Ok(decision.clone());
            let action = Action::Verdict { request_id: &request.id, decide, patience: PATIENCE };
            match (driver::act(session, Caller::Person, action).map(drop), &decision) {
                (Ok(()), Decision::Allow | Decision::AllowAlways) => writeln!(out, "Allowed.")?,
                (Ok(()), Decision::Answer(_)) => writeln!(out, "Answered.")?,
                (Ok(()), Decision::Deny(_)) => writeln!(out, "Denied.")?,
                (Err(error), _) => {
                    failed = true;
                    base::report(&error);
                }
            }
        }
        writeln!(out)?;
    }
    out.flush()?;
    if failed { Err(Exit::Failed.because("not every verdict took effect")) } else { Ok(()) }
}

/// The inbox's requests, once the newest have their `tool_use_id`. That takes a moment.
fn with_calls_known(feed: &mut Feed) -> Result<Vec<(Session, Request)>> {
    let deadline = Instant::now() + Duration::from_secs(2);
    let request = |entry: Entry| match entry.source {
        Source::Request { session, request } => Some((*session, *request)),
        _ => None,
    };
    loop {
        let open = Vec::from_iter(feed.read_only_sessions().into_iter().filter_map(request));
        if open.iter().all(|(_, request)| !request.awaits_row) || Instant::now() >= deadline {
            return Ok(open);
        }
        feed.wait(&mut [], Some(deadline))?;
    }
}

fn title(session: &Session) -> String {
    one_line(session.name.as_deref().unwrap_or(&session.id))
}

fn show(session: &Session, request: &Request, out: &mut dyn Write) -> Result<()> {
    let agent = request.agent_id.as_ref().map(|id| format!(", subagent {id}")).unwrap_or_default();
    let place = one_line(&format!("{} in {}{agent}", session.id, session.cwd.display()));
    writeln!(out, "{} ({place})", title(session))?;
    writeln!(out, "{}, request {}, since {}", one_line(&request.name), request.id, request.raised)?;
    visible(&request.text()).lines().try_for_each(|line| writeln!(out, "    {line}"))?;
    for change in request.suggestions.iter().filter(|_| request.can_allow_always()) {
        writeln!(out, "Always would {}.", one_line(&change.describe()))?;
    }
    Ok(())
}

/// `None` leaves the request open.
fn ask(request: &Request, out: &mut dyn Write) -> Result<Option<Decision>> {
    let mut answers = Vec::new();
    for question in request.questions() {
        let number = if question.several { "numbers with commas" } else { "a number" };
        let asked = one_line(&question.question);
        loop {
            let hint = format!("{asked} [{number} or your own words; n declines, Enter skips]");
            match &*read_line(&hint, out)? {
                "" => return Ok(None),
                "n" => return Ok(Some(Decision::Deny(None))),
                "y" => continue,
                typed => answers.push(answer::one(&question, typed)?),
            }
            break;
        }
    }
    while answers.is_empty() {
        let always = if request.can_allow_always() { "; always" } else { "" };
        let typed = read_line(&format!("Allow? [y/n; n REASON{always}; Enter skips]"), out)?;
        let (word, reason) = typed.split_once(' ').map_or((&*typed, None), |(a, b)| (a, Some(b)));
        match (&*word.to_lowercase(), reason) {
            ("", _) => return Ok(None),
            ("y" | "yes", None) => return Ok(Some(Decision::Allow)),
            ("always", None) if request.can_allow_always() => {
                return Ok(Some(Decision::AllowAlways));
            }
            ("n" | "no", _) => return Ok(Some(Decision::Deny(reason.map(str::to_owned)))),
            _ => {}
        }
    }
    Ok(Some(Decision::Answer(answers)))
}

fn read_line(prompt: &str, out: &mut dyn Write) -> Result<String> {
    write!(out, "{prompt} ")?;
    out.flush()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(line.trim().to_owned())
}
