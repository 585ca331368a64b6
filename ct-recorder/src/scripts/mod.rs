//! The shell code that a window's shell is given: its start-up files, its hooks and each command.

pub mod offer;
pub mod typed;

use anyhow::Result;
use std::path::Path;
use windows::shell::Dialect;

const PATH_SCRIPT: (&str, &str) = ("path.sh", include_str!("../../shell/path.sh"));
const CONFINE_SCRIPT: (&str, &str) = ("confine.sh", include_str!("../../shell/confine.sh"));

/// Writes this shell's scripts into a window's folder.
pub fn write(dialect: Dialect, dir: &Path, nonce: &str) -> Result<()> {
    let scripts: &[(&str, &str)] = match dialect {
        Dialect::Bash => &[
            PATH_SCRIPT,
            CONFINE_SCRIPT,
            ("ble.bash", include_str!("../../shell/ble.bash")),
            ("login.bash", include_str!("../../shell/login.bash")),
            (dialect.hooks_file(), include_str!("../../shell/hooks.bash")),
        ],
        Dialect::Zsh => &[
            CONFINE_SCRIPT,
            PATH_SCRIPT,
            (".zprofile", include_str!("../../shell/profile.zsh")),
            (".zshenv", include_str!("../../shell/login.zsh")),
            (dialect.hooks_file(), include_str!("../../shell/hooks.zsh")),
        ],
        Dialect::Fish => &[
            ("path.fish", include_str!("../../shell/path.fish")),
            (dialect.hooks_file(), include_str!("../../shell/hooks.fish")),
        ],
    };
    write_files(dialect, scripts, dir, nonce)
}

/// The start of a shell that takes no hooks.
pub fn write_posix(dir: &Path) -> Result<()> {
    write_files(
        Dialect::Bash,
        &[PATH_SCRIPT, ("login.sh", include_str!("../../shell/login.sh"))],
        dir,
        "",
    )
}

fn write_files(dialect: Dialect, scripts: &[(&str, &str)], dir: &Path, nonce: &str) -> Result<()> {
    let header = dialect.assignment("__ct_dir", &[&dir.to_string_lossy()])
        + &dialect.assignment("__ct_recorder", &[&std::env::current_exe()?.to_string_lossy()])
        + &dialect.assignment("__ct_nonce", &[nonce]);
    for (name, script) in scripts {
        std::fs::write(dir.join(name), format!("{header}{script}"))?;
    }
    Ok(())
}
