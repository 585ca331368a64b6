//! Colours comments, strings, numbers and keywords. One small lexer serves every language, since
//! real grammars would cost more memory than the whole console.

use super::Node;

/// Longer code is shown plain, as a browser is slow with that many elements.
const LONGEST: usize = 64 << 10;

struct Language {
    /// Names in a code fence, and file extensions.
    names: &'static str,
    line_comment: &'static str,
    block_comments: bool,
    quotes: &'static str,
    keywords: &'static str,
}

const LANGUAGES: [Language; 7] = [
    Language {
        names: "rust rs",
        line_comment: "//",
        block_comments: true,
        quotes: "\"",
        keywords: "as async await break const continue crate dyn else enum false fn for if impl in \
            let loop match mod move mut pub ref return self static struct super trait true type \
            unsafe use where while",
    },
    Language {
        names: "js jsx mjs cjs javascript ts tsx typescript json jsonc jsonl",
        line_comment: "//",
        block_comments: true,
        quotes: "\"'`",
        keywords: "as async await break case catch class const continue default delete else enum \
            export extends false finally for from function if import in instanceof interface let \
            new null of return static switch this throw true try type typeof undefined var while",
    },
    Language {
        names: "c h cc cpp hpp c++ cs csharp java kt kotlin go swift scala dart php zig css scss",
        line_comment: "//",
        block_comments: true,
        quotes: "\"'`",
        keywords: "break case catch chan class const continue default defer else enum extends \
            false final for fun func function go if import include interface let namespace new \
            nil null override package private protected public range return static struct switch \
            this throw true try type typedef using val var void while",
    },
    Language {
        names: "py python rb ruby ex exs elixir",
        line_comment: "#",
        block_comments: false,
        quotes: "\"'",
        keywords: "False None True and as assert async await break class continue def del do elif \
            else elsif end except false finally for from if import in is lambda module nil not or \
            pass raise require return self true try unless while with yield",
    },
    Language {
        names: "sh bash zsh fish shell console dockerfile makefile",
        line_comment: "#",
        block_comments: false,
        quotes: "\"'",
        keywords: "case do done elif else esac exit export fi for function if in local return \
            sudo then until while CMD COPY ENV FROM RUN WORKDIR",
    },
    Language {
        names: "toml yaml yml ini conf env tf hcl nix",
        line_comment: "#",
        block_comments: false,
        quotes: "\"'",
        keywords: "true false null",
    },
    Language {
        names: "sql",
        line_comment: "--",
        block_comments: true,
        quotes: "'",
        keywords: "ADD ALTER AND AS BY COLUMN CREATE DELETE DROP FROM GROUP INDEX INSERT INTO JOIN \
            LIMIT NOT NULL ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE and create delete from \
            insert into join on or select set table update values where",
    },
];

/// What to pass as the language of a file's text.
pub fn language_of(path: &str) -> &str {
    path.rsplit(['.', '/']).next().unwrap_or_default()
}

/// Every character of `text` is in the result, in order.
pub fn code(text: &str, language: &str) -> Vec<Node> {
    let is_named =
        |known: &&Language| known.names.split(' ').any(|n| n.eq_ignore_ascii_case(language));
    let Some(language) = LANGUAGES.iter().find(is_named).filter(|_| text.len() <= LONGEST) else {
        return vec![Node::Text(text.to_owned())];
    };
    let (mut nodes, mut plain_from, mut at) = (Vec::new(), 0, 0);
    while at < text.len() {
        let after_space = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        let (length, tag) = language.token(&text[at..], after_space);
        if let Some(tag) = tag {
            nodes.extend((plain_from < at).then(|| Node::Text(text[plain_from..at].to_owned())));
            nodes.push(Node::text_in(tag, &text[at..at + length]));
            plain_from = at + length;
        }
        at += length;
    }
    nodes.push(Node::Text(text[plain_from..].to_owned()));
    nodes
}

impl Language {
    /// The length of the token that `rest` starts with, and its tag if it is coloured.
    fn token(&self, rest: &str, after_space: bool) -> (usize, Option<&'static str>) {
        let first = rest.chars().next().unwrap_or_default();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        if after_space && rest.starts_with(self.line_comment) {
            (rest.find('\n').unwrap_or(rest.len()), Some("span.comment"))
        } else if self.block_comments && rest.starts_with("/*") {
            (rest.find("*/").map_or(rest.len(), |end| end + 2), Some("span.comment"))
        } else if let Some(escaped) = rest.strip_prefix('\\').and_then(|it| it.chars().next()) {
            // An escaped quote opens no string. Each would also search its whole line for an end.
            (1 + escaped.len_utf8(), None)
        } else if self.quotes.contains(first) {
            string_length(rest, first).map_or((1, None), |length| (length, Some("span.string")))
        } else if is_word(first) {
            let (word, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
            let tag = match first {
                '0'..='9' => Some("span.number"),
                _ if self.keywords.split(' ').any(|keyword| keyword == word) => {
                    Some("span.keyword")
                }
                _ => after.starts_with('(').then_some("span.call"),
            };
            (word.len(), tag)
        } else {
            (first.len_utf8(), None)
        }
    }
}

/// `None` for a quote that its line does not close, such as an apostrophe.
fn string_length(rest: &str, quote: char) -> Option<usize> {
    let mut characters = rest.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (_, '\n') if quote != '`' => return None,
            (at, c) if c == quote => return Some(at + 1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_quote_opens_no_string() {
        let text = r#"\"a\" b""#;
        assert_eq!(code(text, "sh"), [Node::Text(text.to_owned())]);
    }
}
