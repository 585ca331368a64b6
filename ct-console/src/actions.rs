//! What the person does from a page, passed to the session's one driver or to the inbox.

use crate::images;
use crate::protocol::{Action, Answer, Done, SessionId};
use crate::server::Console;
use crate::views::find_session;
use anyhow::{Context, Result, bail};
use claude::permission_request::Decision;
use claude::sessions::Found;
use sessions::driver;
use std::time::Duration;

/// How long a session gets to show that it has taken a prompt.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn perform(console: &Console, action: Action) -> Result<Done> {
    match action {
        Action::Answer { item, answer } => {
            let entry = inbox::read()?.into_iter().find(|entry| entry.item.id == item);
            let entry = entry.context("that was answered elsewhere, or is over")?;
            if let Answer::AllowKeys(offer) = &answer {
                inbox::allow_keys(&offer.window, Some(offer.run), console.caller)?;
            }
            inbox::act(&entry, answer.into(), console.caller).map(|()| Done::default())
        }
        Action::Prompt { session, text, images } => {
            let text = with_images(console, text, &images)?;
            let action = match is_slash_command(&text) {
                true => driver::Action::Command(text.trim_end()),
                false => driver::Action::Prompt { text: &text, patience: PATIENCE },
            };
            steer(console, &session, action)
        }
        Action::Interrupt(session) => steer(console, &session, driver::Action::Interrupt),
        Action::Mode { session, mode } => steer(console, &session, driver::Action::Mode(&mode)),
        Action::Model { session, model } => steer(console, &session, driver::Action::Model(&model)),
        Action::Resume(session) => match find_session(console, &session)? {
            Found::Live(_) => steer(console, &session, driver::Action::Resume),
            Found::Ended { id, transcript } => {
                let asking = driver::resume_asking(&console.sessions, &id, &transcript)?;
                let launch =
                    asking.map(|(held, claim)| console.sources.launches.add(held, Some(claim)));
                Ok(Done { launch: launch.transpose()?, note: None })
            }
        },
        Action::Start { folder } => {
            let held = driver::start(&console.sources.folders.path_of(&folder)?)?;
            Ok(Done { launch: Some(console.sources.launches.add(held, None)?), note: None })
        }
        Action::Revoke(device) => console.revoke(&device).map(|()| Done::default()),
    }
}

fn steer(console: &Console, id: &SessionId, action: driver::Action) -> Result<Done> {
    let Found::Live(session) = find_session(console, id)? else {
        bail!("the session has ended; resume it first")
    };
    Ok(Done { launch: None, note: driver::act(&session, console.caller, action)?.note })
}

/// `/compact now` is one, and `/tmp is full` is not.
fn is_slash_command(text: &str) -> bool {
    let name = text.strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
    name.is_some_and(|name| {
        !name.contains(['/', '.']) && !std::path::Path::new("/").join(name).exists()
    })
}

/// Claude Code attaches a file that a typed prompt mentions. Otherwise the model reads it.
fn with_images(console: &Console, mut text: String, ids: &[String]) -> Result<String> {
    for id in ids {
        text += &format!("\nAttached image: @\"{}\"", images::find(&console.folder, id)?.display());
    }
    Ok(if ids.is_empty() { text } else { text.trim_start().to_owned() })
}

impl From<Answer> for inbox::Action {
    fn from(answer: Answer) -> inbox::Action {
        match answer {
            Answer::Allow | Answer::AllowKeys(_) => inbox::Action::Decide(Decision::Allow),
            Answer::AllowAlways => inbox::Action::Decide(Decision::AllowAlways),
            Answer::Deny(reason) => inbox::Action::Decide(Decision::Deny(reason)),
            Answer::Choices(answers) => inbox::Action::Decide(Decision::Answer(answers)),
            Answer::Approve => inbox::Action::Approve,
            Answer::Decline => inbox::Action::Decline,
            Answer::Dismiss => inbox::Action::Dismiss,
        }
    }
}
