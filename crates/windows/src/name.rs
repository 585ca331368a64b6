//! How a caller names a window: `NAME` or `NAME@project`.

use anyhow::{Result, ensure};
use std::fmt;

const LONGEST: usize = 64;
const HANDOFF: &str = "handoff";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(String);

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Target, Self::Err> {
        if text.is_empty() || text.contains(char::is_control) {
            return Err("a window's name is a word such as `build`");
        }
        Ok(Target(text.to_owned()))
    }
}

impl Target {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> &str {
        self.0.split_once('@').map_or(&self.0, |(name, _)| name)
    }

    pub fn project(&self) -> Option<&str> {
        self.0.split_once('@').map(|(_, project)| project)
    }

    /// The window in which handed-off commands meet the person.
    pub fn handoff() -> Target {
        Target(HANDOFF.to_owned())
    }

    pub fn is_handoff(&self) -> bool {
        self.name() == HANDOFF
    }

    /// A name that claude-term picks by itself, so that the agent cannot use another.
    pub fn is_reserved(&self) -> bool {
        [HANDOFF, "env", "activity"].contains(&self.name())
    }

    /// Only the person types there.
    pub fn require_not_handoff(&self) -> Result<()> {
        ensure!(
            !self.is_handoff(),
            "window {HANDOFF} is kept for the person to answer in; use another name, or `handoff-exec run`"
        );
        Ok(())
    }

    /// The person's windows may be called anything. Ours must be safe to print in advice.
    pub fn require_creatable(&self) -> Result<()> {
        let name = self.name();
        ensure!(
            name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                && name.chars().all(is_name_character)
                && name.chars().count() <= LONGEST,
            "cannot name a window {self}; use up to {LONGEST} letters, digits, `_`, `-` and `.`, \
             starting with a letter or digit"
        );
        Ok(())
    }
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || "_-.".contains(c)
}

/// As a word of a shell line, since messages advise commands.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.chars().all(|c| is_name_character(c) || c == '@') {
            return f.write_str(&self.0);
        }
        f.write_str(&base::quote::posix(&self.0))
    }
}
