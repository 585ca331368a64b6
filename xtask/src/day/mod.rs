//! `cargo xtask day`: one day's work in three real sessions, done three times. Plain Claude Code is
//! the baseline; then the person has claude-term, at the desk and on a phone.
//!
//! It fails if claude-term costs more dialogs or more bytes of tool results than the baseline, over
//! the work that both can do. What the person saw is kept in `target/tmp/day` and `target/tmp/console`.

mod agent;
mod desk;
mod person;
mod phone;
mod plain;
mod report;
mod setting;
mod tasks;

use crate::{shell, tools};
use agent::{Agent, Cost};
use anyhow::Result;
use clap::ValueEnum;
use person::Person;
use setting::Setting;
use std::io::Write;
use std::path::{Path, PathBuf};
use tasks::{SESSIONS, Task};
use testkit::eventually;

#[derive(clap::Args)]
pub struct Args {
    /// The days to run; all by default
    days: Vec<Day>,
    /// Use the binaries in this folder, and build none
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Day {
    Plain,
    Desk,
    Phone,
}

pub fn run(Args { days, binaries }: Args, out: &mut dyn Write) -> Result<()> {
    let binaries = match binaries {
        Some(folder) => folder.canonicalize()?,
        None => tools::fetch().and_then(|()| shell::build("dev"))?,
    };
    let days = if days.is_empty() { Day::value_variants() } else { &days };
    let costs = Vec::from_iter(days.iter().map(|&day| (day, live_through(day, &binaries))));
    report::print(&costs, out)
}

/// Gives the cost of each task that was done, in the order of the script.
fn live_through(day: Day, binaries: &Path) -> Vec<Cost> {
    base::note(format_args!("the day: {day:?}"));
    let mut setting = Setting::new(binaries);
    let tasks = tasks::script(day != Day::Plain, &setting.world);
    let agent = Agent::new(&mut setting.world, tasks.clone());
    setting.keep_manual_mode();
    let world = &setting.world;
    if day != Day::Plain {
        world.run(&["claude-term", "install"]).ok();
    }
    let mut person: Box<dyn Person> = match day {
        Day::Plain => Box::new(plain::Plain::new(world)),
        Day::Desk => Box::new(desk::Desk::new(world)),
        Day::Phone => Box::new(phone::Phone::new(world)),
    };
    (0..SESSIONS).for_each(|_| person.start_session());

    // In each round, every session works on its next task while the person answers them all.
    for round in 0.. {
        let next = |session| tasks.iter().filter(|task| task.session == session).nth(round);
        let current: Vec<&Task> = (0..SESSIONS).filter_map(next).collect();
        if current.is_empty() {
            break;
        }
        current.iter().for_each(|task| person.prompt(task.session, task.prompt));
        while let Some(open) = current.iter().find(|task| agent.cost(task).is_none()) {
            eventually(|| match agent.cost(open) {
                Some(_) => Ok(()),
                None => person.answer().map_err(|seen| format!("{}\n{seen}", open.prompt)),
            });
        }
        for (window, text) in current.iter().filter_map(|task| task.leaves) {
            person.look_at(window, text);
        }
    }
    person.review();
    tasks.iter().filter_map(|task| agent.cost(task)).collect()
}
