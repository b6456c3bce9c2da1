//! Lays a function out as machine code.
//!
//! Calls and returns become `svc`, which hands control to the engine's stand-in callee. So does
//! the top of each loop, which lets the engine stop a run without Unicorn's instruction counter:
//! that would make every translation four times slower.

use std::sync::Arc;

use copyproof_mir::{
    BlockId, Cell, Function, Instruction, Location, Opcode, Operand, Operation, RegMask, Shape,
    StackObjectKind, StackRef, UnitSet,
};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::slots;
use crate::encode::emit;
use crate::machine::{Places, Program, call_results, observed_operands};

/// `svc #0`. The engine knows each one by its address.
pub(super) const TRAP: u32 = 0xd400_0001;

/// Up to this many instructions, every conditional branch reaches its target directly.
const NEAR_LIMIT: usize = 1000;

pub(crate) struct Lowered {
    pub(super) code: Vec<u32>,
    /// What each `svc` stands for, by its place in `code`, in order.
    pub(super) traps: Arc<[(usize, Trap)]>,
    /// Whether cells live in memory slots, not in the registers that they name.
    pub(super) in_slots: bool,
    /// The hardware registers that it may read or show. No other needs a value.
    pub(super) used: UnitSet,
}

pub(super) enum Trap {
    /// The top of a loop.
    Tick,
    /// Asks for the address of a stack object that is no private slot.
    Address,
    /// A return, or the end of a block with no successor.
    Exit(Option<Site>),
    Marker(Site),
    Call {
        site: Site,
        mask: Arc<RegMask>,
        results: Places<Cell>,
    },
}

/// An instruction at which the engine records some registers.
pub(super) struct Site {
    pub(super) at: Location,
    pub(super) watched: Vec<Cell>,
}

struct Lowering<'f> {
    program: Program<'f>,
    in_slots: bool,
    is_small: bool,
    /// Where each private slot lies, from slot 0.
    frame: FxHashMap<StackRef, usize>,
    code: Vec<u32>,
    traps: Vec<(usize, Trap)>,
    /// Branches that wait for their target's address, by their place in `code`.
    pending: Vec<(usize, Instruction)>,
}

impl Lowered {
    /// `None` if some instruction can't be encoded.
    pub(crate) fn of(program: Program) -> Option<Self> {
        let function = program.function;
        let is_opaque = |instruction: &Instruction| match instruction.operation() {
            Operation::CallFrame => program.abi.has_dynamic_frame,
            Operation::Copy => {
                instruction.regs().any(|own| function.shape(own) == Shape::FLAGS && !own.implicit)
            }
            _ => {
                instruction.side_effects().is_some()
                    && !matches!(instruction.operation(), Operation::Return | Operation::TailCall)
            }
        };
        if program.is_scalable
            || !program.prepared.slots.are_plain()
            || function
                .located()
                .any(|(at, instruction)| is_opaque(instruction) || function.forks_at(at))
        {
            return None;
        }
        let needs_slots = |instruction: &Instruction| {
            use Operation::{ExtractSubreg, InsertSubreg, RegSequence, SubregToReg};
            instruction.regs().any(|operand| operand.virt().is_some())
                || instruction.operands.iter().any(Operand::is_stack_object)
                || matches!(
                    instruction.operation(),
                    ExtractSubreg | InsertSubreg | RegSequence | SubregToReg
                )
        };
        let (mut frame, mut end) =
            (FxHashMap::default(), slots::count(function) * slots::SLOT_BYTES);
        if program.prepared.slots.len() > 0 {
            for object in
                function.frame().objects.iter().filter(|own| own.kind == StackObjectKind::SpillSlot)
            {
                frame.insert(object.id, end);
                end = end.checked_add(
                    usize::try_from(object.size)
                        .ok()?
                        .checked_next_multiple_of(slots::SLOT_BYTES)?,
                )?;
            }
        }
        let mut lowering = Lowering {
            program,
            frame,
            in_slots: function.instructions().any(needs_slots),
            is_small: function.instruction_count() + function.blocks.len() <= NEAR_LIMIT,
            code: Vec::with_capacity(4 * function.instruction_count()),
            traps: Vec::new(),
            pending: Vec::new(),
        };
        let (loop_tops, mut starts) = (loop_tops(function), IndexVec::<BlockId, usize>::new());
        for id in function.blocks.indices() {
            starts.push(lowering.code.len());
            if loop_tops[id] {
                lowering.trap(Trap::Tick);
            }
            lowering.block(id)?;
        }
        for (place, branch) in std::mem::take(&mut lowering.pending) {
            lowering.patch(place, &branch, starts[branch.target()?])?;
        }
        let Lowering { code, traps, in_slots, .. } = lowering;
        let named = function.instructions().flat_map(Instruction::regs);
        let used = named.fold(program.abi.always_live(), |all, operand| all | operand.units());
        super::engine::fits(&code, end).then(|| Self { code, traps: traps.into(), in_slots, used })
    }
}

fn loop_tops(function: &Function) -> IndexVec<BlockId, bool> {
    let mut tops = index_vec![false; function.blocks.len()];
    for (at, instruction) in function.located() {
        instruction.target().into_iter().for_each(|target| tops[target] |= target <= at.block);
    }
    tops
}

fn jump(to: BlockId) -> Instruction {
    Instruction::new(Opcode::named("B"), vec![Operand::Block(to)])
}

impl Lowering<'_> {
    fn block(&mut self, id: BlockId) -> Option<()> {
        let function = self.program.function;
        let block = &function.blocks[id];
        (0..block.instructions.len())
            .try_for_each(|index| self.instruction(Location { block: id, index }))?;
        match function.fallthrough(id) {
            Some(next) => self.edge(id, next)?,
            None if block.ends_in_barrier() => {}
            None => self.trap(Trap::Exit(None)),
        }
        Some(())
    }

    fn instruction(&mut self, at: Location) -> Option<()> {
        let Program { function, abi, .. } = self.program;
        let instruction = &function[at];
        let site = || Site {
            at,
            watched: observed_operands(function, abi, instruction)
                .iter()
                .map(|(_, cell, _)| *cell)
                .collect(),
        };
        match (instruction.operation(), instruction.target()) {
            (Operation::Return | Operation::TailCall, _) => self.trap(Trap::Exit(Some(site()))),
            (Operation::CallFrame, _) => self.trap(Trap::Marker(site())),
            (Operation::Call, _) => {
                let (mask, results) = (
                    instruction.operands.iter().find_map(Operand::mask)?.clone(),
                    call_results(function, abi, instruction),
                );
                self.trap(Trap::Call { site: site(), mask, results });
            }
            (Operation::Phi | Operation::Debug | Operation::Kill, _) => {}
            (Operation::Jump, Some(target)) => self.jump(at.block, target)?,
            (_, Some(_)) if self.is_small && !self.in_slots => self.branch(instruction.clone()),
            (_, Some(target)) => {
                // Taken, it lands on the edge's own code; otherwise the next word skips that.
                self.plain(instruction, 2)?;
                let skip = self.code.len();
                self.code.push(0);
                self.jump(at.block, target)?;
                self.patch(skip, &jump(target), self.code.len())?;
            }
            (_, None) => {
                match self.program.prepared.slots.at(at) {
                    Some(access) => {
                        slots::emit_address(self.frame[&access.object], &mut self.code)?
                    }
                    None if instruction.operands.iter().any(Operand::is_stack_object) => {
                        self.trap(Trap::Address)
                    }
                    None => {}
                }
                // A real move that the other oracles read as a COPY runs as it is.
                let given = &self.program.prepared.given[at];
                let is_real =
                    matches!(given.operation(), Operation::Integer(_) | Operation::Vector(_));
                self.plain(
                    if is_real && instruction.opcode == Opcode::COPY { given } else { instruction },
                    0,
                )?;
            }
        }
        Some(())
    }

    fn plain(&mut self, instruction: &Instruction, offset: i64) -> Option<()> {
        match self.in_slots {
            true => {
                slots::emit_instruction(self.program.function, instruction, offset, &mut self.code)
            }
            false => emit(instruction, offset, &mut self.code),
        }
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Option<()> {
        let function = self.program.function;
        slots::emit_transfers(function, &self.program.transfers_on_edge(from, to), &mut self.code)
    }

    fn jump(&mut self, from: BlockId, to: BlockId) -> Option<()> {
        self.edge(from, to)?;
        self.branch(jump(to));
        Some(())
    }

    fn branch(&mut self, branch: Instruction) {
        self.pending.push((self.code.len(), branch));
        self.code.push(0);
    }

    fn patch(&mut self, place: usize, branch: &Instruction, target: usize) -> Option<()> {
        emit(branch, target as i64 - place as i64, &mut self.code)?;
        self.code[place] = self.code.pop()?;
        Some(())
    }

    fn trap(&mut self, trap: Trap) {
        self.traps.push((self.code.len(), trap));
        self.code.push(TRAP);
    }
}
