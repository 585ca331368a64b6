//! Checks what the installer wrote, and the settings that could undo it.

use super::{Finding, or_fine};
use anyhow::Result;
use base::program;
use claude::settings::Layer;
use install::settings::{ALLOWED, Settings};
use install::{Bundle, Flaw, MachineFile};
use std::path::Path;
use windows::Project;

const REINSTALL: &str = "run `claude-term install`";

pub fn files(root: &Path, bundle: &Bundle) -> Result<Vec<Finding>> {
    if !root.join(install::MANAGER).exists() {
        let absent = format!("claude-term is not installed in {}; {REINSTALL}", root.display());
        return Ok(vec![Finding::Failure(absent)]);
    }
    let flaws = install::flaws(root, bundle)?.into_iter().map(|(path, flaw)| {
        let file = root.join(&path);
        let file = file.display();
        // The installed copy has no second copy of a binary to put back.
        let afresh = if path.starts_with("bin") {
            " from the download, or `cargo xtask install`"
        } else {
            ""
        };
        match flaw {
            Flaw::Missing => Finding::failure(format!("{file} is missing; {REINSTALL}{afresh}")),
            Flaw::NotExecutable => {
                Finding::failure(format!("{file} is not executable; {REINSTALL}"))
            }
            Flaw::Outdated => {
                Finding::failure(format!("{file} is of another release; {REINSTALL}"))
            }
            Flaw::Edited if path.extension().is_some_and(|end| end == "md") => Finding::Note(
                format!("{file} was edited; `claude-term install` restores it, and keeps a copy"),
            ),
            Flaw::Edited => Finding::failure(format!("{file} was changed; {REINSTALL}{afresh}")),
        }
    });
    Ok(or_fine(flaws.collect(), format_args!("installed in {}", root.display())))
}

pub fn settings(root: &Path, here: &Path, layers: &[Result<Layer>]) -> Result<Vec<Finding>> {
    let (_, users) = install::read_settings(root)?;
    let file = root.join(install::settings::FILE);
    // The settings override the other file.
    let (prefix, prefix_file) = match MachineFile::in_use(root) {
        Some(machine) if users.prefix().is_none() => (machine.prefix, machine.path),
        _ => (users.prefix(), file.clone()),
    };
    let mut findings = prefixes(prefix, &prefix_file, users.former_prefix(), &file);
    for rule in ALLOWED.into_iter().filter(|rule| !users.allows(rule)) {
        findings.push(Finding::failure(format!("{rule} is not allowed; {REINSTALL}")));
    }
    let project = Project::of(here).root;
    for layer in layers {
        let layer = match layer {
            Ok(layer) => layer,
            Err(error) => {
                findings.push(Finding::failure(format!("{error:#}; correct it")));
                continue;
            }
        };
        let source = Path::new(&layer.source);
        let folder = source.parent().filter(|folder| folder.ends_with(".claude"));
        let is_above = folder.and_then(Path::parent).is_some_and(|dir| !dir.starts_with(&project));
        if source != file && !is_above {
            findings.extend(replaced_prefix(source));
        }
    }
    Ok(or_fine(findings, format_args!("{} makes ct-route the shell prefix", prefix_file.display())))
}

fn prefixes(
    prefix: Option<String>,
    file: &Path,
    former: Option<String>,
    settings: &Path,
) -> Vec<Finding> {
    let is_program =
        |prefix: &str| program::find(claude::wrapper::split_prefix(prefix).0).is_some();
    let (file, settings) = (file.display(), settings.display());
    let router = prefix.filter(|prefix| install::settings::is_router(prefix));
    let mut problems = Vec::new();
    match &router {
        None => problems.push(format!("ct-route is not the shell prefix in {file}; {REINSTALL}")),
        Some(prefix) if is_program(prefix) => {}
        Some(prefix) => problems.push(format!(
            "the shell prefix {prefix} cannot be found, so every Bash call fails; {}",
            if prefix.contains('/') { REINSTALL } else { "put its folder on PATH" }
        )),
    }
    problems.extend(former.iter().filter(|former| !is_program(former)).map(|former| {
        format!("your own prefix {former} cannot be found; correct or remove CLAUDE_TERM_PREFIX in {settings}")
    }));
    problems.extend(install::exported_prefix().filter(|_| former.is_none() && router.is_some()).map(|own| {
        format!("your shell exports the prefix {own}, which the settings override; {REINSTALL} to keep both")
    }));
    problems.into_iter().map(Finding::Failure).collect()
}

fn replaced_prefix(source: &Path) -> Option<Finding> {
    let settings = Settings::parse(Some(&std::fs::read(source).ok()?)).ok()?;
    (settings.prefix().is_some() && !settings.is_routed()).then(|| {
        Finding::failure(format!(
            "{} replaces the shell prefix, so nothing is routed; rename its \
             CLAUDE_CODE_SHELL_PREFIX to CLAUDE_TERM_PREFIX to keep both",
            source.display()
        ))
    })
}

pub fn config(here: &Path) -> Result<Vec<Finding>> {
    gate::Gate::load()?;
    waiting::check_command(&config::Config::load()?)?;
    let off = config::switch::suspended().into_iter().filter(|root| here.starts_with(root));
    let off =
        off.map(|root| Finding::Note(format!("claude-term is {}", crate::switch::state(&root))));
    Ok(or_fine(off.collect(), "valid"))
}
