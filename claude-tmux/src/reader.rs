//! Reads what a session has done since a prompt: its status, its transcripts, and what the mod tells.

use crate::limits::Limits;
use crate::live::Live;
use crate::options::{Event, Sink};
use anyhow::Result;
use claude::print::{Ledger, Message, Partials};
use claude::sessions::{Session, Status, subagent_folder};
use follow::Watcher;
use held::Held;
use sessions::stream::{Read, Transcripts};

/// What a failure's report needs.
#[derive(Default)]
pub struct Seen {
    pub session_id: Option<String>,
    pub screen: Option<String>,
}

pub struct Reader<'a> {
    pub seen: &'a mut Seen,
    pub ledger: Ledger,
    pub live: Option<Live>,
    pub partials: Option<Partials>,
    pub session: Option<Session>,
    /// The session has been seen at work on the prompt.
    pub has_worked: bool,
    files: Option<Transcripts>,
}

impl<'a> Reader<'a> {
    pub fn new(
        seen: &'a mut Seen,
        ledger: Ledger,
        live: Option<Live>,
        partials: Option<Partials>,
    ) -> Self {
        Reader { seen, ledger, live, partials, session: None, has_worked: false, files: None }
    }

    pub fn status(&self) -> &Status {
        self.session.as_ref().map_or(&Status::Starting, |session| &session.status)
    }

    /// Reads the mod's events, then the status. True if either had news.
    pub fn read_status(&mut self, held: &Held, sink: Sink) -> bool {
        let news = self.live.as_mut().is_some_and(|live| live.catch_up(self.partials.as_mut()));
        let before = self.status().clone();
        // Until it has a status, its id may be one that `--resume` is about to replace.
        let now = held.session().filter(|session| session.status != Status::Starting);
        self.session = now.or(self.session.take());
        let Some(session) = &self.session else { return news };
        self.has_worked |= session.status == Status::Busy && session.prompted_at.is_some();
        if self.seen.session_id.as_ref() != Some(&session.id) {
            sink(Event::Started { session_id: self.seen.session_id.insert(session.id.clone()) });
        }
        news || before != session.status
    }

    /// True if there were new rows.
    pub fn read_rows(&mut self, limits: &Limits, sink: Sink) -> Result<bool> {
        let Some(session) = &self.session else { return Ok(false) };
        self.files.take_if(|files| files.id != session.id);
        let files = self.files.get_or_insert_with(|| Transcripts::new(session.id.clone()));
        session.transcript().map_or(Ok(()), |path| files.locate(&path, None))?;
        let mut news = false;
        loop {
            let read = files.read(|file, line| {
                self.ledger.add(file, line.bytes, &mut |message| {
                    pass_on(message, &mut self.partials, sink)
                });
                Ok(())
            })?;
            news |= read != Read::Nothing;
            if read != Read::Part {
                // The pieces come through the bridge, and end with it.
                if self.live.as_ref().and_then(Live::descriptor).is_none() {
                    self.partials.iter_mut().for_each(Partials::end_pieces);
                }
                self.release_partials(false, sink);
                return Ok(news);
            }
            limits.check()?;
        }
    }

    /// Gives the lines that are still held back.
    pub fn finish(&mut self, sink: Sink) {
        self.ledger.announce(&mut |message| pass_on(message, &mut self.partials, sink));
        self.live.iter_mut().for_each(|live| _ = live.catch_up(self.partials.as_mut()));
        self.release_partials(true, sink);
    }

    pub fn release_partials(&mut self, is_over: bool, sink: Sink) {
        let id = self.seen.session_id.as_deref().unwrap_or_default();
        while let Some(line) = self.partials.as_mut().and_then(|all| all.next(id, is_over)) {
            sink(Event::Message(&line));
        }
    }

    /// Whether a transcript is there, and no subagent has one.
    pub fn has_one_transcript(&self) -> bool {
        let transcript = self.files.as_ref().and_then(Transcripts::path);
        transcript.is_some_and(|file| !subagent_folder(file).exists())
    }

    pub fn watch(&self, held: &Held, watcher: &mut Watcher) {
        let status_file = self.session.as_ref().map(|session| session.status_file.clone());
        watcher.watch(&status_file.unwrap_or_else(|| held.status_file()));
        self.files.iter().for_each(|files| files.watch(watcher));
    }
}

fn pass_on(message: Message, partials: &mut Option<Partials>, sink: Sink) {
    match partials {
        Some(partials) => partials.add_line(message),
        None => sink(Event::Message(&message)),
    }
}
