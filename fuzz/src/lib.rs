//! What each parser must keep true of any input. `cargo xtask fuzz` lets libFuzzer search for an
//! input that breaks it; the tests try a few random ones.

mod input;
mod targets {
    pub mod flags;
    pub mod gate;
    pub mod growth;
    pub mod lines;
    pub mod mapper;
    pub mod marks;
    pub mod mask;
    pub mod settings;
    pub mod text;
    pub mod wrapper;
}

use input::Input;
use std::sync::LazyLock;
use targets::*;

/// It panics on a fault.
type Check = fn(Input);

const TARGETS: [(&str, Check); 10] = [
    ("flags", flags::check),
    ("gate", gate::check),
    ("growth", growth::check),
    ("lines", lines::check),
    ("mapper", mapper::check),
    ("marks", marks::check),
    ("mask", mask::check),
    ("settings", settings::check),
    ("text", text::check),
    ("wrapper", wrapper::check),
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

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn every_target_that_needs_no_clock_holds_on_random_bytes(bytes: Vec<u8>) {
            for (_, check) in TARGETS.iter().filter(|(name, _)| *name != "growth") {
                check(Input::new(&bytes));
            }
        }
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
                assert!(settings::is_edited(Input::new(&seed)) || path > 1, "{members}");
            }
        }
    }
}
