//! Nobody else gets in. The first tests are each a kind of advisory against similar tools; script
//! in rendered text is in `conversations.rs`.

use crate::support::{Console, code_of, prompt, write_transcript};
use serde_json::json;
use std::io::Read;
use testkit::{Run, World, eventually};

#[test]
fn a_socket_needs_our_own_origin() {
    let world = World::new();
    let console = Console::start_with(&world, &["--port", "0", "--host", "https://box.test"]);
    let (ours, port) = (console.origin(), console.port);
    let others = [
        "null".to_owned(),
        "https://other.test".to_owned(),
        "http://box.test".to_owned(),
        "https://box.test.other.test".to_owned(),
        "http://127.0.0.1".to_owned(),
        format!("http://127.0.0.1:{}", port - 1),
        format!("{ours}.other.test"),
        format!("{ours}/"),
    ];
    for origin in others {
        assert!(console.socket(Some(&origin)).is_none(), "{origin}");
    }
    assert!(console.socket(None).is_none());
    for origin in [&ours, "https://box.test", &format!("http://localhost:{port}")] {
        assert!(console.socket(Some(origin)).is_some(), "{origin}");
    }
}

/// Only root can start a program under another account.
#[cfg(target_os = "linux")]
#[test]
fn another_user_of_the_machine_gets_no_socket_to_show_a_secret_on() {
    use std::os::unix::process::CommandExt;
    let world = World::new();
    let console = Console::start(&world);
    let handshake = r#"exec 3<>/dev/tcp/127.0.0.1/$0
        printf '%s\r\n' 'GET /socket HTTP/1.1' "Host: 127.0.0.1:$0" "Origin: http://127.0.0.1:$0" \
            'Connection: upgrade' 'Upgrade: websocket' 'Sec-WebSocket-Version: 13' \
            'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==' '' >&3
        read -r _ status _ <&3; echo $status"#;
    let client =
        || world.call(&["/bin/bash", "--norc", "-c", handshake, &console.port.to_string()]);
    assert_eq!(client().run().ok(), "101\n");
    if std::process::Command::new("/bin/true").uid(65534).status().is_ok() {
        assert_eq!(client().current_dir("/").uid(65534).run().ok(), "403\n");
    }
}

#[test]
fn loopback_earns_no_trust_and_there_is_no_default_secret() {
    let world = World::new();
    let console = Console::start(&world);
    let request = json!({"id": 1, "request": {"watch": "inbox"}});
    let as_secret = json!({"secret": code_of(&console.link)});
    for greeting in [
        json!({}),
        json!({"secret": ""}),
        json!({"code": ""}),
        json!(7),
        as_secret,
        request.clone(),
    ] {
        let (answer, mut socket) = console.greet(greeting);
        assert!(answer["unpaired"].is_string(), "{answer}");
        socket.send(&request);
        assert_eq!(socket.receive(), None);
    }
    assert_ne!(code_of(&Console::start(&World::new()).link), code_of(&console.link));
}

#[test]
fn no_plain_request_acts_or_is_shared_with_another_site() {
    let world = World::new();
    let console = Console::start(&world);
    let page = console.http("GET / HTTP/1.1\nHost: HOST");
    assert!(page.starts_with("HTTP/1.1 200") && page.contains("default-src 'none'"), "{page}");
    assert!(page.contains("frame-ancestors 'none'") && !page.contains("unsafe-"));
    assert!(!page.contains("access-control-") && !page.contains("set-cookie"));
    for method in ["POST", "PUT", "DELETE", "OPTIONS"] {
        assert!(
            console.http(&format!("{method} / HTTP/1.1\nHost: HOST")).starts_with("HTTP/1.1 405")
        );
    }
    let foreign = console.http("GET / HTTP/1.1\nHost: HOST\nOrigin: https://other.test");
    assert!(foreign.starts_with("HTTP/1.1 403"), "{foreign}");
}

#[test]
fn a_name_that_is_rebound_to_loopback_is_refused() {
    let world = World::new();
    let console = Console::start_with(&world, &["--port", "0", "--host", "box.test"]);
    let heads = [
        format!("GET / HTTP/1.1\nHost: other.test:{}", console.port),
        "GET / HTTP/1.1\nHost: HOST.other.test".to_owned(),
        "GET / HTTP/1.1\nHost: a.box.test\nX-Forwarded-Host: box.test".to_owned(),
        "GET / HTTP/1.1\nHost: HOST\nHost: other.test".to_owned(),
        "GET http://other.test/ HTTP/1.1\nHost: HOST".to_owned(),
        "GET / HTTP/1.0".to_owned(),
    ];
    for head in heads {
        assert!(console.http(&head)[8..].starts_with(" 40"), "{head}");
    }
    assert!(console.http("GET / HTTP/1.1\nHost: box.test").starts_with("HTTP/1.1 200"));
}

#[test]
fn a_request_cannot_name_a_path_or_reach_a_shell() {
    let world = World::new();
    write_transcript(&world, "api", "one", &[prompt("hello")]);
    world.write(
        "home/.claude/private.jsonl",
        json!({"type": "user", "message": prompt("PRIVATE")}).to_string() + "\n",
    );
    let console = Console::start(&world);
    for path in ["/../Cargo.toml", "/%2e%2e/main.js", "//main.js", "/devices.json", "/types.ts"] {
        assert!(
            console.http(&format!("GET {path} HTTP/1.1\nHost: HOST")).starts_with("HTTP/1.1 404")
        );
    }
    let (_, mut socket) = console.pair();
    let (file, marker) = (world.path("home/.claude/private"), world.path("tmp/ran"));
    let run = format!("touch {}", marker.display());
    let paths = ["../../private", file.to_str().unwrap(), "../devices.json", "/", "."];
    let lines = [format!("$({run})"), format!("%0 ; run-shell '{run}'"), format!("x\n{run}")];
    for (index, name) in paths.into_iter().chain(lines.iter().map(String::as_str)).enumerate() {
        let act =
            |kind, action| json!({"act": {"key": format!("{kind}{index}"), "action": action}});
        let requests = [
            json!({"get": {"rows": {"session": name}}}),
            json!({"get": {"output": name}}),
            json!({"get": {"folders": name}}),
            json!({"get": {"upload": {"image": name, "base64": "AAAA"}}}),
            json!({"watch": {"conversation": name}}),
            json!({"watch": {"terminal": {"window": name}}}),
            json!({"watch": {"terminal": {"handoff": name}}}),
            act("start", json!({"start": {"folder": name}})),
            act("resume", json!({"resume": name})),
            act("answer", json!({"answer": {"item": name, "answer": "allow"}})),
        ];
        for request in requests {
            let reply = socket.ask(request.clone());
            assert!(reply["error"].is_string(), "{request}: {reply}");
            socket.request(json!({"unwatch": reply["id"]}));
        }
    }
    assert!(!marker.exists());
    assert!(socket.ask(json!({"get": {"rows": {"session": "one"}}})).to_string().contains("hello"));
}

#[test]
fn a_header_cannot_be_injected_and_a_body_is_never_ambiguous() {
    let world = World::new();
    let console = Console::start(&world);
    assert!(!console.http("GET /%0d%0aX-Injected:%201 HTTP/1.1\nHost: HOST").contains("njected"));
    let hidden = "\n\n0\n\nGET /main.js HTTP/1.1\nHost: HOST";
    for framing in
        ["Content-Length: 4\nTransfer-Encoding: chunked", "Content-Length: 0\nContent-Length: 5"]
    {
        let response = console.http(&format!("GET / HTTP/1.1\nHost: HOST\n{framing}{hidden}"));
        assert!(response.starts_with("HTTP/1.1 400") && !response.contains(" 200 "), "{response}");
    }
}

#[test]
fn a_link_works_once_and_no_file_holds_a_secret() {
    let world = World::new();
    let console = Console::start(&world);
    let (welcome, _) = console.pair();
    assert!(console.pair().0.is_null());
    let (secret, unused) =
        (welcome["secret"].as_str().unwrap(), world.run(&["ct-console", "pair"]).ok());
    for hidden in [secret, code_of(&unused)] {
        world
            .command("grep")
            .args(["-rqF", "-D", "skip", "-f", "-"])
            .arg(world.path(""))
            .run_with(hidden)
            .exits(1);
    }
    let stored = world.read("home/.claude/claude-term/console/devices.json");
    let stored: serde_json::Value = serde_json::from_str(&stored).unwrap();
    assert!(console.greet(json!({"secret": stored[0]["sha256"]})).0["unpaired"].is_string());

    drop(console);
    let console = Console::start(&world);
    assert_eq!(console.greet(json!({"secret": secret})).0["welcome"]["device"], welcome["device"]);
    assert!(console.greet(json!({"code": code_of(&unused)})).0["unpaired"].is_string());
}

#[test]
fn a_revoked_device_is_cut_off_at_once() {
    let world = World::new();
    let console = Console::start(&world);
    let (welcome, mut socket) = console.pair();
    let id = welcome["device"].as_str().unwrap();
    assert!(world.run(&["ct-console", "devices"]).ok().starts_with(id));
    let spare = socket.ask(json!({"get": "pairing_link"}))["ok"]["link"].take();
    world.run(&["ct-console", "revoke", id]).ok();
    assert!(
        console.greet(json!({"code": code_of(spare.as_str().unwrap())})).0["unpaired"].is_string()
    );
    assert!(socket.receive().unwrap()["unpaired"].is_string());
    assert_eq!(socket.receive(), None);
    assert!(console.greet(json!({"secret": welcome["secret"]})).0["unpaired"].is_string());
    world.run(&["ct-console", "revoke", id]).exits(2).says("no device has the id");
}

#[test]
fn the_agent_can_neither_start_it_nor_pair() {
    let mut world = World::new();
    let _console = Console::start(&world);
    world.set("CLAUDECODE", "1");
    for words in [&["--no-open"][..], &["pair"], &["install"]] {
        let ran = world.command("ct-console").args(words).run().exits(2).says("the person's");
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn sizes_and_connections_are_limited_without_locking_the_person_out() {
    let world = World::new();
    let console = Console::start(&world);
    let (welcome, mut socket) = console.pair();
    let mut idle = Vec::from_iter((0..100).map(|_| console.connect()));
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    let greet = || console.greet(json!({"secret": welcome["secret"]}));
    let pages = Vec::from_iter((1..32).map(|_| greet()));
    assert!(pages.iter().all(|(answer, _)| answer["welcome"].is_object()));
    assert!(greet().0["busy"].is_string());

    // None of those pages answers a ping, so their seats come free.
    eventually(|| {
        socket.ask(json!({"get": "ping"}));
        std::thread::sleep(std::time::Duration::from_millis(500));
        greet().0.get("welcome").map(drop).ok_or("still busy".to_owned())
    });

    let long = format!("GET / HTTP/1.1\nHost: HOST\nX: {}", "x".repeat(100_000));
    assert!(!console.http(&long).contains(" 200 "));
    assert!(
        socket.ask(json!({"get": {"upload": {"base64": "AAAA"}}})).to_string().contains("no image")
    );
    socket.request(json!({"get": {"output": "x".repeat(300_000)}}));
    assert_eq!(socket.receive(), None);
}

#[test]
fn no_device_stays_paired_after_an_uninstall() {
    let world = World::new();
    let console = Console::start(&world);
    let secret = console.pair().0["secret"].take();
    // While it runs, `revoke` must be able to reach it.
    assert!(world.run(&["claude-term", "uninstall"]).ok().contains("console still runs"));
    world.run(&["ct-console", "pair"]).ok();
    console.process.signal(testkit::Signal::TERM);
    console.process.finish();
    world.run(&["claude-term", "uninstall"]).exits(0);
    assert!(Console::start(&world).greet(json!({"secret": secret})).0["unpaired"].is_string());
}
