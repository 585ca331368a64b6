//! What the settings will be for a Claude Code that is about to start.

use super::flags::{self, Flag};
use crate::sessions::entries;
use crate::settings::{self, MANAGED};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Where it starts, and where its own files are.
#[derive(Clone, Debug)]
pub struct Place {
    pub cwd: PathBuf,
    pub config: PathBuf,
    /// `.claude.json`, which holds trust and the user's MCP servers.
    pub state: PathBuf,
}

impl Place {
    /// `chosen` is the value of `CLAUDE_CONFIG_DIR`.
    pub fn new(cwd: PathBuf, home: Option<PathBuf>, chosen: Option<PathBuf>) -> Result<Place> {
        let base = chosen.clone().or(home);
        let base =
            cwd.join(base.context("no home folder is known; set HOME or CLAUDE_CONFIG_DIR")?);
        let config = if chosen.is_some() { base.clone() } else { base.join(".claude") };
        Ok(Place { cwd, config, state: base.join(".claude.json") })
    }
}

pub struct Setup<'a> {
    place: &'a Place,
    flags: &'a [Flag],
    /// Strongest first: the administrator's, the command line's, local, the project's, the user's.
    layers: [Value; 5],
}

impl<'a> Setup<'a> {
    pub fn read(place: &'a Place, flags: &'a [Flag]) -> Setup<'a> {
        let sources = flags::value(flags, "--setting-sources");
        let source = |name: &str, path: PathBuf| match sources {
            Some(sources) if !sources.contains(name) => Value::Null,
            _ => read(&path),
        };
        let given = flags::value(flags, "--settings").map_or(Value::Null, |value| {
            settings::read_given(&place.cwd, value).unwrap_or_default()
        });
        let layers = [
            read(&Path::new(MANAGED).join("managed-settings.json")),
            given,
            source("local", place.cwd.join(".claude/settings.local.json")),
            source("project", place.cwd.join(".claude/settings.json")),
            source("user", place.config.join("settings.json")),
        ];
        Setup { place, flags, layers }
    }

    /// What `--settings` holds; null if that is absent or cannot be read.
    pub fn given(&self) -> &Value {
        &self.layers[1]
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
        let chosen = self.layers.iter().enumerate().find_map(|(rank, layer)| {
            let mode = layer["permissions"]["defaultMode"].as_str()?;
            // Passed on as a flag, a folder's own wish would get the user's authority.
            let is_wide = matches!(mode, "auto" | "bypassPermissions");
            (!is_wide || !matches!(rank, 2 | 3)).then_some(mode)
        });
        match flags::value(self.flags, "--permission-mode").or(chosen) {
            None | Some("default") => "manual",
            Some(mode) => mode,
        }
    }

    /// What keeps a plugin's hooks from running, if anything.
    pub fn hooks_off(&self) -> Option<&'static str> {
        let disabled = self.layers.iter().find_map(|layer| layer["disableAllHooks"].as_bool());
        let flag = ["--bare", "--safe-mode"].into_iter().find(|flag| flags::has(self.flags, flag));
        flag.or((disabled == Some(true)).then_some("disableAllHooks"))
            .or((self.layers[0]["allowManagedHooksOnly"] == true)
                .then_some("allowManagedHooksOnly"))
    }

    /// Whether a PermissionRequest hook of the user's may have a say.
    pub fn has_permission_hook(&self) -> bool {
        let plugins: Vec<_> =
            self.plugins().map(|dir| read(&dir.join("hooks/hooks.json"))).collect();
        let groups =
            self.layers.iter().chain(&plugins).map(|all| &all["hooks"]["PermissionRequest"]);
        let mut hooks = groups.flat_map(items).flat_map(|group| items(&group["hooks"]));
        hooks.any(|hook| !hook["command"].as_str().is_some_and(|line| line.contains("ct-mirror")))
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
        let state = read(&self.place.state);
        let in_folder = |dir: &Path| {
            dir.join(".mcp.json").exists()
                || names_some(&state["projects"][&*dir.to_string_lossy()])
        };
        let in_plugin = |dir: PathBuf| {
            dir.join(".mcp.json").exists()
                || names_some(&read(&dir.join(".claude-plugin/plugin.json")))
        };
        names_some(&state)
            || has("--plugin-url")
            || flags::values(self.flags, "--plugin-dir").any(|path| path.ends_with(".zip"))
            || self.place.cwd.ancestors().any(in_folder)
            || self.plugins().any(in_plugin)
            || Path::new(MANAGED).join("managed-mcp.json").exists()
    }

    fn plugins(&self) -> impl Iterator<Item = PathBuf> {
        let named = flags::values(self.flags, "--plugin-dir").map(|dir| self.place.cwd.join(dir));
        let named = named.flat_map(|dir| entries(&dir).chain([dir]));
        let list = read(&self.place.config.join("plugins/installed_plugins.json"));
        let installs = list["plugins"].as_object().into_iter().flat_map(|all| all.values());
        let installed: Vec<PathBuf> = installs
            .flat_map(items)
            .filter_map(|one| Some(one["installPath"].as_str()?.into()))
            .collect();
        named.chain(installed).chain(entries(&self.place.config.join("skills")))
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn read(path: &Path) -> Value {
    settings::read(path).ok().flatten().unwrap_or_default()
}
