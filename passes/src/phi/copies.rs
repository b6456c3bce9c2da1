//! Writes the copies that fill carriers and empty them.

use std::collections::BTreeMap;

use copyproof_mir::{BlockId, Function, Instruction, Opcode, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};

use super::Phi;
use super::parallel::{Move, sequence};
use crate::fresh::FreshRegisters;
use crate::{Fault, Options};

/// What each register is to hold after one point of a block. `None` stands for any value.
type Assignments = BTreeMap<VirtReg, Option<RegOperand>>;

/// Inserts a copy wherever a carrier is another register than its input or its result, and
/// returns how many cycles of copies had to be broken.
///
/// PHIs may share a carrier where they agree on its value.
pub(crate) fn insert_copies(
    function: &mut Function,
    phis: &[Phi],
    fresh: &mut FreshRegisters,
    options: &Options,
) -> usize {
    let mut tops: IndexVec<BlockId, _> = index_vec![Assignments::new(); function.blocks.len()];
    let mut ends = tops.clone();
    for phi in phis {
        let carried = (!phi.inputs.is_empty()).then(|| RegOperand::read(phi.carrier));
        assign(&mut tops[phi.block], phi.result, carried);
        for input in &phi.inputs {
            // A register must have a def on every path to a read, even if its value is unneeded.
            if input.value.is_some() || options.guards(Fault::PhiSkipImplicitDef) {
                assign(&mut ends[input.from], phi.carrier, input.value);
            }
        }
    }
    let mut cycles = 0;
    for block in function.blocks.indices() {
        let end = function.blocks[block].first_terminator();
        for (index, assignments) in [(end, &ends[block]), (0, &tops[block])] {
            let code = carry_out(assignments, options, |model| {
                cycles += 1;
                fresh.like(function, model)
            });
            function.blocks[block].instructions.splice(index..index, code);
        }
    }
    cycles
}

fn assign(assignments: &mut Assignments, reg: VirtReg, value: Option<RegOperand>) {
    let known = assignments.entry(reg).or_default();
    *known = known.or(value);
}

/// The IMPLICIT_DEFs come last, as a copy may read what they overwrite.
fn carry_out(
    assignments: &Assignments,
    options: &Options,
    new_register_like: impl FnMut(VirtReg) -> VirtReg,
) -> Vec<Instruction> {
    let moves = assignments.iter().filter_map(|(to, from)| Some(Move { to: *to, from: (*from)? }));
    let mut moves: Vec<Move> = moves.filter(|step| step.from.virt() != Some(step.to)).collect();
    if options.guards(Fault::StrongIgnoreSwap) {
        moves = sequence(moves, new_register_like);
    }
    let copy = |step: Move| Instruction::copy(RegOperand::write(step.to), step.from);
    let undefine = |(reg, _): (&VirtReg, _)| {
        Instruction::new(Opcode::IMPLICIT_DEF, vec![RegOperand::write(*reg).into()])
    };
    let undefined = assignments.iter().filter(|(_, value)| value.is_none());
    moves.into_iter().map(copy).chain(undefined.map(undefine)).collect()
}
