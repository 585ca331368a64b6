//! The options that `ct-run` and `ct-use` share.

use crate::Pattern;
use std::str::FromStr;

/// The ways to start a command that keeps running.
// With `String` for `P`, a program takes the same words and links no regular expressions.
#[derive(clap::Args)]
pub struct ServerArgs<P = Pattern>
where
    P: FromStr<Err: Into<Box<dyn std::error::Error + Send + Sync>>> + Clone + Send + Sync + 'static,
{
    /// Return once the output matches, and leave the command running
    #[arg(long, value_name = "REGEX", value_parser = |text: &str| text.parse::<P>())]
    pub until: Option<P>,
    /// Return once the command has started, and leave it running
    #[arg(long, conflicts_with = "until")]
    pub detach: bool,
}

impl Default for ServerArgs {
    fn default() -> ServerArgs {
        ServerArgs { until: None, detach: false }
    }
}
