//! Gets missing programs through the system's package manager.

use crate::shell;
use anyhow::{Context, Result};
use std::process::Command;

/// Each manager, and the words that make it install without asking.
const MANAGERS: [(&str, &[&str]); 6] = [
    ("apt-get", &["install", "-y", "--no-install-recommends"]),
    ("dnf", &["install", "-y"]),
    ("pacman", &["-S", "--needed", "--noconfirm"]),
    ("zypper", &["install", "-y"]),
    ("apk", &["add"]),
    ("brew", &["install"]),
];

/// Installs those of `programs` that are not on `PATH`.
pub fn ensure(programs: &[&str]) -> Result<()> {
    let missing: Vec<_> = programs.iter().copied().filter(|name| !is_installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let by_hand = || format!("install {} yourself, then run this again", missing.join(", "));
    let (manager, install) =
        MANAGERS
            .into_iter()
            .find(|(manager, _)| shell::is_on_path(manager))
            .with_context(|| format!("no known package manager is here; {}", by_hand()))?;
    if manager == "apt-get" {
        shell::run(privileged(manager).arg("update")).with_context(by_hand)?;
    }
    let packages = missing.iter().flat_map(|program| package(manager, program).split(' '));
    shell::run(privileged(manager).args(install).args(packages)).with_context(by_hand)
}

fn is_installed(program: &str) -> bool {
    shell::is_on_path(program) || std::path::Path::new("/usr/sbin").join(program).is_file()
}

fn package<'a>(manager: &str, program: &'a str) -> &'a str {
    match (manager, program) {
        ("brew", "npm") => "node",
        ("brew", "ksh") => "ksh93",
        ("brew", "dash") => "dash-shell",
        ("dnf" | "zypper", "shellcheck") => "ShellCheck",
        ("brew" | "pacman", "sshd" | "ssh") => "openssh",
        ("apt-get", "chromium") => "chromium fonts-dejavu-core",
        (_, "bwrap") => "bubblewrap",
        ("dnf", "gpg") => "gnupg2",
        ("zypper", "gpg") => "gpg2",
        (_, "gpg") => "gnupg",
        ("brew" | "pacman" | "zypper", "pinentry-tty") => "pinentry",
        (_, "sshd") => "openssh-server",
        ("dnf" | "zypper", "ssh") => "openssh-clients",
        (_, "ssh") => "openssh-client",
        _ => program,
    }
}

fn privileged(manager: &str) -> Command {
    if manager == "brew" || rustix::process::geteuid().is_root() {
        return Command::new(manager);
    }
    let mut sudo = Command::new("sudo");
    sudo.arg(manager);
    sudo
}
