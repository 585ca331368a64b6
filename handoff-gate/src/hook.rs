//! The PreToolUse hook. Whatever goes wrong, it prints nothing and the call goes on as it was.

use crate::{keys, length, routing, viewing};
use claude::pre_tool_use::{Answer, BashCall};
use gate::{Elevation, Gate, Kind, Need, Verdict};
use runner::SessionFolder;
use std::io::{self, Read, Write};
use syntax::routed;

/// JSON may take six bytes for one of the command's.
pub const MAX_INPUT: u64 = 7 * syntax::MAX_BYTES as u64;

const NO_DODGING: &str = "do not dodge the prompt with a flag such as an empty passphrase";

pub fn run() {
    let mut input = Vec::new();
    let read = io::stdin().take(MAX_INPUT).read_to_end(&mut input);
    let mut allowed = None;
    let to_json = |json: &[u8]| {
        let call = BashCall::parse(json)?;
        if keys::are_allowed(&call) {
            let reason = "The person allows keys while this program runs.".to_owned();
            allowed = Some(Answer::Allow { reason, context: news_for(&call).unwrap_or_default() });
            return None;
        }
        Some(answer(call)?.to_json())
    };
    // With the mod, the user's own hooks get their turn before a rewrite is used. The mod allows nothing.
    let relayed = read.ok().and_then(|_| bridge::pre_tool_use::relay(&input, to_json));
    if let Some(answer) = relayed.or(allowed.map(|allowed| allowed.to_json())) {
        // If Claude Code has gone, so has the call.
        let _ = io::stdout().write_all((answer + "\n").as_bytes());
    }
}

/// Where a command of this kind is sent.
pub fn window_for(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Handoff => Some("handoff"),
        Kind::Window => Some("env"),
        Kind::Pass => None,
    }
}

fn answer(call: BashCall) -> Option<Answer> {
    let too_long = length::warning(&call);
    if routing::is_off(&call) || matches!(too_long, Some(Answer::Deny(_))) {
        return too_long;
    }
    viewing::prepare(&call);
    Answer::telling(route(&call).or(too_long), || news_for(&call))
}

fn news_for(call: &BashCall) -> Option<String> {
    call.subagent.is_none().then(runner::news::take)?
}

fn route(call: &BashCall) -> Option<Answer> {
    let written = call.input.command.as_str();
    let aimed = routed::split(written);
    let command = aimed.as_ref().map_or(written, |aimed| aimed.command);
    let strays = || routed::has_stray_use(command) == Ok(true);
    let gate = Gate::load();
    if written.contains(routed::PROGRAM)
        && let Some(obstacle) = routing::obstacle(call)
        && (aimed.is_some() || strays())
    {
        // A `ct-use` that fails stops neither what came before it nor what follows a `;`.
        let verdict = gate.unwrap_or_default().judge(command);
        return Some(match verdict.kind() {
            Kind::Handoff if !strays() => deny(&with_sudo_hint(&verdict), obstacle, command),
            _ => Answer::Deny(format!(
                "Nothing was run: this call asks for a window, but {obstacle}. Make the call \
                 without `ct-use NAME &&`."
            )),
        });
    }
    let verdict = match gate {
        Ok(gate) => gate.judge(command),
        Err(error) => {
            window_for(Gate::default().judge(command).kind())?;
            let warning = format!("handoff-gate: {error:#}. Until then nothing is handed off.");
            return Some(Answer::Warn(warning));
        }
    };
    let undoes = matches!(verdict, Verdict::Undo(_))
        && SessionFolder::current().is_some_and(|session| session.exports().is_some())
        && routing::obstacle(call).is_none();
    let window = window_for(if undoes { Kind::Window } else { verdict.kind() })?;
    if let Some(aimed) = aimed {
        let waits = || Answer::Inform(waits_in(&aimed.arguments[0], &verdict));
        return (verdict.kind() == Kind::Handoff).then(waits);
    }
    if let Some(obstacle) = routing::obstacle(call) {
        let needs_nobody = match &verdict {
            Verdict::Handoff(causes) => {
                causes.iter().all(|cause| handoff::is_exempt(cause, call.cwd.as_deref()))
            }
            // It does no harm that an activation ends with its call.
            Verdict::Window(cause) => cause.need == Need::Activation,
            _ => false,
        };
        return (!needs_nobody).then(|| deny(&with_sudo_hint(&verdict), obstacle, command));
    }
    // It is for ct-route to refuse, not for us to wrap in another.
    if strays() {
        return None;
    }
    let mut input = call.input.clone();
    input.command = routed::join(window, command);
    let context = if verdict.kind() == Kind::Handoff {
        input.wait_longest();
        waits_in(window, &verdict)
    } else {
        format!("{verdict}, so this call runs in window `{window}`; its exports reach later calls.")
    };
    Some(Answer::Rewrite { input, context })
}

fn waits_in(window: &str, verdict: &Verdict) -> String {
    let place = match window {
        "handoff" => "handoff-exec's terminal (by default, `claude-term attach handoff`)".into(),
        _ => format!("its window (`claude-term attach {window}`)"),
    };
    format!("{verdict}, so this call waits for the user in {place}; {NO_DODGING}.")
}

fn with_sudo_hint(verdict: &Verdict) -> String {
    match verdict.cause().and_then(|cause| cause.elevation.as_ref()) {
        Some(Elevation::Sudo { .. }) => format!("{verdict} (if it needs none, use `sudo -n`)"),
        _ => verdict.to_string(),
    }
}

fn deny(why: &str, obstacle: &str, command: &str) -> Answer {
    Answer::Deny(format!(
        "Nothing was run: {why}, but {obstacle}. Ask the user to run this in a terminal of their \
         own, and {NO_DODGING}:\n\n{command}"
    ))
}
