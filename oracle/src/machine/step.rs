//! Runs one instruction.

use copyproof_mir::opcode::{Addressing, IntegerOp, LaneOp, Layout, MemoryOp, Role, VectorKind};
use copyproof_mir::{
    Bank, Cell, Instruction, Location, Opcode, Operand, Operation, PhysReg, RegOperand, Shape, Unit,
};
use smallvec::SmallVec;

use super::opaque::{directive, with_symbols};
use super::scalable::pieces;
use super::{
    Effect, EffectKind, Input, Machine, ModeUse, Observation, Pieces, Pin, Place, Program, Reading,
    Slot, UndefAliases,
};
use crate::semantics::{Computation, Port};
use crate::transfer::Transfer;
use crate::transfer::Transfers;

type Inputs<W> = SmallVec<[Input<W>; 4]>;

/// Values that wait to be written until the instruction has read everything.
type Results<W> = SmallVec<[(Cell, Shape, W); 2]>;

impl Program<'_> {
    /// Runs the instruction at `at`, which isn't a branch.
    pub(crate) fn step<M: Machine>(&self, machine: &mut M, at: Location) {
        let instruction = &self.function[at];
        if self.changes_mode && self.depends_on_mode(at) {
            machine.pin(Pin::InMode(ModeUse::Opcode(instruction.opcode)), &machine.zero());
        }
        self.run(machine, at);
        self.end_upper_halves(machine, instruction);
    }

    /// Copies, spills and reloads work in either mode.
    fn depends_on_mode(&self, at: Location) -> bool {
        let instruction = &self.function[at];
        let is_vector = |own: &RegOperand| {
            let shape = self.function.shape(own);
            !own.implicit && (shape.bank == Bank::Vector || shape.is_scalable())
        };
        use Operation::{Integer, Memory, Unknown, Vector};
        matches!(instruction.operation(), Integer(_) | Vector(_) | Memory(_) | Unknown)
            && instruction.regs().any(is_vector)
            && self.prepared.slots.at(at).is_none()
    }

    /// MRS and MSR keep the flags in bits 28 to 31 of an X register.
    fn copy_flags<M: Machine>(&self, machine: &mut M, copy: &Instruction) -> Results<M::Word> {
        let (to, source) = (self.function.lanes(copy.reg(0)), self.read(machine, copy.reg(1), 0));
        let shift = Computation::shift(if to.shape == Shape::FLAGS { -28 } else { 28 });
        let value = machine.compute(&shift, &[source], UndefAliases::NONE);
        [(to.cells()[0], to.shape, value)].into_iter().collect()
    }

    /// Whether it is a COPY between the flags and an X register.
    pub(crate) fn copies_flags(&self, instruction: &Instruction) -> bool {
        let is_flags = |place| self.function.shape(instruction.reg(place)) == Shape::FLAGS;
        instruction.opcode == Opcode::COPY && is_flags(0) != is_flags(1)
    }

    fn run<M: Machine>(&self, machine: &mut M, at: Location) {
        let instruction = &self.function[at];
        if let Some(transfers) = &self.transfers(instruction) {
            self.copy(machine, transfers, |machine| {
                self.discard_for_undef_defs(machine, instruction)
            });
            self.zero_above_move(machine, at);
            if self.exports_no_zeros && self.moves_narrow_value(instruction) {
                for Transfer { to, shape, .. } in &transfers.0 {
                    let copied = machine.slot(*to).value;
                    self.write_foreign(machine, *to, copied, shape.bits);
                }
            }
            return self.apply_implicit_defs(machine, instruction);
        }
        let results = match instruction.operation() {
            _ if instruction.is_move() => {
                let to = self.function.lanes(instruction.reg(0));
                let (mut source, _) = self.read_all(machine, instruction, [instruction.reg(2)]);
                [(to.cells()[0], to.shape, source.remove(0).word)].into_iter().collect()
            }
            Operation::Copy => self.copy_flags(machine, instruction),
            Operation::Integer(_) | Operation::Vector(_) => self.calculate(machine, instruction),
            Operation::Memory(op) => self.access(machine, op, at),
            Operation::Call | Operation::TailCall | Operation::Return | Operation::CallFrame => {
                return self.step_control(machine, at);
            }
            Operation::Kill => return self.step_kill(machine, instruction),
            Operation::Annotation if instruction.name() != "BUNDLE" => {
                return self.mark(machine, at, directive(instruction));
            }
            Operation::Phi | Operation::Debug | Operation::Annotation => return,
            _ => {
                if let Some(access) = self.prepared.slots.at(at) {
                    return self.step_scalable_slot(machine, at, access.stores);
                }
                let effects =
                    instruction.side_effects().expect("a direct branch is not run as a step");
                return self.step_opaque(machine, at, effects);
            }
        };
        self.discard_for_undef_defs(machine, instruction);
        for (cell, shape, value) in results {
            self.write_result(machine, cell, shape, value);
        }
        self.carry_zeros(machine, at);
        self.apply_implicit_defs(machine, instruction);
    }

    /// Whether the result may rightly lose track of the bits above a narrow value that it moves or names.
    pub(crate) fn exports_narrow_value(&self, instruction: &Instruction) -> bool {
        // A new live-in list has only what a KILL reads, and nothing above a narrow `implicit-def`.
        let is_ended = |def: &RegOperand| def.implicit && self.function.shape(def).is_narrow();
        self.is_relisted_later
            && (instruction.opcode == Opcode::KILL || instruction.defs().any(is_ended))
            || self.moves_narrow_value(instruction)
    }

    fn moves_narrow_value(&self, instruction: &Instruction) -> bool {
        // A select is as wide as its PHI, and so keeps no zeros above a narrow part of that.
        let is_narrow_part =
            |own: &RegOperand| own.sub.is_some() && self.function.shape(own).is_narrow();
        let extracts_one = || {
            instruction.opcode == Opcode::EXTRACT_SUBREG
                && self.function.shape(instruction.reg(0)).is_narrow()
        };
        if self.is_selected_later
            && (instruction.reads().any(is_narrow_part) || extracts_one())
            && Transfers::of(self.function, instruction).is_some()
        {
            return true;
        }
        let (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from)]) =
            (instruction.opcode, &instruction.operands[..])
        else {
            return false;
        };
        let is_narrow = |shape: Shape| {
            shape.is_narrow()
                || self.is_scalable && shape.bank == Bank::Vector && !shape.is_scalable()
        };
        let is_exported = match (from.virt(), to.phys()) {
            (Some(_), Some(_)) => true,
            (Some(_), None) => self.is_spilled_later && to.sub.is_some(),
            (None, _) => self.is_widened_later,
        };
        is_exported && is_narrow(self.function.shape(to))
    }

    /// A real instruction that is read as a COPY still zeroes the rest of a vector register.
    fn zero_above_move<M: Machine>(&self, machine: &mut M, at: Location) {
        let real = &self.prepared.given[at];
        if real.opcode == self.function[at].opcode || self.function[at].opcode != Opcode::COPY {
            return;
        }
        let results = real.defs().filter(|def| !def.implicit).filter_map(RegOperand::phys);
        for reg in
            results.filter(|reg| reg.shape().bank == Bank::Vector && !reg.shape().is_scalable())
        {
            let (cell, shape) = (reg.unit(0).into(), reg.shape());
            let copied = machine.slot(cell);
            self.write_result(machine, cell, shape, copied.value);
            let zeroed = machine.slot(cell);
            let rest = machine.splice(&copied.rest, shape.bits, &zeroed.rest);
            machine.set_slot(cell, Slot { rest, ..zeroed });
        }
    }

    /// An X move is a COPY in all but name. A W move also zeroes the upper half.
    fn transfers(&self, instruction: &Instruction) -> Option<Transfers> {
        if !instruction.is_move() {
            return Transfers::of(self.function, instruction)
                .filter(|_| !self.copies_flags(instruction));
        }
        let result = instruction.reg(0);
        let is_copy = self.function.shape(result) == Shape::X
            || self.moves_are_copies && Self::is_ambiguous_move(instruction);
        let source = instruction.reg(2);
        is_copy.then(|| Transfers::copy(self.function, result, source))
    }

    /// Whether it is a W move with nothing to show that its zeroed upper half is needed.
    pub(crate) fn is_ambiguous_move(instruction: &Instruction) -> bool {
        instruction.is_move() && instruction.reg(1).phys() == Some(PhysReg::WZR) && {
            let result = instruction.reg(0);
            let whole = result.phys().map(|reg| reg.unit(0).whole().into());
            result.sub.is_none() && !instruction.defs().any(|def| Some(def.reg) == whole)
        }
    }

    /// The explicit register operands in `role` that are defs, or that are uses.
    fn operands(
        instruction: &Instruction,
        role: Role,
        is_def: bool,
    ) -> impl Iterator<Item = &RegOperand> {
        let wanted = move |index| {
            instruction.spec(index).is_some_and(|s| (s.role, s.is_def) == (role, is_def))
        };
        instruction
            .indexed_regs()
            .filter(move |(index, _)| wanted(*index))
            .map(|(_, operand)| operand)
    }

    fn read_all<'i, M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
        operands: impl IntoIterator<Item = &'i RegOperand>,
    ) -> (Inputs<M::Word>, UndefAliases) {
        let (mut inputs, mut undef_cells) = (Inputs::new(), SmallVec::<[_; 8]>::new());
        for operand in operands {
            for piece in pieces(self.function, operand) {
                inputs.push(self.read_piece(machine, instruction, operand, piece));
                undef_cells.push((operand.undef && !self.ignores_aliases).then_some(piece.cell));
            }
        }
        (inputs, UndefAliases::among(&undef_cells))
    }

    /// A stack object stands in place of the first register that an address or a sum is made of.
    fn add_stack_object<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
        inputs: &mut Inputs<M::Word>,
    ) {
        if let Some(address) = self.stack_object(machine, instruction) {
            inputs.insert(0, address);
        }
    }

    /// The hardware heeds no promise.
    fn computation(&self, instruction: &Instruction, port: Port, bits: u8) -> Computation {
        let own = computation(instruction, port, bits);
        if self.keeps_physical { Computation { promises: Default::default(), ..own } } else { own }
    }

    fn calculate<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) -> Results<M::Word> {
        let (mut inputs, aliases) =
            self.read_all(machine, instruction, Self::operands(instruction, Role::Data, false));
        self.add_stack_object(machine, instruction, &mut inputs);
        let facts = instruction.opcode.facts();
        if let Operation::Integer(IntegerOp::WithCarry { .. }) = facts.operation {
            inputs.push(self.read_flags(machine, instruction));
        } else if facts.reads_flags() {
            // The condition is a value of its own, so that proofs need only the bit that is read.
            let code = instruction.explicit().iter().rev().find_map(Operand::imm).unwrap_or(0);
            inputs.push(Input { word: self.flags_condition(machine, instruction, code), bits: 1 });
        }
        let mut results = Results::new();
        for def in Self::operands(instruction, Role::Data, true) {
            let lanes = self.function.lanes(def);
            let result = self.computation(instruction, Port::Result(0), lanes.shape.bits);
            results.push((
                lanes.cells()[0],
                lanes.shape,
                machine.compute(&result, &inputs, aliases),
            ));
        }
        if facts.sets_flags() {
            let flags =
                machine.compute(&self.computation(instruction, Port::Flags, 4), &inputs, aliases);
            results.push((Unit::NZCV.into(), Shape::FLAGS, flags));
        }
        results
    }

    fn access<M: Machine>(&self, machine: &mut M, op: MemoryOp, at: Location) -> Results<M::Word> {
        let (instruction, private) = (&self.function[at], self.prepared.slots.at(at));
        let mut results = Results::new();
        let (data, data_aliases) =
            self.read_all(machine, instruction, Self::operands(instruction, Role::Data, false));
        let mut stored =
            if op.store { store_pieces(machine, op, instruction, &data) } else { Pieces::new() };
        if let Some(access) = private {
            if op.store {
                self.spill(machine, at, &std::mem::take(&mut stored));
            } else {
                let pieces = self.reload(machine, at);
                self.place_loaded(machine, op, instruction, (&pieces, &data), &mut results);
            }
            if !access.is_placed && !op.writes_back() {
                return results;
            }
        }
        let by_size = |offset: &RegOperand| {
            op.addressing == Addressing::BaseThenAdvance && offset.phys() == Some(PhysReg::XZR)
        };
        let offset =
            Self::operands(instruction, Role::Offset, false).filter(|offset| !by_size(offset));
        let (mut pointers, aliases) = self.read_all(
            machine,
            instruction,
            Self::operands(instruction, Role::Base, false).chain(offset),
        );
        self.add_stack_object(machine, instruction, &mut pointers);
        let indexed = if op.addressing == Addressing::Indexed { 2 } else { 1 };
        let address = machine.compute(
            &self.computation(instruction, Port::Address, 64),
            &pointers[..indexed],
            aliases,
        );

        for def in Self::operands(instruction, Role::Base, true) {
            let advanced = machine.compute(
                &self.computation(instruction, Port::NewBase, 64),
                &pointers,
                aliases,
            );
            results.push((self.function.lanes(def).cells()[0], Shape::X, advanced));
        }
        if private.is_some_and(|access| !access.is_placed) {
            return results;
        }
        let (count, bytes, ordering) = (op.registers, op.bytes, self.ordering(at));
        let kind = if op.store {
            let (promises, is_spill) = (self.promises(at), private.is_some());
            Some(EffectKind::Store {
                count,
                bytes,
                ordering,
                aliases: data_aliases,
                promises,
                is_spill,
            })
        } else {
            let reading = match ordering {
                Some(_) => Reading::Ordered,
                None if self.is_constant_load(at) => Reading::Constant,
                None => Reading::Plain,
            };
            let pieces = machine.load(&address, count, bytes, reading);
            if private.is_none() {
                self.place_loaded(machine, op, instruction, (&pieces, &data), &mut results);
            }
            // LLVM takes a load without a memory operand for volatile. This one has no other purpose.
            let is_lost = |def: &RegOperand| def.phys().is_some_and(PhysReg::is_zero);
            if Self::operands(instruction, Role::Data, true).all(is_lost)
                && instruction.memory_operands().next().is_none()
            {
                machine.pin(Pin::Probes, &address);
            }
            let size = op.size();
            ordering.map(|ordering| EffectKind::OrderedLoad {
                size,
                ordering,
                promises: self.promises(at),
            })
        };
        if let Some(kind) = kind {
            let seen = |place, cell, bits, word| Observation { place, cell, bits, word };
            // A push makes its own room.
            let is_push = matches!(op.addressing, Addressing::PreIndex { .. })
                && instruction.reg(0).phys() == Some(PhysReg::SP);
            let top = if is_push { address.clone() } else { self.stack_pointer_for(machine, at) };
            let stack = seen(Place::Unit(Unit::SP), Some(Unit::SP.into()), 64, top);
            let pieces = (0..)
                .zip(stored)
                .map(|(piece, word)| seen(Place::Piece(piece), None, 8 * bytes, word));
            let observations =
                [seen(Place::Address, None, 64, address)].into_iter().chain(pieces).chain([stack]);
            machine.perform(Effect { kind, at, observations: observations.collect() });
        }
        results
    }

    fn place_loaded<M: Machine>(
        &self,
        machine: &mut M,
        op: MemoryOp,
        instruction: &Instruction,
        (pieces, old): (&[M::Word], &[Input<M::Word>]),
        results: &mut Results<M::Word>,
    ) {
        let pieces: Inputs<_> =
            pieces.iter().map(|word| Input { word: word.clone(), bits: 8 * op.bytes }).collect();
        let mut register = 0;
        for lanes in
            Self::operands(instruction, Role::Data, true).map(|def| self.function.lanes(def))
        {
            for cell in lanes.cells() {
                let mut inputs: Inputs<_> =
                    relevant(op, &pieces, register).iter().cloned().collect();
                inputs.extend(old.get(usize::from(register)).cloned());
                let loaded =
                    self.computation(instruction, Port::Result(register), lanes.shape.bits);
                results.push((
                    *cell,
                    lanes.shape,
                    machine.compute(&loaded, &inputs, UndefAliases::NONE),
                ));
                register += 1;
            }
        }
    }
}

fn store_pieces<M: Machine>(
    machine: &mut M,
    op: MemoryOp,
    instruction: &Instruction,
    data: &[Input<M::Word>],
) -> Pieces<M::Word> {
    let piece = |piece| match op.layout {
        Layout::Plain { .. } => data[usize::from(piece)].word.clone(),
        _ => {
            let stored = computation(instruction, Port::Stored(piece), 8 * op.bytes);
            machine.compute(&stored, relevant(op, data, piece), UndefAliases::NONE)
        }
    };
    (0..op.registers).map(piece).collect()
}

/// The registers that piece `index` comes from, or the pieces that register `index` comes from.
fn relevant<T>(op: MemoryOp, all: &[T], index: u8) -> &[T] {
    match op.layout {
        Layout::Interleaved { .. } => all,
        _ => std::slice::from_ref(&all[usize::from(index)]),
    }
}

/// Whether it does the work of two instructions of the IR. LLVM gives it the flags of both, such as `nsw`,
/// which then say nothing of it, and which no pass reads.
fn is_fused(instruction: &Instruction) -> bool {
    match instruction.operation() {
        Operation::Memory(_) => true,
        Operation::Vector(op) => {
            matches!(op.kind, VectorKind::Accumulate { op: LaneOp::Multiply, .. })
        }
        Operation::Integer(IntegerOp::MultiplyAdd { .. }) => {
            !instruction.reg(3).phys().is_some_and(PhysReg::is_zero)
        }
        _ => false,
    }
}

pub(super) fn computation(instruction: &Instruction, port: Port, bits: u8) -> Computation {
    let mut immediates = [0; 3];
    for (slot, value) in
        immediates.iter_mut().zip(instruction.operands.iter().filter_map(Operand::imm))
    {
        *slot = value;
    }
    let operation = instruction.operation();
    let promises =
        if is_fused(instruction) { Default::default() } else { instruction.flags.promises() };
    let exact = Computation { operation, port, bits, immediates, promises };
    let takes_immediates = port == Port::Address || !matches!(operation, Operation::Memory(_));
    let is_symbol = |operand: &Operand| operand.is_symbolic() && !operand.is_stack_object();
    match takes_immediates && instruction.operands.iter().any(is_symbol) {
        true => with_symbols(exact, instruction),
        false => exact,
    }
}
