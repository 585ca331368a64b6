//! `events` and `watch`.

use super::args::Watch;
use super::conversation::Conversation;
use anyhow::{Context, Result, anyhow};
use base::{Exit, OrExit};
use claude::sessions::Sessions;
use follow::{Cursor, Line, Lines, Stop, Watcher};
use sessions::permission::Listening;
use sessions::stream::{Begin, Bookmark, BookmarkChange, Event, Feed, Mapper, Pumped};
use std::cell::RefCell;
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
    let (cursor, place) = args.cursor.map(open_cursor).transpose()?.unzip();
    let cursor = cursor.map(RefCell::new);
    let begin = if args.from_start { Begin::Start } else { Begin::Now };
    let mut feed = Feed::open(sessions, found, place.flatten().map_or(begin, Begin::After))?;
    if args.stream {
        feed.stream();
        if feed.session().is_some_and(|it| sessions::driver::bridge_of(it).is_none()) {
            base::note("the session has not loaded the mod, so its replies come whole");
        }
    }
    let save = |feed: &Feed| {
        cursor.as_ref().map_or(Ok(()), |cursor| cursor.borrow_mut().save(&feed.bookmark()))
    };
    save(&feed)?;
    let _listening = feed.session().and_then(Listening::to);
    let mut conversation = (!args.json && io::stdout().is_terminal()).then(Conversation::new);
    let (out, mut watcher) = (RefCell::new(JsonLines::new(out)), Watcher::default());
    let mut print = |event: &Event| match &mut conversation {
        Some(conversation) => Ok(conversation.print(event, &mut out.borrow_mut().0)?),
        None => out.borrow_mut().print(event),
    };
    // The output goes first, so that a kill in between repeats one row and skips none.
    let mut note = |step: &BookmarkChange<&Mapper>| {
        out.borrow_mut().0.flush()?;
        cursor.iter().try_for_each(|cursor| cursor.borrow_mut().amend(step).map(drop))
    };
    let mut follow = || loop {
        let pumped = feed.pump_noting(&mut print, cursor.is_some().then_some(&mut note))?;
        out.borrow_mut().0.flush()?;
        save(&feed)?;
        stop.obey_signal();
        match pumped {
            Pumped::More => continue,
            Pumped::Ended => return anyhow::Ok(()),
            Pumped::CaughtUp => feed.watch(&mut watcher),
        }
        if !stop.wait(&mut watcher, feed.descriptors(), feed.deadline())? {
            return Ok(());
        }
    };
    follow().or_exit(Exit::Failed)
}

fn open_cursor(path: PathBuf) -> Result<(Cursor, Option<Box<Bookmark>>)> {
    let name = path.display().to_string();
    let (cursor, saved) = Cursor::with_amendments(path)?;
    let place = Bookmark::read(saved).map_err(|error| {
        anyhow!("{name} is not a cursor of this tool ({error}); name another, or remove it")
    })?;
    Ok((cursor, place.map(Box::new)))
}
