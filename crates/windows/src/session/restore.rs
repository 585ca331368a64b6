//! Brings back the folders of live windows, which a cleaner of `/tmp` or the user may have removed.

use super::SharedSession;
use crate::store::{self, Entry};
use crate::tty::Tty;
use std::time::{Duration, Instant};
use tmux::Pane;

/// A recorder that is stopped does not bring its folder back.
const RESTORED_WITHIN: Duration = Duration::from_secs(2);

impl SharedSession {
    /// A recorder restores all of its folder, and keeps the window's log. Where there is none, the
    /// pane's note in tmux still says whose the window is.
    pub(super) fn restore_folders(&self, panes: &[Pane]) {
        self.note_earlier_windows(panes);
        let noted = panes.iter().filter_map(|pane| {
            let record = serde_json::from_str(&pane.note).ok()?;
            Some((pane, Entry { dir: self.store.folder_of(&pane.tag)?, record }))
        });
        let is_whole = |pane: &Pane, entry: &Entry| {
            entry.dir.join(store::RECORD).exists()
                && (!pane.piped || entry.dir.join(store::SOCKET).exists())
        };
        let broken = Vec::from_iter(noted.filter(|(pane, entry)| !is_whole(pane, entry)));
        for (pane, entry) in broken.iter().filter(|(pane, _)| pane.piped) {
            // An empty mark shows nothing, and any output makes a recorder look at its folder.
            let nudge = format!("\x1b]7717;{};\x07", store::nonce_of(&entry.dir));
            Tty::open(&pane.tty).iter().for_each(|tty| tty.show(nudge.as_bytes()));
        }
        let limit = self.server.limit(RESTORED_WITHIN);
        for (pane, entry) in &broken {
            while pane.piped && !is_whole(pane, entry) && Instant::now() < limit {
                std::thread::sleep(Duration::from_millis(1));
            }
            // If this fails too, the window is taken for the person's, which is the safe side.
            let _ = entry.save();
        }
    }

    /// The first release kept no note in tmux.
    fn note_earlier_windows(&self, panes: &[Pane]) {
        for pane in panes.iter().filter(|pane| pane.note.is_empty()) {
            if let Some(entry) = self.store.folder_of(&pane.tag).and_then(store::load) {
                // The next listing tries again.
                let _ = self.server.tag_pane(&pane.id, entry.id(), &entry.note());
            }
        }
    }
}
