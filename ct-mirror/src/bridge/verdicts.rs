//! Gives `ct-use NAME && CMD` the stricter of Claude Code's verdicts on the line and on `CMD`.
//! A rule that spans an operator is matched from the start of a line, so the prefix would hide it.

use bridge::Judged;
use claude::mods::{Check, Decision, ShellInput, Verdict};
use std::collections::VecDeque;

const MOST_LINES: usize = 64;

/// The latest lines that were judged both ways, for `ct-route` to ask about.
#[derive(Default)]
pub struct Verdicts(VecDeque<(String, Judged)>);

pub fn bare_input(check: &Check) -> Option<ShellInput> {
    super::hooks::bare(&check.input)
}

impl Verdicts {
    pub fn decide(&mut self, check: &Check, line: Verdict, bare: Verdict) -> Verdict {
        // The second verdict is always the main agent's, and a subagent may have rules of its own.
        let is_subagents = check.agent_id.is_some();
        let verdict = stricter(line, bare, is_subagents);
        if check.tool_use_id.is_some() {
            self.0.retain(|(known, _)| *known != check.input.command);
            if !is_subagents && verdict.decision != Decision::Deny {
                // Auto mode may settle an ask that no rule makes.
                let is_asked = verdict.decision == Decision::Ask && verdict.rule.is_some();
                self.0.push_front((check.input.command.clone(), Judged { is_asked }));
                self.0.truncate(MOST_LINES);
            }
        }
        verdict
    }

    pub fn judged(&self, line: &str) -> Option<Judged> {
        self.0.iter().find(|(known, _)| known == line).map(|(_, judged)| *judged)
    }
}

fn stricter(line: Verdict, bare: Verdict, is_subagents: bool) -> Verdict {
    let bare_holds = match (line.decision, bare.decision) {
        (Decision::Deny, _) | (_, Decision::Allow) => false,
        (_, Decision::Deny) => true,
        // Auto mode may settle an ask by itself, but not one that a rule makes.
        _ if bare.rule.is_some() => line.rule.is_none() || line.decision == Decision::Allow,
        // Only the mode asks. It would not for a plain call that a hook has allowed, and a
        // subagent's mode is in the first verdict already.
        (Decision::Allow, _) => line.hook.is_none() && !is_subagents,
        (Decision::Ask, _) => false,
    };
    if bare_holds { bare } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn verdicts() -> Vec<Verdict> {
        let causes = [json!({}), json!({"rule": "Bash(a | b)"}), json!({"hook": "PreToolUse"})];
        let with = |decision| {
            causes.clone().map(|mut verdict| {
                verdict["decision"] = json!(decision);
                serde_json::from_value(verdict).unwrap()
            })
        };
        ["allow", "ask", "deny"].into_iter().flat_map(with).collect()
    }

    #[test]
    fn no_verdict_is_loosened_and_every_rule_holds() {
        for line in verdicts() {
            for bare in verdicts() {
                for is_subagents in [false, true] {
                    let held = stricter(line.clone(), bare.clone(), is_subagents);
                    assert!(held.decision >= line.decision);
                    if bare.rule.is_some() || bare.decision == Decision::Deny {
                        assert!(held.decision >= bare.decision, "{line:?} {bare:?}");
                    }
                }
            }
        }
    }
}
