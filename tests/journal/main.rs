//! The journal and `ct-log`, through the built binaries.

#[path = "../routing/support.rs"]
#[allow(dead_code)]
mod calls;

mod listing;
mod recording;
mod soak;

use serde_json::Value;
use testkit::World;

/// What `ct-log --json` prints with these options.
#[track_caller]
fn records(world: &World, options: &[&str]) -> Vec<Value> {
    let printed = world.run(&[&["ct-log", "--json"], options].concat()).ok();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn commands(world: &World, options: &[&str]) -> Vec<String> {
    let records = records(world, options);
    records.iter().map(|record| record["command"].as_str().unwrap().to_owned()).collect()
}
