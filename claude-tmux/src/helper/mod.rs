//! The programs that run inside a session, and the files through which they report to the run.

mod hook;
mod other_hooks;
pub mod output_tool;

use crate::{Ending, Outcome};
use anyhow::{Context, Result, bail};
use claude::interactive::hooks;
use claude::print::Ledger;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One byte for each round of tool calls, and for each value that did not fit the schema.
const ROUNDS: &str = "rounds";
const SCHEMA_FAILURES: &str = "schema-failures";
/// The value that fitted the schema.
const OUTPUT: &str = "output.json";
/// The [`Limit`] at which a hook ended the turn.
const STOPPED: &str = "stopped.json";
/// The session's cost, as the status line last got it.
const COST: &str = "cost";

/// What the helpers enforce.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rules {
    pub max_turns: Option<u64>,
    pub budget: Option<f64>,
    pub schema: Option<Value>,
    /// The user has PermissionRequest hooks, which get to answer first.
    pub others_may_permit: bool,
    /// The debug log, and where this session's part of it begins.
    pub mcp_log: Option<(PathBuf, u64)>,
}

#[derive(Debug, Serialize, Deserialize)]
enum Limit {
    Turns(u64),
    Budget(f64),
    Attempts(u64),
}

impl Rules {
    pub const FILE: &str = "rules.json";

    pub fn read(folder: &Path) -> Result<Rules> {
        read(folder, Rules::FILE).context("the session's folder is gone")
    }
}

fn read<T: serde::de::DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok()
}

fn write(folder: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    base::files::write_atomically(&folder.join(name), &serde_json::to_vec(value)?)
}

fn count(folder: &Path, name: &str) -> u64 {
    folder.join(name).metadata().map_or(0, |file| file.len())
}

fn count_one(folder: &Path, name: &str) -> io::Result<u64> {
    fs::OpenOptions::new().create(true).append(true).open(folder.join(name))?.write_all(b".")?;
    Ok(count(folder, name))
}

/// Forgets what the helpers said of the turn before.
pub fn begin_turn(folder: &Path) {
    [ROUNDS, SCHEMA_FAILURES, OUTPUT, STOPPED]
        .iter()
        .for_each(|name| drop(fs::remove_file(folder.join(name))));
}

pub fn has_stopped(folder: &Path) -> bool {
    folder.join(STOPPED).exists()
}

/// Adds to an outcome what only the helpers know.
pub fn apply_limits(folder: &Path, ledger: &Ledger, outcome: &mut Outcome) -> Result<()> {
    let Ok(rules) = Rules::read(folder) else { return Ok(()) };
    if let Some(value) = read::<Value>(folder, OUTPUT) {
        (outcome.text, outcome.structured_output) = (value.to_string(), Some(value));
    }
    let cost = outcome
        .cost
        .as_ref()
        .map(|cost| cost.usd)
        .or_else(|| rules.budget.and_then(|_| hook::fresh_cost(folder)));
    let spent = cost.map_or(0.0, |cost| cost - ledger.spent_before);
    let over = rules.budget.filter(|budget| spent >= *budget && !outcome.is_error());
    match read(folder, STOPPED).or(over.map(Limit::Budget)) {
        // The model had answered, so the limit was reached in a turn that someone else began.
        Some(Limit::Turns(_) | Limit::Attempts(_))
            if outcome.stop_reason.as_deref() != Some("tool_use") => {}
        Some(Limit::Turns(most)) => {
            (outcome.ending, outcome.num_turns) = (Ending::MaxTurns(most), most + 1)
        }
        Some(Limit::Budget(usd)) => outcome.ending = Ending::OverBudget(usd),
        Some(Limit::Attempts(tries)) => outcome.ending = Ending::NoStructuredOutput(tries),
        None => {}
    }
    Ok(())
}

/// Runs the helper that `words` name.
pub fn run(words: &[OsString]) -> Result<()> {
    let inherited = || std::env::var_os(held::FOLDER_VARIABLE);
    let folder =
        PathBuf::from(words.get(1).cloned().or_else(inherited).context("no session is named")?);
    let input = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    };
    match words.first().and_then(|word| word.to_str()) {
        Some(held::KEEPER) => held::keeper::run(&folder),
        Some("detached") if words.len() > 1 => {
            rustix::process::setsid()?;
            Err(Command::new(&words[1]).args(&words[2..]).exec().into())
        }
        Some("schema") => output_tool::serve(&folder),
        Some("hook") => {
            let output = hook::answer(&folder, &hooks::Input::parse(&input()?)?)?;
            Ok(output.map_or(Ok(()), |output| writeln!(io::stdout(), "{output}"))?)
        }
        Some("status") => {
            let cost = hooks::cost_in_status(&input()?).context("no cost was given")?;
            write(&folder, COST, &cost)?;
            Ok(writeln!(io::stdout(), "${cost:.4} so far")?)
        }
        _ => bail!("there is no such helper"),
    }
}
