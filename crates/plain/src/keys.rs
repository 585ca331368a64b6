//! Hides the body of a private key, on many lines or on one.

/// What stands in place of any secret.
pub const MASK: &str = "[masked]";
const DASHES: &str = "-----";
/// So much base64 in a row is no word.
const LONG_RUN: usize = 40;

#[derive(Clone, Default)]
pub struct PrivateKeys {
    inside: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Begin,
    End,
}

impl PrivateKeys {
    pub fn mask(&mut self, text: &str) -> String {
        if !self.inside && !text.contains("PRIVATE KEY") {
            return text.to_owned();
        }
        let mut lines: Vec<String> = Vec::new();
        // The lines before this one have been looked at for a body that has no beginning.
        let mut settled = 0;
        for line in text.split_inclusive('\n') {
            let parts = parts(line);
            match parts.iter().find_map(|(_, label)| *label) {
                Some(first) => {
                    // The beginning may have scrolled away.
                    let body = lines[settled..].iter_mut().rev();
                    let body = body.take_while(|line| first == Label::End && is_body(line));
                    body.for_each(|line| *line = hidden(line));
                    lines.push(self.mask_armoured(&parts));
                    settled = lines.len();
                }
                None if self.inside && is_body(line) => lines.push(hidden(line)),
                None => {
                    // Headers and a blank line may precede the body; anything else ends a cut-off key.
                    self.inside &= line.trim().is_empty() || line.contains(": ");
                    lines.push(line.to_owned());
                }
            }
        }
        lines.concat()
    }

    /// A line of JSON may hold several whole keys.
    fn mask_armoured(&mut self, parts: &[(&str, Option<Label>)]) -> String {
        let mut last = None;
        let mask = |&(part, label): &(&str, Option<Label>)| {
            let is_secret = match last {
                None => has_long_run(part),
                Some(last) => last == Label::Begin && part.trim_end().len() > 2,
            };
            last = label.or(last);
            if is_secret && label.is_none() { hidden(part) } else { part.to_owned() }
        };
        let masked = parts.iter().map(mask).collect::<Vec<_>>().join(DASHES);
        self.inside = last == Some(Label::Begin);
        masked
    }
}

/// What lies before, between and after a line's runs of dashes.
fn parts(line: &str) -> Vec<(&str, Option<Label>)> {
    let label = |part: &str| match part.trim_start_matches('-').split_once(' ')? {
        ("BEGIN", kind) if kind.contains("PRIVATE KEY") => Some(Label::Begin),
        ("END", kind) if kind.contains("PRIVATE KEY") => Some(Label::End),
        _ => None,
    };
    let between = 1..line.matches(DASHES).count();
    let parts = line.split(DASHES).enumerate();
    parts.map(|(index, part)| (part, label(part).filter(|_| between.contains(&index)))).collect()
}

fn hidden(text: &str) -> String {
    [MASK, &text[text.trim_end_matches(['\r', '\n']).len()..]].concat()
}

/// Base64, perhaps in quotes or after a line number, a diff sign or a file name.
fn is_body(line: &str) -> bool {
    let line = line.trim();
    let run = line.len() - line.trim_end_matches(is_base64).len();
    has_long_run(line) || (run > 0 && (run == line.len() || line.ends_with('=')))
}

fn has_long_run(text: &str) -> bool {
    text.split(|c| !is_base64(c)).any(|run| run.len() >= LONG_RUN)
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}
