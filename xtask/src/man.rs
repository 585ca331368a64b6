//! Man pages, made from what each binary's `--help` prints, so that the two cannot disagree.

use crate::shell;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

/// A line that is indented this far goes on with the item above it.
const CONTINUATION: &str = "        ";

/// The page of `tool`, with a part for each of its verbs.
pub fn page(built: &Path, tool: &str, all: &[String]) -> Result<String> {
    let help = |verb: Option<&str>| {
        shell::output(Command::new(built.join(tool)).args(verb).arg("--help").env("NO_COLOR", "1"))
    };
    let own = help(None)?;
    let (summary, rest) = own.split_once('\n').unwrap_or((&own, ""));
    let mut page = format!(
        ".TH {} 1 \"\" \"claude-term {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
        tool.to_uppercase(),
        env!("CARGO_PKG_VERSION"),
        escaped(tool),
        escaped(summary),
    );
    page += &body(rest, |title| format!(".SH {}\n", title.to_uppercase()));
    for verb in verbs(&own) {
        page += &format!(".SH {}\n", escaped(&format!("{tool} {verb}").to_uppercase()));
        page += &body(&help(Some(verb))?, |title| format!(".SS {title}\n"));
    }
    let others = all.iter().filter(|other| *other != tool);
    let others: Vec<_> = others.map(|other| format!("\\fB{}\\fR(1)", escaped(other))).collect();
    Ok(format!("{page}.SH SEE ALSO\n{}\n", others.join(", ")))
}

fn verbs(help: &str) -> impl Iterator<Item = &str> {
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows =
        rows.take_while(|line| !line.is_empty()).filter(|row| !row.starts_with(CONTINUATION));
    rows.filter_map(|row| row.split_whitespace().next()).filter(|verb| *verb != "help")
}

fn body(help: &str, heading: impl Fn(&str) -> String) -> String {
    let (mut roff, mut section) = (String::new(), "");
    for line in help.lines() {
        let text = line.trim();
        let title = text.strip_suffix(':').filter(|_| line == text && !text.contains(' '));
        if let Some(usage) = line.strip_prefix("Usage: ") {
            section = "Synopsis";
            roff += &format!("{}{}\n.br\n", heading(section), escaped(usage));
        } else if let Some(title) = title {
            section = title;
            roff += &heading(title);
        } else if text.is_empty() {
            continue;
        } else if line == text {
            let prose = if matches!(section, "" | "Description") { "Description" } else { "Notes" };
            if section != prose {
                section = prose;
                roff += &heading(prose);
            }
            roff += &format!("{}\n", escaped(text));
        } else if matches!(section, "Synopsis" | "Examples") || line.starts_with(CONTINUATION) {
            roff += &format!("{}\n.br\n", escaped(text));
        } else {
            let (item, about) = text.split_once("  ").unwrap_or((text, ""));
            roff += &format!(".TP\n\\fB{}\\fR\n", escaped(item));
            roff.extend((!about.is_empty()).then(|| format!("{}\n", escaped(about.trim_start()))));
        }
    }
    roff
}

/// Keeps hyphens and quotes as they are typed, so that an example can be pasted.
fn escaped(text: &str) -> String {
    let character = |c: char| match c {
        '\\' => "\\e".to_owned(),
        '-' => "\\-".to_owned(),
        '\'' => "\\(aq".to_owned(),
        '`' => "\\(ga".to_owned(),
        '~' => "\\(ti".to_owned(),
        '^' => "\\(ha".to_owned(),
        _ if c.is_ascii() => c.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(c)),
    };
    let guard = if text.starts_with('.') { "\\&" } else { "" };
    guard.to_owned() + &text.chars().map(character).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "Usage: t [-x]\n\nCommands:\n  go    Go\n  help  Help\n\nOptions:\n  -x\n          .a\\b\n\nExits 0.\n";

    #[test]
    fn help_becomes_roff_and_text_stays_text() {
        assert_eq!(verbs(HELP).collect::<Vec<_>>(), ["go"]);
        assert_eq!(
            body(HELP, |title| format!(".SS {title}\n")),
            ".SS Synopsis\nt [\\-x]\n.br\n.SS Commands\n.TP\n\\fBgo\\fR\nGo\n.TP\n\\fBhelp\\fR\nHelp\n\
             .SS Options\n.TP\n\\fB\\-x\\fR\n\\&.a\\eb\n.br\n.SS Notes\nExits 0.\n"
        );
    }
}
