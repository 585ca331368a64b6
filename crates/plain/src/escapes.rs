//! What each control character and escape sequence does to a page.

use crate::page::{Page, Position, Size};

/// Why printed characters are no part of the text.
#[derive(Clone, Copy, PartialEq)]
enum Hidden {
    AlternateScreen,
    /// The cursor was saved and sent elsewhere, as for apt's status row.
    Excursion,
}

pub struct Terminal {
    pub page: Page,
    hidden: Option<Hidden>,
    saved: Option<Position>,
}

impl Terminal {
    pub fn new(size: Size, alternate: bool) -> Terminal {
        let hidden = alternate.then_some(Hidden::AlternateScreen);
        Terminal { page: Page::new(size), hidden, saved: None }
    }

    pub fn is_alternate(&self) -> bool {
        self.hidden == Some(Hidden::AlternateScreen)
    }

    fn reveal(&mut self, ended: Hidden) {
        self.hidden.take_if(|hidden| *hidden == ended);
    }

    fn restore_cursor(&mut self) {
        self.reveal(Hidden::Excursion);
        if let (None, Some(position)) = (self.hidden, self.saved) {
            self.page.return_to(position);
        }
    }
}

impl vte::Perform for Terminal {
    #[inline]
    fn print(&mut self, c: char) {
        if self.hidden.is_none() {
            self.page.print(c);
        }
    }

    fn execute(&mut self, byte: u8) {
        if byte == b'\n' && self.hidden != Some(Hidden::AlternateScreen) {
            // A status row has none: stray bytes must not hide the rest.
            self.hidden = None;
        }
        match byte {
            _ if self.hidden.is_some() => {}
            b'\n' => self.page.newline(),
            b'\r' => self.page.carriage_return(),
            0x08 => self.page.left(1),
            // The bell, and the shifts between character sets.
            0x07 | 0x0e | 0x0f => {}
            0x80.. => self.page.print(char::REPLACEMENT_CHARACTER),
            // Tabs, and separators such as NUL, are data.
            _ => self.page.print(char::from(byte)),
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        match byte {
            _ if !intermediates.is_empty() => {}
            b'8' => self.restore_cursor(),
            b'c' => {
                self.hidden = None;
                self.page.clear_screen();
            }
            _ if self.hidden.is_some() => {}
            b'7' => self.saved = Some(self.page.position()),
            b'M' => self.page.up(1),
            b'D' | b'E' => self.page.newline(),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, intermediates: &[u8], _: bool, action: char) {
        let mut values = params.iter().map(|param| usize::from(param[0]));
        if intermediates == b"?" {
            values.by_ref().for_each(|mode| match (mode, action) {
                (47 | 1047 | 1049, 'h') => self.hidden = Some(Hidden::AlternateScreen),
                (47 | 1047 | 1049, 'l') => self.reveal(Hidden::AlternateScreen),
                // A shell turns bracketed paste on at its prompt, and off for each command.
                (2004, _) => self.page.keep_screen(),
                _ => {}
            });
        }
        if !intermediates.is_empty() {
            return;
        }
        let (first, second) = (values.next().unwrap_or(0), values.next().unwrap_or(0));
        let count = first.max(1);
        let page = &mut self.page;
        match (action, first) {
            ('u', _) => self.restore_cursor(),
            _ if self.hidden.is_some() => {}
            ('s', _) => self.saved = Some(page.position()),
            ('A', _) => page.up(count),
            ('B', _) => page.down(count),
            ('C', _) => page.right(count),
            ('D', _) => page.left(count),
            ('E', _) => {
                page.down(count);
                page.go_to_column(0);
            }
            ('F', _) => {
                page.up(count);
                page.go_to_column(0);
            }
            ('G' | '`', _) => page.go_to_column(count - 1),
            ('H' | 'f', _) if self.saved.is_some() && !page.homed => {
                self.hidden = Some(Hidden::Excursion);
            }
            ('H' | 'f', _) if page.homed || count == 1 => {
                page.go_to(count - 1, second.max(1) - 1);
            }
            // The row cannot be placed, so only the column counts.
            ('H' | 'f', _) => page.go_to_column(second.max(1) - 1),
            ('J', 0) if page.is_at_top() => page.clear_screen(),
            ('J', 0) => page.erase_below(),
            ('J', 2) => page.clear_screen(),
            ('K', 0) => page.erase_to_end(),
            ('K', 1) => page.erase_to_cursor(),
            ('K', 2) => page.erase_line(),
            ('X', _) => page.blank(count),
            ('P', _) => page.shift(count, 0),
            ('@', _) => page.shift(0, count),
            _ => {}
        }
    }
}
