//! However bytes arrive, `follow` gives the lines that a plain split of them all would.

use crate::input::{Input, Vocabulary};
use follow::{Line, Lines};
use std::io::Write;

const BOM: &str = "\u{feff}";
const LONG: &str = match str::from_utf8(&[b'x'; 1500]) {
    Ok(text) => text,
    Err(_) => unreachable!(),
};
const WORDS: Vocabulary = &["\n", "\r\n", BOM, "\0", " ", "{}", "é", LONG];

/// Its bytes, offset and number.
type Found = (Vec<u8>, u64, Option<u64>);

pub fn check(mut input: Input) {
    let (size, reads_per_take) = (1 + input.below(16), 1 + input.below(3));
    let bytes = input.bytes(WORDS);
    let size = (size + bytes.len() / 40).min(512);
    let (reader, mut writer) = std::io::pipe().unwrap();
    let (mut lines, mut found) = (Lines::default(), Vec::new());
    for (index, part) in bytes.chunks(size).enumerate() {
        writer.write_all(part).unwrap();
        assert!(lines.read_from(&reader).unwrap());
        if lines.has_line() && index % reads_per_take == 0 {
            found.extend(lines.take().map(owned));
        }
    }
    found.extend(lines.take_all().into_iter().map(owned));
    found.extend(lines.unfinished().map(owned));
    assert_eq!(found, plainly(&bytes), "in reads of {size}: {}", bytes.escape_ascii());
}

fn owned(line: Line) -> Found {
    let mut written = Vec::new();
    line.write_to(&mut written).unwrap();
    assert_eq!(written, [line.bytes, b"\n"].concat());
    (line.bytes.to_vec(), line.offset, line.number)
}

fn plainly(bytes: &[u8]) -> Vec<Found> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for (whole, number) in bytes.split(|&byte| byte == b'\n').zip(1..) {
        let line = &whole[whole.iter().take_while(|&&byte| byte == 0).count()..];
        let line = line.strip_prefix(BOM.as_bytes()).unwrap_or(line);
        if !line.trim_ascii().is_empty() {
            found.push((line.strip_suffix(b"\r").unwrap_or(line).to_vec(), offset, Some(number)));
        }
        offset += whole.len() as u64 + 1;
    }
    found
}
