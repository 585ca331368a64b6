//! One of the changes that "always allow" makes.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// It goes back to Claude Code exactly as it came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion(Value);

impl Suggestion {
    /// What it does, in a line. A kind that we do not know is shown as it is.
    pub fn describe(&self) -> String {
        let described = self.change().zip(self.scope());
        described.map_or_else(|| self.0.to_string(), |(change, scope)| format!("{change} {scope}"))
    }

    fn change(&self) -> Option<String> {
        let listed = |field: &str, each: fn(&Value) -> Option<String>| {
            let items: Option<Vec<_>> = self.0[field].as_array()?.iter().map(each).collect();
            Some(items?.join(", "))
        };
        Some(match self.0["type"].as_str()? {
            "addRules" => format!("{} {}", self.0["behavior"].as_str()?, listed("rules", rule)?),
            "addDirectories" => {
                let folders = listed("directories", |path| path.as_str().map(str::to_owned))?;
                format!("allow access to {folders}")
            }
            "setMode" => format!("switch to {} mode", self.0["mode"].as_str()?),
            _ => return None,
        })
    }

    fn scope(&self) -> Option<&'static str> {
        Some(match self.0["destination"].as_str()? {
            "session" | "cliArg" => "for this session",
            "localSettings" => "in this project, for you",
            "projectSettings" => "in this project, for everyone",
            "userSettings" => "in all your projects",
            _ => return None,
        })
    }
}

fn rule(rule: &Value) -> Option<String> {
    let tool = rule["toolName"].as_str()?;
    Some(
        rule["ruleContent"]
            .as_str()
            .map_or(tool.to_owned(), |content| format!("{tool}({content})")),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_change_is_put_in_words_and_an_unknown_one_is_not_hidden() {
        let rules = json!([{"toolName": "Bash", "ruleContent": "make *"}, {"toolName": "Read"}]);
        let known = json!({"type": "addRules", "behavior": "allow", "rules": rules, "destination": "session"});
        assert_eq!(
            super::Suggestion(known).describe(),
            "allow Bash(make *), Read for this session"
        );
        let unknown = json!({"type": "removeRules", "rules": rules, "destination": "session"});
        assert_eq!(super::Suggestion(unknown.clone()).describe(), unknown.to_string());
    }
}
