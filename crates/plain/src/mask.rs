//! Hides well-known credential shapes in text that arrives in whole lines.

use crate::credentials;
use crate::keys::{MASK, PrivateKeys};

/// It remembers whether the last text ended inside a private key.
#[derive(Clone, Default)]
pub struct Masker {
    keys: PrivateKeys,
}

impl Masker {
    pub fn mask(&mut self, text: &str) -> String {
        let text = self.keys.mask(text);
        let (mut masked, mut copied) = (String::new(), 0);
        for secret in credentials::find(&text) {
            if secret.start >= copied {
                masked.extend([&text[copied..secret.start], MASK]);
            }
            copied = copied.max(secret.end);
        }
        if copied == 0 { text } else { masked + &text[copied..] }
    }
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
    fn a_token_as_a_urls_user_is_masked_with_its_password() {
        let url = format!("https://ghp_{}:pw@host", "a1".repeat(18));
        assert_eq!(mask(&url), format!("https://{MASK}:{MASK}@host"));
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
