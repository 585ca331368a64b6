//! `start`, `stop` and `status`.

use anyhow::Result;
use base::text::harmless;
use handoff::address::Address;
use handoff::link::{Link, NoAnswer, Patience};
use handoff::protocol::{Current, Status};
use rustix::process::Signal;
use serde::Serialize;
use std::io::Write;
use std::time::Duration;
use tmux::Server;
use waiting::{Audience, project_name};
use windows::SharedSession;

/// A watcher that works answers within milliseconds.
const FIRST_ANSWER: Duration = Duration::from_secs(3);

pub fn start(session: &SharedSession, keys: bool, out: &mut dyn Write) -> Result<()> {
    let mut link = Link::connect_or_start(session, keys, Patience::usual())?;
    // A watcher of the other kind gives way, unless a person has it in their own terminal.
    let (seat, has_keys) = (&link.status.seat, link.status.seat.keyboard.is_some());
    if has_keys != keys && (seat.in_window || !has_keys) {
        link = link.replace(session, keys, note_wait)?;
    }
    describe(&session.server, &link.status, out)
}

/// Says why a new watcher cannot take over at once, if so.
pub fn note_wait(Status { seat, current, .. }: &Status) {
    if let Some(current) = current.as_ref().filter(|current| current.running) {
        let attach = if seat.in_window { " (`claude-term attach handoff`)" } else { "" };
        base::note(format_args!(
            "`{}` is still running {seat}{attach}; the new watcher takes over when it ends",
            harmless(&current.call)
        ));
    }
}

pub fn stop(server: &Server, out: &mut dyn Write) -> Result<()> {
    let stop = |link: Option<Link>| link.map(Link::stop).transpose();
    let stopped = match Link::connect(server, Patience::of(FIRST_ANSWER)).and_then(stop) {
        // SIGTERM comes first, so that it starts nothing more when it wakes.
        Err(error)
            if error.is::<NoAnswer>() && Address::of(server).signal_watcher(Signal::TERM) =>
        {
            Address::of(server).signal_watcher(Signal::CONT);
            stop(Link::connect(server, Patience::usual())?)?;
            true
        }
        stopped => stopped?.is_some(),
    };
    Ok(writeln!(
        out,
        "{}",
        if stopped { "the watcher has stopped" } else { "no watcher is running" }
    )?)
}

#[derive(Default, Serialize)]
struct Report<'a> {
    running: bool,
    pid: Option<u32>,
    /// A person is at its terminal, or attached to its window.
    attended: bool,
    window: Option<&'a str>,
    terminal: Option<&'a str>,
    attach: Option<String>,
    current: Option<&'a Current>,
    projects: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    project: &'a str,
    pending: usize,
    done: usize,
}

pub fn show_status(server: &Server, json: bool, out: &mut dyn Write) -> Result<()> {
    let Some(Link { status, .. }) = Link::connect(server, Patience::of(FIRST_ANSWER))? else {
        let absent =
            "no watcher is running; the next request starts one, as does `handoff-exec start`";
        let json = json.then(|| serde_json::to_string(&Report::default())).transpose()?;
        return Ok(writeln!(out, "{}", json.as_deref().unwrap_or(absent))?);
    };
    let projects = status.projects.iter();
    let projects = projects.map(|(project, counts)| Row {
        project,
        pending: counts.pending,
        done: counts.done,
    });
    if json {
        let location = status.seat.location();
        let audience = Audience::of(server, &location);
        let report = Report {
            running: true,
            pid: Some(status.pid),
            attended: audience.is_attached(),
            window: status.seat.in_window.then_some("handoff"),
            terminal: status.seat.keyboard.as_deref(),
            attach: audience.attach_command(),
            current: status.current.as_ref(),
            projects: projects.collect(),
        };
        return Ok(writeln!(out, "{}", serde_json::to_string(&report)?)?);
    }
    describe(server, &status, out)?;
    if let Some(Current { id, project, call, needs_person, .. }) = &status.current {
        let state = if *needs_person { "waits for you" } else { "is running" };
        writeln!(out, "{}", harmless(&format!("#{id} {} {state}: {call}", project_name(project))))?;
    }
    for Row { project, pending, done } in projects {
        writeln!(out, "{}: {pending} pending, {done} done", harmless(project))?;
    }
    Ok(())
}

fn describe(server: &Server, Status { pid, seat, .. }: &Status, out: &mut dyn Write) -> Result<()> {
    let attach = Audience::of(server, &seat.location()).attach_command();
    let attach = attach.map(|command| format!("; attach with: {command}"));
    Ok(writeln!(out, "the watcher is running {seat} (pid {pid}){}", attach.unwrap_or_default())?)
}
