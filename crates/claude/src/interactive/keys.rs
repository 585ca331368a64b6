//! Which keys have which effect in the input box, given the user's `keybindings.json`.

use crate::settings::read_or_null;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::Path;

/// The contexts whose bindings may hold while the input box has the focus.
const CONTEXTS: [&str; 4] = ["Global", "Scroll", "Task", "Chat"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Editor,
    Submit,
    Interrupt,
    NextMode,
}

impl Action {
    /// Its name in the file, and the default chords that have its effect.
    fn defaults(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Action::Editor => ("chat:externalEditor", &["ctrl+g", "ctrl+x ctrl+e"]),
            Action::Submit => ("chat:submit", &["enter", "ctrl+x enter"]),
            Action::Interrupt => ("chat:cancel", &["escape", "ctrl+c"]),
            Action::NextMode => ("chat:cycleMode", &["shift+tab"]),
        }
    }
}

/// Keystrokes that are pressed one after the other, each spelled in one way.
type Chord = Vec<String>;

/// The user's own bindings. An action of `None` unbinds the chord.
pub struct Keybindings(Vec<(Chord, Option<String>)>);

impl Keybindings {
    pub fn read(config: &Path) -> Keybindings {
        Keybindings::parse(&read_or_null(&config.join("keybindings.json")))
    }

    fn parse(file: &Value) -> Keybindings {
        let blocks = file["bindings"].as_array().into_iter().flatten();
        let blocks = blocks.filter(|block| CONTEXTS.iter().any(|name| block["context"] == *name));
        let bindings = blocks.filter_map(|block| block["bindings"].as_object()).flatten();
        let binding =
            |(keys, action): (&String, &Value)| (chord(keys), action.as_str().map(Into::into));
        Keybindings(bindings.map(binding).collect())
    }

    /// Whether a text can be put in the input box and sent.
    pub fn can_enter(&self) -> bool {
        self.keys_for(Action::Editor).is_ok() && self.keys_for(Action::Submit).is_ok()
    }

    /// Keys, as tmux names them, that have this effect and no other. Defaults come first, since
    /// they also work where Claude Code ignores the file.
    pub fn keys_for(&self, action: Action) -> Result<Vec<String>> {
        let (name, defaults) = action.defaults();
        let own = self.0.iter().filter(|(_, bound)| bound.as_deref() == Some(name));
        let chords =
            defaults.iter().map(|keys| chord(keys)).chain(own.map(|(keys, _)| keys.clone()));
        let mut usable = chords.filter(|keys| !keys.is_empty() && !self.shadows(keys, name));
        usable.find_map(|keys| keys.iter().map(|key| tmux_name(key)).collect()).with_context(|| {
            format!(
                "keybindings.json leaves no key that tmux can send for {name}; bind one, or attach"
            )
        })
    }

    fn shadows(&self, wanted: &Chord, action: &str) -> bool {
        self.0.iter().any(|(keys, bound)| match keys == wanted {
            true => bound.as_deref() != Some(action),
            false => bound.is_some() && (keys.starts_with(wanted) || wanted.starts_with(keys)),
        })
    }
}

fn chord(keys: &str) -> Chord {
    let keystroke = |keystroke: &str| {
        let mut parts = Vec::from_iter(keystroke.split('+').map(|part| match part {
            "control" => "ctrl",
            "alt" | "opt" | "option" => "meta",
            "return" => "enter",
            "esc" => "escape",
            other => other,
        }));
        let modifiers = parts.len() - 1;
        parts[..modifiers].sort_unstable();
        parts.join("+")
    };
    keys.to_lowercase().split_whitespace().map(keystroke).collect()
}

/// `None` for a keystroke that a plain terminal cannot tell from another.
fn tmux_name(keystroke: &str) -> Option<String> {
    let is_letter = |key: &str| matches!(key.as_bytes(), [b'a'..=b'z']);
    Some(match keystroke.rsplit_once('+').unwrap_or(("", keystroke)) {
        ("", "enter") => "Enter".to_owned(),
        ("", "escape") => "Escape".to_owned(),
        ("shift", "tab") => "BTab".to_owned(),
        ("meta", "enter") => "M-Enter".to_owned(),
        ("meta", key) if is_letter(key) => format!("M-{key}"),
        ("ctrl", key) if is_letter(key) && !"dhijmz".contains(key) => format!("C-{key}"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn keys(action: Action, bindings: Value) -> Option<String> {
        let file = json!({"bindings": [
            {"context": "Chat", "bindings": bindings},
            {"context": "Select", "bindings": {"enter": null}},
        ]});
        Keybindings::parse(&file).keys_for(action).ok().map(|keys| keys.join(" "))
    }

    #[test]
    fn a_default_is_used_unless_the_user_has_taken_it() {
        assert_eq!(keys(Action::Submit, json!({})).unwrap(), "Enter");
        assert_eq!(keys(Action::Submit, json!({"Return": "chat:newline"})).unwrap(), "C-x Enter");
        assert_eq!(keys(Action::Editor, json!({"control+g": null})).unwrap(), "C-x C-e");
        assert_eq!(keys(Action::Editor, json!({"ctrl+g s": "chat:stash"})).unwrap(), "C-x C-e");
    }

    #[test]
    fn the_users_own_key_is_used_if_tmux_can_send_it() {
        let with = |key: &str| json!({"enter": null, "ctrl+x": "chat:stash", key: "chat:submit"});
        assert_eq!(keys(Action::Submit, with("alt+enter")).unwrap(), "M-Enter");
        assert_eq!(keys(Action::Submit, with("shift+enter")), None);
    }
}
