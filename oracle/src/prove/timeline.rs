//! The contents of all cells during a walk of the dominator tree, and afterwards what they were at
//! the end of any segment.
//!
//! That is where PHIs get their inputs. Storing those for each PHI would take a word for each cell and
//! each edge, which is quadratic for a wide switch.

use copyproof_mir::Cell;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::pairing::SegmentId;

pub(super) struct Timeline<T> {
    now: Vec<T>,
    /// Overwritten contents, to put back on leaving a subtree.
    undo: Vec<(Cell, T)>,
    /// For each cell, one more than its place in `history`, or zero if its past is not kept.
    kept: Vec<u32>,
    /// Contents, each with the number of segments that had ended before it came.
    history: Vec<Vec<(u32, T)>>,
    ends: FxHashMap<SegmentId, u32>,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        let (now, undo, kept, history, ends) = Default::default();
        Self { now, undo, kept, history, ends }
    }
}

impl<T: Copy + PartialEq> Timeline<T> {
    /// It keeps the past of the `merged` cells.
    pub(super) fn new(count: usize, empty: T, merged: &IndexVec<SegmentId, Vec<Cell>>) -> Self {
        let mut timeline =
            Self { now: vec![empty; count], kept: vec![0; count], ..Self::default() };
        for cell in merged.iter().flatten() {
            if timeline.kept[cell.index()] == 0 {
                timeline.history.push(vec![(0, empty)]);
                timeline.kept[cell.index()] = timeline.history.len() as u32;
            }
        }
        timeline
    }

    pub(super) fn get(&self, cell: Cell) -> T {
        self.now[cell.index()]
    }

    pub(super) fn all(&self) -> &[T] {
        &self.now
    }

    pub(super) fn set(&mut self, cell: Cell, contents: T) {
        if self.get(cell) != contents {
            self.undo.push((cell, self.get(cell)));
            self.replace(cell, contents);
        }
    }

    fn replace(&mut self, cell: Cell, contents: T) {
        self.now[cell.index()] = contents;
        let Some(place) = self.kept[cell.index()].checked_sub(1) else { return };
        let (history, time) = (&mut self.history[place as usize], self.ends.len() as u32);
        history.pop_if(|(since, _)| *since == time);
        history.push((time, contents));
    }

    /// A point to [`Self::rewind`] to.
    pub(super) fn mark(&self) -> usize {
        self.undo.len()
    }

    pub(super) fn rewind(&mut self, mark: usize) {
        while self.undo.len() > mark
            && let Some((cell, contents)) = self.undo.pop()
        {
            self.replace(cell, contents);
        }
    }

    /// Notes that `segment` goes on to a join here.
    pub(super) fn end(&mut self, segment: SegmentId) {
        self.ends.insert(segment, self.ends.len() as u32);
    }

    /// What a merged `cell` held when `segment` went on to its join.
    pub(super) fn at_end(&self, cell: Cell, segment: SegmentId) -> Option<T> {
        let history = &self.history[self.kept[cell.index()].checked_sub(1)? as usize];
        let time = self.ends.get(&segment)?;
        Some(history[history.partition_point(|(since, _)| since <= time) - 1].1)
    }
}
