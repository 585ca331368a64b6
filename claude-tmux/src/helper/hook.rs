//! The session's hook: denies, waits and stops where `claude -p` would.

use super::{
    COST, Limit, OUTPUT, ROUNDS, Rules, SCHEMA_FAILURES, STOPPED, count, count_one, output_tool,
    read, write,
};
use anyhow::Result;
use claude::interactive::hooks::{self, HookEvent, Input};
use claude::interactive::mcp;
use claude::print::Cost;
use follow::{Follower, Start};
use serde_json::Value;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Without an answer from the status line by then, its last one stands.
const STATUS_LINE: Duration = Duration::from_secs(5);
/// A status line that was running already may still give an older cost for this long.
const STALE: Duration = Duration::from_millis(100);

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
                super::other_hooks::wait();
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
            let (rounds, failures) = (count_one(folder, ROUNDS)?, count(folder, SCHEMA_FAILURES));
            match rules.max_turns {
                _ if folder.join(OUTPUT).exists() => {
                    Ok(Some(hooks::stop("The structured output is in.")))
                }
                _ if failures >= output_tool::ATTEMPTS => {
                    stop(Limit::Attempts(failures), hooks::stop("Nothing fitted the schema."))
                }
                Some(most) if rounds >= most => {
                    stop(Limit::Turns(most), hooks::stop("The run has reached --max-turns."))
                }
                _ => Ok(None),
            }
        }
        HookEvent::Stop => {
            let is_due = !input.stop_hook_active && !folder.join(OUTPUT).exists();
            Ok(is_due.then(|| hooks::go_on(&output_tool::reminder())))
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
    let asked = SystemTime::now() + STALE;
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
