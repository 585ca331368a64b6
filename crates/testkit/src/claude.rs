//! The real Claude Code, with no account: it talks to a scripted model.

use crate::{Model, World, tools_dir};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The release that the tests run.
pub const CLAUDE_VERSION: &str = "2.1.358";

const STATE_FILE: &str = "home/.claude/.claude.json";
const DUMMY_KEY: &str = "sk-ant-scripted-model-00000000000000000000";

/// The native binary in npm's package for this platform.
pub fn claude_binary() -> PathBuf {
    let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    tools_dir().join(format!("node_modules/@anthropic-ai/claude-code-{os}-{arch}/claude"))
}

impl World {
    /// Puts `claude` on `PATH`, past its first-run dialogs, trusting `project` and using `model`.
    pub fn use_claude(&mut self, model: &Model) {
        assert!(claude_binary().exists(), "Claude Code is missing; run `cargo xtask test`");
        std::os::unix::fs::symlink(claude_binary(), self.path("bin/claude")).unwrap();
        self.set("ANTHROPIC_BASE_URL", model.url());
        self.set("ANTHROPIC_API_KEY", DUMMY_KEY);
        self.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        self.set("DISABLE_AUTOUPDATER", "1");
        // Or each interactive session tries to reach GitHub, over ssh and https.
        self.set("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1");
        let approved = &DUMMY_KEY[DUMMY_KEY.len() - 20..];
        let mut state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [approved], "rejected": []},
            "projects": {self.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        let before = serde_json::from_str::<Value>(&self.read(STATE_FILE)).unwrap_or_default();
        if let Some(variables) = before.get("env") {
            state["env"] = variables.clone();
        }
        self.write(STATE_FILE, state.to_string());
    }
}
