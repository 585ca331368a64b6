//! Which conversation a run takes up, and who has it now.

use anyhow::{Result, bail};
use claude::interactive::flags::{self, Flag};
use claude::interactive::setup::Folders;
use claude::sessions::{Session, Sessions};
use held::{Claim, Held};

#[derive(Default)]
pub struct Target {
    /// The flags that open it.
    pub choice: Vec<Flag>,
    /// Its kept session.
    pub kept: Option<(Held, Session)>,
    /// The run makes a new transcript.
    pub is_new: bool,
    _claim: Option<Claim>,
}

impl Target {
    pub fn find(folders: &Folders, given: &[Flag]) -> Result<Target> {
        let sessions = Sessions::under(&folders.config);
        let mut choice: Vec<_> =
            given.iter().filter(|flag| flag.chooses_session()).cloned().collect();
        // The terminal's own --continue passes over conversations that `claude -p` began.
        if flags::has(&choice, "--continue") {
            choice.retain(|flag| flag.name != "--continue" && flag.name != "--resume");
            choice.extend(sessions.latest_in(&folders.cwd).map(|id| Flag::new("--resume", [id])));
        }
        let wanted =
            flags::value(&choice, "--resume").filter(|_| !flags::has(&choice, "--fork-session"));
        let Some(wanted) = wanted else {
            return Ok(Target {
                is_new: !flags::has(&choice, "--from-pr"),
                choice,
                ..Target::default()
            });
        };
        let is_wanted = |session: &Session| {
            session.id.eq_ignore_ascii_case(wanted)
                || session.name.as_deref() == Some(wanted)
                || session.transcript().is_some_and(|file| file == folders.cwd.join(wanted))
        };
        let live = sessions.live().into_iter().find(is_wanted);
        let kept = match live.map(|session| (Held::of(&session), session)) {
            Some((Some(held), session)) => Some((held, session)),
            Some((None, session)) => bail!(
                "a terminal has session {} (pid {}), and a session never has two drivers; exit it \
                 there, add --fork-session, or use `ct-mirror prompt`",
                session.id,
                session.process.pid
            ),
            None => None,
        };
        let id = kept.as_ref().map_or(wanted, |(_, session)| &session.id);
        let claim = sessions.transcript(id).map(|file| Claim::take(&file)).transpose()?;
        Ok(Target { choice, kept, is_new: false, _claim: claim })
    }

    /// From now on the run is on this conversation.
    pub fn settle_on(&mut self, id: &str) {
        (self.choice, self.is_new) = (vec![Flag::new("--resume", [id])], false);
    }
}
