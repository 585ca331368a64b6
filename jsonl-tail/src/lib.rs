//! Follows JSON Lines files: whole lines only, each once.
//!
//! [`Follower`] gives the lines of one path and never blocks. [`Watcher`] sleeps until there may
//! be more. [`Cursor`] keeps [`Position`]s between runs, and [`Lines`] splits any other stream.

mod aliases;
mod command;
mod cursor;
mod follower;
mod lines;
mod places;
mod rotated;
mod source;
mod stop;
mod watcher;

pub use command::{Args, run};
pub use cursor::Cursor;
pub use follower::{Follower, Start, allow_many_files};
pub use lines::{Line, Lines};
pub use source::Position;
pub use stop::Stop;
pub use watcher::Watcher;
