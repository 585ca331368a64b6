//! What the settings will be for a Claude Code that is about to start.

use super::flags::{self, Flag};
use crate::settings::{InForce, MANAGED, Scope, read_or_null};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Where it starts, and where its own files are.
#[derive(Clone, Debug)]
pub struct Folders {
    pub cwd: PathBuf,
    pub config: PathBuf,
    /// `.claude.json`, which holds trust and the user's MCP servers.
    pub state: PathBuf,
}

impl Folders {
    /// `chosen` is the value of `CLAUDE_CONFIG_DIR`.
    pub fn new(cwd: PathBuf, home: Option<PathBuf>, chosen: Option<PathBuf>) -> Result<Folders> {
        let base = chosen.clone().or(home);
        let base =
            cwd.join(base.context("no home folder is known; set HOME or CLAUDE_CONFIG_DIR")?);
        let config = if chosen.is_some() { base.clone() } else { base.join(".claude") };
        Ok(Folders { cwd, config, state: base.join(".claude.json") })
    }
}

pub struct Setup<'a> {
    folders: &'a Folders,
    flags: &'a [Flag],
    settings: InForce,
}

impl<'a> Setup<'a> {
    pub fn read(folders: &'a Folders, flags: &'a [Flag]) -> Setup<'a> {
        Setup {
            folders,
            flags,
            settings: InForce::read(&folders.config, &folders.cwd, flags.to_vec()),
        }
    }

    /// What `--settings` holds; null if that is absent or cannot be read.
    pub fn given(&self) -> &Value {
        self.settings.within(&[Scope::Given]).next().unwrap_or(&Value::Null)
    }

    /// Whether that names paths relative to its own file, so that a copy elsewhere would differ.
    pub fn given_is_anchored(&self) -> bool {
        let rules = self.given()["permissions"].to_string().replace("(//", "");
        rules.contains("(/") || !self.given()["sandbox"]["filesystem"].is_null()
    }

    /// The permission mode that `claude -p` would be in. Left alone, the terminal chooses auto.
    pub fn print_mode(&self) -> &str {
        if flags::has(self.flags, "--dangerously-skip-permissions") {
            return "bypassPermissions";
        }
        let chosen = self.settings.layers().find_map(|(scope, layer)| {
            let mode = layer["permissions"]["defaultMode"].as_str()?;
            // Passed on as a flag, a folder's own wish would get the user's authority.
            let is_wide = matches!(mode, "auto" | "bypassPermissions");
            (!is_wide || !matches!(scope, Scope::Local | Scope::Project)).then_some(mode)
        });
        match flags::value(self.flags, "--permission-mode").or(chosen) {
            None | Some("default") => "manual",
            Some(mode) => mode,
        }
    }

    /// What keeps a plugin's hooks from running, if anything.
    pub fn hooks_off(&self) -> Option<&'static str> {
        self.settings.hooks_off()
    }

    /// Whether the plugins in the config folder, and so our mod, may load.
    pub fn loads_users_plugins(&self) -> bool {
        let own = self.folders.config.join("skills");
        self.hooks_off().is_none() && self.settings.plugins().any(|dir| dir.starts_with(&own))
    }

    /// Whether a PermissionRequest hook of the user's may have a say.
    pub fn has_permission_hook(&self) -> bool {
        self.settings
            .permission_hooks()
            .iter()
            .any(|command| !["ct-mirror", "ct-inbox"].iter().any(|ours| command.contains(ours)))
    }

    /// Whether it may start MCP servers. In doubt, yes.
    pub fn has_mcp_servers(&self) -> bool {
        let has = |name| flags::has(self.flags, name);
        if has("--safe-mode") || has("--mcp-config") || has("--strict-mcp-config") || has("--bare")
        {
            return has("--mcp-config") && !has("--safe-mode");
        }
        let names_some = |json: &Value| match &json["mcpServers"] {
            Value::Object(servers) => !servers.is_empty(),
            other => !other.is_null(),
        };
        let state = read_or_null(&self.folders.state);
        let in_folder = |dir: &Path| {
            dir.join(".mcp.json").exists()
                || names_some(&state["projects"][&*dir.to_string_lossy()])
        };
        let in_plugin = |dir: PathBuf| {
            dir.join(".mcp.json").exists()
                || names_some(&read_or_null(&dir.join(".claude-plugin/plugin.json")))
        };
        names_some(&state)
            || has("--plugin-url")
            || flags::values(self.flags, "--plugin-dir").any(|path| path.ends_with(".zip"))
            || self.folders.cwd.ancestors().any(in_folder)
            || self.settings.plugins().any(in_plugin)
            || Path::new(MANAGED).join("managed-mcp.json").exists()
    }
}
