//! A desktop notification, through the system's own program. The text is always an argument.

use base::log::OrLog;
use std::process::{Command, Stdio};

const APPLESCRIPT: &str =
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

pub fn show(title: &str, body: &str) {
    let mut notifier =
        Command::new(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
    if cfg!(target_os = "macos") {
        notifier.args(["-e", APPLESCRIPT, title, body]);
    } else {
        notifier.args(["--app-name=claude-term", "--", title, &without_markup(body)]);
    }
    match crate::start_aside(&mut notifier, Stdio::null()) {
        // A server has no desktop, and that is no fault.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
        started => drop(started.or_log("show a desktop notification")),
    }
}

/// notify-send reads backslash escapes in the body, and the desktop then reads it as markup.
fn without_markup(text: &str) -> String {
    text.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_stays_text() {
        assert_eq!(super::without_markup(r"a && <b>\n"), r"a &amp;&amp; &lt;b&gt;\\n");
    }
}
