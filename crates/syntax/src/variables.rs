//! The values that a script's own text gives its variables, and the words that they then stand for.

use crate::block::{Command, Input};
use crate::parser::Scanner;
use crate::reader::Reader;
use crate::word::{Word, defaulted};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// The last assignment counts, in whichever branch it stands. A plain value is an array of one.
#[derive(Default)]
pub struct Variables {
    values: HashMap<String, Vec<Word>>,
    /// How often each was assigned.
    assignments: HashMap<String, usize>,
    exported: HashSet<String>,
}

/// The bytes that expansions may still add. Once they are spent, words stay as written.
pub struct Room(pub usize);

impl Room {
    fn take(&mut self, text: &str) -> Option<()> {
        self.0 = self.0.saturating_sub(text.len() + 1);
        (self.0 > 0).then_some(())
    }
}

impl Variables {
    /// Takes note of what a command assigns or unsets.
    pub fn follow(&mut self, command: &Command, positional: &[Word], room: &mut Room) {
        let assignments = match command.words.split_first() {
            None => &command.assignments,
            Some((name, arguments)) => match name.text.as_str() {
                "export" | "local" | "readonly" | "declare" | "typeset" => {
                    if name.text == "export" || arguments.iter().any(|word| word.text == "-x") {
                        let names = arguments.iter().filter_map(|word| word.text.split('=').next());
                        self.exported.extend(names.map(str::to_owned));
                    }
                    arguments
                }
                ":" => return self.take_defaults(arguments),
                "unset" => return self.forget(arguments),
                "read" => return self.read(arguments, &command.input, room),
                _ => return,
            },
        };
        assignments.iter().for_each(|word| self.assign(word, positional, room));
    }

    /// What a new shell starts with: the exports, and the `NAME=value` words in front of it.
    pub fn inherited(
        &self,
        given: [&[Word]; 2],
        positional: &[Word],
        room: &mut Room,
    ) -> Variables {
        let mut child = Variables::default();
        for name in &self.exported {
            let value = self.values.get(name).and_then(|value| value.first());
            if room.take(name).and_then(|()| room.take(value.map_or("", |it| &it.text))).is_none() {
                break;
            }
            child.export(name, value.cloned());
            child
                .assignments
                .extend(self.assignments.get(name).map(|count| (name.clone(), *count)));
        }
        for word in given.into_iter().flatten() {
            let Some(()) = room.take(&word.text) else { break };
            if let Some((name, written)) = word.text.split_once('=') {
                let filled = self.fill(word, name.len() + 1, positional, room);
                child.export(name, Some(guessed(filled.as_deref().unwrap_or(written))));
            }
        }
        child
    }

    fn export(&mut self, name: &str, value: Option<Word>) {
        self.exported.insert(name.to_owned());
        self.values.extend(value.map(|value| (name.to_owned(), vec![value])));
    }

    /// `: "${NAME:=default}"`
    fn take_defaults(&mut self, words: &[Word]) {
        for (name, default) in words.iter().filter_map(|word| defaulted(&word.text)) {
            self.values.entry(name.to_owned()).or_insert_with(|| vec![guessed(default)]);
        }
    }

    fn forget(&mut self, names: &[Word]) {
        names.iter().for_each(|name| drop(self.values.remove(&name.text)));
    }

    /// `read -d '' NAME <<EOF` is how a script keeps a heredoc.
    fn read(&mut self, arguments: &[Word], input: &Input, room: &mut Room) {
        self.forget(arguments);
        if let ([.., delimiter, name], Some(body)) = (arguments, input.text())
            && delimiter.text.is_empty()
            && room.take(&body.text).is_some()
        {
            self.values.insert(name.text.clone(), vec![guessed(&body.text)]);
        }
    }

    fn assign(&mut self, word: &Word, positional: &[Word], room: &mut Room) {
        let Some((name, written)) = word.text.split_once('=') else { return };
        *self.assignments.entry(name.trim_end_matches('+').to_owned()).or_default() += 1;
        let value = match &word.content {
            Some(list) => elements(list).map(|list| self.expand(&list, positional, room).into()),
            // In `if …; then SUDO=sudo; else SUDO=; fi`, sudo may still run.
            None if written.is_empty() => return,
            None => {
                let filled = self.fill(word, name.len() + 1, positional, room);
                Some(vec![guessed(filled.as_deref().unwrap_or(written))])
            }
        };
        match (name.strip_suffix('+'), value) {
            (None, Some(value)) => drop(self.values.insert(name.to_owned(), value)),
            (None, None) => drop(self.values.remove(name)),
            (Some(name), more) => match (self.values.get_mut(name), more.as_deref()) {
                (Some(array), Some(more)) if word.content.is_some() => {
                    array.extend_from_slice(more)
                }
                (Some(value), Some([more])) if !value.is_empty() => value[0].text += &more.text,
                _ => {}
            },
        }
    }

    /// The words with what is known put in: `$NAME`, `"${NAME[@]}"`, `$1`, `"$@"` and `{a,b}`.
    pub fn expand<'a>(
        &self,
        words: &'a [Word],
        positional: &[Word],
        room: &mut Room,
    ) -> Cow<'a, [Word]> {
        let mut expanded = Cow::Borrowed(words);
        let mut changed = false;
        for (index, word) in words.iter().enumerate() {
            let may_change = word.expands && room.0 > 0;
            let meaning = may_change.then(|| self.meaning(word, positional, room)).flatten();
            match meaning.filter(|meaning| index == 0 || !self.is_unsure_option(word, meaning)) {
                Some(meaning) if changed => expanded.to_mut().extend(meaning),
                Some(meaning) => {
                    (expanded, changed) = ([&words[..index], &meaning].concat().into(), true);
                }
                None if changed => expanded.to_mut().push(word.clone()),
                None => {}
            }
        }
        expanded
    }

    /// An option that only some branch may give must not excuse a call, as `sudo -n` would.
    fn is_unsure_option(&self, word: &Word, meaning: &[Word]) -> bool {
        let names = word.text.split('$').skip(1).filter_map(reference);
        let mut counts =
            names.filter_map(|(name, _)| self.assignments.get(name.split('[').next()?));
        !word.text.starts_with('-')
            && meaning.first().is_some_and(|first| first.text.starts_with('-'))
            && counts.any(|count| *count > 1)
    }

    /// A heredoc or here-string, if it names a known variable.
    pub fn fill_input(
        &self,
        input: &Input,
        positional: &[Word],
        room: &mut Room,
    ) -> Option<String> {
        let body = input.text()?;
        if !body.expands || self.values.is_empty() && positional.is_empty() {
            return None;
        }
        // Each command of a group may search the same text.
        room.take(&body.text)?;
        self.fill(body, 0, positional, room)
    }

    fn meaning(&self, word: &Word, positional: &[Word], room: &mut Room) -> Option<Vec<Word>> {
        if let Some((name, "")) = word.text.strip_prefix('$').and_then(reference)
            && name.contains('@')
            && !word.references.is_empty()
        {
            let copy = |word: &Word| {
                room.take(word.content.as_ref().unwrap_or(&word.text)).map(|()| word.clone())
            };
            return self.value(name, positional)?.iter().map(copy).collect();
        }
        if !word.quoted && !word.text.contains('$') {
            // Only what a substitution printed can hold unquoted spaces.
            return match word.text.contains(char::is_whitespace) {
                true => room.take(&word.text).map(|()| fields(&word.text)),
                false => alternatives(&word.text, room),
            };
        }
        let filled = self.fill(word, 0, positional, room)?;
        Some(if word.quoted { vec![guessed(&filled)] } else { fields(&filled) })
    }

    /// The word's text from byte `start` on. Nothing if that names no known variable.
    fn fill(
        &self,
        word: &Word,
        start: usize,
        positional: &[Word],
        room: &mut Room,
    ) -> Option<String> {
        let text = word.text.as_str();
        let (mut filled, mut copied) = (String::new(), start);
        // One reference may hold another, as in `${A:-$B}`.
        let dollars =
            word.references.iter().filter(|range| range.start >= start).flat_map(|range| {
                text[range.clone()].match_indices('$').map(|(at, _)| (range.start + at, range.end))
            });
        for (at, end) in dollars {
            let Some((name, rest)) = reference(&text[at + 1..end]) else { continue };
            let Some(value) = self.value(name, positional) else { continue };
            filled += &text[copied..at];
            for (index, word) in value.iter().enumerate() {
                room.take(&word.text)?;
                filled.extend([if index == 0 { "" } else { " " }, &word.text]);
            }
            copied = end - rest.len();
        }
        (copied > start).then(|| filled + &text[copied..])
    }

    fn value<'a>(&'a self, name: &str, positional: &'a [Word]) -> Option<&'a [Word]> {
        let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        if let Some(array) = name.strip_suffix("[@]").or(name.strip_suffix("[*]")) {
            self.values.get(array).map(Vec::as_slice)
        } else if let Some(first) = name.strip_prefix("@:") {
            positional.get(index(first)?..)
        } else if matches!(name, "@" | "*") {
            Some(positional).filter(|all| !all.is_empty())
        } else if let Some(index) = index(name) {
            positional.get(index..=index)
        } else {
            self.values.get(name)?.get(..1)
        }
    }
}

/// Still marked as expanding, because another branch may have given another value.
fn guessed(text: &str) -> Word {
    Word { expands: true, quoted: true, ..Word::literal(text) }
}

fn fields(text: &str) -> Vec<Word> {
    text.split_ascii_whitespace().map(guessed).collect()
}

/// What the text after a `$` names, and the rest of that text.
fn reference(text: &str) -> Option<(&str, &str)> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if let Some(inside) = text.strip_prefix('{') {
        let end = inside.find(|c| !in_name(c) && !"[]@*:".contains(c))?;
        return Some((&inside[..end], inside[end..].strip_prefix('}')?));
    }
    let is_short = text.starts_with(|c: char| c.is_ascii_digit() || c == '@' || c == '*');
    Some(text.split_at(if is_short { 1 } else { text.find(|c| !in_name(c)).unwrap_or(text.len()) }))
}

/// The words of `a{b,c}d`.
fn alternatives(text: &str, room: &mut Room) -> Option<Vec<Word>> {
    let (before, rest) = text.split_once('{')?;
    let (list, after) = rest.split_once('}').filter(|(list, _)| list.contains(','))?;
    let words = list.split(',').map(|middle| [before, middle, after].concat());
    words.map(|word| room.take(&word).map(|()| guessed(&word))).collect()
}

/// The words within an array's parentheses, unless one of them runs a command.
fn elements(list: &str) -> Option<Vec<Word>> {
    let mut reader = Reader::shallow();
    let (mut scanner, mut words) = (Scanner::new(list, &mut reader), Vec::new());
    loop {
        scanner.skip_to_token();
        if scanner.peek().is_none() {
            return Some(words);
        } else if !scanner.eat("\n") {
            words.push(scanner.word().ok()?);
        }
    }
}
