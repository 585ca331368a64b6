//! The pane's program. It starts Claude Code, and ends it when the lease is lost or a kept session
//! has idled too long.

use crate::editor::OWN_EDITOR;
use crate::folder::{self, Folder};
use crate::helper::FOLDER_VARIABLE;
use crate::launch::Launch;
use crate::protocol::{
    IDLE_LIMIT, IN_USE, KEEPER_SOCKET, Report, Request, STARTER_SOCKET, VERSION,
};
use crate::record::Record;
use crate::session::Held;
use crate::terminate::{signal, terminate};
use anyhow::{Context, Result};
use base::log::OrLog;
use base::process::Process;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use claude::environment::UNATTENDED;
use claude::interactive::flags::{self, Flag};
use claude::sessions::Status;
use ipc::{Connection, Frame, Listener};
use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

struct Keeper<'a> {
    folder: &'a Path,
    server: Process,
    launch: Option<Launch>,
    child: Option<Child>,
    lease: Option<Connection>,
    /// Connected, but without the lease. One that leaves does not end the session.
    callers: Vec<Connection>,
    idle_limit: Duration,
}

pub fn run(path: &Path) -> Result<()> {
    let _lock = Folder::open(path)?;
    let server = Process::current().ancestors().next().context("the keeper has no parent")?;
    let mut keeper = Keeper {
        folder: path,
        server,
        launch: None,
        child: None,
        lease: None,
        callers: Vec::new(),
        idle_limit: IDLE_LIMIT,
    };
    let served = keeper.serve().inspect_err(|error| base::log::write(format_args!("{error:#}")));
    keeper.stop();
    folder::remove(path);
    // A person may have opened more windows, which would keep the server up.
    signal(&keeper.server, Signal::TERM);
    served
}

impl Keeper<'_> {
    fn serve(&mut self) -> Result<()> {
        let ending = Signals::catch(&[SIGTERM, SIGHUP])?;
        // A person's Ctrl-C in an editor is for the editor.
        let waking = Signals::catch(&[Signal::CHILD.as_raw(), SIGINT, Signal::QUIT.as_raw()])?;
        let listener = Listener::bind(&self.folder.join(KEEPER_SOCKET), VERSION)?;
        std::os::unix::fs::symlink(
            std::env::current_exe()?,
            folder::editor_link(&folder::server(self.folder)?),
        )?;
        let starter =
            base::socket::at(&self.folder.join(STARTER_SOCKET), |at| UnixStream::connect(at))?;
        self.lease = Some(Connection::serving(starter, VERSION)?);
        let mut idle_until = Instant::now();
        loop {
            let fds = [ending.as_fd(), waking.as_fd(), listener.as_fd()];
            let mut fds = Vec::from(fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
            fds.extend(self.lease.iter().chain(&self.callers).map(Connection::poll_fd));
            base::time::poll_until(&mut fds, self.lease.is_none().then_some(idle_until))?;
            waking.take();
            if ending.take() {
                return Ok(());
            }
            self.notice_exit();
            if self.lease.is_some() {
                self.serve_lease();
                if self.lease.as_ref().is_some_and(Connection::is_closed) {
                    return Ok(());
                }
                idle_until = Instant::now() + self.idle_limit;
            }
            self.callers.extend(std::iter::from_fn(|| listener.accept()));
            std::mem::take(&mut self.callers).into_iter().for_each(|one| self.serve_caller(one));
            if self.lease.is_none() && (self.child.is_none() || Instant::now() >= idle_until) {
                let Some(left) = self.time_left() else { return Ok(()) };
                idle_until = Instant::now() + left;
            }
        }
    }

    fn notice_exit(&mut self) {
        let Some(ended) = self.child.as_mut().and_then(|child| child.try_wait().transpose()) else {
            return;
        };
        if let Some(status) = ended.or_log("wait for Claude Code").filter(|end| !end.success()) {
            base::log::write(format_args!("Claude Code ended by itself ({status})"));
        }
        self.child = None;
        self.report(&Report::Exited);
    }

    fn serve_lease(&mut self) {
        self.lease.iter_mut().for_each(Connection::exchange);
        while let Some(frame) = self.lease.as_mut().and_then(Connection::take) {
            if let Frame::Message(request) = frame {
                self.carry_out(request);
            }
        }
    }

    fn carry_out(&mut self, request: Request) {
        match request {
            Request::Start { launch, log } => {
                base::log::start(log, "keeper");
                self.start(*launch);
            }
            Request::Take => self.report(&Report::Running),
            Request::Restart(id, changed) => {
                let Some(mut launch) = self.launch.take() else { return };
                launch.flags.retain(|flag| !flag.acts_once() && !flags::has(&changed, &flag.name));
                launch.flags.extend(changed.into_iter().chain([Flag::new("--resume", [id])]));
                self.start(launch);
            }
            Request::Stop => {
                self.stop();
                self.report(&Report::Exited);
            }
            Request::Keep(limit) => {
                (self.idle_limit, self.lease) = (limit.unwrap_or(self.idle_limit), None)
            }
        }
    }

    fn serve_caller(&mut self, mut caller: Connection) {
        caller.exchange();
        let Some(Frame::Message(Request::Take)) = caller.take() else {
            self.callers.extend(Some(caller).filter(|caller| !caller.is_closed()));
            return;
        };
        let report = match (&self.lease, &self.child) {
            (Some(_), _) => Report::Refused(IN_USE.to_owned()),
            (None, None) => Report::Exited,
            (None, Some(_)) => Report::Running,
        };
        caller.queue(&report);
        // A caller that has given up must not get the lease, whose loss would end the session.
        if caller.flush() && matches!(report, Report::Running) {
            self.lease = Some(caller);
        }
    }

    fn report(&mut self, report: &Report) {
        // A lease that is gone shows at the next read.
        if let Some(lease) = &mut self.lease {
            lease.queue(report);
            lease.flush();
        }
    }

    fn start(&mut self, mut launch: Launch) {
        let report = match self.spawn(&launch) {
            Ok(()) => Report::Running,
            Err(error) => {
                Report::Refused(format!("cannot start {}: {error:#}", launch.program.display()))
            }
        };
        launch.prompt = None;
        self.launch = Some(launch);
        self.report(&report);
    }

    fn spawn(&mut self, launch: &Launch) -> Result<()> {
        let given = |name: &str| {
            launch.environment.iter().find(|(key, _)| key == name).map(|(_, value)| value)
        };
        let mut command = Command::new(&launch.program);
        command.args(launch.flags.iter().flat_map(Flag::words)).current_dir(&launch.cwd);
        // TMUX and TMUX_PANE stay the caller's, so that tools find the user's own server.
        command.env_clear().envs(launch.environment.iter().cloned());
        command.envs(std::env::var_os("TERM").map(|term| ("TERM", term)));
        command.env("PWD", &launch.cwd).env(FOLDER_VARIABLE, self.folder);
        command.envs(given(OWN_EDITOR).or(given("VISUAL")).map(|editor| (OWN_EDITOR, editor)));
        command.env("VISUAL", folder::editor_link(&folder::server(self.folder)?));
        if let Some(prompt) = &launch.prompt {
            command.stdin(File::open(prompt)?);
            fs::remove_file(prompt)?;
        }
        let record = Record {
            child: Process::with_pid(self.child.insert(command.spawn()?).id()),
            keeper: Some(Process::current()),
            server: self.server.clone(),
            pane: std::env::var("TMUX_PANE")?,
            config: launch.config.clone(),
            fingerprint: launch.fingerprint,
            model: flags::value(&launch.flags, "--model").map(str::to_owned),
            unattended: given(UNATTENDED).is_some(),
        };
        record.write(self.folder)
    }

    fn stop(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        // Under a wrapper script, Claude Code is not our child.
        let session = Record::read(self.folder).and_then(|record| record.session());
        session.iter().for_each(|session| terminate(&session.process));
        terminate(&Process::with_pid(child.id()));
        std::thread::spawn(move || child.wait().or_log("wait for Claude Code"));
    }

    /// How much longer a kept session lives if nothing happens in it.
    fn time_left(&self) -> Option<Duration> {
        let held = Held::at(self.folder).ok().filter(|_| self.child.is_some())?;
        let session = held.session()?;
        let asks_person = session.status == Status::Waiting && !held.is_unattended();
        if session.status == Status::Busy || asks_person || held.is_attached() {
            return Some(self.idle_limit);
        }
        self.idle_limit
            .checked_sub(session.status_file.metadata().ok()?.modified().ok()?.elapsed().ok()?)
    }
}
