//! The console beside CloudCLI, HAPI and ttyd, in one Chromium. "Shown" means that the text is in
//! the page's DOM. Every server listens on loopback, in a scratch home.

pub mod corpus;
mod peers;
mod stopwatch;

pub use peers::Site;
pub use stopwatch::Stopwatch;

use super::measure::{Report, Target, figure, medians};
use anyhow::{Context, Result};
use corpus::{LARGE, LAST_PROJECT, LAST_WORDS};
use peers::Peers;
use serde_json::json;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};
use testkit::{Model, Reply, World, eventually};

const ROUNDS: usize = 5;
const IDLE: Duration = Duration::from_secs(3);

pub fn run(binaries: &Path, report: &mut Report) -> Result<()> {
    let (peers, world) = (Peers::fetch()?, World::with_binaries(binaries));
    let browser = Stopwatch::start(&world)?;
    let ours = Site::ours(&world, &browser)?;
    let cloudcli = peers.cloudcli(&world)?;
    first_page(&browser, [&ours, &cloudcli, &peers.hapi(&world)?], report)?;
    large_inputs(binaries, &browser, &ours, &cloudcli, report)?;
    new_row(binaries, &peers, &browser, report)?;

    world.run(&["ct-run", "echo", "true"]).ok();
    let window = world.tmux(&["display-message", "-p", "-t", ":=echo", "#{@claude-term}"]);
    let ttyd = peers.ttyd(&world)?;
    let _servers = (ours.start()?, ttyd.start()?);
    let path = format!("/#/terminal/window/{}", window.trim());
    let pages =
        (browser.open(&ours, &path, ".cursor")?, browser.open(&ttyd, "/", ".xterm-screen")?);
    let [ours, theirs] = medians(61, [&mut || pages.0.echo(), &mut || pages.1.echo()])?;
    let measure = "Console: a key to its echo arriving in the page";
    report.compare(measure, ours, ("ttyd", theirs), Target::AtMostMsMore(2.0))
}

/// A peer's first page is its login form, and ours is the inbox of a paired device.
fn first_page(
    browser: &Stopwatch,
    [ours, cloudcli, hapi]: [&Site; 3],
    report: &mut Report,
) -> Result<()> {
    let bytes = Cell::new(0);
    let [ours, cloudcli, hapi] = medians(
        ROUNDS,
        [
            &mut || {
                let (page, began) = (browser.page(&ours.storage)?, SystemTime::now());
                let _server = ours.start()?;
                let shown = page.show(&ours.url("/"), "body", "Nothing needs you")?;
                bytes.set(page.bytes()?);
                Ok(shown.duration_since(began)?)
            },
            &mut || browser.cold(cloudcli, &json!({}), "/", "input", ""),
            &mut || browser.cold(hapi, &json!({}), "/", "input", ""),
        ],
    )?;
    let best = if cloudcli < hapi { ("CloudCLI", cloudcli) } else { ("HAPI", hapi) };
    report.compare("Console: start to first page", ours, best, Target::TimesFaster(3.0))?;
    report.limit("Console: the first page", bytes.get() as f64 / 1e3, 100.0, "KB")
}

fn large_inputs(
    binaries: &Path,
    browser: &Stopwatch,
    ours: &Site,
    cloudcli: &Site,
    report: &mut Report,
) -> Result<()> {
    let larger_world = World::with_binaries(binaries);
    let larger = Site::ours(&larger_world, browser)?;
    corpus::write(ours.world, 1)?;
    corpus::write(&larger_world, 10)?;
    let mut rows = |what: &str, [ours, larger, theirs]: [Duration; 3]| {
        let measure = format!("Console: {what}");
        report.compare(&measure, ours, ("CloudCLI", theirs), Target::TimesFaster(5.0))?;
        let measure = "Console: the same at ten times the size";
        report.compare(measure, larger, ("the row above", ours), Target::AtMostTimes(2.0))
    };

    let list = |site: &Site, path| browser.cold(site, &site.storage, path, "body", LAST_PROJECT);
    let trials = [(ours, "/#/sessions"), (&larger, "/#/sessions"), (cloudcli, "/")];
    let [a, b, c] = &mut trials.map(|(site, path)| move || list(site, path));
    rows("start to a list of 1,000 sessions, with no index", medians(ROUNDS, [a, b, c])?)?;

    let (server, _larger, _theirs) = (ours.start()?, larger.start()?, cloudcli.start()?);
    // CloudCLI may index the sessions first.
    browser.page(&cloudcli.storage)?.show(&cloudcli.url("/"), "body", LAST_PROJECT)?;
    let end = |site: &Site, prefix| {
        let (page, began) = (browser.page(&site.storage)?, SystemTime::now());
        let shown = page.show(&site.url(&format!("{prefix}/{LARGE}")), "body", LAST_WORDS)?;
        Ok(shown.duration_since(began)?)
    };
    let trials = [(ours, "/#/session"), (&larger, "/#/session"), (cloudcli, "/session")];
    let [a, b, c] = &mut trials.map(|(site, prefix)| move || end(site, prefix));
    rows("the end of a 50 MB session", medians(ROUNDS, [a, b, c])?)?;

    let memory = || Ok::<_, anyhow::Error>(figure(server.pid(), "VmRSS")? * 1.024e-3);
    report.limit("Console: memory, idle after that", memory()?, 20.0, "MB")?;
    let open = |_| browser.open(ours, &format!("/#/session/{LARGE}"), ".prose");
    let _pages = (0..10).map(open).collect::<Result<Vec<_>>>()?;
    report.limit("Console: memory with ten pages on that session", memory()?, 60.0, "MB")?;
    std::thread::sleep(IDLE);
    let before = processor_time(server.pid())?;
    std::thread::sleep(IDLE);
    let used = processor_time(server.pid())?.saturating_sub(before).as_secs_f64() * 1e3;
    report.limit("Console: CPU in three idle seconds with those pages", used, 1.0, "ms")
}

/// One real session, which HAPI wraps, is open in both. A row is added to its transcript.
fn new_row(binaries: &Path, peers: &Peers, browser: &Stopwatch, report: &mut Report) -> Result<()> {
    let (model, mut world) =
        (Model::answering(|_| Reply::text("Ready.")), World::with_binaries(binaries));
    world.use_claude(&model);
    let (ours, hapi) = (Site::ours(&world, browser)?, peers.hapi(&world)?);
    let _servers = (ours.start()?, hapi.start()?);
    let wrapped = peers.claude_under(&hapi)?;
    wrapped.terminal.wait_for("❯");
    wrapped.terminal.press(&["hello", "Enter"]);
    wrapped.terminal.wait_for("Ready.");
    let sessions = claude::sessions::Sessions::under(world.path("home/.claude"));
    let session = eventually(|| sessions.live().pop().ok_or("no session".to_owned()));
    let transcript = session.transcript().context("the session has no transcript")?;

    let pages = (browser.page(&ours.storage)?, browser.page(&hapi.storage)?);
    pages.0.show(&ours.url(&format!("/#/session/{}", session.id)), "body", "Ready.")?;
    pages.1.show(&hapi.url(&wrapped.path()?), "body", "Ready.")?;
    let count = Cell::new(0);
    let add_row = |page: &stopwatch::Page| {
        let number = count.replace(count.get() + 1);
        let text = format!("Row {number} is here.");
        let row = corpus::reply(&session.id, &session.cwd, number, &text);
        // Past any pause in which a console gathers the rows before it.
        std::thread::sleep(Duration::from_millis(300));
        page.expect(&text)?;
        let (mut file, began) =
            (File::options().append(true).open(&transcript)?, SystemTime::now());
        file.write_all(row.as_bytes())?;
        Ok(page.seen()?.duration_since(began)?)
    };
    let [ours, theirs] = medians(15, [&mut || add_row(&pages.0), &mut || add_row(&pages.1)])?;
    let measure = "Console: a row written to shown";
    report.compare(measure, ours, ("HAPI", theirs), Target::TimesFaster(5.0))?;
    report.limit(measure, ours.as_secs_f64() * 1e3, 25.0, "ms")
}

fn processor_time(pid: u32) -> Result<Duration> {
    let of_thread = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat"))
            .ok()?
            .split(' ')
            .next()?
            .parse::<u64>()
            .ok()
    };
    Ok(Duration::from_nanos(
        fs::read_dir(format!("/proc/{pid}/task"))?.flatten().filter_map(of_thread).sum(),
    ))
}
