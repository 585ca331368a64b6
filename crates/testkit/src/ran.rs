//! Runs a process, with a bound on how long a hung one holds up a test.

use crate::{PATIENCE, eventually, wait_for_text};
use rustix::process::{Pid, Signal};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

pub trait Run {
    /// Starts the process with `input` on its stdin.
    fn start_with(&mut self, input: &[u8]) -> Running;

    fn start(&mut self) -> Running {
        self.start_with(b"")
    }

    #[track_caller]
    fn run(&mut self) -> Ran {
        self.start().finish()
    }

    #[track_caller]
    fn run_with(&mut self, input: impl AsRef<[u8]>) -> Ran {
        self.start_with(input.as_ref()).finish()
    }
}

impl Run for Command {
    fn start_with(&mut self, input: &[u8]) -> Running {
        self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
        thread::spawn(move || stdin.write_all(&input));
        let (open, closed) = mpsc::channel();
        let stdout = collect(child.stdout.take().unwrap(), open.clone());
        let stderr = collect(child.stderr.take().unwrap(), open);
        Running { child, stdout, stderr, closed }
    }
}

type Collected = Arc<Mutex<Vec<u8>>>;

fn collect(mut pipe: impl Read + Send + 'static, open: mpsc::Sender<()>) -> Collected {
    let collected = Collected::default();
    let sink = collected.clone();
    thread::spawn(move || {
        let _open = open;
        let mut chunk = vec![0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut chunk) {
            sink.lock().unwrap().extend_from_slice(&chunk[..count]);
        }
    });
    collected
}

fn text(collected: &Collected) -> String {
    String::from_utf8_lossy(&collected.lock().unwrap()).into_owned()
}

/// A process that is killed if the test ends first.
pub struct Running {
    child: Child,
    stdout: Collected,
    stderr: Collected,
    closed: mpsc::Receiver<()>,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn wait_for_stdout(&self, wanted: &str) -> String {
        eventually(|| {
            let (stdout, stderr) = (text(&self.stdout), text(&self.stderr));
            if stdout.contains(wanted) {
                return Ok(stdout);
            }
            Err(format!("no {wanted:?} in:\n{stdout}\nstderr: {stderr}"))
        })
    }

    #[track_caller]
    pub fn wait_for_stderr(&self, wanted: &str) -> String {
        wait_for_text(wanted, || text(&self.stderr))
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let hung = self.closed.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout);
        let (stdout, stderr) = (text(&self.stdout), text(&self.stderr));
        assert!(!hung, "the process hung\nstdout: {stdout}\nstderr: {stderr}");
        let status = self.child.wait().unwrap();
        Ran { code: status.code().unwrap_or_else(|| -status.signal().unwrap()), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ran {
    /// The exit code, or minus the signal that killed it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts success, and gives stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Asserts that stderr holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
