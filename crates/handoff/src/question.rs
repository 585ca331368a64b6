//! Borrows the person's screen and keys for a command that runs on the caller's own terminal.
//!
//! A thread deals with the watcher and tmux, so no method here waits. Nothing is printed, because
//! stdout and stderr belong to the command, and no key is stored.

use crate::link::{Link, Patience};
use crate::protocol::{AbortReason, Asker, Event, Request};
use anyhow::Result;
use ipc::Frame;
use plain::Size;
use rustix::event::{PollFd, PollFlags};
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use waiting::Notifier;
use windows::SharedSession;

/// How much of the terminal's output is kept for the person: more than a screen.
const KEPT: usize = 64 << 10;
/// How often an older watcher, which takes no questions, is asked whether it is idle yet.
const IDLE_CHECK: Duration = Duration::from_millis(100);

/// Dropping it ends the turn, or leaves the queue.
pub struct Question {
    /// A byte in either direction says that there is something to take.
    wake: UnixStream,
    printed: Arc<Mutex<Vec<u8>>>,
    answers: Receiver<Answer>,
}

/// It has no `Debug`, so that keys cannot reach a log by accident.
pub enum Answer {
    /// Write these to the terminal. They never hold Ctrl-C.
    Keys(Vec<u8>),
    /// The size of the person's terminal: first when the turn begins, then at each change.
    Resized(Size),
    /// By the person's Ctrl-C, a deny pattern, or a watcher that takes no keys. Nothing follows.
    Declined,
    /// It was stopped or killed, or none could be started. Nothing follows.
    WatcherGone,
}

impl Question {
    pub fn ask(session: SharedSession, asker: Asker) -> Result<Question> {
        let (wake, threads_end) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        threads_end.set_nonblocking(true)?;
        let (sender, answers) = mpsc::channel();
        let printed = Arc::default();
        let mut relay = Relay {
            wake: threads_end,
            printed: Arc::clone(&printed),
            answers: sender,
            kept: Vec::new(),
        };
        std::thread::Builder::new().spawn(move || {
            let last = relay.serve(&session, &asker).unwrap_or(Answer::WatcherGone);
            relay.give(last);
            // Our end stays open until the question is dropped: a closed one would poll as readable.
            while relay.wait(None, None).is_ok_and(|asking| asking) {}
        })?;
        Ok(Question { wake, printed, answers })
    }

    /// Adds to what the terminal has printed. The end of it is kept until the turn comes.
    pub fn show(&self, bytes: &[u8]) {
        if let Ok(mut printed) = self.printed.lock() {
            keep_end(&mut printed, bytes);
        }
        // A full socket will wake the thread as it is.
        let _ = (&self.wake).write(&[0]);
    }

    /// Call it until it gives `None` whenever the descriptor is readable. It never waits.
    pub fn next(&self) -> Option<Answer> {
        drain(&self.wake);
        self.answers.try_recv().ok()
    }
}

impl AsFd for Question {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }
}

/// The thread's side of a [`Question`].
struct Relay {
    wake: UnixStream,
    printed: Arc<Mutex<Vec<u8>>>,
    answers: Sender<Answer>,
    /// The end of all that was printed, for whichever watcher gives us a turn.
    kept: Vec<u8>,
}

impl Relay {
    /// Gives the last answer.
    fn serve(&mut self, session: &SharedSession, asker: &Asker) -> Result<Answer> {
        if crate::admission::admit_question(&asker.command).is_err() {
            return Ok(Answer::Declined);
        }
        let request = Request::Ask { asker: asker.clone(), asked: SystemTime::now() };
        while let Some(mut link) = self.watcher(session)? {
            link.connection.queue(&request);
            if let Some(last) = self.take_turn(session, link)? {
                return Ok(last);
            }
        }
        Ok(Answer::Declined)
    }

    /// A watcher that takes questions. None if there is to be none, or the question was dropped.
    fn watcher(&mut self, session: &SharedSession) -> Result<Option<Link>> {
        loop {
            let link = Link::connect_or_start(session, true, Patience::usual())?;
            if link.status.seat.keyboard.is_none() {
                return Ok(None);
            } else if !link.is_first_version() {
                return Ok(Some(link));
            } else if link.status.pending() == 0 {
                link.replace(session, true, |_| {})?;
            } else if !self.wait(None, Some(Instant::now() + IDLE_CHECK))? {
                return Ok(None);
            }
        }
    }

    /// None if the next watcher is to be asked.
    fn take_turn(&mut self, session: &SharedSession, mut link: Link) -> Result<Option<Answer>> {
        let mut notifier = None;
        loop {
            match link.connection.take() {
                Some(Frame::Bytes(keys)) => self.give(Answer::Keys(keys.to_vec())),
                Some(Frame::Message(Event::Resized { columns, rows })) => {
                    self.give(Answer::Resized(Size { columns, rows }));
                }
                Some(Frame::Message(Event::Raised(item))) => {
                    self.take_printed();
                    link.connection.queue_bytes(&self.kept);
                    let location = link.status.seat.location();
                    notifier = Some(Notifier::start(session.server.clone(), item, location));
                }
                Some(Frame::Message(Event::AskAgain)) => return Ok(None),
                Some(Frame::Message(Event::Ended(Err(AbortReason::WatcherStopped)))) => {
                    return Ok(Some(Answer::WatcherGone));
                }
                Some(Frame::Message(Event::Ended(_))) => return Ok(Some(Answer::Declined)),
                Some(Frame::Message(_)) => {}
                Some(Frame::NotUnderstood) => return Ok(Some(Answer::WatcherGone)),
                None => {
                    if link.connection.is_closed() {
                        return Ok(Some(Answer::WatcherGone));
                    }
                    link.connection.flush();
                    let is_asking = self.wait(Some(link.connection.poll_fd()), None)?;
                    let printed = self.take_printed();
                    // What a stopped watcher cannot take is dropped.
                    if notifier.is_some() && !printed.is_empty() && link.connection.backlog() < KEPT
                    {
                        link.connection.queue_bytes(&printed);
                    }
                    link.connection.exchange();
                    if !is_asking {
                        return Ok(Some(Answer::WatcherGone));
                    }
                }
            }
        }
    }

    /// False once the question has been dropped.
    fn wait(&self, socket: Option<PollFd>, deadline: Option<Instant>) -> Result<bool> {
        let mut fds: Vec<_> = socket.into_iter().collect();
        fds.push(PollFd::new(&self.wake, PollFlags::IN));
        base::time::poll_until(&mut fds, deadline)?;
        Ok(drain(&self.wake))
    }

    fn take_printed(&mut self) -> Vec<u8> {
        let printed =
            self.printed.lock().map(|mut it| std::mem::take(&mut *it)).unwrap_or_default();
        keep_end(&mut self.kept, &printed);
        printed
    }

    fn give(&self, answer: Answer) {
        // Either fails only if the question has been dropped, or is due to wake already.
        let _ = self.answers.send(answer);
        let _ = (&self.wake).write(&[0]);
    }
}

fn keep_end(kept: &mut Vec<u8>, bytes: &[u8]) {
    kept.extend(bytes);
    kept.drain(..kept.len().saturating_sub(KEPT));
}

/// Takes every wake-up byte, and tells whether the other end is still open.
fn drain(mut wake: &UnixStream) -> bool {
    loop {
        match wake.read(&mut [0; 256]) {
            Ok(1..) => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return error.kind() == ErrorKind::WouldBlock,
            Ok(0) => return false,
        }
    }
}
