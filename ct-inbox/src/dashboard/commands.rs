//! What each key means for the selected row. No I/O.

use super::detail::open_question;
use super::keys::Key;
use super::model::{Form, Model, Purpose};
use super::rows::Row;
use claude::permission_request::Decision;
use handoff::Stage;
use inbox::{Action, Entry, Kind, Source};
use sessions::permission::{Request, Route};
use std::time::Instant;
use windows::WindowState;
use windows::protocol::State;

/// So that the key which names it fits 44 columns.
const WIDEST_PROGRAM: usize = 14;

pub enum Command {
    Quit,
    Act(Entry, Action),
    ShowHandoff(Entry),
    /// Go to the row's terminal.
    Visit(Row),
    /// Allow or stop `ct-send` to a window while its program runs.
    AllowKeys {
        window: Box<WindowState>,
        is_allowed: bool,
        then: Option<(Entry, Action)>,
    },
}

impl Command {
    /// Whether another screen is shown until it has been carried out.
    pub fn leaves_list(&self) -> bool {
        matches!(
            self,
            Command::Act(_, Action::Approve) | Command::ShowHandoff(_) | Command::Visit(_)
        )
    }
}

/// A key that the selected row takes.
pub struct Offer {
    pub key: Key,
    /// For the foot of the screen; empty if another offer's label covers it.
    pub label: String,
    effect: Effect,
}

enum Effect {
    Do(Box<Command>),
    /// As `Do`, but only once the entry has been shown whole.
    Grant(Box<Command>),
    Type(Purpose),
    Tick(usize),
    Answer(String),
}

pub fn on_key(model: &mut Model, key: Key, now: Instant) -> Option<Command> {
    if key == Key::CtrlC {
        return Some(Command::Quit);
    } else if model.deaf_until.is_some_and(|until| now < until) {
        model.go_deaf(now);
        return None;
    } else if model.selection.as_ref().is_some_and(|it| it.form.line.is_some()) {
        return edit_line(model, key);
    }
    model.message = None;
    match key {
        Key::Char('q') | Key::Escape => return Some(Command::Quit),
        Key::Char('k') | Key::Up => model.move_selection(-1),
        Key::Char('j') | Key::Down => model.move_selection(1),
        Key::Char('b') | Key::PageUp => model.selection.as_mut()?.detail.turn_page(-1),
        Key::Char(' ') | Key::PageDown => model.selection.as_mut()?.detail.turn_page(1),
        _ => return take_offer(model, key, now),
    }
    None
}

fn take_offer(model: &mut Model, key: Key, now: Instant) -> Option<Command> {
    let offer = offers(model).into_iter().find(|offer| offer.key == key);
    let selection = model.selection.as_mut()?;
    let is_new = selection.armed_at.is_some_and(|armed| now < armed);
    let Some(Offer { effect, .. }) = offer.filter(|_| !is_new) else {
        // The key may be held down, or begin a sentence whose letters would be taken for answers.
        model.go_deaf(now);
        let why = if is_new { "This is new here. Read it" } else { "No such key here. Pause" };
        model.message = Some(format!("{why}, then press again."));
        return None;
    };
    match effect {
        Effect::Grant(_) | Effect::Answer(_) if !selection.detail.was_shown_whole() => {
            model.message = Some("Read it to its end first: Space shows more.".to_owned());
        }
        Effect::Do(command) | Effect::Grant(command) => return Some(*command),
        Effect::Type(purpose) => selection.form.line = Some((purpose, String::new())),
        Effect::Answer(answer) => return take_answer(model, answer),
        Effect::Tick(choice) => match selection.form.ticked.iter().position(|it| *it == choice) {
            Some(at) => _ = selection.form.ticked.remove(at),
            None => selection.form.ticked.push(choice),
        },
    }
    None
}

fn edit_line(model: &mut Model, key: Key) -> Option<Command> {
    let line = &mut model.selection.as_mut()?.form.line;
    match key {
        Key::Char(c) | Key::Pasted(c) => line.as_mut()?.1.push(c),
        Key::Backspace => _ = line.as_mut()?.1.pop(),
        Key::Escape => *line = None,
        Key::Enter => {
            let (purpose, text) = line.take()?;
            let text = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
            return match (purpose, model.selected()?) {
                (Purpose::Reason, Row::Entry(entry)) => Some(decide(entry, Decision::Deny(text))),
                _ => take_answer(model, text?),
            };
        }
        _ => {}
    }
    None
}

/// Gives the command once every question has its answer.
fn take_answer(model: &mut Model, answer: String) -> Option<Command> {
    let selection = model.selection.as_mut()?;
    let Some(Row::Entry(entry)) = model.rows.get(selection.index) else { return None };
    let Source::Request { request, .. } = &entry.source else { return None };
    selection.form.answers.push(answer);
    selection.form.ticked.clear();
    selection.detail = Default::default();
    let is_complete = open_question(request, &selection.form).is_none();
    is_complete
        .then(|| decide(entry, Decision::Answer(std::mem::take(&mut selection.form.answers))))
}

pub fn offers(model: &Model) -> Vec<Offer> {
    let Some((row, selection)) = model.selected().zip(model.selection.as_ref()) else {
        return Vec::new();
    };
    let mut enter = offer(Key::Enter, "Enter go there", plain(Command::Visit(row.clone())));
    let mut offers = match row {
        Row::Session(..) => Vec::new(),
        Row::Window(window) => keys_offer(window, None).into_iter().collect(),
        Row::Entry(entry) => {
            let act = |action| Command::Act(entry.clone(), action);
            let decline = letter('n', "decline", plain(act(Action::Decline)));
            match &entry.source {
                Source::Request { request, .. } => {
                    for_request(model, entry, request, &selection.form)
                }
                Source::Handoff { stage: Stage::Queued, .. } => vec![decline],
                Source::Handoff { stage: Stage::Confirming, .. } => {
                    vec![letter('y', "run it", grant(act(Action::Approve))), decline]
                }
                Source::Handoff { stage: Stage::Running, .. } => {
                    let show = plain(Command::ShowHandoff(entry.clone()));
                    enter = offer(Key::Enter, "Enter answer here", show);
                    vec![decline]
                }
                Source::SilentWatcher => Vec::new(),
                _ if entry.item.kind.is_urgent() => Vec::new(),
                _ => vec![letter('d', "dismiss", plain(act(Action::Dismiss)))],
            }
        }
    };
    offers.push(enter);
    offers
}

fn for_request(model: &Model, entry: &Entry, request: &Request, form: &Form) -> Vec<Offer> {
    let asks = entry.item.kind == Kind::Question;
    // A channel carries only allow or deny.
    if !request.is_answerable() || (asks && request.route == Route::Channel) {
        return Vec::new();
    }
    let mut offers = Vec::new();
    if let Some(question) = open_question(request, form) {
        for ((index, choice), digit) in question.options.iter().enumerate().zip('1'..='9') {
            let label =
                if index == 0 { format!("1-{} pick", question.options.len()) } else { "".into() };
            let pick = Effect::Answer(choice.label.clone());
            let effect = if question.several { Effect::Tick(index) } else { pick };
            offers.push(offer(Key::Char(digit), &label, effect));
        }
        let ticked: Vec<_> = form.ticked.iter().map(|&at| &*question.options[at].label).collect();
        if !ticked.is_empty() {
            offers.push(letter('y', "send", Effect::Answer(ticked.join(", "))));
        }
        offers.push(letter('o', "own words", Effect::Type(Purpose::Answer)));
    } else {
        let label = if entry.item.kind == Kind::Plan { "approve" } else { "allow" };
        offers.push(letter('y', label, grant(decide(entry, Decision::Allow))));
        let always = letter('a', "always", grant(decide(entry, Decision::AllowAlways)));
        offers.extend(request.can_allow_always().then_some(always));
        let window = model.selected_window();
        offers.extend(window.and_then(|window| keys_offer(window, Some(entry))));
    }
    offers.push(letter('n', "deny", Effect::Type(Purpose::Reason)));
    offers
}

fn keys_offer(window: &WindowState, request: Option<&Entry>) -> Option<Offer> {
    let last = window.status.last.as_ref().filter(|_| window.status.state != State::Idle)?;
    let is_allowed = request.is_some() || !window.status.keys_allowed;
    let then = request.map(|entry| (entry.clone(), Action::Decide(Decision::Allow)));
    let command = Command::AllowKeys { window: Box::new(window.clone()), is_allowed, then };
    let program = inbox::cut(&inbox::visible(&last.text).replace('\n', " "), WIDEST_PROGRAM);
    let label = match is_allowed {
        true => format!("allow ct-send while `{program}` runs"),
        false => "stop allowing ct-send".to_owned(),
    };
    Some(letter('s', &label, grant(command)))
}

fn decide(entry: &Entry, decision: Decision) -> Command {
    Command::Act(entry.clone(), Action::Decide(decision))
}

fn offer(key: Key, label: &str, effect: Effect) -> Offer {
    Offer { key, label: label.to_owned(), effect }
}

fn letter(letter: char, label: &str, effect: Effect) -> Offer {
    offer(Key::Char(letter), &format!("{letter} {label}"), effect)
}

fn plain(command: Command) -> Effect {
    Effect::Do(Box::new(command))
}

fn grant(command: Command) -> Effect {
    Effect::Grant(Box::new(command))
}

#[cfg(test)]
mod tests {
    use super::super::model::REACTION;
    use super::super::sources::Update;
    use super::*;
    use inbox::{Item, Location};

    /// Sudos that wait for `y`, oldest first. The id `failed` is a job's failure instead.
    fn show(model: &mut Model, ids: &[&str], now: Instant) {
        let kind = |id| if id == "failed" { Kind::Failed } else { Kind::Handoff };
        let entry = |&id| Entry {
            item: Item::new(String::from(id), kind(id), "sudo id", std::time::UNIX_EPOCH),
            source: Source::Handoff {
                stage: Stage::Confirming,
                command: None,
                location: Location::Nowhere,
            },
        };
        model.update(Update::Inbox(ids.iter().map(entry).collect(), Vec::new()), now);
    }

    fn approved(model: &mut Model, now: Instant) -> Option<String> {
        model.selection.as_mut()?.detail.show("sudo id".into(), 40, 9);
        match on_key(model, Key::Char('y'), now)? {
            Command::Act(entry, Action::Approve) => Some(entry.item.id),
            _ => None,
        }
    }

    #[test]
    fn a_key_lands_only_on_the_item_that_the_person_had_time_to_see() {
        let (model, start) = (&mut Model::default(), Instant::now());
        let at = |half_reactions: u32| start + REACTION * half_reactions / 2;
        show(model, &["b"], at(0));
        show(model, &["a", "b"], at(0));
        assert_eq!(approved(model, at(0)).as_deref(), Some("b"));

        show(model, &["a"], at(10));
        // As from a key that is held down.
        (10..20).for_each(|moment| assert_eq!(approved(model, at(moment)), None));
        assert_eq!(approved(model, at(22)).as_deref(), Some("a"));

        show(model, &["a", "c"], at(30));
        on_key(model, Key::Down, at(30));
        assert_eq!(approved(model, at(30)), None);
        assert_eq!(approved(model, at(33)).as_deref(), Some("c"));
    }

    #[test]
    fn a_move_and_a_key_do_not_land_on_the_item_that_slid_into_place() {
        let (model, start) = (&mut Model::default(), Instant::now());
        show(model, &["a", "b", "c"], start);
        show(model, &["a", "c"], start);
        on_key(model, Key::Down, start);
        assert_eq!(approved(model, start), None);
        assert_eq!(approved(model, start + REACTION * 2).as_deref(), Some("c"));
    }

    #[test]
    fn what_blocks_work_takes_the_selection_unless_the_person_chose_a_row() {
        let (model, start) = (&mut Model::default(), Instant::now());
        show(model, &["failed"], start);
        show(model, &["a", "failed"], start);
        assert_eq!(approved(model, start), None);
        assert_eq!(approved(model, start + REACTION * 2).as_deref(), Some("a"));
        on_key(model, Key::Down, start + REACTION * 2);
        show(model, &["a", "b", "failed"], start + REACTION * 3);
        assert_eq!(model.selected().unwrap().id(), "failed");
    }

    #[test]
    fn no_letter_of_a_sentence_is_an_answer() {
        // A reason for an item that has just gone, and words that were meant for another pane.
        for (shown, sentence) in [(["b"], "not this one today"), (["a"], "please try")] {
            let (model, start) = (&mut Model::default(), Instant::now());
            show(model, &["a"], start);
            show(model, &shown, start);
            for (letter, count) in sentence.chars().zip(0..) {
                model.selection.as_mut().unwrap().detail.show("sudo id".into(), 40, 9);
                let command = on_key(model, Key::Char(letter), start + REACTION * count / 3);
                assert!(command.is_none(), "{letter} of {sentence}");
            }
        }
    }
}
