//! The verbs that are programs of their own. They are not linked in, which keeps this one small.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Passed on as they are
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn exec(name: &str, args: &Args) -> Result<ExitCode> {
    let program = windows::start::sibling(name)?;
    Err(Command::new(program).args(&args.arguments).exec())
        .with_context(|| format!("cannot start {name}"))
}
