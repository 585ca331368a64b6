//! Our entries in `settings.json`: putting them in, and taking them out again. No I/O.

use crate::json::{self, Document};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const FILE: &str = "settings.json";

/// Only what is safe unasked. `ct-run` or `ct-send` here would carry commands past deny rules.
pub const ALLOWED: [&str; 3] = ["Bash(ct-use:*)", "Bash(ct-read:*)", "Bash(claude-term list:*)"];

pub(crate) const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
pub(crate) const PREFIX: &[&str] = &["env", SHELL_PREFIX];
const FORMER: &[&str] = &["env", "CLAUDE_TERM_PREFIX"];
const ROUTE: &[&str] = &["env", "CLAUDE_TERM_ROUTE"];
const BARE_ROUTER: &str = "ct-route";
const ALLOW: &[&str] = &["permissions", "allow"];
/// What holds our entries, innermost first.
const CONTAINERS: [&[&str]; 4] = [ALLOW, &["permissions"], &["env"], &[]];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Route {
    /// Every Bash call is shown and recorded, and can ask you for a password
    All,
    /// Only calls that start with `ct-use`
    Named,
}

pub struct Wanted {
    /// The path of the installed `ct-route`; none if the prefix is set in `.claude.json`.
    pub router: Option<String>,
    /// A prefix that the user's shell exports, which ours in the settings would override.
    pub exported: Option<String>,
    /// With none, an earlier choice stands.
    pub route: Option<Route>,
}

/// What the edited text no longer shows. It holds nothing of the user's that could be secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Before {
    no_file: bool,
    /// The file's text, if that was only white space.
    blank: Option<String>,
    /// The text of the containers that were there but empty.
    empty: BTreeMap<String, String>,
    /// Those of our rules that the user already had.
    rules: BTreeSet<String>,
    route: Option<String>,
    former_was_exported: bool,
}

pub struct Settings {
    document: Document,
    /// The text, if there was no JSON in it. `Some(None)` is a missing file.
    unwritten: Option<Option<String>>,
}

/// Whether a prefix starts `ct-route`, from any folder or through another program.
pub fn is_router(prefix: &str) -> bool {
    prefix.split([' ', '"', '\'']).any(|word| word.rsplit('/').next() == Some("ct-route"))
}

impl Settings {
    pub fn parse(bytes: Option<&[u8]>) -> Result<Settings> {
        let text = bytes.map(std::str::from_utf8).transpose();
        let text = text.ok().context("it is not UTF-8; save it as UTF-8")?;
        let written = text.filter(|text| !text.trim_start_matches('\u{feff}').trim().is_empty());
        let document = Document::parse(written.unwrap_or("{}\n").to_owned()).map_err(|error| {
            anyhow::anyhow!("it is not valid JSON ({error}), so Claude Code ignores it; correct it")
        })?;
        for (path, opening, kind) in [
            (&["env"][..], '{', "an object"),
            (&["permissions"], '{', "an object"),
            (ALLOW, '[', "a list"),
            (PREFIX, '"', "a string"),
            (FORMER, '"', "a string"),
        ] {
            let fits = document.get(path).is_none_or(|value| value.starts_with(opening));
            ensure!(fits, "`{}` is not {kind}; correct or remove it", path.join("."));
        }
        Ok(Settings { document, unwritten: written.is_none().then(|| text.map(str::to_owned)) })
    }

    pub fn prefix(&self) -> Option<String> {
        self.string(PREFIX)
    }

    /// The user's own prefix, to which `ct-route` hands on.
    pub fn former_prefix(&self) -> Option<String> {
        self.string(FORMER).filter(|former| !former.is_empty())
    }

    pub fn is_routed(&self) -> bool {
        self.prefix().is_some_and(|prefix| is_router(&prefix))
    }

    pub fn routes_all(&self) -> bool {
        self.string(ROUTE).is_none_or(|route| route != "named")
    }

    /// Whether an installer has been here, on this machine or another.
    pub fn has_our_entries(&self) -> bool {
        self.is_routed() || ALLOWED.iter().all(|rule| self.allows(rule))
    }

    /// Whether the prefix must stay in this file. A bare `ct-route` is the user's own choice. And
    /// where ct-route hands on to a prefix of the user's, which may be a guard, it is better that
    /// calls fail on a machine without ct-route than that they run without the guard.
    pub fn keeps_prefix(&self, before: &Before) -> bool {
        let is_users = |prefix: String| prefix == BARE_ROUTER || !is_router(&prefix);
        self.prefix().is_some_and(is_users)
            || self.document.get(FORMER).is_some() && !before.former_was_exported
    }

    pub fn allows(&self, rule: &str) -> bool {
        self.document.contains(ALLOW, rule)
    }

    /// Notes what is the user's own, in settings that never held our entries.
    pub fn survey(&self) -> Before {
        let rules = ALLOWED.into_iter().filter(|rule| self.allows(rule)).map(str::to_owned);
        let route = self.document.get(ROUTE).map(str::to_owned);
        Before { rules: rules.collect(), route, ..Before::default() }
    }

    pub fn add(mut self, wanted: &Wanted, before: &mut Before) -> String {
        if let Some(text) = self.unwritten.take() {
            (before.no_file, before.blank) = (text.is_none(), text);
        }
        for path in CONTAINERS {
            match self.document.get(path) {
                None => before.empty.remove(&path.join(".")),
                Some(text) if self.document.is_empty(path) => {
                    before.empty.insert(path.join("."), text.to_owned())
                }
                Some(_) => None,
            };
        }
        let had_variables = !self.document.is_empty(&["env"]);
        self.take_over_prefix(wanted, before);
        match wanted.route {
            Some(Route::Named) => self.document.set(ROUTE, "\"named\""),
            Some(Route::All) if !self.routes_all() => drop(self.document.remove(ROUTE)),
            _ => {}
        }
        if had_variables && self.document.is_empty(&["env"]) {
            self.put_back(&["env"], before.empty.get("env").cloned());
        }
        for rule in ALLOWED {
            if !self.allows(rule) {
                self.document.push(ALLOW, rule);
                before.rules.remove(rule);
            }
        }
        self.document.into_text()
    }

    fn take_over_prefix(&mut self, wanted: &Wanted, before: &mut Before) {
        let own = self.document.get(PREFIX).filter(|_| !self.is_routed()).map(str::to_owned);
        match (&wanted.router, self.prefix()) {
            (None, _) => drop(self.document.remove(PREFIX)),
            (Some(router), Some(prefix)) if prefix == *router || prefix == BARE_ROUTER => {}
            (Some(router), _) => self.document.set(PREFIX, &json::literal(router)),
        }
        let may_follow_shell = before.former_was_exported || self.document.get(FORMER).is_none();
        if let Some(own) = own {
            self.document.set(FORMER, &own);
            before.former_was_exported = false;
        } else if let Some(exported) = wanted.exported.as_ref().filter(|_| may_follow_shell) {
            self.document.set(FORMER, &json::literal(exported));
            before.former_was_exported = true;
        }
    }

    /// The text without our entries; none if there should be no file.
    pub fn remove(mut self, before: &Before) -> Option<String> {
        if let Some(text) = self.unwritten {
            return text;
        }
        let filled = CONTAINERS.map(|path| !self.document.is_empty(path));
        let former = self.document.get(FORMER).filter(|_| !before.former_was_exported);
        if self.is_routed() {
            self.put_back(PREFIX, former.map(str::to_owned));
        }
        self.document.remove(FORMER);
        self.put_back(ROUTE, before.route.clone());
        for rule in ALLOWED.into_iter().filter(|rule| !before.rules.contains(*rule)) {
            self.document.remove_element(ALLOW, rule);
        }
        for (path, was_filled) in CONTAINERS.into_iter().zip(filled) {
            if was_filled && self.document.is_empty(path) {
                self.put_back(path, before.empty.get(&path.join(".")).cloned());
            }
        }
        if self.document.is_empty(&[]) && (before.no_file || before.blank.is_some()) {
            return before.blank.clone();
        }
        Some(self.document.into_text())
    }

    fn put_back(&mut self, path: &[&str], value: Option<String>) {
        match value {
            Some(value) => self.document.set(path, &value),
            None => drop(self.document.remove(path)),
        }
    }

    fn string(&self, path: &[&str]) -> Option<String> {
        json::string(self.document.get(path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    /// An object's or array's text from some of `items`, with any white space between them.
    fn container(ends: [char; 2], items: Vec<String>) -> impl Strategy<Value = String> {
        let space = || select(vec!["", " ", "\n  ", "\r\n\t", "\n\n    "]);
        let count = items.len();
        (subsequence(items, 0..=count).prop_shuffle(), space(), space(), space()).prop_map(
            move |(items, first, between, last)| {
                let items = items.join(&format!(",{between}"));
                format!("{}{first}{items}{last}{}", ends[0], ends[1])
            },
        )
    }

    fn settings() -> impl Strategy<Value = String> {
        let owned = |items: &[&str]| items.iter().map(|item| item.to_string()).collect();
        let variables = [
            r#""A" : "}\"""#,
            r#""CLAUDE_CODE_SHELL_PREFIX":"\/opt\/l\u00f6g -v""#,
            r#""CLAUDE_TERM_ROUTE": "no""#,
        ];
        let env = container(['{', '}'], owned(&variables));
        let allow = container(['[', ']'], owned(&[r#""Read""#, r#""Bash(ct-read:*)""#]));
        let permissions = allow.prop_flat_map(move |allow| {
            container(['{', '}'], owned(&[&format!("\"allow\": {allow}"), r#""deny":[]"#]))
        });
        (env, permissions).prop_flat_map(move |(env, permissions)| {
            let (env, permissions) =
                (format!("\"env\":{env}"), format!("\"permissions\": {permissions}"));
            container(['{', '}'], owned(&[&env, &permissions, r#""n": 1.50e0"#]))
        })
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn adding_is_idempotent_and_removing_undoes_it(
            text in settings(),
            exported in proptest::option::of(Just("/opt/audit".to_owned())),
            route in proptest::option::of(Just(Route::Named)),
            prefers_machine_file: bool,
        ) {
            let parse = |text: &str| Settings::parse(Some(text.as_bytes())).unwrap();
            let mut before = parse(&text).survey();
            let is_here = !prefers_machine_file || parse(&text).keeps_prefix(&before);
            let router = is_here.then(|| "/h/bin/ct-route".to_owned());
            let wanted = Wanted { router, exported, route };
            let added = parse(&text).add(&wanted, &mut before);
            prop_assert_eq!(parse(&added).is_routed(), is_here);
            prop_assert!(ALLOWED.iter().all(|rule| parse(&added).allows(rule)));
            let former = parse(&text).prefix().or(wanted.exported.clone());
            prop_assert_eq!(parse(&added).former_prefix(), former);
            prop_assert_eq!(&parse(&added).add(&wanted, &mut before), &added);
            prop_assert_eq!(parse(&added).remove(&before), Some(text));
        }
    }
}
