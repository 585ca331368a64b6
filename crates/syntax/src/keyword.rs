//! Keywords that add nothing to a script's structure.

use crate::Result;
use crate::scanner::Scanner;

impl Scanner<'_> {
    /// After `!`, `time` or `coproc`: skips to the command. False if none follows, as in the
    /// program's `time -o FILE`.
    pub fn skip_prefix(&mut self, keyword: &str) -> bool {
        let end = self.at;
        self.skip_blanks();
        let after = self.at;
        if keyword == "time" && self.eat("-p ") {
            self.skip_blanks();
        } else if keyword == "coproc" {
            self.name();
            if !self.rest().starts_with(" {") {
                self.at = after;
            }
        }
        let follows = !matches!(self.peek(), None | Some(b'-' | b'\n' | b';'));
        self.at = if follows { self.at } else { end };
        follows
    }

    /// After `[[`: reads through `]]`. No operator before it joins commands.
    pub fn skip_test(&mut self) -> Result<()> {
        loop {
            self.skip_blanks();
            let start = self.at;
            if self.eat_any(&["\n", "&", "|", "(", ")", "<", ">", ";"]).is_none() {
                self.word()?;
            }
            if &self.text[start..self.at] == "]]" {
                return Ok(());
            }
        }
    }
}
