//! Calls the person to a command in an ordinary window. It works on a thread of its own, which
//! starts only if there may be something to say.

use crate::{Audience, Place, board, login_line};
use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use windows::client::End;
use windows::{Prompt, Session, Window};

/// A login line counts if the command is still there this much later, and has said little more.
/// It is longer than the hold on the lines that follow.
const AFTER_LOGIN_LINE: Duration = Duration::from_secs(1);
const MOST_LINES_AFTER: usize = 12;
/// The prompts of one dialogue make one call.
const BETWEEN_CALLS: Duration = Duration::from_secs(60);

pub struct Herald {
    window: Named,
    thread: RefCell<Option<(Sender<News>, JoinHandle<()>)>>,
    lines_after_login: Cell<Option<usize>>,
}

#[derive(Clone)]
struct Named {
    id: String,
    name: String,
}

enum News {
    Need(Need),
    /// The login line was only part of some text.
    FalseAlarm,
    /// The exit code, if the command has ended.
    Ended(Option<u8>),
    /// The caller leaves, and the command goes on.
    Left,
}

struct Need {
    what: String,
    due: Instant,
    sign: Sign,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Command,
    LoginLine,
    Prompt,
}

impl Herald {
    pub fn of(window: &Window) -> Herald {
        let window = Named { id: window.id().to_owned(), name: window.name().to_owned() };
        Herald { window, thread: RefCell::default(), lines_after_login: Cell::default() }
    }

    /// For a command that is known to need the person, unless it ends first.
    pub fn call_after(&self, delay: Duration, command: &str) {
        self.expect(command, delay, Sign::Command);
    }

    pub fn on_prompt(&self, prompt: &Prompt) {
        self.expect(&prompt.to_string(), Duration::ZERO, Sign::Prompt);
    }

    pub fn on_output(&self, text: &str) {
        // Only the end of a long text can be what the command now waits on.
        if let Some(line) = login_line(base::text::last_lines(text, MOST_LINES_AFTER)) {
            self.lines_after_login.set(Some(0));
            return self.expect(&line, AFTER_LOGIN_LINE, Sign::LoginLine);
        }
        let Some(lines) = self.lines_after_login.take() else { return };
        match lines + text.lines().count() {
            lines @ ..=MOST_LINES_AFTER => self.lines_after_login.set(Some(lines)),
            _ => self.send(News::FalseAlarm),
        }
    }

    pub fn on_end(&self, end: &End) {
        let Some((sender, thread)) = self.thread.take() else { return };
        let _ = sender.send(match end {
            End::Exited(code) => News::Ended(Some(*code)),
            End::Satisfied | End::Waiting(_) => News::Left,
            _ => News::Ended(None),
        });
        let _ = thread.join();
    }

    fn expect(&self, what: &str, delay: Duration, sign: Sign) {
        self.send(News::Need(Need { what: what.to_owned(), due: Instant::now() + delay, sign }));
    }

    fn send(&self, news: News) {
        let mut thread = self.thread.borrow_mut();
        let (sender, _) = thread.get_or_insert_with(|| {
            let ((sender, news), window) = (mpsc::channel(), self.window.clone());
            let serve = move || Session::from_env().map_or((), |it| serve(&it, &window, &news));
            (sender, thread::spawn(serve))
        });
        let _ = sender.send(news);
    }
}

fn serve(session: &Session, window: &Named, news: &Receiver<News>) {
    let (mut pending, mut last): (Option<Need>, Option<(Need, Audience)>) = (None, None);
    let mut notice = None;
    loop {
        let left = |need: &Need| need.due.saturating_duration_since(Instant::now());
        let heard = news.recv_timeout(pending.as_ref().map_or(Duration::MAX, left));
        match heard {
            Ok(News::Need(need)) => {
                // A prompt that follows a login line is part of the same call.
                if need.sign == Sign::LoginLine || pending.is_none() {
                    pending = Some(need);
                }
                continue;
            }
            Ok(News::FalseAlarm) => {
                pending.take_if(|need| need.sign == Sign::LoginLine);
                continue;
            }
            Ok(News::Ended(code)) => {
                if let (Some(code), Some((need, audience))) = (code, last) {
                    audience.release(&format!("exit {code}, {}", need.what));
                }
                return;
            }
            Ok(News::Left) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if let Some(mut need) = pending.take() {
            // A window at a prompt shows in the status line by itself.
            if need.sign != Sign::Prompt && notice.is_none() {
                notice = board::post(session, &window.id);
            }
            if last.as_ref().is_none_or(|(last, _)| need.due > last.due + BETWEEN_CALLS) {
                need.what = plain::Masker::default().mask(&need.what);
                last = call(session, window, &need, heard.is_err()).map(|heard| (need, heard));
            }
        }
        if heard.is_ok() {
            return;
        }
    }
}

/// `waits`: the caller stays, so no other message of its own will name the window.
fn call<'a>(
    session: &'a Session,
    window: &Named,
    need: &Need,
    waits: bool,
) -> Option<Audience<'a>> {
    let pane = session.server.panes().ok()?.into_iter().find(|pane| pane.tag == window.id)?;
    // At a prompt, the window's recorder has rung.
    if need.sign != Sign::Prompt {
        windows::tty::Tty::open(&pane.tty).iter().for_each(windows::tty::Tty::ring);
    }
    let name = window.name.clone();
    let audience = Audience::of(session, Place::Window { name, pane: pane.id });
    audience.call(&need.what);
    if let Some(advice) = audience.advice().filter(|_| waits) {
        base::note(format_args!("waiting for the person in window {}{advice}", window.name));
    }
    Some(audience)
}
