//! What a command's text tells about the state that it may leave. Nothing here runs it.

use crate::DirectoryTool;
use std::collections::{BTreeMap, BTreeSet};
use syntax::{Call, Coverage, Word};

/// Builtins that export or define.
const KEEPING: &str = "export unset declare typeset readonly alias unalias unfunction set setopt";
/// Builtins that run text which we cannot see.
const LOADING: &str = "source . eval";
/// Claude Code's set-up, or ours, makes functions of these, and they keep nothing.
const STATELESS: &str = "cd pushd popd find grep rg pkill";

#[derive(Debug, Default)]
pub struct Outline {
    /// The names that it calls in its own shell.
    pub programs: BTreeSet<String>,
    /// It may export or define something, even if none of `programs` is a function.
    pub(crate) keeps_state: bool,
    /// It runs text that we cannot see, whose plain variables its functions may need.
    pub(crate) loads_text: bool,
    /// The words that it gives to `export`, by name. None for a value that the text does not tell.
    pub(crate) exported: BTreeMap<String, Option<String>>,
    /// The names that it declares without exporting them.
    pub(crate) declared: BTreeSet<String>,
    /// The files that it sources.
    pub(crate) sourced: Vec<String>,
    pub(crate) defines_function: bool,
    /// It addresses a job or its process group, or sends SIGINT, whose effect job control changes.
    pub(crate) controls_jobs: bool,
    pub(crate) directory_tools: BTreeSet<DirectoryTool>,
}

impl Outline {
    pub fn of(command: &str) -> Outline {
        let mut outline = Outline::default();
        let is_read = syntax::calls(command, |call| outline.note(call)) == Ok(Coverage::Whole);
        let has_word = |word| command.split_whitespace().any(|found| found == word);
        // Much of zsh's syntax is not bash's.
        outline.loads_text |= !is_read && LOADING.split(' ').any(has_word);
        outline.defines_function = syntax::defines_function(command) == Ok(true);
        outline.keeps_state |= !is_read
            || outline.loads_text
            || outline.defines_function
            || !outline.directory_tools.is_empty();
        outline
    }

    fn note(&mut self, call: &Call) {
        let interrupts =
            |word: &Word| matches!(word.text.trim_start_matches('-'), "INT" | "SIGINT" | "2");
        self.controls_jobs |= call.program == "kill" && call.arguments.iter().any(interrupts);
        if call.in_child_shell {
            return;
        }
        let is_in = |names: &str| names.split(' ').any(|name| name == call.program);
        let mut words = call.arguments.iter().map(|word| word.text.as_str());
        self.keeps_state |= is_in(KEEPING) || call.program.contains(['$', '`']);
        self.loads_text |= is_in(LOADING);
        let exports = is_in("export unset")
            || (is_in("declare typeset")
                && words.clone().any(|word| word.starts_with('-') && word.contains('x')));
        match call.program {
            _ if exports => {
                for word in call.arguments {
                    let value = word.text.split_once('=').filter(|_| !word.expands);
                    self.exported
                        .insert(name_in(&word.text), value.map(|(_, value)| value.to_owned()));
                }
            }
            "declare" | "typeset" | "readonly" | "local" => {
                self.declared.extend(words.map(name_in))
            }
            "exec" => self.declared.extend(call.assignments.iter().map(|it| name_in(&it.text))),
            "source" | "." => self.sourced.extend(words.next().map(str::to_owned)),
            "kill" => {
                let is_job = |word: &str| word.starts_with('%') || word.starts_with("-$");
                self.controls_jobs |= words.any(is_job);
            }
            "fg" | "bg" => self.controls_jobs = true,
            "direnv"
                if words.any(|verb| matches!(verb, "allow" | "permit" | "grant" | "reload")) =>
            {
                self.directory_tools.insert(DirectoryTool::Direnv);
            }
            "mise" => drop(self.directory_tools.insert(DirectoryTool::Mise)),
            _ => {}
        }
        if !is_in(STATELESS) && !call.program.is_empty() {
            self.programs.insert(call.program.to_owned());
        }
    }
}

fn name_in(assignment: &str) -> String {
    assignment.split(['=', '+']).next().unwrap_or_default().to_owned()
}

/// The variables that `command` may set without exporting them. No permission rule judges those.
pub(crate) fn assigned(command: &str) -> BTreeSet<String> {
    let is_other = |c: char| !c.is_alphanumeric() && c != '_';
    let before_equals = |(at, _)| {
        let mut words = command[..at].trim_end_matches('+').rsplit(is_other);
        words.next().map(str::to_owned)
    };
    let assigned = syntax::assigned(command)
        .unwrap_or_else(|_| command.match_indices('=').filter_map(before_equals).collect());
    // `${NAME:=…}` assigns from within any word.
    let defaulted = command.split("${").skip(1).filter_map(|rest| {
        let end = rest.find(is_other)?;
        rest[end..].trim_start_matches(':').starts_with('=').then(|| rest[..end].to_owned())
    });
    // zsh ties these arrays to the variables in capitals.
    let with_twin = |name: String| {
        let is_tied = matches!(&*name, "path" | "fpath" | "manpath" | "cdpath");
        is_tied.then(|| name.to_uppercase()).into_iter().chain([name])
    };
    assigned.into_iter().chain(defaulted).flat_map(with_twin).collect()
}
