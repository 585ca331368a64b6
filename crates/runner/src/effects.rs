//! What a command leaves for later calls, from the report that its shell wrote.

use crate::changes::is_portable;
use crate::{Changes, DirectoryTool, Outline, PathEdit, outline};
use base::quote::posix;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// bash changes these by itself.
const VOLATILE: &str = "RANDOM SRANDOM SECONDS LINENO EPOCHSECONDS EPOCHREALTIME PIPESTATUS FUNCNAME \
    DIRSTACK HISTCMD GROUPS OPTIND OPTARG REPLY IFS MATCH match mbegin mend reply chpwd_functions";

/// A longer file is a program, not a list of settings.
const LONGEST_SOURCED: u64 = 64 << 10;

/// Empty if the shell could not say, as after a SIGKILL.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    /// Where a command that succeeded has left its shell.
    pub directory: Option<OsString>,
    pub changes: Changes,
    /// Text for the same kind of shell: functions, aliases, and the variables that they need.
    pub definitions: String,
}

/// A shell at one moment.
#[derive(Default)]
struct State<'a> {
    exported: BTreeMap<&'a OsStr, &'a OsStr>,
    /// By a letter for the kind, and the name.
    definitions: BTreeMap<&'a [u8], &'a [u8]>,
}

impl Effects {
    pub fn read(report: &Path, command: &str) -> Effects {
        Effects::parse(&std::fs::read(report).unwrap_or_default(), command)
    }

    /// For a report that came through a pipe.
    pub fn parse(report: &[u8], command: &str) -> Effects {
        let mut fields =
            report.split_inclusive(|&byte| byte == 0).map_while(|it| it.strip_suffix(b"\0"));
        let (mut effects, mut states) = (Effects::default(), Vec::new());
        while let Some(kind) = fields.next() {
            match kind {
                b"state" => states.extend(State::parse(&mut fields)),
                _ => {
                    let directory = fields.next().and_then(|line| line.strip_suffix(b"\n"));
                    effects.directory = directory.map(|path| OsStr::from_bytes(path).to_owned());
                }
            }
        }
        if let [before, .., after] = &states[..] {
            let outline = Outline::of(command);
            let mut passing = outline::assigned(command);
            passing.extend(outline.declared.iter().cloned());
            passing.retain(|name| !outline.exported.contains_key(name));
            effects.changes = changes(before, after, &outline, &passing);
            effects.definitions = definitions(before, after, &outline, &passing);
        }
        effects
    }
}

impl<'a> State<'a> {
    /// None if it is cut off.
    fn parse(fields: &mut impl Iterator<Item = &'a [u8]>) -> Option<State<'a>> {
        let mut state = State::default();
        while let pair @ [_, ..] = fields.next()? {
            let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            state.exported.insert(OsStr::from_bytes(name), OsStr::from_bytes(&value[1..]));
        }
        while let name @ [_, ..] = fields.next()? {
            state.definitions.insert(name, fields.next()?);
        }
        Some(state)
    }

    fn value(&self, name: &str) -> Option<&'a OsStr> {
        self.exported.get(OsStr::new(name)).copied()
    }
}

/// `passing`: the names that the command only assigned.
fn changes(
    before: &State,
    after: &State,
    outline: &Outline,
    passing: &BTreeSet<String>,
) -> Changes {
    let mut changes =
        Changes { directory_tools: outline.directory_tools.clone(), ..Changes::default() };
    // Only where the person has activated it.
    if after.value("MISE_SHELL").is_none() {
        changes.directory_tools.remove(&DirectoryTool::Mise);
    }
    let names =
        before.exported.keys().chain(after.exported.keys()).filter_map(|name| name.to_str());
    let sourced: String = outline.sourced.iter().filter_map(|file| read_sourced(file)).collect();
    for name in names.filter(|name| !passing.contains(*name)) {
        let is_restated = after
            .value(name)
            .is_some_and(|value| is_stated(name, &value.to_string_lossy(), outline, &sourced));
        if before.value(name) != after.value(name) || is_restated {
            changes.set(name.as_ref(), after.value(name));
        }
    }
    if let (Some(before), Some(after), false) =
        (before.value("PATH"), after.value("PATH"), passing.contains("PATH"))
    {
        changes.path = PathEdit::between(&before.to_string_lossy(), &after.to_string_lossy());
    }
    changes
}

/// Whether the command exports this very value. That counts even if the call had it already, as the
/// next session's calls may not.
fn is_stated(name: &str, value: &str, outline: &Outline, sourced: &str) -> bool {
    let in_command = outline
        .exported
        .get(name)
        .is_some_and(|given| given.as_ref().is_none_or(|given| given == value));
    let assigns = |line: &str| {
        let given =
            line.trim().trim_start_matches("export ").strip_prefix(name)?.strip_prefix('=')?;
        Some(given.split(" #").next()?.trim().trim_matches(['"', '\'']) == value)
    };
    in_command || sourced.lines().any(|line| assigns(line) == Some(true))
}

fn read_sourced(file: &str) -> Option<String> {
    let in_home = file.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = in_home.unwrap_or(file.into());
    path.metadata().ok().filter(|file| file.is_file() && file.len() < LONGEST_SOURCED)?;
    Some(std::fs::read_to_string(path).ok()? + "\n")
}

fn definitions(
    before: &State,
    after: &State,
    outline: &Outline,
    passing: &BTreeSet<String>,
) -> String {
    let keys: BTreeSet<_> = before.definitions.keys().chain(after.definitions.keys()).collect();
    let changed: Vec<_> = keys
        .into_iter()
        .filter(|key| before.definitions.get(*key) != after.definitions.get(*key))
        .collect();
    // A function such as `workon` may source a file as well.
    let keeps_variables = outline.loads_text
        || (!outline.defines_function && changed.iter().any(|key| key[0] == b'f'));
    let lasts = |variable: &str| {
        keeps_variables
            && is_portable(variable)
            && !passing.contains(variable)
            && !variable.starts_with("BASH")
            && !VOLATILE.split_whitespace().any(|volatile| volatile == variable)
            && before.value(variable).or(after.value(variable)).is_none()
    };
    let text = |key: &&[u8]| {
        let name = String::from_utf8_lossy(&key[1..]);
        let removal = match key[0] {
            b'f' => "unset -f",
            b'a' => "unalias",
            _ if lasts(&name) => "unset -v",
            _ => return None,
        };
        let definition = after.definitions.get(key).map(|text| String::from_utf8_lossy(text));
        // One `eval` each, so that a definition which this shell cannot read spoils no other.
        Some(match definition {
            Some(text) => format!("\\builtin eval {}\n", posix(&text)),
            None => format!("\\builtin {removal} -- {}\n", posix(&name)),
        })
    };
    changed.into_iter().filter_map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::Effects;

    #[test]
    fn a_report_that_is_cut_off_exports_nothing() {
        let whole = b"state\0A=1\0B=2\0\0\0state\0A=x\n\0B=3\0__ct_code=0\0\0ff\0f() { :; }\0\0";
        let effects = Effects::parse(whole, "source x; B=3");
        assert_eq!(effects.changes.variables, [("A".into(), Some("x\n".into()))].into());
        assert_eq!(effects.definitions, "\\builtin eval 'f() { :; }'\n");
        for end in 0..whole.len() {
            assert_eq!(Effects::parse(&whole[..end], "source x"), Effects::default());
        }
    }
}
