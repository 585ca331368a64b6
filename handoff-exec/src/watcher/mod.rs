//! The watcher: one loop that takes requests from every project and gives each its turn in front
//! of the person. It keeps its queue in memory only, so nothing can run after it has gone.

mod caller;
mod command;
mod console;
mod copy;
mod question;
mod running;
mod terminal;
mod turn;

use anyhow::{Context, Result, ensure};
use base::signals::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGWINCH, Signals};
use caller::{Asked, Caller};
use console::{CTRL_C, Console};
use handoff::link::{Folder, Link};
use handoff::protocol::{Counts, Cut, Event, Request, Seat, Status};
use rustix::event::{PollFd, PollFlags};
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};
use turn::Turn;
use windows::Session;

/// While anything is pending, the clock and the callers' agents are looked at this often.
const LOOK: Duration = Duration::from_millis(100);
/// No command starts this soon after a discarded key: the rest of those keys is not meant for it.
const TYPING_PAUSE: Duration = Duration::from_millis(300);
const MOST_PENDING: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// The caller that opened the window holds the start lock.
    InWindow,
    Foreground,
}

pub fn run(session: &Session, start: Start, keys: bool) -> Result<()> {
    let folder = Folder::of(session);
    let keyboard = keys.then(console::keyboard).flatten();
    let starting = (start == Start::Foreground).then(|| folder.lock_start()).transpose()?;
    let earlier = succeed(session, keyboard.is_some())?;
    let life = folder.life_lock()?;
    life.lock()?;
    let ending = Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?;
    let changes = Signals::catch(&[SIGCHLD, SIGWINCH])?;
    let console = Console::open(keyboard.is_some())?;
    let _ = std::fs::remove_file(folder.socket());
    let listener = base::socket::at(&folder.socket(), |path| UnixListener::bind(path))
        .with_context(|| format!("cannot listen at {}", folder.socket().display()))?;
    listener.set_nonblocking(true)?;
    drop(starting);

    let in_window = start == Start::InWindow;
    let pane = tmux::Server::surrounding().and(std::env::var("TMUX_PANE").ok());
    let done = earlier.iter().flat_map(|status| &status.projects);
    let mut watcher = Watcher {
        _life: life,
        listener,
        seat: Seat { in_window, keyboard, pane },
        console,
        callers: Vec::new(),
        successors: Vec::new(),
        queue: VecDeque::new(),
        turn: None,
        done: done.map(|(project, counts)| (project.clone(), counts.done)).collect(),
        last_id: 0,
        // The earlier watcher's callers come back in any order, and are sorted meanwhile.
        not_before: Instant::now() + if earlier.is_some() { TYPING_PAUSE } else { Duration::ZERO },
        closing: None,
    };
    watcher.console.greet();
    watcher.serve(&ending, &changes)
}

/// Takes over from a watcher that has no person of its own, and gives its last status.
fn succeed(session: &Session, keys: bool) -> Result<Option<Status>> {
    let Some(link) = Link::connect(session)? else { return Ok(None) };
    let Status { pid, seat, .. } = &link.status;
    ensure!(
        keys && (seat.in_window || seat.keyboard.is_none()),
        "a watcher is already running {seat} (pid {pid}); use it, or end it with `handoff-exec stop`"
    );
    crate::control::note_wait(&link.status);
    Ok(Some(link.take_over()))
}

#[derive(Clone, Copy, PartialEq)]
enum Closing {
    Stop,
    GiveWay,
}

/// The fields are dropped in order: the way is free before any caller hears that we have gone.
struct Watcher {
    listener: UnixListener,
    console: Console,
    _life: File,
    seat: Seat,
    /// Those that have asked nothing yet, or have yet to take their last answer.
    callers: Vec<Caller>,
    /// Those that wait for this watcher to go.
    successors: Vec<Caller>,
    queue: VecDeque<Asked>,
    turn: Option<Turn>,
    done: BTreeMap<String, usize>,
    last_id: u32,
    not_before: Instant,
    closing: Option<Closing>,
}

impl Watcher {
    fn serve(mut self, ending: &Signals, changes: &Signals) -> Result<()> {
        loop {
            self.wait([ending, changes])?;
            changes.take();
            self.on_keys();
            if ending.take() {
                self.closing = Some(Closing::Stop);
            }
            self.hear_callers();
            self.advance();
            if let Some(closing) = self.closing.filter(|_| self.turn.is_none()) {
                self.close(closing);
                return Ok(());
            }
        }
    }

    fn wait(&self, signals: [&Signals; 2]) -> Result<()> {
        let mut fds: Vec<_> = signals.map(|signals| PollFd::new(signals, PollFlags::IN)).into();
        fds.push(PollFd::new(&self.listener, PollFlags::IN));
        fds.extend(self.console.poll_fd());
        let queued = self.queue.iter().map(|asked| &asked.caller);
        fds.extend(
            self.callers.iter().chain(&self.successors).chain(queued).flat_map(Caller::poll_fd),
        );
        fds.extend(self.turn.iter().flat_map(Turn::poll_fds));
        let is_busy = self.turn.is_some() || !self.queue.is_empty();
        Ok(base::time::poll_until(&mut fds, is_busy.then(|| Instant::now() + LOOK))?)
    }

    fn on_keys(&mut self) {
        let Some(keys) = self.console.read_keys() else {
            return self.closing = Some(Closing::Stop);
        };
        match &mut self.turn {
            _ if keys.is_empty() => {}
            Some(turn) => turn.on_keys(&keys, &mut self.console),
            None if keys.contains(&CTRL_C) => self.closing = Some(Closing::Stop),
            None => self.not_before = Instant::now() + TYPING_PAUSE,
        }
    }

    fn hear_callers(&mut self) {
        while let Ok((socket, _)) = self.listener.accept() {
            let hello = Event::Hello(self.status());
            self.callers.extend(Caller::greet(socket, &hello));
        }
        for mut caller in std::mem::take(&mut self.callers) {
            match caller.exchange() {
                Some(Request::Run(job)) => self.enqueue(Asked::to_run(caller, job)),
                Some(Request::Ask { asker, asked }) => {
                    self.enqueue(Asked::to_answer(caller, asker, asked))
                }
                Some(Request::Stop) => {
                    self.closing = Some(Closing::Stop);
                    self.successors.push(caller);
                }
                Some(Request::GiveWay) => {
                    self.closing.get_or_insert(Closing::GiveWay);
                    self.successors.push(caller);
                }
                None if caller.is_finished() => {}
                None => self.callers.push(caller),
            }
        }
        self.successors.retain_mut(|successor| successor.is_there());
        // The watcher that asked us to give way has itself been interrupted.
        self.closing.take_if(|closing| *closing == Closing::GiveWay && self.successors.is_empty());
    }

    fn enqueue(&mut self, mut new: Asked) {
        if self.queue.len() >= MOST_PENDING {
            let why = format!("{MOST_PENDING} commands already wait for the person; try later");
            return self.dismiss(new.caller, &Event::Ended(Err(Cut::Refused(why))));
        }
        let place = self.queue.partition_point(|asked| asked.origin.asked <= new.origin.asked);
        let ahead = place + usize::from(self.turn.is_some());
        if ahead > 0 {
            new.caller.send(&Event::Queued(ahead));
        }
        self.queue.insert(place, new);
    }

    /// Moves the present turn on, and begins the next ones.
    fn advance(&mut self) {
        for mut asked in std::mem::take(&mut self.queue) {
            match asked.lapse(self.console.last_key) {
                Some(cut) => self.dismiss(asked.caller, &Event::Ended(Err(cut))),
                None => self.queue.push_back(asked),
            }
        }
        loop {
            if let Some(turn) = &mut self.turn {
                if self.closing == Some(Closing::Stop) {
                    turn.cut_short(Cut::WatcherStopped);
                }
                let Some(ending) = turn.advance(&mut self.console) else { break };
                let Some(asked) = self.turn.take().map(Turn::into_asked) else { break };
                if ending.as_ref().is_err_and(|cut| *cut != Cut::Interrupted) {
                    // The person may be in the middle of an answer.
                    let pause = self.console.last_key.map(|key| key + TYPING_PAUSE);
                    self.not_before = pause.unwrap_or(self.not_before);
                }
                *self.done.entry(asked.origin.project).or_default() += 1;
                self.dismiss(asked.caller, &Event::Ended(ending));
            }
            if self.closing.is_some() || Instant::now() < self.not_before {
                break;
            }
            let Some(asked) = self.queue.pop_front() else { break };
            match Turn::begin(self.last_id + 1, asked, &mut self.console) {
                Ok(turn) => (self.turn, self.last_id) = (Some(turn), self.last_id + 1),
                Err(refused) => self.dismiss(refused.0.caller, &Event::Ended(Err(refused.1))),
            }
        }
        if self.closing == Some(Closing::GiveWay) {
            let unstarted = self.turn.take_if(|turn| !turn.is_under_way());
            unstarted.into_iter().for_each(|turn| self.queue.push_front(turn.into_asked()));
        }
    }

    fn dismiss(&mut self, mut caller: Caller, last: &Event) {
        caller.send_last(last);
        self.callers.extend(Some(caller).filter(|caller| !caller.is_finished()));
    }

    fn close(mut self, closing: Closing) {
        let (last, farewell) = match closing {
            Closing::Stop => (Event::Ended(Err(Cut::WatcherStopped)), "the watcher has stopped"),
            Closing::GiveWay => (Event::AskAgain, "another watcher has taken over"),
        };
        self.console.say(farewell);
        let status = Event::Hello(self.status());
        self.successors.iter_mut().for_each(|successor| successor.send_last(&status));
        drop(self.listener);
        for asked in &mut self.queue {
            asked.caller.send_last(&last);
        }
        for caller in &mut self.callers {
            // One that has only just connected has lost nothing, and finds the next watcher.
            caller.send_last(&Event::AskAgain);
            caller.drain();
        }
    }

    fn status(&self) -> Status {
        let counts =
            |(project, &done): (&String, _)| (project.clone(), Counts { pending: 0, done });
        let mut projects: BTreeMap<_, _> = self.done.iter().map(counts).collect();
        let current = self.turn.as_ref().map(Turn::describe);
        let queued = self.queue.iter().map(|asked| &asked.origin.project);
        for project in queued.chain(current.iter().map(|current| &current.project)) {
            projects.entry(project.clone()).or_default().pending += 1;
        }
        let (pid, seat) = (std::process::id(), self.seat.clone());
        Status { pid, takes_questions: true, seat, current, projects }
    }
}
