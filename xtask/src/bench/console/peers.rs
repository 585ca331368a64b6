//! Installs the peers under `target/tools`, and starts each console on a port of its own.

use super::stopwatch::Stopwatch;
use crate::{shell, tools};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use testkit::{PATIENCE, Run, Running, Terminal, World, eventually, tools_dir};

const PACKAGES: [&str; 2] = ["@cloudcli-ai/cloudcli@1.37.3", "@twsxtd/hapi@0.30.7"];
const NATIVE_MODULES: [&str; 3] = ["better-sqlite3", "node-pty", "bcrypt"];
/// For the scratch hub and account, which last as long as the benchmark.
const PASSWORD: &str = "only-for-this-benchmark-0123456789";

pub struct Peers {
    node: PathBuf,
    cloudcli: PathBuf,
    hapi: PathBuf,
    ttyd: PathBuf,
}

/// A console that can be started again and again, with what a browser needs to be let in.
pub struct Site<'a> {
    pub world: &'a World,
    /// The page's localStorage.
    pub storage: Value,
    port: u16,
    command: Box<dyn Fn(u16) -> Result<Command> + 'a>,
}

impl<'a> Site<'a> {
    fn new(world: &'a World, command: impl Fn(u16) -> Result<Command> + 'a) -> Result<Site<'a>> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        Ok(Site { world, storage: json!({}), port, command: Box::new(command) })
    }

    pub fn ours(world: &'a World, browser: &Stopwatch) -> Result<Site<'a>> {
        Site::paired(world, browser, "Nothing needs you")
    }

    /// Ours, in a world where the first page shows `text`.
    pub fn paired(world: &'a World, browser: &Stopwatch, text: &str) -> Result<Site<'a>> {
        let command =
            |port: u16| Ok(world.call(&["ct-console", "--no-open", "--port", &port.to_string()]));
        let mut site = Site::new(world, command)?;
        let (server, page) = (site.start()?, browser.page(&site.storage)?);
        page.show(server.wait_for_stdout("\n").trim(), "body", text)?;
        site.storage = page.storage()?;
        Ok(site)
    }

    /// Returns once it listens.
    pub fn start(&self) -> Result<Running> {
        let (server, began) = ((self.command)(self.port)?.start(), Instant::now());
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            ensure!(began.elapsed() < PATIENCE, "no server: {}", server.wait_for_stderr(""));
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(server)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// A POST if there is a body.
    fn api(&self, path: &str, token: &Value, body: Option<Value>) -> Value {
        let mut curl = self.world.call(&["curl", "-sS", "-H", "content-type: application/json"]);
        curl.args(["--oauth2-bearer", token.as_str().unwrap_or("none"), &self.url(path)]);
        curl.args(body.iter().flat_map(|body| ["-d".to_owned(), body.to_string()]));
        curl.run().exits(0).json()
    }
}

impl Peers {
    pub fn fetch() -> Result<Peers> {
        let fetched = |package, version| {
            tools::from_conda_forge(package, version)?
                .context("install micromamba, which fetches the peers")
        };
        let ttyd = fetched("ttyd", "1.7.7")?;
        let (prefix, node_folder) = (tools_dir().join("consoles"), tools_dir().join("nodejs"));
        let (node, stamp) = (node_folder.join("bin/node"), prefix.join("built"));
        if !stamp.exists() {
            fetched("nodejs", "22")?;
            let path = format!("{}/bin:{}", node_folder.display(), std::env::var("PATH")?);
            let npm = |verb, names: &[&str]| {
                let mut npm = tools::installer(node.with_file_name("npm"))?;
                npm.env("PATH", &path).env("npm_config_nodedir", &node_folder);
                npm.env("npm_config_build_from_source", "true");
                shell::run(npm.args([verb, "--no-audit", "--prefix"]).arg(&prefix).args(names))
            };
            npm("install", &[&["--ignore-scripts"], &PACKAGES[..]].concat())?;
            npm("rebuild", &NATIVE_MODULES)?;
            fs::write(stamp, "")?;
        }
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let modules = prefix.join("node_modules");
        // CloudCLI's own command would first wait for an update check.
        let cloudcli = modules.join("@cloudcli-ai/cloudcli/dist-server/server/index.js");
        Ok(Peers {
            node,
            cloudcli,
            hapi: modules.join(format!("@twsxtd/hapi-linux-{arch}/bin/hapi")),
            ttyd,
        })
    }

    /// Each start has a database with an account, and no index of sessions.
    pub fn cloudcli<'a>(&'a self, world: &'a World) -> Result<Site<'a>> {
        let (database, pristine) =
            (world.path("tmp/cloudcli"), world.path("tmp/cloudcli-pristine"));
        let (from, to) = (pristine.clone(), database.clone());
        let mut site = Site::new(world, move |port| {
            if from.exists() {
                fs::remove_dir_all(&to)?;
                world.command("cp").arg("-R").arg(&from).arg(&to).run().ok();
            }
            let mut node = world.command(&self.node);
            node.arg(&self.cloudcli).env("HOST", "127.0.0.1").env("SERVER_PORT", port.to_string());
            node.env("DATABASE_PATH", to.join("auth.db"));
            Ok(node)
        })?;
        let server = site.start()?;
        let account = json!({"username": "bench", "password": PASSWORD});
        let token = site.api("/api/auth/register", &Value::Null, Some(account))["token"].take();
        site.api("/api/user/complete-onboarding", &token, Some(json!({})));
        drop(server);
        world.command("cp").arg("-R").arg(database).arg(pristine).run().ok();
        site.storage = json!({"auth-token": token});
        Ok(site)
    }

    pub fn hapi<'a>(&'a self, world: &'a World) -> Result<Site<'a>> {
        Site::new(world, |port| {
            let mut hub = world.command(&self.hapi);
            hub.args(["hub", "--no-relay"]).env("CLI_API_TOKEN", PASSWORD);
            hub.env("HAPI_LISTEN_HOST", "127.0.0.1").env("HAPI_LISTEN_PORT", port.to_string());
            Ok(hub)
        })
    }

    pub fn ttyd<'a>(&'a self, world: &'a World) -> Result<Site<'a>> {
        Site::new(world, |port| {
            let mut ttyd = world.command(&self.ttyd);
            ttyd.args(["-W", "-O", "-i", "127.0.0.1", "-p", &port.to_string(), "bash"]);
            Ok(ttyd)
        })
    }

    pub fn claude_under<'a>(&'a self, hub: &'a Site) -> Result<Wrapped<'a>> {
        let (url, token) =
            (format!("HAPI_API_URL={}", hub.url("")), format!("CLI_API_TOKEN={PASSWORD}"));
        let hapi = self.hapi.to_str().context("the checkout's path is not UTF-8")?;
        Ok(Wrapped {
            terminal: hub.world.terminal((120, 40), &[&url, &token, hapi, "claude"]),
            hub,
            peers: self,
        })
    }
}

/// Claude Code in a terminal, started through HAPI.
pub struct Wrapped<'a> {
    pub terminal: Terminal<'a>,
    hub: &'a Site<'a>,
    peers: &'a Peers,
}

impl Wrapped<'_> {
    /// Its page.
    pub fn path(&self) -> Result<String> {
        let login = self.hub.api("/api/auth", &Value::Null, Some(json!({"accessToken": PASSWORD})));
        let id = eventually(|| {
            let listed = self.hub.api("/api/sessions", &login["token"], None);
            listed["sessions"][0]["id"].as_str().map(str::to_owned).ok_or(listed.to_string())
        });
        Ok(format!("/sessions/{id}?token={PASSWORD}"))
    }
}

impl Drop for Wrapped<'_> {
    fn drop(&mut self) {
        // The wrapper leaves a daemon in its home folder.
        self.hub.world.command(&self.peers.hapi).args(["runner", "stop"]).run();
    }
}
