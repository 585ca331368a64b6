//! A session as events. [`Mapper`] is the pure core; [`Feed`] gives it a live session's files.

mod deltas;
mod event;
mod feed;
mod mapper;
mod place;
mod rulings;
mod seen;
mod status;
mod transcripts;
mod usage;

pub use event::{About, Ending, Event, Kind, Sink, Stamp, VERSION, now};
pub use feed::{Begin, Feed, OnStep, Pumped};
pub use mapper::Mapper;
pub use place::{Place, Step};
pub use transcripts::{Read, Transcripts};
