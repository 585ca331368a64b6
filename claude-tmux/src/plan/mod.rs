//! Turns a request into the launch of an interactive session that behaves as `claude -p` would.

mod fingerprint;
mod launch;
mod permissions;
mod piped;

pub use launch::FirstPrompt;

use crate::helper::{self, Rules};
use crate::runner::Host;
use crate::{Detail, Request};
use anyhow::{Result, bail, ensure};
use claude::interactive::flags::{self, Flag};
use claude::interactive::setup::Setup;
use fingerprint::fingerprint;
use permissions::permission_flags;
use piped::read_piped;
use serde_json::Value;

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
    /// A policy may still keep it from loading.
    pub may_have_mod: bool,
    pub partial_messages: bool,
    /// Plan mode reminds the model at each typed prompt, and auto mode weighs what was typed.
    pub mode_needs_typing: bool,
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
        let setup = Setup::read(&host.folders, &readable);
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
            "--max-budget-usd adds to a copy of --settings, where its relative paths would mean \
             something else; start them with //"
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
            schema: request.json_schema.as_deref().map(helper::output_tool::parse).transpose()?,
            others_may_permit: setup.has_permission_hook(),
            mcp_log: None,
        };
        Ok(Plan {
            has_hooks: setup.hooks_off().is_none(),
            has_mcp: setup.has_mcp_servers() || rules.schema.is_some(),
            may_have_mod: bridge::is_installed(&host.folders.config) && setup.loads_users_plugins(),
            partial_messages: request.detail == Detail::PartialMessages,
            mode_needs_typing: matches!(setup.print_mode(), "plan" | "auto"),
            ask: request.ask,
            flags,
            piped,
            settings,
            rules,
            warnings,
            fingerprint,
        })
    }

    /// For a session that turns out to have no mod.
    pub fn require_no_use_of_mod(&self) -> Result<()> {
        ensure!(
            !self.partial_messages,
            "--include-partial-messages needs claude-term's mod, which this session does not load; \
             see `claude-term doctor`, or leave the flag out"
        );
        Ok(())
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
            "--include-partial-messages",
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
