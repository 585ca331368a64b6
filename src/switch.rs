//! `claude-term off` and `on`. They leave the installation and the windows as they are.

use anyhow::{Context, Result, bail, ensure};
use config::switch::{self, EVERYWHERE};
use std::io::Write;
use std::path::{Path, PathBuf};
use windows::Project;

#[derive(clap::Args)]
pub struct Args {
    /// Only for this project: the git root, else the current directory
    #[arg(long)]
    project: bool,
}

impl Args {
    fn root(&self) -> Result<PathBuf> {
        if !self.project {
            return Ok(EVERYWHERE.into());
        }
        let here = std::env::current_dir();
        let root =
            Project::of(&here.context("the current directory is gone; cd to a project")?).root;
        let has_newline = root.to_string_lossy().contains('\n');
        ensure!(!has_newline, "this project's path holds a newline; leave out --project");
        Ok(root)
    }
}

pub fn off(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (root, mut suspended) = (args.root()?, switch::suspended());
    if !suspended.contains(&root) {
        suspended.push(root.clone());
        switch::save(&suspended)?;
    }
    Ok(writeln!(out, "claude-term is {}", state(&root))?)
}

pub fn on(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (root, mut suspended) = (args.root()?, switch::suspended());
    suspended.retain(|folder| !folder.starts_with(&root));
    if let Some(wider) = suspended.iter().find(|folder| root.starts_with(folder)) {
        bail!("claude-term is {}", state(wider));
    }
    switch::save(&suspended)?;
    Ok(writeln!(out, "claude-term is on {}", place(&root))?)
}

/// Where claude-term is off, and the way back.
pub fn state(root: &Path) -> String {
    let resume = if root == Path::new(EVERYWHERE) { "on`" } else { "on --project` there" };
    format!("off {}; resume with `claude-term {resume}", place(root))
}

fn place(root: &Path) -> String {
    if root == Path::new(EVERYWHERE) {
        "everywhere".into()
    } else {
        format!("in {}", root.display())
    }
}
