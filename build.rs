//! Tells the installer which binaries this package has, so that a new one cannot be left out, and
//! links them to start quickly.

use std::env::var;
use std::io::{self, Write};
use std::process::Command;

fn main() -> io::Result<()> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir("src/bin")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        names.extend(file.strip_suffix(".rs").filter(|_| !file.starts_with('.')).map(String::from));
    }
    names.sort();
    // A tool runs for about a millisecond. Relocating its tables would add a quarter to that, and
    // loading the unwinder as a shared library a tenth.
    if var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        writeln!(io::stdout(), "cargo::rustc-link-arg-bins=-no-pie")?;
        if let Some(unwinder) = static_unwinder() {
            let whole = format!("-Wl,--whole-archive,{unwinder},--no-whole-archive");
            writeln!(io::stdout(), "cargo::rustc-link-arg-bins={whole}")?;
        }
    }
    writeln!(io::stdout(), "cargo::rerun-if-changed=src/bin")?;
    writeln!(io::stdout(), "cargo::rustc-env=BINARIES={}", names.join(" "))
}

/// The path of gcc's archive, where this machine builds for itself and has one.
fn static_unwinder() -> Option<String> {
    let asked = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let path = String::from_utf8(asked.stdout).ok()?.trim().to_owned();
    (path.starts_with('/') && var("TARGET") == var("HOST")).then_some(path)
}
