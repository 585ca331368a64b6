//! The text of a systemd or launchd unit. No I/O.

use std::path::Path;

pub const LAUNCHD: bool = cfg!(target_os = "macos");
pub const LABEL: &str = "claude-term.handoff-exec";
pub const MARK: &str = "Written by `handoff-exec install`";

pub fn text(program: &str, variables: &[(&str, String)]) -> String {
    if LAUNCHD { plist(program, variables) } else { systemd_unit(program, variables) }
}

/// Whether `path` is the unit's program, or the whole value of one of its variables.
pub fn names(unit: &str, path: &Path) -> bool {
    let escaped = (if LAUNCHD { for_plist } else { for_systemd })(&path.to_string_lossy());
    let (before, after) = if LAUNCHD { (&[">"][..], "<") } else { (&["\"", "="][..], "\"") };
    before.iter().any(|before| unit.contains(&[before, &*escaped, after].concat()))
}

fn for_systemd(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%")
}

fn for_plist(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn systemd_unit(program: &str, variables: &[(&str, String)]) -> String {
    let quoted = |text: &str| format!("\"{}\"", for_systemd(text));
    let line = |(name, value): &(&str, String)| {
        format!("Environment={}\n", quoted(&format!("{name}={value}")))
    };
    let environment: String = variables.iter().map(line).collect();
    // systemd refuses some characters in a program's path that it takes in an argument.
    let program = format!("/usr/bin/env {}", quoted(program).replace('$', "$$"));
    format!(
        "\
# {MARK}, which replaces any changes.
[Unit]
Description=The watcher that runs Claude Code's logins and password prompts in front of you

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={program} start
# The program may have been uninstalled by then.
ExecStop=-{program} stop
# The unit may have started your tmux server, which must outlive it.
KillMode=process
{environment}
[Install]
WantedBy=default.target
"
    )
}

fn plist(program: &str, variables: &[(&str, String)]) -> String {
    let string = |text: &str| format!("<string>{}</string>", for_plist(text));
    let line = |(name, value): &(&str, String)| format!("    <key>{name}</key>{}\n", string(value));
    let (environment, program) = (variables.iter().map(line).collect::<String>(), string(program));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK}, which replaces any changes. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{program}<string>start</string></array>
  <key>RunAtLoad</key><true/>
  <!-- launchd throttles a job of no type, and with it the tmux server that this one may start. -->
  <key>ProcessType</key><string>Interactive</string>
  <key>AbandonProcessGroup</key><true/>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_values_stay_text() {
        let (program, variables) = ("/a b/%h$x<&", [("PATH", "\"\\\n%h$x<".to_owned())]);
        let unit = systemd_unit(program, &variables);
        assert!(unit.contains("ExecStart=/usr/bin/env \"/a b/%%h$$x<&\" start\n"), "{unit}");
        assert!(unit.contains(r#"Environment="PATH=\"\\\n%%h$x<""#), "{unit}");
        assert!(plist(program, &variables).contains("<string>/a b/%h$x&lt;&amp;</string>"));
    }
}
