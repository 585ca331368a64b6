//! Decides what a row means.

use super::wire::{self, Detail, Field};
use super::{Behavior, Block, Body, Reply, Row, Ruler, Ruling, Text, Tokens, ToolResult};

const COMMAND_TAGS: [&str; 7] = [
    "<command-name>",
    "<command-message>",
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
];
/// Precedes a command's rows. It has an origin if a mod ran the command, and is still no prompt.
const COMMAND_CAVEAT: &str = "<local-command-caveat>";
const PEER_OPENING: &str = "Another Claude session sent a message";
const PEER_CLOSING: &str = "\n\nThis came from another Claude session";

type Reader = for<'a> fn(&wire::Row<'a>) -> Option<Body<'a>>;

fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        "user" => user,
        "assistant" => assistant,
        "system" => system,
        "attachment" => attachment,
        "queue-operation" => {
            |row| (row.operation.string()? == "enqueue").then(|| Body::Queued(row.content.text()))
        }
        "call-started" => |row| Some(Body::CallStarted { tool_use_id: row.tool_use_id.string()? }),
        "permission-mode" => |row| row.permission_mode.string().map(Body::Mode),
        "custom-title" => |row| row.custom_title.string().map(Body::Title),
        "relocated" => |row| row.relocated_cwd.string().map(Body::Moved),
        _ => return None,
    })
}

/// Reads one [`repaired`](super::repaired) line: `None` for a row that we do not know, and an
/// error for a line that is not a row of a shape that we can read.
pub fn parse(line: &str) -> serde_json::Result<Option<Row<'_>>> {
    // Most bytes of a transcript are copies of requests, in rows that name their type first.
    if let Some((kind, _)) = line.strip_prefix("{\"type\":\"").and_then(|rest| rest.split_once('"'))
        && reader(kind).is_none()
        && line.ends_with('}')
    {
        return Ok(None);
    }
    let row: wire::Row = serde_json::from_str(line)?;
    let read = row.r#type.string().and_then(|kind| reader(&kind));
    Ok(read.filter(|_| line.trim_start().starts_with('{')).map(|read| Row {
        session_id: row.session_id.string(),
        uuid: row.uuid.string(),
        timestamp: row.timestamp.string(),
        agent_id: row.agent_id.string().or(row.is_sidechain.is_true().then(|| "sidechain".into())),
        cwd: row.cwd.string(),
        copied: row.forked_from.exists(),
        body: read(&row).unwrap_or(Body::Silent),
    }))
}

fn user<'a>(row: &wire::Row<'a>) -> Option<Body<'a>> {
    let blocks = row.message.as_ref()?.content.blocks();
    let result = |block: &wire::Block<'a>| {
        (block.r#type.string()? == "tool_result").then(|| ToolResult {
            tool_use_id: block.tool_use_id.string().unwrap_or_default(),
            text: block.content.text(),
            is_error: block.is_error.is_true(),
        })
    };
    let results: Vec<_> = blocks.iter().filter_map(result).collect();
    if !results.is_empty() {
        let (denied, ruling) = (row.tool_denial_kind.exists(), ruling(row));
        return Some(Body::Results { results, denied, ruling });
    }
    let text = wire::text_of(&blocks);
    if row.is_compact_summary.is_true() {
        Some(Body::Summary(text))
    } else if text.starts_with("[Request interrupted by user") && !row.origin.exists() {
        Some(Body::Interrupted)
    } else if row.is_meta.is_true() && text.starts_with(COMMAND_CAVEAT) {
        None
    } else if is_command(&text) {
        Some(Body::Command(text))
    } else {
        prompt(text, row.origin, row.is_meta, false).filter(|_| !blocks.is_empty())
    }
}

fn is_command(text: &Text) -> bool {
    text.starts_with("<") && COMMAND_TAGS.iter().any(|tag| text.starts_with(tag))
}

fn prompt<'a>(text: Text<'a>, origin: Field<'a>, meta: Field, mid_turn: bool) -> Option<Body<'a>> {
    if meta.is_true() && !origin.exists() {
        return None;
    }
    let detail: Detail = origin.parsed();
    let origin = detail.kind.string().or(origin.string());
    // Our mod submits only what the person sent.
    let is_persons = origin.as_deref() == Some("plugin") && detail.as_user.is_true();
    let origin = if is_persons { Some("human".into()) } else { origin };
    let own = match origin.as_deref() {
        Some("peer") if !mid_turn => peers_own(&text.decoded()).map(str::to_owned),
        Some("channel") => channels_own(&text.decoded()).map(str::to_owned),
        _ => None,
    };
    Some(Body::Prompt { text: own.map_or(text, Text::from), origin, mid_turn })
}

/// A peer's message without the words that Claude Code puts around it.
fn peers_own(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix(PEER_OPENING)?.split_once('\n')?;
    Some(rest.rsplit_once(PEER_CLOSING).map_or(rest, |(own, _)| own))
}

fn channels_own(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("<channel ")?.split_once('>')?;
    let (own, _) = rest.rsplit_once("</channel>")?;
    let own = own.strip_prefix('\n').unwrap_or(own);
    Some(own.strip_suffix('\n').unwrap_or(own))
}

fn behavior(word: Field) -> Option<Behavior> {
    match &*word.string()? {
        "allow" | "accept" => Some(Behavior::Allow),
        "deny" | "reject" => Some(Behavior::Deny),
        _ => None,
    }
}

fn ruling(row: &wire::Row) -> Option<Ruling> {
    let rejected = row.tool_denial_kind.string().is_some_and(|kind| kind == "user-rejected");
    if rejected && row.tool_denial_before_run.is_true() {
        return Some(Ruling { behavior: Behavior::Deny, by: Ruler::Terminal });
    }
    let detail: Detail = row.permission_decision.parsed();
    let by = match detail.source.string()? {
        source if source == "hook" => Ruler::Hook,
        source if source.starts_with("user") => Ruler::Terminal,
        _ => return None,
    };
    Some(Ruling { behavior: behavior(detail.decision)?, by })
}

fn assistant<'a>(row: &wire::Row<'a>) -> Option<Body<'a>> {
    let message = row.message.as_ref()?;
    let block = |block: wire::Block<'a>| match block.r#type.string().as_deref() {
        Some("text") | None => Some(Block::Text(Text::of(block.text.0?)?)),
        Some("thinking") => Some(Block::Thinking(block.thinking.text())),
        Some("tool_use") => Some(Block::ToolUse {
            id: block.id.string().unwrap_or_default(),
            name: block.name.string().unwrap_or_default(),
            input: block.input.0,
        }),
        Some(_) => None,
    };
    let blocks = match row.is_api_error_message.is_true() {
        true => {
            vec![Block::Error {
                text: message.content.text(),
                status: row.api_error_status.number(),
            }]
        }
        false => message.content.blocks().into_iter().filter_map(block).collect(),
    };
    let tokens = message.usage.as_ref().map(|usage| Tokens {
        input_tokens: usage.input_tokens.number().unwrap_or(0),
        output_tokens: usage.output_tokens.number().unwrap_or(0),
        cache_creation_input_tokens: usage.cache_creation_input_tokens.number().unwrap_or(0),
        cache_read_input_tokens: usage.cache_read_input_tokens.number().unwrap_or(0),
    });
    let (id, model) = (message.id.string(), message.model.string());
    Some(Body::Reply(Reply { id, model, tokens, stopped: message.stop_reason.exists(), blocks }))
}

fn system<'a>(row: &wire::Row<'a>) -> Option<Body<'a>> {
    let text = row.content.text();
    match row.subtype.string().as_deref() {
        Some("turn_duration") => Some(Body::TurnDone {
            duration_ms: row.duration_ms.number(),
            pending_agents: row.pending_background_agent_count.number().unwrap_or(0),
        }),
        Some("compact_boundary") => Some(Body::Compacted {
            trigger: row.compact_metadata.parsed::<Detail>().trigger.string(),
        }),
        Some("local_command") if is_command(&text) => Some(Body::Command(text)),
        _ => row.content.exists().then(|| Body::Notice { text, level: row.level.string() }),
    }
}

fn attachment<'a>(row: &wire::Row<'a>) -> Option<Body<'a>> {
    let attached = row.attachment.as_ref()?;
    let unasked = attached.hook_event.string().is_some_and(|event| event != "PermissionRequest");
    match &*attached.r#type.string()? {
        "queued_command" => prompt(attached.prompt.text(), attached.origin, attached.is_meta, true),
        "hook_permission_decision" if !unasked => Some(Body::HookRuled {
            tool_use_id: attached.tool_use_id.string()?,
            behavior: behavior(attached.decision)?,
        }),
        _ => None,
    }
}
