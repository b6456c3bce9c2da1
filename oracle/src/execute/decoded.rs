//! A function whose instructions are each decoded once, for all trips through a loop and all inputs.

use std::cell::OnceCell;

use copyproof_mir::{BlockId, Location};
use index_vec::IndexVec;

use crate::machine::{Machine, Next, Program, Recording};

pub(crate) struct Decoded<'f> {
    pub(crate) program: Program<'f>,
    /// Where each block starts among `points`. It has one for each instruction, and one for its end.
    starts: IndexVec<BlockId, usize>,
    points: Vec<OnceCell<Point>>,
}

pub(super) struct Point {
    pub(super) next: Next,
    recording: Option<Recording>,
    may_fault: OnceCell<bool>,
}

impl<'f> Decoded<'f> {
    /// This decodes nothing yet.
    pub(crate) fn of(program: Program<'f>) -> Self {
        let (mut starts, mut points) = (IndexVec::new(), Vec::with_capacity(program.length()));
        for block in &program.function.blocks {
            starts.push(points.len());
            points.extend((0..=block.instructions.len()).map(|_| OnceCell::new()));
        }
        Self { program, starts, points }
    }

    pub(super) fn point(&self, at: Location) -> &Point {
        self.points[self.starts[at.block] + at.index].get_or_init(|| {
            let next = Next::at(self.program.function, at);
            // A return runs once for each input, and a call can't be recorded.
            let is_worth_it =
                next == Next::Instruction && self.program.function[at].mask().is_none();
            let recording = is_worth_it.then(|| Recording::of(self.program, at)).flatten();
            Point { next, recording, may_fault: OnceCell::new() }
        })
    }

    /// The same as [`Program::step`].
    pub(super) fn step<M: Machine>(&self, machine: &mut M, at: Location, words: &mut Vec<M::Word>) {
        match &self.point(at).recording {
            Some(recording) => recording.play(machine, words),
            None => self.program.step(machine, at),
        }
    }

    /// For the load at `at`.
    pub(super) fn may_fault(&self, at: Location) -> bool {
        *self.point(at).may_fault.get_or_init(|| {
            !self.program.is_constant_load(at)
                && !self.program.promises(at).is_dereferenceable()
                && !self.program.is_safe_to_speculate(at)
        })
    }
}
