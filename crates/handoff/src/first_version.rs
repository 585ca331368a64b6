//! Reads what a watcher of the first release says in another form. Such a watcher may run for
//! months after an upgrade.

use crate::protocol::{Pending, Stage, Status};
use runner::{Effects, PathEdit};
use serde::{Deserialize, Deserializer};
use std::ffi::OsString;
use std::time::SystemTime;
use waiting::{Item, Kind};

#[derive(Deserialize)]
#[serde(untagged)]
enum AnyEffects {
    Present(Effects),
    First {
        directory: Option<OsString>,
        path_before: String,
        changes: Vec<(OsString, Option<OsString>)>,
    },
}

pub fn effects<'a, D: Deserializer<'a>>(from: D) -> Result<Effects, D::Error> {
    let (directory, path_before, changes) = match AnyEffects::deserialize(from)? {
        AnyEffects::Present(effects) => return Ok(effects),
        AnyEffects::First { directory, path_before, changes } => (directory, path_before, changes),
    };
    let mut effects = Effects { directory, ..Effects::default() };
    for (name, value) in changes {
        effects.changes.set(&name, value.as_deref());
        if let Some(path) = value.filter(|_| name == "PATH") {
            effects.changes.path = PathEdit::between(&path_before, &path.to_string_lossy());
        }
    }
    Ok(effects)
}

/// It has no list, but its status names the request whose turn it is.
pub fn pending(Status { pid, current, .. }: &Status) -> Option<Pending> {
    let current = current.as_ref().filter(|current| current.needs_person)?;
    let id = format!("handoff-{pid}-{}", current.id);
    let item = Item::new(id, Kind::Handoff, &current.call, SystemTime::now());
    let stage = if current.running { Stage::Running } else { Stage::Confirming };
    Some(Pending { item: item.in_project(current.project.as_ref()), stage, command: None })
}

/// `shown` starts with the project's name.
pub fn item(shown: &str) -> Item {
    Item::new(Item::new_id(Kind::Handoff), Kind::Handoff, shown, SystemTime::now())
}
