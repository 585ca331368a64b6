//! Where a feed stands, as a cursor keeps it: one whole [`Place`], then a [`Step`] for each row that
//! has been printed since.

use super::Mapper;
use super::status::RequestReporter;
use super::transcripts::Reached;
use base::process::Process;
use follow::Position;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Place = Saved<Mapper>;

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
pub struct Step<M> {
    pub(super) id: String,
    pub(super) file: String,
    pub(super) positions: Vec<Position>,
    pub(super) mapper: M,
}

impl Place {
    /// From all that a cursor holds. `None` if it is new.
    pub fn read(saved: Vec<Value>) -> serde_json::Result<Option<Place>> {
        let mut saved = saved.into_iter();
        let Some(whole) = saved.next() else { return Ok(None) };
        let mut place: Place = serde_json::from_value(whole)?;
        for step in saved {
            let Step { id, file, positions, mapper } = serde_json::from_value(step)?;
            let mut conversations = place.previous.iter_mut().chain([&mut place.current]);
            if let Some(reached) = conversations.find(|reached| reached.id == id) {
                reached.files.insert(file, positions);
            }
            place.mapper = mapper;
        }
        Ok(Some(place))
    }
}
