//! The settings of a running session that decide whether it can be answered from outside.

use crate::sessions::{Session, entries};
use crate::settings::{self, MANAGED, flag_values, read_given};
use serde_json::Value;
use std::path::Path;

const INBOUND: &str = "crossSessionInbound";

pub struct SessionSettings {
    arguments: Vec<String>,
    /// The administrator's, the command line's and the user's: the first that speaks decides.
    trusted: [Value; 3],
    /// The project's, local before shared.
    project: [Value; 2],
    plugins: Vec<Value>,
}

impl SessionSettings {
    pub fn of(session: &Session) -> SessionSettings {
        let arguments = session.process.arguments();
        let values =
            |flag| flag_values(&arguments, flag).filter_map(|words| words.first().copied());
        let given = values("--settings")
            .last()
            .and_then(|value| read_given(&session.cwd, value).ok())
            .unwrap_or_default();
        let sources = values("--setting-sources").last();
        let source = |name: &str, path: &Path| match &sources {
            Some(sources) if !sources.contains(name) => Value::Null,
            _ => read(path),
        };
        let installed = entries(&session.config.join("skills"));
        let installed = installed.map(|dir| source("user", &dir.join("hooks/hooks.json")));
        let named =
            values("--plugin-dir").map(|dir| session.cwd.join(dir).join("hooks/hooks.json"));
        SessionSettings {
            trusted: [
                read(&Path::new(MANAGED).join("managed-settings.json")),
                given,
                source("user", &session.config.join("settings.json")),
            ],
            project: [
                source("local", &session.cwd.join(".claude/settings.local.json")),
                source("project", &session.cwd.join(".claude/settings.json")),
            ],
            plugins: installed.chain(named.map(|path| read(&path))).collect(),
            arguments: arguments.clone(),
        }
    }

    /// Whether it drops messages from other programs. A project can tighten this, not loosen it.
    pub fn refuses_messages(&self) -> bool {
        let chosen = self.trusted.iter().find_map(|settings| settings[INBOUND].as_str());
        chosen == Some("refuse") || self.project.iter().any(|ours| ours[INBOUND] == "refuse")
    }

    /// What keeps its hooks from running, if anything.
    pub fn hooks_off(&self) -> Option<&'static str> {
        let [managed, given, user] = &self.trusted;
        let mut by_rank = [managed, given].into_iter().chain(&self.project).chain([user]);
        let disabled = by_rank.find_map(|settings| settings["disableAllHooks"].as_bool());
        let given = |flag: &&str| self.arguments.iter().any(|word| word == flag);
        let flag = ["--bare", "--safe-mode"].into_iter().find(given);
        flag.or((disabled == Some(true)).then_some("disableAllHooks"))
    }

    /// Whether a PermissionRequest hook names `program`.
    pub fn has_permission_hook(&self, program: &str) -> bool {
        let mut all = self.trusted.iter().chain(&self.project).chain(&self.plugins);
        all.any(|settings| settings["hooks"]["PermissionRequest"].to_string().contains(program))
    }
}

/// Claude Code goes on without a file that it cannot read.
fn read(path: &Path) -> Value {
    settings::read(path).ok().flatten().unwrap_or_default()
}
