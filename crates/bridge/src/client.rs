//! Asks a session's bridge to do things, and follows its events.

use crate::StandIn;
use crate::protocol::{Event, Judged, Reply, Request};
use anyhow::{Context, Result, bail};
use base::{Exit, OrExit};
use claude::mods::Usage;
use ipc::Connection;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A bridge replies at once, unless it or its session has been stopped.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Bridge(Connection);

/// Poll it only after [`Events::next`] has given `None`.
pub struct Events(Connection);

impl Bridge {
    /// `None` if the session has no mod. With one, an interactive session has its bridge before it
    /// takes a prompt, and any other from its first Bash call on.
    pub fn connect(config: &Path, session_pid: u32) -> Option<Bridge> {
        let socket = Bridge::socket(config, session_pid);
        Connection::connect(&socket, Instant::now() + PATIENCE).ok().map(Bridge)
    }

    pub fn socket(config: &Path, session_pid: u32) -> PathBuf {
        crate::files::socket(config, session_pid)
    }

    /// The bridge of the session whose hook or Bash call this process is.
    pub(crate) fn surrounding() -> Option<Bridge> {
        let session = claude::environment::claude_process()?;
        Bridge::connect(&claude::environment::config_dir().ok()?, session.pid)
    }

    /// Sends a prompt as the person's own words, byte for byte. It gets a turn of its own once the
    /// session is idle. `@file` stays text, and a leading `/` is refused.
    pub fn submit(self, text: &str) -> Result<Events> {
        self.follow(&Request::Submit { text: text.to_owned(), joins_turn: false })
    }

    /// As [`Bridge::submit`], but a running turn reads it at its next step, as it would a typed
    /// prompt. No [`Event::Answering`] follows.
    pub fn interject(self, text: &str) -> Result<Events> {
        self.follow(&Request::Submit { text: text.to_owned(), joins_turn: true })
    }

    /// Gives the prompt for a stand-in, which the caller types or starts the session with. Call it
    /// before that, or within eight seconds.
    pub fn replace(self, stand_in: &StandIn, text: &str) -> Result<Events> {
        self.follow(&Request::Replace {
            stand_in: stand_in.line().to_owned(),
            text: text.to_owned(),
        })
    }

    /// Runs `/name args` once the session is idle.
    pub fn command(self, name: &str, args: &str) -> Result<Events> {
        self.follow(&Request::Command { name: name.to_owned(), args: args.to_owned() })
    }

    pub fn subscribe(self) -> Result<Events> {
        self.follow(&Request::Subscribe)
    }

    /// False for a session with no terminal, whose bridge only checks its Bash calls.
    pub fn can_steer(&mut self) -> bool {
        matches!(self.call(&Request::CanSteer), Ok(Reply::Yes))
    }

    /// False if no turn was running.
    pub fn interrupt(&mut self) -> Result<bool> {
        Ok(matches!(self.call(&Request::Interrupt)?, Reply::Yes))
    }

    pub fn usage(&mut self) -> Result<Usage> {
        match self.call(&Request::Usage)? {
            Reply::Usage(usage) => Ok(usage),
            other => bail!("the bridge replied {other:?}"),
        }
    }

    /// The names of the session's slash commands.
    pub fn commands(&mut self) -> Result<Vec<String>> {
        match self.call(&Request::Commands)? {
            Reply::Commands(names) => Ok(names),
            other => bail!("the bridge replied {other:?}"),
        }
    }

    /// Sends the main agent's requests to another model, until the person picks one in the session.
    /// The user's default stays as it is.
    pub fn set_model(&mut self, model: Option<&str>) -> Result<()> {
        self.call(&Request::SetModel(model.map(str::to_owned))).map(drop)
    }

    /// For the PermissionRequest hook. The bridge takes the request over (`Yes`), cannot (`No`), or
    /// has its verdict already.
    pub fn subagent_asks(&mut self, input: claude::permission_request::Input) -> Result<Reply> {
        self.call(&Request::SubagentAsks(input))
    }

    fn follow(mut self, request: &Request) -> Result<Events> {
        self.call(request)?;
        Ok(Events(self.0))
    }

    pub(crate) fn call(&mut self, request: &Request) -> Result<Reply> {
        let deadline = Instant::now() + PATIENCE;
        self.0.send(request, deadline).context("cannot reach the session's bridge; try again")?;
        match self.0.receive_message(Some(deadline)) {
            Ok(Reply::Refused(reason)) => bail!(reason),
            Ok(reply) => Ok(reply),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                bail!("the session's bridge is from an older release; restart the session")
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => Err(Exit::OutOfTime
                .because("the session's bridge does not reply; see the session's terminal")),
            Err(error) => {
                Err(error).context("the session's bridge has ended").or_exit(Exit::Failed)
            }
        }
    }
}

impl Events {
    /// `None` at the deadline. It fails once the session or its bridge has ended.
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Option<Event>> {
        match self.0.receive_message(deadline) {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(None),
            received => {
                received.map(Some).context("the session's bridge has ended").or_exit(Exit::Failed)
            }
        }
    }
}

impl AsFd for Events {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// How the mod has judged this Bash call, `ct-use NAME && CMD`. It is `None` on any doubt.
pub fn judged(line: &str) -> Option<Judged> {
    match Bridge::surrounding()?.call(&Request::HasJudged { line: line.to_owned() }) {
        Ok(Reply::Judged(judged)) => Some(judged),
        _ => None,
    }
}
