//! Whether this session's calls may go to windows at all.

use anyhow::Result;
use claude::environment;
use claude::settings::policy::Policy;
use claude::settings::{self, Layer};
use std::path::Path;

/// Why a call made in `directory` cannot be routed, and what the agent should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Off,
    /// This call runs in the sandbox.
    Sandbox,
    /// This one does not, but others may, and a window would outlast it.
    SandboxEnabled,
}

impl Obstacle {
    pub fn cause(self) -> &'static str {
        match self {
            Obstacle::Off => "claude-term is off here (the person can run `claude-term on`)",
            Obstacle::Sandbox => "the sandbox is on, and windows are outside it",
            Obstacle::SandboxEnabled => {
                "`sandbox.enabled` is set in Claude Code's settings, and windows are outside any sandbox"
            }
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Obstacle::Off => "run commands as plain Bash calls, without `ct-use`",
            Obstacle::Sandbox => {
                "work in the sandboxed shell: plain Bash calls, without `ct-use`, `ct-run` or tmux"
            }
            Obstacle::SandboxEnabled => "use plain Bash calls, without `ct-use`, `ct-run` or tmux",
        }
    }
}

pub fn obstacle(directory: &Path) -> Option<Obstacle> {
    obstacle_under(directory, &layers(directory))
}

pub fn obstacle_under(directory: &Path, layers: &[Result<Layer>]) -> Option<Obstacle> {
    if crate::switch::is_off_in(directory) {
        return Some(Obstacle::Off);
    }
    if environment::is_sandboxed() {
        return Some(Obstacle::Sandbox);
    }
    let can_start = || {
        let config = environment::config_dir().ok();
        Policy::read(config.as_deref(), directory).missing_sandbox_program().is_none()
    };
    (settings::sandbox_is_on(layers) && can_start()).then_some(Obstacle::SandboxEnabled)
}

/// The settings of the calling session, and those of the directory that it has moved to.
pub fn layers(directory: &Path) -> Vec<Result<Layer>> {
    let claude = environment::claude_process()
        .map_or_else(std::os::unix::process::parent_id, |claude| claude.pid);
    let started_in = base::process::directory(claude as i32).unwrap_or(directory.to_owned());
    let mut layers =
        if started_in == directory { Vec::new() } else { settings::layers(directory, &[]) };
    layers.extend(settings::layers(&started_in, &base::process::arguments(claude as i32)));
    layers
}
