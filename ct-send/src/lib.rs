//! Types into a window. Never opens one.
//!
//! The words become [`Stroke`]s, which the window's recorder types or refuses. With `--reply` the
//! call then prints the window's output, until the program asks again or ends.

use anyhow::{Context, Result};
use base::Exit;
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::client::{self, End, Plan, Printer};
use windows::protocol::{Request, RunId};
use windows::shell::LONGEST_COMMAND;
use windows::{Reach, SharedSession, Stroke, Target};

const EXAMPLES: &str = "\
Examples:
  ct-send deploy y Enter
  ct-send web C-c
  ct-send pdb --reply next Enter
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
    /// Wait until the program asks again or ends, and print what came between
    #[arg(long)]
    reply: bool,
    /// Stop waiting after this long
    #[arg(short, long, value_name = "SEC", default_value = "60", value_parser = base::time::seconds)]
    timeout: Duration,
    /// Type only into the program of this run, for which the person has allowed keys
    #[arg(long = "while", value_name = "RUN", hide = true)]
    allowed_for: Option<RunId>,
    /// tmux key names (Enter, C-c, Up) or text; a lone `-` is the text on stdin
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    keys: Vec<String>,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<ExitCode> {
    args.window.require_not_handoff()?;
    let strokes = strokes(&args)?;
    let deadline = Instant::now() + args.timeout;
    let session = SharedSession::from_env()?.until(deadline);
    let mut window = session.require(&args.window, Reach::Project)?;
    window.require_open_to_caller(&args.window)?;
    let request = match (args.allowed_for.or_else(runner::allowed_keys::take), args.reply) {
        (None, false) => Request::Send(strokes),
        (allowed_for, reply) => Request::Type { strokes, allowed_for, reply },
    };
    if !args.reply {
        return match window.ask(&request)?.expect_ok() {
            Err(error) if Exit::of(&error) == Exit::Refused => {
                Err(error.context(format!("nothing was typed in window {}", args.window)))
            }
            sent => sent.map(|()| ExitCode::SUCCESS),
        };
    }
    let plan = Plan {
        deadline: Some(deadline),
        stop_at_prompt: true,
        mask: true,
        trust_runs: true,
        with_screen: true,
        ..Plan::default()
    };
    let mut printer = Printer::new(out, &args.window, false);
    let outcome = client::follow(&mut window, &request, &plan, &mut |text| printer.print(text))?;
    match &outcome.end {
        // A secret is for the person to type, which the usual report says.
        End::Waiting(prompt) if !prompt.secret => Ok(ExitCode::SUCCESS),
        _ => client::conclude(&outcome, &session, &args.window, false),
    }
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
