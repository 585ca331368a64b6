//! The settings, plugins and hooks that one launch of Claude Code is under.

use super::sources::{self, Scope, Source, read_or_null};
use crate::interactive::flags::{self, Flag};
use crate::sessions::entries;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub(crate) struct InForce {
    /// Strongest first.
    layers: Vec<(Scope, Value)>,
    flags: Vec<Flag>,
    config: PathBuf,
    cwd: PathBuf,
}

impl InForce {
    pub fn read(config: &Path, cwd: &Path, flags: Vec<Flag>) -> InForce {
        let given =
            flags::value(&flags, "--settings").map(|value| Source::given(cwd, "--settings", value));
        let layers = sources::all(Some(config), cwd, Vec::from_iter(given)).into_iter().rev();
        let layers = layers.filter(|source| is_loaded(source.scope, &flags));
        let layers = layers.filter_map(|source| Some((source.scope, source.json.ok()?))).collect();
        InForce { layers, flags, config: config.to_owned(), cwd: cwd.to_owned() }
    }

    /// Strongest first.
    pub fn layers(&self) -> impl Iterator<Item = (Scope, &Value)> {
        self.layers.iter().map(|(scope, json)| (*scope, json))
    }

    /// The layers of some scopes, strongest first.
    pub fn within(&self, scopes: &[Scope]) -> impl Iterator<Item = &Value> {
        self.layers().filter(|(scope, _)| scopes.contains(scope)).map(|(_, json)| json)
    }

    /// What keeps the user's hooks and plugins' hooks from running, if anything.
    pub fn hooks_off(&self) -> Option<&'static str> {
        let flag = ["--bare", "--safe-mode"].into_iter().find(|flag| flags::has(&self.flags, flag));
        let disabled = self.layers().find_map(|(_, json)| json["disableAllHooks"].as_bool());
        let managed_only =
            self.within(&[Scope::Managed]).find_map(|json| json["allowManagedHooksOnly"].as_bool());
        flag.or((disabled == Some(true)).then_some("disableAllHooks"))
            .or((managed_only == Some(true)).then_some("allowManagedHooksOnly"))
    }

    /// The command of each PermissionRequest hook; empty for a hook of another type.
    pub fn permission_hooks(&self) -> Vec<String> {
        let plugins: Vec<_> =
            self.plugins().map(|dir| read_or_null(&dir.join("hooks/hooks.json"))).collect();
        let all = self.layers().map(|(_, json)| json).chain(&plugins);
        let groups = all.flat_map(|json| items(&json["hooks"]["PermissionRequest"]));
        let hooks = groups.flat_map(|group| items(&group["hooks"]));
        hooks.map(|hook| hook["command"].as_str().unwrap_or_default().to_owned()).collect()
    }

    /// The folders that may be plugins.
    pub fn plugins(&self) -> impl Iterator<Item = PathBuf> {
        let named = flags::values(&self.flags, "--plugin-dir").map(|dir| self.cwd.join(dir));
        let named = named.flat_map(|dir| entries(&dir).chain([dir]));
        let list = read_or_null(&self.config.join("plugins/installed_plugins.json"));
        let installs = list["plugins"].as_object().into_iter().flat_map(|all| all.values());
        let installed: Vec<PathBuf> = installs
            .flat_map(items)
            .filter_map(|one| Some(one["installPath"].as_str()?.into()))
            .collect();
        let skills = entries(&self.config.join("skills"));
        named.chain(installed).chain(skills.filter(|_| is_loaded(Scope::User, &self.flags)))
    }
}

fn is_loaded(scope: Scope, flags: &[Flag]) -> bool {
    let name = match scope {
        Scope::Managed | Scope::Given => return true,
        Scope::Doubtful => return false,
        Scope::User => "user",
        Scope::Project => "project",
        Scope::Local => "local",
    };
    let chosen = flags::value(flags, "--setting-sources");
    !flags::has(flags, "--restricted")
        && chosen.is_none_or(|names| names.split(',').any(|one| one.trim() == name))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
