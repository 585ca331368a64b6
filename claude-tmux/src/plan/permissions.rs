//! The flags under which a session permits no more than `claude -p` would.

use crate::Request;
use crate::runner::Host;
use anyhow::{Result, bail};
use claude::interactive::ASKING_TOOLS;
use claude::interactive::flags::{self, Flag};
use claude::interactive::setup::Setup;

/// With no hook to deny a request, only `dontAsk` mode keeps a dialog from opening.
pub fn permission_flags(
    host: &Host,
    request: &Request,
    setup: &Setup,
    warnings: &mut Vec<String>,
) -> Result<Vec<Flag>> {
    let mut flags =
        Vec::from_iter((!request.ask).then(|| Flag::new("--disallowedTools", [ASKING_TOOLS])));
    let mode = match (setup.print_mode(), setup.hooks_off().filter(|_| !request.ask)) {
        ("manual", Some(_)) => "dontAsk",
        ("acceptEdits", Some(cause)) => {
            let added =
                flags::values(&request.flags, "--add-dir").map(|dir| host.folders.cwd.join(dir));
            let folders =
                added.chain([host.folders.cwd.clone()]).filter_map(|dir| dir.canonicalize().ok());
            let is_literal =
                |dir: &String| !dir.contains(['*', '?', '[', '(', ')', '\\', ',', '!']);
            let folders = folders.map(|dir| dir.to_string_lossy().into_owned()).filter(is_literal);
            flags.extend(
                folders.map(|dir| Flag::new("--allowedTools", [format!("Edit(/{dir}/**)")])),
            );
            warnings.push(format!(
                "under {cause}, acceptEdits covers the editing tools, but no shell command"
            ));
            "dontAsk"
        }
        (mode @ ("plan" | "auto"), Some(cause)) => {
            bail!(
                "{mode} mode needs a hook to deny requests, and {cause} turns hooks off; choose another mode, or add --ask"
            )
        }
        (mode, _) => mode,
    };
    flags.push(Flag::new("--permission-mode", [mode]));
    Ok(flags)
}
