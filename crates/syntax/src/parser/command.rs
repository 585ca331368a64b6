//! One command: a simple one, a function's definition, or a group, loop or branch.

use super::scanner::{Scanner, ends_word};
use super::script::{Definition, Script};
use crate::block::Command;
use crate::reader::{Nesting, Result, Unreadable::Malformed};
use crate::word::{UNKNOWN, Word, is_assignment};

const KEYWORDS: &[&str] = &[
    "{", "}", "[[", "]]", "!", "if", "then", "elif", "else", "fi", "while", "until", "for",
    "select", "in", "do", "done", "case", "esac", "function", "time", "coproc",
];
const LONGEST_KEYWORD: usize = "function".len();

impl Scanner<'_> {
    /// Reads one command with its redirects. True if it defines a function.
    pub(super) fn command(&mut self, script: &mut Script) -> Result<bool> {
        let first = script.commands.len();
        match self.keyword() {
            Some(("function", end)) => {
                self.at = end;
                self.skip_blanks();
                let name = self.word()?;
                self.empty_parentheses();
                return self.function(name, script).map(|()| true);
            }
            Some(("!" | "time" | "coproc", _)) => return self.simple(script),
            Some((keyword, end)) => {
                self.at = end;
                self.deeper(|scanner| scanner.after_keyword(keyword, script))?;
            }
            None if self.arithmetic()? => self.data(script),
            None if self.eat("(") => {
                self.deeper(|scanner| scanner.inner_list(script))?;
                self.eat(")").then_some(()).ok_or(Malformed)?;
            }
            None => return self.simple(script),
        }
        let mut redirects = Command::default();
        if self.redirects(&mut redirects, script)? {
            script.give_input(first, std::mem::take(&mut redirects.input));
            self.data(script);
        }
        Ok(false)
    }

    /// See [`crate::is_only_words`].
    pub fn is_only_words(&mut self) -> bool {
        if self.keyword().is_some() || is_assignment(self.text) || self.text.contains("\\\n") {
            return false;
        }
        while self.peek().is_some_and(|byte| byte != b'#') {
            match self.word() {
                Ok(word) if !(word.expands && word.text.contains('$')) => self.skip_blanks(),
                _ => return false,
            }
        }
        self.peek().is_none()
    }

    /// The reserved word that stands here, and where it ends.
    pub(super) fn keyword(&self) -> Option<(&'static str, usize)> {
        let (mut letters, mut count) = ([0; LONGEST_KEYWORD], 0);
        let mut rest = self.rest().as_bytes();
        loop {
            rest = match rest {
                [b'\\', b'\n', after @ ..] => after,
                [letter, after @ ..] if !ends_word(*letter) => {
                    *letters.get_mut(count)? = *letter;
                    count += 1;
                    after
                }
                _ => break,
            };
        }
        let keyword = KEYWORDS.iter().find(|keyword| keyword.as_bytes() == &letters[..count])?;
        Some((keyword, self.text.len() - rest.len()))
    }

    fn eat_keyword(&mut self, wanted: &str) -> bool {
        let end = self.keyword().filter(|(keyword, _)| *keyword == wanted);
        end.inspect(|(_, end)| self.at = *end).is_some()
    }

    fn list_until(&mut self, closer: &str, script: &mut Script) -> Result<()> {
        self.inner_list(script)?;
        self.eat_keyword(closer).then_some(()).ok_or(Malformed)
    }

    /// Keeps the substitutions in what was just read, which is no command itself.
    fn data(&mut self, script: &mut Script) {
        let substitutions = std::mem::take(&mut self.found);
        script.commands.push(Command { substitutions, ..Command::default() });
    }

    fn simple(&mut self, script: &mut Script) -> Result<bool> {
        let (start, mut command) = (self.at, Command::default());
        loop {
            self.redirects(&mut command, script)?;
            let end = self.at;
            self.skip_to_token();
            if !self.is_at_word() {
                self.at = end;
                break;
            }
            let word_start = self.at;
            let word = self.word()?;
            if command.words.is_empty() && is_assignment(&self.text[word_start..self.at]) {
                command.assignments.push(word);
            } else if word_start == start && self.empty_parentheses() {
                return self.function(word, script).map(|()| true);
            } else {
                command.words.push(word);
            }
        }
        if self.at == start {
            return Err(Malformed);
        }
        command.source = self.text[start..self.at].to_owned();
        command.substitutions = std::mem::take(&mut self.found);
        script.commands.push(command);
        Ok(false)
    }

    /// Takes the `()` after a function's name, if it is there.
    fn empty_parentheses(&mut self) -> bool {
        let start = self.at;
        let found = ["(", ")"].iter().all(|parenthesis| {
            self.skip_blanks();
            self.eat(parenthesis)
        });
        self.at = if found { self.at } else { start };
        found
    }

    /// Reads a function's body. zsh takes any command for one.
    fn function(&mut self, name: Word, script: &mut Script) -> Result<()> {
        // zsh expands the name.
        self.data(script);
        let (index, first) = (script.definitions.len(), script.commands.len());
        let (name, branch) = (name.text, self.reader.new_branch());
        script.definitions.push(Definition { name, body: first..first, certain: false, branch });
        // So that the body has a command to start at, even if it is `{ }`.
        self.data(script);
        self.skip_lines(script)?;
        self.deeper(|scanner| scanner.command(script))?;
        script.definitions[index].body.end = script.commands.len();
        Ok(())
    }

    fn after_keyword(&mut self, keyword: &str, script: &mut Script) -> Result<()> {
        let first = script.commands.len();
        match keyword {
            "{" => return self.list_until("}", script),
            "[[" => return self.test(script),
            "if" => return self.branches(script),
            "case" => return self.cases(script),
            "while" | "until" => {
                self.list_until("do", script)?;
                self.list_until("done", script)?;
            }
            "for" | "select" => {
                self.loop_head(script)?;
                let closer = if self.eat_keyword("do") { "done" } else { "}" };
                if closer == "}" && !self.eat_keyword("{") {
                    return Err(Malformed);
                }
                self.list_until(closer, script)?;
            }
            _ => return Err(Malformed),
        }
        script.repeat_from(first);
        Ok(())
    }

    fn branches(&mut self, script: &mut Script) -> Result<()> {
        loop {
            self.list_until("then", script)?;
            self.inner_list(script)?;
            if self.eat_keyword("else") {
                return self.list_until("fi", script);
            } else if !self.eat_keyword("elif") {
                return self.eat_keyword("fi").then_some(()).ok_or(Malformed);
            }
        }
    }

    /// Reads `NAME in WORDS;` or `((…));`. The name is taken to be set to the first word.
    fn loop_head(&mut self, script: &mut Script) -> Result<()> {
        self.skip_blanks();
        let mut name = if self.arithmetic()? { None } else { Some(self.word()?) };
        self.data(script);
        self.skip_lines(script)?;
        if let Some(name) = &mut name
            && self.eat_keyword("in")
        {
            self.skip_to_token();
            while self.is_at_word() {
                let item = self.word()?;
                if !name.text.contains('=') {
                    name.text.extend(["=", if item.expands { UNKNOWN } else { &item.text }]);
                }
                self.skip_to_token();
            }
            self.data(script);
        }
        script.commands.push(Command { assignments: Vec::from_iter(name), ..Command::default() });
        self.eat(";");
        self.skip_lines(script)
    }

    fn cases(&mut self, script: &mut Script) -> Result<()> {
        self.skip_blanks();
        self.word()?;
        self.data(script);
        self.skip_lines(script)?;
        self.eat_keyword("in").then_some(()).ok_or(Malformed)?;
        loop {
            self.skip_lines(script)?;
            if self.eat_keyword("esac") {
                return Ok(());
            }
            self.eat("(");
            loop {
                self.skip_blanks();
                self.word()?;
                self.skip_blanks();
                if self.eat_any(&["|", ")"]).ok_or(Malformed)? == ")" {
                    break;
                }
            }
            self.data(script);
            self.inner_list(script)?;
            if self.eat_any(&[";;&", ";;", ";&"]).is_none() {
                return self.eat_keyword("esac").then_some(()).ok_or(Malformed);
            }
        }
    }

    /// Reads through `]]`. No operator before it joins commands.
    fn test(&mut self, script: &mut Script) -> Result<()> {
        loop {
            let before = self.at;
            self.skip_blanks();
            // Within a pattern such as `(#|a)`, it starts no comment.
            if self.at > before || self.text[..before].ends_with('\n') {
                self.skip_to_token();
            }
            if self.eat_keyword("]]") {
                self.data(script);
                return Ok(());
            } else if self.is_at_word() {
                self.word()?;
            } else {
                self.next_char().ok_or(Malformed)?;
            }
        }
    }
}
