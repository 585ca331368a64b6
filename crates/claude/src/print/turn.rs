//! One turn, as far as it has come.

use super::{Cost, Ending, Message, Outcome};
use crate::transcript::Tokens;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Turn {
    pub(super) outcome: Outcome,
    /// Each message's id and usage.
    pub(super) messages: Vec<(Option<String>, Tokens, Value)>,
    pub(super) announced: bool,
    /// The prompt's line, which follows `init`.
    pub(super) replay: Option<Message>,
    /// Someone else's prompt began it.
    pub is_foreign: bool,
    pub ended: bool,
    pub pending_agents: u64,
}

impl Turn {
    pub(super) fn outcome(&self, session_id: &str, cost: &Option<Cost>) -> Outcome {
        let mut usage = json!(Tokens::default());
        for (_, tokens, given) in &self.messages {
            let mut given = given.clone();
            json!(tokens)
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(name, count)| given[name] = count.clone());
            add_up(&mut usage, &given);
        }
        Outcome {
            session_id: session_id.to_owned(),
            tokens: serde_json::from_value(usage.clone()).unwrap_or_default(),
            cost: cost.clone(),
            usage,
            ..self.outcome.clone()
        }
    }

    /// Ends a turn that no row will end. One with no answer was interrupted.
    pub(super) fn close(&mut self) {
        let is_answered =
            self.outcome.stop_reason.as_deref().is_some_and(|reason| reason != "tool_use");
        if !std::mem::replace(&mut self.ended, true) && !is_answered {
            self.outcome.ending = Ending::Interrupted;
        }
    }

    pub fn ending(&self) -> &Ending {
        &self.outcome.ending
    }
}

/// Counts add up; of anything else the latest stands.
fn add_up(sum: &mut Value, more: &Value) {
    match (sum.as_u64().zip(more.as_u64()), more) {
        (Some((ours, theirs)), _) => *sum = (ours + theirs).into(),
        (_, Value::Object(members)) if sum.is_object() => {
            members.iter().for_each(|(name, value)| add_up(&mut sum[name], value));
        }
        (_, Value::Null) => {}
        _ => *sum = more.clone(),
    }
}
