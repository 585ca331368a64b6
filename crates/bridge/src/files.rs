//! The mod's source, and the files of each session's bridge.

use claude::mods::Usage;
use config::paths::UserState;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The mod's name in the plugin's `hooks` folder.
pub const MOD_FILE: &str = "register.js";
pub const MOD_SOURCE: &str = include_str!("../mod/register.js");

/// Whether the installer has put the mod in place. A policy or a flag may still keep it from loading.
pub fn is_installed(config: &Path) -> bool {
    config.join("skills/shared-terminals/hooks").join(MOD_FILE).exists()
}

pub fn socket(config: &Path, session_pid: u32) -> PathBuf {
    UserState::under(config).bridges().join(format!("{session_pid}.sock"))
}

pub fn summary_file(config: &Path, session_pid: u32) -> PathBuf {
    socket(config, session_pid).with_extension("json")
}

/// What a bridge keeps on file. Reading it wakes no process, so it suits a list of sessions.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// As of the last turn's end.
    pub usage: Usage,
    /// Whether the main agent's latest turn was cut short. The transcript does not always tell.
    pub was_interrupted: bool,
}

impl Summary {
    pub fn read(config: &Path, session_pid: u32) -> Option<Summary> {
        serde_json::from_slice(&std::fs::read(summary_file(config, session_pid)).ok()?).ok()
    }
}

pub fn last_usage(config: &Path, session_pid: u32) -> Option<Usage> {
    Summary::read(config, session_pid).map(|summary| summary.usage)
}
