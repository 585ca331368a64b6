//! What the user has chosen, and where things are kept.
//!
//! [`Config`] is `claude-term/config.toml` in Claude Code's config folder. [`switch`] is
//! `claude-term off` and `on`. [`availability`] says whether a call may go to a window. [`paths`]
//! spells every path that claude-term keeps state in.

pub mod availability;
pub mod paths;
pub mod switch;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroU32;
use std::path::PathBuf;

pub use toml::Spanned;

/// An unknown table or key is an error: a misspelt `deny` must not go unnoticed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub gate: Gate,
    pub journal: Journal,
    pub notify: Notify,
}

/// The record of commands. The oldest records go first when either limit is passed.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Journal {
    pub enabled: bool,
    pub max_size_mb: NonZeroU32,
    pub max_days: NonZeroU32,
}

impl Default for Journal {
    fn default() -> Journal {
        let (max_size_mb, max_days) = const { (limit(100), limit(30)) };
        Journal { enabled: true, max_size_mb, max_days }
    }
}

const fn limit(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("a default limit is above 0")
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    pub allow: Vec<Spanned<String>>,
    pub deny: Vec<Spanned<String>>,
    pub off: Vec<Spanned<String>>,
}

/// How the person is told that something waits for them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    /// When the desktop is told of a wait.
    pub start: When,
    /// When it is told that a command that waited, or a turn, has ended.
    pub finish: When,
    /// The user's own program and its arguments, which gets each item on stdin.
    pub command: Option<Spanned<String>>,
    /// That program may be told the command or question itself.
    pub details: bool,
    /// How many seconds an item must have been open.
    pub grace: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// While nobody is attached.
    #[default]
    Away,
    Always,
    Never,
}

#[derive(Debug, Default)]
pub struct Config {
    pub settings: Settings,
    pub path: PathBuf,
    text: String,
}

impl Config {
    /// Reads the file. Without one, every setting has its default.
    pub fn load() -> Result<Config> {
        Config::read(paths::UserState::from_env()?.config_file())
    }

    /// As [`Config::load`], for another config folder's file.
    pub fn read(path: PathBuf) -> Result<Config> {
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            // A link whose target has gone may have held deny patterns.
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                return Ok(Config { path, ..Config::default() });
            }
            Err(error) => bail!("cannot read {}: {error}; fix or remove it", path.display()),
        };
        let mut config = Config { settings: Settings::default(), path, text };
        config.settings = toml::from_str(&config.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let hint = lookalike_at(&config.text, offset).map(|found| {
                format!(" (U+{:04X} there is not a plain space or quote)", u32::from(found))
            });
            config.error_at(offset, error.message().to_owned() + &hint.unwrap_or_default())
        })?;
        Ok(config)
    }

    /// An error that names the line of a value.
    pub fn reject<T>(&self, value: &Spanned<T>, cause: impl Display) -> anyhow::Error {
        self.error_at(value.span().start, cause)
    }

    fn error_at(&self, offset: usize, cause: impl Display) -> anyhow::Error {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        anyhow!("{}, line {line}: {cause}; correct that line", self.path.display())
    }
}

/// Text that is pasted from a page has spaces and quotes that look right, and that TOML rejects.
fn lookalike_at(text: &str, offset: usize) -> Option<char> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
    let is_lookalike = |c: &char| !c.is_ascii() && c.is_whitespace() || "‘’“”\u{200b}".contains(*c);
    text[start..].lines().next()?.chars().find(is_lookalike)
}
