//! Reads what `sudo -l` prints.

use regex_lite::Regex;

/// Whether `command`, which the rules permit and which starts with a full path, needs no password.
/// In doubt, it needs one.
pub fn exempts(listing: &str, command: &str) -> bool {
    let entries = entries(listing);
    // As in sudoers, the last match decides.
    match entries.iter().rfind(|(_, pattern)| matches(pattern, command)) {
        Some((exempt, _)) => *exempt,
        None => !entries.is_empty() && entries.iter().all(|(exempt, _)| *exempt),
    }
}

/// Whether no command at all, run as any user, needs a password.
pub fn exempts_all(listing: &str) -> bool {
    let last = listing.lines().map(str::trim).rfind(|line| line.starts_with('('));
    last.is_some_and(|line| {
        line.starts_with("(ALL") && entries(line).last() == Some(&(true, "ALL"))
    })
}

/// Each command pattern, and whether it is tagged NOPASSWD.
fn entries(listing: &str) -> Vec<(bool, &str)> {
    let rules = listing.lines().filter_map(|line| line.trim().strip_prefix('(')?.split_once(") "));
    let mut entries = Vec::new();
    for (_, commands) in rules {
        let mut exempt = false;
        for mut pattern in commands.split(", ") {
            while let Some((tag, rest)) = pattern.split_once(": ")
                && tag.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
            {
                exempt = tag == "NOPASSWD" || (exempt && tag != "PASSWD");
                pattern = rest;
            }
            entries.push((exempt, pattern));
        }
    }
    entries
}

fn matches(pattern: &str, command: &str) -> bool {
    let (path, arguments) = pattern.split_once(' ').unwrap_or((pattern, "*"));
    let (program, given) = command.split_once(' ').unwrap_or((command, ""));
    // Where /bin is /usr/bin, sudo takes either spelling for the other.
    let merged = |path: &str| path.strip_prefix("/usr").unwrap_or(path).to_owned();
    let path = merged(path) + if path.ends_with('/') { "*" } else { "" };
    pattern == "ALL"
        || (glob(&path, &merged(program), "[^/]") && glob(arguments.trim_matches('"'), given, "."))
}

fn glob(pattern: &str, text: &str, any: &str) -> bool {
    let escaped = regex_lite::escape(&pattern.replace('\\', ""));
    let regex = escaped.replace(r"\*", &format!("{any}*")).replace(r"\?", any);
    Regex::new(&format!("^{regex}$")).is_ok_and(|regex| regex.is_match(text))
}

#[cfg(test)]
mod tests {
    const LISTING: &str = "\
Matching Defaults entries for a on b:
    env_reset, use_pty

User a may run the following commands on b:
    (ALL : ALL) ALL
    (root) NOPASSWD: /bin/systemctl restart *, /usr/bin/apt, PASSWD: /usr/bin/apt purge *
    (root) SETENV: NOPASSWD: /opt/tools/, /usr/bin/id \"\"
";

    #[test]
    fn only_a_last_entry_for_all_users_and_commands_exempts_all() {
        let with = |last: &str| super::exempts_all(&format!("{LISTING}    {last}\n"));
        assert!(with("(ALL : ALL) NOPASSWD: ALL") && with("(ALL) SETENV: NOPASSWD: ALL"));
        assert!(!with("") && !with("(postgres) NOPASSWD: ALL") && !with("(ALL) ALL"));
    }

    #[test]
    fn the_last_matching_entry_decides() {
        for (command, exempt) in [
            ("/usr/bin/systemctl restart nginx", true),
            ("/usr/bin/systemctl stop nginx", false),
            ("/usr/bin/apt update", true),
            ("/usr/bin/apt purge x", false),
            ("/opt/tools/a b", true),
            ("/opt/tools/a/b", false),
            ("/usr/bin/id", true),
            ("/usr/bin/id -u", false),
        ] {
            assert_eq!(super::exempts(LISTING, command), exempt, "{command}");
        }
    }
}
