//! Hides well-known credential shapes in text that arrives in whole lines.

use crate::keys::PrivateKeys;
use regex::bytes::{Captures, Regex, RegexBuilder};
use std::sync::OnceLock;

pub const MASK: &str = "[masked]";

/// Each shape's pattern, whose one group is the secret, after the words of which the text must
/// hold one in lower case. Compiling them all would take longer than the rest of a read.
const SHAPES: [(&str, &str); 16] = [
    ("akia asia abia acca", r"\b((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})"),
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\b((?:gh[pousr]|github_pat)_\w{20,})"),
    ("glpat- glrt- gldt- glptt- glcbt- gloas-", r"\b(gl(?:pat|rt|dt|ptt|cbt|oas)-[\w.-]{16,})"),
    ("xox xapp-", r"\b((?:xox[a-z]|xapp)-[\w-]{10,})"),
    ("sk-", r"\b(sk-[\w-]{20,})"),
    ("k_live_ k_test_", r"\b([sr]k_(?:live|test)_\w{10,})"),
    ("aiza", r"\b(AIza[\w-]{30,})"),
    (
        "ya29. gocspx- hvs. hvb. hvr. tskey- ops_eyj pypi-age dckr_pat_ age-secret-key-",
        r"\b((?:ya29\.|GOCSPX-|hv[sbr]\.|tskey-|ops_eyJ|pypi-AgE|dckr_pat_|AGE-SECRET-KEY-)[\w.-]{16,})",
    ),
    ("npm_ hf_ whsec_ _v1_ shpat_", r"\b((?:npm|hf|whsec|do[por]_v1|shpat)_[A-Za-z0-9]{24,})"),
    ("sg.", r"\b(SG\.[\w-]{16,}\.[\w-]{16,})"),
    ("eyj", r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (
        "secret= token= password= passwd= passphrase= key= op_session_",
        r#"(?:SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|(?:API|ACCESS|SECRET|PRIVATE)_?KEY|OP_SESSION_\w+)=["']?([^\s"'$`(][^\s"']{5,})"#,
    ),
    (
        "secret token password key \"auth\"",
        r#"(?i:secret|token|password|(?:api|access|account|secret)[_ -]?key(?:[_-]?id)?|"auth"|client-key-data)["']?[ \t]*[=:][ \t]*["']?([\w+/.~-]{20,}=*)"#,
    ),
    (
        "authorization: bearer",
        r"(?:(?i:authorization): *(?i:basic|token|bearer)|Bearer) +([\w+/.~-]{12,}=*)",
    ),
    ("://", r"://[^\s/:@]*:([^\s/@]+)@"),
    ("hooks.slack.com", r"hooks\.slack\.com/services/([\w/]+)"),
];

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

#[derive(Clone, Default)]
pub struct Masker {
    keys: PrivateKeys,
}

impl Masker {
    pub fn mask(&mut self, text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let mut text = self.keys.mask(text).into_bytes();
        for ((words, pattern), compiled) in SHAPES.iter().zip(&COMPILED) {
            if words.split(' ').any(|word| lower.contains(word)) {
                let compile = || {
                    RegexBuilder::new(pattern).unicode(false).build().expect("the shapes are valid")
                };
                text = compiled.get_or_init(compile).replace_all(&text, masked).into_owned();
            }
        }
        String::from_utf8_lossy(&text).into_owned()
    }
}

fn masked(found: &Captures) -> Vec<u8> {
    let whole = found.get_match();
    let secret = found.get(1).unwrap_or(whole);
    let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
    [&whole.as_bytes()[..before], MASK.as_bytes(), &whole.as_bytes()[after..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(text: &str) -> String {
        Masker::default().mask(text)
    }

    #[test]
    fn credentials_are_masked_and_their_labels_stay() {
        let filler = "a1B2".repeat(10);
        for (label, secret, after) in [
            ("id ", format!("AKIA{}", "A1".repeat(8)), " x"),
            ("", format!("ghp_{filler}"), "\n"),
            ("key: ", format!("sk-ant-api03-{filler}"), ""),
            ("", format!("glpat-{filler}"), ""),
            ("", format!("xoxb-{filler}"), ""),
            ("", format!("sk_live_{filler}"), ""),
            ("", format!("AIza{filler}"), ""),
            ("", format!("ya29.{filler}"), ""),
            ("", format!("dop_v1_{filler}"), ""),
            ("", format!("SG.{filler}.{filler}"), ""),
            ("https://hooks.slack.com/services/", format!("T0/B0/{filler}"), ""),
            ("aws_secret_access_key = ", filler.clone(), ""),
            ("\"SecretAccessKey\": \"", filler.clone(), "\","),
            ("export DB_PASSWORD='", "hunter22é".to_owned(), "'"),
            ("Authorization: Bearer ", filler.clone(), ""),
            ("postgres://app:", "pw".to_owned(), "@db/x"),
            ("", format!("eyJ{filler}.eyJ{filler}.{filler}"), ""),
        ] {
            assert_eq!(mask(&format!("{label}{secret}{after}")), format!("{label}{MASK}{after}"));
        }
    }

    #[test]
    fn everyday_text_is_left_alone() {
        let text = "commit 3f786850e387550fdab836ed7e6dc881de23001b\ntask-list-of-the-many-things-to-do\n\
            Password: \nTOKEN=$GH_TOKEN\nhttp://localhost:3000/a@b\ntokens: 1200 日本\n";
        assert_eq!(mask(text), text);
    }

    #[test]
    fn a_private_key_is_masked_however_it_is_cut() {
        let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
        let body = "QUJD".repeat(16);
        let mut masker = Masker::default();
        assert_eq!(masker.mask(&format!("{begin}\n{body}\n")), format!("{begin}\n{MASK}\n"));
        assert_eq!(masker.mask(&format!("QQ==\n{end}\nok\n")), format!("{MASK}\n{end}\nok\n"));
        assert_eq!(mask(&format!("{body}\n{end}\n")), format!("{MASK}\n{end}\n"));
        assert_eq!(
            mask(&format!("\"{begin}\\n{body}\\n{end}\"")),
            format!("\"{begin}{MASK}{end}\"")
        );
        assert_eq!(mask(&format!("{begin}\n$ ls\nsrc\n")), format!("{begin}\n$ ls\nsrc\n"));
    }

    #[test]
    fn a_private_key_is_masked_whatever_shares_its_lines() {
        let body = "QUJD".repeat(16);
        for (text, wanted) in [
            (r#"{"a":"<\nK\n>","b":"<\nK\n>"}"#, r#"{"a":"<M>","b":"<M>"}"#),
            ("<\nK\n><\nK\n>\n", "<\nM\n><\nM\n>\n"),
            ("<\r\nK\r\nK>\r\n", "<\r\nM\r\nM>\r\n"),
            ("<\n\"K\\n\" +\n\"K\\n\" +\n\">\"", "<\nM\nM\n\">\""),
            ("-<\n-K\n->\n", "-<\nM\n->\n"),
        ] {
            let spelled = |text: &str| {
                let text = text.replace('K', &body).replace('M', MASK);
                text.replace('<', "-----BEGIN PRIVATE KEY-----")
                    .replace('>', "-----END PRIVATE KEY-----")
            };
            assert_eq!(mask(&spelled(text)), spelled(wanted));
        }
    }
}
