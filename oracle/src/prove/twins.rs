//! Guesses which instruction of the result each of the original's has become. No proof rests on it.

use std::hash::BuildHasher;

use copyproof_mir::opcode::BranchOp;
use copyproof_mir::{Cell, Function, Instruction, Opcode, Operand, Operation, RegOperand};
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::pairing::Sides;
use super::provenance::{Provenance, StepId};

/// How many instructions are skipped at most, on both sides together, to get back in step.
const MOST_SKIPPED: usize = 48;

/// How many in a row must be alike for that.
const RUN: usize = 3;

/// Passes choose other opcodes and flags all the time, so that is less odd than a renaming seen once.
const VOTES_FOR_ANOTHER_OPCODE: u32 = 2;

/// A register's name, which most passes keep.
pub(super) type Name = u64;

pub(super) struct Twins<'t> {
    functions: Sides<&'t Function>,
    sides: Sides<&'t Provenance>,
    /// For each side's steps, the other's.
    twins: Sides<IndexVec<StepId, Option<StepId>>>,
    /// How often twins have these two registers in one place.
    renamings: FxHashMap<Sides<Name>, u32>,
    /// Whether instructions are better known by their results' names than by their opcodes.
    keeps_names: bool,
}

impl<'t> Twins<'t> {
    pub(super) fn of(functions: Sides<&'t Function>, sides: Sides<&'t Provenance>) -> Self {
        let twins = sides.map(|side| index_vec![None; side.steps.len()]);
        let (renamings, keeps_names) = (FxHashMap::default(), keeps_names(functions));
        let mut this = Self { functions, sides, twins, renamings, keeps_names };
        let all = sides.map(|side| side.steps.indices().collect::<Vec<_>>());
        let [ours, theirs] = [0, 1].map(|side| {
            all[side].chunk_by(move |a, b| {
                sides[side].steps[*a].segment == sides[side].steps[*b].segment
            })
        });
        let theirs: FxHashMap<_, _> =
            theirs.map(|own| (sides[1].steps[own[0]].segment, own)).collect();
        for ours in ours {
            if let Some(theirs) = theirs.get(&sides[0].steps[ours[0]].segment) {
                this.align([ours, theirs]);
            }
        }
        this
    }

    pub(super) fn twin(&self, side: usize, step: StepId) -> Option<StepId> {
        self.twins[side][step]
    }

    /// How usual it is that the result has the second register for the original's first. `None` if
    /// they are the same.
    pub(super) fn votes(&self, cells: Sides<Cell>) -> Option<u32> {
        let names = [0, 1].map(|side| self.name(side, cells[side]));
        (names[0] != names[1]).then(|| self.renamings.get(&names).copied().unwrap_or(0))
    }

    /// The same for the least usual difference between two steps. Other constants are as odd as can be.
    pub(super) fn votes_for(&self, steps: Sides<StepId>, only_defs: bool) -> Option<u32> {
        let [ours, theirs] = self.instructions(steps);
        let is_on_flags = ours.operation() == Operation::Branch(BranchOp::Flags);
        let odd = |(a, b): (&Operand, &Operand)| match (a, b) {
            (Operand::Reg(a), _) if only_defs && !a.is_def => None,
            (Operand::Reg(a), Operand::Reg(b)) if a.is_def || a.undef == b.undef => {
                let votes = self.votes([self.first_cell(0, a), self.first_cell(1, b)]);
                let [ours, theirs] =
                    [(0, a), (1, b)].map(|(side, own)| self.functions[side].shape(own));
                votes.or((ours != theirs).then_some(0))
            }
            (Operand::Block(_), Operand::Block(_)) => None,
            // The opposite condition, as when a pass exchanges the arms.
            (Operand::Imm(a), Operand::Imm(b)) if is_on_flags && a ^ b == 1 => {
                Some(VOTES_FOR_ANOTHER_OPCODE)
            }
            _ => (a != b && !only_defs).then_some(0),
        };
        if (ours.opcode, ours.operands.len()) != (theirs.opcode, theirs.operands.len())
            && !only_defs
        {
            return Some(VOTES_FOR_ANOTHER_OPCODE);
        }
        let operands = ours.operands.iter().zip(&theirs.operands).filter_map(odd);
        operands
            .chain((ours.flags != theirs.flags && !only_defs).then_some(VOTES_FOR_ANOTHER_OPCODE))
            .min()
    }

    pub(super) fn have_one_opcode(&self, steps: Sides<StepId>) -> bool {
        let [ours, theirs] = self.instructions(steps);
        ours.opcode == theirs.opcode
    }

    /// Whether `cell`, which the result's `step` reads, had its name before the pass. The register of
    /// a tied operand doesn't count, since a pass gives it the result's name.
    pub(super) fn reads_old_name(&self, step: StepId, cell: Cell) -> bool {
        let Some((reg, _)) = cell.member_of().filter(|_| self.keeps_names) else { return false };
        let [original, result] = self.functions;
        let is_tied =
            result[self.sides[1].steps[step].at].defs().any(|def| def.virt() == Some(reg));
        let name = result.virtuals.get(reg).map(|own| &own.name);
        !is_tied && original.virtuals.iter().any(|own| Some(&own.name) == name)
    }

    fn instructions(&self, steps: Sides<StepId>) -> Sides<&'t Instruction> {
        [0, 1].map(|side| &self.functions[side][self.sides[side].steps[steps[side]].at])
    }

    fn first_cell(&self, side: usize, operand: &RegOperand) -> Cell {
        self.functions[side].lanes(operand).cells()[0]
    }

    fn name(&self, side: usize, cell: Cell) -> Name {
        let info = cell.member_of().and_then(|(reg, member)| {
            Some((&self.functions[side].virtuals.get(reg)?.name, member))
        });
        FxBuildHasher.hash_one((info, cell.unit()))
    }

    /// Real instructions first, since passes keep most of them, and then the copies between those.
    fn align(&mut self, steps: Sides<&[StepId]>) {
        let real = [0, 1].map(|side| {
            let places = 0..steps[side].len();
            places
                .filter(|at| self.sides[side].steps[steps[side][*at]].moves.is_empty())
                .collect::<Vec<_>>()
        });
        let opcodes = [0, 1].map(|side| {
            let opcode = |at: &usize| {
                let (function, step) =
                    (self.functions[side], &self.sides[side].steps[steps[side][*at]]);
                let name = result_name(function, &function[step.at]).filter(|_| self.keeps_names);
                name.ok_or(function[step.at].opcode)
            };
            real[side].iter().map(opcode).collect::<Vec<_>>()
        });
        let anchors = in_step([&opcodes[0], &opcodes[1]], if self.keeps_names { 1 } else { RUN })
            .into_iter()
            .map(|[a, b]| [real[0][a], real[1][b]]);
        let mut starts = [0; 2];
        for ends in anchors.chain([steps.map(<[_]>::len)]) {
            self.align_copies([0, 1].map(|side| &steps[side][starts[side]..ends[side]]));
            if ends[0] < steps[0].len() {
                self.join([0, 1].map(|side| steps[side][ends[side]]));
            }
            starts = ends.map(|end| end + 1);
        }
    }

    fn align_copies(&mut self, steps: Sides<&[StepId]>) {
        let destinations = [0, 1].map(|side| {
            let destination =
                |id: &StepId| Some(self.name(side, self.sides[side].steps[*id].moves.first()?.0));
            steps[side].iter().map(destination).collect::<Vec<_>>()
        });
        let pairs = match steps[0].len() == steps[1].len() {
            true => (0..steps[0].len()).map(|at| [at; 2]).collect(),
            false => in_step([&destinations[0], &destinations[1]], 1),
        };
        pairs.into_iter().for_each(|at| self.join([0, 1].map(|side| steps[side][at[side]])));
    }

    fn join(&mut self, steps: Sides<StepId>) {
        (self.twins[0][steps[0]], self.twins[1][steps[1]]) = (Some(steps[1]), Some(steps[0]));
        let [ours, theirs] = self.instructions(steps);
        // A PHI is a step for each edge, and would count its operands as often.
        for (a, b) in ours.regs().zip(theirs.regs()).take(MOST_SKIPPED) {
            let names = [self.name(0, self.first_cell(0, a)), self.name(1, self.first_cell(1, b))];
            *self.renamings.entry(names).or_default() += 1;
        }
    }
}

fn result_name<'f>(function: &'f Function, instruction: &Instruction) -> Option<&'f str> {
    Some(&function.virtuals[instruction.defs().next()?.virt()?].name)
}

/// Whether nine in ten of the result's virtual registers are made as the original's of that name are.
fn keeps_names(functions: Sides<&Function>) -> bool {
    let [old, new] = functions.map(|side| {
        let real = side.instructions().filter(|own| own.opcode != Opcode::COPY);
        real.filter_map(|own| Some((result_name(side, own)?, own.opcode))).collect::<FxHashSet<_>>()
    });
    10 * new.intersection(&old).count() > 9 * new.len()
}

/// Pairs of places in two lists that are mostly alike, in linear time. Where they differ, it skips as
/// few as bring `run` equal ones. What is skipped is paired too if both sides skip as many.
fn in_step<T: PartialEq>(lists: Sides<&[T]>, run: usize) -> Vec<Sides<usize>> {
    let (mut pairs, [mut ours, mut theirs]) = (Vec::new(), [0; 2]);
    while ours < lists[0].len() && theirs < lists[1].len() {
        let agree = |[a, b]: &Sides<usize>, run: usize| {
            let [a, b] = [lists[0].get(ours + a..), lists[1].get(theirs + b..)];
            a.zip(b).is_some_and(|(a, b)| a.iter().take(run).eq(b.iter().take(run)))
        };
        let skips = (1..=MOST_SKIPPED).flat_map(|sum| (0..=sum).map(move |a| [a, sum - a]));
        let skip = match agree(&[0, 0], 1) {
            true => [0, 0],
            false => skips
                .clone()
                .find(|own| agree(own, run))
                .or_else(|| skips.clone().find(|own| agree(own, 1)))
                .unwrap_or([1, 1]),
        };
        let paired = if skip[0] == skip[1] { skip[0].max(1) } else { 0 };
        pairs.extend((0..paired).map(|n| [ours + n, theirs + n]));
        (ours, theirs) = (ours + skip[0].max(paired), theirs + skip[1].max(paired));
    }
    pairs
}
