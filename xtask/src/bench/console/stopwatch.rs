//! Chromium, through `stopwatch.mjs`. Times are read in the page, so driving it costs nothing.

use super::peers::Site;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use testkit::{World, tools_dir, workspace_root};

pub struct Stopwatch {
    driver: Child,
    answers: RefCell<BufReader<ChildStdout>>,
}

/// A page in a browser context of its own, and so with nothing cached.
pub struct Page<'a>(&'a Stopwatch, Value);

impl Stopwatch {
    pub fn start(world: &World) -> Result<Stopwatch> {
        let mut node = world.command("node");
        node.arg(workspace_root().join("xtask/src/bench/console/stopwatch.mjs"));
        node.arg(tools_dir().join("web")).arg(world.which("chromium"));
        let mut driver = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(driver.stdout.take().context("node has no stdout")?).into();
        Ok(Stopwatch { driver, answers })
    }

    pub fn page(&self, storage: &Value) -> Result<Page<'_>> {
        Ok(Page(self, self.order(json!(["page", null, storage]))?))
    }

    pub fn open(&self, site: &Site, path: &str, selector: &str) -> Result<Page<'_>> {
        let page = self.page(&site.storage)?;
        page.show(&site.url(path), selector, "")?;
        Ok(page)
    }

    /// From starting the server until an element shows `text`.
    pub fn cold(
        &self,
        site: &Site,
        storage: &Value,
        path: &str,
        selector: &str,
        text: &str,
    ) -> Result<Duration> {
        let (page, began) = (self.page(storage)?, SystemTime::now());
        let _server = site.start()?;
        Ok(page.show(&site.url(path), selector, text)?.duration_since(began)?)
    }

    fn order(&self, order: Value) -> Result<Value> {
        writeln!(self.driver.stdin.as_ref().context("node has no stdin")?, "{order}")?;
        let mut line = String::new();
        self.answers.borrow_mut().read_line(&mut line)?;
        let mut answer: Value = serde_json::from_str(&line).context("the browser has gone")?;
        ensure!(answer["error"].is_null(), "{order}: {}", answer["error"]);
        Ok(answer["ok"].take())
    }
}

impl Page<'_> {
    /// Goes to `url`, and gives the time at which an element first held `text`.
    pub fn show(&self, url: &str, selector: &str, text: &str) -> Result<SystemTime> {
        self.0.order(json!(["goto", self.1, url, selector, text]))?;
        self.seen()
    }

    pub fn expect(&self, text: &str) -> Result<()> {
        self.0.order(json!(["expect", self.1, "body", text])).map(drop)
    }

    pub fn seen(&self) -> Result<SystemTime> {
        Ok(UNIX_EPOCH + self.milliseconds("seen")?)
    }

    /// From a key going down to the next message on the page's socket.
    pub fn echo(&self) -> Result<Duration> {
        self.milliseconds("echo")
    }

    pub fn bytes(&self) -> Result<u64> {
        self.0.order(json!(["bytes", self.1]))?.as_u64().context("the page gave no size")
    }

    pub fn storage(&self) -> Result<Value> {
        self.0.order(json!(["storage", self.1]))
    }

    fn milliseconds(&self, order: &str) -> Result<Duration> {
        let number = self.0.order(json!([order, self.1]))?.as_f64();
        Ok(Duration::from_secs_f64(number.context("the page gave no time")? / 1e3))
    }
}

impl Drop for Page<'_> {
    fn drop(&mut self) {
        // If the browser has gone, the next order says so.
        let _ = self.0.order(json!(["close", self.1]));
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        // `wait` closes the driver's stdin, at which it closes Chromium.
        let _ = self.driver.wait();
    }
}
