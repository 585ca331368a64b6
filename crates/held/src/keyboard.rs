//! Types into a held session. No key is sent while a dialog is open.
//!
//! Text is never pasted, which would change it. Claude Code's editor is [`edit`], which puts the
//! text in the input box.

use crate::{FOLDER_VARIABLE, Held};
use anyhow::{Context, Result, bail, ensure};
use base::Exit;
use claude::interactive::screen::{MODES, Screen};
use claude::interactive::{keys, prompt};
use claude::sessions::{Session, Status};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::Script;

/// The caller's own `VISUAL`.
pub(crate) const OWN_EDITOR: &str = "CLAUDE_TERM_VISUAL";
/// The text on its way to the input box, and then the name of the file that took it.
const OUTBOX: &str = "outbox";
const RECEIPT: &str = "receipt";
const PATIENCE: Duration = Duration::from_secs(30);
/// A key that has had no effect by then came too early, and was lost.
const LOST_KEY: Duration = Duration::from_millis(500);
/// From the editor's end until keys are read again.
const SETTLING: Duration = Duration::from_millis(30);

/// The right to type, which one process has at a time.
pub struct Keyboard<'a> {
    held: &'a Held,
    _lock: File,
}

impl Keyboard<'_> {
    pub fn take(held: &Held) -> Result<Keyboard<'_>> {
        let lock = File::create(held.folder.join("keyboard")).context("the session is gone")?;
        lock.lock()?;
        Ok(Keyboard { held, _lock: lock })
    }

    /// Enters a prompt or a command, and returns once the input box has let go of it.
    pub fn enter(&self, text: &str) -> Result<()> {
        let before = self.session()?;
        self.wait_for_box()?;
        let (outbox, receipt) = (self.held.folder.join(OUTBOX), self.held.folder.join(RECEIPT));
        let _ = fs::remove_file(&receipt);
        base::files::write_atomically(&outbox, prompt::for_box(text).as_bytes())?;
        let handed = self.repeat(keys::EDITOR, 4 * LOST_KEY, || Ok(!outbox.exists()));
        let _ = fs::remove_file(&outbox);
        handed?;
        let file = PathBuf::from(OsString::from_vec(fs::read(&receipt)?));
        ensure!(
            file.is_absolute(),
            "a person is typing in the session; try again when they are done"
        );
        require(until(PATIENCE, || Ok(!file.exists()))?)?;
        std::thread::sleep(SETTLING);
        // A command, or a prompt that is queued or blocked, leaves no mark in the status file.
        let began = Instant::now();
        self.repeat(keys::SUBMIT, LOST_KEY, || {
            let Some(now) = self.held.session() else { return Ok(true) };
            let taken = now.prompted_at != before.prompted_at || now.status == Status::Waiting;
            let is_empty = |input: String| input.trim() == "❯" || !shows(&input, text);
            Ok(taken
                || began.elapsed() > LOST_KEY / 4
                    && self.held.screen()?.input().is_some_and(is_empty))
        })
    }

    /// Stops the running turn, if there is one.
    pub fn interrupt(&self) -> Result<()> {
        if self.session()?.status.is_idle() {
            return Ok(());
        }
        self.press(keys::INTERRUPT)?;
        let stopped = until(PATIENCE / 3, || Ok(self.session()?.status != Status::Busy))?;
        require(stopped)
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
            self.press(keys::NEXT_MODE)?;
            require(until(PATIENCE, || Ok(self.held.screen()?.mode() != shown))?)?;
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
        let shown = until(PATIENCE / 6, || {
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

    fn press(&self, key: &str) -> Result<()> {
        self.require_no_dialog()?;
        let pane = self.held.record.pane.as_str();
        // A person may have left the pane scrolled back, where tmux would take the key.
        let script =
            Script::new(["copy-mode", "-q", "-t", pane]).then(["send-keys", "-t", pane, key]);
        self.held.server.run(&script).map(drop)
    }

    fn repeat(
        &self,
        key: &str,
        pause: Duration,
        mut done: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            self.press(key)?;
            if until(pause, &mut done)? {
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
fn until(patience: Duration, mut done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let began = Instant::now();
    while !done()? {
        if began.elapsed() > patience {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(1).max(began.elapsed() / 20));
    }
    Ok(true)
}

/// Whether this program was started as a session's editor.
pub fn is_editor(program: &Path) -> bool {
    program.extension().is_some_and(|end| end == "editor")
}

/// Fills the input box with the text that waits for it. With none, a person wants their editor.
pub fn edit(arguments: &[OsString]) -> Result<()> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).unwrap_or_default());
    let (Ok(text), [file]) = (fs::read(folder.join(OUTBOX)), arguments) else {
        let line = format!("exec ${{{OWN_EDITOR}:-${{EDITOR:-vi}}}} \"$@\"");
        return Err(std::process::Command::new("/bin/sh")
            .args(["-c", &line, "sh"])
            .args(arguments)
            .exec()
            .into());
    };
    // With nobody there, a draft is a prompt that an interrupt put back.
    let is_persons = fs::metadata(file)?.len() > 0 && Held::at(&folder)?.is_attached();
    if !is_persons {
        fs::write(file, text)?;
    }
    fs::write(folder.join(RECEIPT), if is_persons { b"" } else { file.as_bytes() })?;
    Ok(fs::remove_file(folder.join(OUTBOX))?)
}
