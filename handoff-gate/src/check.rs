//! `handoff-gate check`: the verdict on one command, for a person or a script.

use anyhow::{Context, Result, ensure};
use base::text::harmless;
use gate::Gate;
use serde_json::json;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;
use syntax::routed;

#[derive(clap::Args)]
pub struct Args {
    /// Print one object: verdict, reason, call, rule, window
    #[arg(long)]
    json: bool,
    /// The command; its words are joined by spaces. Without one, it is read from stdin
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn run(Args { json, words }: Args, out: &mut dyn Write) -> Result<ExitCode> {
    let bytes = if words.is_empty() {
        read_stdin()?
    } else {
        words.join(" ".as_ref()).into_encoded_bytes()
    };
    let text = String::from_utf8_lossy(&bytes);
    let aimed = routed::split(&text);
    let verdict = Gate::load()?.judge(aimed.as_ref().map_or(&text, |aimed| aimed.command));
    let window = aimed.as_ref().map(|aimed| aimed.arguments[0].as_str());
    let reason = match window {
        Some(window) => format!("{verdict}; it stays in window {window}"),
        None => verdict.to_string(),
    };
    if json {
        let cause = verdict.cause();
        let object = json!({
            "verdict": verdict.kind().to_string(),
            "reason": reason,
            "call": cause.map(|cause| &cause.call),
            "rule": cause.map(|cause| &cause.rule),
            "window": window.or(crate::hook::window_for(verdict.kind())),
        });
        writeln!(out, "{object}")?;
    } else {
        writeln!(out, "{}\n{}", verdict.kind(), harmless(&reason))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_stdin() -> Result<Vec<u8>> {
    ensure!(!io::stdin().is_terminal(), "no command was given; put it after `--`");
    let mut bytes = Vec::new();
    let mut stdin = io::stdin().take(crate::hook::MAX_INPUT);
    stdin.read_to_end(&mut bytes).context("cannot read the command from stdin")?;
    Ok(bytes)
}
