//! The command line, and the user unit with stand-ins for the service managers.

use crate::support::Console;
use testkit::{Run, Signal, World, eventually};

const UNIT: &str = if cfg!(target_os = "macos") {
    "home/Library/LaunchAgents/claude-term.ct-console.plist"
} else {
    "home/.config/systemd/user/ct-console.service"
};
const URL: &str = "home/.claude/claude-term/console/url";

#[test]
fn there_is_one_console_and_it_says_where_it_is() {
    let world = World::new();
    world.run(&["ct-console", "pair"]).exits(2).says("no console is running");
    let console = Console::start_with(&world, &["--port", "0", "--host", "box.test"]);
    let links = world.run(&["ct-console", "--no-open"]).ok();
    assert!(links.starts_with(&console.origin()) && links.contains("\nhttps://box.test/#pair="));
    assert_eq!(world.read(URL), "https://box.test");
    world.run(&["ct-console", "--port", "0"]).exits(2).says("running already");
    let port = console.port.to_string();
    World::new().run(&["ct-console", "--port", &port]).exits(2).says("choose another --port");

    let device = console.pair().0["device"].take();
    console.process.signal(Signal::TERM);
    console.process.finish().ok();
    assert_eq!(world.read(URL), "");
    world.run(&["ct-console", "revoke", device.as_str().unwrap()]).ok();
    assert_eq!(world.run(&["ct-console", "devices"]).ok(), "");
}

#[test]
fn the_browser_is_opened_with_no_secret_in_its_arguments() {
    let mut world = World::new();
    world.set("DISPLAY", ":none");
    for opener in ["xdg-open", "open"] {
        world.script(opener, "#!/bin/sh\necho \"$@\" >\"$TMPDIR/opened\"\n");
    }
    let link = world.call(&["ct-console", "--port", "0"]).start();
    let opened = testkit::wait_for_text("\n", || world.read("tmp/opened"));
    assert!(link.wait_for_stdout("\n").starts_with(&format!("{}#pair=", opened.trim())));
}

#[test]
fn the_unit_keeps_its_options_and_logs_no_link() {
    let world = World::new();
    for manager in ["systemctl", "launchctl"] {
        world.script(manager, "#!/bin/sh\n");
    }
    world.run(&["ct-console", "install", "--port", "0", "--host", "box.test"]).ok();
    let (unit, options) = (world.read(UNIT), ["--service", "--port=0", "--host=box.test"]);
    assert!(options.iter().all(|option| unit.contains(option)), "{unit}");

    let service = world.command("ct-console").args(options).start();
    eventually(|| (world.run(&["ct-console", "pair"]).code == 0).then_some(()).ok_or(unit.clone()));
    service.signal(Signal::TERM);
    assert_eq!(service.finish().stdout, "");
    world.run(&["ct-console", "uninstall"]).ok();
    assert!(!world.path(UNIT).exists());
}
