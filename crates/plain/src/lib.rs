//! Terminal bytes to the text that a person would copy from the screen, but with tabs, trailing
//! spaces and long lines intact. No I/O.

mod escapes;
mod keys;
mod line;
mod mask;
mod page;
mod row;
mod transcript;

pub use mask::Masker;
pub use page::Size;
pub use transcript::{Transcript, render, whole_characters};
