//! Remembers ids in bounded memory: at least the last hundred thousand.

use foldhash::HashSet;
use foldhash::quality::RandomState;
use std::hash::BuildHasher;

/// What a table of 2^17 slots holds without growing.
const GENERATION: usize = 114_688;

#[derive(Default)]
pub struct Seen {
    hasher: RandomState,
    young: HashSet<u64>,
    old: HashSet<u64>,
}

impl Seen {
    /// True the first time.
    pub fn insert(&mut self, id: &str) -> bool {
        if self.young.len() == GENERATION {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
        }
        let hash = self.hasher.hash_one(id);
        self.young.insert(hash) && !self.old.contains(&hash)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_outlives_its_generation() {
        let mut seen = super::Seen::default();
        assert!((0..super::GENERATION + 9).all(|id| seen.insert(&id.to_string())));
        assert!(!seen.insert("0"));
    }
}
