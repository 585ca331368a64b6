//! The pane's program. It starts Claude Code, and ends it when the lease is lost or a kept session
//! has idled too long.

use crate::folder::{self, Folder};
use crate::keyboard::OWN_EDITOR;
use crate::orders::{FIRST, IN_USE, LATER, Order, Report, receive, send};
use crate::session::Record;
use crate::{FOLDER_VARIABLE, Held, IDLE_LIMIT, Launch};
use anyhow::{Context, Result};
use base::process::Process;
use base::signals::{SIGHUP, SIGINT, SIGTERM, Signals};
use claude::environment::UNATTENDED;
use claude::interactive::flags::{self, Flag};
use claude::sessions::Status;
use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

struct Keeper<'a> {
    folder: &'a Path,
    server: Process,
    launch: Option<Launch>,
    child: Option<Child>,
    lease: Option<UnixStream>,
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
        idle_limit: IDLE_LIMIT,
    };
    let served = keeper.serve();
    keeper.stop();
    folder::remove(path);
    // A person may have opened more windows, which would keep the server up.
    folder::signal(&keeper.server, Signal::TERM);
    served
}

impl Keeper<'_> {
    fn serve(&mut self) -> Result<()> {
        let ending = Signals::catch(&[SIGTERM, SIGHUP])?;
        // A person's Ctrl-C in an editor is for the editor.
        let waking = Signals::catch(&[Signal::CHILD.as_raw(), SIGINT, Signal::QUIT.as_raw()])?;
        let listener = base::socket::at(&self.folder.join(LATER), |at| UnixListener::bind(at))?;
        std::os::unix::fs::symlink(
            std::env::current_exe()?,
            folder::editor_link(&folder::server(self.folder)?),
        )?;
        self.lease =
            Some(base::socket::at(&self.folder.join(FIRST), |at| UnixStream::connect(at))?);
        let mut idle_until = Instant::now();
        loop {
            let fds = [ending.as_fd(), waking.as_fd(), listener.as_fd()]
                .into_iter()
                .chain(self.lease.iter().map(AsFd::as_fd));
            let mut fds: Vec<_> =
                fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            base::time::poll_until(&mut fds, self.lease.is_none().then_some(idle_until))?;
            let [called, ordered] =
                [2, 3].map(|at| fds.get(at).is_some_and(|fd| !fd.revents().is_empty()));
            waking.take();
            if ending.take() {
                return Ok(());
            }
            if self.child.as_mut().is_some_and(|child| !matches!(child.try_wait(), Ok(None))) {
                self.child = None;
                self.report(&Report::Exited);
            }
            if ordered {
                let Some(order) = self.lease.as_ref().and_then(receive) else { return Ok(()) };
                self.obey(order);
                idle_until = Instant::now() + self.idle_limit;
            } else if called {
                self.answer(listener.accept()?.0);
            }
            if self.lease.is_none() && (self.child.is_none() || Instant::now() >= idle_until) {
                let Some(left) = self.time_left() else { return Ok(()) };
                idle_until = Instant::now() + left;
            }
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Start(launch) => self.start(*launch),
            Order::Restart(id, changed) => {
                let Some(mut launch) = self.launch.take() else { return };
                let once = |flag: &Flag| flag.chooses_session() || flag.name == "--worktree";
                launch.flags.retain(|flag| !once(flag) && !flags::has(&changed, &flag.name));
                launch.flags.extend(changed.into_iter().chain([Flag::new("--resume", [id])]));
                self.start(launch);
            }
            Order::Stop => {
                self.stop();
                self.report(&Report::Exited);
            }
            Order::Keep(limit) => {
                (self.idle_limit, self.lease) = (limit.unwrap_or(self.idle_limit), None)
            }
        }
    }

    fn answer(&mut self, caller: UnixStream) {
        if self.lease.is_some() {
            let _ = send(&caller, &Report::Refused(IN_USE.to_owned()));
        } else if self.child.is_some() && send(&caller, &Report::Running).is_ok() {
            self.lease = Some(caller);
        }
    }

    fn report(&self, report: &Report) {
        // A lease that is gone shows at the next read.
        self.lease.iter().for_each(|lease| drop(send(lease, report)));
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
            server: self.server.clone(),
            pane: std::env::var("TMUX_PANE")?,
            config: launch.config.clone(),
            fingerprint: launch.fingerprint,
            model: flags::value(&launch.flags, "--model").map(str::to_owned),
            unattended: given(UNATTENDED).is_some(),
        };
        base::files::write_atomically(
            &self.folder.join(Record::FILE),
            &serde_json::to_vec(&record)?,
        )
    }

    fn stop(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        // Under a wrapper script, Claude Code is not our child.
        let session = Record::read(self.folder).and_then(|record| record.session());
        session.iter().for_each(|session| folder::terminate(&session.process));
        folder::terminate(&Process::with_pid(child.id()));
        let _ = child.wait();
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
