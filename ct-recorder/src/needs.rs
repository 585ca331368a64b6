//! What this window needs from the person, as an item in the inbox: an answer to a prompt, a login
//! in a browser, or a look at a job that failed unseen. What the person typed in raises none.

use super::Recorder;
use super::reads::Reads;
use base::log::OrLog;
use base::process::Process;
use config::paths::ServerState;
use gate::{Gate, Verdict};
use rustix::event::PollFd;
use std::time::{Duration, Instant, SystemTime};
use waiting::{Board, Item, Kind, Location, Notifier, Post};
use windows::Prompt;
use windows::protocol::{LastCommand, RunId};
use windows::store;

/// How often a command's new output is searched for a login.
const LOOK: Duration = Duration::from_millis(500);
/// The prompts of one dialogue make one notification.
const ONE_DIALOGUE: Duration = Duration::from_secs(60);
/// A caller that is still there after a prompt has stood for this long waits for the person.
const PATIENT: Duration = Duration::from_millis(1500);
/// A prompt is not confirmed while an answer is echoed. It counts as open for this long after a key.
const TYPING: Duration = Duration::from_secs(1);
/// A program that has read its last key gives the terminal back within this time.
const AFTER_KEY: Duration = Duration::from_millis(20);
const LINES_SHOWN: usize = 12;

/// All of it is about one run.
#[derive(Default)]
pub struct Needs {
    run: Option<RunId>,
    is_over: bool,
    /// It has shown an interpreter's prompt, so its questions are the agent's to answer.
    is_driven: bool,
    /// The call in it that the gate knows for a login, once the gate has been asked.
    login_call: Option<Option<String>>,
    login: Option<String>,
    /// When the output was last searched, and how long it was.
    searched: Option<(Instant, u64)>,
    posted: Option<Posted>,
    /// It outlives the item, to tell of the command's end.
    notifier: Option<Notifier>,
    last_closed: Option<Instant>,
}

/// Taken off the board when it is dropped.
struct Posted {
    text: String,
    /// How long the log was.
    offset: u64,
    /// The program took keys one by one, so not each read is an answer.
    was_raw: bool,
    board: Board,
    post: Post,
    reads: Option<Reads>,
}

impl Recorder {
    /// Call it before callers are told of a prompt, so that the inbox has it by the time they return.
    pub(crate) fn update_needs(&mut self) {
        let reads = self.needs.posted.as_ref().and_then(|posted| posted.reads.as_ref());
        let has_read = reads.is_some_and(Reads::take);
        let Some(run) = self.runs.innermost().or(self.runs.latest()) else { return };
        let (id, start, is_tools) = (run.id, run.start.offset, run.label.is_some());
        if self.needs.run != Some(id) {
            self.needs = Needs { run: Some(id), ..Needs::default() };
        }
        if let Some(Posted { board, post, .. }) = &self.needs.posted
            && !board.has(&post.item.id)
        {
            board.post(post).or_log("post an item again");
        }
        let command = self.history.get(id).filter(|it| is_tools || it.started_by.is_agent());
        let Some(command) = command.filter(|_| !self.needs.is_over).cloned() else { return };
        let mut watches = self.peers.iter().filter_map(|peer| peer.watch.as_ref());
        let is_awaited = watches.any(|watch| watch.run == Some(id) && !watch.is_passive);
        if command.ended_ms.is_none() {
            self.look_for_login(&command.text, start, is_awaited);
            let text = self.needs.login.clone().or_else(|| self.question(&command.text, has_read));
            return self.set_need(Kind::Prompt, text, start);
        }
        (self.needs.is_over, self.needs.posted) = (true, None);
        let LastCommand { text, exit_code, stopped_by, .. } = command;
        let (Some(code), notifier) = (exit_code, self.needs.notifier.take()) else { return };
        // 130 is somebody's Ctrl-C, and 148 their Ctrl-Z.
        if !is_awaited && stopped_by.is_none() && !matches!(code, 0 | 130 | 148) {
            self.set_need(Kind::Failed, Some(format!("{text} (exit {code})")), start);
        } else if let Some(notifier) = notifier {
            notifier.finish(format!("exit {code}"));
        }
    }

    /// What the command asks the person, if it does.
    fn question(&mut self, command: &str, has_read: bool) -> Option<String> {
        if let Some(was_raw) = self.needs.posted.as_ref().map(|posted| posted.was_raw) {
            let is_answered = if was_raw { !self.pane.tty.modes().raw } else { has_read };
            if is_answered {
                self.attention.on_input();
                return None;
            } else if has_read {
                self.wake_at(Instant::now() + AFTER_KEY);
            }
        }
        let (prompt, quiet) = (self.attention.prompt().cloned(), self.untouched_for());
        // A menu draws all its lines again at each arrow key.
        let is_choosing = self.keyboard.idle_for() < TYPING;
        let is_same_question = |posted: &&Posted| {
            (posted.was_raw && is_choosing) || !self.pane.tail_since(posted.offset).contains(&b'\n')
        };
        if let Some(posted) = self.needs.posted.as_ref().filter(is_same_question)
            && (self.attention.suspects_prompt() || quiet < TYPING)
        {
            // The text stays as it was, and so takes in nothing of the answer.
            let text = posted.text.clone();
            if quiet < TYPING {
                self.wake_at(Instant::now() + (TYPING - quiet));
            }
            return Some(text);
        }
        let mut watches = self.peers.iter().filter_map(|peer| peer.watch.as_ref());
        let is_patient = quiet >= PATIENT && watches.any(|it| it.is_caller && it.told.is_some());
        let prompt = prompt.filter(|prompt| self.needs.is_for_person(prompt) || is_patient)?;
        Some(match prompt.text.as_str() {
            "" => command.to_owned(),
            text => format!("{text} ({command})"),
        })
    }

    fn look_for_login(&mut self, command: &str, start: u64, is_awaited: bool) {
        let (now, end) = (Instant::now(), self.pane.log.end());
        let (at, searched) = *self.needs.searched.get_or_insert((now, u64::MAX));
        if searched == end {
            return;
        } else if now < at + LOOK {
            return self.wake_at(at + LOOK);
        }
        self.needs.searched = Some((now, end));
        let output = self.pane.text_since(start);
        let call = self.needs.login_call.get_or_insert_with(|| login_call(command));
        // A server that runs unwatched may well print the address of its own login page.
        let line = waiting::login_line(&output).filter(|_| is_awaited || call.is_some());
        self.needs.login = line.or(call.clone().filter(|_| waiting::may_be_logging_in(&output)));
    }

    fn set_need(&mut self, kind: Kind, text: Option<String>, start: u64) {
        if self.needs.posted.as_ref().map(|posted| &posted.text) == text.as_ref() {
            return;
        }
        let needs = &mut self.needs;
        if needs.posted.take().is_some() {
            needs.last_closed = Some(Instant::now());
        }
        let is_same_dialogue = needs.last_closed.is_some_and(|at| at.elapsed() < ONE_DIALOGUE);
        let has_told = needs.notifier.as_ref().is_some_and(Notifier::has_told);
        needs.notifier.take_if(|_| !has_told);
        let Some((text, state)) = text.zip(ServerState::around(&self.dir)) else { return };
        let Some(post) = self.describe_need(kind, &text, start) else { return };
        if !(has_told && is_same_dialogue) {
            let (server, post) = (tmux::Server::at(state.tmux_socket()), post.clone());
            self.needs.notifier = Some(Notifier::start(server, post.item, post.location));
        }
        // At a prompt, the bell has rung already.
        if self.needs.login.is_some() && self.attention.prompt().is_none() {
            self.ring();
        }
        let board = Board::at(state.notices());
        let reads = (kind == Kind::Prompt).then(|| Reads::of(&self.pane.tty_path)).flatten();
        let (offset, was_raw) = (self.pane.log.end(), self.pane.tty.modes().raw);
        board.post(&post).or_log("post an item");
        self.needs.posted = Some(Posted { text, offset, was_raw, board, post, reads });
    }

    fn describe_need(&self, kind: Kind, text: &str, start: u64) -> Option<Post> {
        let record = store::load(self.dir.clone()).filter(|it| !it.record.is_private())?.record;
        let mut item = Item::new(Item::new_id(kind), kind, text, SystemTime::now());
        item.window = Some(record.name.clone());
        item.project = record.root().map(|root| root.to_string_lossy().into_owned());
        item.session_id = self.history.get(self.needs.run?)?.session_id.clone();
        let output = plain::Masker::default().mask(&self.pane.text_since(start));
        Some(Post {
            item,
            location: Location::Window {
                name: record.name,
                pane: self.pane.id.as_str().to_owned(),
            },
            detail: base::text::last_lines(&output, LINES_SHOWN).to_owned(),
            owner: Process::current(),
        })
    }
}

impl Needs {
    pub fn interest(&self) -> Option<PollFd<'_>> {
        self.posted.as_ref()?.reads.as_ref().map(Reads::interest)
    }

    /// An interpreter, debugger, remote shell or pager is for the agent to type into, and so is a
    /// program that reads without asking, or only offers a key to quit. A secret never is.
    fn is_for_person(&mut self, prompt: &Prompt) -> bool {
        let Prompt { text, secret, full_screen, quit_keys } = prompt;
        let is_watch_mode = quit_keys.as_ref().is_some_and(|keys| keys.len() == 1);
        let is_debuggers =
            text.starts_with('(') && text.ends_with(')') && !text.contains([' ', '/']);
        self.is_driven |= !secret && (is_debuggers || windows::waiting::is_repl_prompt(text));
        *secret || !(self.is_driven || *full_screen || is_watch_mode || text.is_empty())
    }
}

fn login_call(command: &str) -> Option<String> {
    let Verdict::Handoff(causes) = Gate::load().ok()?.judge(command) else { return None };
    causes.into_iter().find(|cause| cause.need == gate::Need::Login).map(|cause| cause.call)
}

impl Drop for Posted {
    fn drop(&mut self) {
        self.board.remove(&self.post.item.id);
    }
}
