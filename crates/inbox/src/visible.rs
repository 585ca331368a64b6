//! Text that the person is asked to allow, with nothing hidden in it.

/// With every character that a terminal would obey, hide or reorder made visible.
pub fn visible(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c as u32 {
            0x09 => shown += "    ",
            0xad
            | 0x34f
            | 0x61c
            | 0x115f..=0x1160
            | 0x17b4..=0x17b5
            | 0x180b..=0x180f
            | 0x200b..=0x200f
            | 0x2028..=0x202e
            | 0x2060..=0x206f
            | 0x3164
            | 0xfeff
            | 0xffa0
            | 0xfff9..=0xfffb
            | 0x1bca0..=0x1bca3
            | 0x1d173..=0x1d17a
            | 0xe0000..=0xe01ef => shown += &format!("<U+{:04X}>", c as u32),
            _ => shown.push(c),
        }
    }
    base::text::harmless(&shown)
}
