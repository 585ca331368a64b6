//! Claude Code's flags, and how many words each takes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    None,
    One,
    /// The next word, unless that starts with a dash.
    Optional,
    /// One word, then all up to the next that starts with a dash.
    Many,
}

const KNOWN: [(Arity, &str); 4] = [
    (
        Arity::None,
        "allow-account-switch allow-dangerously-skip-permissions ax-screen-reader bare bg \
         background brief chrome no-chrome continue dangerously-skip-permissions desktop \
         disable-slash-commands exclude-dynamic-system-prompt-sections fork-session \
         forward-subagent-text help ide include-hook-events include-partial-messages \
         no-session-persistence print replay-user-messages restricted safe-mode \
         strict-mcp-config tmux verbose version init init-only maintenance",
    ),
    (
        Arity::One,
        "agent agents append-system-prompt autocompact debug-file effort environment \
         fallback-model input-format json-schema max-budget-usd model name output-format \
         permission-mode permission-prompts plugin-dir plugin-url \
         remote-control-session-name-prefix session-id setting-sources settings system-prompt \
         system-prompt-snapshot max-turns permission-prompt-tool system-prompt-file \
         append-system-prompt-file append-subagent-system-prompt advisor teammate-mode thinking \
         thinking-display max-thinking-tokens task-budget resume-session-at managed-settings",
    ),
    (
        Arity::Optional,
        "cloud debug from-pr prompt-suggestions remote-control resume teleport worktree",
    ),
    (
        Arity::Many,
        "add-dir allowedTools allowed-tools betas disallowedTools disallowed-tools file \
         mcp-config tools channels dangerously-load-development-channels",
    ),
];

/// The arity of a long flag that we know.
pub fn arity(flag: &str) -> Option<Arity> {
    let name = flag.strip_prefix("--")?;
    let found = KNOWN.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
    found.map(|(arity, _)| *arity)
}

pub fn long_form(short: char) -> Option<&'static str> {
    Some(match short {
        'c' => "--continue",
        'd' => "--debug",
        'h' => "--help",
        'n' => "--name",
        'p' => "--print",
        'r' => "--resume",
        'v' => "--version",
        'w' => "--worktree",
        _ => return None,
    })
}

/// The arity of a flag as `claude --help` gives it.
pub fn arity_in_help(help: &str, flag: &str) -> Option<Arity> {
    help.lines().filter(|line| line.starts_with("  -")).find_map(|line| {
        let mut words = line.trim_start().split("  ").next()?.split(' ').peekable();
        let names: Vec<_> =
            std::iter::from_fn(|| words.next_if(|word| word.starts_with('-'))).collect();
        names.iter().find(|name| name.trim_end_matches(',') == flag)?;
        Some(match words.next().unwrap_or_default() {
            value if value.ends_with("...>") || value.ends_with("...]") => Arity::Many,
            value if value.starts_with('<') => Arity::One,
            value if value.starts_with('[') => Arity::Optional,
            _ => Arity::None,
        })
    })
}

/// One use of a flag.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flag {
    /// With its dashes, such as `--model`.
    pub name: String,
    pub values: Vec<String>,
}

impl Flag {
    pub fn new(name: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Flag {
        Flag { name: name.to_owned(), values: values.into_iter().map(Into::into).collect() }
    }

    pub fn switch(name: &str) -> Flag {
        Flag { name: name.to_owned(), values: Vec::new() }
    }

    /// Its words on a command line.
    pub fn words(&self) -> Vec<String> {
        match &self.values[..] {
            // Only an optional value would be taken for a flag.
            [value] if value.starts_with('-') && arity(&self.name) == Some(Arity::Optional) => {
                vec![format!("{}={value}", self.name)]
            }
            values => [&self.name].into_iter().chain(values).cloned().collect(),
        }
    }

    /// Whether it says which conversation to open, rather than how to behave.
    pub fn chooses_session(&self) -> bool {
        let names = ["--resume", "--continue", "--session-id", "--fork-session", "--from-pr"];
        names.contains(&self.name.as_str())
    }

    /// Whether it must be left out when Claude Code is started again on the same conversation.
    pub fn acts_once(&self) -> bool {
        self.chooses_session() || self.name == "--worktree" || self.name == "--"
    }
}

pub fn has(flags: &[Flag], name: &str) -> bool {
    flags.iter().any(|flag| flag.name == name)
}

/// Every value of every use of a flag.
pub fn values<'a>(flags: &'a [Flag], name: &'a str) -> impl Iterator<Item = &'a str> {
    let uses = flags.iter().filter(move |flag| flag.name == name);
    uses.flat_map(|flag| flag.values.iter().map(String::as_str))
}

/// The value that counts: the last.
pub fn value<'a>(flags: &'a [Flag], name: &'a str) -> Option<&'a str> {
    values(flags, name).last()
}

/// Variables that do what a flag does.
pub const AS_VARIABLES: [(&str, &str); 2] =
    [("CLAUDE_CODE_SIMPLE", "--bare"), ("CLAUDE_CODE_SAFE_MODE", "--safe-mode")];

/// Print mode warns of an effort that it ignores; a terminal shows that only on its screen.
pub fn doubt_about_effort(flags: &[Flag]) -> Option<String> {
    let levels = ["low", "medium", "high", "xhigh", "max"];
    let effort = value(flags, "--effort")?;
    let is_known = levels.iter().any(|level| level.eq_ignore_ascii_case(effort));
    (!is_known).then(|| {
        format!("Claude Code may ignore --effort {effort}; choose from {}", levels.join(", "))
    })
}

/// Why a flag cannot work on an interactive session in a terminal of ours.
pub fn unworkable(flag: &Flag) -> Option<&'static str> {
    Some(match flag.name.as_str() {
        "--no-session-persistence" => "the answer is read from the session's transcript",
        "--permission-prompt-tool" => "an interactive session asks a person, as under --ask",
        "--allow-account-switch" | "--resume-session-at" => "only print mode reads it",
        "--bg" | "--background" | "--cloud" | "--desktop" | "--environment" | "--teleport"
        | "--tmux" | "--init-only" => "it does not run the prompt in this terminal",
        "--resume" | "--from-pr" if flag.values.is_empty() => "with no value it opens a picker",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_gives_the_arity_of_new_flags() {
        let help = "  -z, --zap [how]  Zap <it>\n  --aB, --a-b <x...>\n      --deep <y>\n  \
                    --on       Like --one\n  --one <a|b>  One";
        let of = |flag| arity_in_help(help, flag);
        assert_eq!([of("-z"), of("--zap")], [Some(Arity::Optional); 2]);
        assert_eq!([of("--aB"), of("--a-b")], [Some(Arity::Many); 2]);
        assert_eq!(
            [of("--on"), of("--one"), of("--deep")],
            [Some(Arity::None), Some(Arity::One), None]
        );
    }
}
