//! A scratch home with a cleared environment and a tmux server of its own.

use crate::{Ran, Run, tools_dir, wait_for_text};
use base::program::find_on;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct World {
    root: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _scratch: tempfile::TempDir,
}

impl World {
    /// A world whose `PATH` starts with the binaries built for this test.
    pub fn new() -> World {
        let test = std::env::current_exe().unwrap();
        World::with_binaries(test.ancestors().nth(2).unwrap())
    }

    pub fn with_binaries(binaries: &Path) -> World {
        // Not TMPDIR: tmux's socket path must stay short.
        let scratch = tempfile::Builder::new().prefix("ct").tempdir_in("/tmp").unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for dir in ["home/.claude", "project", "tmp", "bin"] {
            fs::create_dir_all(root.join(dir)).unwrap();
        }
        if crate::hides_proc() {
            fs::write(root.join(base::process::HIDE_PROC_MARKER), "").unwrap();
        }
        let mut path = vec![root.join("bin"), binaries.to_owned(), tools_dir().join("bin")];
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut world = World { root: root.clone(), env: BTreeMap::new(), _scratch: scratch };
        world.set("PATH", std::env::join_paths(path).unwrap());
        world.set("HOME", root.join("home"));
        world.set("CLAUDE_CONFIG_DIR", root.join("home/.claude"));
        world.set("TMPDIR", root.join("tmp"));
        world.set("TMUX_TMPDIR", root.join("tmp"));
        world.set("TERM", "xterm-256color");
        world.set("LANG", if cfg!(target_os = "linux") { "C.UTF-8" } else { "en_US.UTF-8" });
        world.set("SHELL", world.which("bash"));
        world
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.into(), value.as_ref().into());
    }

    pub fn unset(&mut self, name: &str) {
        self.env.remove(OsStr::new(name));
    }

    pub fn var(&self, name: &str) -> &OsStr {
        &self.env[OsStr::new(name)]
    }

    /// A path below the world's root, which holds `home`, `project`, `tmp` and `bin`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A file's text; empty if it is missing.
    pub fn read(&self, relative: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(relative)).unwrap_or_default()).into_owned()
    }

    /// Puts a script first on the world's `PATH`.
    pub fn script(&self, name: &str, text: &str) -> PathBuf {
        // Written by a child: a descriptor of ours could leak into another test's fork, and the
        // script would be "busy" until that one execs.
        let (source, path) = (self.write("tmp/script", text), self.path("bin").join(name));
        self.command("cp").arg(source).arg(&path).run().ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn which(&self, program: &str) -> PathBuf {
        let found = find_on(Some(self.var("PATH")), program);
        found.unwrap_or_else(|| panic!("{program} is missing; run `cargo xtask test`"))
    }

    /// A command that starts in `project` and sees only this world's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // Given a bare name and another PATH, std would copy this whole process to search for it.
        let is_bare = Path::new(&program).components().count() == 1;
        let path = find_on(Some(self.var("PATH")), &program).filter(|_| is_bare);
        let mut command = Command::new(path.as_deref().map_or(program.as_ref(), Path::as_os_str));
        command.arg0(program);
        command.env_clear().envs(&self.env).current_dir(self.path("project"));
        command
    }

    /// A command from its words, the program first.
    pub fn call(&self, words: &[&str]) -> Command {
        let mut command = self.command(words[0]);
        command.args(&words[1..]);
        command
    }

    /// As [`World::call`], but never as root, to whom Claude Code refuses some modes. Root appears
    /// as an ordinary user inside a user namespace, and so can still reach the built binaries.
    pub fn call_unprivileged(&self, words: &[&str]) -> Command {
        if !rustix::process::geteuid().is_root() {
            return self.call(words);
        }
        self.call(&[&["unshare", "--user", "--map-user=1000", "--map-group=1000"], words].concat())
    }

    #[track_caller]
    pub fn run(&self, words: &[&str]) -> Ran {
        self.call(words).run()
    }

    /// Runs tmux on this world's default server, as the person would.
    #[track_caller]
    pub fn tmux(&self, args: &[&str]) -> String {
        self.command("tmux").args(args).run().ok()
    }

    /// The socket of this world's default server, which need not be running.
    pub fn tmux_socket(&self) -> PathBuf {
        self.path(&format!("tmp/tmux-{}/default", rustix::process::getuid().as_raw()))
    }

    /// The line that Claude Code gives its shell prefix for a Bash call, after `setup`.
    pub fn wrapped(&self, setup: &str, command: &str) -> String {
        let (command, file) = (command.replace('\'', r#"'"'"'"#), self.path("tmp/cwd"));
        format!("{setup} && eval '{command}' < /dev/null && pwd -P >| {}", file.display())
    }

    /// A pane's screen and history.
    #[track_caller]
    pub fn screen(&self, target: &str) -> String {
        crate::unpadded(&self.tmux(&["capture-pane", "-p", "-J", "-S", "-", "-t", target]))
    }

    #[track_caller]
    pub fn wait_for_screen(&self, target: &str, wanted: &str) -> String {
        wait_for_text(wanted, || self.screen(target))
    }
}

impl Default for World {
    fn default() -> World {
        World::new()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let list = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().flatten();
        let users = list(self.path("tmp"))
            .filter(|dir| dir.file_name().to_string_lossy().starts_with("tmux-"));
        for entry in users.flat_map(|dir| list(dir.path())) {
            if entry.file_type().is_ok_and(|kind| kind.is_socket()) {
                let _ = Command::new("tmux")
                    .env_clear()
                    .env("PATH", std::env::var_os("PATH").unwrap_or_default())
                    .arg("-S")
                    .arg(entry.path())
                    .arg("kill-server")
                    .output();
            }
        }
    }
}
