//! The settings that a session may be under: every file that Claude Code reads, and its command
//! line. In doubt a source counts, which can only make a check on deny rules stricter.

use crate::environment::config_dir;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub(crate) const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// What one source says. Rules are as written, such as `Bash(git push:*)`.
#[derive(Debug, Default)]
pub struct Layer {
    pub source: String,
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub sandbox: Option<bool>,
}

/// The layers for a session started in `project` with `arguments`, weakest first.
pub fn layers(project: &Path, arguments: &[String]) -> Vec<Result<Layer>> {
    let config = config_dir().ok();
    let in_config = |name: &str| config.iter().map(|dir| dir.join(name)).collect::<Vec<_>>();
    let mut files = in_config("settings.json");
    let mut folders: Vec<_> = project.ancestors().map(|dir| dir.join(".claude")).collect();
    folders.extend(main_checkout(project).map(|dir| dir.join(".claude")));
    for folder in folders.iter().rev().filter(|folder| folder.is_dir()) {
        files.extend(["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    }
    let mut managed = vec![Path::new(MANAGED).join("managed-settings.json")];
    let drop_ins =
        fs::read_dir(Path::new(MANAGED).join("managed-settings.d")).into_iter().flatten().flatten();
    managed.extend(
        drop_ins
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "json")),
    );
    managed[1..].sort();
    managed.extend(in_config("remote-settings.json"));

    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    let read =
        |files: Vec<PathBuf>| files.into_iter().filter_map(|file| from_file(&file).transpose());
    read(files).chain(from_arguments(project, arguments)).chain(read(managed)).collect()
}

/// Whether the strongest layer that says anything turns the sandbox on.
pub fn sandbox_is_on(layers: &[Result<Layer>]) -> bool {
    layers.iter().flatten().rev().find_map(|layer| layer.sandbox).unwrap_or(false)
}

/// A git worktree also takes the settings of the checkout that it came from.
fn main_checkout(project: &Path) -> Option<PathBuf> {
    let marker = project.ancestors().map(|dir| dir.join(".git")).find(|git| git.exists())?;
    let pointer = fs::read_to_string(&marker).ok()?;
    let git_dir = marker.parent()?.join(pointer.strip_prefix("gitdir: ")?.trim_end());
    Some(git_dir.ancestors().find(|dir| dir.ends_with(".git"))?.parent()?.to_owned())
}

/// A settings file's JSON; none if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<Value>> {
    match fs::read_to_string(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        text => {
            parse(&text.with_context(|| format!("cannot read {}", file.display()))?, file.display())
                .map(Some)
        }
    }
}

fn parse(text: &str, source: impl std::fmt::Display) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}').trim();
    serde_json::from_str(if text.is_empty() { "{}" } else { text })
        .with_context(|| format!("{source} is not valid JSON"))
}

/// The JSON that a value of `--settings` holds or names.
pub(crate) fn read_given(project: &Path, value: &str) -> Result<Value> {
    if value.trim_start().starts_with('{') {
        return parse(value, "--settings");
    }
    // A pipe, as from `<(…)`, could only be read once.
    let file = Some(project.join(value)).filter(|file| file.is_file() && !file.starts_with("/dev"));
    let json = file.map(|file| read(&file)).transpose()?.flatten();
    json.with_context(|| format!("--settings {value} can no longer be read"))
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
    fn new(json: &Value, source: String) -> Layer {
        let rules = |kind: &str| {
            let listed = json["permissions"][kind].as_array().into_iter().flatten();
            listed.filter_map(|rule| Some(rule.as_str()?.to_owned())).collect()
        };
        let sandbox = json["sandbox"]["enabled"].as_bool();
        Layer { source, allow: rules("allow"), ask: rules("ask"), deny: rules("deny"), sandbox }
    }
}

fn from_file(file: &Path) -> Result<Option<Layer>> {
    Ok(read(file)?.map(|json| Layer::new(&json, file.display().to_string())))
}

fn from_arguments(project: &Path, arguments: &[String]) -> Vec<Result<Layer>> {
    let mut layers = Vec::new();
    for flag in ["--disallowedTools", "--disallowed-tools"] {
        layers.extend(flag_values(arguments, flag).map(|lists| {
            let deny = lists.into_iter().flat_map(split_rules).collect();
            Ok(Layer { source: flag.to_owned(), deny, ..Layer::default() })
        }));
    }
    for flag in ["--settings", "--managed-settings"] {
        let values = flag_values(arguments, flag).filter_map(|words| words.first().copied());
        layers.extend(
            values.map(|value| Ok(Layer::new(&read_given(project, value)?, flag.to_owned()))),
        );
    }
    layers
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
        let layers = from_arguments(Path::new("/"), &words.map(str::to_owned));
        assert!(sandbox_is_on(&layers));
        assert_eq!(layers[0].as_ref().unwrap().deny, ["Edit", "Bash(a, b | c)", "Write", "Read"]);
        assert_eq!(layers[1].as_ref().unwrap().ask, ["A"]);
    }
}
