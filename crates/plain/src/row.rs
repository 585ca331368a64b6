//! A line of a page, and whether its reader has had it.

use crate::line::Line;

#[derive(Debug, Default)]
pub struct Row {
    pub line: Line,
    delivery: Delivery,
}

#[derive(Debug, Default, PartialEq)]
enum Delivery {
    #[default]
    Held,
    /// Complete at the last [`Row::age`].
    Aged,
    Sent,
    /// Sent with this text, and visited by the cursor since.
    Revisited(String),
}

impl Row {
    pub fn is_news(&self) -> bool {
        match &self.delivery {
            Delivery::Held | Delivery::Aged => true,
            Delivery::Sent => false,
            Delivery::Revisited(sent) => sent != self.line.text(),
        }
    }

    pub fn deliver(&mut self, out: &mut String) {
        if self.is_news() {
            out.push_str(self.line.text());
            out.push('\n');
        }
        self.delivery = Delivery::Sent;
    }

    /// Delivers it at the second call.
    pub fn age(&mut self, out: &mut String) {
        match self.delivery {
            Delivery::Held => self.delivery = Delivery::Aged,
            _ => self.deliver(out),
        }
    }

    /// The cursor has come to it.
    pub fn visit(&mut self) {
        if self.delivery == Delivery::Sent {
            self.delivery = Delivery::Revisited(self.line.text().to_owned());
        }
    }

    /// A new row in this one's memory.
    pub fn emptied(mut self) -> Row {
        self.line.clear();
        Row { line: self.line, delivery: Delivery::Held }
    }
}
