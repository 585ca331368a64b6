//! `start`, `stop` and `status`.

use anyhow::Result;
use base::text::harmless;
use handoff::link::Link;
use handoff::protocol::{Current, Status, project_name};
use inbox::Audience;
use serde::Serialize;
use std::io::Write;
use windows::Session;

/// None if no watcher is running. It starts nothing.
pub fn status(session: &Session) -> Result<Option<Status>> {
    Ok(Link::connect(session)?.map(|link| link.status))
}

pub fn start(session: &Session, keys: bool, out: &mut dyn Write) -> Result<()> {
    // A watcher of the other kind gives way, unless a person has it in their own terminal.
    if let Some(link) = Link::connect(session)? {
        let (seat, has_keys) = (&link.status.seat, link.status.seat.keyboard.is_some());
        if has_keys != keys && (seat.in_window || !has_keys) {
            note_wait(&link.status);
            return describe(session, &link.replace(session, keys)?.status, out);
        }
    }
    describe(session, &Link::connect_or_start(session, keys)?.status, out)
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

pub fn is_running() -> bool {
    Session::from_env().and_then(|session| Link::connect(&session)).is_ok_and(|link| link.is_some())
}

pub fn stop(session: &Session, out: &mut dyn Write) -> Result<()> {
    let Some(link) = Link::connect(session)? else {
        return Ok(writeln!(out, "no watcher is running")?);
    };
    link.stop();
    Ok(writeln!(out, "the watcher has stopped")?)
}

#[derive(Default, Serialize)]
struct Report<'a> {
    running: bool,
    pid: Option<u32>,
    /// A person is at its terminal, or attached to its window.
    attended: bool,
    window: Option<&'a str>,
    terminal: Option<&'a str>,
    attach: Option<&'a str>,
    current: Option<&'a Current>,
    projects: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    project: &'a str,
    pending: usize,
    done: usize,
}

pub fn show_status(session: &Session, json: bool, out: &mut dyn Write) -> Result<()> {
    let Some(status) = status(session)? else {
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
        let audience = Audience::of(session, status.seat.place());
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
    describe(session, &status, out)?;
    if let Some(Current { id, project, call, needs_person, .. }) = &status.current {
        let state = if *needs_person { "waits for you" } else { "is running" };
        writeln!(out, "{}", harmless(&format!("#{id} {} {state}: {call}", project_name(project))))?;
    }
    for Row { project, pending, done } in projects {
        writeln!(out, "{}: {pending} pending, {done} done", harmless(project))?;
    }
    Ok(())
}

fn describe(
    session: &Session,
    Status { pid, seat, .. }: &Status,
    out: &mut dyn Write,
) -> Result<()> {
    let audience = Audience::of(session, seat.place());
    let attach = audience.attach_command().map(|command| format!("; attach with: {command}"));
    Ok(writeln!(out, "the watcher is running {seat} (pid {pid}){}", attach.unwrap_or_default())?)
}
