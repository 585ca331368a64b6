//! Masking only hides text, keeps every line, and finds a credential whatever surrounds it.

use crate::input::{Input, Vocabulary};
use plain::Masker;

const BEGIN: &str = "-----BEGIN RSA PRIVATE KEY-----";
const END: &str = "-----END RSA PRIVATE KEY-----";
#[rustfmt::skip]
pub const WORDS: Vocabulary = &[
    BEGIN, END, "-----BEGIN ", "-----END ", "-----", "PRIVATE KEY", "\n", "\r\n", "AKIA", "ghp_",
    "sk-", "eyJ", "SG.", "TOKEN=", "password: ", "Authorization: ", "Bearer ", "://", "@", "é",
    "\u{a0}", "A1B2C3D4E5F6G7H8I9J0", "hooks.slack.com/services/", "OP_SESSION_",
];
/// In no word above, and too long for the fuzzer to guess.
const SECRET: &str = "Zq7Lm2Xv9Tb4Rk8Wn3Yc6Hd1Jf5Gs0PaZq7Lm2Xv9Tb4Rk8W";

pub fn check(mut input: Input) {
    let (before, after) = (input.text(WORDS), input.text(WORDS));
    let mask = |text: &str| Masker::default().mask(text);

    let masked = mask(&before);
    assert_eq!(masked.matches('\n').count(), before.matches('\n').count(), "{before:?}");
    let mut rest = before.as_str();
    for kept in masked.split("[masked]") {
        let found = rest.split_once(kept);
        rest = found.unwrap_or_else(|| panic!("{before:?} became {masked:?}")).1;
    }

    for credential in [
        format!(" ghp_{SECRET} "),
        format!(" export DB_PASSWORD={SECRET} "),
        format!("{BEGIN}\n{SECRET}\n{END}"),
        format!("{BEGIN}\\n{SECRET}\\n{END}"),
    ] {
        let text = [&*before, &credential, &after].concat();
        let mut masker = Masker::default();
        let by_line: String = text.split_inclusive('\n').map(|line| masker.mask(line)).collect();
        for masked in [mask(&text), by_line] {
            assert!(
                !masked.contains(SECRET) || before.contains(SECRET) || after.contains(SECRET),
                "{text:?} became {masked:?}"
            );
        }
    }
}
