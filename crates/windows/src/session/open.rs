//! Making a window when a name means none.

use super::{Listed, Reach, SharedSession};
use crate::client::{End, Link, Outcome};
use crate::launch::Launch;
use crate::start;
use crate::store::{Owner, Record};
use crate::typed_line::command_in;
use crate::{Target, Window};
use anyhow::{Result, ensure};
use base::Exit;
use base::process::Process;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tmux::Server;

/// A window that closes this soon after a call began was closing already. Later, the call has
/// queued for what that window held, and must not run in another.
const CLOSING: Duration = Duration::from_millis(250);

impl SharedSession {
    /// The window with this name that shows a program, which `arguments` (at least one) start.
    pub fn find_or_create_service(
        &self,
        target: &Target,
        program: PathBuf,
        arguments: Vec<OsString>,
    ) -> Result<Window<'_>> {
        Ok(self.find_or_launch(target, false, || Ok(Launch::service(program, arguments)))?.0)
    }

    /// The window, and whether this call made it. A new one starts in `directory`.
    pub fn find_or_create(&self, target: &Target, directory: &Path) -> Result<(Window<'_>, bool)> {
        target.require_not_handoff()?;
        self.find_or_launch(target, false, || Launch::shell(directory, self.caller()))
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
        let lock = self.lock()?;
        let panes = self.server.panes()?;
        let session_exists = panes.iter().any(|pane| pane.session == self.name);
        let mut listed = self.list_panes(panes, Some(&lock))?;
        let job = self.job.clone().filter(|_| self.keeps_to_job && !shared);
        let label = self.label_among(&listed, job.as_ref());
        let is_taken = listed.iter().any(|listed| listed.window.name() == target.name());
        let launch = launch();
        let service = launch.as_ref().is_ok_and(Launch::is_service);
        let all = listed.len();
        listed.retain(|one| !self.passes_over(one, target, service));
        let beside_persons = listed.len() < all;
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
            lent_to: None,
            service,
            config_dir: crate::store::callers_config_dir(),
        };
        let entry = self.store.entry(record, &format!("{:010x}", fastrand::u64(..1 << 40)));
        launch?.open(&self.server, &entry, &title, session_exists)?;
        let link = Link::connect(&entry.dir, Instant::now()).map_err(|_| {
            start::explain(
                &self.server,
                "the window closed as it started",
                "check SHELL and your dotfiles",
            )
        })?;
        if beside_persons && !service {
            base::note(format_args!(
                "the person has a window {target} too, so this is a new one, {title}; to use theirs, ask \
                 them to run `claude-term share {target}`"
            ));
        }
        Ok((Window::linked(self, entry, link), true))
    }

    /// Whether to open a window of our own, although the person has one of that name. Theirs may be
    /// only a plain shell that tmux-resurrect made in place of ours. But if they have worked in it,
    /// the agent probably means that very shell and its logins, and is better refused.
    fn passes_over(&self, one: &Listed, target: &Target, service: bool) -> bool {
        let is_unused = || {
            let shown = self.server.capture(&one.pane.id, Some(0));
            base::program::is_shell(&one.pane.program)
                && (self.server.shows_restored_text(&one.pane.id)
                    || shown.is_ok_and(|shown| {
                        !shown.more_above
                            && shown.text.lines().all(|line| command_in(line).is_none())
                    }))
        };
        one.window.is_private()
            && one.window.name() == target.name()
            && (service || self.caller().is_agent() && (target.is_reserved() || is_unused()))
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
}
