//! `install`: a user unit that starts the console at login.

use crate::Address;
use anyhow::{Result, ensure};
use service::{Job, Unit};
use std::io::Write;
use std::path::Path;

pub const UNIT: Unit = Unit {
    tool: "ct-console",
    description: "A local page with every Claude Code session, terminal and login",
    subject: "the console",
    without_it: "run `ct-console` in a terminal instead",
};

pub fn install(folder: &Path, address: &Address, out: &mut dyn Write) -> Result<()> {
    ensure!(
        UNIT.is_installed() || crate::server::take_lock(folder)?.is_some(),
        "a console is running already; stop it, and install again"
    );
    let port = address.port.map(|port| format!("--port={port}"));
    let hosts = address.hosts.iter().map(|host| format!("--host={host}"));
    let arguments = ["--service".to_owned()].into_iter().chain(port).chain(hosts).collect();
    UNIT.install(&std::env::current_exe()?, &Job::Serve(arguments), out)?;
    Ok(writeln!(out, "pair a browser with `ct-console pair`")?)
}
