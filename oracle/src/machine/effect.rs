//! What the world outside a function observes.

use std::sync::Arc;

use copyproof_mir::analysis::Footprint;
use copyproof_mir::opcode::{IntegerOp, SecondOperand};
use copyproof_mir::{
    Abi, AccessPromises, Cell, Function, Instruction, InstructionFlags, Location, Operand,
    Operation, PhysReg, Reg, RegMask, RegOperand, Shape, Unit, UnitSet,
};
use smallvec::SmallVec;

use super::opaque::{Identity, meaningful_zeros};
use super::registers::slot;
use super::scalable::{Piece, named_cell, pieces};
use super::{Machine, Program, State, UndefAliases};
use crate::semantics::{Computation, Port};

/// Something that must happen in both functions, in the same order.
pub(crate) struct Effect<W> {
    pub(crate) kind: EffectKind,
    pub(crate) at: Location,
    pub(crate) observations: Vec<Observation<W>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    Store {
        count: u8,
        bytes: u8,
        ordering: Option<Arc<str>>,
        aliases: UndefAliases,
        promises: AccessPromises,
        /// Whether it goes to a private slot, so that only its address is observed.
        is_spill: bool,
    },
    /// A volatile or atomic load.
    OrderedLoad { size: u8, ordering: Arc<str>, promises: AccessPromises },
    /// A call, tail call, return or call-frame marker, with its symbols and immediates.
    Control {
        operation: Operation,
        /// Its opcode, and the pseudo-instruction that it does the work of.
        names: [&'static str; 2],
        constants: Vec<Operand>,
        convention: Convention,
    },
    /// Inline assembly, or an instruction with a side effect and no exact meaning.
    Opaque {
        identity: Identity,
        is_assembly: bool,
        changes_mode: bool,
        ordering: Option<Arc<str>>,
        assumptions: InstructionFlags,
        aliases: UndefAliases,
        promises: AccessPromises,
    },
    /// A label, a directive or the like. It has no code, but has its place among the effects.
    Marker {
        identity: Identity,
        /// Whether it starts or ends the life of a stack object, which no load may cross.
        is_lifetime: bool,
    },
}

/// What else a call says of its callee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Convention {
    mask: Option<Arc<RegMask>>,
    /// What the callee changes although the mask preserves it.
    spoiled: UnitSet,
    /// The type that an indirect call checks its target against.
    cfi_type: Option<Box<str>>,
    /// The operands that are the zero register, where that has a meaning of its own.
    zeros: Vec<usize>,
}

pub(crate) struct Observation<W> {
    pub(crate) place: Place,
    /// The cell that it was read from, if it is a register's value.
    pub(crate) cell: Option<Cell>,
    pub(crate) bits: u8,
    pub(crate) word: W,
}

/// Where an observer looks. An argument in another register is another argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Address,
    /// A piece of what is stored.
    Piece(u8),
    Unit(Unit),
    /// A register that is free to be renamed, by its place among such cells of the instruction.
    Operand(u16),
    /// What the unwinder leaves in a register.
    Thrown(Unit),
    /// Which way a fork goes.
    Way,
    State(State),
}

impl EffectKind {
    /// Whether the two do the same to the world, whatever they tell later passes.
    pub(crate) fn acts_like(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Store { count, bytes, is_spill, .. },
                Self::Store { count: c, bytes: b, is_spill: s, .. },
            ) => count * bytes == c * b && is_spill == s,
            (Self::OrderedLoad { size, .. }, Self::OrderedLoad { size: s, .. }) => size == s,
            (
                Self::Control { operation, constants, .. },
                Self::Control { operation: o, constants: c, .. },
            ) => (operation, constants) == (o, c),
            (Self::Opaque { identity, .. }, Self::Opaque { identity: i, .. }) => identity == i,
            _ => false,
        }
    }

    /// Whether `result` does the same, and tells later passes the same.
    pub(crate) fn is_kept_by(&self, result: &Self) -> bool {
        match (self, result) {
            (
                Self::Store { count, bytes, ordering, aliases, promises, is_spill },
                Self::Store {
                    count: c,
                    bytes: b,
                    ordering: o,
                    aliases: kept,
                    promises: p,
                    is_spill: s,
                },
            ) => {
                (count, bytes, ordering, is_spill) == (c, b, o, s)
                    && aliases.are_kept_by(*kept)
                    && promises.cover(*p)
            }
            (
                Self::OrderedLoad { size, ordering, promises },
                Self::OrderedLoad { size: s, ordering: o, promises: p },
            ) => (size, ordering) == (s, o) && promises.cover(*p),
            (
                Self::Opaque { identity, ordering, assumptions, aliases, promises, .. },
                Self::Opaque {
                    identity: i,
                    ordering: o,
                    assumptions: a,
                    aliases: kept,
                    promises: p,
                    ..
                },
            ) => {
                (identity, ordering, assumptions) == (i, o, a)
                    && aliases.are_kept_by(*kept)
                    && promises.cover(*p)
            }
            (
                Self::Control { names: [name, _], convention, .. },
                Self::Control { names, convention: kept, .. },
            ) => names.contains(name) && convention == kept && self.acts_like(result),
            _ => self == result,
        }
    }

    /// Whether it may change all of memory, and the system registers.
    pub(crate) fn is_like_call(&self) -> bool {
        use Operation::Call;
        matches!(self, Self::Control { operation: Call, .. } | Self::Opaque { .. })
    }

    /// Whether the interpreter must guess what it does. A callee or assembly may do anything.
    pub(crate) fn is_guessed(&self) -> bool {
        matches!(self, Self::Opaque { is_assembly: false, .. })
    }

    /// Whether a program can see it happen, and memory as it then is.
    pub(crate) fn is_seen(&self) -> bool {
        match self {
            Self::Store { ordering, .. } => ordering.is_some(),
            Self::Control { operation, .. } => *operation != Operation::CallFrame,
            Self::OrderedLoad { .. } | Self::Opaque { .. } => true,
            Self::Marker { .. } => false,
        }
    }

    /// [`Program::may_change`] must say so too.
    pub(crate) fn may_change(&self, state: State) -> bool {
        match (state, self) {
            (State::Mode, _) => matches!(self, Self::Opaque { changes_mode: true, .. }),
            (State::Memory, Self::Store { .. } | Self::OrderedLoad { .. }) => true,
            (State::Memory, Self::Marker { is_lifetime, .. }) => *is_lifetime,
            _ => self.is_like_call(),
        }
    }

    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Store { .. } => "store",
            Self::OrderedLoad { .. } => "ordered load",
            Self::Control { operation: Operation::Return, .. } => "return",
            Self::Control { operation: Operation::CallFrame, .. } => "call-frame marker",
            Self::Control { .. } => "call",
            Self::Opaque { is_assembly: true, .. } => "inline assembly",
            Self::Marker { .. } => "label or directive",
            Self::Opaque { .. } => "opaque instruction",
        }
    }
}

impl<W> Effect<W> {
    pub(crate) fn observation(&self, place: Place) -> Option<&Observation<W>> {
        self.observations.iter().find(|observation| observation.place == place)
    }
}

impl<W> Observation<W> {
    /// The register that it was read from, if it was.
    pub(crate) fn register(&self, function: &Function) -> Option<Reg> {
        let cell = named_cell(function, self.cell?);
        let virtual_register = cell.member_of().map(|(reg, _)| reg.into());
        virtual_register.or_else(|| Some(cell.unit()?.register(self.bits).into()))
    }

    /// Such as `$d0`, or "the address".
    pub(crate) fn describe(&self, function: &Function) -> String {
        match (self.place, self.cell) {
            (Place::Piece(piece), _) if piece > 0 => {
                format!("part {} of the stored value", piece + 1)
            }
            (Place::Piece(_), _) => "the stored value".into(),
            (_, Some(cell)) => function.cell_name(named_cell(function, cell), self.bits),
            (_, None) => "the address".into(),
        }
    }
}

/// Registers, each with its place and its width.
pub(crate) type Places<C> = SmallVec<[(Place, C, u8); 8]>;

/// The place, cell and width of each member of `operands`. A place that several operands name
/// appears once, at the greatest width.
pub(super) fn places<'i>(
    function: &Function,
    operands: impl Iterator<Item = &'i RegOperand>,
) -> Places<Option<Cell>> {
    let (mut all, mut renamable) = (Places::<Option<Cell>>::new(), 0..);
    for operand in operands {
        for Piece { cell, bits, .. } in pieces(function, operand) {
            // The zero register carries no argument, so it stands for a virtual register.
            let place = match cell.unit().filter(|unit| operand.implicit && *unit != Unit::ZERO) {
                Some(unit) => Place::Unit(unit),
                None => Place::Operand(renamable.next().unwrap_or_default()),
            };
            let cell = (operand.is_def || !operand.undef).then_some(cell);
            match all.iter_mut().find(|(known, ..)| *known == place) {
                Some(known) if cell.is_some() && (known.1.is_none() || known.2 < bits) => {
                    *known = (place, cell, bits);
                }
                Some(_) => {}
                None => all.push((place, cell, bits)),
            }
        }
    }
    all
}

/// The registers that a call, return or call-frame marker observes.
pub(crate) fn observed_operands(
    function: &Function,
    abi: &Abi,
    instruction: &Instruction,
) -> Places<Cell> {
    let unnamed = (abi.observed_by(instruction.operation()) | UnitSet::of(Unit::SP))
        - UnitSet::of(Unit::ZERO);
    let unnamed = unnamed.iter().map(|unit| {
        let restored = abi.restored.iter().find(|reg| reg.unit(0) == unit);
        RegOperand::read(restored.copied().unwrap_or(unit.whole())).implicitly()
    });
    // LLVM writes `RET undef $lr` to quiet its verifier, and the jump still goes there.
    let is_return = instruction.operation() == Operation::Return;
    let named = instruction.regs().filter(|operand| !operand.is_def);
    let named = named.map(|o| RegOperand { undef: o.undef && (o.implicit || !is_return), ..*o });
    let operands: SmallVec<[_; 12]> = named.chain(unnamed).collect();
    let all = places(function, operands.iter()).into_iter();
    all.filter_map(|(place, cell, bits)| Some((place, cell?, bits))).collect()
}

/// The registers to which a call gives values: its defs, the link register, and reserved ones
/// that it may change.
pub(crate) fn call_results(function: &Function, abi: &Abi, call: &Instruction) -> Places<Cell> {
    let changed = call.mask().map_or(UnitSet::EMPTY, RegMask::changed) & abi.reserved;
    let unnamed = (changed | call.unnamed_defs()).iter();
    let unnamed: SmallVec<[_; 4]> =
        unnamed.map(|unit| RegOperand::write(unit.whole()).implicitly()).collect();
    let all = places(function, call.defs().chain(&unnamed)).into_iter();
    let results = all.filter(|(place, ..)| *place != Place::Unit(Unit::SP));
    results.filter_map(|(place, cell, bits)| Some((place, cell?, bits))).collect()
}

impl Program<'_> {
    /// False only if the instruction at `at` surely leaves `state` alone.
    pub(crate) fn may_change(&self, state: State, at: Location) -> bool {
        let instruction = &self.function[at];
        match (state, instruction.operation()) {
            (State::Mode, _) => self.changes_mode && instruction.changes_streaming_mode(),
            (State::Memory, Operation::Memory(op)) => {
                let is_private = self.prepared.slots.at(at).is_some_and(|access| !access.is_placed);
                op.store && !is_private || self.ordering(at).is_some()
            }
            (_, Operation::Call) => true,
            _ => {
                instruction.side_effects().is_some_and(|own| own.is_observed())
                    && self.prepared.slots.at(at).is_none()
            }
        }
    }

    /// Runs a call, tail call, return or call-frame marker.
    pub(super) fn step_control<M: Machine>(&self, machine: &mut M, at: Location) {
        let instruction = &self.function[at];
        let (operation, name) = (instruction.operation(), &*instruction.opcode.facts().name);
        if operation == Operation::CallFrame && self.borrowed_frame().is_some() {
            return self.move_stack_pointer(machine, instruction);
        }
        let is_usual_return = name == "RET" && instruction.reg(0).phys() == Some(PhysReg::LR);
        let kind = EffectKind::Control {
            operation,
            names: [name, if is_usual_return { "RET_ReallyLR" } else { name }],
            constants: instruction
                .explicit()
                .iter()
                .filter(|o| o.reg().is_none())
                .cloned()
                .collect(),
            convention: Convention {
                mask: instruction.operands.iter().find_map(Operand::mask).cloned(),
                spoiled: match instruction.operation() {
                    Operation::Call | Operation::TailCall => {
                        let destroyed =
                            instruction.mask().map_or(UnitSet::EMPTY, RegMask::destroyed);
                        Footprint::of(instruction).defs - destroyed - UnitSet::of(Unit::SP)
                    }
                    _ => UnitSet::EMPTY,
                },
                zeros: meaningful_zeros(instruction),
                cfi_type: instruction.trailing("cfi-type ").map(Into::into),
            },
        };
        let is_call = kind.is_like_call();
        let mut observed = observed_operands(self.function, self.abi, instruction);
        if self.keeps_physical {
            // A callee finds its arguments in their registers, whether or not the call names them.
            observed.retain(|(place, ..)| !matches!(place, Place::Unit(_)));
            observed.extend(
                self.units().iter().map(|unit| (Place::Unit(unit), unit.into(), unit.bits())),
            );
        }
        self.observe(machine, kind, at, observed);
        if operation == Operation::CallFrame {
            self.move_stack_pointer(machine, instruction);
        }
        if !is_call {
            return self.apply_implicit_defs(machine, instruction);
        }
        match instruction.mask() {
            Some(mask) => self.apply_mask(machine, mask),
            None if self.calls_clobber => self.apply_mask(machine, &RegMask::standard()),
            None => {}
        }
        self.discard_for_undef_defs(machine, instruction);
        self.write_call_results(machine, instruction);
    }

    /// A frame of changing size has no room set aside for arguments, so each call makes its own.
    fn move_stack_pointer<M: Machine>(&self, machine: &mut M, marker: &Instruction) {
        if !self.abi.has_dynamic_frame {
            return;
        }
        let bytes = marker.operands[0].imm().unwrap_or_default().wrapping_add(15) & !15;
        let subtract = marker.name().ends_with("DOWN");
        let sum = Computation {
            operation: IntegerOp::Arithmetic { subtract, second: SecondOperand::Immediate }.into(),
            port: Port::Result(0),
            bits: 64,
            immediates: [bytes, 0, 0],
            promises: Default::default(),
        };
        let old = self.read(machine, &RegOperand::read(PhysReg::SP), 0);
        let moved = machine.compute(&sum, &[old], UndefAliases::NONE);
        self.write_result(machine, Unit::SP.into(), Shape::X, moved);
    }

    pub(super) fn write_call_results<M: Machine>(&self, machine: &mut M, call: &Instruction) {
        for (place, cell, bits) in call_results(self.function, self.abi, call) {
            let value = machine.call_result(place);
            self.write_foreign(machine, cell, value, bits);
        }
    }

    /// Performs an effect that looks at these registers.
    pub(super) fn observe<M: Machine>(
        &self,
        machine: &mut M,
        kind: EffectKind,
        at: Location,
        observed: impl IntoIterator<Item = (Place, Cell, u8)>,
    ) {
        let look = |(place, cell, bits)| Observation {
            place,
            cell: Some(cell),
            bits,
            word: slot(machine, cell).value,
        };
        let mut observations: Vec<_> = observed.into_iter().map(look).collect();
        let instruction = &self.function[at];
        match instruction.operation() {
            _ if self.borrowed_frame().is_none() => {}
            Operation::Return | Operation::TailCall => self.leave_frame(machine, &mut observations),
            Operation::Call => {}
            _ if instruction.side_effects().is_some_and(|own| own.calls)
                && !instruction.is_assembly() => {}
            _ => {
                let stack =
                    observations.iter_mut().filter(|own| own.place == Place::Unit(Unit::SP));
                stack.for_each(|own| own.word = self.stack_pointer_for(machine, at));
            }
        }
        machine.perform(Effect { kind, at, observations });
    }
}
