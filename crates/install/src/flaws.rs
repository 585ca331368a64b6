//! Compares the installed files with this release's, and with the receipt. It changes nothing.

use crate::bundle::{Bundle, Part, State};
use crate::receipt::Receipt;
use crate::{MANAGER, MachineFile, ROUTER, disk};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// What can be wrong with an installed file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Missing,
    NotExecutable,
    /// Another release wrote it.
    Outdated,
    Edited,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Absent,
    /// A run was cut off, the prefix was replaced, or running sessions held up `uninstall`.
    Partial,
    Whole,
}

/// A quick look, which unlike [`flaws`] reads no binary.
pub fn presence(root: &Path) -> Presence {
    let settings = crate::read_settings(root).ok().map(|(_, settings)| settings);
    // The settings override the other file.
    let is_routed = match settings.filter(|settings| settings.prefix().is_some()) {
        Some(settings) => settings.is_routed(),
        None => MachineFile::in_use(root).is_some_and(|file| file.is_routed()),
    };
    let present = [ROUTER, MANAGER, crate::bundle::RULE].map(|path| root.join(path).exists());
    if is_routed && !present.contains(&false) {
        Presence::Whole
    } else if is_routed || root.join(crate::receipt::file()).exists() {
        Presence::Partial
    } else {
        Presence::Absent
    }
}

pub fn flaws(root: &Path, bundle: &Bundle) -> Result<Vec<(PathBuf, Flaw)>> {
    let receipt = Receipt::load(root)?.unwrap_or_default();
    let mut flaws = Vec::new();
    for (path, part) in bundle.programs().into_iter().chain(bundle.guidance(!receipt.no_mod)) {
        flaws.extend(flaw_of(root, &path, &part, &receipt)?.map(|flaw| (path, flaw)));
    }
    Ok(flaws)
}

fn flaw_of(root: &Path, path: &Path, part: &Part, receipt: &Receipt) -> Result<Option<Flaw>> {
    let file = root.join(path);
    let is_itself = part.is_itself(&file);
    let wanted = if is_itself { None } else { part.bytes().ok().flatten() };
    let lacks_mode = matches!(part, Part::Binary(_))
        && disk::mode_of(&file).is_some_and(|mode| mode & 0o111 == 0);
    Ok(match part.state(root, path, wanted.as_deref())? {
        State::Missing => Some(Flaw::Missing),
        _ if lacks_mode => Some(Flaw::NotExecutable),
        State::Current => None,
        State::Other(_) if is_itself && !receipt.files.contains_key(path) => None,
        State::Other(found) if receipt.wrote(path, &found) => {
            (!is_itself).then_some(Flaw::Outdated)
        }
        State::Other(_) => Some(Flaw::Edited),
    })
}
