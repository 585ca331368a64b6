//! Follows growing files, such as Claude Code's transcripts: whole lines only, each once.
//!
//! [`Follower`] gives the lines of one path, through truncation and rotation, and never blocks.
//! [`Watcher`] sleeps until there may be more. [`Cursor`] keeps [`Position`]s between runs, and
//! [`Lines`] splits any other stream.
//!
//! ```ignore
//! let (mut file, mut watcher) = (Follower::open(path, Start::Beginning)?, Watcher::default());
//! loop {
//!     while let Some(line) = file.next_line()? {
//!         line.write_to(out)?;
//!     }
//!     watcher.watch(path);
//!     watcher.wait(&mut [], None)?;
//! }
//! ```

mod cursor;
mod follower;
mod lines;
mod rotated;
mod source;
mod stop;
mod watcher;

pub use cursor::Cursor;
pub use follower::{Follower, Start, allow_many_files};
pub use lines::{Line, Lines};
pub use source::Position;
pub use stop::Stop;
pub use watcher::Watcher;
