//! Tab completion. Each shell's script only passes the words on; what may come next is decided here.

mod next;
mod tools;

pub use tools::all as tools;

use anyhow::Result;
use claude::sessions::Sessions;
use next::{Candidate, Next};
use std::io::Write;
use std::process::ExitCode;
use windows::{Listed, SharedSession};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn script(shell: Shell, out: &mut dyn Write) -> Result<()> {
    let script = match shell {
        Shell::Bash => include_str!("complete.bash"),
        Shell::Zsh => include_str!("complete.zsh"),
        Shell::Fish => include_str!("complete.fish"),
    };
    Ok(out.write_all(script.replace("TOOLS", env!("BINARIES")).as_bytes())?)
}

/// Prints `word<Tab>description` for each way to finish the last of `words`, whose first is the
/// tool. Failure tells the shell to offer file names.
pub fn complete(words: &[String], out: &mut dyn Write) -> Result<ExitCode> {
    let [program, before @ .., current] = words else { return Ok(ExitCode::FAILURE) };
    let name = program.rsplit('/').next().unwrap_or(program);
    let Some(tool) = tools::named(name) else {
        return Ok(ExitCode::FAILURE);
    };
    // An error has no place in the middle of the person's line.
    let candidates = match next::after(tool, before, current) {
        Next::File => return Ok(ExitCode::FAILURE),
        Next::OneOf(candidates) => candidates,
        Next::Window => windows().unwrap_or_default(),
        Next::Session => sessions(current).unwrap_or_default(),
    };
    for Candidate { word, about } in candidates {
        if word.starts_with(current) && !word.contains(char::is_control) {
            writeln!(out, "{word}\t{}", base::text::harmless(&about).replace(['\n', '\t'], " "))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Another project's window is named in full, since its bare name would open a new one here.
fn windows() -> Result<Vec<Candidate>> {
    let session = SharedSession::from_env()?;
    let candidate = |Listed { window, pane, .. }| {
        let is_foreign =
            window.project().is_some_and(|(root, _)| !session.project.belongs_to(root));
        let is_bare = !is_foreign || window.is_shared();
        let word = if is_bare { window.name().to_owned() } else { window.full_name() };
        Candidate { word, about: pane.program }
    };
    Ok(session.list()?.into_iter().map(candidate).collect())
}

/// Each running session once: by its name, unless that is shared or does not fit what is `typed`.
fn sessions(typed: &str) -> Result<Vec<Candidate>> {
    let live = Sessions::users()?.live();
    let is_unique =
        |name: &&String| live.iter().filter(|it| it.name.as_ref() == Some(name)).count() == 1;
    let candidates = live.iter().map(|session| {
        let name = session.name.as_ref().filter(|name| name.starts_with(typed)).filter(is_unique);
        let about = format!("{} in {}", session.status.as_str(), session.cwd.display());
        Candidate { word: name.unwrap_or(&session.id).clone(), about }
    });
    Ok(candidates.collect())
}
