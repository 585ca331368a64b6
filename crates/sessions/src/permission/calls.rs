//! Reads from a transcript which tool calls are undecided, and what became of the others.

use anyhow::Result;
use claude::transcript::{self, Behavior, Block, Body, Ruler};
use follow::{Follower, Start};
use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;

pub struct Calls {
    pub follower: Follower,
    /// Oldest first.
    pub undecided: Vec<ToolCall>,
    outcomes: HashMap<String, CallOutcome>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct CallOutcome {
    pub behavior: Behavior,
    /// Unknown until the call has its result.
    pub by: Option<Ruler>,
}

impl Calls {
    pub fn open(transcript: &Path, start: Start) -> Result<Calls> {
        let follower = Follower::open(transcript, start)?;
        Ok(Calls { follower, undecided: Vec::new(), outcomes: HashMap::new() })
    }

    pub fn outcome(&mut self, tool_use_id: &str) -> Result<Option<CallOutcome>> {
        self.catch_up()?;
        Ok(self.outcomes.get(tool_use_id).copied())
    }

    pub fn catch_up(&mut self) -> Result<()> {
        while let Some(line) = self.follower.next_line()? {
            let line = transcript::repaired(line.bytes);
            let Ok(Some(row)) = transcript::parse(&line) else { continue };
            let mut decide = |id: &str, behavior, by| {
                self.undecided.retain(|call| call.id != id);
                // A call that started was allowed, even if it is stopped later.
                let outcome =
                    self.outcomes.entry(id.to_owned()).or_insert(CallOutcome { behavior, by });
                outcome.by = outcome.by.or(by);
            };
            match row.body {
                Body::CallStarted { tool_use_id } => decide(&tool_use_id, Behavior::Allow, None),
                Body::HookRuled { tool_use_id, behavior } => {
                    decide(&tool_use_id, behavior, Some(Ruler::Hook));
                }
                Body::Results { results, denied, ruling } => {
                    let behavior = if denied { Behavior::Deny } else { Behavior::Allow };
                    let by = ruling.map(|ruling| ruling.by);
                    results.iter().for_each(|result| decide(&result.tool_use_id, behavior, by));
                }
                Body::Prompt { mid_turn: false, .. }
                | Body::TurnDone { .. }
                | Body::Interrupted => {
                    self.undecided.clear();
                }
                Body::Reply(reply) => {
                    for block in reply.blocks {
                        let Block::ToolUse { id, name, input } = block else { continue };
                        let input = input.and_then(|raw| serde_json::from_str(raw.get()).ok());
                        self.outcomes.remove(&*id);
                        let (id, name) = (id.into_owned(), name.into_owned());
                        self.undecided.push(ToolCall {
                            id,
                            name,
                            input: input.unwrap_or_default(),
                        });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The call that a request is most likely about. The request's input may differ from the row's:
/// Claude Code expands paths, and another hook may have rewritten it.
pub fn closest<'a>(
    calls: impl Iterator<Item = &'a ToolCall>,
    input: &Value,
) -> Option<&'a ToolCall> {
    let kept = |(key, value): (&String, &Value)| match (value.as_str(), input[key].as_str()) {
        (Some(written), Some(asked)) if asked.contains(written) => 1 + written.len(),
        (Some(written), Some(asked)) => {
            let same = |(a, b): &(u8, u8)| a == b;
            let start = written.bytes().zip(asked.bytes()).take_while(same).count();
            let end = written.bytes().rev().zip(asked.bytes().rev()).take_while(same).count();
            written.len().min(start + end)
        }
        _ => usize::from(input[key] == *value),
    };
    calls.min_by_key(|call| {
        let kept: usize = call.input.as_object().into_iter().flatten().map(kept).sum();
        std::cmp::Reverse((call.input == *input, kept))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_rewritten_input_finds_its_call_and_twins_go_in_order() {
        let call = |id: &str, command: &str| ToolCall {
            id: id.to_owned(),
            name: "Bash".to_owned(),
            input: json!({"command": command}),
        };
        let calls = [
            call("a", "ls"),
            call("b", "sudo ls"),
            call("c", "sudo ls"),
            call("d", "~/x"),
            call("e", "~/y"),
        ];
        let find = |command: &str| &closest(calls.iter(), &json!({"command": command})).unwrap().id;
        assert_eq!(
            [find("ls"), find("sudo ls"), find("ct-use handoff && sudo ls")],
            ["a", "b", "b"]
        );
        assert_eq!([find("/home/y"), find("/home/x")], ["e", "d"]);
    }
}
