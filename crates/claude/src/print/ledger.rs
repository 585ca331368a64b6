//! Keeps account of the turns that follow one prompt.

use super::lines::{Init, Message, copy, items, text_of};
use super::turn::Turn;
use super::turns::{Origin, Turns};
use super::{Cost, Denial, Ending, Outcome};
use crate::interactive::hooks::LIMIT_REACHED;
use crate::transcript::{self, Block, Body, Reply, Row, Tokens};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;

#[derive(Default)]
pub struct Ledger {
    /// Rows older than this belong to earlier prompts.
    since: String,
    /// The prompt or command that the run sent.
    sent: String,
    session_id: String,
    init: Init,
    turns: Turns,
    /// Calls that have no result yet, subagents' too.
    open_calls: HashMap<String, Denial>,
    cost: Option<Cost>,
    /// What the conversation had cost before, in US dollars.
    pub spent_before: f64,
    /// A prompt was queued behind the run's.
    has_queue: bool,
    /// The first prompt as the session took it.
    pub prompt: Option<String>,
}

type Sink<'a> = &'a mut dyn FnMut(Message);

impl Ledger {
    /// `since` is a time as transcripts write it.
    pub fn since(since: String, sent: String) -> Ledger {
        Ledger { since, sent, ..Ledger::default() }
    }

    /// The account of a prompt that got one message and no tool call.
    pub fn of_one_answer(text: String, stop_reason: Option<String>, tokens: Tokens) -> Ledger {
        let turn = Turn {
            outcome: Outcome { text, stop_reason, num_turns: 1, ..Outcome::default() },
            messages: vec![(None, tokens, Value::Null)],
            ended: true,
            ..Turn::default()
        };
        Ledger { turns: Turns::of(turn), ..Ledger::default() }
    }

    /// Gives the cost of a session that lives on, whose transcript has none yet.
    pub fn note_cost(&mut self, usd: f64) {
        self.cost = Some(Cost { usd, api_ms: 0, by_model: Value::Null });
    }

    pub fn has_cost(&self) -> bool {
        self.cost.is_some()
    }

    /// The latest turn that the run's prompt led to.
    pub fn own_turn(&self) -> Option<&Turn> {
        self.turns.own()
    }

    /// The latest turn, whoever began it.
    pub fn last_turn(&self) -> Option<&Turn> {
        self.turns.last()
    }

    /// Whether another turn may follow without a new prompt.
    pub fn may_go_on(&self) -> bool {
        self.turns.has_background_work || self.has_queue
    }

    pub fn has_open_call(&self) -> bool {
        !self.open_calls.is_empty()
    }

    /// Takes in a line of `file`, and gives `sink` the stream-json lines that it makes.
    pub fn add(&mut self, file: &Path, bytes: &[u8], sink: Sink) {
        if let Some(cost) = Cost::in_row(bytes) {
            self.cost = Some(cost);
            return;
        }
        let line = transcript::repaired(bytes);
        let whole = || serde_json::from_str::<Value>(&line).unwrap_or_default();
        let Ok(Some(row)) = transcript::parse(&line) else {
            let is = |kind: &str| {
                line.strip_prefix("{\"type\":\"").is_some_and(|rest| rest.starts_with(kind))
            };
            let is_main = file.parent().is_none_or(|folder| !folder.ends_with("subagents"));
            if is_main && (is("api-request\"") || is("api-request-shape\"")) {
                self.request(&whole(), sink);
            }
            return;
        };
        if row.agent_id.is_none()
            && (line.contains("_delta\",") || matches!(row.body, Body::Prompt { .. }))
        {
            self.init.learn(&whole());
        }
        if row.timestamp.as_deref().is_none_or(|time| time < self.since.as_str()) {
            return;
        }
        // An account from before this row is an earlier process's.
        if let Some(old) = self.cost.take_if(|_| self.turns.last().is_none()) {
            self.spent_before = old.usd;
        }
        row.session_id.iter().for_each(|id| self.session_id = id.to_string());
        self.row(&row, &whole(), file, sink);
    }

    fn request(&mut self, row: &Value, sink: Sink) {
        let is_main = row["querySource"].as_str().is_none_or(|from| from.starts_with("repl_main"));
        if is_main {
            self.init.learn(row);
        }
        if is_main
            && row["params"].is_object()
            && self.turns.last().is_some_and(|turn| !turn.ended && !turn.is_foreign)
        {
            self.announce(sink);
        }
    }

    fn row(&mut self, row: &Row, whole: &Value, file: &Path, sink: Sink) {
        let is_main = row.agent_id.is_none();
        let message = || Message::of(whole, file);
        let is_foreign = match is_main {
            true => self.turns.last().is_some_and(|turn| turn.is_foreign),
            // An earlier prompt's subagent may still be at work.
            false => self.own_turn().is_none(),
        };
        let sink: Sink = if is_foreign { &mut drop } else { sink };
        match &row.body {
            Body::Reply(reply) => {
                self.reply(reply, whole, is_main);
                if !is_foreign {
                    self.announce(sink);
                }
                sink(message());
            }
            Body::Results { results, denied, .. } => {
                let outcome = &whole["toolUseResult"];
                let marks = ["isAsync", "backgroundTaskId", "taskId"];
                self.turns.has_background_work |=
                    !is_foreign && marks.iter().any(|mark| !outcome[mark].is_null());
                // A call that was interrupted as it ran is marked as denied too.
                let rejected = whole["permissionDecision"]["decision"] == "reject"
                    || *denied && whole["toolDenialBeforeRun"] == true;
                for result in results {
                    let call = self.open_calls.remove(&*result.tool_use_id);
                    let text = result.text.decoded();
                    if rejected && text.contains(LIMIT_REACHED) {
                        return;
                    }
                    if is_main {
                        self.turns.last_mut().outcome.num_turns += 1;
                    }
                    if let Some(call) = call.filter(|_| rejected && !is_foreign) {
                        let fields = json!({"tool_name": call.tool_name, "tool_use_id": call.tool_use_id, "message": text});
                        sink(Message::system("permission_denied", &self.session_id, fields));
                        self.turns.own_mut().outcome.denials.push(call);
                    }
                }
                sink(message());
            }
            _ if !is_main => {}
            Body::Prompt { text, mid_turn: false, .. } => {
                let (text, is_first) = (text.decoded(), self.own_turn().is_none());
                let turn = self.turns.begin(Origin::of(whole), *text == self.sent);
                turn.outcome.num_turns += 1;
                if is_first && !turn.is_foreign {
                    turn.replay = Some(message().marked("isReplay"));
                    self.prompt = Some(text.into_owned());
                }
            }
            // Typed just as someone else's prompt began a turn, it has joined that one.
            Body::Prompt { text, .. }
                if self.own_turn().is_none() && *text.decoded() == self.sent =>
            {
                self.turns.last_mut().is_foreign = false;
            }
            // A prompt may look like anything.
            Body::Command(text)
                if whole["origin"]["kind"] == "human" || *text.decoded() == self.sent =>
            {
                self.turns.begin(Origin::Typed, false).outcome.num_turns = 1;
            }
            // The rows of an earlier command, such as `/compact`, can land after the next prompt is sent.
            Body::Command(_)
                if self.own_turn().is_none() && !self.sent.trim_start().starts_with('/') => {}
            Body::Command(text) => self.command(&text.decoded()),
            Body::Queued(_) => self.has_queue |= self.own_turn().is_some(),
            Body::TurnDone { pending_agents, .. } if self.turns.last().is_some() => {
                (self.turns.last_mut().ended, self.turns.last_mut().pending_agents) =
                    (true, *pending_agents);
                self.turns.has_background_work |= !is_foreign && *pending_agents > 0;
            }
            Body::Interrupted => self.interrupt(),
            Body::Notice { text, .. } if whole["preventContinuation"] == true => {
                // After the run's turn, it is someone else's prompt that was blocked.
                let turn = self.turns.last_mut();
                if turn.messages.is_empty() && !turn.ended {
                    (turn.outcome.text, turn.outcome.num_turns) = (text.decoded().into_owned(), 0);
                    turn.ended = true;
                }
            }
            Body::Notice { .. } if whole["subtype"] == "model_fallback" => {
                let mut fields = json!({});
                let renamed = [
                    ("trigger", "trigger"),
                    ("originalModel", "original_model"),
                    ("fallbackModel", "fallback_model"),
                    ("content", "content"),
                ];
                copy(whole, &mut fields, &renamed);
                sink(Message::system("model_fallback", &self.session_id, fields));
            }
            // A hook's feedback or a skill's text, in the middle of a turn.
            Body::Silent if whole["type"] == "user" && self.is_answering() => {
                self.turns.last_mut().outcome.num_turns += 1;
                sink(message().marked("isSynthetic"));
            }
            _ => {}
        }
    }

    fn reply(&mut self, reply: &Reply, whole: &Value, is_main: bool) {
        for block in
            items(&whole["message"]["content"]).iter().filter(|block| block["type"] == "tool_use")
        {
            let call = Denial::of(block, whole["cwd"].as_str().unwrap_or_default());
            self.open_calls.insert(call.tool_use_id.clone(), call);
        }
        if !is_main {
            return;
        }
        self.init.learn(&json!({"message": {"model": reply.model}}));
        let (turn, message) = (self.turns.last_mut(), &whole["message"]);
        let id = reply.id.as_deref().map(str::to_owned);
        if turn.messages.last().is_none_or(|(last, ..)| *last != id) {
            turn.messages.push((id, Tokens::default(), Value::Null));
            turn.outcome.text.clear();
        }
        if let Some((_, tokens, usage)) = turn.messages.last_mut() {
            tokens.raise_to(reply.tokens.unwrap_or_default());
            *usage = message["usage"].clone();
        }
        turn.outcome.text += &text_of(&message["content"], "");
        turn.outcome.num_turns = turn.outcome.num_turns.max(1);
        turn.outcome.stop_reason = message["stop_reason"].as_str().map(str::to_owned);
        (turn.ended, turn.outcome.ending) = match reply.blocks.first() {
            Some(Block::Error { status, .. }) => {
                let kind = whole["apiErrorType"].as_str().map(str::to_owned);
                (true, Ending::ApiError { status: *status, kind })
            }
            _ => (false, Ending::Completed),
        };
    }

    /// A command that prints is over; one that does not goes on to the model.
    fn command(&mut self, text: &str) {
        let printed = ["stdout", "stderr"].into_iter().find_map(|stream| {
            let rest = text.strip_prefix(&format!("<local-command-{stream}>"))?;
            rest.strip_suffix(&format!("</local-command-{stream}>"))
        });
        let turn = self.turns.begin(Origin::Typed, false);
        if let Some(printed) = printed {
            // The terminal's own hint, which print mode leaves out.
            let printed = if printed.contains("Compacted (") { "" } else { printed };
            (turn.outcome.text, turn.ended) = (printed.to_owned(), true);
        }
    }

    /// Ends the run's turn if no row has, and tells whether it had to.
    pub fn close(&mut self) -> bool {
        let turn = self.turns.own_mut();
        let was_open = !turn.ended;
        turn.close();
        was_open
    }

    fn interrupt(&mut self) {
        self.open_calls.clear();
        let turn = self.turns.last_mut();
        (turn.outcome.ending, turn.ended) = (Ending::Interrupted, true);
    }

    /// Gives the turn's `init` line, unless that is out.
    pub fn announce(&mut self, sink: Sink) {
        if std::mem::replace(&mut self.turns.own_mut().announced, true) {
            return;
        }
        sink(self.init.line(&self.session_id));
        self.turns.own_mut().replay.take().into_iter().for_each(sink);
    }

    fn is_answering(&self) -> bool {
        self.turns.last().is_some_and(|turn| !turn.ended && !turn.messages.is_empty())
    }

    /// A result for each of the run's turns.
    pub fn outcomes(&self) -> Vec<Outcome> {
        self.turns.all_own().map(|turn| turn.outcome(&self.session_id, &self.cost)).collect()
    }
}
