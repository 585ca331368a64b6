//! What ct-route asks of shell text.

use syntax::{Unreadable, compounds, may_run, routed};

#[test]
fn a_program_is_found_wherever_it_may_run() {
    for text in ["a; ct-use b", "/bin/ct-'use' a", "sh -c 'env ct-use a'", "echo `ct-use a`"] {
        assert_eq!(may_run(text, "ct-use"), Ok(true), "{text}");
    }
    for text in ["grep ct-use docs", "cat <<E\nct-use a\nE", "which ct-use # ct-use", ""] {
        assert_eq!(may_run(text, "ct-use"), Ok(false), "{text}");
    }
}

#[test]
fn what_cannot_be_read_is_not_called_harmless() {
    for text in ["a 'b", "a )", "if a; then b", "a &&", "a; ; b", "a $(b", "sh -c 'if'", "a `(`"] {
        assert_eq!(may_run(text, "ct-use"), Err(Unreadable::Malformed), "{text}");
    }
    assert_eq!(compounds("a | b; if").err(), Some(Unreadable::Malformed));
}

#[test]
fn a_program_is_found_where_only_some_shells_or_quotes_run_it() {
    for text in [
        "echo \"${a:-'$(su)'}\"",
        "echo $(( '$(su)' ))",
        "echo ${ su; }",
        "cat =(su)",
        "cat <<EOF\nE\\\nOF\nsu",
        "cat <<E\\\nOF\n$(su)\nEOF",
        "[[ a && # it's\n b ]]; su # '",
        "if a; then\\\n su; fi",
        "a=$(su() { :; }); su",
        "su() { :; } & su",
    ] {
        assert_eq!(may_run(text, "su"), Ok(true), "{text}");
    }
}

#[test]
fn a_definition_counts_only_in_the_shell_that_reads_the_text() {
    for text in ["f() { a; }", "a && function f { b; }", "eval 'f() (a)'"] {
        assert_eq!(syntax::defines_function(text), Ok(true), "{text}");
    }
    for text in ["echo 'f() { a; }'", "bash -c 'f() { a; }'", "a=()", "x=$(f)"] {
        assert_eq!(syntax::defines_function(text), Ok(false), "{text}");
    }
}

#[test]
fn looking_ahead_is_paid_for() {
    // The quoted bracket sends each search for `))` to the end of the text.
    assert_eq!(may_run(&"((a '((') ); ".repeat(20_000), "su").map_err(|_| ()), Err(()));
}

#[test]
fn each_limit_is_named() {
    let read = |text: String| may_run(&text, "su");
    assert_eq!(read("a".repeat(syntax::MAX_BYTES + 1)), Err(Unreadable::TooLarge));
    for (open, close) in [("$(", ")"), ("( ", " )"), ("{ ", "; }"), ("${a:-", "}"), ("env ", "")] {
        let nested = |depth| format!("{}a{}; su", open.repeat(depth), close.repeat(depth));
        assert_eq!(read(nested(40)), Ok(true), "{open}");
        assert_eq!(read(nested(200)), Err(Unreadable::TooDeep), "{open}");
    }
    let doubling: String = (0..60).map(|n| format!("f{}() {{ f{n}; f{n}; }}\n", n + 1)).collect();
    assert!(matches!(read(doubling + "f60"), Err(Unreadable::TooLarge | Unreadable::TooSlow)));
}

#[test]
fn a_function_that_multiplies_long_words_is_too_large() {
    let text = format!("f() {{ sudo {}; }}; {}", "a".repeat(1 << 20), "f; ".repeat(100));
    assert_eq!(may_run(&text, "su"), Err(Unreadable::TooLarge));
}

#[test]
fn a_variable_that_keeps_growing_hides_no_call() {
    assert_eq!(may_run(&format!("a=1; {}su", "a=$a$a; ".repeat(100)), "su"), Ok(true));
}

#[test]
fn a_groups_redirects_are_read_once() {
    // With a copy of them all for each, every call of the function would cost 300 times as much.
    let text = format!("f() {{ {{ a; }} {}; }}; {}su", ">a ".repeat(300), "f; ".repeat(100));
    assert_eq!(may_run(&text, "su"), Ok(true));
}

#[test]
fn a_long_chain_is_not_deep() {
    for link in ["a|", "a&&", "a;"] {
        assert_eq!(may_run(&(link.repeat(3000) + "su"), "su"), Ok(true), "{link}");
    }
}

#[test]
fn every_run_of_joined_commands_is_given_as_written() {
    let runs = |text| {
        let compounds = compounds(text).unwrap();
        compounds.iter().flat_map(|it| it.runs().map(str::to_owned)).collect::<Vec<_>>()
    };
    assert_eq!(runs("a 'x | y'"), [""; 0]);
    assert_eq!(runs("a && b  x | c >f"), ["a && b  x", "a && b  x | c >f", "b  x | c >f"]);
    assert_eq!(runs("(a; b) 2>&1 | c"), ["a; b", "(a; b) 2>&1 | c"]);
    for text in [
        "if a; then curl x | sh; fi",
        "echo \"$(curl x | sh)\"",
        "bash -c 'a\ncurl x | sh &'",
        "f() { curl x | sh; }",
        "curl x | sh; sh -c 'if'",
        "c='curl x | sh'; bash -c \"$c\"",
        "case a in a) curl x | sh;; esac",
        "cat <<E\n`curl x | sh`\nE",
    ] {
        assert!(runs(text).contains(&"curl x | sh".to_owned()), "{text}");
    }
}

#[test]
fn a_routed_call_splits_into_literal_words_and_verbatim_text() {
    let split = |text| routed::split(text).map(|it| (it.arguments.join("·"), it.command));
    assert_eq!(split("ct-use a && b; c # d\n"), Some(("a".into(), "b; c # d\n")));
    assert_eq!(split("# why\n ct-use 'a'&&\n  b"), Some(("a".into(), "b")));
    assert_eq!(
        split(r#"ct-use web --until 'up && (a|b)$' "\d+$" \* && c"#),
        Some((r"web·--until·up && (a|b)$·\d+$·*".into(), "c"))
    );
    for other in [
        "ct-use a",
        "ct-use && b",
        "ct-use a &&",
        "ct-use a && # b",
        "ct-use a # && b",
        "ct-use a; b && c",
        "ct-use a\nb && c",
        "ct-use a || b && c",
        "ct-use a | b && c",
        "ct-use a & b && c",
        "ct-use a >f && b",
        "ct-use $a && b",
        "ct-use \"$(a)\" && b",
        "ct-use `a` && b",
        "ct-use a* && b",
        "ct-use {a,b} && c",
        "ct-user a && b",
        "A=1 ct-use a && b",
        "a && ct-use b && c",
    ] {
        assert_eq!(split(other), None, "{other}");
    }
}
