//! Finds out whether a sudo would work with no person. It never runs the command itself.

mod listing;

use crate::Call;
use gate::{Cause, Elevation};
use std::io::ErrorKind;
use std::process::{Command, Output, Stdio};
use syntax::options::Argument;
use syntax::{SUDO_OPTIONS, Word};

pub fn asks_no_password(cause: &Cause, call: &Call) -> bool {
    let Some(Elevation::Sudo { options, command }) = &cause.elevation else { return false };
    let target = target_options(options);
    let sudo = |words: &[&[&str]]| {
        let mut sudo = Command::new("sudo");
        sudo.env_clear().envs(call.environment.iter().cloned()).env("LC_ALL", "C");
        sudo.current_dir(call.directory).stdin(Stdio::null());
        sudo.arg("-n").args(words.concat()).output()
    };
    match sudo(&[&target, &["true"]]) {
        // It may have worked on a password that was typed for another command; `-k` ignores those.
        Ok(probe) if probe.status.success() => {
            let asked = |probe: Output| String::from_utf8_lossy(&probe.stderr).contains("password");
            if !sudo(&[&["-k"], &target, &["true"]]).is_ok_and(asked) {
                return true;
            }
        }
        // No person can help with a sudo that is not installed.
        Err(error) => return error.kind() == ErrorKind::NotFound,
        Ok(_) => {}
    }
    if command.is_empty() || command.iter().any(|word| word.expands) {
        return false;
    }
    // One NOPASSWD entry lets the user list them all, so a listing alone proves nothing.
    let list = |words: &[&[&str]]| {
        let listed = sudo(words).ok().filter(|listed| listed.status.success())?;
        Some(String::from_utf8_lossy(&listed.stdout).into_owned())
    };
    let command: Vec<_> = command.iter().map(|word| word.text.as_str()).collect();
    list(&[&["-l"], &target, &command]).is_some_and(|resolved| {
        list(&[&["-l"]]).is_some_and(|rules| listing::exempts(&rules, resolved.trim_end()))
    })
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
