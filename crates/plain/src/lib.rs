//! Terminal bytes to the text that a person would copy from the screen, but with tabs, trailing
//! spaces and long lines intact. No I/O.
//!
//! ```text
//! "10%\r\x1b[32m100%\x1b[m\r\n"    →    "100%\n"
//! ```
//!
//! [`Transcript`] takes the bytes. `framing` finds where each escape sequence ends, `escapes` says
//! what it does, and `page` holds the lines that the cursor can still reach. A line is delivered
//! once it is out of reach, or when the caller stops waiting for it to be redrawn.
//!
//! [`Masker`] hides `credentials` and private `keys` in such text.

mod credentials;
mod escapes;
mod framing;
mod keys;
mod line;
mod mask;
mod page;
mod row;
mod transcript;

pub use mask::Masker;
pub use page::Size;
pub use transcript::{Transcript, render, whole_characters};
