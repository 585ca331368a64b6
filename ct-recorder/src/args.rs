//! The command line, which only the other tools write.

use crate::log::Log;
use crate::pane::Pane;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::time::Instant;
use tmux::PaneId;
use windows::start::Arrival;
use windows::store;
use windows::tty::Tty;

const EXAMPLES: &str = "\
Examples:
  claude-term new build      opens a window, and starts its recorder
  pgrep -fl ct-recorder      shows the recorders that run";

/// Serve one window to the other tools. They start it by themselves, through tmux
#[derive(clap::Parser)]
#[command(name = "ct-recorder", version, after_help = EXAMPLES)]
pub enum Args {
    /// Runs in a new pane: starts its recorder, then becomes its shell
    #[command(hide = true)]
    Launch { folder: PathBuf },
    /// Run by a window's shell once it has read its dotfiles
    #[command(hide = true)]
    Initial { folder: PathBuf },
    /// Run by a window's shell after a program that keys were allowed for
    #[command(hide = true)]
    Discard { folder: PathBuf },
    /// Run by a window's shell as a tool's command makes it exit
    #[command(hide = true)]
    Farewell { folder: PathBuf },
    /// Runs behind `pipe-pane`
    #[command(hide = true)]
    Record(PaneArgs),
}

/// What [`windows::start::pipe`] has tmux fill in.
#[derive(clap::Args)]
pub struct PaneArgs {
    pub folder: PathBuf,
    pub arrival: Arrival,
    id: String,
    pid: i32,
    tty: PathBuf,
    alternate: u8,
    application_arrows: u8,
}

impl PaneArgs {
    pub(crate) fn open(&self) -> Result<Pane> {
        let mut pane = Pane {
            id: PaneId::parse(&self.id).context("tmux named no pane")?,
            pid: self.pid,
            leader: self.pid,
            tty: Tty::open(&self.tty)
                .with_context(|| format!("cannot open {}", self.tty.display()))?,
            tty_path: self.tty.clone(),
            log: Log::new(&self.folder),
            alternate: self.alternate == 1,
            switches: Default::default(),
            application_arrows: self.application_arrows == 1,
            last_output: Instant::now(),
        };
        if self.arrival == Arrival::Late && !pane.alternate {
            let shown = store::server_of(&self.folder)?.text_before_cursor(&pane.id)?;
            pane.log.append(shown.replace('\n', "\r\n").as_bytes());
        }
        Ok(pane)
    }
}
