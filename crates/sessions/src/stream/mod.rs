//! A session as events. [`Mapper`] is the pure core; [`Feed`] gives it a live session's files.

mod bookmark;
mod deltas;
mod event;
mod feed;
mod mapper;
mod rulings;
mod seen;
mod status;
mod transcripts;
mod usage;

pub use bookmark::{Bookmark, BookmarkChange};
pub use event::{About, Ending, Event, Kind, Sink, Stamp, VERSION, now};
pub use feed::{Begin, Feed, OnChange, Pumped};
pub use mapper::Mapper;
pub use transcripts::{Read, Transcripts};
