//! What is installed: the binaries, a plugin with the skill, the hooks and the mod, and the rule.

use crate::disk;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Claude Code loads this folder as a plugin, and names the skill after it.
const PLUGIN: &str = "skills/shared-terminals";
pub const PLUGIN_NAME: &str = "claude-term";
/// It is written last.
pub const RULE: &str = "rules/claude-term.md";
const WEEK_IN_SECONDS: u32 = 7 * 24 * 3600;

pub struct Bundle {
    /// The folder that holds the binaries to copy.
    pub source: PathBuf,
    pub binaries: Vec<&'static str>,
    /// The tools that the skill describes.
    pub tools: Vec<clap::Command>,
}

pub enum Part {
    Binary(PathBuf),
    /// A link to this binary, which puts it on the `PATH` of Bash calls.
    Link(PathBuf),
    Text(String),
}

/// How an installed part stands.
pub enum State {
    Current,
    Missing,
    /// There, but not what this release installs.
    Other(Vec<u8>),
}

impl Bundle {
    pub fn paths(&self, with_mod: bool) -> Vec<PathBuf> {
        self.programs().into_iter().chain(self.guidance(with_mod)).map(|(path, _)| path).collect()
    }

    /// What must be in place before the settings name it.
    pub fn programs(&self) -> Vec<(PathBuf, Part)> {
        let installed = |name: &str| Path::new("bin").join(name);
        let names = || self.binaries.iter();
        let copies = names().map(|name| (installed(name), Part::Binary(self.source.join(name))));
        let links = names()
            .map(|name| (Path::new(PLUGIN).join(installed(name)), Part::Link(installed(name))));
        let manifest = json!({
            "name": PLUGIN_NAME,
            "description": "Shared terminals: watch, answer and take over what the agent runs",
        });
        let manifest = (Path::new(PLUGIN).join(".claude-plugin/plugin.json"), as_text(&manifest));
        copies.chain(links).chain([manifest]).collect()
    }

    /// What sends the agent to windows, and so must wait for the settings.
    pub fn guidance(&self, with_mod: bool) -> Vec<(PathBuf, Part)> {
        let folder = Path::new(PLUGIN).join("hooks");
        let module = || (folder.join(bridge::MOD_FILE), Part::Text(bridge::MOD_SOURCE.to_owned()));
        let rest = [
            (folder.join("hooks.json"), as_text(&hooks(with_mod))),
            (Path::new(PLUGIN).join("SKILL.md"), Part::Text(crate::skill::skill(&self.tools))),
            (RULE.into(), Part::Text(crate::skill::rule(&self.tools))),
        ];
        with_mod.then(module).into_iter().chain(rest).collect()
    }
}

/// What Claude Code may write beside a mod, for an editor.
pub fn generated() -> [PathBuf; 2] {
    [".claude-plugin/types", "tsconfig.json"].map(|name| Path::new(PLUGIN).join(name))
}

fn as_text(json: &Value) -> Part {
    Part::Text(format!("{json:#}\n"))
}

/// With `args`, even none, a hook starts with no shell and no prefix.
fn hooks(with_mod: bool) -> Value {
    let hook = |tool: &str, args: &[&str]| {
        let command = format!("${{CLAUDE_PLUGIN_ROOT}}/bin/{tool}");
        json!({"type": "command", "command": command, "args": args})
    };
    let mut request = hook("ct-mirror", &["hook"]);
    // It lasts as long as the permission dialog does.
    request["timeout"] = WEEK_IN_SECONDS.into();
    let mut all = json!({"hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [hook("handoff-gate", &[])]},
            // The gate brings the news too, which spares a Bash call a second hook.
            {"matcher": "^(?!Bash$)", "hooks": [hook("ct-use", &["--news"])]},
        ],
        "UserPromptSubmit": [{"hooks": [hook("ct-use", &["--news"])]}],
        "SessionStart": [{"hooks": [hook("ct-use", &["--session-start"])]}],
        "PermissionRequest": [{"hooks": [request, hook("ct-inbox", &["hook"])]}],
        "Notification": [{"hooks": [hook("ct-inbox", &["hook"])]}],
        "Stop": [{"hooks": [hook("ct-inbox", &["hook"])]}],
    }});
    if with_mod {
        all["modules"] = json!([format!("./{}", bridge::MOD_FILE)]);
    }
    all
}

impl Part {
    /// What the file is to hold; nothing for a link.
    pub fn bytes(&self) -> Result<Option<Vec<u8>>> {
        match self {
            Part::Binary(source) => disk::read(source)?.map(Some).with_context(|| {
                format!(
                    "{} is missing; install from a folder that has all the binaries, or with \
                     `cargo xtask install`",
                    source.display()
                )
            }),
            Part::Link(_) => Ok(None),
            Part::Text(text) => Ok(Some(text.clone().into_bytes())),
        }
    }

    /// Whether `file` is its own source, as when the installed `claude-term` runs. Only the receipt
    /// can then tell whether it was edited.
    pub fn is_itself(&self, file: &Path) -> bool {
        matches!(self, Part::Binary(source) if source.canonicalize().ok() == file.canonicalize().ok())
    }

    /// `wanted` is what [`Part::bytes`] gave, so that no binary is read twice.
    pub fn state(&self, root: &Path, path: &Path, wanted: Option<&[u8]>) -> Result<State> {
        let file = root.join(path);
        if let (Part::Link(binary), true) = (self, file.is_symlink()) {
            let leads_to = file.canonicalize().ok();
            let is_right = leads_to.is_some() && leads_to == root.join(binary).canonicalize().ok();
            return Ok(if is_right { State::Current } else { State::Missing });
        }
        let Some(found) = disk::read(&file)? else { return Ok(State::Missing) };
        Ok(if wanted == Some(&found) { State::Current } else { State::Other(found) })
    }
}
