//! What this release installs: the binaries beside this one, and a skill that describes them.

use anyhow::{Context, Result};
use clap::CommandFactory;
use install::Bundle;

pub const EXAMPLES: &str = "\
Examples:
  claude-term install --dry-run
  claude-term install --route named --no-mod
  claude-term uninstall --config-dir ~/.claude-work";

pub fn of_this_release() -> Result<Bundle> {
    let program = std::env::current_exe().and_then(|program| program.canonicalize());
    let program = program.context("cannot find this program's own file; run it again")?;
    let all = crate::Args::command();
    let for_the_agent = ["list", "kill", "attach"].map(|name| all.find_subcommand(name).cloned());
    Ok(Bundle {
        source: program.parent().unwrap_or(&program).to_owned(),
        binaries: env!("BINARIES").split(' ').collect(),
        tools: vec![
            <ct_route::UseArgs>::command(),
            ct_read::Args::command(),
            ct_send::Args::command(),
            ct_run::Args::command(),
            clap::Command::new("claude-term").subcommands(for_the_agent.into_iter().flatten()),
        ],
    })
}
