//! The inbox as lines, for a pipe.

use anyhow::Result;
use inbox::{Feed, Item};
use rustix::event::{PollFd, PollFlags};
use serde::Serialize;
use std::collections::HashSet;
use std::io::{self, Write};
use std::time::SystemTime;

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    item: &'a Item,
    /// Only under `--follow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<bool>,
}

pub fn once(json: bool, out: &mut dyn Write) -> Result<()> {
    inbox::read()?.iter().try_for_each(|entry| print(&entry.item, None, json, out))
}

pub fn follow(json: bool, out: &mut dyn Write) -> Result<()> {
    follow::allow_many_files();
    let (mut feed, mut before, stdout) = (Feed::new()?, Vec::<Item>::new(), io::stdout());
    loop {
        let now: Vec<_> = feed.read().into_iter().map(|entry| entry.item).collect();
        for (items, others, is_open) in [(&before, &now, false), (&now, &before, true)] {
            let others = HashSet::<_>::from_iter(others.iter().map(|other| &other.id));
            let is_change = |item: &&Item| !others.contains(&item.id);
            items
                .iter()
                .filter(is_change)
                .try_for_each(|it| print(it, Some(is_open), json, out))?;
        }
        out.flush()?;
        before = now;
        // A pipe whose reader has left is ready, as an error, even if nothing is asked of it.
        let mut reader = [PollFd::new(&stdout, PollFlags::empty())];
        feed.wait(&mut reader, None)?;
        if !reader[0].revents().is_empty() {
            return Ok(());
        }
    }
}

fn print(item: &Item, open: Option<bool>, json: bool, out: &mut dyn Write) -> Result<()> {
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&Line { item, open })?)?);
    }
    let sign = open.map_or("", |open| if open { "+ " } else { "- " });
    let (kind, age) = (item.kind.name(), age(item.since));
    Ok(writeln!(out, "{sign}{kind:10} {age:>3} {}: {}", place(item), item.summary)?)
}

/// `api`, or `web@api` for a window.
pub fn place(item: &Item) -> String {
    let project = item.project.as_deref().map(waiting::project_name);
    let parts: Vec<_> = item.window.as_deref().into_iter().chain(project).collect();
    base::text::harmless(&parts.join("@")).replace(['\n', '\t'], " ")
}

/// At most three columns, up to 99 days.
pub fn age(since: SystemTime) -> String {
    match since.elapsed().unwrap_or_default().as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
