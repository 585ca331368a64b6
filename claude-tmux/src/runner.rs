//! Starts runs, and cancels them.

use crate::{Error, Event, Log, Options, Outcome, Request, Run};
use anyhow::{Context, anyhow};
use claude::Caller;
use claude::interactive::setup::Folders;
use held::Environment;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// Runs prompts, each in a session of its own. Dropping it cancels the runs that are left.
pub struct Runner {
    host: Arc<Host>,
    runs: Mutex<Vec<Weak<Switch>>>,
}

/// [`Options`], looked up.
pub(crate) struct Host {
    pub folders: Folders,
    pub environment: Environment,
    pub claude: PathBuf,
    pub helper: PathBuf,
    pub caller: Caller,
    log: Option<Log>,
}

impl Host {
    pub fn log(&self, line: std::fmt::Arguments) {
        self.log.iter().for_each(|log| log(&line.to_string()));
    }
}

pub(crate) fn find_claude(
    environment: &Environment,
    named: Option<&Path>,
) -> anyhow::Result<PathBuf> {
    environment.which(named.unwrap_or(Path::new("claude"))).ok_or_else(|| match named {
        Some(path) => {
            anyhow!("{} is not a program; give --claude-bin the path of claude", path.display())
        }
        None => anyhow!("claude is not on PATH; install Claude Code, or name it with --claude-bin"),
    })
}

impl Runner {
    /// Finds the programs and the folder, or says which is missing.
    pub fn new(options: Options) -> Result<Runner, Error> {
        let mut environment = Environment::inherited();
        if options.clear_env {
            environment.0.clear();
        }
        environment.0.extend(options.env);
        let host = Host {
            folders: environment.place(options.cwd.as_deref().unwrap_or(Path::new(".")))?,
            claude: find_claude(&environment, options.claude_bin.as_deref())?,
            helper: match options.helper_bin {
                Some(path) => environment.which(&path).context("helper_bin is not a program")?,
                None => held::find_helper()?,
            },
            environment,
            caller: Caller::require_person("prompts").unwrap_or(Caller::Agent),
            log: options.log,
        };
        Ok(Runner { host: Arc::new(host), runs: Mutex::default() })
    }

    /// Runs one prompt to its end.
    pub fn run(
        &self,
        request: Request,
        prompt: &str,
        on_event: impl FnMut(Event),
    ) -> Result<Outcome, Error> {
        self.begin(request)?.last_turn(prompt, on_event)
    }

    /// Begins a run, whose session starts with its first prompt. It sweeps up first.
    pub fn begin(&self, request: Request) -> Result<Run, Error> {
        let (waking, woken) = UnixStream::pair().context("cannot open a socket")?;
        let switch = Arc::new(Switch { thrown: AtomicBool::new(false), waking, woken });
        let mut runs = self.runs();
        runs.retain(|run| run.strong_count() > 0);
        runs.push(Arc::downgrade(&switch));
        drop(runs);
        self.sweep();
        Ok(Run::new(self.host.clone(), request, Canceller(switch))?)
    }

    /// Cancels every run that has begun.
    pub fn cancel_all(&self) {
        self.runs().iter().filter_map(Weak::upgrade).for_each(|run| Canceller(run).cancel());
    }

    /// Removes what crashed runs left behind, and gives their number. It never touches a live run
    /// or a kept session.
    pub fn sweep(&self) -> usize {
        held::sweep(&self.host.folders.config)
    }

    fn runs(&self) -> MutexGuard<'_, Vec<Weak<Switch>>> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.cancel_all();
    }
}

/// Cancels one run, from any thread.
#[derive(Clone)]
pub struct Canceller(Arc<Switch>);

struct Switch {
    thrown: AtomicBool,
    waking: UnixStream,
    woken: UnixStream,
}

impl Canceller {
    /// Has the run end its session and fail with [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.thrown.store(true, Ordering::SeqCst);
        let _ = self.0.waking.shutdown(Shutdown::Write);
    }

    /// Whether [`Canceller::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.thrown.load(Ordering::SeqCst)
    }

    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.woken.as_fd()
    }
}
