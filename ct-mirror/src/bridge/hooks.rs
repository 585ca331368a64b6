//! Shows the user's PreToolUse hooks the bare command of `ct-use NAME && CMD`, and makes both their
//! rewrite and the gate's hold: their command runs in the window that the gate picks for it, or for
//! the command that the agent wrote.

use super::clients::ClientId;
use super::port::Port;
use anyhow::Result;
use base::log::OrLog;
use bridge::protocol::{GateRun, Reply};
use claude::mods::{Done, HookResults, Order, ShellCall, ShellInput};
use serde_json::json;
use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::process::{Command, Stdio};
use syntax::routed;

/// Of most plain calls, and of one that is interrupted, no end is heard.
const MOST_CALLS: usize = 256;
const HANDOFF: &str = "handoff";

/// The latest calls, newest first.
#[derive(Default)]
pub struct Hooks {
    /// Those that the mod has asked about, and will ask about again.
    announced: VecDeque<ShellCall>,
    /// By `tool_use_id`.
    gate_runs: VecDeque<(String, GateRun)>,
    /// The gate's hooks that wait to hear whether the mod will apply their answer, by order.
    unconfirmed: HashMap<u64, ClientId>,
}

impl Hooks {
    /// The call as the hooks are to see it.
    pub fn before(&mut self, call: ShellCall) -> ShellCall {
        let input = bare(&call.input).unwrap_or_else(|| call.input.clone());
        self.announced.push_front(call.clone());
        self.announced.truncate(MOST_CALLS);
        ShellCall { input, ..call }
    }

    /// The input as the agent wrote it, which is what the gate judges.
    pub fn input(&self, tool_use_id: &str) -> Option<&ShellInput> {
        self.announced.iter().find(|call| call.tool_use_id == tool_use_id).map(|call| &call.input)
    }

    /// `None` if the reply waits for the mod, and comes from [`Hooks::confirm`].
    pub fn take_gate_answer(&mut self, gate: ClientId, id: String, run: GateRun) -> Option<Reply> {
        let is_settled = run.stdout.is_none() || self.input(&id).is_some();
        if !is_settled {
            self.unconfirmed.insert(Port::order(Order::Gated { tool_use_id: &id }), gate);
        }
        self.gate_runs.push_front((id, run));
        self.gate_runs.truncate(MOST_CALLS);
        is_settled.then_some(Reply::Yes)
    }

    /// The reply for the gate's hook that waited for this order, if one did.
    pub fn confirm(&mut self, done: &Done) -> Option<(ClientId, Reply)> {
        let reply = if done.refusal().is_none() { Reply::Yes } else { Reply::No };
        Some((self.unconfirmed.remove(&done.id)?, reply))
    }

    /// Gives `answer` the results that hold. If a policy kept the gate's hook from running, it is
    /// not run here either.
    pub fn after(
        &mut self,
        call: ShellCall,
        hooks: HookResults,
        answer: impl FnOnce(HookResults) + Send + 'static,
    ) {
        self.announced.retain(|known| known.tool_use_id != call.tool_use_id);
        let index = self.gate_runs.iter().position(|(id, _)| *id == call.tool_use_id);
        let gate = index.and_then(|index| self.gate_runs.remove(index)).map(|(_, run)| run);
        let mut results = routed_again(&call.input, hooks);
        let Some(gate) = gate.filter(|_| results.deny.is_none()) else { return answer(results) };
        let theirs = results.updated_input.take();
        add(&mut results, gate.stdout.as_deref());
        let Some(theirs) = theirs.filter(|_| results.deny.is_none()) else {
            return answer(results);
        };
        // What the gate found in the agent's command holds even if a hook has wrapped that in a
        // program that the gate does not know.
        let both = match results.updated_input.take() {
            Some(gates) => in_window_of(&gates, theirs.clone()).with_changes(&call.input, &gates),
            None => theirs.clone(),
        };
        let is_handed_off =
            routed::split(&both.command).is_some_and(|it| it.arguments[0] == HANDOFF);
        results.updated_input = Some(both);
        if is_handed_off {
            return answer(results);
        }
        std::thread::spawn(move || {
            add(&mut results, run_again(gate, &theirs).or_log("run the gate").as_deref());
            answer(results);
        });
    }
}

/// `None` unless the call is routed.
pub fn bare(input: &ShellInput) -> Option<ShellInput> {
    routed::split(&input.command).map(|routed| input.with_command(routed.command))
}

/// Puts `ct-use NAME &&` back before what the hooks made of the bare command.
fn routed_again(written: &ShellInput, mut results: HookResults) -> HookResults {
    let restored = results.updated_input.map(|input| in_window_of(written, input));
    results.updated_input = restored.filter(|input| input != written);
    results
}

/// `input` behind the `ct-use NAME &&` of `other`, if that has one.
fn in_window_of(other: &ShellInput, input: ShellInput) -> ShellInput {
    match routed::split(&other.command) {
        // A hook that picks a window itself has the last word.
        Some(routed) if routed::split(&input.command).is_none() => {
            let start = other.command.strip_suffix(routed.command).unwrap_or_default();
            input.with_command(format!("{start}{}", input.command))
        }
        _ => input,
    }
}

/// Adds what the gate's hook printed, and shows its message to the user.
fn add(results: &mut HookResults, printed: Option<&str>) {
    if let Some(text) = printed.and_then(|printed| results.add(printed)) {
        Port::order(Order::Log { text: &text });
    }
}

/// What the gate's hook prints for another input.
fn run_again(
    GateRun { mut stdin, environment, .. }: GateRun,
    input: &ShellInput,
) -> Result<String> {
    stdin["tool_input"] = json!(input);
    // With no call to name, the gate prints its answer, and does not hand it to us again.
    stdin["tool_use_id"].take();
    let mut gate = Command::new(std::env::current_exe()?.with_file_name("handoff-gate"));
    gate.env_clear().envs(environment).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut gate = gate.stderr(Stdio::null()).spawn()?;
    let sent = gate.stdin.take().map(|mut pipe| pipe.write_all(stdin.to_string().as_bytes()));
    let printed = gate.wait_with_output()?.stdout;
    sent.transpose()?;
    Ok(String::from_utf8(printed)?)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    #[test]
    fn a_rewrite_of_the_bare_command_stays_in_its_window() {
        let held = |written: &str, rewritten: &str| {
            let written = from_value(json!({"command": written, "timeout": 5})).unwrap();
            let hooks =
                json!({"allow": true, "updatedInput": {"command": rewritten, "timeout": 5}});
            let held = json!(super::routed_again(&written, from_value(hooks).unwrap()));
            assert_eq!(held["allow"], true);
            held["updatedInput"]["command"].clone()
        };
        assert_eq!(held("ct-use a -t 9 &&\n make", "nice make"), "ct-use a -t 9 &&\n nice make");
        assert_eq!(held("ct-use a && make", "make"), Value::Null);
        assert_eq!(held("ct-use a && make", "ct-use b && make"), "ct-use b && make");
        assert_eq!(held("make", "nice make"), "nice make");
    }
}
