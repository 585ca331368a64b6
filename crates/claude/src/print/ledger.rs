//! Keeps account of the turns that follow one prompt.

use super::lines::{Init, Message, copy, items, text_of};
use super::turn::Turn;
use super::{Cost, Denial, Ending, Outcome};
use crate::interactive::hooks::LIMIT_REACHED;
use crate::transcript::{self, Block, Body, Reply, Row, Tokens};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

#[derive(Default)]
pub struct Ledger {
    /// Rows older than this belong to earlier prompts.
    since: String,
    session_id: String,
    init: Init,
    pub turns: Vec<Turn>,
    /// Calls that have no result yet, subagents' too.
    open_calls: HashMap<String, Denial>,
    cost: Option<Cost>,
    /// What the conversation had cost before, in US dollars.
    pub spent_before: f64,
    /// Something was started in the background, whose end may begin another turn.
    pub may_go_on: bool,
    /// The first prompt as the session took it.
    pub prompt: Option<String>,
}

type Sink<'a> = &'a mut dyn FnMut(Message);

impl Ledger {
    /// `since` is a time as transcripts write it.
    pub fn since(since: String) -> Ledger {
        Ledger { since, ..Ledger::default() }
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
        if let Some(old) = self.cost.take_if(|_| self.turns.is_empty()) {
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
        if is_main && row["params"].is_object() && self.turns.last().is_some_and(|turn| !turn.ended)
        {
            self.announce(sink);
        }
    }

    fn row(&mut self, row: &Row, whole: &Value, file: &Path, sink: Sink) {
        let is_main = row.agent_id.is_none();
        let message = || Message::of(whole, file);
        match &row.body {
            Body::Reply(reply) => {
                self.reply(reply, whole, is_main);
                self.announce(sink);
                sink(message());
            }
            Body::Results { results, denied, .. } => {
                let outcome = &whole["toolUseResult"];
                let marks = ["isAsync", "backgroundTaskId", "taskId"];
                self.may_go_on |= marks.iter().any(|mark| !outcome[mark].is_null());
                // A call that was interrupted as it ran is marked as denied too.
                let rejected = whole["permissionDecision"]["decision"] == "reject"
                    || *denied && whole["toolDenialBeforeRun"] == true;
                for result in results {
                    let call = self.open_calls.remove(&*result.tool_use_id);
                    let text = result.text.decoded();
                    if rejected && text.contains(LIMIT_REACHED) {
                        return;
                    }
                    self.turn().outcome.num_turns += u64::from(is_main);
                    if let Some(call) = call.filter(|_| rejected) {
                        let fields = json!({"tool_name": call.tool_name, "tool_use_id": call.tool_use_id, "message": text});
                        sink(Message::system("permission_denied", &self.session_id, fields));
                        self.turn().outcome.denials.push(call);
                    }
                }
                sink(message());
            }
            _ if !is_main => {}
            Body::Prompt { text, mid_turn: false, .. } => {
                let is_first = self.turns.is_empty();
                self.begin().outcome.num_turns += 1;
                if is_first {
                    self.prompt = Some(text.decoded().into_owned());
                    self.turn().replay = Some(message().marked("isReplay"));
                }
            }
            // A prompt may look like anything.
            Body::Command(_) if whole["origin"]["kind"] == "human" => {
                self.begin().outcome.num_turns = 1;
            }
            Body::Command(text) => self.command(&text.decoded()),
            Body::Queued(_) => self.may_go_on = true,
            Body::TurnDone { pending_agents, .. } if !self.turns.is_empty() => {
                (self.turn().ended, self.turn().pending_agents) = (true, *pending_agents);
            }
            Body::Interrupted => self.interrupt(),
            Body::Notice { text, .. } if whole["preventContinuation"] == true => {
                let turn = self.turn();
                if turn.messages.is_empty() {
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
                self.turn().outcome.num_turns += 1;
                sink(message().marked("isSynthetic"));
            }
            _ => {}
        }
    }

    fn reply(&mut self, reply: &Reply, whole: &Value, is_main: bool) {
        for block in
            items(&whole["message"]["content"]).iter().filter(|block| block["type"] == "tool_use")
        {
            let word = |name: &str| block[name].as_str().unwrap_or_default().to_owned();
            let call = Denial {
                tool_name: word("name"),
                tool_use_id: word("id"),
                tool_input: as_judged(&block["input"], whole["cwd"].as_str().unwrap_or_default()),
            };
            self.open_calls.insert(word("id"), call);
        }
        if !is_main {
            return;
        }
        self.init.learn(&json!({"message": {"model": reply.model}}));
        let (turn, message) = (self.turn(), &whole["message"]);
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
        let turn = self.begin();
        if let Some(printed) = printed {
            // The terminal's own hint, which print mode leaves out.
            let printed = if printed.contains("Compacted (") { "" } else { printed };
            (turn.outcome.text, turn.ended) = (printed.to_owned(), true);
        }
    }

    /// Ends a turn that no row will end: one with no answer was interrupted. False if one has.
    pub fn close(&mut self) -> bool {
        let turn = self.turn();
        let is_answered =
            turn.outcome.stop_reason.as_deref().is_some_and(|reason| reason != "tool_use");
        let was_open = !std::mem::replace(&mut turn.ended, true);
        if was_open && !is_answered {
            self.interrupt();
        }
        was_open
    }

    fn interrupt(&mut self) {
        self.open_calls.clear();
        let turn = self.turn();
        (turn.outcome.ending, turn.ended) = (Ending::Interrupted, true);
    }

    /// Gives the turn's `init` line, unless that is out.
    pub fn announce(&mut self, sink: Sink) {
        if std::mem::replace(&mut self.turn().announced, true) {
            return;
        }
        sink(self.init.line(&self.session_id));
        self.turn().replay.take().into_iter().for_each(sink);
    }

    fn is_answering(&self) -> bool {
        self.turns.last().is_some_and(|turn| !turn.ended && !turn.messages.is_empty())
    }

    fn begin(&mut self) -> &mut Turn {
        if self.turns.last().is_some_and(|turn| turn.ended) {
            self.turns.push(Turn::default());
        }
        self.turn()
    }

    fn turn(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }

    /// A result for each turn.
    pub fn outcomes(&self) -> Vec<Outcome> {
        self.turns.iter().map(|turn| turn.outcome(&self.session_id, &self.cost)).collect()
    }
}

/// A call's input as the permission rules see it, with its file's path made absolute.
fn as_judged(input: &Value, cwd: &str) -> Value {
    let mut input = input.clone();
    if let Some(given) = input["file_path"].as_str().filter(|path| !path.starts_with('~')) {
        let mut path = PathBuf::new();
        for part in Path::new(cwd).join(given).components() {
            if part == Component::ParentDir {
                path.pop();
            } else {
                path.push(part);
            }
        }
        input["file_path"] = path.to_string_lossy().into();
    }
    input
}
