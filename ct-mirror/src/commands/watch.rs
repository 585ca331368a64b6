//! `events` and `watch`.

use super::args::Watch;
use super::conversation::Conversation;
use anyhow::{Context, Result};
use base::{Exit, OrExit};
use claude::sessions::Sessions;
use follow::{Cursor, Line, Lines, Stop, Watcher};
use sessions::permission::Listening;
use sessions::stream::{Begin, Event, Feed, Mapper, Place, Pumped};
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

/// Prints events as JSON lines, each in one piece unless it is huge, so that a kill cuts none.
struct JsonLines<'a>(BufWriter<&'a mut dyn Write>);

impl<'a> JsonLines<'a> {
    fn new(out: &'a mut dyn Write) -> JsonLines<'a> {
        JsonLines(BufWriter::with_capacity(512 << 10, out))
    }

    fn print(&mut self, event: &Event) -> Result<()> {
        event.write_to(&mut self.0)?;
        if self.0.buffer().len() > 64 << 10 {
            self.0.flush()?;
        }
        Ok(())
    }
}

pub fn events(file: Option<PathBuf>, out: &mut dyn Write) -> Result<()> {
    let file = file.filter(|file| file.as_os_str() != "-");
    let name = file.as_ref().map_or("stdin".to_owned(), |file| file.display().to_string());
    let cannot_read = || format!("cannot read {name}");
    let (stdin, opened) =
        (io::stdin(), file.map(File::open).transpose().with_context(cannot_read)?);
    let input = opened.as_ref().map_or(stdin.as_fd(), File::as_fd);
    let (mut lines, mut mapper, mut out) =
        (Lines::default(), Mapper::default(), JsonLines::new(out));
    let mut map = |lines: &[Line]| {
        mapper.lines(lines, &name, &mut |event| out.print(event))?;
        anyhow::Ok(out.0.flush()?)
    };
    while lines.read_from(input).with_context(cannot_read)? {
        map(&lines.take_all()).or_exit(Exit::Failed)?;
    }
    map(lines.unfinished().as_slice()).or_exit(Exit::Failed)?;
    mapper.finish(&mut |event| out.print(event)).or_exit(Exit::Failed)?;
    out.0.flush().or_exit(Exit::Failed)
}

pub fn session(args: Watch, out: &mut dyn Write) -> Result<()> {
    // Every subagent's transcript stays open.
    follow::allow_many_files();
    let sessions = Sessions::users()?;
    let found = sessions.find(&args.session)?;
    let stop = if args.cursor.is_some() { Stop::deferring_signals()? } else { Stop::default() };
    let (mut cursor, place) = args.cursor.map(Cursor::open::<Box<Place>>).transpose()?.unzip();
    let begin = if args.from_start { Begin::Start } else { Begin::Now };
    let mut feed = Feed::open(sessions, found, place.flatten().map_or(begin, Begin::After))?;
    let mut save =
        |feed: &Feed| cursor.as_mut().map_or(Ok(()), |cursor| cursor.save(&feed.place()));
    save(&feed)?;
    let _listening = feed.session().and_then(Listening::to);
    let mut conversation = (!args.json && io::stdout().is_terminal()).then(Conversation::new);
    let (mut out, mut watcher) = (JsonLines::new(out), Watcher::default());
    let mut follow = || loop {
        let pumped = feed.pump(&mut |event| match &mut conversation {
            Some(conversation) => Ok(conversation.print(event, &mut out.0)?),
            None => out.print(event),
        })?;
        out.0.flush()?;
        save(&feed)?;
        stop.obey_signal();
        match pumped {
            Pumped::More => continue,
            Pumped::Ended => return anyhow::Ok(()),
            Pumped::CaughtUp => feed.watch(&mut watcher),
        }
        if !stop.wait(&mut watcher, feed.exit_descriptor(), feed.deadline())? {
            return Ok(());
        }
    };
    follow().or_exit(Exit::Failed)
}
