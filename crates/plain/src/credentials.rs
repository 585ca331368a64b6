//! Finds well-known credential shapes, in one pass over a text.
//!
//! Every command's output comes through here, in short-lived processes. Regular expressions would
//! take longer to compile than the rest of such a process's work, so the shapes are matched by hand.

use std::ops::Range;

/// Which bytes may stand in a part of a credential: letters, digits, and these.
type Alphabet = &'static [u8];

const WORD: Alphabet = b"_";
const DASHED: Alphabet = b"_-";
const DOTTED: Alphabet = b"_-.";
const BASE64: Alphabet = b"_-.+/~";

/// What follows a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// At least so many bytes.
    Run(Alphabet, usize),
    /// Sixteen capitals and digits.
    AwsKeyId,
    /// Parts with dots between them, each at least so long.
    Parts(&'static [usize]),
}

/// Tokens that start a word with their issuer's prefix.
#[rustfmt::skip]
const TOKENS: &[(&[&str], Body)] = &[
    (&["AKIA", "ASIA", "ABIA", "ACCA"], Body::AwsKeyId),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Body::Run(WORD, 20)),
    (&["glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "gloas-"], Body::Run(DOTTED, 16)),
    (&["xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
        Body::Run(DASHED, 10)),
    (&["sk-"], Body::Run(DASHED, 20)),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Body::Run(WORD, 10)),
    (&["AIza"], Body::Run(DASHED, 30)),
    (&["ya29.", "GOCSPX-", "hvs.", "hvb.", "hvr.", "tskey-", "ops_eyJ", "pypi-AgE", "dckr_pat_",
       "AGE-SECRET-KEY-"], Body::Run(DOTTED, 16)),
    (&["npm_", "hf_", "whsec_", "dop_v1_", "doo_v1_", "dor_v1_", "shpat_"], Body::Run(b"", 24)),
    (&["SG."], Body::Parts(&[16, 16])),
    (&["eyJ"], Body::Parts(&[8, 8, 0])),
];

const BEARER: &str = "Bearer ";
const SLACK_HOOK: &str = "hooks.slack.com/services/";

/// For each ASCII byte, a bit for each byte that follows it at the start of a prefix. It spares
/// nearly every word a search of [`TOKENS`].
static STARTS: [u128; 128] = {
    const fn note(starts: &mut [u128; 128], prefix: &str) {
        starts[prefix.as_bytes()[0] as usize] |= 1 << prefix.as_bytes()[1];
    }
    let (mut starts, mut row) = ([0; 128], 0);
    while row < TOKENS.len() {
        let mut prefixes = TOKENS[row].0;
        while let [prefix, rest @ ..] = prefixes {
            note(&mut starts, prefix);
            prefixes = rest;
        }
        row += 1;
    }
    note(&mut starts, BEARER);
    note(&mut starts, SLACK_HOOK);
    starts
};

/// Where the secrets lie, in the order of their starts. They may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut search = Search { text: text.as_bytes(), no_parts_before: [0; TOKENS.len()] };
    let (mut secrets, mut at) = (Vec::<Range<usize>>::new(), 0);
    while at < text.len() {
        secrets.extend(search.secret_for(at));
        at += 1;
        if let Some(last) = secrets.last().filter(|last| last.contains(&at)) {
            at = last.end;
        }
    }
    secrets.sort_by_key(|secret| secret.start);
    secrets
}

struct Search<'a> {
    text: &'a [u8],
    /// For each row of [`TOKENS`], the end of a first part that has failed. A prefix further on in
    /// it would fail too, and trying each would take quadratic time.
    no_parts_before: [usize; TOKENS.len()],
}

impl Search<'_> {
    /// The secret that the byte at `at` starts, or is the `=` or `:` before.
    #[inline]
    fn secret_for(&mut self, at: usize) -> Option<Range<usize>> {
        match self.text[at..] {
            [b'=', ..] => self.in_variable(at).or_else(|| self.after_label(at)),
            [b':', b'/', b'/', ..] => self.in_url(at + 3).or_else(|| self.after_label(at)),
            [b':', ..] => self.in_header(at).or_else(|| self.after_label(at)),
            [first @ ..128, second @ ..128, ..]
                if STARTS[usize::from(first)] >> second & 1 == 1 =>
            {
                self.after_prefix(at)
            }
            _ => None,
        }
    }

    fn after_prefix(&mut self, at: usize) -> Option<Range<usize>> {
        let text = self.text;
        let after =
            |prefix: &str| text[at..].starts_with(prefix.as_bytes()).then(|| at + prefix.len());
        if let Some(end) = after(BEARER) {
            return self.encoded(self.skip(end, |byte| byte == b' '), 12);
        } else if let Some(path) = after(SLACK_HOOK) {
            return Some(path..self.run(path, b"_/", 1)?);
        } else if at > 0 && is_in(WORD, text[at - 1]) {
            return None;
        }
        let (row, start) = TOKENS.iter().enumerate().find_map(|(row, (prefixes, _))| {
            Some((row, prefixes.iter().find_map(|prefix| after(prefix))?))
        })?;
        let end = match TOKENS[row].1 {
            Body::Run(alphabet, least) => self.run(start, alphabet, least)?,
            Body::AwsKeyId => {
                let fits = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
                text.get(start..start + 16)?.iter().all(fits).then_some(start + 16)?
            }
            Body::Parts(_) if at < self.no_parts_before[row] => return None,
            Body::Parts(lengths) => {
                let mut end = self.run(start, DASHED, lengths[0])?;
                self.no_parts_before[row] = end - lengths[0];
                for &least in &lengths[1..] {
                    text.get(end).filter(|byte| **byte == b'.')?;
                    end = self.run(end + 1, DASHED, least)?;
                }
                end
            }
        };
        Some(at..end)
    }

    /// `DB_PASSWORD=hunter22`: a name in capitals makes a secret of any value but a reference.
    fn in_variable(&self, equals: usize) -> Option<Range<usize>> {
        let name = self.text[..equals].rsplit(|byte| !is_in(WORD, *byte)).next()?;
        let ends =
            |name: &[u8], endings: &[&str]| endings.iter().any(|it| name.ends_with(it.as_bytes()));
        let is_key = name.strip_suffix(b"KEY").is_some_and(|kind| {
            ends(kind.strip_suffix(b"_").unwrap_or(kind), &["API", "ACCESS", "SECRET", "PRIVATE"])
        });
        let is_secret = is_key
            || ends(name, &["SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE"])
            || name.windows(11).any(|part| part == b"OP_SESSION_");
        let start = self.skip_quote(equals + 1);
        self.text.get(start).filter(|first| is_secret && !b"$`(".contains(first))?;
        let end = self.skip(start, |byte| !is_space(byte) && !is_quote(byte));
        (end - start >= 6).then_some(start..end)
    }

    /// `"apiKey": "…"`: a label in any case makes a secret of a long value.
    fn after_label(&self, separator: usize) -> Option<Range<usize>> {
        let mut label = &self.text[..separator];
        while let [before @ .., b' ' | b'\t'] = label {
            label = before;
        }
        let is_auth = without(label, &["\"auth\""]).is_some();
        let label = without(label, &["\"", "'"]).unwrap_or(label);
        let is_key = without(label, &["key", "keyid", "key_id", "key-id"]).is_some_and(|kind| {
            let kind = without(kind, &["_", " ", "-"]).unwrap_or(kind);
            without(kind, &["api", "access", "account", "secret"]).is_some()
        });
        if !is_auth && !is_key {
            without(label, &["secret", "token", "password", "client-key-data"])?;
        }
        let start = self.skip(separator + 1, |byte| matches!(byte, b' ' | b'\t'));
        self.encoded(self.skip_quote(start), 20)
    }

    /// `Authorization: Basic …`
    fn in_header(&self, colon: usize) -> Option<Range<usize>> {
        without(&self.text[..colon], &["authorization"])?;
        let start = self.skip(colon + 1, |byte| byte == b' ');
        let scheme = ["basic ", "token ", "bearer "].into_iter().find(|scheme| {
            let written = self.text.get(start..start + scheme.len());
            written.is_some_and(|written| written.eq_ignore_ascii_case(scheme.as_bytes()))
        })?;
        self.encoded(self.skip(start + scheme.len(), |byte| byte == b' '), 12)
    }

    /// The password in `user:password@`.
    fn in_url(&self, user: usize) -> Option<Range<usize>> {
        let in_password = |byte| !is_space(byte) && !matches!(byte, b'/' | b'@');
        let colon = self.skip(user, |byte| in_password(byte) && byte != b':');
        self.text.get(colon).filter(|byte| **byte == b':')?;
        let end = self.skip(colon + 1, in_password);
        (end > colon + 1 && self.text.get(end) == Some(&b'@')).then_some(colon + 1..end)
    }

    /// Base64 or the like, with its padding.
    fn encoded(&self, start: usize, least: usize) -> Option<Range<usize>> {
        Some(start..self.skip(self.run(start, BASE64, least)?, |byte| byte == b'='))
    }

    /// The end of a run of at least `least` bytes.
    fn run(&self, start: usize, alphabet: Alphabet, least: usize) -> Option<usize> {
        Some(self.skip(start, |byte| is_in(alphabet, byte))).filter(|end| end - start >= least)
    }

    fn skip(&self, start: usize, fits: impl Fn(u8) -> bool) -> usize {
        start + self.text[start..].iter().take_while(|byte| fits(**byte)).count()
    }

    fn skip_quote(&self, at: usize) -> usize {
        at + usize::from(self.text.get(at).is_some_and(|byte| is_quote(*byte)))
    }
}

/// The text without the first of these endings that it has, in any case.
fn without<'a>(text: &'a [u8], endings: &[&str]) -> Option<&'a [u8]> {
    endings.iter().find_map(|ending| {
        let (before, end) = text.split_at(text.len().checked_sub(ending.len())?);
        end.eq_ignore_ascii_case(ending.as_bytes()).then_some(before)
    })
}

fn is_in(alphabet: Alphabet, byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || alphabet.contains(&byte)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}
