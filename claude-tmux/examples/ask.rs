//! Asks Claude Code one question: `cargo run -p claude-tmux --example ask -- 'What is here?'`

use claude_tmux::{Event, Flag, Options, Request, Runner};
use std::io::Write;
use std::time::Duration;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let prompt = std::env::args().nth(1).ok_or("give a prompt")?;
    let runner = Runner::new(Options::default())?;
    let request = Request {
        flags: vec![Flag::new("--allowedTools", ["Read"])],
        timeout: Some(Duration::from_secs(300)),
        ..Request::default()
    };
    let outcome = runner.run(request, &prompt, |event| {
        if let Event::Started { session_id } = event {
            eprintln!("to watch: ct-mirror attach {session_id}");
        }
    })?;
    eprintln!("{} tokens in, {} out", outcome.tokens.input_tokens, outcome.tokens.output_tokens);
    Ok(writeln!(std::io::stdout(), "{}", outcome.text)?)
}
