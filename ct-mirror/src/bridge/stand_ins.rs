//! Pairs each stand-in that was typed with the prompt that it stands for. Either may come first.

use super::port::Port;
use bridge::StandIn;
use serde_json::json;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Claude Code gives a hook ten seconds.
const PATIENCE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct StandIns {
    /// The mod's open questions.
    typed: HashMap<String, (Option<u64>, Instant)>,
    /// Each prompt, with the id under which the mod will report on it.
    prompts: HashMap<String, (u64, String)>,
}

impl StandIns {
    pub fn typed(&mut self, question: Option<u64>, line: &str) {
        let id = StandIn::id_of(line).unwrap_or_default();
        self.typed.insert(id.to_owned(), (question, Instant::now() + PATIENCE));
        self.pair(id);
    }

    /// Gives the id under which the mod will report on the prompt.
    pub fn stands_for(&mut self, line: &str, text: &str) -> u64 {
        let (id, report) = (StandIn::id_of(line).unwrap_or_default(), Port::next_id());
        self.prompts.insert(id.to_owned(), (report, text.to_owned()));
        self.pair(id);
        report
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.typed.values().map(|(_, deadline)| *deadline).min()
    }

    /// With no answer the mod drops the line, so that the model never reads a stand-in.
    pub fn expire(&mut self) {
        for (_, (question, _)) in self.typed.extract_if(|_, (_, due)| Instant::now() >= *due) {
            Port::answer(question, json!(null));
        }
    }

    fn pair(&mut self, id: &str) {
        if let Some(&(question, _)) = self.typed.get(id)
            && let Some((report, text)) = self.prompts.remove(id)
        {
            self.typed.remove(id);
            Port::answer(question, json!({"id": report, "text": text}));
        }
    }
}
