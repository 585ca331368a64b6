//! The console answers under the names that it was given, and under no other.

use crate::input::{Input, Vocabulary};
use ct_console::{Hosts, PublicHost};

#[rustfmt::skip]
const WORDS: Vocabulary = &[
    "http://", "https://", "HTTPS://", "localhost", "127.0.0.1", "[::1]", "box.test", "Box", ".", ":7",
    ":80", ":443", "/", "@", " ", "\r\n", "null", "\u{212a}",
];

pub fn check(mut input: Input) {
    let (given, asked) = (input.phrase(WORDS), input.text(WORDS));
    let host = given.parse::<PublicHost>().ok();
    let hosts = Hosts::new(7, Vec::from_iter(host.clone()));
    for url in hosts.urls() {
        let (_, name) = url.split_once("://").unwrap();
        assert!(hosts.allows_origin(&url) && hosts.allows_host(name), "{given:?}: {url}");
        for other in
            [format!("{name}.other.test"), format!("other.{name}"), format!("{name}@other")]
        {
            let is_allowed =
                hosts.allows_host(&other) || hosts.allows_origin(&url.replace(name, &other));
            assert!(!is_allowed, "{given:?}: {other}");
        }
    }
    let is_ours = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["127.0.0.1:7", "localhost:7"].contains(&&*name)
            || host.is_some() && !name.is_empty() && given.to_ascii_lowercase().contains(&name)
    };
    assert!(!hosts.allows_host(&asked) || is_ours(&asked), "{given:?}: {asked:?}");
    let name = asked.strip_prefix("https://").or(asked.strip_prefix("http://"));
    assert!(!hosts.allows_origin(&asked) || name.is_some_and(is_ours), "{given:?}: {asked:?}");
}
