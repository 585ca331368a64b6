//! A window's recorder. tmux gives it every byte that the pane prints and types whatever it writes,
//! so the tools reach the window through its socket without starting tmux. One thread, one `poll`.
//!
//! - Output: `scan` takes the shell's marks out, `marks` turns them into `runs`, and `log` keeps the
//!   rest. Each `peer` takes the log at its own pace; `readers` remembers who has been given what.
//! - Commands: `requests` puts them in the `queue`, from where each `submission` takes one
//!   to the `shell`, in the words of `scripts`. `remote` guards forced ones, and `records` is their journal.
//! - Keys: `keyboard`, `reply` and `allowance`.
//! - State: `attention` notices prompts, `history` knows who started and who stopped each command,
//!   and `status` tells viewers.
//! - The window's life: `launcher`, `folder`, `job`, `farewell` and `hangup`.

mod agent_news;
mod allowance;
mod args;
mod attention;
mod echoes;
mod environment;
mod family;
mod farewell;
mod folder;
mod hangup;
mod history;
mod job;
mod keyboard;
mod launcher;
mod log;
mod marks;
mod needs;
mod pane;
mod peer;
mod queue;
mod readers;
mod reads;
mod records;
mod remote;
mod reply;
mod requests;
mod runs;
pub mod scan;
mod scripts;
mod shell;
mod status;
mod submission;
mod watch;

pub use args::Args;

use crate::scripts::offer;
use anyhow::Result;
use args::PaneArgs;
use base::log::OrLog;
use base::process;
use peer::{Peer, PeerId};
use rustix::event::{PollFd, PollFlags};
use std::fs;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use windows::protocol::{Ending, Event, RunId};
use windows::start::{Arrival, announce};
use windows::store;

/// How long a closed window's last output is kept for a slow reader.
const LINGER: Duration = Duration::from_secs(600);

struct Recorder {
    dir: PathBuf,
    pane: pane::Pane,
    shell: shell::Shell,
    runs: runs::Runs,
    peers: Vec<Peer>,
    queue: queue::Queue,
    submission: Option<submission::Submission>,
    remote: remote::RemoteLogin,
    records: records::Records,
    /// A typed reader that we gave up on. Should it start after all, it is fed nothing.
    abandoned: Option<(windows::protocol::RunId, String)>,
    attention: attention::Attention,
    keyboard: keyboard::Keyboard,
    needs: needs::Needs,
    readers: readers::Readers,
    history: history::History,
    allowance: allowance::Allowance,
    published: status::Published,
    /// sudo may have been given a password here since the agent's last command began.
    sudo_may_remember: bool,
    /// The whole text of the last command that a tool ran. The history keeps only its start.
    last_submitted: Option<(RunId, String)>,
    /// The unattended run whose end closes this window.
    job: Option<job::JobWatch>,
    /// The shell said that it exits, with this code.
    exit_code: Option<u8>,
    /// The next moment at which something must be looked at again.
    wake: Option<Instant>,
}

pub fn run(args: Args, _: &mut dyn std::io::Write) -> Result<ExitCode> {
    match args {
        Args::Launch { folder } => launcher::become_shell(&folder)?,
        Args::Initial { folder } => environment::note_initial(&folder)?,
        Args::Discard { folder } => allowance::discard_unread_keys(&folder)?,
        Args::Farewell { folder } => farewell::await_confirmation(&folder),
        Args::Record(pane) => record(&pane)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn record(args: &PaneArgs) -> Result<()> {
    let window = store::load(args.folder.clone()).map(|entry| entry.record.full_name());
    let log = store::state_of(&args.folder)?.log();
    base::log::start(log, format_args!("recorder {}", window.unwrap_or_default()));
    let started = Recorder::start(args);
    announce(
        &args.folder,
        &started.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default(),
    );
    // Its stderr leads nowhere.
    let Some((mut recorder, folder)) = started.or_log("start") else { return Ok(()) };
    recorder.serve(folder).or_log("serve");
    recorder.close().or_log("close");
    Ok(())
}

impl Recorder {
    fn start(args: &PaneArgs) -> Result<(Recorder, folder::Folder)> {
        let (mut pane, dir, arrival) = (args.open()?, args.folder.as_path(), args.arrival);
        // What an earlier recorder offered has no caller any more.
        offer::withdraw(dir);
        let folder = folder::Folder::open(dir)?;
        let recorder = Recorder {
            dir: dir.to_owned(),
            shell: match arrival {
                Arrival::WithShell => shell::Shell::starting(&pane),
                Arrival::Late => shell::Shell::already_running(&mut pane, dir),
            },
            pane,
            runs: runs::Runs::new(),
            peers: Vec::new(),
            queue: Default::default(),
            submission: None,
            remote: remote::RemoteLogin::of(dir),
            records: Default::default(),
            abandoned: None,
            attention: Default::default(),
            keyboard: Default::default(),
            needs: Default::default(),
            readers: Default::default(),
            history: Default::default(),
            allowance: Default::default(),
            published: Default::default(),
            sudo_may_remember: arrival == Arrival::Late,
            last_submitted: None,
            job: job::JobWatch::of(dir),
            exit_code: None,
            wake: None,
        };
        Ok((recorder, folder))
    }

    /// Returns when tmux lets go of us, or the pane's process has ended.
    fn serve(&mut self, mut folder: folder::Folder) -> Result<()> {
        let mut scanner = scan::Scanner::new(store::nonce_of(&self.dir));
        let mut chunk = vec![0; 128 << 10];
        self.close_with_job();
        let (output, mut peer_ids) = (std::io::stdin(), 0..);
        loop {
            let mut fds = vec![
                PollFd::new(&output, PollFlags::IN),
                PollFd::new(&folder.listener, PollFlags::IN),
            ];
            fds.extend(self.peers.iter().map(Peer::interest));
            fds.extend(self.job.iter().filter_map(job::JobWatch::interest));
            fds.extend(self.needs.interest());
            base::time::poll_until(
                &mut fds,
                self.wake.take().into_iter().chain([folder.deadline()]).min(),
            )?;
            let ready: Vec<_> =
                fds.iter().map(|fd| !fd.revents().difference(PollFlags::OUT).is_empty()).collect();

            if ready[0] {
                match rustix::io::read(output.as_fd(), &mut chunk) {
                    Ok(0) | Err(_) => return Ok(()),
                    Ok(count) => scanner.scan(&chunk[..count], |piece| self.absorb(piece)),
                }
                self.note_runs();
            } else if process::inspect(self.pane.pid).is_none()
                && self.pane.quiet_for() > shell::SETTLED
            {
                // Under `remain-on-exit` the pipe outlives the process.
                return Ok(());
            }
            for index in (0..self.peers.len()).filter(|index| ready[index + 2]) {
                self.listen_to(index);
            }
            if let Some(connection) = ready[1].then(|| folder.listener.accept()).flatten() {
                self.peers.push(Peer::new(peer_ids.next().unwrap_or_default(), connection));
                self.listen_to(self.peers.len() - 1);
            }
            self.close_with_job();
            self.drop_gone_peers();
            self.look_at_runs();
            self.look_for_remote_shell();
            self.advance_submission();
            if !self.awaits_fence() {
                self.advance_queue();
            }
            self.advance_keyboard();
            self.advance_replies();
            self.note_runs();
            self.close_records();
            self.update_needs();
            self.publish();
            self.pump();
            folder.keep(&self.pane.id, std::mem::take(&mut self.history.may_have_written));
        }
    }

    fn wake_at(&mut self, moment: Instant) {
        self.wake = Some(self.wake.map_or(moment, |wake| wake.min(moment)));
    }

    fn peer(&mut self, id: PeerId) -> Option<&mut Peer> {
        self.peers.iter_mut().find(|peer| peer.id == id)
    }

    fn tell(&mut self, id: PeerId, event: &Event) {
        if let Some(peer) = self.peer(id) {
            peer.tell(event);
        }
    }

    fn pump(&mut self) {
        for peer in &mut self.peers {
            peer.pump(&self.pane.log, &self.runs, self.attention.prompt());
        }
    }

    fn drop_gone_peers(&mut self) {
        while let Some(index) = self.peers.iter().position(|peer| peer.gone) {
            let Peer { id, command, .. } = self.peers.remove(index);
            self.history.may_have_written |= command.is_some();
            self.cancel(id, submission::Departure::Gone);
        }
    }

    /// Tells everyone why there will be no more, and removes the folder if the window is gone.
    fn close(mut self) -> Result<()> {
        let server = store::server_of(&self.dir)?;
        let pane = server.pane(&self.pane.id);
        let window_lives = pane.is_ok_and(|pane| !pane.dead && pane.pid == self.pane.pid);
        let cause = match self.exit_code {
            _ if window_lives => "another `pipe-pane` replaced the window's recorder".to_owned(),
            Some(code) => format!("the window's shell exited with code {code}"),
            None => "the window closed: it was killed, or its shell exited".to_owned(),
        };
        self.pane.tty.restore_width();
        self.step_submission(submission::Input::WindowClosing);
        self.refuse_all(&cause);
        if !window_lives {
            if self.history.has_served_agent {
                hangup::what_the_agent_left(self.pane.pid, &self.pane.id);
            }
            // Whoever closed the window may have removed it.
            let _ = fs::remove_dir_all(&self.dir);
        }
        let end = self.pane.log.end();
        self.runs.end_all(end, Ending::Lost(cause));
        self.note_runs();
        self.close_records();
        for watch in self.peers.iter_mut().filter_map(|peer| peer.watch.as_mut()) {
            watch.leave_at = Some(end);
        }
        let deadline = Instant::now() + LINGER;
        loop {
            self.pump();
            self.peers.retain(|peer| peer.is_backed_up() && !peer.gone);
            if self.peers.is_empty() || Instant::now() > deadline {
                return Ok(());
            }
            let mut fds: Vec<_> = self
                .peers
                .iter()
                .map(|peer| PollFd::new(&peer.connection, PollFlags::OUT))
                .collect();
            base::time::poll_until(&mut fds, Some(deadline))?;
        }
    }
}
