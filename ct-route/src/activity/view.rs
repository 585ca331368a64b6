//! The program of the `activity` window. Its only key is Ctrl-C, which stops the newest call.

use super::screen::Screen;
use super::{Event, Order, VERSION};
use anyhow::Result;
use base::signals::{SIGINT, Signals};
use ipc::{Connection, Frame, Listener};
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub fn view(socket: &Path) -> Result<ExitCode> {
    let interrupts = Signals::catch(&[SIGINT])?;
    ignore_keys()?;
    let listener = Listener::bind(socket, VERSION)?;
    let mut screen = Screen::new();
    let (mut calls, mut ids) = (Vec::<(u64, Connection)>::new(), 0..);
    loop {
        io::stdout().write_all(screen.take().as_bytes())?;
        io::stdout().flush()?;
        let mut fds =
            vec![PollFd::new(&interrupts, PollFlags::IN), PollFd::new(&listener, PollFlags::IN)];
        fds.extend(calls.iter().map(|(_, call)| call.poll_fd()));
        base::time::poll_until(&mut fds, None)?;

        let mut arrived = Vec::from_iter(std::iter::from_fn(|| listener.accept()));
        for (id, call) in &mut calls {
            call.exchange();
            while let Some(frame) = call.take() {
                match frame {
                    Frame::Message(Event::Adopt) => {
                        let sockets = call.take_descriptors().into_iter();
                        arrived
                            .extend(sockets.flat_map(|it| Connection::serving(it.into(), VERSION)));
                    }
                    Frame::Message(event) => screen.on_event(*id, event),
                    _ => {}
                }
            }
            if call.is_closed() {
                screen.on_gone(*id);
            }
        }
        calls.retain(|(_, call)| !call.is_closed());
        calls.extend(arrived.into_iter().zip(&mut ids).map(|(call, id)| (id, call)));
        if interrupts.take() {
            let newest = screen.on_interrupt();
            calls
                .iter_mut()
                .filter(|(id, _)| Some(*id) == newest)
                .for_each(|(_, call)| call.queue(&Order::Stop));
        }
    }
}

/// The terminal is never read, which would look like waiting for input.
fn ignore_keys() -> io::Result<()> {
    let mut modes = termios::tcgetattr(io::stdin())?;
    modes.local_modes -= LocalModes::ECHO;
    // Ctrl-C would drop the output that is on its way.
    modes.local_modes |= LocalModes::NOFLSH;
    modes.input_modes -= InputModes::IXON;
    for key in [SpecialCodeIndex::VSUSP, SpecialCodeIndex::VQUIT] {
        modes.special_codes[key] = libc::_POSIX_VDISABLE;
    }
    Ok(termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?)
}
