//! Process facts from `/proc`.

use super::Facts;
use rustix::process::{Pid, PidfdFlags};
use std::fs;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

pub fn inspect(pid: i32) -> Option<Facts> {
    let mut buffer = [0; 1024];
    let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
    let stat = String::from_utf8_lossy(&buffer[..length]);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<_> = rest.split(' ').collect();
    // Numbered as in proc(5).
    let field = |number: usize| fields.get(number - 3).copied();
    if matches!(field(3)?, "Z" | "X") {
        return None;
    }
    Some(Facts {
        name: name.to_owned(),
        parent: field(4)?.parse().ok()?,
        group: field(5)?.parse().ok()?,
        foreground: field(8)?.parse().ok()?,
        started: field(22)?.parse().ok()?,
        // The stack's start moves with address randomisation, and with the environment's size.
        image: field(28)?.parse().ok()?,
        is_asleep: field(3)? == "S",
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    strings(pid, "cmdline")
}

pub fn environment(pid: i32) -> Vec<String> {
    if super::has_proc() { strings(pid, "environ") } else { Vec::new() }
}

fn strings(pid: i32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
}

pub fn directory(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn exit_descriptor(pid: i32) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_raw(pid.max(0))?, PidfdFlags::empty()).ok()
}
