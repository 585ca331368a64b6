//! Windows, handoffs and the journal, with the real tmux.

use crate::support::{Console, Socket};
use serde_json::{Value, json};
use testkit::{Run, World};

const LOGIN: &str = r#"#!/bin/bash
printf 'Open this address to sign in:\n\033[36m%s\033[m\n\n' "$ADDRESS"
read -rsp 'Password: ' password
[ "$(printf %s "$password" | tr a-z n-za-m)" = uhagre-gjb ] && echo && echo Logged in
"#;
/// Longer than a row.
const ADDRESS: &str = "https://login.example.test/oauth/authorize?client_id=deploy-cli&response_type=code&scope=openid+profile+offline_access&state=7f3a9c21e4b8";
const PASSWORD: &str = "hunter-two";

fn window_id(socket: &mut Socket, name: &str) -> Value {
    let list = socket.request(json!({"watch": "terminals"}));
    let windows = socket.reply_with(list, &format!(r#""name":"{name}""#))["ok"].take();
    let is_it = |window: &&Value| window["name"] == name;
    windows.as_array().unwrap().iter().find(is_it).unwrap()["id"].clone()
}

fn watch_window(socket: &mut Socket, name: &str) -> u64 {
    let id = window_id(socket, name);
    socket.request(json!({"watch": {"terminal": id}}))
}

#[test]
fn a_phone_types_in_a_window_finishes_a_login_and_reads_the_journal() {
    let world = World::new();
    let (_console, mut browser) = Console::on_phone(&world);
    browser.click("nav >> text=Terminals");
    browser.see("h2", "No terminals");
    let build = r"seq -f 'Compiling part %g' 300; printf '\033[32mFinished\033[m in 2s\n'";
    world.run(&["ct-run", "build", build]).ok();
    world.run(&["ct-run", "tests", "echo 'expected 3, got 4'; (exit 3)"]).exits(3);
    browser.see(".row", "exit 3");
    browser.audit("terminals");

    browser.click(".row:has-text('build')");
    browser.see(".run[style*='ansi-2']", "Finished");
    browser.click(".screen-rows");
    browser.enter("seq -f 'more %g' 100; sleep 600");
    let text = browser.see(".terminal-rows", "more 100");
    assert_eq!(text.lines().filter(|line| line.starts_with("Compiling part")).count(), 300);
    assert_eq!(text.lines().filter(|line| line.starts_with("more ")).count(), 100);
    browser.press_button("Ctrl");
    browser.order(&["type", "c"]);
    browser.see(".terminal-rows", "^C");
    browser.enter("echo é$((6 * 7))");
    browser.see(".terminal-rows", "é42");
    browser.press_button("Up");
    browser.until("document.querySelector('.screen-rows').innerText.trim().endsWith('7))')");
    browser.audit("terminal");

    world.script("sso-login", LOGIN);
    world.write("home/.claude/claude-term/config.toml", "[gate]\nallow = ['sso-login .*']\n");
    browser.evaluate("document.hasFocus = () => false");
    // Chromium may forget a notification that is asked for while it is being shown.
    browser.evaluate(
        "{ const { prototype } = ServiceWorkerRegistration, show = prototype.showNotification;
           prototype.showNotification = async function (title, options) {
               await show.call(this, title, options);
               window.notified = { title, tag: options.tag };
           }; true }",
    );
    let login = world
        .call(&["handoff-exec", "run", "sso-login --profile staging"])
        .env("ADDRESS", ADDRESS)
        .start();
    browser.evaluate("location.hash = '#/inbox'");
    browser.see(".card .terminal", "Password:");
    assert_eq!(browser.evaluate("document.title"), "(1) claude-term");
    let link = browser.evaluate("document.querySelector('.terminal a').href");
    assert_eq!(link, ADDRESS);
    browser.audit("handoff");
    browser.until("window.notified?.title === 'project: A command needs you'");
    browser.evaluate("location.hash = '#/inbox/' + notified.tag");
    browser.see(".card:focus", "login");
    browser.click(".screen-rows >> text=Password:");
    browser.enter(PASSWORD);
    assert!(login.finish().ok().contains("Logged in"));
    browser.see("h2", "Nothing needs you");
    let kept =
        browser.evaluate("JSON.stringify([localStorage, sessionStorage, document.body.innerHTML])");
    assert!(!kept.to_string().contains(PASSWORD));
    world.call(&["grep", "-rqF", "-D", "skip", PASSWORD]).arg(world.path("")).run().exits(1);

    browser.click("nav >> text=History");
    browser.see(".record", "Compiling");
    browser.click(".record:has-text('exit 3')");
    browser.see(".output", "expected 3, got 4");
    browser.audit("history");
    browser.click("text=Failed only");
    browser.gone(".record:has-text('Compiling')");
    browser.see(".record", "exit 3");
}

#[test]
fn looking_changes_nothing_and_typing_leaves_no_trace_in_tmux() {
    let mut world = World::new();
    world.set("SSH_AUTH_SOCK", "the-desktops");
    for name in ["first", "second"] {
        world.run(&["ct-run", name, "echo ready-$((1 + 1))"]).ok();
    }
    world.tmux(&["select-window", "-t", ":=second"]);
    let state = |world: &World| {
        let format =
            "#{window_name} #{window_active} #{pane_width}x#{pane_height} #{SSH_AUTH_SOCK}";
        world.tmux(&["list-panes", "-a", "-F", format])
    };
    let before = state(&world);
    world.set("SSH_AUTH_SOCK", "the-consoles");
    let (_console, mut socket) = Console::with_socket(&world);
    let watch = watch_window(&mut socket, "first");
    socket.reply_with(watch, "ready-2");
    assert_eq!(state(&world), before);

    world.tmux(&["copy-mode", "-t", ":=first"]);
    let mut press = |keys: Value| socket.request(json!({"type": {"watch": watch, "keys": keys}}));
    press(json!({"pasted": "echo pasted-$((2 + 2))"}));
    press(json!({"typed": " typed-$((3 + 3))\r"}));
    socket.reply_with(watch, "pasted-4 typed-6");
    let traces = world.tmux(&["list-buffers"]) + &world.run(&["tmux", "show-messages"]).stdout;
    assert!(!traces.contains("pasted") && !traces.contains("send-keys"), "{traces}");

    world.run(&["claude-term", "kill", "first"]).ok();
    socket.reply_with(watch, "has closed");
}

#[test]
fn a_window_that_the_person_takes_back_is_closed_to_the_page() {
    let world = World::new();
    world.tmux(&["new-session", "-d", "-s", "own", "-n", "shell"]);
    // A login shell may set a PATH of its own.
    let type_in = |verb: &str, said| {
        let line = format!("{} {verb}", world.which("claude-term").display());
        world.tmux(&["send-keys", "-t", "own:", &line, "Enter"]);
        world.wait_for_screen("own:", said);
    };
    type_in("share", "this shell is window shell");

    let console = Console::start(&world);
    let (welcome, mut socket) = console.pair();
    let watch = watch_window(&mut socket, "shell");
    socket.reply_with(watch, "this shell is window");
    type_in("unshare", "yours alone");
    let mut other = console.greet(json!({"secret": welcome["secret"]})).1;
    let list = other.request(json!({"watch": "terminals"}));
    other.reply_with(list, r#""ok":[]"#);
    world.tmux(&["send-keys", "-t", "own:", "echo private", "Enter"]);
    socket.request(json!({"type": {"watch": watch, "keys": {"pasted": "stray"}}}));
    for _the_view_and_the_keys in 0..2 {
        socket.reply_with(watch, "has closed");
    }
    assert!(!world.screen("own:").contains("stray"));
}

#[test]
fn a_page_that_reads_nothing_holds_up_no_command_and_catches_up() {
    let world = World::new();
    world.run(&["ct-run", "flood", "echo ready-$((1 + 1))"]).ok();
    let (_console, mut socket) = Console::with_socket(&world);
    let watch = watch_window(&mut socket, "flood");
    socket.reply_with(watch, "ready-2");
    world.run(&["ct-run", "flood", "seq -f %070g 150000; echo end-$((2 + 2))"]).ok();
    socket.reply_with(watch, "end-4");
}

#[test]
fn a_windows_id_means_no_other_window_after_tmux_restarts() {
    let world = World::new();
    world.run(&["ct-run", "staging", "true"]).ok();
    let (_console, mut socket) = Console::with_socket(&world);
    let id = window_id(&mut socket, "staging");
    let server = world.tmux(&["display", "-p", "#{pid}"]);
    world.tmux(&["kill-server"]);
    let server = base::process::Process::with_pid(server.trim().parse().unwrap());
    testkit::eventually(|| if server.is_alive() { Err("tmux still runs".into()) } else { Ok(()) });
    world.run(&["ct-run", "production", "true"]).ok();
    let answer = socket.ask(json!({"watch": {"terminal": id}}));
    assert_eq!(answer["error"], "this terminal has closed");
}
