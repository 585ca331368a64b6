//! `list` and `controls`.

use super::conversation::one_line;
use anyhow::Result;
use claude::mods::Usage;
use claude::sessions::{Session, Sessions};
use serde::Serialize;
use sessions::driver::{self, Control};
use sessions::permission::Store;
use std::io::Write;

#[derive(Serialize)]
struct Listed<'a> {
    session_id: &'a str,
    name: Option<&'a str>,
    pid: u32,
    cwd: String,
    status: &'a str,
    driver: &'static str,
    waiting_for: Option<&'a str>,
    /// Only the mod tells it.
    #[serde(flatten)]
    usage: Usage,
}

pub fn list(sessions: &Sessions, json: bool, out: &mut dyn Write) -> Result<()> {
    Store::under(sessions.config()).sweep();
    let live = sessions.live();
    let listed = live.iter().zip(driver::of_each(&live)).map(|(session, driver)| Listed {
        session_id: &session.id,
        name: session.name.as_deref(),
        pid: session.process.pid,
        cwd: session.cwd.to_string_lossy().into_owned(),
        status: session.status.as_str(),
        driver: driver.name(),
        waiting_for: session.waiting_for.as_deref(),
        usage: bridge::last_usage(&session.config, session.process.pid).unwrap_or_default(),
    });
    if json {
        return array(listed, out);
    }
    if live.is_empty() {
        base::note("no session is running");
        return Ok(());
    }
    let heading =
        ["ID", "NAME", "PID", "STATUS", "DRIVER", "CONTEXT", "COST", "WAITING FOR", "DIRECTORY"];
    let rows = listed.map(|one| {
        let (name, waits) = (one.name.unwrap_or("-"), one.waiting_for.unwrap_or("-"));
        let pid = one.pid.to_string();
        let Usage { context_tokens, context_window, cost_usd, .. } = one.usage;
        let percent = |(used, size): (u64, u64)| format!("{}%", (100 * used).div_ceil(size.max(1)));
        let context = context_tokens.zip(context_window).map_or("-".to_owned(), percent);
        let cost = cost_usd.map_or("-".to_owned(), |cost| format!("${cost:.2}"));
        [one.session_id, name, &pid, one.status, one.driver, &context, &cost, waits, &one.cwd]
            .map(one_line)
    });
    table([heading.map(str::to_owned)].into_iter().chain(rows).collect(), out)
}

#[derive(Serialize)]
struct Availability {
    control: &'static str,
    available: bool,
    reason: Option<String>,
    limit: Option<&'static str>,
}

pub fn controls(session: &Session, json: bool, out: &mut dyn Write) -> Result<()> {
    let driver = driver::of(session);
    let controls = Control::ALL.into_iter().map(|control| {
        let reason = driver.lacks(control);
        let limit = reason.is_none().then(|| driver.limit(control)).flatten();
        Availability { control: control.name(), available: reason.is_none(), reason, limit }
    });
    if json {
        return array(controls, out);
    }
    let row = |one: Availability| {
        let has = if one.available { "yes" } else { "no" };
        [
            one.control.to_owned(),
            has.to_owned(),
            one.reason.or(one.limit.map(Into::into)).unwrap_or_default(),
        ]
    };
    table(controls.map(row).collect(), out)
}

pub fn array(items: impl Iterator<Item = impl Serialize>, out: &mut dyn Write) -> Result<()> {
    serde_json::to_writer(&mut *out, &items.collect::<Vec<_>>())?;
    Ok(writeln!(out)?)
}

fn table<const N: usize>(rows: Vec<[String; N]>, out: &mut dyn Write) -> Result<()> {
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| widest(column).unwrap_or(0).min(200));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
