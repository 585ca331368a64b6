//! The limits that a text shares with every script nested in it, and what reading them has found.

use crate::compound::Compound;
use std::fmt;
use std::time::{Duration, Instant};

pub const MAX_BYTES: usize = 3 << 19;
const MAX_DEPTH: usize = 100;
/// The other limits bound our own work. This one also bounds what a caller does for each call.
const DEADLINE: Duration = Duration::from_secs(2);

/// Why nothing can be said about a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Malformed,
    TooLarge,
    TooDeep,
    TooSlow,
}

pub type Result<T, E = Unreadable> = std::result::Result<T, E>;

/// How much of a well-formed text was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// A script within it, such as a `-c` string, is malformed. The shell would run the rest.
    Partial,
}

pub struct Reader {
    deadline: Instant,
    depth_left: usize,
    /// Nested scripts are read again at each level, and `printf` multiplies text.
    bytes_left: usize,
    branches: usize,
    pub coverage: Coverage,
    /// Assignments that stand alone, and loops' names.
    pub assigned: Vec<String>,
    pub defines_function: bool,
    /// Collected only when asked for.
    pub compounds: Option<Vec<Compound>>,
}

impl Reader {
    pub fn new() -> Reader {
        Reader {
            deadline: Instant::now() + DEADLINE,
            depth_left: MAX_DEPTH,
            bytes_left: 8 * MAX_BYTES,
            branches: 0,
            coverage: Coverage::Whole,
            assigned: Vec::new(),
            defines_function: false,
            compounds: None,
        }
    }

    /// For words alone. With no depth to spend, a substitution fails before it is parsed.
    pub fn shallow() -> Reader {
        Reader { depth_left: 0, ..Reader::new() }
    }

    /// For text that the shell reads only when it gets there, so that a mistake spoils no more.
    pub fn tolerate<T: Default>(&mut self, result: Result<T>) -> Result<T> {
        if let Err(Unreadable::Malformed) = result {
            self.coverage = Coverage::Partial;
            return Ok(T::default());
        }
        result
    }

    /// Counts text as read.
    pub fn spend(&mut self, text: &str) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(text.len()).ok_or(Unreadable::TooLarge)?;
        Ok(())
    }

    /// A number that no other branch of any of the scripts has.
    pub fn new_branch(&mut self) -> usize {
        self.branches += 1;
        self.branches
    }
}

/// Whatever recurses counts its depth in the one reader.
pub trait Nesting: Sized {
    fn reader(&mut self) -> &mut Reader;

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let reader = self.reader();
        if Instant::now() > reader.deadline {
            return Err(Unreadable::TooSlow);
        }
        reader.depth_left = reader.depth_left.checked_sub(1).ok_or(Unreadable::TooDeep)?;
        let result = read(self);
        self.reader().depth_left += 1;
        result
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Unreadable::Malformed => "the command is not valid shell syntax",
            Unreadable::TooLarge => "the command is too large to read",
            Unreadable::TooDeep => "the command is nested too deeply to read",
            Unreadable::TooSlow => "the command takes too long to read",
        })
    }
}

impl std::error::Error for Unreadable {}
