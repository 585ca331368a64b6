//! The options that `ct-run` and `ct-use` share.

use crate::client;
use regex::Regex;

/// The ways to start a command that keeps running.
#[derive(clap::Args, Default)]
pub struct ServerArgs {
    /// Return once the output matches, and leave the command running
    #[arg(long, value_name = "REGEX", value_parser = client::pattern)]
    pub until: Option<Regex>,
    /// Return once the command has started, and leave it running
    #[arg(long, conflicts_with = "until")]
    pub detach: bool,
}
