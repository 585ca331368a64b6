//! The shared tmux session: which window a name means, and making one when there is none.

use crate::client::{End, Link, Outcome};
use crate::launch::Launch;
use crate::store::{self, Entry, Owner, Record, Store};
use crate::{Project, Target, Window};
use anyhow::{Context, Result, bail, ensure};
use base::Exit;
use base::process::Process;
use claude::environment;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::{Pane, Server};

/// A window that closes this soon after a call began was closing already. Later, the call has
/// queued for what that window held, and must not run in another.
const CLOSING: Duration = Duration::from_millis(250);

pub struct Session {
    pub server: Server,
    pub name: String,
    /// The caller's.
    pub directory: PathBuf,
    pub project: Project,
    /// The caller's Claude Code, if it runs unattended.
    job: Option<Process>,
    /// The caller uses and makes windows of that job's only.
    keeps_to_job: bool,
    pub(crate) store: Store,
}

/// Which windows a bare name can mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The project's own, a shared one, or one that the person named so.
    Project,
    /// Also any other, if only one has the name.
    Anywhere,
}

/// A window of the session, as tmux shows it now.
pub struct Listed<'a> {
    pub window: Window<'a>,
    pub pane: Pane,
    /// `NAME`, or `NAME@project` if the name is not unique.
    pub title: String,
}

impl Session {
    pub fn from_env() -> Result<Session> {
        let name = std::env::var_os("CLAUDE_TERM_SESSION").filter(|name| !name.is_empty());
        let name = name.map_or("claude".to_owned(), |name| name.to_string_lossy().into_owned());
        ensure!(
            !name.contains(|c: char| c.is_control() || ".:$\\".contains(c)),
            "tmux would change the session name {name:?}; set CLAUDE_TERM_SESSION to one without \
             `.`, `:`, `$` or `\\`"
        );
        let directory = std::env::current_dir()
            .context("the current directory is gone; cd to one that exists")?;
        let server = Server::users();
        let store = Store::of(&server)?;
        let job = (!environment::is_attended()).then(environment::claude_process).flatten();
        Ok(Session {
            project: Project::of(&directory),
            directory,
            job,
            keeps_to_job: false,
            store,
            server,
            name,
        })
    }

    /// For an unattended caller, passes over the person's everyday windows: it gets its own.
    pub fn keeping_to_job(self) -> Session {
        Session { keeps_to_job: self.job.is_some(), ..self }
    }

    /// The window with this name that shows a program, which `arguments` (at least one) start.
    pub fn find_or_create_service(
        &self,
        target: &Target,
        program: PathBuf,
        arguments: Vec<OsString>,
    ) -> Result<Window<'_>> {
        Ok(self.find_or_launch(target, false, || Ok(Launch::service(program, arguments)))?.0)
    }

    /// The private folder for everything that belongs to this tmux server. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        store::state_dir(&self.server)
    }

    /// The command that attaches a person's terminal, to a pane's window if given.
    pub fn attach_command(&self, pane: Option<&Pane>) -> String {
        let target = pane
            .map_or(self.name.clone(), |pane| format!("{}:{}", pane.session, pane.window_index));
        format!("{} attach -t {}", self.server.command_line(), base::quote::posix(&target))
    }

    pub fn find(&self, target: &Target, reach: Reach) -> Result<Option<Window<'_>>> {
        match self.find_recorded(target)? {
            Some(window) => Ok(Some(window)),
            None => self.choose_listed(self.list()?, target, reach),
        }
    }

    pub fn require(&self, target: &Target, reach: Reach) -> Result<Window<'_>> {
        if let Some(window) = self.find(target, reach)? {
            return Ok(window);
        }
        let titles: Vec<_> = self.list()?.iter().map(|listed| listed.window.full_name()).collect();
        if titles.is_empty() {
            bail!("there is no window {target}; open it with `claude-term new {target}`");
        }
        bail!("this project has no window {target}; the windows are {}", titles.join(", "))
    }

    /// The window, and whether this call made it. A new one starts in `directory`.
    pub fn find_or_create(&self, target: &Target, directory: &Path) -> Result<(Window<'_>, bool)> {
        target.require_not_handoff()?;
        self.find_or_launch(target, false, || Launch::shell(directory))
    }

    /// Makes a call in a window, which is opened if it is missing. If the call ran nothing because
    /// it met a window on its way out, it is made once more, in a new one.
    pub fn in_window(
        &self,
        target: &Target,
        directory: &Path,
        mut call: impl FnMut(&mut Window) -> Result<Outcome>,
    ) -> Result<(Window<'_>, Outcome)> {
        let start = Instant::now();
        let (mut window, created) = self.find_or_create(target, directory)?;
        let mut result = call(&mut window);
        let refused = match &result {
            Ok(outcome) => matches!(outcome.end, End::Refused(_)),
            Err(error) => Exit::of(error) == Exit::Refused,
        };
        if refused && !created && start.elapsed() < CLOSING && window.is_closed() {
            window = self.find_or_create(target, directory)?.0;
            result = call(&mut window);
        }
        Ok((window, result?))
    }

    /// The `handoff` window, which all projects share. A new one runs `program`, with `arguments`
    /// (at least one), in place of a shell.
    pub fn find_or_create_handoff(
        &self,
        program: PathBuf,
        arguments: Vec<OsString>,
    ) -> Result<(Window<'_>, bool)> {
        self.find_or_launch(&Target::handoff(), true, || Ok(Launch::service(program, arguments)))
    }

    fn find_or_launch(
        &self,
        target: &Target,
        shared: bool,
        launch: impl FnOnce() -> Result<Launch>,
    ) -> Result<(Window<'_>, bool)> {
        if let Some(window) = self.find_recorded(target)? {
            return Ok((window, false));
        }
        if !self.server.socket().exists() {
            // Refuse what can be refused before leaving a trace.
            target.require_creatable()?;
            Server::check_version()?;
        }
        let _lock = self.store.lock()?;
        let panes = self.server.panes()?;
        let session_exists = panes.iter().any(|pane| pane.session == self.name);
        let listed = self.sweep_and_list(panes)?;
        let job = self.job.clone().filter(|_| self.keeps_to_job && !shared);
        let label = self.label_among(&listed, job.as_ref());
        let is_taken = listed.iter().any(|listed| listed.window.name() == target.name());
        if let Some(window) = self.choose_listed(listed, target, Reach::Project)? {
            return Ok((window, false));
        }
        target.require_creatable()?;
        ensure!(
            target.project().is_none_or(|wanted| wanted == label),
            "there is no window {target}, and only its project can open it; see `claude-term list`"
        );
        let title = if is_taken || job.is_some() {
            format!("{}@{label}", target.name())
        } else {
            target.name().to_owned()
        };
        let owner = Owner::Project { root: self.project.root.clone(), label };
        let record = Record {
            session: self.name.clone(),
            name: target.name().to_owned(),
            owner,
            shared,
            job,
        };
        let entry = self.store.entry(record, &format!("{:010x}", fastrand::u64(..1 << 40)));
        launch()?.open(&self.server, &entry, &title, session_exists)?;
        let link = Link::connect(&entry.dir)
            .context("the window closed as it started; check SHELL and your dotfiles")?;
        Ok((Window::linked(self, entry, link), true))
    }

    /// The label of the caller's project: that of its other windows, or a new one.
    fn label_among(&self, listed: &[Listed], job: Option<&Process>) -> String {
        let projects = || listed.iter().filter_map(|listed| listed.window.project());
        let fellows = listed.iter().filter(|listed| listed.window.record().job.as_ref() == job);
        let mut fellows = fellows.filter_map(|listed| listed.window.project());
        let suffix = job.map(|job| format!("-job{}", job.pid)).unwrap_or_default();
        match fellows.find(|(root, _)| *root == self.project.root) {
            Some((_, label)) => label.to_owned(),
            None => {
                self.project.label(&suffix, |label| projects().any(|(_, taken)| taken == label))
            }
        }
    }

    /// The warm path, which never starts tmux: a window whose recorder answers.
    fn find_recorded(&self, target: &Target) -> Result<Option<Window<'_>>> {
        let mut entries = self.store.named(target.name())?;
        entries.retain(|entry| entry.record.session == self.name);
        let records: Vec<_> = entries.iter().map(|entry| &entry.record).collect();
        let [best] = self.best(&records, target, Rank::Shared)[..] else { return Ok(None) };
        let entry = entries.swap_remove(best);
        Ok(Link::connect(&entry.dir).ok().map(|link| Window::linked(self, entry, link)))
    }

    fn choose_listed<'a>(
        &self,
        mut listed: Vec<Listed<'a>>,
        target: &Target,
        reach: Reach,
    ) -> Result<Option<Window<'a>>> {
        // A window that tmux calls `python` for the moment is not what `ct-run python` means.
        listed.retain(|one| {
            reach == Reach::Anywhere || !(one.window.is_private() && one.pane.auto_named)
        });
        let records: Vec<_> = listed.iter().map(|listed| listed.window.record()).collect();
        let least = if reach == Reach::Anywhere { Rank::Elsewhere } else { Rank::Persons };
        match self.best(&records, target, least)[..] {
            [] => Ok(None),
            [best] => Ok(Some(listed.swap_remove(best).window)),
            ref several => {
                let names: Vec<_> =
                    several.iter().map(|&one| listed[one].window.full_name()).collect();
                bail!(
                    "several windows are called {target} ({}); name one as NAME@project, or rename one",
                    names.join(", ")
                )
            }
        }
    }

    /// The indices of the records that suit `target` best, if at least as well as `least`.
    fn best(&self, records: &[&Record], target: &Target, least: Rank) -> Vec<usize> {
        let ranks: Vec<_> = records.iter().map(|record| self.rank(record, target)).collect();
        let best = ranks.iter().max().copied().flatten().filter(|best| *best >= least);
        (0..ranks.len()).filter(|&index| best.is_some() && ranks[index] == best).collect()
    }

    fn rank(&self, record: &Record, target: &Target) -> Option<Rank> {
        let of_job = record.job.is_some() && record.job == self.job;
        match &record.owner {
            _ if self.keeps_to_job && !of_job && !target.is_handoff() => None,
            Owner::Person if record.name != target.as_str() => None,
            Owner::Person => Some(if record.shared { Rank::Shared } else { Rank::Persons }),
            Owner::Project { .. } if record.name != target.name() => None,
            Owner::Project { root, label } => match target.project() {
                Some(wanted) => (wanted == label).then_some(Rank::Named),
                None if self.project.belongs_to(root) && (of_job || record.job.is_none()) => {
                    Some(Rank::Own { of_job, depth: root.iter().count() })
                }
                None => Some(if record.shared { Rank::Shared } else { Rank::Elsewhere }),
            },
        }
    }

    /// Our windows wherever they were moved to, and the session's others.
    pub fn list(&self) -> Result<Vec<Listed<'_>>> {
        let _lock = self.store.is_used().then(|| self.store.lock()).transpose()?;
        self.sweep_and_list(self.server.panes()?)
    }

    fn sweep_and_list(&self, mut panes: Vec<Pane>) -> Result<Vec<Listed<'_>>> {
        panes.retain(|pane| !pane.dead);
        self.store.sweep(|id| panes.iter().any(|pane| pane.tag == id))?;
        let entries = self.store.all()?;
        let entry_of = |pane: &Pane| entries.iter().find(|entry| entry.id() == pane.tag);
        // Each tmux window stands once: by our panes in it, or else by its active one.
        panes.sort_by_key(|pane| {
            (pane.session != self.name, pane.window_index, entry_of(pane).is_none())
        });
        let (mut seen_panes, mut seen_windows) = (HashSet::new(), HashSet::new());
        let mut listed = Vec::new();
        for pane in panes {
            let in_session = pane.session == self.name;
            let persons = Record {
                session: self.name.clone(),
                name: pane.window_name.clone(),
                owner: Owner::Person,
                shared: false,
                job: None,
            };
            let entry = match entry_of(&pane) {
                Some(entry) if entry.record.session != self.name => None,
                // Until it is shared, the person's window goes by whatever they call it now.
                Some(Entry { record: Record { owner: Owner::Person, shared: false, .. }, dir }) => {
                    in_session.then(|| Entry { dir: dir.clone(), record: persons })
                }
                Some(entry) => Some(entry.clone()),
                None if in_session && pane.active && !seen_windows.contains(&pane.window_index) => {
                    Some(self.store.entry(persons, &format!("p{}", pane.pid)))
                }
                None => None,
            };
            if let Some(entry) = entry.filter(|_| seen_panes.insert(pane.id.clone())) {
                seen_windows.extend(in_session.then_some(pane.window_index));
                let window = Window::unlinked(self, entry, pane.clone());
                listed.push(Listed { title: window.name().to_owned(), window, pane });
            }
        }
        let names: Vec<_> = listed.iter().map(|one| one.title.clone()).collect();
        for one in &mut listed {
            if names.iter().filter(|name| **name == one.title).count() > 1 {
                one.title = one.window.full_name();
            }
        }
        Ok(listed)
    }
}

/// How well a window suits a name, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Elsewhere,
    Persons,
    Shared,
    Own { of_job: bool, depth: usize },
    Named,
}
