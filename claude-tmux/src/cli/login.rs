//! Loads the user's login files where nothing else has, as under cron or systemd.

use anyhow::{Context, Result, anyhow, ensure};
use held::Environment;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(20);
const MARK: &[u8] = b"\0claude-tmux\0";
const DUMP: &str = r"printf '\0claude-tmux\0'; exec /usr/bin/env -0";
/// The first argument of this program once it has the variables.
pub const LOADED: &str = "--held-login-loaded";

/// Starts this program again with the files' variables under the caller's own. PATH has both.
pub fn run_again(caller: &Environment, rc_file: Option<&Path>, words: &[String]) -> anyhow::Error {
    let loaded = match variables(caller, rc_file) {
        Ok(loaded) => loaded,
        Err(error) => return error,
    };
    let folders =
        |path: Option<&OsStr>| path.into_iter().flat_map(std::env::split_paths).collect::<Vec<_>>();
    let mut path = folders(caller.get("PATH"));
    let more = folders(loaded.get("PATH"))
        .into_iter()
        .filter(|dir| !path.contains(dir))
        .collect::<Vec<_>>();
    path.extend(more);
    let mut again = Command::new(std::env::current_exe().unwrap_or_default());
    again.arg(LOADED).args(words).envs(loaded.0).envs(std::env::vars_os());
    anyhow!(
        "cannot start again: {}",
        again.env("PATH", std::env::join_paths(path).unwrap_or_default()).exec()
    )
}

fn variables(caller: &Environment, rc_file: Option<&Path>) -> Result<Environment> {
    let shell = login_shell(caller);
    let is = |name: &str| shell.file_name().is_some_and(|file| file == name);
    let mut command = detached(&shell)?;
    match rc_file {
        Some(file) => {
            ensure!(
                file.is_file(),
                "--rc-file {} is not a file; name one that exists",
                file.display()
            );
            let file = std::path::absolute(file)?.to_string_lossy().into_owned();
            let line = match is("fish") && file.ends_with(".fish") {
                true => format!("source {}; {DUMP}", base::quote::fish(&file)),
                false => format!(". {}; {DUMP}", base::quote::posix(&file)),
            };
            if line.starts_with('.') && !is("zsh") && !is("bash") {
                command = detached(&caller.which(Path::new("bash")).unwrap_or("/bin/sh".into()))?;
            }
            command.args(["-i", "-c", &line])
        }
        // Interactive, since that is where version managers usually set PATH.
        None if is("bash") => {
            command.args(["-l", "-i", "-c", &format!("command -v claude || . ~/.bashrc; {DUMP}")])
        }
        None => command.args(["-l", "-i", "-c", DUMP]),
    };
    // A file, since whatever the login files leave running would keep a pipe open.
    let mut output = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null());
    command.envs(std::env::home_dir().map(|home| ("HOME", home)));
    let mut child = command.spawn().with_context(|| format!("cannot start {}", shell.display()))?;
    let began = Instant::now();
    while child.try_wait()?.is_none() {
        if began.elapsed() > PATIENCE {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut bytes))?;
    let at = bytes.windows(MARK.len()).position(|window| window == MARK);
    let at = at.context("the login files did not run to their end; name claude with --claude-bin, or give --rc-file")?;
    let set = base::exports::between(b"", &bytes[at..]).into_iter();
    Ok(Environment(set.filter_map(|(name, value)| Some((name, value?))).collect()))
}

/// An interactive shell would take over the caller's terminal, if there is one.
fn detached(shell: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([held::HELPER_FLAG, "detached"]).arg(shell);
    Ok(command)
}

/// cron sets SHELL to /bin/sh, whatever the user's shell is.
fn login_shell(caller: &Environment) -> PathBuf {
    let uid = rustix::process::getuid().as_raw().to_string();
    let accounts = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&uid));
    let listed = account
        .and_then(|line| line.rsplit(':').next())
        .filter(|shell| base::program::is_shell(shell));
    let usual = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/sh" };
    let chosen = caller.get("SHELL").filter(|shell| *shell != "/bin/sh");
    chosen.map_or_else(|| OsString::from(listed.unwrap_or(usual)), OsStr::to_owned).into()
}
