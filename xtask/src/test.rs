//! `cargo xtask test`: gets the real programs that the tests drive, then runs the tests.

use crate::{shell, tools};
use anyhow::Result;

/// The families whose programs look at other processes.
const MAIN_SUITES: [&str; 6] = ["routing", "windows", "handoff", "mirror", "held", "journal"];

#[derive(clap::Args)]
pub struct Args {
    /// Run the main suites as on macOS: with no /proc, and no other process's environment
    #[arg(long)]
    hide_proc: bool,
    /// Passed to `cargo test`, such as a filter
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    tools::fetch()?;
    crate::released::build()?;
    let mut cargo = shell::cargo();
    cargo.args(["test", "--workspace", "--locked"]);
    if args.hide_proc {
        cargo.env(testkit::HIDE_PROC, "1");
        if !args.cargo_args.iter().any(|word| word == "--test") {
            cargo.args(MAIN_SUITES.iter().flat_map(|suite| ["--test", suite]));
        }
    }
    shell::run(cargo.args(args.cargo_args))
}
