//! `claude-term doctor`: says what does not work, and the fix. It repairs nothing.

mod installation;
mod loopholes;
mod policy;
mod round_trip;
mod state;
mod system;

use anyhow::Result;
use base::Exit;
use claude::settings::policy::Policy;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

type Check<'a> = &'a dyn Fn() -> Result<Vec<Finding>>;

/// One line of the report. Trouble is worded as `cause; fix`.
enum Finding {
    Fine(String),
    /// The user may want it so.
    Note(String),
    Failure(String),
}

impl Finding {
    fn failure(error: impl Display) -> Finding {
        Finding::Failure(format!("{error:#}"))
    }

    fn of(result: Result<String>) -> Finding {
        result.map_or_else(Finding::failure, Finding::Fine)
    }
}

pub fn run(out: &mut dyn Write) -> Result<ExitCode> {
    let root = claude::environment::config_dir()?;
    let here = std::env::current_dir().unwrap_or("/".into());
    let bundle = crate::bundle::of_this_release()?;
    let layers = claude::settings::layers(&here, &[]);
    let in_force = Policy::read(Some(&root), &here).with_device_policies();
    let permissions = || {
        let mut findings = policy::allow_rules(&in_force, &layers);
        findings.extend(loopholes::findings(&layers));
        Ok(findings)
    };
    let checks: [(&str, Check); _] = [
        ("tmux", &|| Ok(vec![Finding::of(tmux::Server::check_version())])),
        ("shell", &system::shell),
        ("Claude Code", &|| Ok(vec![system::claude_code()])),
        ("files", &|| installation::files(&root, &bundle)),
        ("PATH", &|| Ok(vec![system::path(&root)])),
        ("settings", &|| installation::settings(&root, &here, &layers)),
        ("config", &|| installation::config(&here)),
        ("plugin", &|| policy::plugin(&root, &in_force)),
        ("permissions", &permissions),
        ("sandbox", &|| Ok(policy::sandbox(&in_force, &layers))),
        ("journal", &|| Ok(state::journal(&root))),
        ("state", &state::windows),
        ("round trip", &|| round_trip::check(&root, &here)),
        ("log", &|| Ok(vec![state::log()])),
    ];
    let mut failed = false;
    for (topic, check) in checks {
        for finding in check().unwrap_or_else(|error| vec![Finding::failure(error)]) {
            failed |= matches!(finding, Finding::Failure(_));
            let (mark, text) = match finding {
                Finding::Fine(text) => ("ok", text),
                Finding::Note(text) => ("note", text),
                Finding::Failure(text) => ("FAIL", text),
            };
            let text = base::text::harmless(text.trim_end()).replace('\n', "\n      ");
            writeln!(out, "{mark:4}  {topic}: {text}")?;
        }
        out.flush()?;
    }
    Ok(if failed { Exit::Failed.into() } else { ExitCode::SUCCESS })
}

/// The findings, or one that says `fine` if there are none.
fn or_fine(findings: Vec<Finding>, fine: impl Display) -> Vec<Finding> {
    if findings.is_empty() { vec![Finding::Fine(fine.to_string())] } else { findings }
}
