//! Takes a person's terminal to a window, without moving any other terminal.

use crate::SharedSession;
use std::process::Command;
use tmux::{Pane, PaneId, Seat, Server};

pub struct Attach {
    seat: Seat,
    pane: Option<PaneId>,
    switches: bool,
}

impl Attach {
    /// With no pane, to the session's first window.
    pub fn to(session: &SharedSession, pane: Option<&Pane>) -> Attach {
        Attach {
            seat: session.server.seat(pane.map_or(&session.name, |pane| &pane.session)),
            pane: pane.map(|pane| pane.id.clone()),
            switches: Server::surrounding().is_some(),
        }
    }

    /// Inside tmux too, stays in this terminal until the person detaches.
    pub fn nested(self) -> Attach {
        Attach { switches: false, ..self }
    }

    /// It ends when the person detaches. Inside tmux it switches their client and ends at once.
    pub fn command(&self) -> Command {
        match self.switches {
            true => self.seat.switch(self.pane.as_ref()),
            false => self.seat.attach(self.pane.as_ref()),
        }
    }
}
