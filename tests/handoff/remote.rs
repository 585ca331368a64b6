//! Seeing and answering a handoff from elsewhere than the watcher's terminal.

use crate::sudo::world_with_sudo;
use crate::support::*;
use claude::Caller::{Agent, Person};
use handoff::link::Patience;
use handoff::{Action, Listing, Pending, Sight, Stage, View};
use testkit::{World, eventually, wait_for_text};
use tmux::Server;

fn server(world: &World) -> Server {
    let uid = world.run(&["id", "-u"]).ok();
    Server::at(world.path(&format!("tmp/tmux-{}/default", uid.trim())))
}

#[track_caller]
fn wait_for_stage(listing: &mut Listing, stage: Stage) -> Pending {
    eventually(|| {
        assert!(listing.update());
        let found = listing.pending.first().filter(|first| first.stage == stage);
        found.cloned().ok_or(format!("{:?}", listing.pending))
    })
}

/// Waits until the view has shown `wanted`, or been refused with it.
#[track_caller]
fn wait_for_sight(view: &mut View, wanted: &str) {
    let mut seen = String::new();
    wait_for_text(wanted, || {
        match view.take() {
            Some(Sight::Output(bytes)) => seen += &String::from_utf8_lossy(&bytes),
            Some(Sight::Refused(why)) => seen += &why,
            _ => {}
        }
        seen.clone()
    });
}

#[test]
fn only_the_person_acts_and_only_on_the_item_that_they_name() {
    let world = world_with_sudo();
    let (_person, server) = (attend(&world), server(&world));
    let listing = &mut Listing::open(&server, Patience::usual()).unwrap().unwrap();
    let call = hand_off(&world, "touch began; sudo echo in");
    let Pending { item, command, .. } = wait_for_stage(listing, Stage::Confirming);
    assert_eq!(command.as_deref(), Some("touch began; sudo echo in"));
    let act = |action, caller| {
        handoff::act(&server, &item.id, action, caller).map_err(|it| it.to_string())
    };
    for action in [Action::Approve, Action::Decline, Action::Keys(b"\r".into())] {
        assert!(act(action, Agent).unwrap_err().contains("only the person"));
    }
    wait_for_sight(&mut View::open(&server, &item.id, Agent).unwrap(), "only the person");
    assert!(act(Action::Keys(b"\r".into()), Person).unwrap_err().contains("approve it first"));
    assert!(!world.path("project/began").exists());

    act(Action::Approve, Person).unwrap();
    let mut view = View::open(&server, &item.id, Person).unwrap();
    wait_for_sight(&mut view, "[sudo] password:");
    view.send_keys(b"hunter2\r");
    assert!(call.finish().ok().ends_with("in\n"));

    let next = ask(&world, "read x; echo got ${#x}");
    let id = wait_for_stage(listing, Stage::Running).item.id;
    assert!(act(Action::Keys(b"late\r".into()), Person).unwrap_err().contains("is over"));
    handoff::act(&server, &id, Action::Keys(b"a\r".into()), Person).unwrap();
    assert!(next.finish().ok().ends_with("got 1\n"));
}

#[test]
fn a_viewer_that_reads_nothing_holds_no_command_up() {
    let world = world();
    let (person, server) = (attend(&world), server(&world));
    let listing = &mut Listing::open(&server, Patience::usual()).unwrap().unwrap();
    let call = ask(&world, "read -p 'Go? ' x; seq 500000");
    let id = wait_for_stage(listing, Stage::Running).item.id;
    let mut view = View::open(&server, &id, Person).unwrap();
    wait_for_sight(&mut view, "Go?");
    person.press(&["Enter"]);
    assert!(call.finish().ok().ends_with("\n500000\n"));
}
