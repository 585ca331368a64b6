//! `--route all`: a call runs as usual, while a helper copies it to a view-only window.

use anyhow::Result;
use base::process::Process;
use plain::Transcript;
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, LocalModes, OptionalActions};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use windows::Session;

const WINDOW: &str = "activity";
const LONGEST_SHOWN: usize = 16 << 10;
/// A file gives no event that is cheaper to set up than the usual call is long.
const LOOK: Duration = Duration::from_millis(25);
/// The process that the shell is about to become.
const CALLER: &str = "CLAUDE_CODE_COPIED_PID";

/// Starts the helper. If it cannot, the call runs all the same.
pub fn start(command: &str, shell: &mut Command) {
    if !claude::environment::is_sandboxed() {
        let _ = try_start(command, shell);
    }
}

fn try_start(command: &str, shell: &mut Command) -> io::Result<()> {
    let mut helper = Command::new(std::env::current_exe()?);
    helper.arg("--copy").arg(&command[..command.floor_char_boundary(LONGEST_SHOWN)]);
    helper.env(CALLER, std::process::id().to_string()).stderr(Stdio::null()).process_group(0);
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if stdout.metadata()?.is_file() {
        // As in Claude Code: the helper reads along, and the call does not know.
        let mut output = reopen(&stdout)?;
        output.seek(io::SeekFrom::End(0))?;
        helper.stdin(output).stdout(Stdio::null()).spawn()?;
    } else {
        let (read, write) = io::pipe()?;
        helper.stdin(read).spawn()?;
        shell.stdout(write.try_clone()?).stderr(write);
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn reopen(file: &File) -> io::Result<File> {
    File::open(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)))
}

#[cfg(target_os = "macos")]
fn reopen(file: &File) -> io::Result<File> {
    File::open(&*rustix::fs::getpath(file)?.to_string_lossy())
}

/// The helper: the call's output is on stdin, and goes on to stdout and to the window.
pub fn to_window(command: &str) -> Result<ExitCode> {
    let caller = std::env::var(CALLER).ok().and_then(|pid| pid.parse().ok()).map(Process::with_pid);
    let exit = caller.as_ref().and_then(Process::exit_descriptor);
    let mut screen = open_screen().ok();
    let mut show = |text: &str| {
        let text = base::text::harmless(text);
        screen.take_if(|screen| screen.write_all(text.as_bytes()).is_err());
    };
    show(&format!("\n$ {command}\n"));

    let mut source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let is_file = source.metadata()?.is_file();
    let mut transcript = Transcript::new(windows::tty::ROOMY, false);
    let (mut chunk, mut ended) = (vec![0; 64 << 10], !is_file);
    loop {
        match source.read(&mut chunk)? {
            0 if ended => break,
            0 => {
                let mut fds: Vec<_> =
                    exit.iter().map(|exit| PollFd::new(exit, PollFlags::IN)).collect();
                base::time::poll_until(&mut fds, Some(Instant::now() + LOOK))?;
                ended = !caller.as_ref().is_some_and(Process::is_alive);
            }
            count => {
                io::stdout().write_all(&chunk[..count]).and_then(|()| io::stdout().flush())?;
                transcript.feed(&chunk[..count]);
                transcript.release_lines();
                show(&transcript.take());
            }
        }
    }
    transcript.finish();
    show(&transcript.take());
    Ok(ExitCode::SUCCESS)
}

fn open_screen() -> Result<File> {
    let session = Session::from_env()?.keeping_to_job();
    let name = WINDOW.parse().map_err(anyhow::Error::msg)?;
    let mut window =
        session.find_or_create_service(&name, std::env::current_exe()?, vec!["--view".into()])?;
    window.require_open_to_project(&name)?;
    let no_control = rustix::fs::OFlags::NOCTTY.bits() as i32;
    Ok(File::options().write(true).custom_flags(no_control).open(window.pane()?.tty)?)
}

/// The window's program: it drops every key.
pub fn view() -> Result<ExitCode> {
    let mut modes = termios::tcgetattr(io::stdin())?;
    modes.local_modes -= LocalModes::ECHO | LocalModes::ISIG | LocalModes::ICANON;
    modes.input_modes -= termios::InputModes::IXON;
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
    // Not in `read`, which would look like waiting for input.
    loop {
        std::thread::sleep(Duration::from_secs(60));
        termios::tcflush(io::stdin(), termios::QueueSelector::IFlush)?;
    }
}
