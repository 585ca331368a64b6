//! The one `main` of every binary: parses arguments and turns an error into a message and a code.

use crate::Exit;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

/// Runs a tool. `out` is a buffered stdout: flush it before waiting for anything.
pub fn main<A: clap::Parser>(
    run: impl FnOnce(A, &mut dyn Write) -> anyhow::Result<ExitCode>,
) -> ExitCode {
    let args = match A::try_parse() {
        Ok(args) => args,
        Err(error) => match error.to_string().strip_prefix("error: ") {
            Some(message) => return report(&Exit::Refused.because(message.trim_end())),
            // Help and the version.
            None => error.exit(),
        },
    };
    let mut out = BufWriter::with_capacity(64 << 10, Stdout { closed: false });
    let result = run(args, &mut out);
    let flushed = out.flush();
    match (result, flushed) {
        (Ok(code), _) if out.get_ref().closed => code,
        _ if out.get_ref().closed => ExitCode::SUCCESS,
        (Err(error), _) => report(&error),
        (Ok(_), Err(error)) => report(&Exit::Failed.because(format!("cannot write: {error}"))),
        (Ok(code), Ok(())) => code,
    }
}

/// Prints an error and gives its exit code.
pub fn report(error: &anyhow::Error) -> ExitCode {
    note(format_args!("{error:#}"));
    Exit::of(error).at_the_end().into()
}

/// Prints `tool: message` on stderr.
pub fn note(message: impl Display) {
    let program = std::env::args_os().next().unwrap_or_default();
    let tool = Path::new(&program).file_name().unwrap_or_default().display();
    // With stderr gone there is nobody left to tell.
    let _ = io::stderr().write_all(format!("{tool}: {message}\n").as_bytes());
}

/// Stdout without line buffering. It remembers a closed pipe, which is quiet here and only here.
struct Stdout {
    closed: bool,
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = rustix::io::write(io::stdout(), bytes);
        self.closed |= written == Err(rustix::io::Errno::PIPE);
        Ok(written?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
