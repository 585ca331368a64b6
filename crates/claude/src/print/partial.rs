//! The `stream_event` lines of `--include-partial-messages`, in their place among the other lines.
//!
//! The pieces of a reply come from the mod at once, and whole messages from the transcript a tenth
//! of a second later. So whichever is ahead waits where `claude -p` has the other first.

use super::lines::{Message, items};
use crate::mods::Chunk;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Even a busy machine writes a message's row by then, so a piece or line that has waited this long
/// has no partner, as after a request that was tried again.
const PATIENCE: Duration = Duration::from_secs(5);

enum Piece {
    /// It follows `init`, or the results of the last message's calls.
    MessageStart(Value),
    /// It follows the `assistant` line of its block, which is of this type.
    BlockStop(&'static str, Value),
    Other(Value),
}

#[derive(Default)]
pub struct Partials {
    pieces: VecDeque<Piece>,
    lines: VecDeque<Message>,
    /// The model of a request that has had no piece yet.
    asked: Option<String>,
    /// The index and type of the block that is being received.
    block: Option<(u64, &'static str)>,
    /// As of the lines that are out.
    open_calls: usize,
    is_reply_due: bool,
    waiting_since: Option<Instant>,
    have_pieces_ended: bool,
}

impl Partials {
    pub fn add_request(&mut self, model: &str) {
        self.end_block();
        self.asked = Some(model.to_owned());
    }

    pub fn add_chunk(&mut self, chunk: &Chunk) {
        if let Some(model) = self.asked.take() {
            let message = json!({
                "type": "message", "role": "assistant", "model": model, "content": [], "stop_reason": null,
            });
            self.pieces.push_back(Piece::MessageStart(
                json!({"type": "message_start", "message": message}),
            ));
        }
        match chunk {
            Chunk::Text { index, text } => {
                self.begin_block(*index, "text", json!({"text": ""}));
                self.add_delta(*index, json!({"type": "text_delta", "text": text}));
            }
            Chunk::Thinking { index, text } => {
                self.begin_block(*index, "thinking", json!({"thinking": ""}));
                self.add_delta(*index, json!({"type": "thinking_delta", "thinking": text}));
            }
            Chunk::Tool { index, id, name } => {
                self.begin_block(*index, "tool_use", json!({"id": id, "name": name, "input": {}}));
            }
            Chunk::Input { index, json } => {
                self.add_delta(*index, json!({"type": "input_json_delta", "partial_json": json}));
            }
            Chunk::Stop { stop_reason, usage } => {
                self.end_block();
                let mut event =
                    json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}});
                usage.iter().for_each(|usage| event["usage"] = json!(usage.tokens));
                self.pieces.extend([event, json!({"type": "message_stop"})].map(Piece::Other));
            }
        }
    }

    /// From now on, no line waits for pieces. Those that are here still wait for their lines.
    pub fn end_pieces(&mut self) {
        self.have_pieces_ended = true;
    }

    pub fn add_line(&mut self, line: Message) {
        self.lines.push_back(line);
    }

    /// When [`Partials::next`] gives up waiting, if it waits.
    pub fn deadline(&self) -> Option<Instant> {
        self.waiting_since.map(|since| since + PATIENCE)
    }

    /// The next line that may be printed. With `is_over`, nothing more will be added.
    pub fn next(&mut self, session_id: &str, is_over: bool) -> Option<Message> {
        let is_late = is_over || self.deadline().is_some_and(|due| Instant::now() >= due);
        let reply = self.lines.front().map(Message::reply_block);
        let takes_piece = match (self.pieces.front_mut(), reply) {
            (None, None) => return None,
            (Some(Piece::Other(_)), _) => true,
            (_, Some(None)) => false,
            (Some(Piece::MessageStart(_)), Some(_)) => true,
            (Some(Piece::MessageStart(_)), None) if self.is_reply_due => true,
            (Some(piece @ Piece::BlockStop(..)), Some(Some(block))) => {
                if let Piece::BlockStop(kind, event) = piece
                    && *kind == block
                {
                    *piece = Piece::Other(event.take());
                }
                false
            }
            (None, _) if self.have_pieces_ended => false,
            (piece, _) if is_late => piece.is_some(),
            _ => {
                self.waiting_since.get_or_insert_with(Instant::now);
                return None;
            }
        };
        self.waiting_since = None;
        if takes_piece { self.next_piece(session_id) } else { self.next_line() }
    }

    fn next_piece(&mut self, session_id: &str) -> Option<Message> {
        let piece = self.pieces.pop_front()?;
        self.is_reply_due &= !matches!(piece, Piece::MessageStart(_));
        let (Piece::MessageStart(event) | Piece::BlockStop(_, event) | Piece::Other(event)) = piece;
        Some(Message::stream_event(event, session_id))
    }

    fn next_line(&mut self) -> Option<Message> {
        let line = self.lines.pop_front()?;
        let blocks = items(&line.as_json()["message"]["content"]);
        let count = |kind: &str| blocks.iter().filter(|block| block["type"] == kind).count();
        if line.as_json()["subtype"] == "init" {
            (self.open_calls, self.is_reply_due) = (0, true);
        } else if line.parent_tool_use_id().is_none() {
            self.open_calls =
                (self.open_calls + count("tool_use")).saturating_sub(count("tool_result"));
            self.is_reply_due |= line.kind() == "user" && self.open_calls == 0;
        }
        Some(line)
    }

    fn begin_block(&mut self, index: u64, kind: &'static str, mut block: Value) {
        if self.block != Some((index, kind)) {
            self.end_block();
            (self.block, block["type"]) = (Some((index, kind)), kind.into());
            let event =
                json!({"type": "content_block_start", "index": index, "content_block": block});
            self.pieces.push_back(Piece::Other(event));
        }
    }

    fn add_delta(&mut self, index: u64, delta: Value) {
        let event = json!({"type": "content_block_delta", "index": index, "delta": delta});
        self.pieces.push_back(Piece::Other(event));
    }

    fn end_block(&mut self) {
        if let Some((index, kind)) = self.block.take() {
            let event = json!({"type": "content_block_stop", "index": index});
            self.pieces.push_back(Piece::BlockStop(kind, event));
        }
    }
}

#[test]
fn after_the_last_piece_lines_keep_their_place_and_wait_for_none() {
    let reply =
        || Message(json!({"type": "assistant", "message": {"content": [{"type": "text"}]}}));
    let ready = |partials: &mut Partials| {
        let name = |line: Message| {
            line.as_json()["event"]["type"].as_str().unwrap_or(line.kind()).to_owned()
        };
        Vec::from_iter(std::iter::from_fn(|| partials.next("id", false)).map(name))
    };
    let mut partials = Partials::default();
    partials.add_chunk(&Chunk::Text { index: 0, text: "hi".into() });
    partials.add_chunk(&Chunk::Stop { stop_reason: Default::default(), usage: None });
    partials.end_pieces();
    assert_eq!(ready(&mut partials), ["content_block_start", "content_block_delta"]);
    partials.add_line(reply());
    assert_eq!(
        ready(&mut partials),
        ["assistant", "content_block_stop", "message_delta", "message_stop"]
    );
    partials.add_line(reply());
    assert_eq!(ready(&mut partials), ["assistant"]);
}
