//! Random text.

use crate::verdicts::{RUNNING, put};
use gate::{Gate, Kind, Verdict};
use proptest::prelude::*;
use proptest::sample::select;
use syntax::{Unreadable, routed};

const PIECES: &str = "su|sudo|-n|-é|a|é|f|E|x=|()|(|)|((|))|{|}|[[|]]|$|$(|${|$((|$'|'|\"|`|\\|\\x|\
                      #|;|;;|&|&&|<|>|<<|<<-|<<<|<(|2|!|if|then|fi|for|in|do|done|case|esac|time|\
                      function|coproc|bash -c|eval|env|echo|printf|%s|\"$@\"|shift|ct-use a|\n|\t";

fn soup() -> impl Strategy<Value = String> {
    let pieces: Vec<_> = PIECES.split('|').chain(["|", "||"]).collect();
    let spaced = (select(pieces), select(&[" ", " ", ""][..]));
    let joined = |pairs: Vec<(&str, &str)>| pairs.iter().flat_map(|(a, b)| [*a, *b]).collect();
    prop::collection::vec(spaced, 0..12).prop_map(joined)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, ..testkit::seeded() })]

    #[test]
    fn no_text_panics_or_runs_out_of_time(text in prop_oneof![9 => soup(), 1 => ".{0,40}"]) {
        let verdict = Gate::default().judge(&text);
        prop_assert_ne!(verdict, Verdict::Unreadable(Unreadable::TooSlow));
        for compound in syntax::compounds(&text).unwrap_or_default() {
            prop_assert!(compound.runs().any(|run| run == compound.text()));
        }
    }

    #[test]
    fn the_watcher_reaches_the_hooks_verdict_on_a_rewritten_call(text in soup()) {
        let verdict = Gate::default().judge(&text);
        if verdict.kind() != Kind::Pass {
            let rewritten = routed::join("handoff", &text);
            let command = routed::split(&rewritten).unwrap().command;
            prop_assert!(text.ends_with(command));
            prop_assert_eq!(Gate::default().judge(command), verdict);
        }
    }
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn quoted_text_is_data(text in soup()) {
        prop_assert_eq!(Gate::default().judge(&put("echo QUOTED", &text)), Verdict::Pass);
    }

    #[test]
    fn a_call_is_found_under_any_stack_of_shapes(shapes in prop::collection::vec(select(RUNNING), 1..6)) {
        let nest = |inner: String, (depth, shape): (usize, &&str)| {
            put(&shape.replace("OUTER", &format!("END{depth}")), &inner)
        };
        let text = shapes.iter().enumerate().fold("su".to_owned(), nest);
        prop_assert_eq!(Gate::default().judge(&text).kind(), Kind::Handoff, "{}", text);
    }
}
