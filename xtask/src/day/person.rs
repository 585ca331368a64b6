//! The person's part in the day, and what they know.

pub const PASSPHRASE: &str = "correct horse";

/// What programs ask in the course of the day, and the answers.
const ANSWERS: [(&str, &str); 4] = [
    ("Passphrase:", PASSPHRASE),
    ("Enter passphrase for key", PASSPHRASE),
    ("[sudo] password:", "hunter2"),
    ("[y/N]", "y"),
];

pub trait Person {
    /// Sessions are numbered as they are started, from 0.
    fn start_session(&mut self);

    fn prompt(&mut self, session: usize, text: &str);

    /// Deals with one thing that waits. If there is none, the error is what the person sees.
    fn answer(&mut self) -> Result<(), String>;

    /// Finds `text` in one of the agent's windows.
    fn look_at(&mut self, window: &str, text: &str);

    /// Looks back over the commands of the day.
    fn review(&mut self);
}

/// The answer to the question on the last line of `screen`.
pub fn answer_to(screen: &str) -> Result<&'static str, String> {
    let rows = Vec::from_iter(screen.trim_end().lines());
    // A long question wraps.
    let end = rows[rows.len().saturating_sub(2)..].concat();
    let found = ANSWERS.iter().find(|(question, _)| end.contains(question));
    found.map(|(_, answer)| *answer).ok_or_else(|| format!("no question in:\n{screen}"))
}
