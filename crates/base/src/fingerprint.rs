//! Enough of an environment to tell later which variables have changed, without their values.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// `NAME=HASH` entries, each ended by a NUL. `PATH` keeps its value, as it is compared by entry.
pub fn of(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Vec<u8> {
    let entry = |(name, value): (OsString, OsString)| {
        [name.as_bytes(), b"=", &digest(&name, &value), b"\0"].concat()
    };
    variables.into_iter().flat_map(entry).collect()
}

/// What [`of`] wrote, read back.
pub struct Fingerprint<'a>(BTreeMap<&'a OsStr, &'a OsStr>);

impl<'a> Fingerprint<'a> {
    pub fn parse(bytes: &'a [u8]) -> Fingerprint<'a> {
        Fingerprint(crate::exports::parse(bytes))
    }

    pub fn has(&self, name: &OsStr, value: &OsStr) -> bool {
        self.0.get(name).is_some_and(|known| known.as_bytes() == digest(name, value))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a OsStr> {
        self.0.keys().copied()
    }

    pub fn path(&self) -> Option<&'a OsStr> {
        self.0.get(OsStr::new("PATH")).copied()
    }
}

fn digest(name: &OsStr, value: &OsStr) -> Vec<u8> {
    if name == "PATH" {
        return value.as_bytes().to_vec();
    }
    format!("{:x}", crate::hash::stable(value.as_bytes())).into_bytes()
}
