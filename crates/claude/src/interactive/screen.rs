//! What the screen says, where no file does.

/// A dialog's words, and what to do about it.
const DIALOGS: [(&str, &str); 12] = [
    (
        "trust this folder",
        "Claude Code does not trust this folder; pass --trust, or run `claude` there once",
    ),
    ("Choose the text style", "Claude Code has not been set up; run `claude` once and log in"),
    ("Select login method", "Claude Code is not logged in; run `claude` once and log in"),
    (
        "Detected a custom API key",
        "Claude Code asks whether to use ANTHROPIC_API_KEY; run `claude` once and answer",
    ),
    (
        "Bypass Permissions mode",
        "Claude Code asks for consent to bypass permissions; run `claude --dangerously-skip-permissions` once and answer",
    ),
    ("MCP server found in this project", MCP),
    ("MCP servers found in this project", MCP),
    ("Settings Error", SETTINGS),
    ("Settings Warning", SETTINGS),
    (
        "external CLAUDE.md file imports",
        "Claude Code asks about external CLAUDE.md imports; run `claude` in this folder once and answer",
    ),
    (
        "Configuration error",
        "Claude Code's configuration (.claude.json) is broken; run `claude` to mend it",
    ),
    ("Resume session", "no one session has that title; give --resume a session id"),
];
const MCP: &str = "Claude Code asks about the MCP servers in .mcp.json; run `claude` in this folder once and answer, or pass --mcp-config .mcp.json --strict-mcp-config";
const SETTINGS: &str = "Claude Code objects to a settings file; mend what its screen names";

/// Each permission mode as `--permission-mode` names it, and as the footer does.
pub const MODES: [(&str, &str); 6] = [
    ("manual", "manual mode on"),
    ("acceptEdits", "accept edits on"),
    ("plan", "plan mode on"),
    ("auto", "auto mode on"),
    ("bypassPermissions", "bypass permissions on"),
    ("dontAsk", "don't ask on"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Screen(pub String);

impl Screen {
    /// The rows above the input box, in it and below it. A dialog takes the box's place.
    fn parts(&self) -> Option<[Vec<&str>; 3]> {
        let rows: Vec<_> = self.0.lines().collect();
        let is_rule = |row: &&str| row.starts_with("──");
        let bottom = rows.iter().rposition(is_rule)?;
        let top = rows[..bottom].iter().rposition(is_rule)?;
        let parts = [&rows[..top], &rows[top + 1..bottom], &rows[bottom + 1..]];
        parts[1].first()?.starts_with(['❯', '!']).then(|| parts.map(<[_]>::to_vec))
    }

    /// Whether the input box shows, and what is entered there would not run in a shell.
    pub fn takes_prompts(&self) -> bool {
        self.parts().is_some_and(|[_, input, _]| input[0].starts_with('❯'))
    }

    pub fn input(&self) -> Option<String> {
        self.parts().map(|[_, input, _]| input.concat())
    }

    /// The cause and the fix, if a start-up dialog that we know is open.
    pub fn startup_dialog(&self) -> Option<&'static str> {
        let found = DIALOGS.iter().find(|(words, _)| self.0.contains(words));
        found.filter(|_| self.parts().is_none()).map(|(_, advice)| *advice)
    }

    /// Whether auto mode, which plan mode uses too, asks because its safety check is out of reach.
    /// No hook is told of that dialog.
    pub fn asks_for_lack_of_a_check(&self) -> bool {
        self.parts().is_none() && self.0.contains("Auto mode can't check actions in this session")
    }

    pub fn asks_something(&self) -> bool {
        let text = self.0.to_lowercase();
        self.parts().is_none()
            && ["enter to ", "esc to ", "❯"].iter().any(|words| text.contains(words))
    }

    pub fn mode(&self) -> Option<&'static str> {
        let footer = self.parts()?[2].concat().to_lowercase();
        let named = MODES.iter().find(|(_, words)| footer.contains(words));
        Some(named.map_or("manual", |(mode, _)| mode))
    }

    /// Claude Code's complaint about its command line.
    pub fn usage_error(&self) -> Option<&str> {
        let of_a_value = |row: &&str| {
            row.starts_with("Error: Invalid session ID")
                || row.starts_with("--agent '")
                || row.starts_with("Error: ") && row.contains(" file not found: ")
                || row.starts_with("MCP config file not found: ")
        };
        // Such a complaint is all that it prints.
        let said = self.0.trim();
        let value = said.lines().find(of_a_value).filter(|_| said.lines().count() <= 3);
        let error = value.map(|row| row.trim_start_matches("Error: "));
        let error = error.or_else(|| said.lines().find_map(|row| row.strip_prefix("error: ")));
        error.map(|error| error.trim_end().trim_end_matches('.'))
    }

    /// How often the conversation shows `/name` with a result under it.
    pub fn results_of_command(&self, name: &str) -> usize {
        let Some([above, ..]) = self.parts() else { return 0 };
        let is_call = |row: &str| {
            row.strip_prefix("❯ /").and_then(|rest| rest.split_whitespace().next()) == Some(name)
        };
        let is_result = |row: &str| row.trim_start().starts_with('⎿');
        above.windows(2).filter(|rows| is_call(rows[0]) && is_result(rows[1])).count()
    }

    pub fn rejects_command(&self, name: &str) -> bool {
        let mut named = self
            .0
            .split("Unknown command: /")
            .skip(1)
            .flat_map(|rest| rest.split_whitespace().next());
        named.any(|word| word == name || word.strip_suffix('.') == Some(name))
    }

    /// What changes while a reply streams in or a hook runs, and not while a request hangs: the
    /// spinner's note, less its clock unless work is going on that has no count.
    pub fn progress(&self) -> String {
        let Some([above, ..]) = self.parts() else { return String::new() };
        let is_spinner = |row: &&&str| row.starts_with(['·', '✢', '*', '✳', '✶', '✻', '✽']);
        let spinner = above.iter().rev().find(is_spinner).copied().unwrap_or_default();
        // The spinner's own word, before the dots, is random and may be one of these.
        let note = spinner
            .split(' ')
            .filter(|word| !word.ends_with('…'))
            .collect::<String>()
            .to_lowercase();
        if ["thinking", "hook", "compacting", "retrying"].iter().any(|work| note.contains(work)) {
            return spinner.to_owned();
        }
        spinner.split(" · ").filter(|note| note.contains("token")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(above: &str, input: &str) -> Screen {
        Screen(format!("{above}\n────\n{input}\n────\n  ⏸ plan mode on (shift+tab to cycle)"))
    }

    #[test]
    fn a_conversation_that_quotes_a_dialog_is_none() {
        assert_eq!(with("● trust this folder", "❯ ").startup_dialog(), None);
        assert!(Screen("────\n ❯ Yes, I trust this folder".into()).startup_dialog().is_some());
    }

    #[test]
    fn the_box_and_footer_are_read() {
        assert!(with("", "❯ a").takes_prompts() && !with("", "! ls").takes_prompts());
        assert_eq!(with("auto mode on", "❯ ").mode(), Some("plan"));
    }

    #[test]
    fn a_command_counts_once_it_has_a_result() {
        let above = "❯ /rename a\n  ⎿  Renamed\n❯ /renamed\n  ⎿  No\n❯ /rename b\n";
        assert_eq!(with(above, "❯ /rename c").results_of_command("rename"), 1);
    }

    #[test]
    fn a_ticking_clock_is_no_progress() {
        let progress = |spinner| with(spinner, "❯ ").progress();
        assert_eq!(progress("✻ Thinking…"), progress("· Thinking… (9s)"));
        assert_ne!(progress("✻ 500 · retrying in 2s"), progress("✻ 500 · retrying in 1s"));
        assert_eq!(
            progress("✻ Baking… (1s · ↓ 4 tokens)"),
            progress("· Baking… (9s · ↓ 4 tokens)")
        );
        assert_ne!(
            progress("✻ Baking… (1s · ↓ 4 tokens)"),
            progress("✻ Baking… (1s · ↓ 5 tokens)")
        );
    }
}
