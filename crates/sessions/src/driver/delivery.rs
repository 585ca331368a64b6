//! Looks in the transcript for a prompt that was just sent.

use super::Report;
use crate::stream::{Begin, Feed, Kind, Pumped};
use anyhow::{Result, bail};
use base::Exit;
use claude::sessions::{Found, Session, Sessions};
use claude::transcript::Text;
use follow::Watcher;
use rustix::event::{PollFd, PollFlags};
use std::time::{Duration, Instant};

/// An idle session takes a prompt off its queue at once; a busy one after its running tool.
const DEQUEUED: Duration = Duration::from_millis(400);

pub struct Delivery(Feed);

impl Delivery {
    /// Call it before sending, so that no earlier prompt with the same text counts.
    pub fn expect(session: &Session) -> Result<Delivery> {
        let found = Found::Live(Box::new(session.clone()));
        Feed::open(Sessions::under(&session.config), found, Begin::Now).map(Delivery)
    }

    pub fn confirm(self, sent: &str, patience: Duration) -> Result<Report> {
        let (Delivery(mut feed), mut watcher) = (self, Watcher::default());
        let mut deadline = Instant::now() + patience;
        let is_ours = |text: &Text| claude::inbox::is_same_message(sent, &text.decoded());
        let (mut queued, mut arrived, mut held) = (false, false, false);
        loop {
            let pumped = feed.pump(&mut |event| {
                match event.kind {
                    _ if event.stamp.agent_id.is_some() => {}
                    // Claude Code leaves the text out while a mod has a hook on prompts.
                    Kind::Queued { text } if is_ours(text) || text.decoded().is_empty() => {
                        (queued, deadline) = (true, Instant::now() + DEQUEUED);
                    }
                    Kind::Prompt { text, origin: Some("peer" | "channel" | "human"), .. } => {
                        arrived |= is_ours(text);
                    }
                    Kind::Notice { text, .. } => {
                        held |= claude::inbox::is_held_notice(&text.decoded())
                    }
                    _ => {}
                }
                Ok(())
            })?;
            let late = Instant::now() >= deadline;
            match pumped {
                _ if arrived => return Ok(Report::default()),
                Pumped::More => continue,
                Pumped::Ended => bail!("the session ended before it read the prompt"),
                _ if queued && late => {
                    return Ok(Report::noting("the session is busy and has queued the prompt"));
                }
                _ if held && !queued => bail!(
                    "the session holds the prompt for approval (crossSessionInbound); \
                     approve it in its terminal, and do not send it again"
                ),
                _ if late => {
                    return Err(Exit::OutOfTime.because(
                        "the prompt was sent, but the transcript does not show it: a session drops \
                         quick repeats and refused messages; look before you send it again",
                    ));
                }
                Pumped::CaughtUp => {}
            }
            feed.watch(&mut watcher);
            let exit = feed.descriptors().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            let until = feed.deadline().into_iter().chain([deadline]).min();
            watcher.wait(&mut Vec::from_iter(exit), until)?;
        }
    }
}
