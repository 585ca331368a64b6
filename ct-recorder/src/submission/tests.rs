//! The machine against a model of a shell, with their steps in any order.

use super::machine::{Departure, Input, Machine, Outcome, Refusal, Step};
use crate::scan::Decline;
use crate::shell::Way;
use proptest::prelude::*;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use windows::shell::Dialect;

const RUN: u32 = 7;
const KEY: Way = Way::Key(Dialect::Bash);

#[derive(Clone, Debug)]
enum Happening {
    /// The program in the window takes its next step.
    ProgramMoves,
    /// The oldest of its marks reaches the recorder.
    MarkArrives,
    Milliseconds(u64),
    Other(Input),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Program {
    Shell,
    Declining(Decline),
    /// The local shell, after ssh has dropped.
    OtherShell,
    /// An editor or a REPL, which prints no mark.
    NoShell,
}

struct Window {
    program: Program,
    offered: bool,
    claimed: bool,
    reader_typed: bool,
    has_command: bool,
    text_typed: bool,
    ran: bool,
    steps: usize,
    marks: VecDeque<Input>,
}

impl Window {
    fn step(&mut self, way: Way) {
        if self.program == Program::NoShell || (way != KEY && !self.reader_typed) {
            return;
        }
        match (self.steps, way == KEY) {
            (0, true) => self.claimed = true,
            (1, true) => self.has_command = self.offered,
            (0, false) => {
                let is_meant = self.program != Program::OtherShell;
                self.marks.push_back(Input::Reader { run: RUN, is_meant });
            }
            (1, false) if self.text_typed => self.has_command = true,
            (2, _) if self.has_command => match self.program {
                Program::Declining(why) => self.marks.push_back(Input::Declined(RUN, why)),
                _ => {
                    self.ran = true;
                    self.marks.push_back(Input::Started(RUN));
                }
            },
            _ => return,
        }
        self.steps += 1;
    }
}

/// Plays it all, then lets an hour pass and the program go on as far as it can.
fn play(way: Way, program: Program, happenings: Vec<Happening>) -> (Option<Outcome>, Window) {
    let (mut now, mut outcome) = (Instant::now(), None);
    let mut machine = Machine::new(RUN, way, now);
    let mut window = Window {
        program,
        offered: true,
        claimed: false,
        reader_typed: false,
        has_command: false,
        text_typed: false,
        ran: false,
        steps: 0,
        marks: VecDeque::new(),
    };
    let rest = [Happening::Milliseconds(1_200_000), Happening::ProgramMoves];
    for happening in happenings.into_iter().chain(rest.into_iter().flat_map(|it| vec![it; 3])) {
        let input = match happening {
            Happening::ProgramMoves => {
                window.step(way);
                None
            }
            Happening::MarkArrives => window.marks.pop_front(),
            Happening::Milliseconds(count) => {
                now += Duration::from_millis(count);
                Some(Input::Tick)
            }
            Happening::Other(input) => Some(input),
        };
        let Some(input) = input.filter(|_| outcome.is_none()) else { continue };
        let withdraw = || {
            window.offered = false;
            !window.claimed
        };
        match machine.step(input, now, withdraw) {
            Step::TypeReader => window.reader_typed = true,
            Step::SendScript => window.text_typed = true,
            Step::Done(done) => outcome = Some(done),
            Step::Wait | Step::ResumeOutput | Step::PressCtrlC => {}
        }
    }
    (outcome, window)
}

fn happening() -> impl Strategy<Value = Happening> {
    let others = vec![
        Input::Departed(Departure::Interrupted),
        Input::Departed(Departure::OutOfTime),
        Input::Departed(Departure::Gone),
        Input::WindowClosing,
        Input::PersonRanCommand,
        Input::HooksSettled,
        Input::Reader { run: RUN - 1, is_meant: true },
        Input::Declined(RUN - 1, Decline::Typing),
        Input::Started(RUN - 1),
    ];
    prop_oneof![
        5 => Just(Happening::ProgramMoves),
        3 => Just(Happening::MarkArrives),
        2 => Just(Happening::Other(Input::PromptClear)),
        1 => prop::sample::select(vec![1, 250, 6000, 31_000]).prop_map(Happening::Milliseconds),
        2 => prop::sample::select(others).prop_map(Happening::Other),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, ..testkit::seeded() })]

    #[test]
    fn what_was_given_up_never_starts_and_text_reaches_only_its_shell(
        way in prop::sample::select(vec![KEY, Way::Type]),
        program in prop::sample::select(vec![
            Program::Shell, Program::Shell, Program::OtherShell, Program::NoShell,
            Program::Declining(Decline::Moving), Program::Declining(Decline::Typing),
        ]),
        happenings in prop::collection::vec(happening(), 0..20),
    ) {
        let (outcome, window) = play(way, program, happenings);
        match outcome {
            None => prop_assert!(false, "it never ended"),
            Some(Outcome::Started { .. }) => prop_assert!(window.ran),
            Some(Outcome::Lost) => prop_assert!(window.claimed || window.text_typed),
            Some(_) => prop_assert!(!window.ran, "{outcome:?}"),
        }
        prop_assert!(!window.text_typed || !matches!(program, Program::NoShell | Program::OtherShell));
    }
}

#[test]
fn an_interrupt_drops_an_offer_or_else_follows_its_start() {
    let (now, interrupt) = (Instant::now(), Input::Departed(Departure::Interrupted));
    let dropped = Outcome::Refused(Refusal::Departed(Departure::Interrupted));
    assert_eq!(Machine::new(RUN, KEY, now).step(interrupt, now, || true), Step::Done(dropped));

    let mut machine = Machine::new(RUN, KEY, now);
    assert_eq!(machine.step(interrupt, now, || false), Step::ResumeOutput);
    let started = machine.step(Input::Started(RUN), now, || false);
    assert_eq!(started, Step::Done(Outcome::Started { interrupt: true }));
}

#[test]
fn a_command_that_is_slow_to_start_gets_one_ctrl_c() {
    let now = Instant::now();
    let mut machine = Machine::new(RUN, KEY, now);
    machine.step(Input::Departed(Departure::Interrupted), now, || false);
    assert_eq!(machine.step(Input::Tick, machine.deadline, || false), Step::PressCtrlC);
    let started = machine.step(Input::Started(RUN), now, || false);
    assert_eq!(started, Step::Done(Outcome::Started { interrupt: false }));
}

#[test]
fn a_key_that_the_persons_command_swallowed_is_pressed_again() {
    let now = Instant::now();
    let mut machine = Machine::new(RUN, KEY, now);
    machine.step(Input::PersonRanCommand, now, || true);
    assert_eq!(machine.step(Input::Tick, machine.deadline, || true), Step::Done(Outcome::Retry));
}
