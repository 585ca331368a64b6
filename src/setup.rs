//! `claude-term install` and `uninstall`, as the person meets them: the offers to edit a dotfile,
//! and what to do next. The `install` crate makes the changes.

use crate::{ask, bundle, next};
use anyhow::Result;
use config::paths::UserState;
use install::dotfiles::{self, Offer, TmuxKey};
use std::io::Write;
use std::path::Path;
use tmux::Server;

pub fn install(args: &install::Args, out: &mut dyn Write) -> Result<()> {
    install::install(args, &bundle::of_this_release()?, out)?;
    if args.place.dry_run {
        return Ok(());
    }
    let (root, server) = (args.place.root()?, Server::users());
    let (bin, may_ask) = (root.join("bin"), ask::person_is_here());

    let mut is_added = false;
    match dotfiles::path_offer(&bin) {
        _ if dotfiles::is_on_path(&bin) => {}
        Some(line) => {
            let purpose = "To have the tools on your PATH, also for\n`ssh HOST TOOL`,";
            is_added = offer(purpose, &line, may_ask, &root, out)?;
        }
        None => writeln!(out, "\n{} is not on this shell's PATH.", dotfiles::abbreviated(&bin))?,
    }
    // An old tmux has no popups, and would complain of the line at each start.
    if let Err(error) = Server::check_version() {
        out.flush()?;
        base::note(format_args!("{error:#}"));
    } else if let Some(key) = TmuxKey::find(&root, &server) {
        let purpose = format!("To open the inbox with tmux's prefix and\nthen `{}`,", key.key);
        if offer(&purpose, &key.offer, may_ask, &root, out)? {
            key.bind_now(&server).unwrap_or_else(base::note);
        }
    }

    let is_found = is_added || base::program::find("ct-console").is_some();
    writeln!(out, "\nNext{}:", if is_added { ", in new terminals" } else { "" })?;
    next::print(&[next::CLAUDE, next::ATTACH, next::CONSOLE], (!is_found).then_some(&bin), out)
}

/// Whether the line was added. The installation stands either way, so trouble here is no error.
fn offer(
    purpose: &str,
    offer: &Offer,
    may_ask: bool,
    root: &Path,
    out: &mut dyn Write,
) -> Result<bool> {
    writeln!(out, "\n{purpose} this line goes\n{offer}")?;
    if !may_ask {
        return Ok(false);
    }
    let added = match offer.check() {
        Ok(()) if !ask::confirm("Add it? Uninstalling takes it out.", out)? => return Ok(false),
        checked => checked.and_then(|()| offer.accept(root)),
    };
    match &added {
        Ok(()) => writeln!(out, "Added.")?,
        Err(error) => writeln!(out, "Add it yourself: {error:#}.")?,
    }
    Ok(added.is_ok())
}

pub fn uninstall(place: &install::CommonArgs, out: &mut dyn Write) -> Result<()> {
    let (root, server) = (place.root()?, Server::users());
    let keys = TmuxKey::bound(&root, &server);
    install::uninstall(place, &bundle::of_this_release()?, out)?;
    handoff_exec::uninstall_with(&root, place.dry_run, out)?;
    ct_console::UNIT.uninstall_with(&root, place.dry_run, out)?;
    ct_console::uninstall_state(&UserState::under(&root).console(), place.dry_run, out)?;
    if place.dry_run {
        return Ok(());
    }
    keys.into_iter().try_for_each(|key| server.unbind(key)).unwrap_or_else(base::note);
    if handoff::is_watcher_running(&server) {
        writeln!(
            out,
            "A handoff watcher is still running; Ctrl-C in its terminal or window stops it."
        )?;
    }
    Ok(())
}
