//! Stands beside a plain call until its shell ends, and then ends the same way.

use super::questions::Questions;
use super::start::Started;
use super::stopping::Stopping;
use crate::activity::{CallStart, Event, Viewers};
use anyhow::Result;
use base::Exit;
use base::signals::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, Signals};
use claude::Caller;
use rustix::event::{PollFd, PollFlags};
use rustix::process::{self, Resource, Rlimit, Signal};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// A file gives no event that is cheaper to set up than the usual call is long.
const LOOK_AT_OUTPUT: Duration = Duration::from_millis(50);
const PASSED_ON: [i32; 4] = [SIGTERM, SIGINT, SIGHUP, libc::SIGQUIT];

pub fn until_ended(
    Started { shell, mut output, terminal }: Started,
    command: &str,
    directory: PathBuf,
    subagent: Option<String>,
) -> Result<ExitCode> {
    base::may_have_started(Exit::Lost);
    let received = Arc::new(AtomicUsize::new(0));
    for signal in PASSED_ON {
        signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
    }
    let signals = Signals::catch(&[&PASSED_ON[..], &[SIGCHLD]].concat())?;
    let mut viewers = Viewers::of(CallStart::new(command, &directory, subagent));
    let had_terminal = terminal.is_some();
    let mut questions = terminal.map(|terminal| Questions::new(terminal, command, &directory));
    let (mut stopped_by, mut stopping) = (None, None);
    let mut was_answered = false;
    let mut next_look = Instant::now() + LOOK_AT_OUTPUT;

    let status = loop {
        signals.take();
        let terminal = questions.as_ref().map(Questions::terminal);
        if let Some(status) = shell.status(terminal.map(|terminal| terminal.device()))? {
            break status;
        }
        match Signal::from_named_raw(received.swap(0, Ordering::Relaxed) as i32) {
            // That is only the terminal which we have hung up.
            Some(Signal::HUP) if had_terminal && terminal.is_none() => {}
            Some(signal) => {
                stopped_by.get_or_insert(Caller::Agent);
                let _ = process::kill_process_group(shell.pid(), signal);
            }
            None => {}
        }
        if viewers.want_it_stopped() && stopping.is_none() {
            stopped_by = Some(Caller::Person);
            stopping = Some(Stopping::begin(&shell, terminal));
        }
        stopping.iter_mut().for_each(Stopping::insist);

        output.relay();
        let is_due = |moment: Instant| moment <= Instant::now();
        if is_due(next_look) || questions.as_ref().is_some_and(|it| is_due(it.next_look)) {
            next_look = Instant::now() + LOOK_AT_OUTPUT;
            let news = output.take();
            questions.iter_mut().for_each(|questions| questions.on_output(&news.bytes));
            viewers.show(news.skipped, &news.bytes);
            if !news.bytes.is_empty() && !was_answered {
                viewers.share_tail();
            }
        }
        // Without its terminal, the call fails as it would have without us.
        if let Some(declined) = questions.take_if(|questions| questions.advance(&shell).is_err()) {
            reset_sudo(&declined);
        }
        was_answered |= questions.as_ref().is_some_and(|questions| questions.was_answered);

        let mut fds = vec![PollFd::new(&signals, PollFlags::IN)];
        fds.extend(viewers.poll_fd().into_iter().chain(output.poll_fds()));
        fds.extend(questions.iter().flat_map(Questions::poll_fds));
        let wake = questions.as_ref().map_or(next_look, |it| it.next_look.min(next_look));
        base::time::poll_until(&mut fds, Some(wake))?;
    };

    // On Esc, Claude Code signals each of a call's processes, and may get to the shell first.
    let stopped_by = stopped_by.or((status.signal() == Some(SIGTERM)).then_some(Caller::Agent));
    stopping.iter_mut().for_each(Stopping::finish);
    output.relay();
    let news = output.take();
    viewers.show(news.skipped, &news.bytes);
    if let Some(mut questions) = questions {
        questions.read_terminal();
        questions.on_output(&news.bytes);
        reset_sudo(&questions);
    }
    output.leave();
    let code = if stopping.is_some() { Exit::Interrupted as u8 } else { runner::exit_code(status) };
    viewers.tell(&Event::Ended { code, stopped_by, was_answered });
    if stopping.is_some() {
        return Err(
            Exit::Interrupted.because("the person stopped this command; ask them what to do")
        );
    }
    Ok(status.signal().map_or(code.into(), end_by_signal))
}

/// A sudo password serves only the call that it was typed for.
fn reset_sudo(questions: &Questions) {
    if questions.was_answered {
        handoff::sudo::reset_timestamp();
    }
}

/// Ends this process as the shell was ended, which Claude Code reports differently from any code.
pub fn end_by_signal(signal: i32) -> ExitCode {
    // The core of interest was the shell's.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    (128 + signal as u8).into()
}
