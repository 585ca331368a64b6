//! The settings that a session may be under: every file that Claude Code reads, and its command
//! line. In doubt a source counts, which can only make a check on deny rules stricter.

mod device;
mod further;
mod in_force;
pub mod policy;
mod skills;
mod sources;

use crate::environment::config_dir;
use anyhow::Result;
pub use further::FurtherRules;
pub(crate) use in_force::InForce;
#[doc(hidden)]
pub use skills::forbidden_in;
use sources::Source;
pub(crate) use sources::{MANAGED, Scope, read, read_or_null};
use std::path::Path;

/// What one source says. Rules are as written, such as `Bash(git push:*)`.
#[derive(Debug, Default)]
pub struct Layer {
    pub source: String,
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub sandbox: Option<bool>,
    /// It names a program that Claude Code asks for more managed settings.
    pub has_policy_helper: bool,
}

/// The layers for a session started in `project` with `arguments`, weakest first.
pub fn layers(project: &Path, arguments: &[String]) -> Vec<Result<Layer>> {
    let given = given(project, arguments);
    let mut sources = sources::all(config_dir().ok().as_deref(), project, given.collect());
    // In the home folder, the project's file is the user's.
    let mut seen = std::collections::HashSet::new();
    sources.retain(|source| source.scope == Scope::Given || seen.insert(source.name.clone()));
    sources.into_iter().map(Layer::of).chain(disallowed(arguments).map(Ok)).collect()
}

/// The name and JSON of each managed source that [`layers`] leaves out, as reading it starts a
/// program: macOS's profiles, and under WSL the policy of Windows.
pub fn device_policies() -> Vec<(String, Result<serde_json::Value>)> {
    device::policies(Path::new("/")).into_iter().map(|it| (it.name, it.json)).collect()
}

/// Whether the strongest layer that says anything turns the sandbox on.
pub fn sandbox_is_on(layers: &[Result<Layer>]) -> bool {
    layers.iter().flatten().rev().find_map(|layer| layer.sandbox).unwrap_or(false)
}

/// For each use of `flag`, the words up to the next flag.
pub(crate) fn flag_values<'a>(
    arguments: &'a [String],
    flag: &'a str,
) -> impl Iterator<Item = Vec<&'a str>> {
    arguments.iter().enumerate().filter_map(move |(index, argument)| {
        let rest = argument.strip_prefix(flag)?;
        let attached = if rest.is_empty() { None } else { Some(rest.strip_prefix('=')?) };
        let following = arguments[index + 1..].iter().map(String::as_str);
        Some(
            attached
                .into_iter()
                .chain(following.take_while(|word| !word.starts_with('-')))
                .collect(),
        )
    })
}

impl Layer {
    fn of(Source { name: source, json, scope }: Source) -> Result<Layer> {
        let json = json?;
        let rules = |kind: &str| {
            let listed = json["permissions"][kind].as_array().into_iter().flatten();
            listed.filter_map(|rule| Some(rule.as_str()?.to_owned())).collect()
        };
        let sandbox = json["sandbox"]["enabled"].as_bool();
        let has_policy_helper = scope == Scope::Managed && !json["policyHelper"].is_null();
        let [allow, ask, deny] = ["allow", "ask", "deny"].map(rules);
        Ok(Layer { source, allow, ask, deny, sandbox, has_policy_helper })
    }

    fn denying(source: impl ToString, deny: Vec<String>) -> Layer {
        Layer { source: source.to_string(), deny, ..Layer::default() }
    }
}

fn given(project: &Path, arguments: &[String]) -> impl Iterator<Item = Source> {
    ["--settings", "--managed-settings"].into_iter().flat_map(move |flag| {
        let values = flag_values(arguments, flag).filter_map(|words| words.first().copied());
        values.map(move |value| Source::given(project, flag, value))
    })
}

fn disallowed(arguments: &[String]) -> impl Iterator<Item = Layer> {
    ["--disallowedTools", "--disallowed-tools"].into_iter().flat_map(|flag| {
        flag_values(arguments, flag).map(move |lists| {
            Layer::denying(flag, lists.into_iter().flat_map(split_rules).collect())
        })
    })
}

/// Commas and spaces part rules, except within a rule's parentheses.
fn split_rules(list: &str) -> Vec<String> {
    let mut depth = 0;
    let rules = list.split(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && (c == ',' || c == ' ')
    });
    rules.filter(|rule| !rule.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_line_gives_layers() {
        let json = r#"{"permissions":{"ask":["A",1]},"sandbox":{"enabled":true}}"#;
        let words = [
            "claude",
            "--disallowedTools=Edit",
            "Bash(a, b | c),Write Read",
            "-p",
            "x",
            "--settings",
            json,
        ];
        let words = words.map(str::to_owned);
        let layers = Vec::from_iter(given(Path::new("/"), &words).map(Layer::of));
        assert!(sandbox_is_on(&layers));
        assert_eq!(layers[0].as_ref().unwrap().ask, ["A"]);
        let denied = disallowed(&words).next().unwrap().deny;
        assert_eq!(denied, ["Edit", "Bash(a, b | c)", "Write", "Read"]);
    }
}
