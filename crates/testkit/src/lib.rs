//! A world for tests and benchmarks: a scratch home, a private tmux and a scripted model. Nothing
//! here reaches the real user's settings, tmux server or account.
//!
//! A test makes a [`World`], runs the built tools in it, and checks what each [`Ran`] holds. A
//! [`Terminal`] stands for the person's, and a [`Model`] gives the real Claude Code its replies.

mod browser;
mod claude;
mod model;
mod ran;
pub mod soak;
mod ssh;
mod sudo;
mod terminal;
mod world;

pub use browser::Browser;
pub use claude::{CLAUDE_VERSION, claude_binary};
pub use model::{Model, Reply, Request};
pub use ran::{Ran, Run, Running};
pub use rustix::process::Signal;
pub use sudo::SUDO;
pub use terminal::Terminal;
pub use world::World;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a test waits for anything. It only bounds a failure, so it is generous.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Set by `cargo xtask test --hide-proc`.
pub const HIDE_PROC: &str = "CLAUDE_TERM_TEST_HIDE_PROC";

/// Checks until `probe` gives a value. Its error says what was seen instead.
#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match probe() {
            Ok(value) => return value,
            Err(seen) => assert!(Instant::now() < deadline, "gave up waiting: {seen}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until the text that `read` gives holds `wanted`, and returns that text.
#[track_caller]
pub fn wait_for_text(wanted: &str, mut read: impl FnMut() -> String) -> String {
    eventually(|| {
        let text = read();
        if text.contains(wanted) { Ok(text) } else { Err(format!("no {wanted:?} in:\n{text}")) }
    })
}

/// tmux 3.2 pads captured rows with spaces.
fn unpadded(capture: &str) -> String {
    capture.lines().flat_map(|line| [line.trim_end_matches(' '), "\n"]).collect()
}

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("crates/testkit has a root")
}

/// Where `cargo xtask test` puts the programs that it fetches.
pub fn tools_dir() -> PathBuf {
    workspace_root().join("target/tools")
}

/// Property tests run the same cases every time.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Whether the programs under test see no more of other processes than they would on macOS.
pub fn hides_proc() -> bool {
    !cfg!(target_os = "linux") || std::env::var_os(HIDE_PROC).is_some()
}
