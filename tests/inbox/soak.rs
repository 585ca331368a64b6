//! Waits end at seeded moments, by an answer or by a kill, and take their items with them.

use crate::handoffs::{self, ask, world};
use crate::support::*;
use serde_json::json;
use std::collections::BTreeSet;
use testkit::soak::{Moments, rounds};
use testkit::{Run, Signal, World, eventually};

const ASKS: &str = "read -sp 'Password: ' x";

#[derive(Clone, Copy, Debug)]
enum Ending {
    Answer,
    WindowClosed,
    RecorderKilled,
    HandoffsCallerKilled,
    WatcherKilled,
    SessionKilled,
}

#[test]
fn an_item_is_there_only_while_it_is_true() {
    use Ending::*;
    let (world, mut moments) = (world(), Moments::seeded(4));
    world.run(&["ct-run", "standing", ASKS]).exits(124);
    let standing = wait_for_kinds(&world, &["prompt"]);
    let follow = world.call(&["ct-inbox", "--json", "--follow"]).start();
    let all =
        [Answer, WindowClosed, RecorderKilled, HandoffsCallerKilled, WatcherKilled, SessionKilled];
    for (n, ending) in all.into_iter().cycle().take(rounds(12)).enumerate() {
        // On every other pass the wait ends before its item need be there.
        let is_awaited = (n / all.len()).is_multiple_of(2);
        begin_and_end(&world, &format!("w{n}"), ending, |kind| {
            if is_awaited {
                wait_for_kinds(&world, &["prompt", kind]);
            }
            moments.pass(300);
        });
        eventually(|| {
            let items = items(&world);
            assert!(items.contains(&standing[0]), "{ending:?} hid another item: {items:?}");
            if items == standing { Ok(()) } else { Err(format!("{ending:?}: {items:?}")) }
        });
    }
    eventually(|| {
        let (printed, mut open) = (follow.wait_for_stdout("\n"), BTreeSet::new());
        for change in lines(&printed[..printed.rfind('\n').unwrap()]) {
            let id = change["id"].to_string();
            match change["open"] == true {
                true => drop(open.insert(id)),
                false => assert!(open.remove(&id), "{id} was not open: {printed}"),
            }
        }
        if open == [standing[0]["id"].to_string()].into() { Ok(()) } else { Err(printed) }
    });
}

/// Calls `meanwhile` with the item's kind, once the wait has begun.
fn begin_and_end(world: &World, name: &str, ending: Ending, meanwhile: impl FnOnce(&str)) {
    match ending {
        Ending::Answer | Ending::WindowClosed | Ending::RecorderKilled => {
            let (others, window) = (world.recorders(), format!("claude:={name}"));
            world.run(&["ct-run", name, "--detach", ASKS]).exits(0);
            world.wait_for_screen(&window, "\nPassword:");
            let own = world.recorders().into_iter().filter(|pid| !others.contains(pid));
            meanwhile("prompt");
            match ending {
                Ending::Answer => drop(world.tmux(&["send-keys", "-t", &window, "Enter"])),
                Ending::WindowClosed => drop(world.tmux(&["kill-window", "-t", &window])),
                _ => own.for_each(|pid| world.kill(pid)),
            }
        }
        Ending::HandoffsCallerKilled | Ending::WatcherKilled => {
            let call = ask(world, &format!("echo asks >{name}; read x"));
            testkit::wait_for_text("asks", || world.read(&format!("project/{name}")));
            meanwhile("handoff");
            match ending {
                Ending::WatcherKilled => world.kill(&handoffs::status(world)["pid"]),
                _ => call.signal(Signal::KILL),
            }
            call.finish();
        }
        Ending::SessionKilled => {
            let session = world.call(&["sleep", "600"]).start();
            let status = json!({"sessionId": name, "cwd": "/api", "status": "waiting", "waitingFor": "input needed"});
            world.write(
                &format!("home/.claude/sessions/{}.json", session.pid()),
                status.to_string(),
            );
            meanwhile("question");
        }
    }
}
