//! Reads the flags' files that only this process can, such as `<(…)`, for Claude Code to get copies.

use anyhow::{Context, Result, ensure};
use claude::interactive::flags::Flag;
use std::fs::File;
use std::io::Read;

const LONGEST: usize = 16 << 20;

/// Each file's content, by the path that named it.
pub fn read_piped(flags: &[Flag]) -> Result<Vec<(String, Vec<u8>)>> {
    let is_piped = |value: &&String| {
        value.starts_with("/dev/fd/")
            || value.starts_with("/proc/self/fd/")
            || *value == "/dev/stdin"
    };
    let read = |path: &String| {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LONGEST as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {path}"))?;
        ensure!(bytes.len() <= LONGEST, "{path} is over 16 MiB; save it as a file and name that");
        Ok((path.clone(), bytes))
    };
    let inputs = flags.iter().filter(|flag| flag.name != "--debug-file");
    inputs.flat_map(|flag| &flag.values).filter(is_piped).map(read).collect()
}
