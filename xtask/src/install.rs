//! `cargo xtask install`: from a checkout to a working shared window.

use crate::{shell, system};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<()> {
    system::ensure(&["tmux"])?;
    shell::build_release()?;
    Ok(())
}
