//! The table of what each day cost, and whether claude-term kept to the baseline.

use super::Day;
use super::agent::Cost;
use anyhow::{Result, ensure};
use std::fs;
use std::io::Write;

type Count = fn(&Cost) -> usize;

/// Each count, and whether it may exceed the baseline's.
const COUNTS: [(&str, Count, bool); 4] = [
    ("Calls", |cost| cost.calls, true),
    ("Dialogs", |cost| cost.dialogs, false),
    ("Bytes of results", |cost| cost.result_bytes, false),
    ("Bytes of other context", |cost| cost.context_bytes, true),
];

/// Keeps a text for whoever wants to see how the day went.
pub fn keep(name: &str, text: &str) {
    let folder = testkit::workspace_root().join("target/tmp/day");
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), text)).unwrap();
}

pub fn print(days: &[(Day, Vec<Cost>)], out: &mut dyn Write) -> Result<()> {
    for (day, costs) in days {
        keep(
            &format!("{day:?}-results").to_lowercase(),
            &String::from_iter(costs.iter().map(Cost::transcript)),
        );
    }
    let order = Vec::from_iter(days.iter().map(|(day, _)| format!("{day:?}").to_lowercase()));
    writeln!(out, "Each cell is {}.\n", order.join(" / "))?;
    writeln!(
        out,
        "| Task | {} |\n|---|---|---|---|---|",
        COUNTS.map(|(name, ..)| name).join(" | ")
    )?;
    let has = |costs: &[Cost], task: &str| costs.iter().any(|cost| cost.task == task);
    let fullest = days.iter().map(|(_, costs)| costs).max_by_key(|costs| costs.len());
    let tasks = fullest.into_iter().flatten().map(|cost| cost.task);
    let (shared, rest): (Vec<_>, Vec<_>) =
        tasks.partition(|task| days.iter().all(|(_, costs)| has(costs, task)));

    let mut row = |label: &str, tasks: &[&str]| {
        let cells = COUNTS.map(|(_, count, _)| {
            let figure =
                |costs| sum(costs, tasks, count).map_or("-".to_owned(), |it| it.to_string());
            Vec::from_iter(days.iter().map(|(_, costs)| figure(costs))).join(" / ")
        });
        writeln!(out, "| {label} | {} |", cells.join(" | "))
    };
    shared.iter().try_for_each(|task| row(task, &[task]))?;
    row("**All of these**", &shared)?;
    rest.iter().try_for_each(|task| row(task, &[task]))?;

    let Some((_, baseline)) = days.iter().find(|(day, _)| *day == Day::Plain) else {
        return Ok(());
    };
    for (name, count, may_exceed) in COUNTS {
        for (day, costs) in days {
            let is_within = sum(costs, &shared, count) <= sum(baseline, &shared, count);
            ensure!(may_exceed || is_within, "{name}: {day:?} has more than plain Claude Code");
        }
    }
    Ok(())
}

fn sum(costs: &[Cost], tasks: &[&str], count: Count) -> Option<usize> {
    tasks.iter().map(|task| costs.iter().find(|cost| cost.task == *task).map(count)).sum()
}
