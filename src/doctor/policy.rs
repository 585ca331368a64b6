//! Finds the settings and managed policies that stop a part of claude-term, and says what is left.
//! The fix for a policy is its administrator's: nothing here suggests a way around one.

use super::{Finding, or_fine};
use anyhow::Result;
use claude::bash_rule::BashRule;
use claude::settings::policy::{Block, Policy};
use claude::settings::{self, Layer};
use install::PLUGIN_NAME;
use install::settings::ALLOWED;
use std::path::Path;

const WITHOUT_PLUGIN: &str = "the plugin does not load: no gate, skill or mod, and the agent has no \
                              `ct-read`";
const WITHOUT_HOOKS: &str = "no hook or mod runs: the gate hands off no login, and permission \
                             requests cannot be answered from outside";
const STILL_WITHOUT_HOOKS: &str = "plain calls are shown, `ct-use` calls are routed, and your own \
                                   tools work";

pub fn plugin(root: &Path, policy: &Policy) -> Result<Vec<Finding>> {
    let plugin = policy.plugin_blocks(PLUGIN_NAME).into_iter().map(|block| (block, WITHOUT_PLUGIN));
    let hooks = policy.hook_blocks().into_iter().map(|block| (block, WITHOUT_HOOKS));
    let mut findings =
        Vec::from_iter(plugin.chain(hooks).map(|(block, effect)| {
            Finding::Failure(describe(&block, effect, STILL_WITHOUT_HOOKS))
        }));
    if !findings.is_empty() {
        return Ok(findings);
    }
    let missing = "no line on Claude Code's screen, and `ct-mirror controls` lists fewer controls";
    if let Some(block) = policy.mod_block() {
        let effect = format!("the mod does not load: {missing}");
        findings.push(Finding::Note(describe(&block, &effect, "everything else")));
    } else if root.join(install::MANAGER).exists() && !install::has_mod(root)? {
        findings.push(Finding::Note(format!(
            "installed without the mod: {missing}; `claude-term install --mod` adds it"
        )));
    }
    findings.extend(policy.helper().map(|helper| {
        Finding::Note(format!(
            "{} in {} may add policies that cannot be checked from here, and without the mod only \
             lone commands are routed; `/plugin` in Claude Code shows whether the plugin loads",
            helper.setting, helper.source
        ))
    }));
    Ok(or_fine(findings, "no setting stops the plugin, its hooks or its mod"))
}

/// What keeps the installer's allow rules from taking effect.
pub fn allow_rules(policy: &Policy, layers: &[Result<Layer>]) -> Vec<Finding> {
    let ignored = policy.allow_rule_block(&ALLOWED).map(|block| {
        let effect = "your allow rules are ignored, and each `ct-use` and `ct-read` needs approval";
        Finding::Failure(describe(&block, effect, "everything, once you approve"))
    });
    let mut findings = Vec::from_iter(ignored);
    for layer in layers.iter().flatten() {
        for (kind, rules) in [("deny", &layer.deny), ("ask", &layer.ask)] {
            // A rule for all of Bash is about more than us.
            let stops =
                |rule: &&String, call| BashRule::parse(rule).is_some_and(|it| it.matches(call));
            let ours = |rule: &&String| {
                !stops(rule, "true")
                    && ["ct-use w", "ct-read w"].iter().any(|call| stops(rule, call))
            };
            findings.extend(rules.iter().filter(ours).map(|rule| {
                let text = format!(
                    "the {kind} rule {rule} in {} outranks the rule that allows it\n\
                     still working: plain calls are shown, and your own tools work",
                    layer.source
                );
                if kind == "deny" { Finding::Failure(text) } else { Finding::Note(text) }
            }));
        }
    }
    findings
}

pub fn sandbox(policy: &Policy, layers: &[Result<Layer>]) -> Vec<Finding> {
    let state = settings::sandbox_is_on(layers).then(|| match policy.missing_sandbox_program() {
        None => "enabled, so calls are shown but none goes to a window".to_owned(),
        Some(program) => format!(
            "enabled, but Claude Code runs no sandbox without {program}, so calls are routed as \
             usual; install {program} to have one"
        ),
    });
    Vec::from_iter(state.map(Finding::Note))
}

fn describe(block: &Block, effect: &str, left: &str) -> String {
    let fix = match block.setting {
        _ if block.is_managed => "only your administrator can change that".to_owned(),
        "enabledPlugins" => format!("run `claude plugin enable {PLUGIN_NAME}@skills-dir`"),
        _ => "remove that setting".to_owned(),
    };
    format!(
        "{} in {} means that {effect}; {fix}\nstill working: {left}",
        block.setting, block.source
    )
}
