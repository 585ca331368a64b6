//! A tmux key that opens the inbox in a popup. It never takes a key that is bound.

use super::{Offer, code_in, folder_named_by, from_home};
use crate::receipt::Receipt;
use std::env;
use std::path::{Path, PathBuf};
use tmux::Server;

/// tmux itself binds none of these after its prefix.
const KEYS: [&str; 6] = ["a", "g", "u", "e", "A", "G"];
const POPUP: [&str; 6] = ["display-popup", "-E", "-w", "90%", "-h", "90%"];
/// A tmux server does not have the caller's `CLAUDE_CONFIG_DIR`. The argument is that folder's
/// `bin`, since tmux would cut off a `;` at its end.
const IN_OTHER_FOLDER: &str = r#"CLAUDE_CONFIG_DIR=${0%/bin} exec "$0/ct-inbox""#;
const DEEPEST_SOURCE: usize = 3;

pub struct TmuxKey {
    pub key: &'static str,
    pub offer: Offer,
    /// The popup's program. With two words or more, tmux starts it without a shell.
    program: Vec<String>,
}

impl TmuxKey {
    /// None if the user's files start the inbox already, no key is free, or tmux is stuck.
    pub fn find(root: &Path, server: &Server) -> Option<TmuxKey> {
        let home = env::home_dir()?;
        let bin = root.join("bin");
        let folder = bin.to_str().filter(|name| !name.contains(char::is_control))?;
        let files = config_files(&home);
        let all = files.iter().map(PathBuf::as_path).chain([Path::new("/etc/tmux.conf")]);
        let code = Vec::from_iter(all.flat_map(|file| with_sourced(file, &home, DEEPEST_SOURCE)));
        if code.iter().any(|line| opens_inbox(line)) {
            return None;
        }
        let bound = server.bindings().ok()?;
        let is_free = |key: &&str| {
            !code.iter().any(|line| claims(line, key))
                && bound.get(*key).is_none_or(|command| opens_inbox(command))
        };
        let key = KEYS.into_iter().find(is_free)?;

        let manager = root.join(crate::MANAGER);
        let (program, written) = if root == home.join(".claude") {
            (vec![manager.to_str()?, "inbox"], format!("{} inbox", quoted(&manager)))
        } else {
            let written = format!("sh -c '{IN_OTHER_FOLDER}' {}", quoted(&bin));
            (vec!["sh", "-c", IN_OTHER_FOLDER, folder], written)
        };
        // In the first file that tmux reads, so that the user's own bindings come after it.
        let file = files.iter().find(|file| file.symlink_metadata().is_ok()).unwrap_or(&files[0]);
        let line = format!("bind {key} {} {written}", POPUP.join(" "));
        let program = program.into_iter().map(str::to_owned).collect();
        Some(TmuxKey { key, offer: Offer { files: vec![file.clone()], line }, program })
    }

    /// A server that is running does not read its files again.
    pub fn bind_now(&self, server: &Server) -> anyhow::Result<()> {
        if server.bindings()?.contains_key(self.key) {
            return Ok(());
        }
        let program = self.program.iter().map(String::as_str);
        server.bind(self.key, &Vec::from_iter(POPUP.into_iter().chain(program)))
    }

    /// The keys that the installation in `root` added, and that still open the inbox in `server`.
    pub fn bound(root: &Path, server: &Server) -> Vec<&'static str> {
        let added = Receipt::load(root).ok().flatten().unwrap_or_default().dotfiles;
        let mut keys = Vec::from(KEYS);
        keys.retain(|key| added.iter().any(|it| it.line.starts_with(&format!("bind {key} "))));
        if !keys.is_empty() {
            let bound = server.bindings().unwrap_or_default();
            keys.retain(|key| bound.get(*key).is_some_and(|command| opens_inbox(command)));
        }
        keys
    }
}

/// In the order in which tmux reads them.
fn config_files(home: &Path) -> Vec<PathBuf> {
    let folders = folder_named_by("XDG_CONFIG_HOME").into_iter().chain([home.join(".config")]);
    let others = folders.map(|folder| folder.join("tmux/tmux.conf"));
    [home.join(".tmux.conf")].into_iter().chain(others).collect()
}

/// The files are only read: having tmux load them would start the user's plugins.
fn with_sourced(file: &Path, home: &Path, depth: usize) -> Vec<String> {
    let mut code = code_in(file);
    let sourcing = code.iter().filter(|line| depth > 0 && line.contains("source"));
    let path = |word: &str| {
        let mut starts = ["~/", "$HOME/", "${HOME}/"].into_iter();
        home.join(starts.find_map(|start| word.strip_prefix(start)).unwrap_or(word))
    };
    let sourced = Vec::from_iter(sourcing.flat_map(|line| words(line)).map(path));
    code.extend(sourced.iter().flat_map(|file| with_sourced(file, home, depth - 1)));
    code
}

fn opens_inbox(line: &str) -> bool {
    line.contains("ct-inbox") || line.contains("claude-term") && words(line).any(|it| it == "inbox")
}

/// Whether the line may bind or unbind `key`. A doubt only costs the next key its turn.
fn claims(line: &str, key: &str) -> bool {
    let has = |wanted: &str| words(line).any(|word| word == wanted);
    let starts = |verb: &str| words(line).any(|word| word.starts_with(verb));
    starts("bind") && has(key) || starts("unbind") && (has(key) || has("-a"))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', '"', '\'', ';', '\u{feff}']).filter(|word| !word.is_empty())
}

/// One word of a tmux.conf.
fn quoted(path: &Path) -> String {
    let rest = from_home(path);
    let start = if rest.is_relative() { "$HOME/" } else { "" };
    let text = rest.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
    format!("\"{start}{text}\"")
}
