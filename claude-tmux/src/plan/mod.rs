//! Turns a request into the launch of an interactive session that behaves as `claude -p` would.

mod fingerprint;
mod permissions;
mod piped;

use crate::Request;
use crate::helper::{self, Rules};
use crate::runner::Host;
use anyhow::{Context, Result, bail, ensure};
use claude::environment::UNATTENDED;
use claude::interactive::LIKE_PRINT;
use claude::interactive::flags::{self, Flag};
use claude::interactive::hooks::{self, HookEvent};
use claude::interactive::setup::Setup;
use fingerprint::fingerprint;
use held::{HELPER_FLAG, Launch};
use permissions::permission_flags;
use piped::read_piped;
use serde_json::{Value, json};
use std::path::Path;

pub struct Plan {
    /// All but those that choose the conversation.
    flags: Vec<Flag>,
    /// Files that only this process could read, such as `<(…)`, by the path that named them.
    piped: Vec<(String, Vec<u8>)>,
    /// What `--settings` held, when a status line must be added to it.
    settings: Option<Value>,
    rules: Rules,
    ask: bool,
    pub has_hooks: bool,
    pub has_mcp: bool,
    pub warnings: Vec<String>,
    pub fingerprint: u64,
}

impl Plan {
    pub fn new(host: &Host, request: &Request) -> Result<Plan> {
        let mut flags: Vec<_> =
            request.flags.iter().filter(|flag| !flag.chooses_session()).cloned().collect();
        check(request)?;
        let piped = read_piped(&flags)?;
        // The settings decide what follows, so they must be readable here too.
        let mut readable = flags.clone();
        for value in readable
            .iter_mut()
            .filter(|flag| flag.name == "--settings")
            .flat_map(|flag| &mut flag.values)
        {
            if let Some((_, text)) = piped.iter().find(|(path, _)| path == value) {
                *value = String::from_utf8_lossy(text).into_owned();
            }
        }
        let is_on =
            |name| host.environment.get(name).is_some_and(|value| value != "0" && value != "false");
        readable.extend(
            flags::AS_VARIABLES
                .iter()
                .filter(|(name, _)| is_on(name))
                .map(|(_, flag)| Flag::switch(flag)),
        );
        let setup = Setup::read(&host.place, &readable);
        let fingerprint = fingerprint(host, request, &flags, &piped, setup.print_mode());
        let limit = request
            .max_turns
            .map(|_| "--max-turns")
            .or(request.max_budget_usd.map(|_| "--max-budget-usd"));
        if let Some((limit, cause)) = limit.zip(setup.hooks_off()) {
            bail!("{limit} needs a hook, and {cause} turns hooks off; drop one of the two");
        }
        ensure!(
            request.json_schema.is_none() || !flags::has(&flags, "--safe-mode"),
            "--json-schema needs an MCP server, and --safe-mode turns those off; drop one of the two"
        );
        ensure!(
            request.max_budget_usd.is_none() || !setup.given_is_anchored(),
            "--max-budget-usd adds to a copy of --settings, where its relative paths would mean something else; \
  start them with //"
        );
        let unreadable = flags::has(&flags, "--settings") && !setup.given().is_object();
        let settings =
            request.max_budget_usd.filter(|_| !unreadable).map(|_| setup.given().clone());
        let mut warnings = Vec::from_iter(flags::doubt_about_effort(&flags));
        let permissions = permission_flags(host, request, &setup, &mut warnings)?;
        flags.retain(|flag| flag.name != "--permission-mode");
        flags.extend(permissions);
        let rules = Rules {
            max_turns: request.max_turns,
            budget: request.max_budget_usd,
            schema: request.json_schema.as_deref().map(helper::schema::parse).transpose()?,
            others_may_permit: setup.has_permission_hook(),
            mcp_log: None,
        };
        Ok(Plan {
            has_hooks: setup.hooks_off().is_none(),
            has_mcp: setup.has_mcp_servers() || rules.schema.is_some(),
            ask: request.ask,
            flags,
            piped,
            settings,
            rules,
            warnings,
            fingerprint,
        })
    }

    /// Writes the session's files into `folder`. `choice` says which conversation to open.
    pub fn launch(
        &self,
        host: &Host,
        folder: &Path,
        choice: &[Flag],
        prompt: Option<&str>,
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
                helper::schema::SERVER,
                &host.helper,
                &[HELPER_FLAG, "schema", &folder.to_string_lossy()],
            );
            flags.push(Flag::new(
                "--mcp-config",
                [write("mcp.json", json!(config).to_string().as_bytes())?],
            ));
            flags.push(Flag::new("--allowedTools", [helper::schema::FULL_NAME]));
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
        write(Rules::FILE, &serde_json::to_vec(&rules)?)?;
        let mut environment = host.environment.0.clone();
        for (name, value) in LIKE_PRINT.into_iter().chain((!self.ask).then_some((UNATTENDED, "1")))
        {
            environment.entry(name.into()).or_insert(value.into());
        }
        Ok(Launch {
            program: host.claude.clone(),
            flags,
            cwd: host.place.cwd.clone(),
            config: host.place.config.clone(),
            environment: environment.into_iter().collect(),
            prompt: prompt
                .map(|text| write("prompt", text.as_bytes()))
                .transpose()?
                .map(Into::into),
            fingerprint: self.fingerprint,
        })
    }
}

fn check(request: &Request) -> Result<()> {
    for flag in &request.flags {
        if let Some(reason) = flags::unworkable(flag) {
            bail!("{} cannot work here: {reason}; leave it out, or use `claude -p`", flag.name);
        }
        let own = [
            "--print",
            "--output-format",
            "--input-format",
            "--max-turns",
            "--max-budget-usd",
            "--json-schema",
        ];
        ensure!(
            !own.contains(&flag.name.as_str()),
            "{} is print-only; use the request's own field",
            flag.name
        );
        ensure!(
            flag.name.starts_with('-') && flag.name != "--",
            "{:?} is not a flag; give its dashes and its name",
            flag.name
        );
    }
    let has = |name| flags::has(&request.flags, name);
    ensure!(
        !has("--session-id") || has("--fork-session") || !has("--resume") && !has("--continue"),
        "--session-id with --resume or --continue needs --fork-session; add that"
    );
    Ok(())
}

/// The log that tells when MCP servers are up, and how much of it is old.
fn debug_log(host: &Host, folder: &Path, flags: &mut Vec<Flag>) -> (std::path::PathBuf, u64) {
    let log = match flags::value(flags, "--debug-file") {
        Some(given) => host.place.cwd.join(given),
        None => {
            let lasting = host.place.config.join(format!("debug/{}.txt", claude::print::uuid()));
            let log = if flags::has(flags, "--debug") { lasting } else { folder.join("debug.log") };
            flags.push(Flag::new("--debug-file", [log.to_string_lossy()]));
            log
        }
    };
    let old = log.metadata().map_or(0, |log| log.len());
    (log, old)
}
