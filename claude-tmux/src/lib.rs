//! `claude -p`'s interface on an interactive Claude Code in tmux, which a person can watch, answer
//! and take over.
//!
//! ```no_run
//! use claude_tmux::{Event, Options, Request, Runner};
//!
//! let runner = Runner::new(Options { cwd: Some("/src/app".into()), ..Options::default() })?;
//! let outcome = runner.run(Request::default(), "What does main.rs do?", |event| {
//!     if let Event::Message(message) = event {
//!         eprintln!("{}: {}", message.kind(), message.text());
//!     }
//! })?;
//! assert!(!outcome.is_error());
//! eprintln!("{} ({} tokens)", outcome.text, outcome.tokens.output_tokens);
//! # Ok::<(), claude_tmux::Error>(())
//! ```
//!
//! A [`Runner`] may be shared between threads, each with runs of its own. [`Runner::begin`] gives
//! a [`Run`] for several prompts, or for a [`Canceller`]. Dropping a run ends its session, and so
//! does this process's death.
//!
//! It needs `tmux`, `claude` and the `claude-tmux` program, which keeps the session inside tmux.
#![deny(missing_docs)]

mod cli;
mod delivery;
mod disk;
mod error;
mod following;
mod helper;
mod limits;
mod live;
mod options;
mod plan;
mod prompt;
mod reader;
mod run;
mod runner;
mod schema;
mod stall;
mod target;

pub use claude::interactive::flags::Flag;
pub use claude::print::{Cost, Denial, Ending, Message, Outcome};
pub use claude::transcript::Tokens;
#[doc(hidden)]
pub use cli::words;
pub use cli::{HELP, main};
pub use error::{Error, ErrorKind};
pub use options::{Detail, Event, Log, Options, Request};
pub use run::Run;
pub use runner::{Canceller, Runner};
#[doc(hidden)]
pub use schema::Schema;
