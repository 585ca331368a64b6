//! Permission rules for the Bash tool, matched as Claude Code matches one command's text.

#[derive(Debug, PartialEq)]
pub struct BashRule {
    /// The text between the wildcards.
    parts: Vec<String>,
    /// `Bash(ls *)` and `Bash(ls:*)` also match a bare `ls`.
    bare: Option<Vec<String>>,
}

impl BashRule {
    /// None for another tool's rule. Plain `Bash` matches everything.
    pub fn parse(rule: &str) -> Option<BashRule> {
        let pattern = match rule.trim().strip_prefix("Bash")? {
            "" | "()" => "*",
            rest => rest.strip_prefix('(')?.strip_suffix(')')?,
        };
        let pattern = squeezed(&pattern.replace("\\(", "(").replace("\\)", ")"));
        let head = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
        let parts = parts_of(&head.map_or(pattern.clone(), |head| format!("{head} *")));
        Some(BashRule { parts, bare: head.map(parts_of) })
    }

    /// Whether the rule's own text holds an operator, so that no single command can match it.
    pub fn spans_operator(&self) -> bool {
        self.parts.iter().any(|part| part.contains(['|', '&', ';', '\n', '<', '>']))
    }

    /// The words that every command which matches it has.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let parts = self.bare.as_ref().unwrap_or(&self.parts).iter();
        let is_separator = |c: char| c.is_whitespace() || "|&;<>".contains(c);
        parts.flat_map(move |part| part.split(is_separator)).filter(|word| !word.is_empty())
    }

    pub fn matches(&self, command: &str) -> bool {
        let command = squeezed(command);
        glob(&self.parts, &command) || self.bare.as_ref().is_some_and(|bare| glob(bare, &command))
    }
}

fn squeezed(text: &str) -> String {
    text.trim().split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `\*` is a star and `\\` a backslash.
fn parts_of(pattern: &str) -> Vec<String> {
    let protected = pattern.replace("\\\\", "\0").replace("\\*", "\u{1}");
    protected.split('*').map(|part| part.replace('\0', "\\").replace('\u{1}', "*")).collect()
}

fn glob(parts: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = parts else { return parts.concat() == text };
    let rest = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    let after = |rest: &'_ str, part: &String| rest.find(part.as_str()).map(|at| at + part.len());
    rest.is_some_and(|rest| {
        middle.iter().try_fold(rest, |rest, part| Some(&rest[after(rest, part)?..])).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_prefixes_and_exact_rules_match() {
        for (rule, command, matches) in [
            ("Bash(curl * | sh)", "curl  -s x | sh", true),
            ("Bash(curl * | sh)", "curl x | shuf", false),
            ("Bash(a && b:*)", "a && b", true),
            ("Bash(a && b:*)", "a && b c", true),
            ("Bash(ls *)", "lsof", false),
            ("Bash(ls*)", "lsof", true),
            ("Bash(echo \\* \\(x\\))", "echo * (x)", true),
            ("Bash(echo \\*)", "echo a", false),
            ("Bash", "anything", true),
        ] {
            assert_eq!(
                BashRule::parse(rule).unwrap().matches(command),
                matches,
                "{rule} {command}"
            );
        }
        assert_eq!(BashRule::parse("BashOutput"), None);
    }
}
