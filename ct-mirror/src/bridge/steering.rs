//! Carries out other programs' requests in the session, and tells them how its turns go.

use super::clients::{ClientId, Clients};
use super::port::Port;
use super::stand_ins::StandIns;
use super::state::StateFiles;
use bridge::protocol::{Event, Reply, Request};
use claude::mods::{Done, Heard, Order, Step, Turn, Usage};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Steering {
    pub stand_ins: StandIns,
    /// The orders that the mod has yet to report on.
    orders: HashMap<u64, (ClientId, Errand)>,
    /// The prompts whose turn has not begun, by their order's id, and so oldest first.
    prompts: BTreeMap<u64, (ClientId, String)>,
    /// The main agent's.
    turn: Option<Turn>,
    /// The latest request to the model, for each running turn.
    steps: HashMap<String, Step>,
    model: ModelChoice,
    usage: Usage,
}

enum Errand {
    Submit,
    Command,
    Interrupt,
    Usage,
    Commands,
}

/// A model that was set from outside holds until the person picks one in the session.
#[derive(Default)]
struct ModelChoice {
    ours: Option<String>,
    /// The session's own, as of its first request since ours was set.
    replaces: Option<String>,
}

impl ModelChoice {
    fn instead_of(&mut self, sessions_own: &str) -> Option<String> {
        if self.replaces.get_or_insert_with(|| sessions_own.to_owned()) != sessions_own {
            *self = ModelChoice::default();
        }
        self.ours.clone()
    }
}

impl Steering {
    /// `None` if the reply has been sent, or comes later.
    pub fn serve(
        &mut self,
        client: ClientId,
        request: Request,
        clients: &mut Clients,
    ) -> Option<Reply> {
        let follows = matches!(
            request,
            Request::Subscribe
                | Request::Submit { .. }
                | Request::Replace { .. }
                | Request::Command { .. }
        );
        if follows && !clients.subscribe(client) {
            return None;
        }
        let (id, errand) = match &request {
            Request::Subscribe => return None,
            Request::Submit { text } => (Port::order(Order::Submit { text }), Errand::Submit),
            Request::Replace { stand_in, text } => {
                (self.stand_ins.stands_for(stand_in, text), Errand::Submit)
            }
            Request::Command { name, args } => {
                (Port::order(Order::Command { name, args }), Errand::Command)
            }
            Request::Interrupt => match &self.turn {
                Some(Turn { turn_id, .. }) => {
                    (Port::order(Order::Abort { turn_id }), Errand::Interrupt)
                }
                None => return Some(Reply::No),
            },
            Request::Usage => (Port::order(Order::Usage), Errand::Usage),
            Request::Commands => (Port::order(Order::Commands), Errand::Commands),
            Request::SetModel(model) => {
                self.model = ModelChoice { ours: model.clone(), replaces: None };
                return Some(Reply::Yes);
            }
            Request::CanSteer => return Some(Reply::Yes),
            _ => return Some(Reply::No),
        };
        self.orders.insert(id, (client, errand));
        if let Request::Submit { text } | Request::Replace { text, .. } = request {
            self.prompts.insert(id, (client, text));
        }
        None
    }

    /// Gives the model to ask instead, if `heard` is a step.
    pub fn hear(
        &mut self,
        heard: Heard,
        clients: &mut Clients,
        files: &StateFiles,
    ) -> Option<String> {
        match heard {
            Heard::TurnStart(turn) => {
                clients.publish(&Event::TurnStarted(turn.clone()));
                if turn.agent_id.is_none() {
                    self.turn = Some(turn);
                    self.match_prompt(clients);
                }
            }
            Heard::Step(step) => return self.begin_step(step, clients),
            Heard::Chunk { turn_id, chunk } => {
                clients.publish(&Event::Chunk { step: self.steps.get(&turn_id)?.clone(), chunk });
            }
            Heard::TurnEnd { mut end, usage } => {
                self.steps.remove(&end.turn_id);
                self.turn.take_if(|turn| turn.turn_id == end.turn_id);
                let usage = Usage::read(&usage);
                end.cost_usd = usage.cost_usd;
                clients.publish(&Event::TurnEnded(end));
                self.note_usage(usage, files);
            }
            Heard::Usage(usage) => self.note_usage(Usage::read(&usage), files),
            Heard::ConversationEnd => {
                let context_window = self.usage.context_window;
                self.note_usage(Usage { context_window, ..Usage::default() }, files);
            }
            Heard::Done(done) => self.report(&done, clients),
            _ => {}
        }
        None
    }

    fn begin_step(&mut self, mut step: Step, clients: &mut Clients) -> Option<String> {
        let mut instead = None;
        if step.agent_id.is_none() {
            instead = self.model.instead_of(&step.model);
            step.model = instead.clone().unwrap_or(step.model);
            self.usage.model = Some(step.model.clone());
            // A bridge that started during the turn has not heard of it.
            let turn_id = step.turn_id.clone();
            self.turn.get_or_insert(Turn { turn_id, agent_id: None, text: String::new() });
        }
        self.steps.insert(step.turn_id.clone(), step.clone());
        clients.publish(&Event::StepStarted(step));
        instead
    }

    /// A turn does not say whose prompt began it, but it has the text. It answers one prompt only.
    fn match_prompt(&mut self, clients: &mut Clients) {
        let Some(turn) = &mut self.turn else { return };
        if let Some((&id, (client, _))) = self.prompts.iter().find(|(_, it)| it.1 == turn.text) {
            clients.send(*client, &Event::Answering { turn_id: turn.turn_id.clone() });
            self.prompts.remove(&id);
            turn.text.clear();
        }
    }

    fn report(&mut self, done: &Done, clients: &mut Clients) {
        let Some((client, errand)) = self.orders.remove(&done.id) else { return };
        let text = done.text().map(str::to_owned);
        match (errand, done.refusal().map(str::to_owned)) {
            (Errand::Submit | Errand::Command, Some(reason)) => {
                self.prompts.remove(&done.id);
                clients.send(client, &Event::Refused { reason })
            }
            (Errand::Submit, None) => {
                // Another mod may have rewritten the prompt.
                if let (Some((_, sent)), Some(entered)) = (self.prompts.get_mut(&done.id), text)
                    && *sent != entered
                {
                    *sent = entered;
                    self.match_prompt(clients);
                }
                clients.send(client, &Event::Accepted)
            }
            (Errand::Command, None) => clients.send(client, &Event::CommandDone { output: text }),
            // The turn has ended meanwhile.
            (Errand::Interrupt, Some(_)) => clients.send(client, &Reply::No),
            (_, Some(reason)) => clients.send(client, &Reply::Refused(reason)),
            (Errand::Interrupt, None) => clients.send(client, &Reply::Yes),
            (Errand::Commands, None) => {
                clients.send(client, &Reply::Commands(done.command_names()))
            }
            (Errand::Usage, None) => {
                let usage = Usage { model: self.usage.model.clone(), ..done.usage() };
                clients.send(client, &Reply::Usage(usage))
            }
        };
    }

    fn note_usage(&mut self, usage: Usage, files: &StateFiles) {
        let usage = Usage { model: self.usage.model.clone(), ..usage };
        if usage != self.usage {
            files.save_usage(&usage);
            self.usage = usage;
        }
    }
}
