//! `ct-mirror channel`: a second way in for prompts and verdicts, for a session launched with it.

use crate::permission::{Asking, Route, Store, Waiter};
use anyhow::{Context, Result, ensure};
use claude::channel::{self, Incoming, PermissionRequest};
use claude::sessions::Sessions;
use claude::transcript::Behavior;
use ipc::Listener;
use rustix::event::{PollFd, PollFlags};
use serde_json::Value;
use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

const VERSION: ipc::Version = 2;
/// How long a sender gets to send its prompt.
const PATIENCE: Duration = Duration::from_secs(10);

/// Serves the client on stdin and stdout until it hangs up.
pub fn run(sessions: &Sessions) -> Result<()> {
    let (hung_up, connected) = UnixStream::pair()?;
    let mut socket = None;
    let served = thread::scope(|scope| {
        let _connected = connected;
        for line in io::stdin().lock().split(b'\n') {
            let line = line?;
            if line.trim_ascii().is_empty() {
                continue;
            }
            match channel::read(&line, "ct-mirror", env!("CARGO_PKG_VERSION")) {
                Incoming::Reply(reply) => send(&reply)?,
                Incoming::Initialized if socket.is_none() => socket = Some(take_prompts(sessions)?),
                Incoming::Permission(request) => {
                    let hung_up = &hung_up;
                    scope.spawn(move || {
                        relay(sessions, request, hung_up)
                            .unwrap_or_else(|error| base::note(format_args!("{error:#}")));
                    });
                }
                Incoming::Initialized | Incoming::Nothing => {}
            }
        }
        Ok(())
    });
    socket.map(std::fs::remove_file);
    served
}

fn send(message: &Value) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{message}")?;
    out.flush()
}

/// Passes on the text of each connection to the socket that it gives.
fn take_prompts(sessions: &Sessions) -> Result<PathBuf> {
    // A session may start its servers before it writes its status file.
    let session = sessions.surrounding().map(|session| session.process.pid);
    let store = Store::under(sessions.config());
    let _lock = store.lock()?;
    let socket = store.channel(session.unwrap_or_else(std::os::unix::process::parent_id));
    let listener = Listener::bind(&socket, VERSION)?;
    thread::spawn(move || {
        while base::time::poll_until(&mut [PollFd::new(&listener, PollFlags::IN)], None).is_ok() {
            let Some(mut sender) = listener.accept() else { continue };
            if let Ok(text) = sender.receive_message::<String>(Some(Instant::now() + PATIENCE)) {
                send(&channel::prompt(&text)).unwrap_or_else(base::note);
            }
        }
    });
    Ok(socket)
}

fn relay(sessions: &Sessions, request: PermissionRequest, hung_up: &UnixStream) -> Result<()> {
    let id = &request.request_id;
    let is_name = id.len() < 64 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    ensure!(is_name, "{id:?} is not a request id; answer in the terminal");
    let session = sessions.surrounding().context("no running session started this channel")?;
    let asking = Asking {
        id: id.clone(),
        route: Route::Channel,
        session_id: session.id.clone(),
        agent_id: None,
        input: request.input(),
        name: request.tool_name,
        suggestions: Vec::new(),
        transcript: session.transcript().context("the session has no transcript")?,
    };
    let Some(waiter) = Waiter::file(&session, asking, hung_up.as_fd())? else { return Ok(()) };
    waiter.wait(hung_up.as_fd(), |request, decision| {
        Ok(send(&channel::verdict(&request.id, decision.behavior() == Behavior::Allow))?)
    })
}
