//! Chromium, driven through `browser.mjs`. Selectors are Playwright's.
//!
//! Any step fails if the page has thrown, broken its content security policy or asked another site
//! for something. [`Browser::audit`] leaves screenshots in `target/tmp/console`.

use crate::{World, eventually, tools_dir, workspace_root};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

const CHROME_ON_MACOS: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

pub struct Browser {
    driver: Child,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    /// 360 pixels wide, with a touch screen.
    pub fn phone(world: &World, url: &str) -> Browser {
        Browser::open(world, "phone", url)
    }

    pub fn desktop(world: &World, url: &str) -> Browser {
        Browser::open(world, "desktop", url)
    }

    fn open(world: &World, device: &str, url: &str) -> Browser {
        let chromium = Some(Path::new(CHROME_ON_MACOS).to_owned()).filter(|path| path.exists());
        let mut node = world.command("node");
        node.arg(workspace_root().join("crates/testkit/src/browser.mjs"))
            .arg(tools_dir().join("web"));
        node.arg(chromium.unwrap_or_else(|| world.which("chromium"))).arg(device);
        node.arg(workspace_root().join("target/tmp/console"));
        let mut driver = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut browser =
            Browser { answers: BufReader::new(driver.stdout.take().unwrap()), driver };
        browser.order(&["goto", url]);
        browser
    }

    #[track_caller]
    pub fn order(&mut self, words: &[&str]) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{}", json!(words)).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).expect("the browser has gone");
        assert!(answer["error"].is_null(), "{words:?}: {}", answer["error"].as_str().unwrap());
        answer["ok"].take()
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.order(&["click", selector]);
    }

    #[track_caller]
    pub fn press_button(&mut self, name: &str) {
        self.click(&format!("role=button[name={name:?}s]"));
    }

    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.order(&["fill", selector, text]);
    }

    /// Types into whatever has the focus, and presses Enter.
    #[track_caller]
    pub fn enter(&mut self, text: &str) {
        self.order(&["type", text]);
        self.order(&["press", "Enter"]);
    }

    /// Waits until an element that holds `text` is visible. Gives all of its text.
    #[track_caller]
    pub fn see(&mut self, selector: &str, text: &str) -> String {
        let shown = self.order(&["text", &format!("{selector}:has-text({text:?})")]);
        shown.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn gone(&mut self, selector: &str) {
        self.order(&["gone", selector]);
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.order(&["evaluate", script])
    }

    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        eventually(|| (self.evaluate(condition) == true).then_some(()).ok_or(condition.to_owned()));
    }

    /// Leaves a screenshot, and checks nothing.
    pub fn picture(&mut self, name: &str) {
        self.order(&["picture", name]);
    }

    /// No serious finding by axe and nothing too wide, at both sizes and in both themes.
    #[track_caller]
    pub fn audit(&mut self, name: &str) {
        self.order(&["audit", name]);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // `wait` closes the driver's stdin, at which it closes Chromium.
        let _ = self.driver.wait();
    }
}
