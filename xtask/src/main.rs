//! The project's chores. Run `cargo xtask --help`.

mod bench;
mod day;
mod dist;
mod fuzz;
mod install;
mod licences;
mod lint;
mod picture;
mod released;
mod shell;
mod system;
mod test;
mod tools;
mod trial;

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
    Uninstall(install::InstallOptions),
    /// Get what the tests need, then run them
    Test(test::Args),
    /// Time the tools beside their peers and baselines
    Bench(bench::Args),
    /// Do a day's work with plain Claude Code, at the desk and on a phone, and compare what it costs
    Day(day::Args),
    /// Fuzz the parsers with libFuzzer, which needs a C++ compiler
    Fuzz(fuzz::Args),
    /// Make an archive of the binaries, man pages and completions
    Dist(dist::Args),
    /// Install from that archive, and with `cargo install --git`, and do the main job with each
    TryInstalls(trial::Args),
    /// Check the shell scripts, the JavaScript, the dependencies' licences, and the workflow if actionlint is here
    Lint,
    /// Type-check for macOS, with a Rust that has the standard library of aarch64-apple-darwin
    CheckMacos,
    /// Draw the README's picture from a real run
    Picture,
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
        Chore::Day(args) => day::run(args, out)?,
        Chore::Fuzz(args) => fuzz::run(args)?,
        Chore::Dist(args) => writeln!(out, "{}", dist::make(&args)?.display())?,
        Chore::TryInstalls(args) => trial::run(&args, out)?,
        Chore::Lint => lint::run()?,
        Chore::CheckMacos => lint::for_macos()?,
        Chore::Picture => picture::run()?,
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn every_chore_has_a_valid_command_line() {
    <Chore as clap::CommandFactory>::command().debug_assert();
}
