//! One logical line, of any length, that can be written over by column.

use unicode_width::UnicodeWidthChar;

/// The bytes between two milestones.
const STRIDE: usize = 64;
/// The bytes without width, such as accents or NULs, that one column keeps when its line is redrawn.
const FULLEST_COLUMN: usize = 256;

#[derive(Debug, Default)]
pub struct Line {
    text: String,
    width: usize,
    /// The column and byte after the last overwrite, which keeps redrawing a line linear.
    resume: (usize, usize),
    /// Earlier columns and their bytes, in order, so that a step back needs no walk from the start.
    milestones: Vec<(usize, usize)>,
}

/// The columns that `c` takes when printed at `column`.
fn width_at(c: char, column: usize) -> usize {
    match c {
        ' '..='~' => 1,
        '\t' => 8 - column % 8,
        _ => c.width().unwrap_or(0),
    }
}

impl Line {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.milestones.clear();
        (self.width, self.resume) = (0, (0, 0));
    }

    /// Prints `c` at `column`, and gives the column after it.
    #[inline]
    pub fn put(&mut self, column: usize, c: char) -> usize {
        let end = column + width_at(c, column);
        if column == self.width {
            self.text.push(c);
            self.width = end;
        } else if c != '\t' {
            self.splice(column, end, c.encode_utf8(&mut [0; 4]), end - column);
        }
        end
    }

    /// Replaces columns `from..to` with `text`, which is `width` columns wide.
    pub fn splice(&mut self, from: usize, to: usize, text: &str, width: usize) {
        if from > self.width {
            self.text.extend(std::iter::repeat_n(' ', from - self.width));
            self.width = from;
        }
        let to = to.min(self.width);
        let start = self.boundary(from);
        let end = self.boundary(to);
        self.text.replace_range(start..end, text);
        self.width = self.width + width - (to - from);
        self.forget_milestones_from(from);
        self.resume = (from + width, start + text.len());
    }

    /// The byte at which `column` starts. A tab or wide character across it becomes spaces.
    fn boundary(&mut self, column: usize) -> usize {
        if column == self.width {
            return self.text.len();
        }
        self.forget_milestones_from(column);
        let mut last = self.milestones.last().copied().unwrap_or_default();
        let (mut at, mut byte) = if self.resume.0 <= column { last.max(self.resume) } else { last };
        while let Some(c) = self.text[byte..].chars().next() {
            let width = width_at(c, at);
            if width == 0 {
                byte = self.pass_widthless(byte);
                continue;
            }
            if at + width > column {
                if at < column {
                    self.text.replace_range(byte..byte + c.len_utf8(), &" ".repeat(width));
                }
                byte += column - at;
                at = column;
                break;
            }
            if byte >= last.1 + STRIDE {
                last = (at, byte);
                self.milestones.push(last);
            }
            (at, byte) = (at + width, byte + c.len_utf8());
        }
        self.resume = (at, byte);
        byte
    }

    /// The end of the run that starts at `byte`, once that is cut to what a column keeps.
    fn pass_widthless(&mut self, byte: usize) -> usize {
        let rest = &self.text[byte..];
        let length = rest.find(|c| width_at(c, 0) > 0).unwrap_or(rest.len());
        let kept = rest.floor_char_boundary(length.min(FULLEST_COLUMN));
        self.text.drain(byte + kept..byte + length);
        byte + kept
    }

    fn forget_milestones_from(&mut self, column: usize) {
        while self.milestones.pop_if(|milestone| milestone.0 >= column).is_some() {}
    }
}
