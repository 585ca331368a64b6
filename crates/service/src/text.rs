//! The text of a systemd or launchd unit. No I/O.

use crate::{Job, Unit};
use std::path::Path;

pub const LAUNCHD: bool = cfg!(target_os = "macos");

type Variables<'a> = &'a [(&'a str, String)];

impl Unit {
    pub(crate) fn text(&self, program: &str, job: &Job, variables: Variables) -> String {
        let write = if LAUNCHD { Unit::plist } else { Unit::systemd_unit };
        write(self, program, job, variables)
    }

    pub(crate) fn mark(&self) -> String {
        format!("Written by `{} install`", self.tool)
    }

    pub(crate) fn label(&self) -> String {
        format!("claude-term.{}", self.tool)
    }

    fn systemd_unit(&self, program: &str, job: &Job, variables: Variables) -> String {
        let quoted = |text: &str| format!("\"{}\"", for_systemd(text));
        let word = |text: &str| format!(" {}", quoted(text).replace('$', "$$"));
        let line = |(name, value): &(&str, String)| {
            format!("Environment={}\n", quoted(&format!("{name}={value}")))
        };
        let environment: String = variables.iter().map(line).collect();
        // systemd refuses some characters in a program's path that it takes in an argument.
        let program = format!("/usr/bin/env{}", word(program));
        let commands = match job {
            Job::StartAndStop => format!(
                "Type=oneshot\nRemainAfterExit=yes\nExecStart={program} start\n\
                 # The program may have been uninstalled by then.\nExecStop=-{program} stop"
            ),
            Job::Serve(arguments) => {
                let arguments: String = arguments.iter().map(|argument| word(argument)).collect();
                format!("ExecStart={program}{arguments}\nRestart=on-failure\nRestartSec=5")
            }
        };
        let (mark, description) = (self.mark(), self.description);
        format!(
            "\
# {mark}, which replaces any changes.
[Unit]
Description={description}

[Service]
{commands}
# The unit may have started a tmux server, which must outlive it.
KillMode=process
{environment}
[Install]
WantedBy=default.target
"
        )
    }

    fn plist(&self, program: &str, job: &Job, variables: Variables) -> String {
        let string = |text: &str| format!("<string>{}</string>", for_plist(text));
        let line =
            |(name, value): &(&str, String)| format!("    <key>{name}</key>{}\n", string(value));
        let (environment, program) =
            (variables.iter().map(line).collect::<String>(), string(program));
        let (arguments, restart) = match job {
            Job::StartAndStop => (string("start"), ""),
            Job::Serve(arguments) => (
                arguments.iter().map(|argument| string(argument)).collect(),
                "\n  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>",
            ),
        };
        let (mark, label) = (self.mark(), self.label());
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {mark}, which replaces any changes. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key><array>{program}{arguments}</array>
  <key>RunAtLoad</key><true/>{restart}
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_values_stay_text() {
        let (program, variables) = ("/a b/%h$x<&", [("PATH", "\"\\\n%h$x<".to_owned())]);
        let tool = Unit { tool: "t", description: "", subject: "", without_it: "" };
        let unit = tool.systemd_unit(program, &Job::StartAndStop, &variables);
        assert!(unit.contains("ExecStart=/usr/bin/env \"/a b/%%h$$x<&\" start\n"), "{unit}");
        assert!(unit.contains(r#"Environment="PATH=\"\\\n%%h$x<""#), "{unit}");
        let plist = tool.plist("p", &Job::Serve(vec![program.to_owned()]), &variables);
        assert!(plist.contains("<string>/a b/%h$x&lt;&amp;</string>"));
    }
}
