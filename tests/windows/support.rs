//! Short ways to say what the tests do over and over.

use serde_json::Value;
use testkit::{Ran, Run, Running, World, eventually};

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
