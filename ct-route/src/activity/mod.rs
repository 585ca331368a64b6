//! The project's `activity` window, which shows each plain call as it runs, and the call's record
//! in the journal. A call only ever writes what a socket takes at once, so no viewer can slow it.

mod open;
mod sandbox;
mod screen;
mod view;

pub use open::open_for_stdin;
pub use sandbox::follow_from_outside;
pub use view::view;

use claude::Caller;
use runner::SessionFolder;
use rustix::event::PollFd;
use sandbox::Pipes;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use windows::Project;

/// ct-route's first argument when it is the window's program, and when it opens the window.
pub const VIEW: &str = "--activity";
pub const OPEN: &str = "--open-activity";
const VERSION: ipc::Version = 2;
/// With this much unsent, output is skipped.
pub const BACKLOG: usize = 64 << 10;
const LONGEST_COMMAND: usize = 16 << 10;

/// What a call tells, in this order.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Started(CallStart),
    Output {
        skipped: u64,
        text: String,
    },
    /// `was_answered`: the person typed into it, so its output may hold what they typed.
    Ended {
        code: u8,
        stopped_by: Option<Caller>,
        was_answered: bool,
    },
    /// From whoever opened the window: the socket that comes with this is a call's.
    Adopt,
}

/// What a call is told.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Stop,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CallStart {
    pub command: String,
    pub directory: String,
    pub session_id: Option<String>,
    pub subagent: Option<String>,
    pub is_sandboxed: bool,
}

impl CallStart {
    pub fn new(command: &str, directory: &Path, subagent: Option<String>) -> CallStart {
        CallStart {
            command: command.to_owned(),
            directory: directory.to_string_lossy().into_owned(),
            session_id: claude::environment::session_id(),
            subagent,
            is_sandboxed: claude::environment::is_sandboxed(),
        }
    }
}

/// Everyone who is told about one call.
pub struct Viewers {
    way: Way,
    /// Output that was left out and not yet owned up to, and a character's first bytes.
    skipped: u64,
    unfinished: Vec<u8>,
    /// The file that [`Viewers::share_tail`] writes.
    live: Option<PathBuf>,
}

enum Way {
    Direct {
        window: Option<ipc::Connection>,
        record: Option<journal::Entry>,
        tail: journal::Tail,
    },
    /// From inside the sandbox, through a process outside it.
    Sandboxed(Option<Pipes>),
}

impl Viewers {
    pub fn of(mut call: CallStart) -> Viewers {
        let way = if claude::environment::is_sandboxed() {
            Way::Sandboxed(Pipes::to_outside())
        } else {
            let directory = PathBuf::from(&call.directory);
            let project = project_of(&directory);
            let record = journal::start(journal::Start {
                command: &call.command,
                cwd: &directory,
                project: &project.root,
                session_id: call.session_id.as_deref(),
                via: journal::Via::Plain,
                window: None,
            });
            let window = open::connect_or_open(&project);
            Way::Direct { window, record: Some(record), tail: journal::Tail::default() }
        };
        if call.command.len() > LONGEST_COMMAND {
            call.command.truncate(call.command.floor_char_boundary(LONGEST_COMMAND));
            call.command.push('…');
        }
        let mut viewers = Viewers { way, skipped: 0, unfinished: Vec::new(), live: None };
        viewers.tell(&Event::Started(call));
        viewers
    }

    pub fn show(&mut self, skipped: u64, bytes: &[u8]) {
        let backlog = match &mut self.way {
            Way::Direct { window, tail, .. } => {
                tail.push(bytes);
                window.as_ref().map_or(0, ipc::Connection::backlog)
            }
            Way::Sandboxed(pipes) => pipes.as_ref().map_or(0, Pipes::backlog),
        };
        self.skipped += skipped;
        if backlog > BACKLOG {
            self.skipped += bytes.len() as u64;
        } else if !bytes.is_empty() {
            self.unfinished.extend_from_slice(bytes);
            let whole =
                Vec::from_iter(self.unfinished.drain(..plain::whole_characters(&self.unfinished)));
            let text = String::from_utf8_lossy(&whole).into_owned();
            let skipped = std::mem::take(&mut self.skipped);
            self.tell(&Event::Output { skipped, text });
        }
    }

    /// Lets the console read the end of the output while the call goes on.
    pub fn share_tail(&mut self) {
        let Way::Direct { record: Some(record), tail, .. } = &self.way else { return };
        self.live = self.live.take().or_else(|| {
            let session = SessionFolder::current().filter(|session| session.create().is_ok())?;
            Some(session.live_output(record.id()?))
        });
        let _ = self.live.as_ref().map(|file| base::files::write_atomically(file, tail.bytes()));
    }

    pub fn tell(&mut self, event: &Event) {
        match &mut self.way {
            Way::Sandboxed(pipes) => pipes.iter_mut().for_each(|pipes| pipes.send(event)),
            Way::Direct { window, record, tail } => {
                if let Some(window) = window {
                    window.queue(event);
                    window.flush();
                }
                if let Event::Ended { code, stopped_by, was_answered } = *event
                    && let Some(record) = record.take()
                {
                    let output = if was_answered { &[] } else { tail.bytes() };
                    record.finish(journal::End { exit_code: Some(code), stopped_by, output });
                }
            }
        }
    }

    /// The call went away without telling its end.
    pub fn lose(mut self) {
        if let Way::Direct { record, tail, .. } = &mut self.way
            && let Some(record) = record.take()
        {
            record.finish(journal::End { exit_code: None, stopped_by: None, output: tail.bytes() });
        }
    }

    pub fn poll_fd(&self) -> Option<PollFd<'_>> {
        match &self.way {
            Way::Direct { window, .. } => window.as_ref().map(ipc::Connection::poll_fd),
            Way::Sandboxed(pipes) => pipes.as_ref().map(Pipes::poll_fd),
        }
    }

    /// Whether the person has pressed Ctrl-C for this call. It does not wait.
    pub fn want_it_stopped(&mut self) -> bool {
        match &mut self.way {
            Way::Sandboxed(pipes) => pipes.as_mut().is_some_and(Pipes::was_told_to_stop),
            Way::Direct { window, .. } => {
                let Some(connection) = window else { return false };
                connection.exchange();
                let is_told = matches!(connection.take(), Some(ipc::Frame::Message(Order::Stop)));
                window.take_if(|connection| connection.is_closed());
                is_told
            }
        }
    }
}

/// Outside a repository, a `cd` below the folder where Claude Code started stays in its project.
fn project_of(directory: &Path) -> Project {
    let here = Project::of(directory);
    let claude = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok());
    let start = claude.and_then(base::process::directory).filter(|start| here.belongs_to(start));
    start.map_or(here, |start| Project::of(&start))
}

impl Drop for Viewers {
    fn drop(&mut self) {
        let _ = self.live.as_ref().map(std::fs::remove_file);
    }
}

/// Output that was written for a file, where a newline also goes back to the first column.
pub fn as_text(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output).replace('\n', "\r\n");
    plain::render(output.as_bytes(), windows::tty::ROOMY)
}
