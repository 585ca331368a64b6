//! `cargo xtask fuzz`: builds fuzz/ with coverage counters, on stable Rust, and runs its targets.

use crate::shell;
use anyhow::{Result, ensure};
use std::fs;

/// The parsers are safe Rust, so no sanitizer is needed.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

#[derive(clap::Args)]
pub struct Args {
    /// The name of a file in fuzz/src/targets, or `all`
    #[arg(default_value = "all")]
    target: String,
    /// For each target
    #[arg(default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(Args { target, seconds }: Args) -> Result<()> {
    let mut names = names()?;
    let known = names.join(", ");
    names.retain(|name| target == "all" || *name == target);
    ensure!(!names.is_empty(), "no target is named `{target}`; give one of {known}");
    names.iter().try_for_each(|name| fuzz(name, seconds))
}

fn names() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(testkit::workspace_root().join("fuzz/src/targets"))? {
        names.extend(entry?.path().file_stem().map(|name| name.to_string_lossy().into_owned()));
    }
    names.sort();
    Ok(names)
}

/// A failing input joins the corpus, so each later run tries it first.
fn fuzz(name: &str, seconds: u32) -> Result<()> {
    let corpus = shell::target_dir()?.join("corpus").join(name);
    fs::create_dir_all(&corpus)?;
    let mut cargo = shell::cargo();
    cargo.env("RUSTFLAGS", COVERAGE).env("FUZZ_TARGET", name);
    cargo.args(["run", "--locked", "--package=fuzz", "--features=libfuzzer", "--profile=fuzz"]);
    // Naming the target keeps the counters out of build scripts.
    cargo.args(["--target=host-tuple", "--", "-max_len=600", "-timeout=60", "-verbosity=0"]);
    cargo.arg("-print_final_stats=1").arg(format!("-max_total_time={seconds}"));
    shell::run(cargo.arg(format!("-artifact_prefix={}/", corpus.display())).arg(corpus))
}
