//! Where one lane is occupied, and by what.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Slot, Value};

/// Disjoint segments. Each operation takes logarithmic time for each segment that it touches.
#[derive(Default)]
pub(crate) struct LiveRange(BTreeMap<Slot, Segment>);

/// The slots from `start` up to `end`, within one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) start: Slot,
    pub(crate) end: Slot,
    /// `None` where the lane is only clobbered.
    pub(crate) value: Option<Value>,
    /// Whether an instruction writes the lane at `start`.
    pub(crate) is_written: bool,
}

impl Segment {
    /// A stretch over which a lane keeps `value`.
    pub(crate) fn keeping(value: Value, Range { start, end }: Range<Slot>) -> Self {
        Self { start, end, value: Some(value), is_written: false }
    }
}

impl LiveRange {
    pub(crate) fn segments(&self) -> impl ExactSizeIterator<Item = &Segment> {
        self.0.values()
    }

    /// The last segment that starts at or before `slot`.
    pub(crate) fn latest(&self, slot: Slot) -> Option<&Segment> {
        self.0.range(..=slot).next_back().map(|(_, segment)| segment)
    }

    pub(crate) fn at(&self, slot: Slot) -> Option<&Segment> {
        self.latest(slot).filter(|segment| slot < segment.end)
    }

    /// The segments that share a slot with `span`, last first.
    pub(crate) fn overlapping(&self, span: Range<Slot>) -> impl Iterator<Item = &Segment> {
        let earlier = self.0.range(..span.end).rev().map(|(_, segment)| segment);
        earlier.take_while(move |segment| span.start < segment.end)
    }

    pub(crate) fn is_free(&self, span: Range<Slot>) -> bool {
        self.overlapping(span).next().is_none()
    }

    /// Adds `new`, which replaces whatever shares its slots.
    pub(crate) fn insert(&mut self, new: Segment) {
        if new.start < new.end {
            self.clear(new.start..new.end);
            self.0.insert(new.start, new);
        }
    }

    pub(crate) fn clear(&mut self, span: Range<Slot>) {
        while let Some(old) = { self.overlapping(span.clone()).next().copied() } {
            self.0.remove(&old.start);
            if old.start < span.start {
                self.0.insert(old.start, Segment { end: span.start, ..old });
            }
            if span.end < old.end {
                self.0.insert(span.end, Segment { start: span.end, is_written: false, ..old });
            }
        }
    }
}
