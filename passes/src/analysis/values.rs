//! Value numbers: which versions are the same thing, seen through copies and control flow.
//!
//! A value's origin dominates every version that has it. So two lanes that have one value at the
//! same point hold the same bits there, even in a loop.

use copyproof_mir::Function;
use index_vec::IndexVec;
use smallvec::SmallVec;

use super::{Slots, Source, VersionId, Versions};

/// The value of each version.
pub(crate) struct Values(IndexVec<VersionId, Value>);

/// The low `bits` of `origin`, as a copy of that width leaves them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    pub(crate) origin: VersionId,
    pub(crate) bits: u8,
}

/// Each sweep sees through one more level of nested loops. Stopping early only loses equalities.
const MOST_SWEEPS: usize = 8;

impl Value {
    /// Whether a lane that holds this will do wherever `other` is wanted.
    pub(crate) fn refines(self, other: Self) -> bool {
        self.origin == other.origin && self.bits >= other.bits
    }

    pub(crate) fn cut_to(self, bits: u8) -> Self {
        Self { bits: self.bits.min(bits), ..self }
    }
}

impl Values {
    pub(crate) fn of(versions: &Versions, slots: &Slots) -> Self {
        let mut joins = Vec::new();
        let mut values = Self(IndexVec::with_capacity(versions.all.len()));
        for (id, version) in versions.all.iter_enumerated() {
            let mut origin = id;
            match &version.source {
                Source::Copy { from, within_bank: true } => origin = *from,
                // The entry block has the caller as one more predecessor.
                Source::Entry(inputs)
                    if version.is_defined && slots.block(version.start.step) != Function::ENTRY =>
                {
                    joins.push((version.start, id, inputs));
                }
                _ => {}
            }
            values.0.push(Value { origin, bits: version.bits });
        }
        joins.sort_unstable_by_key(|(start, id, _)| (*start, *id));
        for _ in 0..MOST_SWEEPS {
            let count = joins.len();
            joins.retain(|(_, id, inputs)| !values.collapse(*id, inputs));
            if joins.len() == count {
                break;
            }
        }
        versions.all.indices().for_each(|id| _ = values.resolve(id));
        values
    }

    /// Gives the version at a label the one other value that flows into it, if there is only one.
    fn collapse(&mut self, id: VersionId, inputs: &[VersionId]) -> bool {
        let own = self.0[id];
        let mut others = inputs.iter().map(|input| self.resolve(*input)).filter(|v| *v != own);
        let only = others.next().filter(|first| others.all(|other| other == *first));
        only.inspect(|value| self.0[id] = *value).is_some()
    }

    /// Follows the links from `id` to their end, and shortens them.
    fn resolve(&mut self, mut id: VersionId) -> Value {
        let mut path = SmallVec::<[VersionId; 8]>::new();
        while self.0[id].origin != id {
            path.push(id);
            id = self.0[id].origin;
        }
        let mut value = self.0[id];
        for id in path.into_iter().rev() {
            value = value.cut_to(self.0[id].bits);
            self.0[id] = value;
        }
        value
    }
}

impl std::ops::Index<VersionId> for Values {
    type Output = Value;
    fn index(&self, id: VersionId) -> &Value {
        &self.0[id]
    }
}
