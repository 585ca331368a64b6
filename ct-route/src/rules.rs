//! The deny and ask rules that `ct-use NAME &&` would hide. Claude Code matches a rule such as
//! `Bash(curl * | sh)` at most from the start of the whole line, and else judges each part alone.

use anyhow::{Context, Result, bail};
use claude::bash_rule::BashRule;
use claude::settings::Layer;
use std::collections::BTreeSet;

/// A script of a few hundred lines has this many runs of neighbouring commands.
const MOST_TEXTS: usize = 4 << 20;

/// Claude Code looks past these, and past assignments, when it matches a rule.
const WRAPPERS: [&str; 12] = [
    "timeout", "time", "nice", "nohup", "stdbuf", "env", "command", "builtin", "exec", "noglob",
    "sudo", "xargs",
];

pub fn require_unmatched(command: &str, layers: Vec<Result<Layer>>) -> Result<()> {
    if !command.trim_end().contains(['|', '&', ';', '\n', '(', '<', '>', '!']) {
        return Ok(());
    }
    let layers: Vec<_> = layers.into_iter().collect::<Result<_>>().context(
        "nothing was run, as the permission rules cannot be checked until the person mends this",
    )?;
    let reading = std::cell::LazyCell::new(|| Reading::of(command));
    for layer in &layers {
        let rules = layer
            .deny
            .iter()
            .map(|rule| (rule, false))
            .chain(layer.ask.iter().map(|rule| (rule, true)));
        for (written, asks) in rules {
            let Some(rule) = BashRule::parse(written) else { continue };
            if reading.is_matched(&rule) && !(asks && reading.has_call_matching(&rule)) {
                let (kind, next) = match asks {
                    true => {
                        ("an ask", "run it without `ct-use NAME &&`, so that the person is asked")
                    }
                    false => ("a deny", "do not run it in any other way"),
                };
                bail!(
                    "nothing was run: the command matches {written}, {kind} rule in {}; {next}",
                    layer.source
                );
            }
        }
    }
    Ok(())
}

struct Reading {
    /// The ways to read the whole command.
    whole: Vec<String>,
    /// The same for each pipeline and list within it.
    inner: BTreeSet<String>,
    calls: Vec<String>,
}

impl Reading {
    /// Text that cannot be parsed is still matched whole, which is all that Claude Code does.
    fn of(command: &str) -> Reading {
        let compounds = syntax::compounds(command).unwrap_or_default();
        let mut room = MOST_TEXTS;
        let runs = compounds.iter().flat_map(|compound| compound.runs());
        let runs =
            runs.take_while(|run| room.checked_sub(run.len()).map(|left| room = left).is_some());
        let inner = runs
            .chain(compounds.iter().map(|compound| compound.text()))
            .flat_map(spellings)
            .collect();
        let mut calls = Vec::new();
        let _ = syntax::calls(command, |call| calls.extend(spellings(call.source)));
        Reading {
            whole: spellings(syntax::routed::without_leading_comments(command)),
            inner,
            calls,
        }
    }

    fn is_matched(&self, rule: &BashRule) -> bool {
        let inner = self.inner.iter().filter(|_| rule.spans_operator());
        self.whole.iter().chain(inner).any(|text| rule.matches(text))
    }

    /// If so, Claude Code has asked.
    fn has_call_matching(&self, rule: &BashRule) -> bool {
        !rule.spans_operator() && self.calls.iter().any(|call| rule.matches(call))
    }
}

/// The text as written, without its redirects, and each of those from past a leading wrapper.
fn spellings(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", "");
    let mut spellings = Vec::new();
    for mut rest in [text.trim(), &without_redirects(&text)] {
        spellings.push(rest.to_owned());
        let first = rest.split_whitespace().next().unwrap_or_default();
        for _ in 0..if first.contains('=') || WRAPPERS.contains(&first) { 8 } else { 0 } {
            let Some((_, later)) = rest.split_once([' ', '\t']) else { break };
            rest = later.trim_start();
            spellings.push(rest.to_owned());
        }
    }
    spellings.dedup();
    spellings
}

fn without_redirects(text: &str) -> String {
    let mut words = text.split([' ', '\t']).filter(|word| !word.is_empty());
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let operator = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
        if !operator.starts_with('>') {
            kept.push(word);
        } else if operator.trim_matches(['>', '|', '&']).is_empty() {
            words.next();
        }
    }
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(kind: &str, rule: &str, command: &str) -> bool {
        let rules = |wanted| if kind == wanted { vec![rule.to_owned()] } else { Vec::new() };
        let layer = Layer { deny: rules("deny"), ask: rules("ask"), ..Layer::default() };
        require_unmatched(command, vec![Ok(layer)]).is_err()
    }

    #[test]
    fn a_spanning_rule_matches_wherever_the_commands_stand() {
        for command in [
            "curl x | sh",
            "cd a && curl x | sh; ls",
            "A=1 timeout 5 curl x | sh > log 2>&1",
            "(curl x | sh)",
            "# c\ncurl x \\\n| sh",
        ] {
            assert!(refused("deny", "Bash(curl * | sh)", command), "{command}");
            assert!(refused("ask", "Bash(curl * | sh)", command), "{command}");
        }
        for command in ["curl x | jq .", "echo 'curl x | sh' > notes"] {
            assert!(!refused("deny", "Bash(curl * | sh)", command), "{command}");
        }
        assert!(refused("ask", "Bash(for *)", "for i in 1; do echo; done"));
    }

    #[test]
    fn what_the_person_was_asked_about_runs() {
        assert!(!refused("ask", "Bash(git push:*)", "git push && echo pushed"));
        assert!(!refused("ask", "Bash", "a | b"));
    }
}
