//! Makes each dump of a unit once, though the passes on both sides of it need it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::dump::Dump;

/// A place in one of a unit's pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    /// The flag that chooses a pipeline other than the usual one.
    pub(super) selection: Option<&'static str>,
    /// How many passes have run.
    pub(super) passes: usize,
    /// Whether the analyses of the next pass have run too, where those change flags.
    pub(super) is_analysed: bool,
}

type Slot = Arc<Mutex<Option<Arc<Dump>>>>;

/// The dumps that are still to be asked for, each with how often.
#[derive(Default)]
pub(super) struct Places(Mutex<HashMap<Place, (usize, Slot)>>);

impl Places {
    pub(super) fn expect(&self, place: Place) {
        self.0.lock().expect("nothing panics with the lock held").entry(place).or_default().0 += 1;
    }

    /// The dump at `place`, which `make` makes unless another thread does. It is kept while more are expected to ask.
    pub(super) fn get<E>(
        &self,
        place: Place,
        make: impl FnOnce() -> Result<Arc<Dump>, E>,
    ) -> Result<Arc<Dump>, E> {
        let mut all = self.0.lock().expect("nothing panics with the lock held");
        let (expected, slot) = all.remove(&place).unwrap_or_default();
        all.extend((expected > 1).then(|| (place, (expected - 1, slot.clone()))));
        drop(all);
        let mut slot = slot.lock().expect("nothing panics with the lock held");
        let dump = slot.clone().map_or_else(make, Ok)?;
        Ok(slot.insert(dump).clone())
    }
}
