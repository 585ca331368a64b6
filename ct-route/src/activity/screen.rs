//! What the `activity` window prints. Each stretch of output stands under its call's heading, so
//! parallel calls stay apart. No I/O.

use super::{CallStart, Event, as_text};
use base::text::harmless;
use claude::Caller;
use std::fmt::Write;
use std::time::Instant;

const GREETING: &str = "Claude Code's commands in this project. Ctrl-C stops the newest.";
const LONGEST_TITLE: usize = 60;
/// A line that never ends, such as a progress bar's, is cut here.
const LONGEST_LINE: usize = 4 << 10;
const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";

pub struct Screen {
    text: String,
    /// Oldest first.
    running: Vec<RunningCall>,
    count: u64,
    /// The number of the call whose lines were printed last.
    in_front: u64,
    /// The cursor stands after that call's unfinished line, which is shown up to here.
    shown_of_line: String,
}

struct RunningCall {
    id: u64,
    number: u64,
    title: String,
    started: Instant,
    /// Its output since the last newline.
    line: String,
    is_stopping: bool,
}

impl Screen {
    pub fn new() -> Screen {
        let text = styled(DIM, GREETING);
        Screen { text, running: Vec::new(), count: 0, in_front: 0, shown_of_line: String::new() }
    }

    /// What to print next.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    pub fn on_event(&mut self, id: u64, event: Event) {
        match event {
            Event::Started(call) => self.on_start(id, &call),
            Event::Output { skipped, text } => self.on_output(id, skipped, &text),
            Event::Ended { stopped_by: Some(Caller::Person), .. } => {
                self.on_end(id, RED, "stopped by you")
            }
            Event::Ended { code: 0, .. } => self.on_end(id, GREEN, "exit 0"),
            Event::Ended { code, .. } => self.on_end(id, RED, &format!("exit {code}")),
            Event::Adopt => {}
        }
    }

    pub fn on_gone(&mut self, id: u64) {
        self.on_end(id, RED, "killed");
    }

    /// Gives the call to stop.
    pub fn on_interrupt(&mut self) -> Option<u64> {
        let newest = self.running.iter_mut().rfind(|call| !call.is_stopping)?;
        newest.is_stopping = true;
        Some(newest.id)
    }

    fn on_start(&mut self, id: u64, call: &CallStart) {
        self.count += 1;
        let number = self.count;
        let session = call.session_id.iter().flat_map(|id| id.chars().take(8));
        let mut whose = format!("session {}", String::from_iter(session));
        whose.extend(call.subagent.iter().map(|name| format!(", subagent {name}")));
        whose.extend(call.is_sandboxed.then_some(", sandboxed"));
        self.end_line();
        let command = call.command.trim_end();
        self.text += &format!("\n{}", styled(DIM, &format!("── #{number} {whose}")));
        self.text += &styled(BOLD, &format!("$ {command}"));
        let title = command.chars().take_while(|c| *c != '\n').take(LONGEST_TITLE).collect();
        let (started, line) = (Instant::now(), String::new());
        self.running.push(RunningCall { id, number, title, started, line, is_stopping: false });
        self.in_front = number;
    }

    fn on_output(&mut self, id: u64, skipped: u64, text: &str) {
        let Some(index) = self.bring_to_front(id) else { return };
        let mut pending = std::mem::take(&mut self.running[index].line);
        if skipped > 0 {
            self.end_line();
            pending.clear();
            self.text += &styled(DIM, &format!("[… {skipped} bytes …]"));
        }
        pending += text;
        let shown = harmless(&as_text(pending.as_bytes()));
        match shown.strip_prefix(&self.shown_of_line) {
            Some(rest) => self.text += rest,
            None => drop(write!(self.text, "\r\x1b[K{shown}")),
        }
        self.shown_of_line = shown.rsplit('\n').next().unwrap_or_default().to_owned();
        let line = pending.rsplit('\n').next().unwrap_or_default();
        // Only what follows the last carriage return can still be seen.
        let line = line.trim_end_matches('\r').rfind('\r').map_or(line, |at| &line[at..]);
        if line.len() > LONGEST_LINE {
            self.end_line();
        } else {
            self.running[index].line = line.to_owned();
        }
    }

    fn on_end(&mut self, id: u64, colour: &str, outcome: &str) {
        let Some(index) = self.running.iter().position(|call| call.id == id) else { return };
        let RunningCall { number, title, started, .. } = self.running.remove(index);
        self.end_line();
        let which = if self.in_front == number { String::new() } else { format!(": {title}") };
        let seconds = started.elapsed().as_secs_f32();
        self.text += &styled(colour, &format!("── #{number} {outcome}, {seconds:.1} s{which}"));
        self.in_front = number;
    }

    fn bring_to_front(&mut self, id: u64) -> Option<usize> {
        let index = self.running.iter().position(|call| call.id == id)?;
        let RunningCall { number, title, .. } = &self.running[index];
        if std::mem::replace(&mut self.in_front, *number) != *number {
            let heading = styled(DIM, &format!("── #{number} goes on: {title}"));
            self.end_line();
            self.text += &heading;
        }
        Some(index)
    }

    fn end_line(&mut self) {
        if !std::mem::take(&mut self.shown_of_line).is_empty() {
            self.text.push('\n');
        }
    }
}

fn styled(style: &str, line: &str) -> String {
    format!("\x1b[{style}m{}\x1b[m\n", harmless(line))
}
