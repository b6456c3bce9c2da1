//! Gives copy-like instructions the earlier sources that the tracker finds.

use copyproof_mir::{
    Abi, BlockId, Function, Instruction, Location, Opcode, Operand, Operation, RegClass,
    RegOperand, Shape, VirtReg,
};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::Mechanism;
use super::exposed::Exposed;
use super::tracker::{Source, Tracker, TwinPlan};
use super::transfer::Transfer;
use super::zeros::{Zeros, are_lost_at_calls};
use crate::Options;
use crate::fresh::FreshRegisters;
use crate::mechanism::Counts;

/// Returns the registers that have gained readers.
pub(super) fn rewrite_sources(
    function: &mut Function,
    abi: &Abi,
    options: &Options,
    counts: &Counts,
) -> FxHashSet<VirtReg> {
    let has_calls = function.instructions().any(|own| own.mask().is_some());
    let mut rewriter = Rewriter {
        tracker: Tracker::new(function, options),
        exposed: Exposed::of(function, abi, options),
        new_phis: index_vec![Vec::new(); function.blocks.len()],
        fresh: FreshRegisters::of(function),
        prolonged: FxHashSet::default(),
        has_calls,
        since_call: FxHashSet::default(),
        function,
        counts,
    };
    for block in rewriter.function.blocks.indices() {
        rewriter.since_call.clear();
        for index in 0..rewriter.function.blocks[block].instructions.len() {
            let at = Location { block, index };
            rewriter.rewrite(at);
            if rewriter.function[at].mask().is_some() {
                rewriter.since_call.clear();
            }
            rewriter.since_call.extend(rewriter.function[at].defs().filter_map(RegOperand::virt));
        }
    }
    for (block, phis) in rewriter.function.blocks.iter_mut().zip(rewriter.new_phis) {
        block.instructions.splice(..0, phis);
    }
    rewriter.prolonged
}

struct Rewriter<'a> {
    function: &'a mut Function,
    counts: &'a Counts,
    tracker: Tracker<'a>,
    exposed: Exposed,
    /// They wait here until the end, so that the other instructions keep their places.
    new_phis: IndexVec<BlockId, Vec<Instruction>>,
    fresh: FreshRegisters,
    prolonged: FxHashSet<VirtReg>,
    has_calls: bool,
    /// The registers that the block has defined since its start or its latest call.
    since_call: FxHashSet<VirtReg>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, at: Location) {
        for transfer in Transfer::all_of(self.function, &self.function[at]) {
            if !is_rewritable(&self.function[at], &transfer) {
                continue;
            }
            let zeros = self.exposed.need_of(self.function, &transfer);
            if let Some((source, plans)) = self.tracker.find(self.function, &transfer, zeros)
                && (zeros == Zeros::Unneeded || self.keeps_zeros(&source, transfer.to.shape()))
            {
                self.build_twins(plans, transfer.to.shape());
                let source = self.read(source);
                self.counts.fire(replace_source(&mut self.function[at], transfer.operand, source));
            }
        }
    }

    /// Whether no call on the way from `source`, which gives a value of `shape`, can destroy its zeros.
    fn keeps_zeros(&self, source: &Source, shape: Shape) -> bool {
        let is_safe = match source {
            Source::Twin(_) => !are_lost_at_calls(Some(RegClass::of(shape))),
            Source::Existing(operand, _) => operand.virt().is_none_or(|reg| {
                self.since_call.contains(&reg)
                    || !are_lost_at_calls(self.function.virtuals[reg].class)
            }),
        };
        is_safe || !self.has_calls
    }

    fn build_twins(&mut self, plans: Vec<TwinPlan>, shape: Shape) {
        // Twins in a loop read each other, so all are named before any is built.
        for plan in &plans {
            let reg = self.new_register(shape);
            self.tracker.twins.insert(plan.trail, reg);
        }
        for TwinPlan { trail, block, inputs } in plans {
            let mut operands = vec![RegOperand::write(self.tracker.twins[&trail]).into()];
            for (source, predecessor) in inputs {
                operands.extend([self.read(source).into(), Operand::Block(predecessor)]);
            }
            self.new_phis[block].push(Instruction::new(Opcode::PHI, operands));
            self.counts.fire(Mechanism::BuildPhi);
        }
    }

    fn new_register(&mut self, shape: Shape) -> VirtReg {
        self.fresh.in_class(self.function, RegClass::of(shape))
    }

    /// The operand with which to read `source`.
    fn read(&mut self, source: Source) -> RegOperand {
        match source {
            Source::Twin(trail) => RegOperand::read(self.tracker.twins[&trail]),
            Source::Existing(operand, zeros) => {
                // Its def may be a move that has yet to be rewritten, and must now keep its zeros.
                if let (Some(reg), Zeros::From(_)) = (operand.virt(), zeros) {
                    self.exposed.insert(reg);
                }
                self.prolonged.extend(operand.virt());
                operand
            }
        }
    }
}

fn is_rewritable(instruction: &Instruction, transfer: &Transfer) -> bool {
    let is_wanted = match instruction.operation() {
        Operation::Copy | Operation::ExtractSubreg | Operation::RegSequence => true,
        // The base is tied to the result, and is not a copy of its own.
        Operation::InsertSubreg => transfer.operand == 2,
        _ => transfer.is_real && transfer.changes_bank(),
    };
    // A physical destination is there for the ABI's sake, and its copy is best left short.
    is_wanted && !transfer.is_undef && instruction.reg(0).virt().is_some()
}

/// Makes `instruction` take from `source` what it took from operand `place`.
fn replace_source(instruction: &mut Instruction, place: usize, source: RegOperand) -> Mechanism {
    instruction.operands[place] = source.into();
    match (instruction.operation(), source.sub) {
        (Operation::Copy, _) => Mechanism::RewriteCopy,
        (Operation::InsertSubreg, _) => Mechanism::RewriteInsert,
        (Operation::RegSequence, _) => Mechanism::RewriteSequence,
        (Operation::ExtractSubreg, Some(index)) => {
            instruction.reg_mut(place).sub = None;
            instruction.operands[place + 1] = Operand::SubReg(index);
            Mechanism::RewriteExtract
        }
        (Operation::ExtractSubreg, None) => {
            instruction.operands.remove(place + 1);
            instruction.opcode = Opcode::COPY;
            Mechanism::ExtractToCopy
        }
        _ => {
            instruction.opcode = Opcode::COPY;
            Mechanism::MoveToCopy
        }
    }
}
