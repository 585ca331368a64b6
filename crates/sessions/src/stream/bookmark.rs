//! Where a feed stands, as a cursor keeps it: one whole [`Bookmark`], then a [`BookmarkChange`] for each row that
//! has been printed since.

use super::Mapper;
use super::status::RequestReporter;
use super::transcripts::Reached;
use base::process::Process;
use follow::Position;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Bookmark = Saved<Mapper>;

#[derive(Serialize, Deserialize)]
pub struct Saved<M> {
    pub(super) process: Option<Process>,
    pub(super) since: Option<String>,
    pub(super) current: Reached,
    pub(super) previous: Option<Reached>,
    pub(super) requests: RequestReporter,
    pub(super) mapper: M,
}

/// What one row has changed. Its size does not grow with the number of subagents.
#[derive(Serialize, Deserialize)]
pub struct BookmarkChange<M> {
    pub(super) id: String,
    pub(super) file: String,
    pub(super) positions: Vec<Position>,
    pub(super) mapper: M,
}

impl Bookmark {
    /// From all that a cursor holds. `None` if it is new.
    pub fn read(saved: Vec<Value>) -> serde_json::Result<Option<Bookmark>> {
        let mut saved = saved.into_iter();
        let Some(whole) = saved.next() else { return Ok(None) };
        let mut bookmark: Bookmark = serde_json::from_value(whole)?;
        for change in saved {
            let BookmarkChange { id, file, positions, mapper } = serde_json::from_value(change)?;
            let mut conversations = bookmark.previous.iter_mut().chain([&mut bookmark.current]);
            if let Some(reached) = conversations.find(|reached| reached.id == id) {
                reached.files.insert(file, positions);
            }
            bookmark.mapper = mapper;
        }
        Ok(Some(bookmark))
    }
}
