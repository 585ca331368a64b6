//! The mod's source, and the files of each session's bridge.

use claude::mods::Usage;
use config::paths::UserState;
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

pub fn usage_file(config: &Path, session_pid: u32) -> PathBuf {
    socket(config, session_pid).with_extension("json")
}

/// What a session had used at the end of its last turn. It wakes no process, so it suits a list.
pub fn last_usage(config: &Path, session_pid: u32) -> Option<Usage> {
    serde_json::from_slice(&std::fs::read(usage_file(config, session_pid)).ok()?).ok()
}
