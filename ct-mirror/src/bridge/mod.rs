//! `ct-mirror bridge`: the process that the mod starts, one for each session. It answers the mod
//! on stdin and stdout, and other programs on a socket. It ends when its stdin does.

mod clients;
mod hooks;
mod pinned_line;
mod port;
mod stand_ins;
mod state;
mod steering;
mod subagents;
mod verdicts;

use anyhow::Result;
use bridge::protocol::{Reply, Request};
use claude::mods::{FromMod, Heard};
use claude::sessions::Sessions;
use clients::{ClientId, Clients};
use config::paths::UserState;
use follow::Lines;
use hooks::Hooks;
use port::Port;
use rustix::event::{PollFd, PollFlags};
use serde_json::{Value, json};
use state::StateFiles;
use std::path::Path;
use steering::Steering;
use subagents::Subagents;
use verdicts::Verdicts;

struct Server {
    files: StateFiles,
    clients: Clients,
    hooks: Hooks,
    verdicts: Verdicts,
    subagents: Subagents,
    /// A session with no terminal has none.
    steering: Option<Steering>,
}

pub fn run(is_interactive: bool) -> Result<()> {
    let mut server = Server {
        files: StateFiles::create()?,
        clients: Clients::default(),
        hooks: Hooks::default(),
        verdicts: Verdicts::default(),
        subagents: Subagents::default(),
        steering: is_interactive.then(Steering::default),
    };
    if is_interactive {
        pinned_line::start(Sessions::under(&server.files.config), server.files.session_pid);
    }
    let (stdin, mut lines) = (std::io::stdin(), Lines::default());
    loop {
        let mut fds = vec![PollFd::new(&stdin, PollFlags::IN)];
        fds.push(PollFd::new(&server.files.listener, PollFlags::IN));
        fds.extend(server.clients.poll_fds());
        let deadline = server.steering.as_ref().and_then(|it| it.stand_ins.deadline());
        base::time::poll_until(&mut fds, deadline)?;
        let ready: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        if ready[0] && !lines.read_from(&stdin)? {
            return Ok(());
        }
        while let Some(line) = lines.take() {
            server.hear(FromMod::parse(line.bytes));
        }
        for (client, request) in server.clients.requests(&ready[2..]) {
            if let Some(reply) = server.serve(client, request) {
                server.clients.send(client, &reply);
            }
        }
        server.steering.iter_mut().for_each(|it| it.stand_ins.expire());
        if ready[1] {
            server.clients.accept(&server.files.listener);
        }
    }
}

impl Server {
    fn hear(&mut self, FromMod { id, heard }: FromMod) {
        if matches!(heard, Some(Heard::TurnStart(_) | Heard::BeforeHooks(_))) {
            self.files.restore();
        }
        if let Some(Heard::Done(done)) = &heard
            && let Some((gate, reply)) = self.hooks.confirm(done)
        {
            self.clients.send(gate, &reply);
        }
        let answer = match heard {
            Some(Heard::BeforeHooks(call)) => json!(self.hooks.before(call)),
            Some(Heard::AfterHooks { call, hooks }) => {
                return self.hooks.after(call, hooks, move |held| Port::answer(id, json!(held)));
            }
            Some(Heard::BareInput(check)) => json!(verdicts::bare_input(&check)),
            Some(Heard::Verdicts { check, line, bare }) => {
                json!(self.verdicts.decide(&check, line, bare))
            }
            Some(Heard::StandIn(line)) => {
                return self.steering.iter_mut().for_each(|it| it.stand_ins.typed(id, &line));
            }
            Some(Heard::SubagentCall(call)) => return self.subagents.call_made(call),
            Some(Heard::CallDecided(id)) => return self.subagents.call_decided(&id),
            // A hook on prompts keeps queued ones out of the transcript, and only claude-tmux
            // types stand-ins.
            Some(Heard::Start) => json!(std::env::var_os(held::FOLDER_VARIABLE).is_some()),
            Some(Heard::NoPrefix) => json!(installed_prefix(&self.files.config)),
            None => Value::Null,
            Some(heard) => {
                let steering = self.steering.as_mut();
                json!(steering.and_then(|it| it.hear(heard, &mut self.clients, &self.files)))
            }
        };
        Port::answer(id, answer);
    }

    /// `None` if the reply has been sent, or comes later.
    fn serve(&mut self, client: ClientId, request: Request) -> Option<Reply> {
        match (request, &mut self.steering) {
            (Request::HasJudged { line }, _) => {
                Some(self.verdicts.judged(&line).map_or(Reply::No, Reply::Judged))
            }
            (Request::CallInput { tool_use_id }, _) => {
                let input = self.hooks.input(&tool_use_id);
                Some(input.map_or(Reply::No, |input| Reply::CallInput(json!(input))))
            }
            (Request::GateAnswer { tool_use_id, run }, _) => {
                self.hooks.take_gate_answer(client, tool_use_id, run)
            }
            (Request::SubagentAsks(input), _) => {
                Some(self.subagents.hook_asks(input, self.files.session()))
            }
            (request, Some(steering)) => steering.serve(client, request, &mut self.clients),
            (_, None) => Some(Reply::Refused(
                "the session has no terminal, and takes orders from the program that started it"
                    .to_owned(),
            )),
        }
    }
}

/// The installer sets the prefix in a file that people reset, which would end all routing unseen.
fn installed_prefix(config: &Path) -> Option<String> {
    let prefix = config.join("bin/ct-route");
    let is_installed = prefix.exists()
        && UserState::under(config).receipt().exists()
        && bridge::is_installed(config);
    is_installed.then(|| prefix.to_str().map(str::to_owned))?
}
