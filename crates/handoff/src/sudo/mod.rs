//! Finds out whether a sudo would work with no person. It never runs the command itself.

mod listing;

use gate::{Cause, Elevation};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use syntax::options::Argument;
use syntax::{SUDO_OPTIONS, Word};

const SUDO_RESET_TIMEOUT: Duration = Duration::from_secs(2);

/// Tries sudo on `true`, so ask only once the permission rules have let the call through.
pub fn asks_no_password(cause: &Cause, directory: &Path) -> bool {
    let Some(sudo) = Sudo::of(cause, Some(directory)) else { return false };
    let asked = |probe: Output| {
        // The first is sudo's wording, and the second that of sudo-rs.
        let said = String::from_utf8_lossy(&probe.stderr);
        said.contains("password") || said.contains("authentication")
    };
    // It may work on a password that was typed for another command; `-k` ignores those.
    let works = sudo.ask(&[&sudo.target, &["true"]]).is_ok_and(|probe| probe.status.success())
        && !sudo.ask(&[&["-k"], &sudo.target, &["true"]]).is_ok_and(asked);
    works || sudo.is_listed_as_exempt()
}

/// For a hook: it only has sudo list its rules, and so runs nothing as another user.
pub fn is_exempt(cause: &Cause, directory: Option<&Path>) -> bool {
    Sudo::of(cause, directory.filter(|directory| directory.is_dir()))
        .is_some_and(|sudo| rustix::process::geteuid().is_root() || sudo.is_listed_as_exempt())
}

/// Makes sudo forget a password that was typed on this process's controlling terminal. It gives up
/// after two seconds, as sudo can spend long looking up its host's name.
pub fn reset_timestamp() {
    let mut sudo = Command::new("sudo");
    sudo.arg("-k").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Without a sudo there is nothing to forget.
    if let Ok(sudo) = sudo.spawn() {
        wait_for_reset(sudo);
    }
}

/// Waits for a `sudo -k`, but not for long.
pub fn wait_for_reset(mut sudo: Child) {
    let (ended, hear) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(sudo.wait()));
    let _ = hear.recv_timeout(SUDO_RESET_TIMEOUT);
}

struct Sudo<'a> {
    target: Vec<&'a str>,
    command: &'a [Word],
    directory: Option<&'a Path>,
}

impl<'a> Sudo<'a> {
    fn of(cause: &'a Cause, directory: Option<&'a Path>) -> Option<Sudo<'a>> {
        let Some(Elevation::Sudo { options, command }) = &cause.elevation else { return None };
        Some(Sudo { target: target_options(options), command, directory })
    }

    fn ask(&self, words: &[&[&str]]) -> io::Result<Output> {
        let mut sudo = Command::new("sudo");
        sudo.current_dir(self.directory.unwrap_or(".".as_ref()));
        sudo.env("LC_ALL", "C").stdin(Stdio::null()).arg("-n").args(words.concat()).output()
    }

    fn is_listed_as_exempt(&self) -> bool {
        let text = |listed: Output| {
            listed.status.success().then(|| String::from_utf8_lossy(&listed.stdout).into_owned())
        };
        let rules = match self.ask(&[&["-l"]]) {
            Ok(listed) => text(listed).unwrap_or_default(),
            // No person can help with a sudo that is not installed.
            Err(error) => return error.kind() == ErrorKind::NotFound,
        };
        if rules.is_empty() || listing::exempts_all(&rules) {
            return !rules.is_empty();
        }
        if self.command.is_empty() || self.command.iter().any(|word| word.expands) {
            return false;
        }
        // One NOPASSWD entry lets the user list them all, so a listing alone proves nothing.
        let command: Vec<_> = self.command.iter().map(|word| word.text.as_str()).collect();
        let resolved = self.ask(&[&["-l"], &self.target, &command]).ok().and_then(text);
        resolved.is_some_and(|resolved| listing::exempts(&rules, resolved.trim_end()))
    }
}

/// The options that say whom the command runs as.
fn target_options(options: &[Word]) -> Vec<&str> {
    let kept = |argument| match argument {
        Argument::Flag { name, value } => match (name.as_str(), value) {
            // A name that only the shell can work out is asked about as root.
            (_, Some(value)) if value.contains(['$', '`']) || value.is_empty() => vec![],
            ("-u" | "--user", Some(user)) => vec!["-u", user],
            ("-g" | "--group", Some(group)) => vec!["-g", group],
            _ => vec![],
        },
        Argument::Operand { .. } => vec![],
    };
    SUDO_OPTIONS.read(options).flat_map(kept).collect()
}
