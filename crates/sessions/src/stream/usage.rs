//! Counts each message's tokens once, though every row of the message repeats them.

use super::seen::Seen;
use super::{Kind, Sink, Stamp};
use anyhow::Result;
use claude::transcript::{Reply, Tokens};
use serde::{Deserialize, Serialize};

/// Each agent's latest message, whose counts may still grow.
#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    open: Vec<Message>,
    #[serde(skip)]
    counted: Seen,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub agent_id: Option<String>,
    pub stopped: bool,
    session_id: Option<String>,
    timestamp: Option<String>,
    id: Option<String>,
    model: Option<String>,
    tokens: Tokens,
}

impl Usage {
    /// Takes in a row of a message, and reports the agent's message before it.
    pub fn add(&mut self, reply: &Reply, stamp: Stamp, sink: Sink) -> Result<()> {
        let id = reply.id.as_deref();
        let ours = |message: &Message| message.agent_id.as_deref() == stamp.agent_id;
        self.report(|open| ours(open) && (id.is_none() || open.id.as_deref() != id), sink)?;
        let Some(tokens) = reply.tokens else { return Ok(()) };
        if let Some(open) = self.open.iter_mut().find(|open| ours(open)) {
            open.tokens.raise_to(tokens);
            open.stopped = reply.stopped;
        } else if id.is_none_or(|id| self.counted.insert(id)) {
            self.open.push(Message {
                agent_id: stamp.agent_id.map(str::to_owned),
                stopped: reply.stopped,
                session_id: stamp.session_id.map(str::to_owned),
                timestamp: stamp.timestamp.map(str::to_owned),
                id: id.map(str::to_owned),
                model: reply.model.as_deref().map(str::to_owned),
                tokens,
            });
        }
        Ok(())
    }

    /// Reports the messages that are `over`.
    pub fn report(&mut self, over: impl Fn(&Message) -> bool, sink: Sink) -> Result<()> {
        self.open.extract_if(.., |message| over(message)).try_for_each(|message| {
            let stamp = Stamp {
                session_id: message.session_id.as_deref(),
                agent_id: message.agent_id.as_deref(),
                timestamp: message.timestamp.as_deref(),
                ..Stamp::default()
            };
            let (message_id, model) = (message.id.as_deref(), message.model.as_deref());
            sink(&stamp.on(Kind::Usage { message_id, model, tokens: message.tokens }))
        })
    }
}
