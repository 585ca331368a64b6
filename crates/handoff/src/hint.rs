//! For a call in an ordinary window: tells the agent how the person gets there, if the command
//! needs them and nobody is attached. The window's recorder is what tells the person.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use waiting::{Audience, Location};
use windows::Window;

/// A login line counts if the command is still there this much later, and has said little more.
const AFTER_LOGIN_LINE: Duration = Duration::from_secs(1);

/// It says so at most once, and not after it is dropped.
pub struct AttachHint {
    window_id: String,
    window_name: String,
    /// Dropping it calls the hint off.
    due: RefCell<Option<Sender<()>>>,
    lines_after_login: Cell<Option<usize>>,
}

impl AttachHint {
    pub fn of(window: &Window) -> AttachHint {
        let (window_id, window_name) = (window.id().to_owned(), window.name().to_owned());
        let (due, lines_after_login) = Default::default();
        AttachHint { window_id, window_name, due, lines_after_login }
    }

    /// The command needs the person, unless it ends within `delay`.
    pub fn give_after(&self, delay: Duration) {
        self.lines_after_login.set(None);
        self.due.borrow_mut().get_or_insert_with(|| {
            let ((due, called_off), id, name) =
                (mpsc::channel(), self.window_id.clone(), self.window_name.clone());
            std::thread::spawn(move || {
                if called_off.recv_timeout(delay) == Err(RecvTimeoutError::Timeout)
                    && let Some(advice) = advice(&id, &name)
                {
                    base::note(format_args!("waiting for the person in window {name}{advice}"));
                }
            });
            due
        });
    }

    pub fn on_output(&self, text: &str) {
        if self.due.borrow().is_none() && waiting::login_line(text).is_some() {
            self.give_after(AFTER_LOGIN_LINE);
            return self.lines_after_login.set(Some(0));
        }
        match self.lines_after_login.take().map(|lines| lines + text.lines().count()) {
            Some(lines) if lines > waiting::LINES_AFTER_LOGIN => drop(self.due.take()),
            lines => self.lines_after_login.set(lines),
        }
    }
}

fn advice(window_id: &str, name: &str) -> Option<String> {
    let server = tmux::Server::users();
    let pane = server.panes().ok()?.into_iter().find(|pane| pane.tag == window_id)?;
    let location = Location::Window { name: name.to_owned(), pane: pane.id.as_str().to_owned() };
    Audience::of(&server, &location).advice()
}
