//! The inbox as a script and as the person see it.

use serde_json::Value;
use testkit::{Terminal, World, eventually};

pub fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn items(world: &World) -> Vec<Value> {
    lines(&world.run(&["ct-inbox", "--json"]).ok())
}

/// Waits until the inbox holds exactly these kinds, in this order.
#[track_caller]
pub fn wait_for_kinds(world: &World, kinds: &[&str]) -> Vec<Value> {
    eventually(|| {
        let items = items(world);
        let is_there = items.iter().map(|item| &item["kind"]).eq(kinds);
        if is_there { Ok(items) } else { Err(format!("{items:?}")) }
    })
}

pub fn status_line(world: &World) -> String {
    world.run(&["claude-term", "status"]).ok()
}

/// At its narrowest.
pub fn dashboard(world: &World) -> Terminal<'_> {
    let person = world.terminal((44, 24), &["ct-inbox"]);
    person.wait_for("q quit");
    person
}

/// Presses a key until `shown` is on the screen, as a person would whom the dashboard asks to press again.
#[track_caller]
pub fn press_until(person: &Terminal, key: &str, shown: &str) {
    eventually(|| {
        person.press(&[key]);
        // Longer than the dashboard's guard, which each key starts anew.
        let pause = std::time::Instant::now() + std::time::Duration::from_millis(900);
        loop {
            let screen = person.screen();
            if screen.contains(shown) {
                return Ok(());
            } else if std::time::Instant::now() > pause {
                return Err(screen);
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    });
}

/// Has the notify command append each item to `home/told`.
pub fn record_notifications(world: &World, more_settings: &str) {
    world.write("home/tell me", "cat >> ~/told\n");
    let notify = format!("[notify]\ncommand = \"sh '~/tell me'\"\n{more_settings}\n");
    world.write(crate::handoffs::CONFIG, crate::handoffs::ALLOW.to_owned() + &notify);
}

#[track_caller]
pub fn wait_until_told(world: &World, kinds: &[&str]) -> Vec<Value> {
    eventually(|| {
        let text = world.read("home/told");
        let told = lines(&text);
        if told.iter().map(|item| &item["kind"]).eq(kinds) { Ok(told) } else { Err(text) }
    })
}
