//! Finds allow rules that let commands past the deny rules. Claude Code judges such a call by its
//! first words, and never sees the command that it carries.

use super::{Finding, or_fine};
use anyhow::Result;
use claude::bash_rule::BashRule;
use claude::settings::Layer;

/// Calls that run, or type, whatever follows them.
const CARRIERS: [&str; 20] = [
    "ct-run",
    "ct-send",
    "claude-term run",
    "claude-term send",
    "handoff-exec run",
    "claude-tmux",
    "ct-mirror command",
    "tmux send-keys",
    "tmux send",
    "tmux paste-buffer",
    "tmux new-session",
    "tmux new",
    "tmux new-window",
    "tmux neww",
    "tmux split-window",
    "tmux splitw",
    "tmux respawn-pane",
    "tmux respawn-window",
    "tmux run-shell",
    "tmux run",
];

pub fn findings(layers: &[Result<Layer>]) -> Vec<Finding> {
    let layers = || layers.iter().flatten();
    let stricter = layers().flat_map(|layer| layer.deny.iter().chain(&layer.ask));
    let stricter: Vec<_> = stricter.filter_map(|rule| BashRule::parse(rule)).collect();
    let allowed = layers().flat_map(|layer| layer.allow.iter().map(|rule| (rule, &layer.source)));
    let open = allowed.filter_map(|(rule, source)| {
        let carrier = opened_by(rule, &stricter)?;
        Some(Finding::Failure(format!(
            "{source} allows {rule}, and `{carrier}` carries commands past your deny rules; \
             remove that rule, as the agent needs only Bash(ct-use:*)"
        )))
    });
    or_fine(open.collect(), "no allow rule lets commands past the deny rules")
}

/// The carrier that `allow` lets run unasked, unless one of `stricter` stops that carrier.
fn opened_by(allow: &str, stricter: &[BashRule]) -> Option<&'static str> {
    let pattern = allow.trim().strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')'));
    let plain = pattern.map(plainly).unwrap_or_default();
    // Most rules are for other programs, and a user may have thousands.
    let head = plain.split(['*', ' ']).next().unwrap_or_default();
    CARRIERS.iter().find(|carrier| carrier.starts_with(head))?;
    let rules = [BashRule::parse(allow)?, BashRule::parse(&format!("Bash({plain} )"))?];
    CARRIERS.into_iter().find(|carrier| {
        let call = format!("{carrier} w x");
        let operands = plain.strip_prefix(carrier).and_then(|rest| rest.strip_prefix(' '));
        let is_narrowed =
            operands.is_some_and(|rest| !matches!(rest, "--help" | "--version" | "-h"));
        (is_narrowed || rules.iter().any(|rule| rule.matches(&call)))
            && !stricter.iter().any(|rule| rule.matches(&call))
    })
}

/// A pattern without its program's folder, or the options that pick a tmux server.
fn plainly(pattern: &str) -> String {
    let pattern = pattern.strip_suffix(":*").map_or(pattern.to_owned(), |head| format!("{head} *"));
    let mut words = pattern.split_whitespace().peekable();
    let path = words.next().unwrap_or_default();
    let program =
        path.rsplit('/').next().filter(|name| *name != "*" || path.contains("claude/bin"));
    while let Some(option) = words.next_if(|word| program == Some("tmux") && word.starts_with('-'))
    {
        words.next_if(|word| matches!(option, "-L" | "-S" | "-f") && *word != "*");
    }
    [program.unwrap_or(path)].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_carrier_is_found_and_nothing_else() {
        for (rule, carrier) in [
            ("Bash(ct-run:*)", "ct-run"),
            ("Bash(ct-run build *)", "ct-run"),
            ("Bash(ct-*)", "ct-run"),
            ("Bash", "ct-run"),
            ("Bash(~/.claude/bin/*)", "ct-run"),
            ("Bash(/home/a/.claude/bin/ct-send:*)", "ct-send"),
            ("Bash(claude-term:*)", "claude-term run"),
            ("Bash(claude-term send w:*)", "claude-term send"),
            ("Bash(tmux *)", "tmux send-keys"),
            ("Bash(tmux -L work send-keys -t w:*)", "tmux send-keys"),
            ("Bash(tmux -S /tmp/s:*)", "tmux send-keys"),
            ("Bash(tmux new-window:*)", "tmux new-window"),
        ] {
            assert_eq!(opened_by(rule, &[]), Some(carrier), "{rule}");
        }
        let harmless = [
            "Read",
            "Bash(ct-run --help)",
            "Bash(ct-runner:*)",
            "Bash(tmux -V)",
            "Bash(tmux capture-pane:*)",
            "Bash(./scripts/*)",
            "Bash(grep ct-run:*)",
        ];
        for rule in harmless.into_iter().chain(install::settings::ALLOWED) {
            assert_eq!(opened_by(rule, &[]), None, "{rule}");
        }
        let asks = [BashRule::parse("Bash(ct-run:*)").unwrap()];
        assert_eq!(opened_by("Bash(ct-run w:*)", &asks), None);
        assert_eq!(opened_by("Bash(ct-*)", &asks), Some("ct-send"));
    }
}
