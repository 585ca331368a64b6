//! Tells the person of an item: once, if it is still open after the grace period, and unless they
//! are looking at it.

use crate::{Audience, Item, Kind, Location, desktop, program};
use base::log::OrLog;
use config::{Config, When};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use tmux::Server;

const GRACE: Duration = Duration::from_secs(2);

/// The `[notify]` table of the config file.
pub struct Settings(config::Notify);

impl Settings {
    /// A broken config file gives the defaults: the person must still be told.
    pub fn load() -> Settings {
        Settings(Config::load().or_log("read the config file").unwrap_or_default().settings.notify)
    }

    pub fn grace(&self) -> Duration {
        self.0.grace.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(GRACE)
    }
}

/// Waits out the grace period on a thread of its own. Drop it when the wait is over.
pub struct Notifier {
    messages: Sender<Message>,
    /// Disconnects when the thread has ended.
    ended: Receiver<()>,
    has_told: Arc<AtomicBool>,
}

enum Message {
    TellNow(Item),
    Finished(String),
}

impl Notifier {
    pub fn start(server: Server, item: Item, location: Location) -> Notifier {
        let ((messages, hear), (running, ended)) = (mpsc::channel(), mpsc::channel());
        let has_told = Arc::new(AtomicBool::new(false));
        let told = Arc::clone(&has_told);
        let serve = move || {
            serve(&hear, &told, &server, item, &location);
            drop(running);
        };
        std::thread::Builder::new().spawn(serve).or_log("start a thread");
        Notifier { messages, ended, has_told }
    }

    /// Whether the grace period is over.
    pub fn has_told(&self) -> bool {
        self.has_told.load(Ordering::Relaxed)
    }

    /// Tells of the item at once, now that it says something which the person cannot do without.
    pub fn tell_now(&self, item: Item) {
        self.messages.send(Message::TellNow(item)).or_log("reach the notifier");
    }

    /// Says how the command that waited has ended, such as `exit 0`, to a person who was away.
    pub fn finish(self, outcome: String) {
        self.messages.send(Message::Finished(outcome)).or_log("reach the notifier");
    }

    /// As [`Notifier::finish`], for a process that is about to exit.
    pub fn finish_and_wait(self, outcome: String) {
        if self.messages.send(Message::Finished(outcome)).is_ok() {
            // The thread may be held up by a tmux that is stopped.
            let _ = self.ended.recv_timeout(Duration::from_millis(200));
        }
    }
}

fn serve(
    messages: &Receiver<Message>,
    has_told: &AtomicBool,
    server: &Server,
    mut item: Item,
    location: &Location,
) {
    let (settings, mut was_away) = (Settings::load(), false);
    let mut left = settings.grace();
    loop {
        match messages.recv_timeout(std::mem::replace(&mut left, Duration::MAX)) {
            Err(RecvTimeoutError::Timeout) => {}
            Ok(Message::TellNow(newer)) => item = newer,
            Ok(Message::Finished(outcome)) if wants(settings.0.finish, was_away) => {
                let text = format!("{outcome}, {}", item.labelled(&item.summary));
                return desktop::show("Claude's command has finished", &text);
            }
            Ok(Message::Finished(_)) | Err(RecvTimeoutError::Disconnected) => return,
        }
        has_told.store(true, Ordering::Relaxed);
        was_away = notify(&settings, server, &item, location);
    }
}

/// Tells the person now, and gives whether they are away.
pub fn notify(settings: &Settings, server: &Server, item: &Item, location: &Location) -> bool {
    let (audience, Settings(settings)) = (Audience::of(server, location), settings);
    let (what, when) = match item.kind {
        Kind::Done => ("Claude is done", settings.finish),
        Kind::Failed => ("Claude's job has failed", settings.start),
        _ => ("Claude needs you", settings.start),
    };
    let (title, text) = (format!("{what}{}", location.in_words()), item.labelled(&item.summary));
    if !audience.is_looking() {
        program::run(settings, item).or_log("run the notify command");
        audience.show_message(&format!("{title}: {text}"));
    }
    let is_away = !audience.is_attached();
    if wants(when, is_away) {
        let how = audience.attach_command().map(|command| format!("\nAttach with: {command}"));
        desktop::show(&title, &(text + &how.unwrap_or_default()));
    }
    is_away
}

fn wants(when: When, is_away: bool) -> bool {
    when == When::Always || (when == When::Away && is_away)
}
