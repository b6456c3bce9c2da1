//! Puts copies that are to happen all at once into a sequence.

use copyproof_mir::{Reg, RegOperand, VirtReg};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) to: VirtReg,
    pub(super) from: RegOperand,
}

/// Orders `moves` so that no register is written while one of them has yet to read it. Each cycle
/// costs one more move, to a new register. No two moves may have the same destination.
pub(super) fn sequence(
    moves: Vec<Move>,
    mut new_register_like: impl FnMut(VirtReg) -> VirtReg,
) -> Vec<Move> {
    let mut schedule = Schedule::default();
    for step in &moves {
        schedule.waiting.insert(step.to.into(), *step);
        *schedule.readers.entry(step.from.reg).or_default() += 1;
    }
    moves.iter().for_each(|step| schedule.release(step.to.into()));
    // Only cycles are left.
    for step in moves {
        if let Some(blocked) = schedule.waiting.get_mut(&step.to.into()) {
            let saved = new_register_like(step.to);
            blocked.from = RegOperand::read(saved);
            schedule.emit(Move { to: saved, from: step.from });
            schedule.release(step.from.reg);
        }
    }
    schedule.ordered
}

#[derive(Default)]
struct Schedule {
    ordered: Vec<Move>,
    /// The moves that are not yet in `ordered`, by destination.
    waiting: FxHashMap<Reg, Move>,
    /// How many of those read each register.
    readers: FxHashMap<Reg, usize>,
}

impl Schedule {
    /// Emits the move to `reg` if its old value is no longer needed, then those that this frees.
    fn release(&mut self, mut reg: Reg) {
        while self.readers.get(&reg).is_none_or(|count| *count == 0)
            && let Some(step) = self.waiting.remove(&reg)
        {
            self.emit(step);
            reg = step.from.reg;
        }
    }

    fn emit(&mut self, step: Move) {
        self.ordered.push(step);
        self.readers.entry(step.from.reg).and_modify(|count| *count -= 1);
    }
}
