//! Runs the `sh` blocks of README.md and docs/, each page in a world of its own. A `text` block is
//! a synopsis, or needs a person.

use std::fs;
use std::path::PathBuf;
use testkit::{Model, World, eventually, workspace_root};

/// The starts of lines that are shown and not run: they name an invented id, or never end.
const NOT_RUN: [&str; 4] = [
    "ct-mirror attach 3fa9",
    "ct-mirror verdict api ",
    "ct-mirror watch api",
    "claude --dangerously-load-development-channels",
];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(workspace_root().join("docs")).unwrap();
    let docs = docs.map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain([workspace_root().join("README.md")]).collect()
}

fn script_of(page: &str) -> String {
    let blocks = page.split("\n```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let is_run = |line: &&str| !NOT_RUN.iter().any(|start| line.starts_with(start));
    blocks.flat_map(str::lines).filter(is_run).flat_map(|line| [line, "\n"]).collect()
}

/// Gives the script what the pages take for granted: a repository, a log, a task, and a session
/// called `api` that has had a turn.
fn run(script: &str) -> testkit::Ran {
    let (mut world, model) = (World::new(), Model::scripted(vec![]));
    world.use_claude(&model);
    world.set("task", "run the tests");
    world.write("project/app.jsonl", "{\"level\":\"info\",\"ready\":true}\n");
    world.run(&["git", "init", "--quiet"]).ok();
    let _session = script.contains(" api").then(|| {
        let terminal = world.terminal((100, 30), &["claude", "--name", "api", "hello"]);
        let has_answered = "ct-mirror events \"$(ct-mirror path api)\" | grep turn_end";
        eventually(|| match world.run(&["sh", "-c", has_answered]).code {
            0 => Ok(()),
            _ => Err(terminal.screen()),
        });
        terminal
    });
    world.run(&["bash", "-euxo", "pipefail", "-c", script])
}

#[test]
fn every_example_succeeds() {
    let scripts =
        pages().into_iter().map(|page| (script_of(&fs::read_to_string(&page).unwrap()), page));
    let scripts: Vec<_> = scripts.filter(|(script, _)| !script.is_empty()).collect();
    assert!(!scripts.is_empty());
    let failures = scripts.iter().filter_map(|(script, page)| {
        // A page's own chores would build the product inside its tests.
        assert!(!script.contains("cargo xtask"), "{}: make that block `text`", page.display());
        let ran = run(script);
        (ran.code != 0).then(|| format!("{}:\n{}{}", page.display(), ran.stdout, ran.stderr))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}
