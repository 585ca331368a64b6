//! Prints a run in one of `claude -p`'s formats.

use super::args::Format;
use crate::{Canceller, Event, Outcome};
use anyhow::{Context, Result};
use serde_json::Value;
use std::io::{self, ErrorKind, Write};

pub struct Printer {
    format: Format,
    replay: bool,
    /// With nobody left to read, the run is cancelled.
    canceller: Canceller,
    collected: Vec<Value>,
    failure: Option<io::Error>,
}

impl Printer {
    pub fn new(format: Format, replay: bool, canceller: Canceller) -> Printer {
        Printer { format, replay, canceller, collected: Vec::new(), failure: None }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Message(message) if self.replay || !message.is_replay() => {
                self.line(message.as_json())
            }
            Event::Result(outcome) => {
                let mut alone = outcome.clone();
                alone.earlier.clear();
                self.line(&alone.to_json());
            }
            Event::Warning(text) => base::note(text),
            Event::Waiting { session_id } => base::note(format_args!(
                "the session waits for a person; run `ct-mirror pending` or `ct-mirror attach {session_id}`"
            )),
            Event::Message(_) | Event::Started { .. } => {}
        }
    }

    /// False if stdout was closed.
    pub fn finish(mut self, outcome: Option<&Outcome>) -> Result<bool> {
        match (self.format, outcome) {
            (Format::Stream, _) | (_, None) => {}
            (Format::Text, Some(outcome)) => self.write(&outcome.to_text()),
            (Format::Json, Some(outcome)) => self.write(&format!("{}\n", outcome.to_json())),
            (Format::JsonArray, _) => {
                let all = Value::Array(std::mem::take(&mut self.collected));
                self.write(&format!("{all}\n"));
            }
        }
        match self.failure {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
            failure => failure.map_or(Ok(true), Err).context("cannot write the output"),
        }
    }

    fn line(&mut self, line: &Value) {
        match self.format {
            Format::Stream => self.write(&format!("{line}\n")),
            Format::JsonArray => self.collected.push(line.clone()),
            Format::Text | Format::Json => {}
        }
    }

    fn write(&mut self, text: &str) {
        let mut out = io::stdout();
        if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            self.failure.get_or_insert(error);
            self.canceller.cancel();
        }
    }
}
