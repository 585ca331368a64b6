//! No parser's time grows much faster than a text in which one or two parts repeat.

use super::{
    diff, flags, gate, highlight, journal, mapper, markdown, marks, mask, screen, text, wrapper,
};
use crate::input::{Input, Vocabulary};
use ct_console::render;
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

type Parser = fn(&str);

const PARSERS: [(Vocabulary, Parser); 15] = [
    (gate::WORDS, |text| drop(runner::Outline::of(text))),
    (journal::WORDS, |text| _ = journal::Scratch::new().record(text, text.as_bytes())),
    (markdown::WORDS, |text| drop(render::markdown::render(text))),
    (highlight::WORDS, |text| drop(render::highlight::code(text, "js"))),
    (diff::WORDS, |text| render::diff::Diff::default().add(text, &text.replace('a', "b"), "sh")),
    (screen::WORDS, |text| drop(screen::wrapped(text, 80))),
    (markdown::WORDS, |text| drop(bridge::StandIn::new(text))),
    (markdown::WORDS, |text| drop(render::markdown::with_links(text))),
    (flags::WORDS, |text| drop(claude_tmux::words::split(&flags::words(text), &mut |_| None))),
    (gate::WORDS, |text| drop(::gate::Gate::default().judge(text))),
    (mapper::WORDS, |text| drop(mapper::map(&mapper::rows(text.as_bytes()), 1))),
    (marks::WORDS, |text| drop(marks::scan(text.as_bytes(), 64))),
    (mask::WORDS, |text| drop(plain::Masker::default().mask(text))),
    (text::WORDS, |text| {
        drop(plain::render(text.as_bytes(), plain::Size { columns: 80, rows: 24 }))
    }),
    (wrapper::WORDS, |text| drop(claude::wrapper::Wrapper::decode(text))),
];

/// Four times the text takes a linear parser 4 times as long, and a quadratic one 16.
const SUSPECT: u32 = 7;
/// Less than this harms nobody, and is mostly noise.
const HARMLESS: Duration = Duration::from_millis(500);
const LARGEST: usize = 256 << 10;

pub fn check(mut input: Input) {
    let (words, parse) = input.one_of(&PARSERS);
    let parts: [String; 5] = std::array::from_fn(|_| input.text(words));
    let [first, second, head, middle, tail] = &parts;
    let time = |bytes: usize| {
        let count = bytes / (first.len() + second.len()).max(1);
        let text = [head, &first.repeat(count), middle, &second.repeat(count), tail];
        let text = text.map(String::as_str).concat();
        let start = processor_time();
        parse(&text);
        processor_time() - start
    };
    let (mut bytes, mut before) = (1 << 10, time(1 << 10));
    while bytes < LARGEST {
        bytes *= 4;
        let now = time(bytes);
        if now < before * SUSPECT {
            return;
        }
        assert!(now < HARMLESS, "{bytes} bytes took {now:?}, a quarter {before:?}: {parts:?}");
        before = now;
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}
