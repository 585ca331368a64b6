//! `ct-log`: shows the journal of commands. It never changes a record.
//!
//! The `journal` crate reads the records. This one turns the options into a filter, and prints
//! them: as JSON lines, or as the rows of `text`.

#[doc(hidden)]
pub mod since;
mod text;

use anyhow::{Context, Result, bail};
use claude::sessions::{Found, Sessions};
use journal::{Filter, Id, Journal, Record};
use rustix::event::{PollFd, PollFlags};
use std::collections::HashSet;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::SystemTime;
use text::Layout;

const DEFAULT_COUNT: usize = 20;

const EXAMPLES: &str = "\
Examples:
  ct-log
  ct-log --failed --since 2h
  ct-log -f --window web
  ct-log show mxq1k2f80a3
  ct-log --all --json | jq -r .command";

/// Show the commands that were run in this project, oldest first
#[derive(clap::Parser)]
#[command(name = "ct-log", version, after_help = EXAMPLES, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// Show the last N [default: 20, or all with --since]
    #[arg(short = 'n', value_name = "N")]
    count: Option<usize>,
    /// Keep printing commands as they start and end
    #[arg(short, long)]
    follow: bool,
    /// Every project's
    #[arg(long)]
    all: bool,
    /// Only those that did not exit 0
    #[arg(long)]
    failed: bool,
    /// Only this session's, by id, name or pid
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only this window's
    #[arg(long, value_name = "NAME")]
    window: Option<String>,
    /// Only since then: 10m, 2h, 3d, today, 14:30, 2027-01-31
    #[arg(long, value_name = "WHEN", value_parser = since::parse)]
    since: Option<SystemTime>,
    /// One JSON object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Show one command, with the end of its output
    Show {
        /// As the list prints it
        id: Id,
    },
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let journal = Journal::from_env()?;
    if !journal.is_enabled() {
        // With no writer, nobody else removes old records.
        journal.sweep();
        base::note("the journal is off; set `enabled = true` under [journal] in config.toml");
    }
    match args.verb {
        Some(Verb::Show { id }) => show(&journal, id, args.json, out)?,
        None => list(&journal, &args, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn show(journal: &Journal, id: Id, json: bool, out: &mut dyn Write) -> Result<()> {
    #[derive(serde::Serialize)]
    struct WithOutput<'a> {
        #[serde(flatten)]
        record: &'a Record,
        output: &'a str,
    }
    let record = journal.find(id);
    let record =
        record.with_context(|| format!("no record {id} is kept; `ct-log --all` lists them"))?;
    if json {
        return write_json(&WithOutput { record: &record, output: &record.output }, out);
    }
    Ok(text::write_whole(&record, out)?)
}

fn list(journal: &Journal, args: &Args, out: &mut dyn Write) -> Result<()> {
    if args.all {
        follow::allow_many_files();
    }
    let filter = filter(journal, args)?;
    let layout = Layout::of_stdout(args.all);
    let print = |record: &Record, out: &mut dyn Write| match args.json {
        true => write_json(record, out),
        false => Ok(layout.write_row(record, out)?),
    };
    let follower = args.follow.then(|| journal.follow_only(filter.clone()));
    let count = args.count.unwrap_or(if args.since.is_some() { usize::MAX } else { DEFAULT_COUNT });
    let without_output = |mut record: Record| {
        record.output = String::new();
        record
    };
    let history = Vec::from_iter(journal.newest_first(&filter).take(count).map(without_output));
    history.iter().rev().try_for_each(|record| print(record, out))?;
    let Some(mut follower) = follower else {
        if history.is_empty() && count > 0 && !args.all && layout.is_terminal() {
            base::note("no such commands in this project; `ct-log --all` shows every project's");
        }
        return Ok(());
    };

    history.iter().for_each(|record| follower.track(record));
    // What came while the history was read is in both.
    let printed: HashSet<_> = history.iter().map(|record| (record.id, record.state)).collect();
    let is_new = |record: &&Record| {
        [record.state, journal::State::Ended].iter().all(|&it| !printed.contains(&(record.id, it)))
    };
    let stdout = io::stdout();
    loop {
        follower.read().iter().filter(is_new).try_for_each(|record| print(record, out))?;
        out.flush()?;
        // A pipe whose reader has left is ready, as an error, even if nothing is asked of it.
        let mut reader = [PollFd::new(&stdout, PollFlags::empty())];
        follower.sleep(&mut reader, None)?;
        if !reader[0].revents().is_empty() {
            return Ok(());
        }
    }
}

fn filter(journal: &Journal, args: &Args) -> Result<Filter> {
    let project = || {
        let here =
            std::env::current_dir().context("this folder is gone; go to another, or add --all");
        here.map(|here| journal.project_of(&here).to_owned())
    };
    if let Some((name, _)) = args.window.as_ref().and_then(|window| window.split_once('@')) {
        bail!("--window takes a bare name; for another project's, try `--all --window {name}`");
    }
    Ok(Filter {
        project: (!args.all).then(project).transpose()?,
        session: args.session.as_deref().map(session_id),
        window: args.window.clone(),
        since: args.since,
        failed: args.failed,
    })
}

/// A name or pid is that of a running session. Anything else is how an id begins.
fn session_id(wanted: &str) -> String {
    match Sessions::users().and_then(|sessions| sessions.find(wanted)) {
        Ok(Found::Live(session)) => session.id,
        _ => wanted.to_owned(),
    }
}

fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string(value)?)?)
}
