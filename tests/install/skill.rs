//! The skill and the rule say what the tools do today, and their examples run.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply, Run};

#[test]
fn the_skill_describes_every_option_as_the_tools_help_does() {
    let world = installed_world(&json!({}), &[]);
    let (skill, rule) = (world.read(SKILL), world.read(RULE));
    for tool in ["ct-use", "ct-read", "ct-send", "ct-run"] {
        let help =
            world.command(world.path("home/.claude/bin").join(tool)).arg("--help").run().ok();
        let section =
            skill.split(&format!("\n- `{tool} NAME")).nth(1).unwrap().split("\n- ").next();
        let described: Vec<_> = section.unwrap().lines().skip(1).collect();
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let options: Vec<_> = options
            .filter(|line| !line.contains("Print help") && !line.contains("Print version"))
            .collect();
        assert_eq!(described.len(), options.len(), "{help}\n{skill}");
        for (line, option) in described.iter().zip(options) {
            let (flag, text) = line.trim_start_matches("  - `").split_once("` ").unwrap();
            assert!(
                option.contains(flag.split(' ').next().unwrap()) && option.contains(text),
                "{line}"
            );
        }
    }
    assert!(!(skill.clone() + &rule).contains("{{"));
    assert!(rule.contains("`ct-use NAME &&`") && rule.contains("`shared-terminals`"));
    assert!(rule.len() < 600 && rule.len() + skill.len() < 4300, "they cost the user tokens");
}

/// The fenced lines, then the calls in the prose, with the window `deploy` for `NAME`.
fn examples(text: &str) -> Vec<String> {
    let text = text.split("\n- `ct-use NAME`").next().unwrap();
    let (fenced, prose) = (text.split("```").skip(1).step_by(2), text.split("```").step_by(2));
    let inline = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let is_call = |span: &&str| {
        (span.starts_with("ct-") || span.starts_with("claude-term")) && span.contains(' ')
    };
    let inline = inline
        .filter(is_call)
        .map(|call| call.replace("NAME", "deploy").replace("&&", "&& true &&"));
    let inline = inline.map(|call| call.trim_end_matches(" &&").to_owned());
    fenced.flat_map(|block| block.lines().skip(1).map(str::to_owned)).chain(inline).collect()
}

#[test]
fn every_example_runs_in_claude_code() {
    let mut world = installed_world(&json!({}), &[]);
    world.write("project/Makefile", "all test:\n\t@echo made $@\n");
    world.script("release.sh", "#!/bin/sh\necho released\n");
    world.run(&["cp", "../bin/release.sh", "."]).ok();
    let calls = examples(&(world.read(RULE) + &world.read(SKILL)));
    let model = Model::scripted(calls.iter().map(|call| Reply::bash(call)).collect());
    world.use_claude(&model);
    world
        .run(&["claude", "-p", "go", "--permission-mode", "manual", "--allowedTools", "Bash"])
        .ok();

    let last = model.requests().pop().unwrap();
    let results = model.wait_for_results(calls.len());
    let told = format!("{:#?}", calls.iter().zip(&results).collect::<Vec<_>>());
    assert!(!last.0.to_string().contains(r#""is_error":true"#), "{told}");
    for wanted in ["made test", "Serving HTTP", "42", "released", "attach -t"] {
        assert!(results.iter().any(|result| result.contains(wanted)), "no {wanted} in {told}");
    }
}
