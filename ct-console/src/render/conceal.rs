//! Hides what a program prints as concealed, which is how some prompts hide a password. The
//! terminal model knows no such attribute, so this comes before it.

#[derive(Default)]
pub struct Concealer {
    is_concealed: bool,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Text,
    Escape,
    /// The parameters so far.
    Control(String),
    /// A title, a link's address or the like.
    Command,
}

const LONGEST_PARAMETERS: usize = 128;

impl Concealer {
    /// The same bytes, with a `*` for each concealed character. They may be cut anywhere.
    pub fn filter(&mut self, bytes: &[u8]) -> Vec<u8> {
        bytes.iter().filter_map(|&byte| self.next(byte)).collect()
    }

    fn next(&mut self, byte: u8) -> Option<u8> {
        match (&mut self.state, byte) {
            (_, 0x1b) => self.state = State::Escape,
            (State::Text, 0x80..=0xbf) if self.is_concealed => return None,
            (State::Text, b'!'..=b'~' | 0xc0..) if self.is_concealed => return Some(b'*'),
            (State::Escape, b'[') => self.state = State::Control(String::new()),
            (State::Escape, b']') => self.state = State::Command,
            (State::Control(parameters), b'm') => {
                self.is_concealed = is_concealed_after(parameters, self.is_concealed);
                self.state = State::Text;
            }
            (State::Escape, b'0'..) | (State::Control(_), b'@'..) | (State::Command, 0x07) => {
                self.state = State::Text;
            }
            (State::Control(parameters), _) if parameters.len() < LONGEST_PARAMETERS => {
                parameters.push(byte.into());
            }
            _ => {}
        }
        Some(byte)
    }
}

fn is_concealed_after(parameters: &str, mut is_concealed: bool) -> bool {
    let mut parameters = parameters.split(';').map(|number| number.trim_start_matches('0'));
    while let Some(parameter) = parameters.next() {
        match parameter {
            "8" => is_concealed = true,
            "" | "28" => is_concealed = false,
            // A colour: an index, or red, green and blue.
            "38" | "48" | "58" => {
                let last = if parameters.next() == Some("2") { 2 } else { 0 };
                parameters.nth(last);
            }
            _ => {}
        }
    }
    is_concealed
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_concealed_text_is_hidden_however_it_is_cut() {
        let printed = "\x1b[38;5;8ma\x1b[1;8mpé\x1b[K\x1b[38;2;0;0;0mw\x1b[28mb\x1b[08mx\x1b[mc";
        let mut concealer = super::Concealer::default();
        let shown = Vec::from_iter(printed.bytes().flat_map(|byte| concealer.filter(&[byte])));
        assert_eq!(shown, printed.replace(['p', 'é', 'w', 'x'], "*").as_bytes());
    }
}
