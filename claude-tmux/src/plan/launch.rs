//! Writes the files that a plan needs into a session's folder.

use super::Plan;
use crate::helper::{self, Rules};
use crate::runner::Host;
use anyhow::{Context, Result};
use claude::environment::UNATTENDED;
use claude::interactive::LIKE_PRINT;
use claude::interactive::flags::{self, Flag};
use claude::interactive::hooks::{self, HookEvent};
use held::{HELPER_FLAG, Launch};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum FirstPrompt<'a> {
    None,
    /// It goes to stdin, where nothing is a command.
    Text(&'a str),
    /// It goes on the command line, which others can see, so it is typed if it can be.
    Command(&'a str),
}

impl Plan {
    /// Writes the session's files into `folder`. `choice` says which conversation to open.
    pub fn launch(
        &self,
        host: &Host,
        folder: &Path,
        choice: &[Flag],
        prompt: FirstPrompt,
    ) -> Result<Launch> {
        let write = |name: &str, bytes: &[u8]| -> Result<String> {
            std::fs::write(folder.join(name), bytes)
                .with_context(|| format!("cannot write in {}", folder.display()))?;
            Ok(folder.join(name).to_string_lossy().into_owned())
        };
        let (mut flags, mut rules) = ([&self.flags, choice].concat(), self.rules.clone());
        for (index, (path, bytes)) in self.piped.iter().enumerate() {
            let copy = write(&format!("piped-{index}"), bytes)?;
            let uses =
                flags.iter_mut().flat_map(|flag| &mut flag.values).filter(|value| *value == path);
            uses.for_each(|value| value.clone_from(&copy));
        }
        if let Some(mut settings) = self.settings.clone() {
            let helper = base::quote::posix(&host.helper.to_string_lossy());
            hooks::add_status_line(&mut settings, &format!("{helper} {HELPER_FLAG} status"));
            flags.retain(|flag| flag.name != "--settings");
            flags.push(Flag::new(
                "--settings",
                [write("settings.json", settings.to_string().as_bytes())?],
            ));
        }
        if rules.schema.is_some() {
            let config = hooks::mcp_config(
                helper::output_tool::SERVER,
                &host.helper,
                &[HELPER_FLAG, "schema", &folder.to_string_lossy()],
            );
            flags.push(Flag::new(
                "--mcp-config",
                [write("mcp.json", config.to_string().as_bytes())?],
            ));
            flags.push(Flag::new("--allowedTools", [helper::output_tool::FULL_NAME]));
        }
        if self.has_mcp {
            rules.mcp_log = Some(debug_log(host, folder, &mut flags));
        }
        let limited = rules.max_turns.is_some() || rules.schema.is_some();
        let events = [
            (HookEvent::SessionStart, self.has_mcp),
            (HookEvent::PermissionRequest, !self.ask),
            (HookEvent::PreToolUse, rules.budget.is_some()),
            (HookEvent::PostToolBatch, limited),
            (HookEvent::Stop, rules.schema.is_some()),
        ];
        let events: Vec<_> =
            events.into_iter().filter_map(|(event, wanted)| wanted.then_some(event)).collect();
        if self.has_hooks && !events.is_empty() {
            let args = [HELPER_FLAG, "hook", &folder.to_string_lossy()];
            let hooks = hooks::settings(&events, &host.helper, &args);
            // A plugin is slower to load, but only one --settings counts.
            if flags::has(&flags, "--settings") {
                hooks::write_plugin(&folder.join("plugin"), hooks)?;
                flags.push(Flag::new("--plugin-dir", [folder.join("plugin").to_string_lossy()]));
            } else {
                flags.push(Flag::new(
                    "--settings",
                    [write("hooks.json", hooks.to_string().as_bytes())?],
                ));
            }
        }
        // A flag that we do not know may lack its value, and must not take one of ours for it.
        flags.sort_by_key(|flag| flags::arity(&flag.name).is_none());
        let prompt = match prompt {
            FirstPrompt::None => None,
            FirstPrompt::Text(text) => Some(write("prompt", text.as_bytes())?.into()),
            FirstPrompt::Command(line) => {
                flags.push(Flag::new("--", [line]));
                None
            }
        };
        write(Rules::FILE, &serde_json::to_vec(&rules)?)?;
        let mut environment = host.environment.0.clone();
        for (name, value) in LIKE_PRINT.into_iter().chain((!self.ask).then_some((UNATTENDED, "1")))
        {
            environment.entry(name.into()).or_insert(value.into());
        }
        Ok(Launch {
            program: host.claude.clone(),
            flags,
            cwd: host.folders.cwd.clone(),
            config: host.folders.config.clone(),
            environment: environment.into_iter().collect(),
            prompt,
            fingerprint: self.fingerprint,
        })
    }
}

/// The log that tells when MCP servers are up, and how much of it is old.
fn debug_log(host: &Host, folder: &Path, flags: &mut Vec<Flag>) -> (std::path::PathBuf, u64) {
    let log = match flags::value(flags, "--debug-file") {
        Some(given) => host.folders.cwd.join(given),
        None => {
            let lasting = host.folders.config.join(format!("debug/{}.txt", claude::print::uuid()));
            let log = if flags::has(flags, "--debug") { lasting } else { folder.join("debug.log") };
            flags.push(Flag::new("--debug-file", [log.to_string_lossy()]));
            log
        }
    };
    let old = log.metadata().map_or(0, |log| log.len());
    (log, old)
}
