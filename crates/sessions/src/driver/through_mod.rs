//! The controls that the mod gives, whoever has the session's terminal. They press no key, so a
//! half-typed prompt stays as it is.

use super::Report;
use anyhow::{Context, Result};
use base::Exit;
use bridge::{Bridge, Event, Events};
use claude::interactive::prompt;
use claude::session_settings::SessionSettings;
use claude::sessions::{Session, Status};
use follow::Watcher;
use rustix::event::{PollFd, PollFlags};
use std::time::{Duration, Instant, SystemTime};

/// A new session says that it is idle before it has loaded the mod.
const MOD_LOADS: Duration = Duration::from_secs(8);
/// A refusal comes at once. After this long, a busy session has queued the request.
const QUEUED: Duration = Duration::from_millis(400);
/// A command that runs for longer is left to it.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

/// `None` if the session has no mod, or no terminal.
pub fn connect(session: &Session) -> Option<Bridge> {
    let (config, pid) = (&session.config, session.process.pid);
    let started = SystemTime::UNIX_EPOCH + Duration::from_millis(session.started_at.unwrap_or(0));
    let left = (started + MOD_LOADS).duration_since(SystemTime::now()).unwrap_or_default();
    let (deadline, mut watcher) = (Instant::now() + left.min(MOD_LOADS), Watcher::default());
    loop {
        if let Some(mut bridge) = Bridge::connect(config, pid) {
            return bridge.can_steer().then_some(bridge);
        }
        let may_come = Instant::now() < deadline
            && bridge::is_installed(config)
            && SessionSettings::of(session).hooks_off().is_none();
        may_come.then_some(())?;
        watcher.watch(&Bridge::socket(config, pid));
        // The socket's file appears just before it takes connections.
        watcher.wait(&mut [], Some(Instant::now() + Duration::from_millis(50))).ok()?;
    }
}

/// Claude Code takes no text from a mod that looks like a command.
pub fn takes_prompt(text: &str) -> bool {
    !text.trim_start().starts_with('/')
}

/// Waits until the session has taken or queued the prompt that `events` follow.
pub fn confirm_prompt(session: &Session, mut events: Events, patience: Duration) -> Result<Report> {
    let is_idle = session.status.is_idle();
    let deadline = Instant::now() + if is_idle { patience } else { QUEUED };
    loop {
        match events.next(Some(deadline))? {
            Some(Event::Accepted) if is_idle => return Ok(Report::default()),
            Some(Event::Refused { reason }) => return Err(turned_down("prompt", &reason)),
            None if is_idle && session.refreshed().is_some_and(|now| now.status.is_idle()) => {
                return Err(Exit::OutOfTime.because(
                    "the prompt was sent, but the session has not taken it; look before you send \
                     it again",
                ));
            }
            Some(Event::Accepted) | None => {
                return Ok(Report::noting("the session is busy and has queued the prompt"));
            }
            Some(_) => {}
        }
    }
}

pub fn interrupt(mut bridge: Bridge) -> Result<Report> {
    Ok(if bridge.interrupt()? { Report::default() } else { Report::noting("no turn was running") })
}

/// Returns once the command is done, has opened a dialog or has started a turn.
pub fn command(session: &Session, bridge: Bridge, line: &str) -> Result<Report> {
    let name = prompt::command(line)
        .context("a command starts with /NAME; use `ct-mirror prompt` for text")?;
    let args = line.split_once(name).map_or("", |(_, args)| args.trim());
    let (mut events, mut watcher) = (bridge.command(name, args)?, None::<Watcher>);
    let is_idle = session.status.is_idle();
    let deadline = Instant::now() + if is_idle { COMMAND_PATIENCE } else { QUEUED };
    // Most commands are done before a watch on the status would pay.
    let mut look_at = Instant::now() + Duration::from_millis(100);
    loop {
        match events.next(Some(look_at)) {
            Ok(Some(Event::CommandDone { output })) => return Ok(Report { output, note: None }),
            Ok(Some(Event::TurnStarted(_))) if is_idle => return Ok(Report::default()),
            Ok(Some(Event::Refused { reason })) if claude::mods::is_unknown_command(&reason) => {
                let message = format!("the session has no command /{name}; try /help");
                return Err(Exit::Failed.because(message));
            }
            Ok(Some(Event::Refused { reason })) => return Err(turned_down("command", &reason)),
            Ok(Some(_)) => continue,
            Ok(None) => {}
            // /exit and /reload-plugins end the bridge before it can say so.
            Err(_) => return Ok(Report::default()),
        }
        if is_idle && session.refreshed().is_some_and(|now| now.status == Status::Waiting) {
            let note = format!("/{name} opened a dialog; answer it in the session's terminal");
            return Ok(Report::noting(note));
        }
        if Instant::now() >= deadline {
            return Ok(Report::noting(match is_idle {
                true => format!("/{name} is still running"),
                false => format!("the session is busy, and runs /{name} once it is idle"),
            }));
        }
        let watcher = watcher.get_or_insert_default();
        watcher.watch(&session.status_file);
        watcher.wait(&mut [PollFd::new(&events, PollFlags::IN)], Some(deadline))?;
        look_at = Instant::now();
    }
}

fn turned_down(what: &str, reason: &str) -> anyhow::Error {
    let reason = base::text::harmless(reason);
    Exit::Failed.because(format!("the session turned the {what} down: {reason}"))
}
