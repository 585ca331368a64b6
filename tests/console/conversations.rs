//! Pairing, and sessions that have ended, in a browser.

use crate::support::{Console, call, prompt, says, write_transcript};
use serde_json::json;
use testkit::{Browser, World};

const EXPLANATION: &str = "## Why it failed\n\nThe retry loop **never waited**, so `fetch_page` hit the \
    rate limit. See https://example.test/limits.\n\n```rust\n// Back off before each retry.\nlet pause = \
    Duration::from_millis(250 * attempt);\nlog(\"retrying\", pause);\n```\n\n| Case | Before | After |\n\
    |---|---|---|\n| 429 | fails | retried |\n| 500 | fails | retried |\n\n1. Added the pause\n2. Ran the tests";
const HOSTILE: &str = "<img src=x onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) \
    ![b](https://other.test/pixel.png) <a href=\"data:text/html,x\">c</a>";

#[test]
fn a_phone_pairs_and_reads_past_sessions() {
    let world = World::new();
    let console = Console::start_with(&world, &["--port", "0", "--host", "box.test"]);
    let mut browser = Browser::phone(&world, &console.origin());
    browser.see("h1", "Pair this device");
    browser.audit("pairing");
    browser.fill("input", &console.link);
    browser.press_button("Pair");
    browser.see("h2", "Nothing needs you");
    browser.audit("inbox-empty");
    let loaded =
        "performance.getEntries().reduce((sum, one) => sum + (one.encodedBodySize ?? 0), 0)";
    assert!(browser.evaluate(loaded).as_u64().unwrap() < 100_000);

    let edit = json!({"file_path": "/work/api/src/retry.rs", "old_string": "for attempt in 0..3 {\n    fetch_page()?;\n}",
        "new_string": "for attempt in 0..5 {\n    sleep(backoff(attempt));\n    fetch_page()?;\n}"});
    let output = format!("{}the last line", "test retry ... ok\n".repeat(400));
    let mut messages = vec![prompt("Why does the sync job fail at night?")];
    messages.extend(call("t1", "Edit", edit, "edited"));
    messages.extend(call("t2", "Bash", json!({"command": "cargo test retry"}), &output));
    messages.push(says(EXPLANATION));
    write_transcript(&world, "api", "sync", &messages);
    let mut messages = vec![prompt(HOSTILE), says(HOSTILE)];
    messages.extend(call("t3", HOSTILE, json!({"file_path": HOSTILE, HOSTILE: HOSTILE}), HOSTILE));
    write_transcript(&world, "<img src=x>", "hostile", &messages);
    for number in 0..5 {
        write_transcript(
            &world,
            "shop",
            &format!("shop{number}"),
            &[prompt(&format!("Fix checkout bug {number}")), says("Done.")],
        );
    }

    browser.click("nav >> text=Sessions");
    browser.see("a", "All 5 sessions");
    browser.audit("sessions");
    browser.fill("[type=search]", "NIGHT sync");
    browser.gone("text=checkout");
    browser.click(".row");
    browser.see(".diff ins", "sleep(backoff(attempt));");
    browser.see(".code .keyword", "let");
    browser.see("td", "retried");
    browser.audit("conversation");
    browser.click("summary:has-text('cargo test retry')");
    browser.press_button("Show all");
    browser.see(".output", "the last line");
    browser.click(".pickers button");
    browser.see(".toasts", "The session has ended");

    browser.evaluate("location.hash = '#/session/hostile'");
    browser.click("summary");
    browser.see(".output", "<script>alert(2)</script>");
    browser.see(".prose", "<img src=x onerror=alert(1)>");
    assert_eq!(browser.evaluate("document.querySelectorAll('main :is(img, script)').length"), 0);
    let links =
        browser.evaluate("[...document.querySelectorAll('.transcript a')].map((a) => a.protocol)");
    assert!(links.as_array().unwrap().iter().all(|protocol| protocol == "https:"), "{links}");
    browser.evaluate("location.hash = '#/session/missing'");
    browser.see(".notice", "not on file");

    browser.evaluate("location.hash = '#/settings'");
    browser.press_button("Pair another device");
    browser.see("pre", "https://box.test/#pair=");
    browser.audit("settings");
    browser.press_button("Unpair");
    browser.see(".problem", "unpaired");
}

#[test]
fn history_loads_upward_without_moving_what_is_read() {
    let world = World::new();
    let turn =
        |number| [prompt(&format!("question {number}.")), says(&format!("answer {number}."))];
    write_transcript(&world, "api", "long", &Vec::from_iter((0..120).flat_map(turn)));
    let console = Console::start(&world);
    let mut browser = Browser::desktop(&world, &console.link);
    browser.click("nav >> text=Sessions");
    browser.click(".row");
    browser.see(".prose", "answer 119.");
    let rows = "document.querySelector('.transcript').children";
    let count = format!("{rows}.length");
    let mut shown = browser.evaluate(&count).as_u64().unwrap();
    assert!(shown <= 100, "{shown}");
    while shown < 240 {
        let top = "window.read.getBoundingClientRect().top";
        let scroll = format!(
            "document.querySelector('.scroll').scrollTop = 0; window.read = {rows}[0]; {top}"
        );
        let before = browser.evaluate(&scroll).as_f64().unwrap();
        browser.until(&format!("{count} > {shown}"));
        assert!((browser.evaluate(top).as_f64().unwrap() - before).abs() < 1.5);
        shown = browser.evaluate(&count).as_u64().unwrap();
    }
    let texts = browser.evaluate(&format!("[...{rows}].map((row) => row.textContent).join('')"));
    assert_eq!(texts, (0..120).map(|n| format!("question {n}.answer {n}.")).collect::<String>());
}
