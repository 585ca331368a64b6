//! Finds a program as a shell would, and tells a shell from other programs.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The executable file that a path names, or that a bare name means on `PATH`.
pub fn find(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    find_on(std::env::var_os("PATH").as_deref(), name)
}

/// As [`find`], with another value of `PATH`.
pub fn find_on(path: Option<&OsStr>, name: impl AsRef<OsStr>) -> Option<PathBuf> {
    let name = Path::new(&name);
    let can_run = |file: &PathBuf| {
        file.is_file() && file.metadata().is_ok_and(|file| file.mode() & 0o111 != 0)
    };
    if name.components().count() > 1 {
        return std::path::absolute(name).ok().filter(can_run);
    }
    std::env::split_paths(path?).map(|dir| dir.join(name)).find(can_run)
}

/// The last part of a program's path, without a login shell's dash or a version.
pub fn family(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program).trim_start_matches('-');
    name.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name)
}

/// Whether it is fish, or a shell that reads POSIX syntax.
pub fn is_shell(program: &str) -> bool {
    let shells = "bash zsh fish sh dash ash ksh mksh oksh pdksh yash posh";
    shells.split(' ').any(|shell| shell == family(program))
}
