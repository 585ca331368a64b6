//! The project's chores. Run `cargo xtask --help`.

mod bench;
mod install;
mod shell;
mod system;
mod test;

use anyhow::Result;
use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Get tmux if it is missing, build, install, and run a first command in a shared window
    Install(install::Args),
    /// Take out all that `install` put in
    Uninstall(install::Place),
    /// Get what the tests need, then run them
    Test(test::Args),
    /// Time the tools beside their peers and baselines
    Bench(bench::Args),
}

fn main() -> ExitCode {
    base::main(run)
}

fn run(chore: Chore, out: &mut dyn Write) -> Result<ExitCode> {
    match chore {
        Chore::Install(args) => install::run(args, out)?,
        Chore::Uninstall(place) => install::undo(place)?,
        Chore::Test(args) => test::run(args)?,
        Chore::Bench(args) => bench::run(args, out)?,
    }
    Ok(ExitCode::SUCCESS)
}
