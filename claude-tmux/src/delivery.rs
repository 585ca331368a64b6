//! Gets a prompt into a session by a way that keeps it intact.
//!
//! | Way | Takes | Needs |
//! |---|---|---|
//! | A new session's stdin | Plain text | |
//! | The input box | Plain text that it would not trim, and commands | Keys that the user's bindings leave |
//! | The mod | Any text to which nothing needs attaching | |
//! | A stand-in, by either of the first two | Any text | The mod |

use crate::helper::{self, Rules};
use crate::limits::Limits;
use crate::live::Live;
use crate::options::{Event, Sink};
use crate::plan::{FirstPrompt, Plan};
use crate::prompt::Prompt;
use crate::runner::Host;
use anyhow::{Context, Result, ensure};
use base::{Exit, OrExit};
use bridge::{Bridge, Events, StandIn};
use claude::interactive::flags::Flag;
use claude::interactive::keys::Keybindings;
use claude::interactive::{mcp, prompt};
use claude::sessions::Status;
use held::keyboard::Keyboard;
use held::{Folder, Held, Lease};
use std::time::{Duration, Instant};

/// From a session's first status until its mod has a bridge, unless a policy forbids mods.
const MOD_LOADS: Duration = Duration::from_secs(3);
/// Within this the bridge must have the text for a stand-in.
const STAND_IN_WAITS: Duration = Duration::from_secs(8);

pub struct Delivery<'a> {
    pub host: &'a Host,
    pub plan: &'a Plan,
    pub limits: &'a Limits,
    /// The flags that open the conversation.
    pub choice: &'a [Flag],
    pub lease: &'a mut Option<Lease>,
}

pub struct Sent {
    /// What the transcript should show.
    pub text: String,
    pub live: Option<Live>,
}

impl Delivery<'_> {
    /// `command` is the name of the slash command that the prompt is to be run as.
    pub fn send(mut self, prompt: &Prompt, command: Option<&str>, sink: Sink) -> Result<Sent> {
        let wants_mod =
            self.plan.may_have_mod && (prompt.needs_mod() || self.plan.partial_messages);
        let was_ready = self.is_ready();
        let bridge = match was_ready {
            true => self.bridge(Duration::ZERO)?,
            false if wants_mod => {
                self.start_empty()?;
                self.bridge(MOD_LOADS)?
            }
            false => None,
        };
        if let Some(bridge) = bridge {
            let may_submit = was_ready && command.is_none() && self.may_submit(prompt.exact);
            let events = self.with_mod(bridge, prompt.exact, command, may_submit)?;
            let live = Some(Live::new(events, command.is_some()));
            return Ok(Sent { text: prompt.exact.to_owned(), live });
        }
        self.plan.require_no_use_of_mod()?;
        let text = prompt.plain()?;
        prompt.note().into_iter().for_each(|note| sink(Event::Warning(note)));
        let text = self.without_mod(text, command.is_some(), sink)?;
        Ok(Sent { text: text.to_owned(), live: None })
    }

    /// Submitting is the fastest way, but Claude Code then attaches nothing: no file, and not the
    /// account of its folder, skills and tools that a conversation begins with.
    fn may_submit(&self, text: &str) -> bool {
        let session = self.held().ok().and_then(Held::session);
        let usage = session.and_then(|one| bridge::last_usage(&one.config, one.process.pid));
        usage.is_some_and(|usage| usage.context_tokens.is_some())
            && !self.plan.mode_needs_typing
            && !prompt::may_attach(text)
            && !text.trim_start().starts_with('/')
    }

    fn with_mod(
        mut self,
        bridge: Bridge,
        text: &str,
        command: Option<&str>,
        may_submit: bool,
    ) -> Result<Events> {
        helper::begin_turn(self.held()?.folder());
        self.host.log(format_args!("sending the prompt through the mod"));
        if may_submit {
            return bridge.submit(text);
        }
        // Of a command, only the arguments are replaced.
        let exact = command.map_or(text, |name| text.split_once(name).unwrap_or_default().1.trim());
        let stand_in = StandIn::new(exact);
        let line = command
            .map_or(stand_in.line().to_owned(), |name| format!("/{name} {}", stand_in.line()));
        if self.can_type() {
            let events = bridge.replace(&stand_in, exact)?;
            return Keyboard::take(self.held()?)?.enter(&line).map(|()| events);
        }
        self.start(if command.is_some() {
            FirstPrompt::Command(&line)
        } else {
            FirstPrompt::Text(&line)
        })?;
        self.wait_for_status()?;
        let bridge = self.bridge(STAND_IN_WAITS)?.context("the mod did not load; run it again");
        bridge.or_exit(Exit::Failed)?.replace(&stand_in, exact)
    }

    fn without_mod<'t>(&mut self, text: &'t str, is_command: bool, sink: Sink) -> Result<&'t str> {
        let boxed = text.strip_suffix('\n').unwrap_or(text);
        let can_type = (is_command || prompt::is_plain_in_box(boxed)) && self.can_type();
        if !can_type || !self.is_ready() {
            // Only a hook can hold a first prompt back until the MCP servers are up.
            let must_wait = self.plan.has_mcp && !self.plan.has_hooks;
            ensure!(
                can_type || !must_wait,
                "with MCP servers and no hooks the prompt must be typed, so it cannot start with ! \
                 or / or end in white space, and keybindings.json must leave keys for the editor \
                 and for submitting; change that, or turn hooks on"
            );
            match (is_command, can_type) {
                (false, _) if !must_wait => {
                    return self.start(FirstPrompt::Text(text)).map(|()| text);
                }
                (true, false) => return self.start(FirstPrompt::Command(text)).map(|()| text),
                _ => self.start_empty()?,
            }
        }
        if boxed != text && !is_command {
            sink(Event::Warning("the session's input box drops the prompt's last newline"));
        }
        helper::begin_turn(self.held()?.folder());
        self.host.log(format_args!("entering the prompt"));
        Keyboard::take(self.held()?)?.enter(boxed)?;
        Ok(boxed)
    }

    fn lease(&mut self) -> Result<&mut Lease> {
        self.lease.as_mut().context("the session is gone")
    }

    fn held(&self) -> Result<&Held> {
        self.lease.as_ref().map(Lease::held).context("the session is gone")
    }

    fn is_ready(&self) -> bool {
        let session = self.held().ok().and_then(Held::session);
        session.is_some_and(|session| session.status != Status::Waiting)
    }

    fn can_type(&self) -> bool {
        Keybindings::read(&self.host.folders.config).can_enter()
    }

    fn bridge(&self, patience: Duration) -> Result<Option<Bridge>> {
        let deadline = Instant::now() + patience;
        loop {
            let bridge = bridge_of(self.held()?);
            if bridge.is_some() || Instant::now() >= deadline {
                return Ok(bridge);
            }
            self.limits.check()?;
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Ends the session that is there, and starts another on the same conversation.
    fn start(&mut self, prompt: FirstPrompt) -> Result<()> {
        *self.lease = None;
        let host = self.host;
        let folder = Folder::create(&host.folders.config, &host.environment)?;
        let launch = self.plan.launch(host, folder.path(), self.choice, prompt);
        let launch = launch.inspect_err(|_| folder.discard())?;
        let names: Vec<_> = launch.flags.iter().map(|flag| flag.name.as_str()).collect();
        host.log(format_args!(
            "starting {} with {} in {}",
            launch.program.display(),
            names.join(" "),
            folder.path().display()
        ));
        *self.lease =
            Some(Lease::start(folder, &host.helper, &launch)?.until(self.limits.deadline));
        host.log(format_args!("Claude Code is starting"));
        Ok(())
    }

    /// Starts a session with no prompt, and waits until it and its MCP servers are ready for one.
    fn start_empty(&mut self) -> Result<()> {
        self.start(FirstPrompt::None)?;
        self.wait_for_status()?;
        if let Some((log, from)) = Rules::read(self.held()?.folder())?.mcp_log {
            let mut connections = mcp::Connections::in_log(log, from);
            while !connections.are_settled() {
                self.limits.check()?;
                std::thread::sleep(mcp::LOOK_AGAIN);
            }
        }
        Ok(())
    }

    fn wait_for_status(&mut self) -> Result<()> {
        let limits = self.limits;
        self.lease()?.wait_until_ready(|| limits.check()).or_exit(Exit::Failed).map(drop)
    }
}

pub fn bridge_of(held: &Held) -> Option<Bridge> {
    let session = held.session()?;
    Bridge::connect(&session.config, session.process.pid)
}
