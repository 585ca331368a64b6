//! The live dashboard: what needs the person on top, and the sessions and windows below it.
//!
//! `sources` follows the world on threads of its own, so nothing that is slow or stopped can freeze
//! the screen. `model` holds what is shown and selected, `commands` says what a key means, and
//! `draw` paints it. This file is the loop, and carries the commands out.

mod commands;
mod detail;
mod draw;
mod handoff_view;
mod keys;
mod model;
mod rows;
mod screen;
mod sources;
mod visit;

use anyhow::Result;
use base::Exit;
use base::signals::{SIGHUP, SIGINT, SIGTERM, SIGWINCH, Signals};
use claude::Caller;
use commands::Command;
use model::Model;
use rustix::event::{PollFd, PollFlags};
use screen::Screen;
use sources::{Sources, Update};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How long the first frame waits for the sources, so that it is not an empty one.
const FIRST_FRAME: Duration = Duration::from_millis(35);
/// Ages are shown in minutes.
const REDRAW: Duration = Duration::from_secs(60);

struct Dashboard {
    caller: Caller,
    model: Model,
    screen: Screen,
    sources: Sources,
    ending: Signals,
    is_ending: bool,
    resized: Signals,
}

pub fn run(caller: Caller) -> Result<ExitCode> {
    follow::allow_many_files();
    let (ending, resized) =
        (Signals::catch(&[SIGINT, SIGTERM, SIGHUP])?, Signals::catch(&[SIGWINCH])?);
    let (sources, mut model) = (Sources::start(caller)?, Model::default());
    for update in sources.first_updates(Instant::now() + FIRST_FRAME) {
        model.update(update, Instant::now());
    }
    let screen = Screen::take()?;
    Dashboard { caller, model, screen, sources, ending, is_ending: false, resized }.serve()
}

impl Dashboard {
    fn serve(&mut self) -> Result<ExitCode> {
        while !self.is_ending {
            self.screen.draw(|frame| draw::list(frame, &mut self.model))?;
            let typed = self.wait_for_keys(None)?;
            // Keys are judged against the frame that the person saw, before any update is taken in.
            for key in self.screen.keys.parse(&typed) {
                match commands::on_key(&mut self.model, key, Instant::now()) {
                    Some(Command::Quit) => return Ok(ExitCode::SUCCESS),
                    Some(command) => {
                        let leaves_list = command.leaves_list();
                        if let Err(error) = self.carry_out(command) {
                            self.model.message = Some(format!("{error:#}"));
                        }
                        if leaves_list {
                            self.model.rearm(Instant::now());
                        }
                        break;
                    }
                    None => {}
                }
            }
            self.take_updates();
        }
        Ok(Exit::Interrupted.into())
    }

    fn carry_out(&mut self, command: Command) -> Result<()> {
        let caller = self.caller;
        match command {
            Command::Quit => {}
            Command::Act(entry, inbox::Action::Approve) => {
                inbox::act(&entry, inbox::Action::Approve, caller)?;
                self.show_handoff(&entry)?;
            }
            Command::Act(entry, action) => {
                self.sources.do_aside(move || inbox::act(&entry, action, caller));
            }
            Command::ShowHandoff(entry) => self.show_handoff(&entry)?,
            Command::Visit(row) => self.visit(&row)?,
            Command::AllowKeys { window, is_allowed, then } => self.sources.do_aside(move || {
                let run = window.status.last.map(|last| last.run).filter(|_| is_allowed);
                inbox::allow_keys(&window.id, run, caller)?;
                then.map_or(Ok(()), |(entry, action)| inbox::act(&entry, action, caller))
            }),
        }
        Ok(())
    }

    /// Sleeps until a key, an update, a signal or `also`, and gives what was typed.
    fn wait_for_keys(&mut self, also: Option<PollFd>) -> Result<Vec<u8>> {
        let stdin = std::io::stdin();
        let fds = [PollFd::new(&stdin, PollFlags::IN)].into_iter().chain(also);
        let is_ready = self.wait(fds.collect(), Instant::now() + REDRAW)?;
        let typed = if is_ready { screen::read_keys() } else { Some(Vec::new()) };
        self.is_ending |= typed.is_none();
        Ok(typed.unwrap_or_default())
    }

    /// Also wakes for an update or a signal. Tells whether the first of `fds` is ready.
    fn wait(&mut self, fds: Vec<PollFd>, deadline: Instant) -> Result<bool> {
        let mut fds = fds.to_vec();
        fds.extend([&self.ending, &self.resized].map(|it| PollFd::new(it, PollFlags::IN)));
        fds.push(PollFd::new(&self.sources, PollFlags::IN));
        base::time::poll_until(&mut fds, Some(deadline))?;
        let is_ready = !fds[0].revents().is_empty();
        self.resized.take();
        self.is_ending |= self.ending.take();
        Ok(is_ready)
    }

    fn take_updates(&mut self) {
        let updates: Vec<Update> = self.sources.take_updates();
        updates.into_iter().for_each(|update| self.model.update(update, Instant::now()));
    }
}
