//! Lets the agent's `ct-send` type into a window without a dialog, while one program runs there.

use crate::{Entry, Source};
use anyhow::{Context, Result};
use claude::Caller;
use windows::protocol::RunId;
use windows::{SharedSession, WindowState};

impl Entry {
    /// The name of the window, if this is a request to run `ct-send`.
    pub fn sends_keys_to(&self) -> Option<String> {
        let Source::Request { request, .. } = &self.source else { return None };
        let command = request.summary();
        let mut words = command.strip_prefix("ct-send ")?.split_whitespace();
        words.find(|word| !word.starts_with('-')).map(str::to_owned)
    }

    pub fn window_for_keys<'a>(&self, windows: &'a [WindowState]) -> Option<&'a WindowState> {
        let (name, project) = (self.sends_keys_to()?, self.item.project.as_ref()?);
        windows.iter().find(|it| it.name == name && it.project.as_deref() == Some(project.as_ref()))
    }
}

/// For the run that the person was shown, and no later one. `None` takes the allowance back.
pub fn allow_keys(window_id: &str, run: Option<RunId>, caller: Caller) -> Result<()> {
    let session = SharedSession::for_caller(caller)?;
    let mut window = session.by_id(window_id).context("that window has closed")?;
    match run {
        Some(run) => window.allow_keys(run),
        None => window.revoke_keys(),
    }
}
