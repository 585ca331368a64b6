//! Runs the `sh` and `console` blocks of README.md and docs/, each page in a world of its own. A
//! `text` block is a synopsis. Also follows the links between the pages.

use crate::stage::{self, Stage};
use std::fs;
use std::path::PathBuf;
use testkit::{eventually, workspace_root};

fn all_pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(workspace_root().join("docs")).unwrap();
    let docs = docs.map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(|name| workspace_root().join(name)))
}

/// Each page that has blocks of this kind, with their lines.
fn blocks(kind: &str) -> Vec<(PathBuf, Vec<String>)> {
    let with_lines = |page: PathBuf| {
        let (text, opening) = (fs::read_to_string(&page).unwrap(), format!("\n```{kind}\n"));
        let blocks = text.split(&opening).skip(1).filter_map(|rest| rest.split("```").next());
        let lines: Vec<_> = blocks.flat_map(str::lines).map(str::to_owned).collect();
        (!lines.is_empty()).then_some((page, lines))
    };
    let pages: Vec<_> = all_pages().filter_map(with_lines).collect();
    assert!(!pages.is_empty());
    pages
}

#[test]
fn every_example_succeeds() {
    for (page, lines) in blocks("sh") {
        eprintln!("{}", page.display());
        let whole = lines.join("\n");
        // A page's own chores would build the product inside its tests.
        assert!(!whole.contains("cargo xtask"), "make that block `text`");
        let stage = Stage::new();
        // Replies stream only through the mod.
        if whole.contains("watch api --stream") {
            stage.world.run(&["claude-term", "install"]).ok();
        }
        let _session = whole.contains(" api").then(|| stage.start_api());
        let (staged, plain): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(|line| stage::scene_of(line).is_some());
        stage.world.run(&["bash", "-euxo", "pipefail", "-c", &plain.join("\n")]).ok();
        for line in staged {
            eprintln!("{line}");
            stage::scene_of(&line).unwrap()(&stage, &line);
        }
    }
}

#[test]
fn every_console_shows_what_its_page_says() {
    for (_, lines) in blocks("console") {
        for exchange in format!("\n{}", lines.join("\n")).split("\n$ ").skip(1) {
            let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let stage = Stage::new();
            let terminal = stage.terminal(line);
            if line.starts_with("handoff-exec start") {
                stage.hand_off_a_key(&terminal);
            }
            eventually(|| {
                let screen = terminal.screen();
                if shows(&screen, shown) { Ok(()) } else { Err(format!("{exchange}\n\n{screen}")) }
            });
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for page in all_pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().filter_map(anchor).any(|anchor| anchor == heading)
            };
            let is_there = target.exists() && (heading.is_empty() || has_heading());
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}

/// What follows the `#` in a link to this line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix("##")?.trim_start_matches('#').trim().to_lowercase();
    Some(title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
}

/// Whether `screen` is `shown`, in which `…` stands for any text.
fn shows(screen: &str, shown: &str) -> bool {
    let mut parts = shown.split('…').map(str::trim);
    let rest = screen.strip_prefix(parts.next().unwrap_or_default());
    let rest = rest.and_then(|rest| parts.try_fold(rest, |rest, it| Some(rest.split_once(it)?.1)));
    rest.is_some_and(|rest| rest.trim().is_empty() || shown.ends_with('…'))
}
