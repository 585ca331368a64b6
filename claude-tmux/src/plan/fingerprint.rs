//! Sums up what two runs must share for the second to use the first one's session.

use crate::Request;
use crate::runner::Host;
use claude::interactive::flags::Flag;
use std::hash::{DefaultHasher, Hash, Hasher};

/// These differ from one call to the next without meaning anything to the session.
const VOLATILE: &str = "_ PWD OLDPWD SHLVL TERM COLUMNS LINES TMUX_PANE SSH_CLIENT SSH_CONNECTION \
    SSH_TTY GPG_TTY WINDOWID XDG_SESSION_* INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MAKEFLAGS \
    HYPERFINE_* PARALLEL_* PYTEST_* STARSHIP_* ATUIN_* __MISE_* DIRENV_WATCHES TERM_SESSION_ID";

fn is_volatile(name: &str) -> bool {
    let fits = |known: &str| {
        known.strip_suffix('*').map_or(name == known, |start| name.starts_with(start))
    };
    VOLATILE.split(' ').any(fits)
}

pub fn fingerprint(
    host: &Host,
    request: &Request,
    flags: &[Flag],
    piped: &[(String, Vec<u8>)],
    mode: &str,
) -> u64 {
    let mut hasher = DefaultHasher::new();
    // A resumed conversation keeps its model and name anyway.
    let lasting = flags.iter().filter(|flag| flag.name != "--model" && flag.name != "--name");
    lasting.for_each(|flag| flag.hash(&mut hasher));
    let variables =
        host.environment.0.iter().filter(|(name, _)| !is_volatile(&name.to_string_lossy()));
    variables.for_each(|variable| variable.hash(&mut hasher));
    let limits = (request.max_turns, request.max_budget_usd.is_some(), &request.json_schema);
    (&host.claude, &host.folders.cwd, request.ask, limits, piped, mode).hash(&mut hasher);
    hasher.finish()
}
