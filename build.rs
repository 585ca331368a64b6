//! Tells the installer which binaries this package has, so that a new one cannot be left out.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir("src/bin")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        names.extend(file.strip_suffix(".rs").filter(|_| !file.starts_with('.')).map(String::from));
    }
    names.sort();
    writeln!(io::stdout(), "cargo::rerun-if-changed=src/bin")?;
    writeln!(io::stdout(), "cargo::rustc-env=BINARIES={}", names.join(" "))
}
