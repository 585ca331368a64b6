//! Types into a held session, with the keys that the user's bindings leave for each action. No key
//! is sent while a dialog is open.

use crate::editor::{OUTBOX, RECEIPT};
use crate::session::Held;
use anyhow::{Context, Result, bail, ensure};
use base::{Exit, OrExit};
use claude::interactive::keys::{Action, Keybindings};
use claude::interactive::prompt;
use claude::interactive::screen::{MODES, Screen};
use claude::sessions::{Session, Status};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::{Duration, Instant, UNIX_EPOCH};

const PATIENCE: Duration = Duration::from_secs(30);
/// A key that has had no effect by then came too early, and was lost.
const LOST_KEY: Duration = Duration::from_millis(500);
/// A session notes a prompt first, and only then that it is busy.
const TURN_STARTS: Duration = Duration::from_secs(2);
/// From the editor's end until keys are read again.
const SETTLING: Duration = Duration::from_millis(30);

/// The right to type, which one process has at a time.
pub struct Keyboard<'a> {
    held: &'a Held,
    bindings: Keybindings,
    _lock: File,
}

impl Keyboard<'_> {
    pub fn take(held: &Held) -> Result<Keyboard<'_>> {
        let lock = File::create(held.folder.join("keyboard")).context("the session is gone")?;
        let is_free = || Ok(!matches!(lock.try_lock(), Err(TryLockError::WouldBlock)));
        require(until(held.limit(2 * PATIENCE), is_free)?)?;
        Ok(Keyboard { held, bindings: Keybindings::read(&held.record.config), _lock: lock })
    }

    /// Enters a prompt or a command, and returns once the input box has let go of it.
    pub fn enter(&self, text: &str) -> Result<()> {
        let before = self.session()?;
        // Before the box is filled with a text that could not be sent.
        self.bindings.keys_for(Action::Submit)?;
        self.wait_for_box()?;
        let (outbox, receipt) = (self.held.folder.join(OUTBOX), self.held.folder.join(RECEIPT));
        let _ = fs::remove_file(&receipt);
        base::files::write_atomically(&outbox, prompt::for_box(text).as_bytes())?;
        let handed = self.repeat(Action::Editor, 4 * LOST_KEY, || Ok(!outbox.exists()));
        let _ = fs::remove_file(&outbox);
        handed?;
        let file = PathBuf::from(OsString::from_vec(fs::read(&receipt)?));
        ensure!(
            file.is_absolute(),
            "a person is typing in the session; try again when they are done"
        );
        require(until(self.held.limit(PATIENCE), || Ok(!file.exists()))?)?;
        std::thread::sleep(SETTLING);
        // A command, or a prompt that is queued or blocked, leaves no mark in the status file. But
        // most commands print a result.
        let command = prompt::command(text);
        let results = |screen: &Screen| command.map(|name| screen.results_of_command(name));
        let filled = command.map(|_| self.held.screen()).transpose()?;
        let filled = filled.filter(|screen| screen.input().is_some_and(|it| shows(&it, text)));
        let earlier_results = filled.as_ref().and_then(results);
        let began = Instant::now();
        self.repeat(Action::Submit, LOST_KEY, || {
            let Some(now) = self.held.session() else { return Ok(true) };
            let taken = now.prompted_at != before.prompted_at || now.status == Status::Waiting;
            let has_had_time = began.elapsed() > LOST_KEY / 4;
            if taken || !has_had_time && earlier_results.is_none() {
                return Ok(taken);
            }
            let screen = self.held.screen()?;
            let is_empty = |input: String| input.trim() == "❯" || !shows(&input, text);
            Ok(screen.input().is_some_and(is_empty)
                && (has_had_time || results(&screen) > earlier_results))
        })
        // The prompt may be running by now.
        .or_exit(Exit::Failed)
    }

    /// Stops the running turn, if there is one.
    pub fn interrupt(&self) -> Result<()> {
        let is_starting = |session: Session| {
            let prompted = UNIX_EPOCH + Duration::from_millis(session.prompted_at.unwrap_or(0));
            session.status.is_idle()
                && session.prompted_at > session.status_since
                && prompted.elapsed().is_ok_and(|age| age < TURN_STARTS)
        };
        until(self.held.limit(TURN_STARTS), || Ok(!is_starting(self.session()?)))?;
        if self.session()?.status.is_idle() {
            return Ok(());
        }
        self.press(Action::Interrupt)?;
        // A scripted run ends its session once the turn has stopped.
        let has_stopped = || self.held.session().is_none_or(|now| now.status != Status::Busy);
        require(until(self.held.limit(PATIENCE / 3), || Ok(has_stopped()))?)
    }

    /// Steps through the permission modes until the footer shows `wanted`.
    pub fn set_mode(&self, wanted: &str) -> Result<()> {
        let first = self.wait_for_box()?.mode();
        let mut shown = first;
        for _ in MODES {
            if shown == Some(wanted) {
                return Ok(());
            }
            ensure!(
                self.session()?.status.is_idle(),
                "the session is busy, and the way to {wanted} may lead through wider modes; \
                 interrupt it or wait"
            );
            self.press(Action::NextMode)?;
            require(until(self.held.limit(PATIENCE), || Ok(self.held.screen()?.mode() != shown))?)?;
            shown = self.held.screen()?.mode();
            if shown == first {
                break;
            }
        }
        bail!("the session does not offer {wanted}; start it with --permission-mode {wanted}")
    }

    fn session(&self) -> Result<Session> {
        self.held.session().context("the session has ended")
    }

    fn wait_for_box(&self) -> Result<Screen> {
        let mut screen = Screen::default();
        let shown = until(self.held.limit(PATIENCE / 6), || {
            self.require_no_dialog()?;
            screen = self.held.screen()?;
            Ok(screen.takes_prompts())
        })?;
        ensure!(shown, "the session's input box is in shell mode or hidden; attach and look");
        Ok(screen)
    }

    fn require_no_dialog(&self) -> Result<()> {
        let is_open = matches!(self.session()?.status, Status::Waiting | Status::Starting);
        ensure!(!is_open, "a dialog is open in the session; attach, or use `ct-mirror pending`");
        Ok(())
    }

    fn press(&self, action: Action) -> Result<()> {
        self.require_no_dialog()?;
        self.held.server().press(&self.held.pane()?, &self.bindings.keys_for(action)?)
    }

    fn repeat(
        &self,
        action: Action,
        pause: Duration,
        mut done: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        let deadline = self.held.limit(PATIENCE);
        while Instant::now() < deadline {
            self.press(action)?;
            if until(self.held.limit(pause), &mut done)? {
                return Ok(());
            }
        }
        require(false)
    }
}

/// Whether the input box shows the end of `text`, however that is wrapped.
fn shows(input: &str, text: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let end: Vec<char> = text.chars().rev().filter(|c| !c.is_whitespace()).take(8).collect();
    squeezed(input).contains(&end.iter().rev().collect::<String>()) || input.contains(" text #")
}

fn require(shown: bool) -> Result<()> {
    let late =
        || Exit::OutOfTime.because("the session did not show the effect in time; attach and look");
    shown.then_some(()).ok_or_else(late)
}

/// These waits are short, and the screen has no event to wait on.
fn until(deadline: Instant, mut done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while !done()? {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(1).max(began.elapsed() / 20));
    }
    Ok(true)
}
