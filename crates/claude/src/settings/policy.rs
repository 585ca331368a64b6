//! What in the settings keeps a plugin in `skills/`, its hooks, its mod or the user's allow rules
//! from working, and whether the sandbox can start. It only reports.

use super::sources::{self, Scope};
use serde_json::Value;
use std::path::Path;

/// The marketplace of the plugins in the config folder's `skills/`.
const SKILLS_DIR: &str = "skills-dir";
/// Claude Code's built-in guard, whose options say which mods may load.
const MOD_GUARD: &str = "cc-plugin-sec-default@builtin";

pub struct Policy {
    /// Strongest first.
    layers: Vec<(Scope, String, Value)>,
}

/// A setting that is in the way.
#[derive(Clone, Debug)]
pub struct Block {
    pub setting: &'static str,
    /// The file that has it.
    pub source: String,
    /// Only an administrator can change it.
    pub is_managed: bool,
}

impl Policy {
    /// The settings of a session started in `project`. Those that cannot be read are left out.
    pub fn read(config: Option<&Path>, project: &Path) -> Policy {
        let all = sources::all(config, project, Vec::new()).into_iter().rev();
        let loaded = all.filter(|source| source.scope != Scope::Doubtful);
        let layers =
            loaded.filter_map(|source| Some((source.scope, source.name, source.json.ok()?)));
        Policy { layers: layers.collect() }
    }

    /// Adds what a device's management sets. Reading that starts a program, so it is slow.
    pub fn with_device_policies(mut self) -> Policy {
        let policies = super::device_policies().into_iter();
        let readable = policies.filter_map(|(name, json)| Some((Scope::Managed, name, json.ok()?)));
        self.layers.splice(..0, readable);
        self
    }

    /// A program that gives Claude Code more policies, which nobody else can read.
    pub fn helper(&self) -> Option<Block> {
        self.managed("policyHelper", |helper| !helper.is_null())
    }

    /// What keeps the plugin called `name` from loading.
    pub fn plugin_blocks(&self, name: &str) -> Vec<Block> {
        let id = format!("{name}@{SKILLS_DIR}");
        let lists_skills = |list: &Value| items(list).iter().any(|it| it["source"] == SKILLS_DIR);
        let locks_us_out = |locked: &Value| {
            *locked == true || items(locked).iter().any(|kind| kind == "skills" || kind == "hooks")
        };
        let blocks = [
            self.strongest("enabledPlugins", |json| {
                json["enabledPlugins"][&id].as_bool().map(|on| !on)
            }),
            self.managed("strictKnownMarketplaces", |list| list.is_array() && !lists_skills(list)),
            self.managed("blockedMarketplaces", lists_skills),
            self.managed("strictPluginOnlyCustomization", locks_us_out),
        ];
        blocks.into_iter().flatten().collect()
    }

    /// What keeps a loaded plugin's hooks from running, and its mod with them.
    pub fn hook_blocks(&self) -> Vec<Block> {
        let blocks = [
            self.strongest("disableAllHooks", |json| json["disableAllHooks"].as_bool()),
            self.managed("allowManagedHooksOnly", |only| *only == true),
        ];
        blocks.into_iter().flatten().collect()
    }

    pub fn mod_block(&self) -> Option<Block> {
        let setting = "allowManagedModsOnly";
        let is_set = |json: &Value| json["pluginConfigs"][MOD_GUARD]["options"][setting].as_bool();
        self.strongest_of(|scope| scope == Scope::Managed, setting, is_set)
    }

    /// What makes Claude Code ignore `rules` among the user's allow rules.
    pub fn allow_rule_block(&self, rules: &[&str]) -> Option<Block> {
        let allowed = self.managed_layers().flat_map(|json| items(&json["permissions"]["allow"]));
        let is_allowed = |rule: &&str| allowed.clone().any(|it| it == rule);
        let block = self.managed("allowManagedPermissionRulesOnly", |only| *only == true);
        block.filter(|_| !rules.iter().all(is_allowed))
    }

    /// A program that the sandbox needs and this machine lacks. Claude Code then runs every command
    /// with no sandbox, whatever `sandbox.enabled` says.
    pub fn missing_sandbox_program(&self) -> Option<&'static str> {
        let is_missing = |(program, setting): &(&str, &str)| {
            // A path in any layer counts: in doubt there is a sandbox.
            let is_named =
                self.layers.iter().any(|(_, _, json)| json["sandbox"][setting].is_string());
            !is_named && base::program::find(program).is_none()
        };
        let needed = [("bwrap", "bwrapPath"), ("socat", "socatPath")].into_iter();
        needed.filter(|_| cfg!(target_os = "linux")).find(is_missing).map(|(program, _)| program)
    }

    fn managed_layers(&self) -> impl Iterator<Item = &Value> + Clone {
        self.layers.iter().filter(|(scope, ..)| *scope == Scope::Managed).map(|(.., json)| json)
    }

    /// For a setting that counts only in managed settings.
    fn managed(&self, setting: &'static str, blocks: impl Fn(&Value) -> bool) -> Option<Block> {
        self.strongest_of(
            |scope| scope == Scope::Managed,
            setting,
            |json| json.get(setting).map(&blocks),
        )
    }

    fn strongest(
        &self,
        setting: &'static str,
        blocks: impl Fn(&Value) -> Option<bool>,
    ) -> Option<Block> {
        self.strongest_of(|_| true, setting, blocks)
    }

    /// The first layer of which `blocks` has an opinion decides.
    fn strongest_of(
        &self,
        counts: impl Fn(Scope) -> bool,
        setting: &'static str,
        blocks: impl Fn(&Value) -> Option<bool>,
    ) -> Option<Block> {
        let mut layers = self.layers.iter().filter(|(scope, ..)| counts(*scope));
        let (scope, source, json) = layers.find(|(.., json)| blocks(json).is_some())?;
        let is_managed = *scope == Scope::Managed;
        blocks(json)?.then(|| Block { setting, source: source.clone(), is_managed })
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
