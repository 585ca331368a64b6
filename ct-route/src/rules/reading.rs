//! The ways in which a command can be read, for a rule to be matched against.

use claude::bash_rule::BashRule;
use std::collections::BTreeSet;
use syntax::{Call, Compound, Coverage};

/// The bytes of text to match. A script of a few hundred lines has this much in its runs of commands.
const MOST_TEXT: usize = 4 << 20;

pub struct Reading<'a> {
    whole: &'a str,
    /// Each call, as written and as bare words.
    calls: BTreeSet<String>,
    /// Each run of commands within it.
    runs: BTreeSet<String>,
    /// It is malformed, or too large for all of those to be listed.
    is_partial: bool,
}

impl Reading<'_> {
    pub fn of(command: &str) -> Reading<'_> {
        let whole = syntax::routed::without_leading_comments(command).trim_end();
        let mut room = MOST_TEXT;
        let mut keep = |set: &mut BTreeSet<String>, text: String| {
            room = room.saturating_sub(text.len() + 1);
            set.extend((room > 0).then_some(text));
            room > 0
        };
        let (mut calls, mut listed, mut fits) = (BTreeSet::new(), BTreeSet::new(), true);
        let coverage = syntax::calls(whole, |call| {
            fits = fits
                && keep(&mut calls, call.source.to_owned())
                && keep(&mut calls, words_of(call));
        });
        let compounds = syntax::compounds(whole).unwrap_or_default();
        fits = fits && compounds.iter().flat_map(runs).all(|run| keep(&mut listed, run));
        Reading { whole, calls, runs: listed, is_partial: !fits || coverage != Ok(Coverage::Whole) }
    }

    pub fn is_matched(&self, rule: &BashRule) -> bool {
        // Claude Code matches any other rule against each call itself.
        let mut inner = self.calls.iter().chain(&self.runs);
        rule.matches(self.whole)
            || rule.spans_operator()
                && (inner.any(|text| rule.matches(text)) || self.may_hide(rule))
    }

    /// Whether the rule could match a part that was not read.
    fn may_hide(&self, rule: &BashRule) -> bool {
        let unquoted = |text: &str| text.replace("\\\n", "").replace(['\'', '"', '\\'], "");
        self.is_partial && {
            let text = unquoted(self.whole);
            rule.words().all(|word| text.contains(&unquoted(word)))
        }
    }

    /// Whether Claude Code has matched the rule against one of the calls. It rewrites their
    /// variables first, so it misses a rule that spells one out.
    pub fn was_judged_by(&self, rule: &BashRule) -> bool {
        !rule.spans_operator()
            && !rule.words().any(|word| word.contains('$'))
            && self.calls.iter().any(|call| rule.matches(call))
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
        let gap = gap.replace("\\\n", "");
        let operator: String = gap
            .trim_start_matches([' ', '\t'])
            .chars()
            .take_while(|c| "|&;".contains(*c))
            .collect();
        if operator.is_empty() { ";".to_owned() } else { operator }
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
