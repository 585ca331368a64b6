//! `ct-mirror channel`, with the MCP project's own client in Claude Code's place.

use crate::live::{Live, events};
use serde_json::json;
use testkit::{Run, World, tools_dir, workspace_root};

#[test]
fn a_prompt_and_a_verdict_travel_over_the_channel() {
    let world = World::new();
    let script = workspace_root().join("tests/mirror/channel_client.mjs");
    let client = world.command("node").arg(script).arg(tools_dir()).start();
    client.wait_for_stdout("experimental");
    let terminal = world.terminal((80, 24), &["cat"]);
    let live = Live { world: &world, terminal, pid: client.pid().to_string() };

    live.mirror("prompt", &["build <it>\nnow"]).ok();
    let request = &live.pending(1)[0];
    assert_eq!(request["input"], json!({"command": "make all"}));
    live.verdict(request, &["deny"]).ok();
    assert_eq!(
        events(&client.finish().ok()),
        [
            json!({"experimental": {"claude/channel": {}, "claude/channel/permission": {}}}),
            json!({"method": "notifications/claude/channel", "params": {"content": "build <it>\nnow"}}),
            json!({"method": "notifications/claude/channel/permission",
                "params": {"request_id": "abcde", "behavior": "deny"}}),
        ]
    );
}

#[test]
fn it_declines_discovery_and_newer_revisions() {
    let discover = json!({"jsonrpc": "2.0", "id": 0, "method": "server/discover"});
    let initialize = json!({"jsonrpc": "2.0", "id": "i", "method": "initialize",
        "params": {"protocolVersion": "2026-07-28"}});
    let input = format!("{discover}\r\n\nnot json\n{initialize}\n");
    let replies = events(&World::new().call(&["ct-mirror", "channel"]).run_with(input).ok());
    assert_eq!([&replies[0]["error"]["code"], &replies[1]["error"]["code"]], [-32601, -32700]);
    assert_eq!(replies[2]["result"]["protocolVersion"], "2025-11-25");
}
