//! Claude Code's own screen says when the person is needed elsewhere.

use crate::live::Stage;
use serde_json::json;
use testkit::{Reply, eventually};

#[test]
fn a_prompt_in_a_window_is_pinned_until_it_is_over_and_only_in_its_session() {
    let calls = vec![Reply::bash("ct-use deploy && unlock")];
    let stage = Stage::new(vec![("begin", calls)]);
    stage.world.script("unlock", "#!/bin/bash\nread -rsp 'Password: ' word; echo unlocked\n");
    let stage = stage.installed(json!({"permissions": {"allow": ["Bash"]}}), &[]);
    let (live, other) = (stage.start(), stage.start());
    live.say("begin");
    live.terminal.wait_for("needs you (claude-term attach deploy): Password:");
    assert!(!other.terminal.screen().contains("needs you"));
    let person = stage.world.terminal((100, 30), &["claude-term", "attach", "deploy"]);
    person.wait_for("Password:");
    person.press(&["secret", "Enter"]);
    person.wait_for("unlocked");
    eventually(|| {
        let screen = live.terminal.screen();
        if screen.contains("needs you") { Err(screen) } else { Ok(()) }
    });
}

#[test]
fn a_handoff_is_pinned_until_it_is_withdrawn() {
    let stage = Stage::new(vec![("begin", vec![Reply::bash("ssh-keygen -f key")])]);
    let stage = stage.installed(json!({"permissions": {"allow": ["Bash"]}}), &[]);
    let live = stage.start();
    live.say("begin");
    live.terminal.wait_for("): ssh-keygen -f key");
    live.as_person("interrupt", &[]).ok();
    eventually(|| {
        let screen = live.terminal.screen();
        if screen.contains("needs you") { Err(screen) } else { Ok(()) }
    });
}
