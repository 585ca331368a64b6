//! Managed settings that are no JSON file of this system: macOS's configuration profiles, and under
//! WSL those of Windows. Reading one starts a program, so only slow paths ask for them.

use super::sources::{self, Scope, Source};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::{Command, Output, Stdio};

const PROFILES: &str = "Library/Managed Preferences";
const PLIST: &str = "com.anthropic.claudecode.plist";
const WINDOWS_FOLDER: &str = "mnt/c/Program Files/ClaudeCode";
const REG: &str = "mnt/c/Windows/System32/reg.exe";

/// All that exist on the system whose root folder is `root`.
pub(super) fn policies(root: &Path) -> Vec<Source> {
    profiles(root).chain(from_windows(root)).collect()
}

/// The device's, and each user's: another's can only make a check stricter.
fn profiles(root: &Path) -> impl Iterator<Item = Source> {
    let folder = root.join(PROFILES);
    let users = crate::sessions::entries(&folder);
    let files = users.chain([folder]).map(|folder| folder.join(PLIST)).filter(|file| file.exists());
    files.map(|file| {
        let name = file.display().to_string();
        let mut plutil = Command::new(root.join("usr/bin/plutil"));
        let json = run(plutil.args(["-convert", "json", "-o", "-", "--"]).arg(file))
            .and_then(|output| {
                ensure!(output.status.success(), "plutil failed");
                Ok(serde_json::from_slice(&output.stdout)?)
            })
            .with_context(|| format!("cannot read {name}"));
        Source { scope: Scope::Managed, name, json }
    })
}

/// They hold in WSL only if Windows's administrator says so.
fn from_windows(root: &Path) -> Vec<Source> {
    let reg = root.join(REG);
    let files = sources::managed_files(&root.join(WINDOWS_FOLDER)).into_iter();
    let mut found: Vec<_> = files.filter_map(|file| Source::file(Scope::Managed, &file)).collect();
    found.extend(registry(&reg, "HKLM"));
    let may_hold = |source: &Source| {
        source.json.as_ref().map_or(true, |json| {
            !matches!(json["wslInheritsWindowsSettings"], Value::Null | Value::Bool(false))
        })
    };
    if !found.iter().any(may_hold) {
        return Vec::new();
    }
    found.into_iter().chain(registry(&reg, "HKCU")).collect()
}

/// Nothing if there is no such value, or no way to ask: then Claude Code has not read one either.
fn registry(reg: &Path, hive: &str) -> Option<Source> {
    let name = format!(r"{hive}\SOFTWARE\Policies\ClaudeCode");
    reg.exists().then_some(())?;
    let output = run(Command::new(reg).args(["query", &name, "/v", "Settings"])).ok()?;
    // The value follows its type, `REG_SZ` or `REG_EXPAND_SZ`.
    let printed = String::from_utf8_lossy(&output.stdout);
    let json = sources::parse(printed.split_once("_SZ")?.1, &name);
    Some(Source { scope: Scope::Managed, name, json })
}

fn run(command: &mut Command) -> Result<Output> {
    Ok(command.stdin(Stdio::null()).output()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;
    use testkit::World;

    /// Neither system is here, so each program is a script that prints what the real one does.
    fn program(world: &World, path: &str, script: &str) {
        let file = world.write(path, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn denied(world: &World) -> Vec<Option<String>> {
        let rule = |source: Source| Some(source.json.ok()?["permissions"]["deny"][0].to_string());
        policies(&world.path("")).into_iter().map(rule).collect()
    }

    #[test]
    fn a_profile_is_read_or_is_an_error() {
        let world = World::new();
        assert_eq!(denied(&world), []);
        world.write(&format!("{PROFILES}/ann/{PLIST}"), r#"{"permissions":{"deny":[1]}}"#);
        world.write(&format!("{PROFILES}/{PLIST}"), "damaged");
        program(&world, "usr/bin/plutil", r#"cat "$6""#);
        assert_eq!(denied(&world), [Some("1".into()), None]);
    }

    #[test]
    fn the_settings_of_windows_count_once_wsl_inherits_them() {
        let world = World::new();
        let value = r#"{"permissions":{"deny":[2]}}"#;
        program(
            &world,
            REG,
            &format!(r#"printf '\r\n%s\r\n    Settings    REG_SZ    {value}\r\n' "$2""#),
        );
        assert_eq!(denied(&world), []);
        let inherits = r#"{"wslInheritsWindowsSettings":true,"permissions":{"deny":[1]}}"#;
        world.write(&format!("{WINDOWS_FOLDER}/managed-settings.d/a.json"), inherits);
        assert_eq!(denied(&world), ["1", "2", "2"].map(|rule| Some(rule.into())));
    }
}
