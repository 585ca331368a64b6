//! The person at the desk, inside tmux. Window 0 has `ct-inbox`, and each of the next has a session
//! with `claude-term view` beside it. A second terminal is for `claude-term attach`.

use super::person::{Person, answer_to};
use super::plain::{start_claude, type_prompt};
use super::report::keep;
use serde_json::Value;
use std::time::{Duration, Instant};
use testkit::{Run, Terminal, World, eventually};

const SIZE: (u16, u16) = (200, 50);
const INBOX: usize = 0;
/// The inbox takes no key for an item that the person has not had time to read.
const READING: Duration = Duration::from_millis(700);

pub struct Desk<'a> {
    world: &'a World,
    terminal: Terminal<'a>,
    screens: usize,
}

impl Desk<'_> {
    pub fn new(world: &World) -> Desk<'_> {
        let terminal = world.terminal(SIZE, &["tmux", "new-session", "-s", "work"]);
        terminal.wait_for("❯");
        terminal.press(&["ct-inbox", "Enter"]);
        terminal.wait_for("Nothing needs you");
        Desk { world, terminal, screens: 0 }
    }

    fn go_to(&self, window: usize) {
        self.world.tmux(&["select-window", "-t", &format!("work:{window}")]);
        self.focus(0);
    }

    /// Not by keys: tmux takes those that come as fast as a program's for a paste.
    fn focus(&self, pane: usize) {
        self.world.tmux(&["select-pane", "-t", &format!("work:.{pane}")]);
    }

    fn open_shell(&self) {
        self.world.tmux(&["new-window", "-t", "work:"]);
        self.terminal.wait_for("Welcome back");
        self.terminal.wait_for("❯");
    }

    fn note(&mut self, what: &str) {
        self.screens += 1;
        keep(&format!("desk-{:02}-{what}", self.screens), &self.terminal.screen());
    }

    fn urgent_items(&self) -> Vec<Value> {
        let items = self.world.run(&["ct-inbox", "--json"]).ok();
        let items = items.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        items.filter(|item| item["kind"] != "done").collect()
    }

    /// Answers a question in the view that shows it, if one does.
    fn answer_in_a_view(&mut self) -> Result<(), String> {
        let view =
            |window| self.world.tmux(&["capture-pane", "-p", "-t", &format!("work:{window}.1")]);
        let mut windows = 1..=super::SESSIONS;
        let found = windows.find_map(|window| Some((window, answer_to(&view(window)).ok()?)));
        let (window, answer) =
            found.ok_or_else(|| (1..=super::SESSIONS).map(view).collect::<String>())?;
        self.go_to(window);
        self.focus(1);
        self.note("question");
        self.terminal.press(&[answer, "Enter"]);
        Ok(())
    }

    fn wait_until_gone(&self, item: &Value) {
        eventually(|| match self.urgent_items().iter().any(|open| open["id"] == item["id"]) {
            true => Err(format!("{item} is still open\n{}", self.terminal.screen())),
            false => Ok(()),
        });
    }

    /// The inbox, once its selection and keys have stood still for long enough to be read.
    fn read_inbox(&self) -> String {
        let selection = || {
            let screen = self.terminal.screen();
            let matters = |line: &&str| line.starts_with("> ") || line.ends_with("q quit");
            String::from_iter(screen.lines().filter(matters))
        };
        let (mut seen, mut since) = (selection(), Instant::now());
        while since.elapsed() < READING {
            std::thread::sleep(READING / 7);
            let now = selection();
            if now != seen {
                (seen, since) = (now, Instant::now());
            }
        }
        self.terminal.screen()
    }
}

impl Person for Desk<'_> {
    fn start_session(&mut self) {
        self.open_shell();
        self.terminal.press(&["claude-term view", "Enter"]);
        self.terminal.wait_for("Waiting for the agent");
        start_claude(&self.terminal);
    }

    fn prompt(&mut self, session: usize, text: &str) {
        self.go_to(session + 1);
        type_prompt(&self.terminal, text);
    }

    fn answer(&mut self) -> Result<(), String> {
        let items = self.urgent_items();
        let first = items.first().ok_or_else(|| self.terminal.screen())?;
        self.go_to(INBOX);
        let inbox = self.read_inbox();
        self.note("inbox");
        let selected = inbox.lines().find_map(|line| line.strip_prefix("> ")?.split(' ').next());
        if selected != first["kind"].as_str() {
            return Err(format!("{first} is not selected in:\n{inbox}"));
        } else if inbox.contains("y run it") {
            self.terminal.press(&["y"]);
            let asked = self.terminal.wait_for("[sudo] password:");
            self.note("sudo");
            let question = asked.split_inclusive("password:").next().unwrap_or_default();
            self.terminal.press(&[answer_to(question)?, "Enter"]);
        } else if first["kind"] == "permission" {
            self.terminal.press(&[if inbox.contains("s allow ct-send") { "s" } else { "y" }]);
        } else {
            self.answer_in_a_view()?;
        }
        self.wait_until_gone(first);
        Ok(())
    }

    fn look_at(&mut self, window: &str, text: &str) {
        let other = self.world.terminal(SIZE, &["claude-term", "attach", window]);
        keep(&format!("desk-attach-{window}"), &other.wait_for(text));
        other.tmux().arg("kill-server").run().ok();
    }

    fn review(&mut self) {
        for window in 0..=super::SESSIONS {
            self.go_to(window);
            self.note("end");
        }
        self.open_shell();
        self.terminal.press(&["claude-term list; ct-log --all -n 30", "Enter"]);
        self.terminal.wait_for("git commit -S");
        self.note("log");
    }
}
