//! Watches one pane through a control-mode client, which changes no size, focus or current window.
//!
//! tmux stays the judge of what the pane shows: its output only tells us when to capture again.

use crate::control_message::Message;
use crate::{PaneId, Script, Server, is_harmless};
use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// tmux paces a pane by its slowest control client. So past this many bytes between two captures
/// we ask for no more output, and capture by the clock.
const FLOOD_BYTES: usize = 16 << 10;
const FLOOD_PAUSE: Duration = Duration::from_millis(40);
const PATIENCE: Duration = Duration::from_secs(10);
const STATE: &str = "#{pane_id} #{pane_width} #{pane_height} #{cursor_x} #{cursor_y} \
    #{cursor_flag} #{alternate_on} #{keypad_cursor_flag} #{history_size}";

pub struct PaneViewer {
    pane: PaneId,
    client: Child,
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    changed: bool,
    output_bytes: usize,
    muted_until: Option<Instant>,
    attached: bool,
}

/// A pane at one moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub columns: u16,
    /// Column and row on the screen, unless the cursor is hidden.
    pub cursor: Option<(u16, u16)>,
    /// A full-screen program has the pane.
    pub alternate: bool,
    /// The program wants the arrow keys as `ESC O A`, not `ESC [ A`.
    pub application_keys: bool,
    pub history_size: usize,
    /// The last rows of the history, with colour sequences that carry on from row to row.
    pub history: Vec<String>,
    pub screen: Vec<String>,
    /// The same rows as plain text, with wrapped lines joined.
    pub joined: Vec<String>,
}

impl PaneViewer {
    pub fn open(server: &Server, pane: &PaneId) -> Result<PaneViewer> {
        // Attaching to the pane itself would make its window the current one.
        let ask = ["display-message", "-p", "-t", pane.as_str(), "#{pane_id} #{session_id}"];
        let printed = server.run(&Script::new(ask))?;
        let found = printed.trim().split_once(' ').filter(|(id, _)| *id == pane.as_str());
        let (_, session) = found.context("the pane is gone")?;
        // Without -E, attaching overwrites the session's SSH_AUTH_SOCK.
        let attach = ["-C", "attach-session", "-E", "-f", "ignore-size", "-t", session];
        let mut client = piped_client(server, &Script::new(attach))
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start tmux")?;
        let pipes = client.stdin.take().zip(client.stdout.take());
        let (commands, replies) = pipes.context("tmux has no pipes")?;
        Ok(PaneViewer {
            pane: pane.clone(),
            client,
            commands,
            replies: BufReader::with_capacity(32 << 10, replies),
            changed: true,
            output_bytes: 0,
            muted_until: None,
            attached: false,
        })
    }

    /// Waits until the pane may have changed since the last snapshot, and `earliest` has come.
    /// False once `stop` is readable. Never stay away for long between two calls: tmux holds up
    /// the pane's program while its output is not read.
    pub fn wait(&mut self, earliest: Instant, stop: BorrowedFd) -> Result<bool> {
        loop {
            if self.output_bytes > FLOOD_BYTES && self.muted_until.is_none() {
                self.muted_until = Some(Instant::now() + FLOOD_PAUSE);
                self.changed = true;
                self.run(&["refresh-client -f no-output".to_owned()])?;
            }
            let due = self.changed.then(|| earliest.max(self.muted_until.unwrap_or(earliest)));
            if self.replies.buffer().is_empty() {
                let replies = PollFd::new(self.replies.get_ref(), PollFlags::IN);
                let mut fds = [PollFd::new(&stop, PollFlags::IN), replies];
                base::time::poll_until(&mut fds, due)?;
                let [stopped, has_output] = fds.map(|fd| !fd.revents().is_empty());
                if stopped || due.is_some_and(|due| due <= Instant::now()) {
                    return Ok(!stopped);
                } else if !has_output {
                    continue;
                }
            }
            self.read_notification_or_reply()?;
        }
    }

    /// Makes the next [`PaneViewer::wait`] return even if the pane prints nothing.
    pub fn look_again(&mut self) {
        self.changed = true;
    }

    /// The screen, and up to `history` rows above it.
    pub fn snapshot(&mut self, history: usize) -> Result<Snapshot> {
        let pane = self.pane.as_str();
        let mut commands = vec![
            format!("display-message -p -t {pane} '{STATE}'"),
            format!("capture-pane -p -e -N -S -{history} -t {pane}"),
            format!("capture-pane -p -J -S -{history} -t {pane}"),
        ];
        if self.muted_until.take().is_some() {
            commands.push("refresh-client -f '!no-output'".to_owned());
        }
        (self.changed, self.output_bytes) = (false, 0);
        let mut replies = self.run(&commands)?.into_iter();
        let mut next = || replies.next().unwrap_or_default();
        let (state, mut rows, joined) = (next().concat(), next(), next());
        let state = state.strip_prefix(&format!("{} ", self.pane.as_str())).unwrap_or_default();
        let numbers: Vec<usize> = state.split(' ').flat_map(str::parse).collect();
        let [columns, height, x, y, has_cursor, alternate, keys, history_size] = numbers[..] else {
            bail!("the pane is gone")
        };
        let screen = rows.split_off(rows.len().saturating_sub(height));
        Ok(Snapshot {
            columns: columns as u16,
            cursor: (has_cursor == 1).then_some((x as u16, y as u16)),
            alternate: alternate == 1,
            application_keys: keys == 1,
            history_size,
            history: rows,
            screen,
            joined,
        })
    }

    /// Commands on one line run back to back, so they see the same pane.
    fn run(&mut self, commands: &[String]) -> Result<Vec<Vec<String>>> {
        self.commands.write_all(format!("{}\n", commands.join(" ; ")).as_bytes())?;
        let mut replies = Vec::new();
        while replies.len() < commands.len() {
            replies.extend(self.read_notification_or_reply()?);
        }
        Ok(replies)
    }

    /// Gives the lines of a reply to a command of ours.
    fn read_notification_or_reply(&mut self) -> Result<Option<Vec<String>>> {
        match Message::read(|| self.read_line())? {
            Message::Reply(lines) => return Ok(Some(lines)),
            Message::Refusal(lines) => bail!("tmux said: {}", lines.join(" ")),
            Message::OthersReply => {}
            Message::Output { pane, bytes } => {
                self.output_bytes += bytes;
                self.changed |= pane == self.pane.as_str();
            }
            // Output comes only from the attached session.
            Message::SessionChanged if !self.attached => self.attached = true,
            Message::SessionChanged | Message::Exit => bail!("the tmux session has ended"),
            Message::Other => self.changed = true,
        }
        Ok(None)
    }

    fn read_line(&mut self) -> Result<String> {
        let deadline = Instant::now() + PATIENCE;
        while self.replies.buffer().is_empty() {
            let mut fds = [PollFd::new(self.replies.get_ref(), PollFlags::IN)];
            base::time::poll_until(&mut fds, Some(deadline))?;
            if !fds[0].revents().is_empty() {
                break;
            }
            ensure!(Instant::now() < deadline, "tmux does not answer");
        }
        let mut line = Vec::new();
        self.replies.read_until(b'\n', &mut line)?;
        ensure!(line.pop() == Some(b'\n'), "the tmux session has ended");
        Ok(String::from_utf8_lossy(&line).into_owned())
    }
}

impl Drop for PaneViewer {
    fn drop(&mut self) {
        // Both fail only if the client has ended already.
        let _ = self.client.kill();
        let _ = self.client.wait();
    }
}

/// How [`Server::type_privately`] gives its bytes to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    Keys,
    /// Marked as a paste, if the program has asked for that.
    Paste,
}

impl Server {
    /// Types into a pane, also in copy mode. The bytes may be a password, so they go through a
    /// pipe: `send-keys` would leave them in the log that `show-messages` prints.
    pub fn type_privately(&self, pane: &PaneId, bytes: &[u8], typing: Typing) -> Result<()> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let buffer = format!("claude-term-keys-{}-{number}", std::process::id());
        let style = if typing == Typing::Paste { "-p" } else { "-r" };
        let paste = ["paste-buffer", "-d", style, "-b", &buffer, "-t", pane.as_str()];
        let script = Script::new(["load-buffer", "-b", &buffer, "-"]).then(paste);
        let mut client = piped_client(self, &script).spawn().context("cannot start tmux")?;
        let written = client.stdin.take().context("tmux has no pipes")?.write_all(bytes);
        if client.wait()?.success() && written.is_ok() {
            return Ok(());
        }
        // There is no buffer to delete if loading it was what failed.
        let _ = self.run_if_up(&Script::new(["delete-buffer", "-b", &buffer]));
        bail!("the pane is gone")
    }
}

/// In a process group of its own, so that keys in the caller's terminal do not signal it.
fn piped_client(server: &Server, script: &Script) -> Command {
    let mut client = server.client(script);
    client.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_harmless(name)));
    client.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    client
}
