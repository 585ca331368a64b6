//! Runs the user's own `[notify] command`, with the item as one line of JSON on its stdin.

use crate::Item;
use anyhow::{Context, Result};
use config::paths::UserState;
use serde::Serialize;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

#[derive(Serialize)]
struct Notification {
    #[serde(flatten)]
    item: Item,
    /// The item's page in the console, while that runs.
    link: Option<String>,
}

pub fn run(settings: &config::Notify, item: &Item) -> Result<()> {
    let Some(command) = &settings.command else { return Ok(()) };
    let mut words = shell_words::split(command.get_ref())?.into_iter().map(with_home);
    let Some(program) = words.next() else { return Ok(()) };
    let mut item = item.clone();
    // The program may well send this to another machine.
    item.summary =
        item.labelled(if settings.details { &item.summary } else { item.kind.in_words() });
    let link = console_url().map(|url| format!("{}/#/inbox/{}", url.trim(), item.id));
    let line = serde_json::to_string(&Notification { item, link })? + "\n";
    let stdin = crate::start_aside(Command::new(&program).args(words), Stdio::piped())
        .with_context(|| program.display().to_string())?;
    // The line is far smaller than a pipe, so this never waits.
    Ok(stdin.context("it has no stdin")?.write_all(line.as_bytes())?)
}

/// For `doctor`: whether the `[notify]` table's command could be started.
pub fn check_command(config: &config::Config) -> Result<()> {
    let Some(command) = &config.settings.notify.command else { return Ok(()) };
    let words = shell_words::split(command.get_ref()).map_err(|why| config.reject(command, why))?;
    match words.into_iter().next().map(with_home) {
        Some(program) if base::program::find(&program).is_none() => {
            Err(config.reject(command, format_args!("there is no program {}", program.display())))
        }
        _ => Ok(()),
    }
}

/// No shell reads the command, but people write `~/bin/notify`.
fn with_home(word: String) -> OsString {
    let expanded = word.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    expanded.map_or(word.into(), Into::into)
}

fn console_url() -> Option<String> {
    std::fs::read_to_string(UserState::from_env().ok()?.console().join("url")).ok()
}
