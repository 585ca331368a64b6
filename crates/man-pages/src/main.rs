//! Writes a man page for each tool and each of its verbs, from the definitions that `--help` is made
//! of. `cargo xtask dist` runs it. It is not part of xtask, which would then link every tool.

use anyhow::Result;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Parser)]
struct Args {
    /// Where the pages go
    folder: PathBuf,
}

fn main() -> ExitCode {
    base::main(|Args { folder }, _| write_all(&folder).map(|()| ExitCode::SUCCESS))
}

fn write_all(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let tools = Vec::from_iter(claude_term::tools());
    let names = Vec::from_iter(tools.iter().map(|tool| tool.get_name().to_owned()));
    for tool in tools {
        let mut tool = tool.disable_help_subcommand(true);
        tool.build();
        write_with_verbs(&tool, &names, folder)?;
    }
    Ok(())
}

fn write_with_verbs(command: &Command, tools: &[String], folder: &Path) -> Result<()> {
    let man = Man::new(command.clone()).source(concat!("claude-term ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    // Each of clap_mangen's sections can stand alone, so this order is ours.
    man.render_title(&mut page)?;
    // Without these, a name would be hyphenated and could not be pasted.
    page.write_all(b".nh\n.ad l\n")?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    ending(command, tools).to_writer(&mut page)?;
    std::fs::write(folder.join(man.get_filename()), page)?;
    let mut verbs = command.get_subcommands().filter(|verb| !verb.is_hide_set());
    verbs.try_for_each(|verb| write_with_verbs(verb, tools, folder))
}

/// clap_mangen would run the lines of the examples together.
fn ending(command: &Command, tools: &[String]) -> Roff {
    let mut roff = Roff::new();
    if let Some(text) = command.get_after_long_help().or(command.get_after_help()) {
        let text = text.to_string();
        let examples = text.strip_prefix("Examples:\n");
        roff.control("SH", [if examples.is_some() { "EXAMPLES" } else { "NOTES" }]);
        roff.control("nf", []).text([roman(examples.unwrap_or(&text))]).control("fi", []);
    }
    let others = tools.iter().filter(|tool| *tool != command.get_name());
    let mut references =
        Vec::from_iter(others.flat_map(|tool| [bold(tool), roman("(1)"), roman(", ")]));
    references.pop();
    roff.control("SH", ["SEE ALSO"]).text(references);
    roff
}

#[test]
fn every_tool_and_verb_has_a_page_with_its_options_and_examples() {
    let folder = tempfile::tempdir().unwrap();
    write_all(folder.path()).unwrap();
    let page =
        |name: &str| std::fs::read_to_string(folder.path().join(format!("{name}.1"))).unwrap();
    assert!(claude_term::tools().all(|tool| page(tool.get_name()).contains(r"\-\-help")));
    assert!(page("claude-term-install").contains(r"\-\-no\-mod"));
    assert!(page("claude-tmux").contains(r"\-\-idle\-timeout"));
    assert!(page("ct-log").contains(".nf\n  ct\\-log\n"));
    assert!(!folder.path().join("claude-term-complete.1").exists());
}
