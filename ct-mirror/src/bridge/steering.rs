//! Carries out other programs' requests in the session, and tells them how its turns go.

use super::clients::{ClientId, Clients};
use super::port::Port;
use super::stand_ins::StandIns;
use super::state::StateFiles;
use bridge::files::Summary;
use bridge::protocol::{Event, Reply, Request};
use claude::mods::{Done, EndReason, Heard, Order, Step, Turn, Usage};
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
    model: Option<ModelOverride>,
    summary: Summary,
    saved: Summary,
}

enum Errand {
    Submit,
    Command,
    Interrupt,
    Usage,
    Commands,
    SetModel(Option<String>),
}

/// A model that was set from outside holds until the person picks another in the session.
struct ModelOverride {
    ours: String,
    /// The session's own at the time.
    replaces: String,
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
            Request::Submit { text, joins_turn } => {
                (Port::order(Order::Submit { text, wait: !joins_turn }), Errand::Submit)
            }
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
                (Port::order(Order::Model), Errand::SetModel(model.clone()))
            }
            Request::CanSteer => return Some(Reply::Yes),
            _ => return Some(Reply::No),
        };
        self.orders.insert(id, (client, errand));
        if let Request::Submit { text, joins_turn: false } | Request::Replace { text, .. } = request
        {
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
        let mut instead = None;
        match heard {
            Heard::TurnStart(turn) => {
                clients.publish(&Event::TurnStarted(turn.clone()));
                if turn.agent_id.is_none() {
                    (self.turn, self.summary.was_interrupted) = (Some(turn), false);
                    self.match_prompt(clients);
                }
            }
            Heard::Step { step, chosen } => instead = self.begin_step(step, &chosen, clients),
            Heard::Chunk { turn_id, chunk } => {
                clients.publish(&Event::Chunk { step: self.steps.get(&turn_id)?.clone(), chunk });
            }
            Heard::TurnEnd { mut end, usage } => {
                self.steps.remove(&end.turn_id);
                if self.turn.take_if(|turn| turn.turn_id == end.turn_id).is_some() {
                    self.summary.was_interrupted = end.reason == EndReason::Aborted;
                }
                self.summary.usage = self.with_model(Usage::read(&usage));
                end.cost_usd = self.summary.usage.cost_usd;
                clients.publish(&Event::TurnEnded(end));
            }
            Heard::Usage(usage) => self.summary.usage = self.with_model(Usage::read(&usage)),
            Heard::ConversationEnd => self.summary.usage = self.with_model(Usage::default()),
            Heard::Done(done) => self.report(&done, clients),
            _ => {}
        }
        if self.summary != self.saved {
            files.save(&self.summary);
            self.saved = self.summary.clone();
        }
        instead
    }

    fn begin_step(
        &mut self,
        mut step: Step,
        chosen: &str,
        clients: &mut Clients,
    ) -> Option<String> {
        let mut instead = None;
        if step.agent_id.is_none() {
            self.model.take_if(|model| model.replaces != chosen);
            instead = self.model.as_ref().map(|model| model.ours.clone());
            step.model = instead.clone().unwrap_or(step.model);
            self.summary.usage.model = Some(step.model.clone());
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
                clients.send(client, &Reply::Usage(self.with_model(done.usage())))
            }
            (Errand::SetModel(ours), None) => {
                let replaces = done.model().unwrap_or_default().to_owned();
                let model = base::text::harmless(ours.as_ref().unwrap_or(&replaces));
                Port::order(Order::Log { text: &format!("This session now asks {model}.") });
                self.summary.usage.model = Some(model);
                self.model = ours.map(|ours| ModelOverride { ours, replaces });
                clients.send(client, &Reply::Yes)
            }
        };
    }

    fn with_model(&self, usage: Usage) -> Usage {
        Usage { model: self.summary.usage.model.clone(), ..usage }
    }
}
