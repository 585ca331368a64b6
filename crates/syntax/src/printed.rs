//! What a command prints, where the text alone shows it: it may be a script on its way to a shell.

use crate::block::{Block, Command, Input, Step};
use crate::reader::MAX_BYTES;
use crate::word::{Word, program_name};

/// All that a block is known to print, whichever of its commands run.
pub fn by_block(block: &Block) -> Option<String> {
    let (mut pipe, mut known) = (None, None::<String>);
    let mut room = 4 * MAX_BYTES;
    for step in block {
        let Step::Run(command) = step else { continue };
        let output = by_command(&command.words, input_of(command, pipe.as_deref(), None));
        let output = output.filter(|_| !command.prints_elsewhere);
        room = room.checked_sub(output.as_ref().map_or(0, String::len))?;
        match output {
            _ if command.feeds_pipe => pipe = output,
            Some(output) => known.get_or_insert_default().extend([&output, "\n"]),
            None => {}
        }
    }
    // In `$(cat file || echo)`, the part that is not known is the one that counts.
    known.filter(|known| !known.trim().is_empty())
}

/// What a command reads.
pub fn input_of<'a>(
    command: &'a Command,
    piped: Option<&'a str>,
    inherited: Option<&'a str>,
) -> Option<&'a str> {
    match &command.input {
        Input::Inherited => inherited,
        Input::Nothing | Input::File => None,
        Input::Pipe | Input::SamePipe => piped,
        Input::Text(body) => Some(&body.get()?.text),
    }
}

pub fn by_command(words: &[Word], input: Option<&str>) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let texts = || arguments.iter().map(|word| word.text.as_str());
    match program_name(&program.text) {
        "cat" if texts().all(|text| text == "-") => input.map(str::to_owned),
        "tee" | "envsubst" => input.map(str::to_owned),
        "echo" => {
            let is_flag = |text: &&str| matches!(*text, "-n" | "-e" | "-E" | "-ne" | "-en");
            // zsh's echo always reads escapes, and bash's does with `-e`.
            Some(unescape(&texts().skip_while(is_flag).collect::<Vec<_>>().join(" ")))
        }
        "printf" => printf(&texts().skip_while(|text| *text == "--").collect::<Vec<_>>()),
        "which" if arguments.len() == 1 => Some(arguments[0].text.clone()),
        "command" if arguments.len() == 2 && arguments[0].text == "-v" => {
            Some(arguments[1].text.clone())
        }
        _ => None,
    }
}

/// Knows `%s` only.
fn printf(arguments: &[&str]) -> Option<String> {
    let (format, values) = arguments.split_first()?;
    let format = unescape(format);
    let mut values = values.iter().copied().peekable();
    let mut output = String::new();
    loop {
        let mut parts = format.split("%s");
        output.extend(parts.next());
        for part in parts {
            output.extend([values.next().unwrap_or_default(), part]);
        }
        if output.len() > MAX_BYTES {
            return None;
        }
        if values.peek().is_none() || !format.contains("%s") {
            return Some(output);
        }
    }
}

/// Reads the backslash escapes of `$'…'`, `echo -e` and `printf`.
pub fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(&after[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(code)?, skip + digits))
        };
        let escape = match after.bytes().next() {
            Some(b'n') => Some(('\n', 1)),
            Some(b't') => Some(('\t', 1)),
            Some(b'r') => Some(('\r', 1)),
            Some(b'e' | b'E') => Some(('\x1b', 1)),
            Some(same @ (b'\\' | b'\'' | b'"')) => Some((same.into(), 1)),
            Some(b'x') => number(1, 2, 16),
            Some(b'u') => number(1, 4, 16),
            Some(b'U') => number(1, 8, 16),
            _ => number(0, 3, 8),
        };
        let (meaning, length) = escape.unwrap_or(('\\', 0));
        plain.push(meaning);
        text = &after[length..];
    }
    plain + text
}
