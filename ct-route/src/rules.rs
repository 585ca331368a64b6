//! The deny and ask rules that `ct-use NAME &&` would hide. Claude Code matches a rule such as
//! `Bash(curl * | sh)` at most from the start of the whole line, and else judges each part alone.

use anyhow::{Context, Result, bail};
use claude::bash_rule::BashRule;
use claude::settings::Layer;
use std::collections::BTreeSet;
use syntax::{Call, Compound};

/// The bytes of text to match. A script of a few hundred lines has this much in its runs of commands.
const MOST_TEXT: usize = 4 << 20;

pub fn require_unmatched(command: &str, layers: Vec<Result<Layer>>) -> Result<()> {
    if !command.trim_end().contains(['|', '&', ';', '\n', '(', '<', '>', '!', '=']) {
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
    /// The same for each run of commands within it, and for each command.
    inner: BTreeSet<String>,
    calls: Vec<String>,
}

impl Reading {
    /// Text that cannot be parsed is still matched as it is written.
    fn of(command: &str) -> Reading {
        let command = syntax::routed::without_leading_comments(command).trim_end();
        let mut reading =
            Reading { whole: vec![command.to_owned()], inner: BTreeSet::new(), calls: Vec::new() };
        let _ = syntax::calls(command, |call| {
            reading.calls.extend([call.source.to_owned(), words_of(call)])
        });
        reading.inner.extend(reading.calls.iter().cloned());
        let mut room = MOST_TEXT;
        for compound in syntax::compounds(command).unwrap_or_default() {
            for run in runs(&compound) {
                let Some(left) = room.checked_sub(run.len()) else { return reading };
                room = left;
                reading.inner.insert(run);
            }
        }
        reading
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

/// A call without its quotes, assignments and redirects.
fn words_of(call: &Call) -> String {
    let words = call.arguments.iter().chain(call.wrapped).map(|word| word.text.as_str());
    std::iter::once(call.program).chain(words).collect::<Vec<_>>().join(" ")
}

/// A member as written, as bare words, and as the words of what its wrappers (`timeout 5`) run.
fn spellings(member: &str) -> [String; 3] {
    let mut found: Vec<String> = Vec::new();
    let _ = syntax::calls(member, |call| {
        found.extend((call.source.trim() == member).then(|| words_of(call)))
    });
    [None, found.first(), found.last()]
        .map(|words| words.map_or(member.replace("\\\n", ""), String::clone))
}

/// Each run of two or more neighbours, in each spelling, with and without spaces at its operators.
fn runs(compound: &Compound) -> impl Iterator<Item = String> {
    let (text, ranges) = (compound.text(), compound.members());
    let members: Vec<_> =
        ranges.iter().map(|range| spellings(text[range.clone()].trim())).collect();
    let operator = |gap: &str| {
        let code: String = gap.lines().flat_map(|line| line.split('#').next()).collect();
        Some(code.replace([' ', '\t', '\\'], ""))
            .filter(|operator| !operator.is_empty())
            .unwrap_or(";".to_owned())
    };
    let operators: Vec<_> =
        ranges.windows(2).map(|pair| operator(&text[pair[0].end..pair[1].start])).collect();
    let count = members.len();
    let spans = (1..count)
        .flat_map(move |length| (0..count - length).map(move |first| (first, first + length)));
    let forms = (0..3)
        .flat_map(|spelling| [("", ""), ("", " "), (" ", " ")].map(|spaces| (spelling, spaces)));
    let joined = spans.flat_map(move |span| forms.clone().map(move |form| (span, form)));
    joined.map(move |((first, last), (spelling, (before, after)))| {
        let mut run = members[first][spelling].clone();
        for next in first + 1..=last {
            run.extend([before, &operators[next - 1], after, &members[next][spelling]]);
        }
        run
    })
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
            "curl x|sh",
            "curl x | # note\n sh",
            "curl x | 'sh' < /dev/null",
            "A='1 2 3 4 5 6 7 8 9' curl x | sh>f",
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
