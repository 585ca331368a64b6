//! What a pane shows is never taken for one of tmux's own control-mode lines.

use crate::input::{Input, Vocabulary};
use tmux::control_message::Message;

#[rustfmt::skip]
const WORDS: Vocabulary =
    &["%begin ", "%end ", "%error ", "%exit", "%output ", "%session-changed ", "%1 ", "9 7 1", "9 8 0", "é", " "];

pub fn check(mut input: Input) {
    let (mut lines, mut sent) = (Vec::new(), Vec::new());
    for number in 100..100 + input.below(5) {
        let captured = input.several(3, |input| input.phrase(WORDS));
        let (end, flag, message) = match input.below(4) {
            0 => ("%end", 1, Message::Reply(captured.clone())),
            1 => ("%error", 1, Message::Refusal(captured.clone())),
            2 => (input.one_of(&["%end", "%error"]), 0, Message::OthersReply),
            _ => {
                let rest = format!("%12 {}", captured.concat());
                sent.push(Message::Output { pane: "%12".to_owned(), bytes: rest.len() });
                lines.push(format!("%output {rest}"));
                continue;
            }
        };
        lines.push(format!("%begin 9 {number} {flag}"));
        lines.extend(captured);
        lines.push(format!("{end} 9 {number} {flag}"));
        sent.push(message);
    }
    lines.extend(input.several(4, |input| input.text(WORDS)));
    let mut rest = lines.iter().cloned();
    let mut next_line = || Ok(rest.next().ok_or(std::fmt::Error)?);
    let read = Vec::from_iter(std::iter::from_fn(|| Message::read(&mut next_line).ok()));
    assert!(read.starts_with(&sent), "{lines:?} gave {read:?}");
}
