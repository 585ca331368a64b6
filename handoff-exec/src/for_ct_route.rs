//! The calls that other tools made before the `handoff` crate existed.

pub use handoff::protocol::Shell;
pub use handoff::{UNANSWERED, is_exempt, require_person};
use std::ffi::OsString;

pub fn is_running() -> bool {
    handoff::is_watcher_running(&tmux::Server::users())
}

pub struct Call<'a> {
    pub command: &'a str,
    pub shell: Shell,
    pub directory: &'a std::path::Path,
    pub environment: Vec<(OsString, OsString)>,
    pub attended: bool,
    pub timeout: Option<std::time::Duration>,
}

pub enum Outcome {
    Finished(Finished),
    NeedsNobody,
}

pub struct Finished {
    pub code: u8,
    pub effects: Effects,
}

pub struct Effects {
    pub directory: Option<OsString>,
    pub path_before: String,
    changes: runner::Changes,
}

impl Effects {
    pub fn exports(&self) -> base::exports::Exports {
        let runner::Changes { variables, path, .. } = &self.changes;
        let entries =
            [&path.front[..], std::slice::from_ref(&self.path_before), &path.back].concat();
        let path = (entries.len() > 1).then(|| ("PATH".to_owned(), Some(entries.join(":"))));
        let all = variables.clone().into_iter().chain(path);
        all.map(|(name, value)| (name.into(), value.map(Into::into))).collect()
    }
}

pub fn hand_off(
    session: &windows::Session,
    Call { command, shell, directory, environment, attended, timeout }: Call,
    sink: &mut dyn FnMut(&str) -> std::io::Result<()>,
) -> anyhow::Result<Outcome> {
    let (setup, shell) = (&format!("{} && ", shell.preamble), shell.program.as_ref());
    let call =
        handoff::Handoff { command, shell, setup, directory, environment, attended, timeout };
    let handoff::Outcome::Finished(finished) = handoff::hand_off(session, call, sink)? else {
        return Ok(Outcome::NeedsNobody);
    };
    let runner::Effects { directory, changes, .. } = finished.effects;
    let path_before = std::env::var("PATH").unwrap_or_default();
    let effects = Effects { directory, path_before, changes };
    Ok(Outcome::Finished(Finished { code: finished.code, effects }))
}
