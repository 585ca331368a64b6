//! What a command did to its shell's exported variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Each changed variable's new value; none if it was unset.
pub type Exports = BTreeMap<OsString, Option<OsString>>;

/// Every shell changes these by itself.
const THE_SHELLS_OWN: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"];

/// The changes between two outputs of `env -0`.
pub fn between(before: &[u8], after: &[u8]) -> Exports {
    let (before, after) = (parse(before), parse(after));
    let names = before.keys().chain(after.keys());
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    changed.map(|&name| (name.to_owned(), after.get(name).map(|&value| value.to_owned()))).collect()
}

/// An output of `env -0`, less what every shell changes by itself.
pub fn parse(dump: &[u8]) -> BTreeMap<&OsStr, &OsStr> {
    let pairs = dump.split(|&byte| byte == 0).filter_map(|pair| {
        let equals = pair.iter().position(|&byte| byte == b'=')?;
        Some((OsStr::from_bytes(&pair[..equals]), OsStr::from_bytes(&pair[equals + 1..])))
    });
    pairs.filter(|(name, _)| !THE_SHELLS_OWN.iter().any(|own| name == own)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn sets_changes_and_unsets_are_found() {
        let changes = super::between(b"A=1\0B=2\0C=3\0PWD=/\0", b"A=1\0B=x=\ny\0D=\0PWD=/a\0");
        let wanted = [("B", Some("x=\ny")), ("C", None), ("D", Some(""))];
        assert_eq!(
            changes,
            wanted.map(|(name, value)| (name.into(), value.map(Into::into))).into()
        );
    }
}
