//! The settings of a running session that decide whether it can be answered from outside.

use crate::interactive::flags::{AS_VARIABLES, Flag};
use crate::sessions::Session;
use crate::settings::{InForce, Scope, flag_values};

const INBOUND: &str = "crossSessionInbound";
/// The flags that bear on which settings and hooks hold.
const FLAGS: [&str; 6] =
    ["--settings", "--setting-sources", "--plugin-dir", "--restricted", "--bare", "--safe-mode"];

pub struct SessionSettings(InForce);

impl SessionSettings {
    pub fn of(session: &Session) -> SessionSettings {
        let arguments = session.process.arguments();
        let uses = |name| {
            flag_values(&arguments, name).map(move |words| Flag::new(name, words.first().copied()))
        };
        let set = AS_VARIABLES
            .iter()
            .filter(|(name, _)| session.process.started_with_any(&[&format!("{name}=1")]));
        let flags = FLAGS.into_iter().flat_map(uses).chain(set.map(|(_, flag)| Flag::switch(flag)));
        SessionSettings(InForce::read(&session.config, &session.cwd, flags.collect()))
    }

    /// Whether it drops messages from other programs. A project can tighten this, not loosen it.
    pub fn refuses_messages(&self) -> bool {
        let mut trusted = self.0.within(&[Scope::Managed, Scope::Given, Scope::User]);
        trusted.find_map(|json| json[INBOUND].as_str()) == Some("refuse")
            || self.0.within(&[Scope::Local, Scope::Project]).any(|json| json[INBOUND] == "refuse")
    }

    /// What keeps its hooks from running, if anything.
    pub fn hooks_off(&self) -> Option<&'static str> {
        self.0.hooks_off()
    }

    /// Whether a PermissionRequest hook names `program`.
    pub fn has_permission_hook(&self, program: &str) -> bool {
        self.0.permission_hooks().iter().any(|command| command.contains(program))
    }
}
