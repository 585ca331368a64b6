//! claude-tmux and the held driver, with the real Claude Code and tmux.

mod calls;
mod driver;
mod endings;
mod installed;
mod kept;
mod library;
mod others;
mod prompts;
mod same;
mod scenario;
mod stage;
