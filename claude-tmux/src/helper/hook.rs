//! The session's hook: denies, waits and stops where `claude -p` would.

use super::{
    COST, Limit, MISFITS, OUTPUT, ROUNDS, Rules, STOPPED, count, count_one, read, schema, write,
};
use anyhow::Result;
use base::process::Process;
use claude::interactive::hooks::{self, HookEvent, Input};
use claude::interactive::mcp;
use claude::print::Cost;
use jsonl_tail::{Follower, Start};
use serde_json::Value;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Without an answer from the status line by then, its last one stands.
const STATUS_LINE: Duration = Duration::from_secs(5);
const OTHER_HOOKS: Duration = Duration::from_secs(300);
/// For Claude Code to start the other hooks, and then to take in their answers.
const TURNAROUND: Duration = Duration::from_millis(200);

pub fn answer(folder: &Path, input: &Input) -> Result<Option<Value>> {
    let rules = Rules::read(folder)?;
    let stop = |limit: Limit, output: Value| write(folder, STOPPED, &limit).map(|()| Some(output));
    match input.hook_event_name {
        HookEvent::SessionStart => {
            if let Some((log, from)) = rules.mcp_log {
                let mut connections = mcp::Connections::in_log(log, from);
                wait(Duration::MAX, || connections.are_settled());
            }
            Ok(None)
        }
        HookEvent::PermissionRequest => {
            if rules.others_may_permit {
                wait_for_other_hooks();
            }
            Ok(Some(input.denial()))
        }
        HookEvent::PreToolUse => {
            let spent = fresh_cost(folder).unwrap_or(0.0) - spent_before(&input.transcript_path)?;
            let over = rules.budget.filter(|budget| spent >= *budget);
            over.map_or(Ok(None), |budget| stop(Limit::Budget(budget), hooks::stop_before_call()))
        }
        _ if input.agent_id.is_some() => Ok(None),
        HookEvent::PostToolBatch => {
            let (rounds, misfits) = (count_one(folder, ROUNDS)?, count(folder, MISFITS));
            match rules.max_turns {
                _ if folder.join(OUTPUT).exists() => {
                    Ok(Some(hooks::stop("The structured output is in.")))
                }
                _ if misfits >= schema::ATTEMPTS => {
                    stop(Limit::Attempts(misfits), hooks::stop("Nothing fitted the schema."))
                }
                Some(most) if rounds >= most => {
                    stop(Limit::Turns(most), hooks::stop("The run has reached --max-turns."))
                }
                _ => Ok(None),
            }
        }
        HookEvent::Stop => {
            let is_due = !input.stop_hook_active && !folder.join(OUTPUT).exists();
            Ok(is_due.then(|| hooks::go_on(&schema::reminder())))
        }
    }
}

fn wait(patience: Duration, mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() && began.elapsed() < patience {
        std::thread::sleep(mcp::LOOK_AGAIN);
    }
}

/// The cost as of now. The status line gets it a moment after each response.
pub fn fresh_cost(folder: &Path) -> Option<f64> {
    // One that was already running may have an older figure.
    let asked = SystemTime::now() + TURNAROUND / 2;
    let written = || folder.join(COST).metadata().and_then(|file| file.modified());
    wait(STATUS_LINE, || written().is_ok_and(|at| at > asked));
    read(folder, COST)
}

/// A resumed session's cost begins at what earlier processes spent.
fn spent_before(transcript: &Path) -> Result<f64> {
    let (mut rows, mut spent) = (Follower::open(transcript, Start::After(&[]))?, 0.0);
    while let Some(line) = rows.next_line()? {
        spent = Cost::in_row(line.bytes).map_or(spent, |cost| cost.usd);
    }
    Ok(spent)
}

/// The first answer wins, and under `claude -p` the user's own hooks may allow a request. They are
/// the children of Claude Code that started when we did.
fn wait_for_other_hooks() {
    std::thread::sleep(if cfg!(target_os = "linux") { TURNAROUND } else { 10 * TURNAROUND });
    let us = Process::current();
    let ticks = |process: &Process| process.started.as_ref()?.parse::<u64>().ok();
    let parent = |process: &Process| process.ancestors().next();
    let is_other_hook = |process: &Process| {
        ticks(process).zip(ticks(&us)).is_some_and(|(theirs, ours)| theirs.abs_diff(ours) <= 20)
            && parent(process) == parent(&us)
            && process.started_with_any(&[&format!(
                "CLAUDE_PROJECT_DIR={}",
                std::env::var("CLAUDE_PROJECT_DIR").unwrap_or_default()
            )])
            && !process.arguments().iter().any(|word| word == held::HELPER_FLAG)
    };
    let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let all =
        all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Process::with_pid);
    let others: Vec<_> = all.filter(is_other_hook).collect();
    wait(OTHER_HOOKS, || !others.iter().any(Process::is_alive));
    std::thread::sleep(TURNAROUND);
}
