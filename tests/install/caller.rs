//! Whether a tool takes its caller for the agent, also where other processes' variables are hidden.

use crate::support::*;
use serde_json::json;
use testkit::{Model, Reply};

/// Only the person may read a window unmasked.
const PROBE: &str = "unset CLAUDECODE CLAUDE_TERM_AGENT; ct-read w --raw";

#[test]
fn the_agent_is_known_without_its_variables() {
    for hides_proc in [false, true] {
        let mut world = installed_world(&json!({}), &[]);
        if hides_proc {
            world.write(base::process::HIDE_PROC_MARKER, "");
        }
        let calls = [
            "ct-use w && true".to_owned(),
            PROBE.to_owned(),
            format!("bash -c '{PROBE}; exit'"),
            format!("ct-use other && {PROBE}"),
        ];
        let model = Model::scripted(calls.iter().map(|call| Reply::bash(call)).collect());
        world.use_claude(&model);
        world
            .run(&["claude", "-p", "go", "--permission-mode", "manual", "--allowedTools", "Bash"])
            .ok();
        let results = model.wait_for_results(calls.len());
        let is_refused = |result: &String| result.contains("--raw would show credentials");
        assert!(results[1..].iter().all(is_refused), "{hides_proc}: {results:#?}");

        let own = format!("PATH=$PATH:~/.claude/bin; {PROBE}; exit");
        world.run(&["bash", "-c", &own]).ok();
    }
}
