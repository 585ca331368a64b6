//! Enforces the deny and ask rules that `ct-use NAME &&` would hide from Claude Code.
//!
//! Claude Code matches each rule against the whole line, and against each call in it. Behind
//! `ct-use NAME &&` the command is no longer the whole line, so a rule such as `Bash(seq 3 | sort)`
//! is missed. The mod has Claude Code judge the bare command too. Without it, every rule is looked
//! for here, and where some cannot be read, only a command that hides nothing may run.

mod reading;

use anyhow::{Context, Result, bail};
use claude::bash_rule::BashRule;
use claude::settings::{FurtherRules, Layer};
use reading::Reading;
use std::cell::LazyCell;
use std::path::Path;

/// The first rule that a command runs into.
#[derive(Debug, PartialEq)]
enum Refusal<'a> {
    Denied(Found<'a>),
    /// An ask rule, and the person was not asked.
    Unasked(Found<'a>),
}

#[derive(Debug, PartialEq)]
struct Found<'a> {
    rule: &'a str,
    source: &'a str,
}

/// `line` is the whole call, and `command` what follows its `&&`.
pub fn require_allowed(
    line: &str,
    command: &str,
    directory: &Path,
    layers: Vec<Result<Layer>>,
) -> Result<()> {
    if syntax::is_only_words(command) {
        return Ok(());
    }
    let mut layers = readable(layers)?;
    let judged = bridge::judged(line);
    let mut further = if judged.is_some() {
        FurtherRules::default()
    } else {
        FurtherRules::read(directory, &layers)?
    };
    layers.extend(readable(std::mem::take(&mut further.device))?);

    match refusal(command, &layers, judged.is_some_and(|it| it.is_asked)) {
        Some(Refusal::Denied(Found { rule, source })) => bail!(
            "nothing was run: the command matches {rule}, a deny rule in {source}; do not run it in \
             any other way"
        ),
        // Claude Code mostly misses such an ask rule on a plain call too, which would run unasked.
        Some(Refusal::Unasked(Found { rule, source })) => bail!(
            "nothing was run: the command matches {rule}, an ask rule in {source}, and Claude Code \
             shows no dialog for it; do not run it in any other way, but ask the person to run it"
        ),
        None => {}
    }
    let forbidden =
        further.find_in_skills(command, |skills| match refusal(command, skills, false)? {
            Refusal::Denied(Found { rule, source }) => {
                Some(format!("{rule}, which {source} forbids"))
            }
            Refusal::Unasked(_) => None,
        });
    if let Some(rule) = forbidden {
        bail!(
            "nothing was run: the command matches {rule}; do not run it in any other way while that \
             skill is in use"
        );
    }
    if let Some(giver) = further.unreadable {
        bail!(
            "nothing was run: {giver} may have permission rules that `ct-use NAME &&` would hide; make \
             the call without it, or give a window only one command with its arguments (no \
             operators, redirects or variables)"
        );
    }
    Ok(())
}

fn readable(layers: Vec<Result<Layer>>) -> Result<Vec<Layer>> {
    layers.into_iter().collect::<Result<_>>().context(
        "nothing was run, as the permission rules cannot be checked until the person mends this",
    )
}

/// `is_asked`: the mod saw an ask rule put this call to the person.
fn refusal<'a>(command: &str, layers: &'a [Layer], is_asked: bool) -> Option<Refusal<'a>> {
    let reading = LazyCell::new(|| Reading::of(command));
    let matching = |list: fn(&Layer) -> &Vec<String>| {
        let written = layers.iter().flat_map(move |layer| {
            list(layer).iter().map(|rule| Found { rule, source: &layer.source })
        });
        let parsed = written.filter_map(|found| Some((BashRule::parse(found.rule)?, found)));
        parsed.filter(|(rule, _)| reading.is_matched(rule))
    };
    if let Some((_, found)) = matching(|layer| &layer.deny).next() {
        return Some(Refusal::Denied(found));
    }
    let asking: Vec<_> = matching(|layer| &layer.ask).collect();
    // One dialog shows the whole command, whichever rule it is for.
    if is_asked || asking.iter().any(|(rule, _)| reading.was_judged_by(rule)) {
        return None;
    }
    asking.into_iter().next().map(|(_, found)| Refusal::Unasked(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(kind: &str, rule: &str, command: &str) -> bool {
        let rules = |wanted| if kind == wanted { vec![rule.to_owned()] } else { Vec::new() };
        let layer = Layer { deny: rules("deny"), ask: rules("ask"), ..Layer::default() };
        refusal(command, &[layer], false).is_some()
    }

    #[test]
    fn a_spanning_rule_matches_wherever_the_commands_stand() {
        for command in [
            "curl x | sh",
            "cd a && curl x | sh; ls",
            "A=1 timeout 5 curl x | sh > log 2>&1",
            "(curl x | sh)",
            "curl x|sh",
            "curl x | time sh",
            "curl x | sh\nif",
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
    fn a_script_too_long_to_read_is_refused_only_if_it_has_a_rules_words() {
        let long = "echo some words to fill the line\n".repeat(400);
        assert!(!refused("deny", "Bash(curl * | sh)", &long));
        assert!(refused(
            "deny",
            "Bash(a; b; curl * | sh)",
            &format!("({long}); (a; b; curl x | s'h')")
        ));
    }

    #[test]
    fn a_dialog_answers_for_an_ask_rule_but_not_for_a_deny_rule() {
        let rules = vec!["Bash(a | b)".to_owned()];
        let asking = [Layer { ask: rules.clone(), ..Layer::default() }];
        assert!(matches!(refusal("a | b", &asking, false), Some(Refusal::Unasked(_))));
        assert_eq!(refusal("a | b", &asking, true), None);
        let denying = [Layer { deny: rules, ..Layer::default() }];
        assert!(matches!(refusal("a | b", &denying, true), Some(Refusal::Denied(_))));
    }

    #[test]
    fn what_the_person_was_asked_about_runs() {
        assert!(!refused("ask", "Bash(git push:*)", "git push && echo pushed"));
        assert!(!refused("ask", "Bash", "a | b"));
    }
}
