//! Short ways to say what the tests do over and over.

use serde_json::Value;
use testkit::{Ran, Run, Running, World, eventually};
use windows::protocol::{Event, Party, Request};

/// One test for each listed shell, from a function that takes the shell's name.
macro_rules! in_shells {
    ($test:ident: $($shell:ident)+) => {
        mod $test {
            $(#[test]
            fn $shell() {
                super::$test(stringify!($shell));
            })+
        }
    };
}
pub(crate) use in_shells;

/// A world whose user has `shell`, with the prompt `ready$ `, and `dotfile` after that.
pub fn world_with(shell: &str, dotfile: &str) -> World {
    let mut world = World::new();
    world.set("SHELL", world.which(shell));
    let (file, prompt) = match shell {
        "bash" => (".bashrc", "PS1='ready$ '"),
        "zsh" => (".zshrc", "PS1='ready$ '"),
        "fish" => (
            ".config/fish/config.fish",
            "set fish_greeting\nfunction fish_prompt; printf 'ready$ '; end",
        ),
        _ => (".profile", "PS1='ready$ '"),
    };
    world.write("home/.bash_profile", ". ~/.bashrc\n");
    world.write(&format!("home/{file}"), format!("{prompt}\n{dotfile}\n"));
    // fish would otherwise index the man pages in the background.
    world.write("home/.local/share/fish/generated_completions/.keep", "");
    world.write("home/.cache/fish/generated_completions/.keep", "");
    world
}

pub fn world(shell: &str) -> World {
    world_with(shell, "")
}

/// A call as the agent of one Claude Code session makes it.
pub fn agent(world: &World, session: &str, words: &[&str]) -> std::process::Command {
    let mut call = world.call(words);
    call.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", session);
    call
}

/// Everything happens in the window `w`.
pub trait Windows {
    fn ct(&self, command: &str) -> Ran;
    /// Starts a call and waits until its command prints `started`.
    fn ct_in_background(&self, flags: &[&str], command: &str) -> Running;
    /// The person types.
    fn keys(&self, keys: &[&str]);
    fn shows(&self, text: &str) -> String;
    fn listed(&self, name: &str) -> Value;
    fn wait_for_state(&self, state: &str);
    fn pane_fact(&self, format: &str) -> String;
}

impl Windows for World {
    #[track_caller]
    fn ct(&self, command: &str) -> Ran {
        self.run(&["ct-run", "w", "-t", "40", "--", command])
    }

    #[track_caller]
    fn ct_in_background(&self, flags: &[&str], command: &str) -> Running {
        let command = format!("printf 'star%s\\n' ted; {command}");
        let running = self.call(&["ct-run", "w"]).args(flags).args(["--", &command]).start();
        running.wait_for_stdout("started");
        running
    }

    fn keys(&self, keys: &[&str]) {
        self.call(&["tmux", "send-keys", "-t", "claude:w", "--"]).args(keys).run().ok();
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        self.wait_for_screen("claude:w", text)
    }

    #[track_caller]
    fn listed(&self, name: &str) -> Value {
        let listing = self.run(&["claude-term", "list", "--json"]).exits(0).json();
        let mut windows = listing["windows"].as_array().unwrap().iter();
        windows.find(|window| window["name"] == name).cloned().unwrap_or_default()
    }

    #[track_caller]
    fn wait_for_state(&self, state: &str) {
        eventually(|| {
            let window = self.listed("w");
            if window["state"] == state {
                Ok(())
            } else {
                Err(format!("{window}\n{}", self.screen("claude:w")))
            }
        });
    }

    fn pane_fact(&self, format: &str) -> String {
        self.tmux(&["display", "-p", "-t", "claude:w", format]).trim_end().to_owned()
    }
}

/// Blocks until [`open_gate`] is called.
pub const GATE: &str = "sh -c 'until [ -e gate ]; do sleep 0.02; done'";

pub fn open_gate(world: &World) {
    world.write("project/gate", "");
}

pub fn line_count(text: &str, line: &str) -> usize {
    text.lines().filter(|found| found.trim_end() == line).count()
}

/// The process id of a window's recorder.
pub fn recorder_of(world: &World, window: &str) -> String {
    let facts =
        world.tmux(&["display", "-p", "-t", &format!("claude:{window}"), "#{pid} #{@claude-term}"]);
    let (server, tag) = facts.trim().split_once(' ').unwrap();
    let found = world.run(&["pgrep", "-P", server, "-f", &format!("ct-recorder.*{tag}")]);
    found.ok().trim().to_owned()
}

pub fn state_folder(world: &World) -> std::path::PathBuf {
    format!("{}.claude-term", world.tmux(&["display", "-p", "#{socket_path}"]).trim()).into()
}

/// Speaks to a window's recorder as the dashboard and the console do.
pub fn connect(
    world: &World,
    window: &str,
    caller: claude::Caller,
    request: &Request,
) -> ipc::Connection {
    let tag = world.tmux(&["display", "-p", "-t", &format!("claude:{window}"), "#{@claude-term}"]);
    let socket = state_folder(world).join(format!("windows/{}/socket", tag.trim()));
    let mut connection = ipc::Connection::connect(&socket, soon()).unwrap();
    connection.queue(&Request::From(Party { caller, ..Party::default() }));
    connection.send(request, soon()).unwrap();
    assert!(matches!(next_event(&mut connection), Event::Heard));
    connection
}

#[track_caller]
pub fn next_event(connection: &mut ipc::Connection) -> Event {
    connection.receive_message(Some(soon())).unwrap()
}

fn soon() -> std::time::Instant {
    std::time::Instant::now() + testkit::PATIENCE
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()).ok_or_else(|| what.to_owned()));
}
