//! Tells the installer which binaries this package has, so that a new one cannot be left out, and
//! links them to start quickly.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir("src/bin")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        names.extend(file.strip_suffix(".rs").filter(|_| !file.starts_with('.')).map(String::from));
    }
    names.sort();
    // A tool runs for about a millisecond, and relocating its tables would add a quarter to that.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        writeln!(io::stdout(), "cargo::rustc-link-arg-bins=-no-pie")?;
    }
    writeln!(io::stdout(), "cargo::rerun-if-changed=src/bin")?;
    writeln!(io::stdout(), "cargo::rustc-env=BINARIES={}", names.join(" "))
}
