//! The command line of every binary.

use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};

/// In the order of `BINARIES`. Only the one that is asked for is built.
const TOOLS: &[fn() -> Command] = &[
    crate::Args::command,
    claude_tmux,
    ct_console::Args::command,
    ct_inbox::Args::command,
    ct_log::Args::command,
    ct_mirror::Args::command,
    ct_read::Args::command,
    ct_recorder::Args::command,
    ct_route::Args::command,
    ct_run::Args::command,
    ct_send::Args::command,
    <ct_route::UseArgs>::command,
    handoff_exec::Args::command,
    handoff_gate::Args::command,
    jsonl_tail::Args::command,
];

/// The command line of every binary.
pub fn all() -> impl Iterator<Item = Command> {
    TOOLS.iter().map(|command| command())
}

pub fn named(name: &str) -> Option<Command> {
    let mut tools = env!("BINARIES").split(' ').zip(TOOLS);
    tools.find(|(binary, _)| *binary == name).map(|(_, command)| command())
}

/// It splits its words by itself, so its options are read from its help.
fn claude_tmux() -> Command {
    let option = |line: &'static str| {
        let (names, about) = line.trim_start().split_once("  ")?;
        let (_, long) = names.split_once("--").filter(|_| names.starts_with('-'))?;
        let mut words = long.split(' ');
        let (long, value) = (words.next()?, words.next());
        let option = Arg::new(long).long(long).help(about.trim_start());
        let option = value.into_iter().fold(option, Arg::value_name);
        Some(match value {
            None => option.action(ArgAction::SetTrue),
            Some("FILE" | "DIR" | "PATH") => option.value_hint(ValueHint::AnyPath),
            Some("FORMAT") => option.value_parser(formats_in(about)),
            Some(_) => option,
        })
    };
    let about = claude_tmux::HELP.lines().next().unwrap_or_default();
    let examples = claude_tmux::HELP.find("Examples:").map(|at| &claude_tmux::HELP[at..]);
    let tool = Command::new("claude-tmux").about(about).after_help(examples.unwrap_or_default());
    let tool = tool.disable_help_flag(true);
    tool.args(claude_tmux::HELP.lines().filter_map(option)).arg(Arg::new("PROMPT"))
}

fn formats_in(about: &str) -> Vec<&'static str> {
    let is_named = |format: &&str| about.split([' ', ',']).any(|word| word == *format);
    ["text", "json", "stream-json"].into_iter().filter(is_named).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_binary_is_here() {
        let names = Vec::from_iter(super::all().map(|tool| tool.get_name().to_owned()));
        assert_eq!(names.join(" "), env!("BINARIES"));
    }
}
