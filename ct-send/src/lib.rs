//! Types into a window. Never opens one.

use anyhow::{Context, Result};
use std::io::Write;
use std::process::ExitCode;
use windows::protocol::Request;
use windows::shell::LONGEST_COMMAND;
use windows::{Reach, Session, Stroke, Target};

const EXAMPLES: &str = "\
Examples:
  ct-send deploy y Enter
  ct-send web C-c
  ct-send repl -l 'print(1); print(2)'
  ct-send repl - < lines.txt";

/// Type keys or text into a window
#[derive(clap::Parser)]
#[command(name = "ct-send", version, after_help = EXAMPLES)]
pub struct Args {
    /// The window
    #[arg(value_name = "NAME")]
    window: Target,
    /// Type the words as text, joined by spaces, even those that name a key
    #[arg(short, long)]
    literal: bool,
    /// tmux key names (Enter, C-c, Up) or text; a lone `-` is the text on stdin
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    keys: Vec<String>,
}

pub fn run(args: Args, _: &mut dyn Write) -> Result<ExitCode> {
    args.window.require_not_handoff()?;
    let strokes = strokes(&args)?;
    let session = Session::from_env()?;
    let mut window = session.require(&args.window, Reach::Project)?;
    window.require_open_to_caller(&args.window)?;
    let sent = window.ask(&Request::Send(strokes))?.expect_ok();
    sent.with_context(|| format!("nothing was typed in window {}", args.window))?;
    Ok(ExitCode::SUCCESS)
}

fn strokes(args: &Args) -> Result<Vec<Stroke>> {
    let stdin = || {
        let text = base::text::read_stdin(LONGEST_COMMAND).context("cannot take the text")?;
        Ok(Stroke::text(&text))
    };
    match &args.keys[..] {
        [only] if only == "-" => Ok(vec![stdin()?]),
        words if args.literal => Ok(vec![Stroke::text(&words.join(" "))]),
        words => words
            .iter()
            .map(|word| if word == "-" { stdin() } else { Ok(Stroke::named(word)) })
            .collect(),
    }
}
