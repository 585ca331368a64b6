//! Follows a run or a window until something ends the wait.

use super::text::Text;
use super::{End, Link, Outcome, Plan, Streaming};
use crate::Window;
use crate::protocol::{Ending, Event, Request};
use anyhow::Result;
use base::signals::Signals;
use base::{Exit, OrExit};
use claude::Caller;
use ipc::Frame;
use rustix::event::{PollFd, PollFlags};
use std::time::{Duration, Instant};

/// A line is held for two of these, in case the command comes back to redraw it.
const HOLD: Duration = Duration::from_millis(250);
const LIVE_HOLD: Duration = Duration::from_millis(10);
/// Claude Code kills a call 1.5 s after it asks it to stop.
const AFTER_INTERRUPT: Duration = Duration::from_secs(1);
/// How long a recorder may be silent once we have asked to leave.
const AFTER_LEAVING: Duration = Duration::from_secs(2);

/// Presses Ctrl-C for a command that the project's agent started, and follows it to its end.
pub fn stop(
    window: &mut Window,
    deadline: Instant,
    sink: &mut dyn FnMut(&str) -> std::io::Result<()>,
) -> Result<Outcome> {
    follow(window, &Request::Stop, &Plan { deadline: Some(deadline), ..Plan::default() }, sink)
}

pub fn follow(
    window: &mut Window,
    request: &Request,
    plan: &Plan,
    sink: &mut dyn FnMut(&str) -> std::io::Result<()>,
) -> Result<Outcome> {
    let link = window.ask(request)?;
    let has_effects = !matches!(request, Request::Watch(_) | Request::Observe(_));
    if has_effects {
        base::may_have_started(Exit::Lost);
    }
    let screen = &mut || window.screen().unwrap_or_default();
    let (now, mut mid_line) = (Instant::now(), false);
    let sink = &mut |text: &str| {
        mid_line = !text.ends_with('\n');
        sink(text)
    };
    let follower = Follower {
        link,
        plan,
        sink,
        screen,
        text: None,
        leaving: None,
        interrupted: None,
        matched: false,
        screen_unsearched: false,
        stopped_by: None,
        has_output: false,
        last_heard: now,
        last_output: now,
        next_aging: None,
        backlog: plan.backlog.map(|_| String::new()),
    };
    // The command may have started, so no failure from here on is a refusal.
    let outcome = follower.run().or_exit(Exit::Lost)?;
    if has_effects && matches!(outcome.end, End::Refused(_)) {
        base::did_not_start();
    }
    Ok(Outcome { mid_line, ..outcome })
}

struct Follower<'a> {
    link: Link,
    plan: &'a Plan<'a>,
    sink: &'a mut dyn FnMut(&str) -> std::io::Result<()>,
    screen: &'a mut dyn FnMut() -> String,
    text: Option<Text>,
    /// Why we have asked to leave.
    leaving: Option<End>,
    interrupted: Option<Instant>,
    matched: bool,
    screen_unsearched: bool,
    stopped_by: Option<Caller>,
    has_output: bool,
    /// When the recorder last sent anything, or we asked to leave.
    last_heard: Instant,
    last_output: Instant,
    next_aging: Option<Instant>,
    backlog: Option<String>,
}

impl Follower<'_> {
    fn run(mut self) -> Result<Outcome> {
        let (end, duration_ms) = loop {
            let is_closed = self.link.connection.is_closed();
            match self.link.connection.take::<Event>() {
                Some(Frame::Bytes(bytes)) => {
                    if let Some(text) = &mut self.text {
                        text.transcript.feed(bytes);
                    }
                    self.on_output()?;
                }
                Some(Frame::Message(Event::Refused(why))) => break (End::Refused(why), 0),
                Some(Frame::Message(Event::Ended { ending, duration_ms })) => {
                    break (self.end_of(ending), duration_ms);
                }
                Some(Frame::Message(Event::Started(start))) if self.plan.stop_when_started => {
                    return Ok(Outcome {
                        end: End::Satisfied,
                        run: start.run,
                        duration_ms: 0,
                        matched: false,
                        mid_line: false,
                        stopped_by: None,
                        differs_from_tmux: false,
                    });
                }
                Some(Frame::Message(event)) => self.on_event(event)?,
                Some(Frame::NotUnderstood) => {}
                None if is_closed => {
                    break (End::Lost("the window's recorder died".to_owned()), 0);
                }
                None => {
                    self.search_screen();
                    if !self.wait()? {
                        break (self.end_without_recorder(), 0);
                    }
                }
            }
        };
        self.finish()?;
        self.link.tell(&Request::Taken { with_screen: self.plan.with_screen });
        let end = match end {
            End::Lost(_) => end,
            _ if self.interrupted.is_some() => {
                End::Interrupted { stopped: matches!(end, End::Exited(_) | End::Refused(_)) }
            }
            end => end,
        };
        Ok(Outcome {
            end,
            differs_from_tmux: self
                .text
                .as_ref()
                .is_some_and(|text| text.transcript.differs_from_tmux()),
            run: self.text.and_then(|text| text.start.run),
            duration_ms,
            matched: self.matched,
            mid_line: false,
            stopped_by: self.stopped_by,
        })
    }

    fn end_of(&mut self, ending: Ending) -> End {
        match ending {
            Ending::Exited(code) => End::Exited(code),
            Ending::Lost(cause) => End::Lost(cause),
            Ending::Left => {
                self.leaving.take().unwrap_or(End::Lost("the window closed".to_owned()))
            }
        }
    }

    /// A command that is known to have started runs on. Of any other, nothing is known.
    fn end_without_recorder(&mut self) -> End {
        let known = self.leaving.take().filter(|_| self.text.is_some());
        known.unwrap_or(End::Lost("the window's recorder stopped answering".to_owned()))
    }

    fn on_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Started(start) => {
                self.text = Some(Text::new(start, self.plan));
                self.last_output = Instant::now();
            }
            Event::Gap(bytes) => base::note(format_args!(
                "{bytes} bytes of output are missing here: a window's log keeps the last 64 MiB, and less on a full disk; send that much to a file"
            )),
            Event::QueuedBehind(command) => base::note(format_args!(
                "this call is queued behind another session's call (`{command}`), and starts when that ends"
            )),
            Event::StoppedBy(caller) => self.stopped_by = Some(caller),
            // The keys of a reply have led back to the shell's prompt.
            Event::Ok => self.leave(End::Satisfied),
            Event::CaughtUp => {
                self.search("");
                if let (Some(text), true) = (&mut self.text, self.backlog.is_some()) {
                    text.transcript.release_lines();
                    self.deliver()?;
                    self.release_backlog()?;
                }
                if self.plan.stop_when_caught_up {
                    self.leave(End::Satisfied);
                }
            }
            Event::Waiting(prompt) if self.plan.stop_at_prompt => self.leave(End::Waiting(prompt)),
            Event::Waiting(prompt) => {
                self.plan.on_prompt.into_iter().for_each(|tell| tell(&prompt))
            }
            _ => {}
        }
        Ok(())
    }

    fn on_output(&mut self) -> Result<()> {
        (self.last_output, self.has_output) = (Instant::now(), true);
        let delivered = self.deliver()?;
        self.search(&delivered);
        // Timers and signals must get their turn while output pours in.
        self.look_at_clock()
    }

    fn deliver(&mut self) -> Result<String> {
        let text = self.text.as_mut().map(Text::take).unwrap_or_default();
        match (&mut self.backlog, self.plan.backlog) {
            (Some(backlog), Some(lines)) => {
                backlog.push_str(&text);
                backlog.drain(..backlog.len() - base::text::last_lines(backlog, lines).len());
            }
            _ if text.is_empty() => {}
            _ => (self.sink)(&text)?,
        }
        Ok(text)
    }

    fn release_backlog(&mut self) -> Result<()> {
        Ok(self.backlog.take().map_or(Ok(()), |backlog| (self.sink)(&backlog))?)
    }

    fn screen(&mut self) -> Option<String> {
        let text = self.text.as_ref().filter(|text| text.transcript.is_alternate())?;
        self.plan.with_screen.then(|| text.preview((self.screen)()))
    }

    fn search(&mut self, delivered: &str) {
        if let (Some(_), Some(text), false) = (self.plan.until, &self.text, self.matched) {
            let held = text.preview(text.transcript.held());
            self.leave_if_matched(delivered);
            self.leave_if_matched(&held);
            // With no new output, the screen is the one that this reader has been given.
            self.screen_unsearched = self.has_output;
        }
    }

    /// This starts tmux, so it waits until nothing else is left to read.
    fn search_screen(&mut self) {
        if std::mem::take(&mut self.screen_unsearched) && !self.matched {
            let screen = self.screen().unwrap_or_default();
            self.leave_if_matched(&screen);
        }
    }

    fn leave_if_matched(&mut self, text: &str) {
        if !text.is_empty() && self.plan.until.is_some_and(|until| until.is_match(text)) {
            self.matched = true;
            self.leave(End::Satisfied);
        }
    }

    fn finish(&mut self) -> Result<()> {
        let screen = self.screen();
        if let Some(text) = &mut self.text {
            text.transcript.finish();
        }
        let last = self.deliver()?;
        self.release_backlog()?;
        let gap = if last.is_empty() || last.ends_with('\n') { "" } else { "\n" };
        Ok(screen.map_or(Ok(()), |screen| (self.sink)(&format!("{gap}{screen}")))?)
    }

    fn leave(&mut self, why: End) {
        if self.leaving.is_none() {
            self.link.tell(&Request::Leave { at_prompt: matches!(why, End::Waiting(_)) });
            (self.leaving, self.last_heard) = (Some(why), Instant::now());
        }
    }

    /// The moments at which to stop waiting, each with what that would mean.
    fn limits(&self) -> impl Iterator<Item = (Instant, End)> + use<> {
        let idle =
            self.plan.idle.filter(|_| self.text.is_some() && !self.link.connection.has_frame());
        let limits = [
            idle.map(|idle| (self.last_output + idle, End::Satisfied)),
            self.plan.deadline.map(|deadline| (deadline, End::OutOfTime)),
            self.interrupted.map(|at| (at + AFTER_INTERRUPT, End::OutOfTime)),
        ];
        limits.into_iter().flatten().take(if self.leaving.is_some() { 0 } else { 3 })
    }

    fn look_at_clock(&mut self) -> Result<()> {
        let now = Instant::now();
        if let Some((_, end)) = self.limits().find(|(moment, _)| *moment <= now) {
            self.leave(end);
        }
        let Some(Text { transcript, .. }) = &mut self.text else { return Ok(()) };
        let hold = match self.plan.streaming {
            Streaming::Live => LIVE_HOLD,
            Streaming::Held if !transcript.has_redrawn() => HOLD,
            _ => {
                self.next_aging = None;
                return Ok(());
            }
        };
        if self.next_aging.take_if(|moment| *moment <= now).is_some() {
            transcript.age();
        }
        if self.next_aging.is_none() && transcript.holds_lines() {
            self.next_aging = Some(now + hold);
        }
        self.deliver().map(drop)
    }

    /// Blocks until there is something to do, and tells whether the recorder still answers.
    fn wait(&mut self) -> Result<bool> {
        let mut fds = vec![self.link.connection.poll_fd()];
        fds.extend(self.plan.signals.map(|signals| PollFd::new(signals, PollFlags::IN)));
        let give_up = self.leaving.as_ref().map(|_| self.last_heard + AFTER_LEAVING);
        let wake =
            self.limits().map(|(moment, _)| moment).chain(self.next_aging).chain(give_up).min();
        base::time::poll_until(&mut fds, wake)?;
        let ready: Vec<_> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        if ready.get(1) == Some(&true) && self.plan.signals.is_some_and(Signals::take) {
            self.link.tell(&Request::Interrupt);
            self.interrupted.get_or_insert_with(Instant::now);
        }
        if ready[0] {
            self.link.connection.exchange();
            self.last_heard = Instant::now();
            return Ok(true);
        }
        self.look_at_clock()?;
        Ok(give_up.is_none_or(|moment| Instant::now() < moment))
    }
}
