//! The person with nothing but the console, in a browser that is 360 pixels wide.

use super::person::{Person, answer_to};
use testkit::{Browser, Run, Running, World, eventually};

const FIRST_URGENT: &str = "(() => {
    const card = document.querySelector('.card[data-urgent]');
    return card && [card.dataset.item, card.dataset.kind, card.innerText];
})()";

pub struct Phone {
    browser: Browser,
    _console: Running,
    /// Each session's address within the page.
    sessions: Vec<String>,
    screens: usize,
}

impl Phone {
    pub fn new(world: &World) -> Phone {
        let console = world.call(&["ct-console", "--no-open", "--port", "0"]).start();
        let browser = Browser::phone(world, console.wait_for_stdout("\n").trim());
        Phone { browser, _console: console, sessions: Vec::new(), screens: 0 }
    }

    fn note(&mut self, what: &str) {
        self.screens += 1;
        self.browser.picture(&format!("day-{:02}-{what}", self.screens));
    }

    /// A conversation or a terminal takes the whole screen, and hides the tabs.
    fn go_to(&mut self, tab: &str) {
        while self.browser.evaluate("document.querySelector('.whole') !== null") == true {
            self.browser.click(".bar a");
        }
        self.browser.click(&format!("nav >> text={tab}"));
    }

    fn open_session(&mut self, session: usize) {
        self.go_to("Sessions");
        self.browser.click(&format!("a.row[href='{}']", self.sessions[session]));
    }

    fn type_answer(&mut self, card: &str) {
        let rows = format!("{card} .screen-rows");
        let answer = eventually(|| answer_to(&self.browser.see(&rows, "")));
        self.browser.click(&rows);
        self.note("question");
        self.browser.enter(answer);
    }
}

impl Person for Phone {
    fn start_session(&mut self) {
        self.go_to("Sessions");
        self.browser.click("a:has-text('New')");
        self.browser.click(".folder:has-text('project')");
        self.browser.see(".bar", "Idle");
        let address = self.browser.evaluate("location.hash");
        self.sessions.push(address.as_str().unwrap().to_owned());
    }

    fn prompt(&mut self, session: usize, text: &str) {
        self.open_session(session);
        self.browser.fill("[aria-label=Prompt]", text);
        self.browser.press_button("Send");
        self.browser.see(".transcript .prompt", text);
    }

    fn answer(&mut self) -> Result<(), String> {
        if self.browser.evaluate("location.hash") != "#/inbox" {
            self.go_to("Needs you");
        }
        let Ok([id, kind, text]) =
            serde_json::from_value::<[String; 3]>(self.browser.evaluate(FIRST_URGENT))
        else {
            return Err(self.browser.see("main", ""));
        };
        let card = format!(".card[data-item='{id}']");
        self.note(&kind);
        let offered = ["Allow while it runs", "Allow", "Approve"].into_iter();
        let button = offered.into_iter().find(|name| text.lines().any(|line| line == *name));
        if let Some(name) = button {
            self.browser.click(&format!("{card} >> role=button[name={name:?}s]"));
        }
        if kind != "permission" {
            if button.is_none() && !text.contains("Open terminal") {
                return Err(text);
            }
            self.type_answer(&card);
        }
        self.browser.gone(&card);
        Ok(())
    }

    fn look_at(&mut self, window: &str, text: &str) {
        self.go_to("Terminals");
        self.note("terminals");
        self.browser.click(&format!(".row:has(.title:text-is({window:?}))"));
        self.browser.see(".terminal-rows", text);
        self.note(window);
    }

    fn review(&mut self) {
        for session in 0..self.sessions.len() {
            self.open_session(session);
            self.browser.see(".transcript .prose", "Done");
            self.note("conversation");
        }
        for (tab, text) in
            [("Needs you", "Claude is done"), ("Sessions", "Running"), ("History", "git commit -S")]
        {
            self.go_to(tab);
            self.browser.see("main", text);
            self.note("end");
        }
    }
}
