//! The dependencies' licences: that each lets us ship under MIT, and the notices that they ask for.

use crate::shell;
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

const ALLOWED: [&str; 10] = [
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// None for the workspace's own.
    source: Option<String>,
    manifest_path: PathBuf,
}

fn dependencies() -> Result<Vec<Package>> {
    let json = shell::output(shell::cargo().args(["metadata", "--locked", "--format-version=1"]))?;
    let Metadata { mut packages } = serde_json::from_str(&json)?;
    packages.retain(|package| package.source.is_some());
    Ok(packages)
}

pub fn check() -> Result<()> {
    let mut refused = Vec::new();
    for Package { name, license, .. } in dependencies()? {
        let licence = license.unwrap_or("none stated".to_owned());
        refused.extend((!is_allowed(&licence)).then(|| format!("{name} ({licence})")));
    }
    ensure!(
        refused.is_empty(),
        "these dependencies have licences that are not allowed: {}; replace them, or read the \
         licence and add it in {}",
        refused.join(", "),
        file!()
    );
    Ok(())
}

/// The licence files of the crates that are linked into the binaries, each text once.
pub fn notices() -> Result<String> {
    let tree = ["tree", "--locked", "--package=claude-term", "--edges=normal", "--prefix=none"];
    let linked = shell::output(shell::cargo().args(tree))?;
    let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in dependencies()? {
        let label = format!("{} v{}", package.name, package.version);
        if !linked.lines().any(|line| line.starts_with(&label)) {
            continue;
        }
        let mut texts = Vec::new();
        for entry in fs::read_dir(package.manifest_path.with_file_name(""))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_uppercase();
            let is_notice = ["LICEN", "COPY", "NOTICE"].iter().any(|start| name.starts_with(start));
            if is_notice && entry.path().is_file() {
                texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
            }
        }
        if texts.is_empty() {
            texts.extend(package.license.map(|licence| format!("Licensed under {licence}.\n")));
        }
        texts.into_iter().for_each(|text| users.entry(text).or_default().push(label.clone()));
    }
    let notice =
        |(text, users): (String, Vec<String>)| format!("== {}\n\n{text}\n", users.join(", "));
    Ok(users.into_iter().map(notice).collect())
}

/// Evaluates an SPDX expression, from its innermost brackets out. Old manifests write `/` for OR.
fn is_allowed(expression: &str) -> bool {
    if let Some((before, after)) = expression.split_once(')') {
        let Some((before, inner)) = before.rsplit_once('(') else { return false };
        let value = if is_allowed(inner) { ALLOWED[0] } else { "refused" };
        return is_allowed(&format!("{before}{value}{after}"));
    }
    let mut choices = expression.split(" OR ").flat_map(|choice| choice.split('/'));
    choices.any(|choice| choice.split(" AND ").all(|licence| ALLOWED.contains(&licence.trim())))
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn one_choice_must_be_wholly_allowed() {
        for fine in ["MIT/GPL-3.0", "GPL-3.0 OR MIT", "(MIT OR GPL-3.0) AND Zlib"] {
            assert!(is_allowed(fine), "{fine}");
        }
        for bad in ["", "GPL-3.0", "MIT AND GPL-3.0", "(MIT OR Zlib) AND GPL-3.0", "MIT)"] {
            assert!(!is_allowed(bad), "{bad}");
        }
    }
}
