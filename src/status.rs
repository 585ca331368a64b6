//! `claude-term status`: the inbox as one short line for a status bar. It starts nothing.

use anyhow::Result;
use std::io::Write;

const WIDEST_LINE: usize = 72;

pub fn run(out: &mut dyn Write) -> Result<()> {
    let line = inbox::line(&inbox::read()?);
    if !line.is_empty() {
        // tmux reads `#` in a status bar's text as the start of a format or a style.
        let line = line.replace('#', "＃").replace(['\n', '\t'], " ");
        writeln!(out, "{}", inbox::cut(&line, WIDEST_LINE))?;
    }
    Ok(())
}
