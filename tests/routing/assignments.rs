//! Bare assignments, which Claude Code does not judge.

use crate::support::*;

#[test]
fn an_assignment_cannot_make_the_window_run_something() {
    for shell in ["bash", "zsh"] {
        let world = world(shell);
        for name in [
            "PROMPT_COMMAND",
            "PS1",
            "__ct_undo",
            "CLAUDE_TERM_LENT",
            "precmd_functions",
            "GIT_PAGER",
            "PATH",
        ] {
            bash(&world, &format!("ct-use w && {name}='touch ran'")).exits(2).says(name);
        }
        assert_eq!(bash(&world, "ct-use w && own=1; PAGER=cat echo $own").ok(), "1\n");
    }
}

#[test]
fn no_prompt_hook_sees_what_a_routed_command_assigned() {
    for (shell, hook) in [("bash", "PROMPT_COMMAND=theme"), ("zsh", "precmd() { theme }")] {
        let world = world(shell);
        let theme = r#"theme() { eval "$segment"; eval "${parts[*]-}"; eval "${status_of-}"; PS1="[$?] "; }"#;
        world.write(&format!("home/.{shell}rc"), format!("set -u; segment=true\n{theme}\n{hook}"));
        let routed = |command: &str| bash(&world, &format!("ct-use w && {command}"));
        routed("segment='touch ran'; parts=(touch ran \"it's\" ''); none=()").ok();
        routed("for status_of in 'touch ran'; do :; done; set -e; false").exits(1);
        let kept = r#"printf '<%s>' "$segment" "${parts[@]}" "$status_of" ${#none[@]}"#;
        assert_eq!(routed(kept).ok(), "<touch ran><touch><ran><it's><><touch ran><0>");
        routed("typeset -A map; map[k]='a b'; parts=one; unset status_of; SECONDS=0").ok();
        let kept =
            r#"echo "${map[k]} ${#map[@]} ${status_of-gone}"; typeset -p SECONDS >/dev/null"#;
        assert_eq!(world.run(&["ct-run", "w", kept]).ok(), "a b 1 gone\n");
        assert!(!world.path("project/ran").exists());

        routed("CHOICE=0; export CHOICE").ok();
        routed("CHOICE=1; export CHOICE").ok();
        routed("CHOICE=2").exits(2).says("CHOICE is exported");
        world.run(&["ct-send", "w", "echo \"<$segment $CHOICE>\"", "Enter"]).ok();
        world.wait_for_screen("claude:w", "<true 1>\n[0]");
    }
}

#[test]
fn both_sides_keep_their_values_whole() {
    for (shell, sparse, rest) in [
        ("bash", "holes=([2]=a [9]=b); declare -n ref=one; ref=2", "${!holes[*]} $one"),
        ("zsh", "typeset -U holes; holes=(2 9); one=2", "$holes $one"),
    ] {
        let world = world(shell);
        let dotfile = "PS1='ready$ '; files=(mine too); precmd() { echo \"after $?\"; }";
        world.write(&format!("home/.{shell}rc"), dotfile);
        let routed = |command: &str| bash(&world, &format!("ct-use w && {command}")).ok();
        routed(&format!("one=1; {sparse}; files=($(seq 100000)); text=$'a\\n\"$b'; k=1"));
        routed("typeset -A map; map[key]=1; map=(['a ]$b']=2 [c]=3); set -a");
        routed("true");
        routed("set +a; for k in 5; do :; done");
        let shown = routed(&format!("echo {rest} ${{#files[@]}} ${{#map[@]}} \"$text\""));
        assert_eq!(shown, "2 9 2 100000 2 a\n\"$b\n", "{shell}");
        bash(&world, "ct-use w && (exit 7)").exits(7);
        let typed = "echo \"<${files[*]}|$k|$(typeset -f precmd | grep -c after)>\"";
        world.run(&["ct-send", "w", typed, "Enter"]).ok();
        let screen = world.wait_for_screen("claude:w", "<mine too||1>");
        assert!(shell == "bash" || screen.contains("after 7"), "{screen}");
    }
}
