//! The hooks by which the agent learns what it has not seen. What they print, it reads.

use crate::routed::own_names;
use claude::Caller;
use claude::hook_context::HookEvent;
use config::availability;
use std::time::{Duration, Instant};
use windows::protocol::{Request, State};
use windows::{Overview, SharedSession, WindowState};

/// A session's start waits no longer for windows' shells.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_WINDOWS: usize = 20;
const MOST_NAMES: usize = 12;

/// With no windows and nothing in the way, it is empty.
pub fn at_session_start() -> String {
    if let Some(obstacle) =
        std::env::current_dir().ok().and_then(|dir| availability::obstacle(&dir))
    {
        let (cause, advice) = (obstacle.cause(), obstacle.advice());
        return format!(
            "Shared terminals are not in use, as {cause}. Whatever their rule says, {advice}.\n"
        );
    }
    // An unattended run has windows of its own.
    let session = SharedSession::for_caller(Caller::Agent)
        .ok()
        .filter(|_| claude::environment::is_attended());
    let Some(session) = session.map(|it| it.until(Instant::now() + PATIENCE)) else {
        return String::new();
    };
    let is_ours = |window: &WindowState| {
        let is_projects =
            window.project.as_ref().is_some_and(|root| session.project.belongs_to(root));
        !window.service && (window.shared || is_projects)
    };
    let windows = Overview::once(&session).into_iter().filter(is_ours).take(MOST_WINDOWS);
    let lines: String = windows.map(|window| describe(&session, &window)).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("This project's windows, for `ct-use NAME &&`:\n{lines}")
    }
}

fn describe(session: &SharedSession, window: &WindowState) -> String {
    let command = window.status.last.as_ref().filter(|last| last.ended_ms.is_none());
    let state = match (&window.status.state, command) {
        (State::Idle, _) => "idle".to_owned(),
        (state, Some(command)) if !command.started_by.is_agent() => {
            format!("{}, the person's `{}`", state.name(), command.text)
        }
        (state, Some(command)) => format!("{} `{}`", state.name(), command.text),
        (state, None) => state.name().to_owned(),
    };
    let names = variable_names(session, window).unwrap_or_default();
    let mut shown = names[..names.len().min(MOST_NAMES)].join(" ");
    shown.extend((names.len() > MOST_NAMES).then_some(" …"));
    let variables =
        if names.is_empty() { String::new() } else { format!("; its own variables: {shown}") };
    format!("- {}: {state}{variables}\n", window.name)
}

/// An idle bash or zsh is asked, unseen. Any other window is as its last routed call found it.
fn variable_names(session: &SharedSession, state: &WindowState) -> Option<Vec<String>> {
    let mut window = session.by_id(&state.id)?;
    if state.status.state == State::Idle {
        let code = own_names::line_for(
            &std::env::current_exe().ok()?.with_file_name("ct-route"),
            window.folder(),
        );
        let _ = window.ask(&Request::Evaluate(code)).and_then(|link| link.expect_ok());
    }
    Some(own_names::read(window.folder()))
}

/// For any hook's input on stdin.
pub fn news() -> String {
    let event =
        std::io::read_to_string(std::io::stdin()).ok().and_then(|json| HookEvent::parse(&json));
    let told = event
        .filter(|event| !event.is_subagents())
        .and_then(|event| Some(event.adding(&runner::news::take()?)));
    told.unwrap_or_default()
}
