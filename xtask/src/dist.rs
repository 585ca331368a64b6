//! `cargo xtask dist`: an archive laid out as a prefix, such as `~/.local` or `/usr/local`.

use crate::{licences, shell};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use testkit::workspace_root;

#[derive(clap::Args)]
pub struct Args {
    /// The Cargo profile to build with
    #[arg(long, default_value = "release")]
    pub profile: String,
}

/// Gives the archive's path.
pub fn make(args: &Args) -> Result<PathBuf> {
    let built = shell::build(&args.profile)?;
    let host = shell::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("claude-term-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let dist = shell::target_dir()?.join("dist");
    let prefix = dist.join(&name);
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    lay_out(&built, &prefix)?;
    let mut man = shell::cargo();
    man.args(["run", "--locked", "--package", "man-pages", "--"]);
    shell::run(man.arg(prefix.join("share/man/man1")))?;
    let archive = dist.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    // The builder's account means nothing where it is unpacked, nor do macOS's `._` files.
    tar.env("COPYFILE_DISABLE", "1").args(["--owner=0", "--group=0", "--numeric-owner", "-czf"]);
    shell::run(tar.arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    fs::remove_dir_all(prefix)?;
    Ok(archive)
}

pub fn tools() -> Result<Vec<String>> {
    let sources = files_in("src/bin", "rs")?;
    Ok(sources.iter().filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect())
}

fn lay_out(built: &Path, prefix: &Path) -> Result<()> {
    let place = |relative: &str| -> Result<PathBuf> {
        let path = prefix.join(relative);
        fs::create_dir_all(path.parent().unwrap_or(prefix))?;
        Ok(path)
    };
    let completions =
        |name| shell::output(Command::new(built.join("claude-term")).args(["completions", name]));
    let (bash, fish, tools) = (completions("bash")?, completions("fish")?, tools()?);
    fs::write(place("share/zsh/site-functions/_claude-term")?, completions("zsh")?)?;
    for tool in &tools {
        fs::copy(built.join(tool), place(&format!("bin/{tool}"))?)?;
        // These two shells load a completion by its command's name.
        fs::write(place(&format!("share/bash-completion/completions/{tool}"))?, &bash)?;
        fs::write(place(&format!("share/fish/vendor_completions.d/{tool}.fish"))?, &fish)?;
    }
    let front = ["README.md", "CHANGELOG.md", "LICENSE"].map(PathBuf::from).into();
    let pictures = [files_in("docs", "svg")?, files_in("docs", "png")?].concat();
    for text in [front, files_in("docs", "md")?, pictures, files_in("examples", "sh")?].concat() {
        let copy = place(&format!("share/doc/claude-term/{}", text.display()))?;
        fs::copy(workspace_root().join(text), copy)?;
    }
    Ok(fs::write(place("share/doc/claude-term/THIRD-PARTY-LICENSES")?, licences::notices()?)?)
}

/// Sorted, and relative to the workspace.
fn files_in(folder: &str, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let entries = fs::read_dir(workspace_root().join(folder));
    for entry in entries.with_context(|| format!("cannot list {folder}"))? {
        files.push(Path::new(folder).join(entry?.file_name()));
    }
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    Ok(files)
}
