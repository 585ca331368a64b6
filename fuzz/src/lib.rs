//! What each parser must keep true of any input. `cargo xtask fuzz` lets libFuzzer search for an
//! input that breaks it; the tests try a few random ones.

mod input;
mod nodes;
mod targets {
    pub mod bridge;
    pub mod console_messages;
    pub mod diff;
    pub mod flags;
    pub mod frames;
    pub mod gate;
    pub mod growth;
    pub mod highlight;
    pub mod hosts;
    pub mod journal;
    pub mod lines;
    pub mod mapper;
    pub mod markdown;
    pub mod marks;
    pub mod mask;
    pub mod report;
    pub mod schema;
    pub mod screen;
    pub mod settings;
    pub mod since;
    pub mod skills;
    pub mod syntax;
    pub mod text;
    pub mod tmux_control;
    pub mod wrapper;
}

use input::Input;
use std::sync::LazyLock;

/// It panics on a fault.
type Check = fn(Input);

const TARGETS: &[(&str, Check)] = &[
    ("bridge", targets::bridge::check),
    ("console_messages", targets::console_messages::check),
    ("diff", targets::diff::check),
    ("flags", targets::flags::check),
    ("frames", targets::frames::check),
    ("gate", targets::gate::check),
    ("growth", targets::growth::check),
    ("highlight", targets::highlight::check),
    ("hosts", targets::hosts::check),
    ("journal", targets::journal::check),
    ("lines", targets::lines::check),
    ("mapper", targets::mapper::check),
    ("markdown", targets::markdown::check),
    ("marks", targets::marks::check),
    ("mask", targets::mask::check),
    ("report", targets::report::check),
    ("schema", targets::schema::check),
    ("screen", targets::screen::check),
    ("settings", targets::settings::check),
    ("since", targets::since::check),
    ("skills", targets::skills::check),
    ("syntax", targets::syntax::check),
    ("text", targets::text::check),
    ("tmux_control", targets::tmux_control::check),
    ("wrapper", targets::wrapper::check),
];

/// Runs the target that `FUZZ_TARGET` names.
pub fn chosen(bytes: &[u8]) {
    static CHECK: LazyLock<Check> = LazyLock::new(|| {
        let chosen = std::env::var("FUZZ_TARGET").unwrap_or_default();
        TARGETS.iter().find(|(name, _)| *name == chosen).expect("FUZZ_TARGET names a target").1
    });
    CHECK(Input::new(bytes));
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Each on a thread of its own name, so that one run reports every target that fails.
    #[test]
    fn every_target_that_needs_no_clock_holds_on_random_bytes() {
        let holds = |(name, check): (&str, Check)| {
            let search = move || {
                let cases = testkit::soak::rounds(256) as u32;
                proptest!(ProptestConfig { cases, ..testkit::seeded() }, |(bytes: Vec<u8>)| {
                    check(Input::new(&bytes));
                });
            };
            std::thread::Builder::new().name(name.to_owned()).spawn(search).unwrap().join().is_ok()
        };
        let failed = TARGETS.iter().filter(|target| target.0 != "growth" && !holds(**target));
        assert_eq!(Vec::from_iter(failed.map(|(name, _)| *name)), [""; 0]);
    }

    /// Random bytes almost never make a JSON object, and the target skips anything else.
    #[test]
    fn the_settings_target_holds_on_real_objects() {
        const MEMBERS: &[&str] = &[
            "",
            r#""c":1"#,
            r#""a":{}"#,
            r#""b": [ ]"#,
            r#""b":["x", "y"],"a":null"#,
            r#""a":{"b":["x"]}"#,
            r#""\u0061":{"a":{"b":"é\""}},"c":{"a":1}"#,
            "\r\n\t\"a\": {\r\n\t\t\"b\": []\r\n\t},\r\n\t\"b\": 2\r\n",
        ];
        for members in MEMBERS {
            for (path, brackets) in (0..4).flat_map(|path| [(path, 0), (path, 1)]) {
                let seed = Input::seed(&[path, brackets], &[members, "new \"é\""]);
                assert!(targets::settings::is_edited(Input::new(&seed)) || path > 1, "{members}");
            }
        }
    }
}
