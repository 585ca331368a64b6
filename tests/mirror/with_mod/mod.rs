//! The installed product, with its mod inside the real Claude Code, and with `--no-mod`.

mod permissions;
mod pinned_line;
mod soak;
mod steering;
mod subagents;

use crate::live::Stage;
use serde_json::Value;
use testkit::{Request, eventually};

impl Stage {
    /// Installs claude-term over these settings, in place of the hook that was added by hand.
    fn installed(self, settings: Value, flags: &[&str]) -> Stage {
        self.world.write("home/.claude/settings.json", settings.to_string());
        self.world.write("home/.bash_profile", "PS1='ready$ '\n");
        self.world.run(&[&["claude-term", "install"], flags].concat()).ok();
        self
    }

    /// Waits for the first request of the agent's that holds `text`.
    #[track_caller]
    fn request_with(&self, text: &str) -> Request {
        eventually(|| {
            let holds = |request: &Request| request.0["messages"].to_string().contains(text);
            let mut requests = self.model.requests().into_iter().filter(Request::offers_tools);
            requests.find(holds).ok_or(format!("no request holds {text:?}"))
        })
    }
}
