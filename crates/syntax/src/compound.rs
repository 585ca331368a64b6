//! Commands joined by operators, as they were written.

use std::ops::Range;

/// Two or more commands joined by `|`, `&&`, `||`, `;`, `&` or newlines. A group, loop or branch is
/// one member here, and what it holds is a compound of its own.
#[derive(Debug)]
pub struct Compound {
    text: String,
    members: Vec<Range<usize>>,
}

impl Compound {
    pub(crate) fn new(script: &str, members: &[Range<usize>]) -> Option<Compound> {
        let [first, .., last] = members else { return None };
        let shifted = |member: &Range<usize>| member.start - first.start..member.end - first.start;
        let members = members.iter().map(shifted).collect();
        Some(Compound { text: script[first.start..last.end].to_owned(), members })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where each member lies in `text`.
    pub fn members(&self) -> &[Range<usize>] {
        &self.members
    }

    /// The text of each run of two or more neighbours, which includes every pipeline, list and
    /// sub-list. Their number is the square of the members'.
    pub fn runs(&self) -> impl Iterator<Item = &str> {
        self.members.iter().enumerate().flat_map(move |(index, first)| {
            self.members[index + 1..].iter().map(move |last| &self.text[first.start..last.end])
        })
    }
}
