//! Runs an instruction whose meaning is unknown.
//!
//! Without side effects, each of its results is an unknown function of its inputs. With them, it is
//! observed as a call is, and its results are new values.

use std::hash::{DefaultHasher, Hash, Hasher};

use copyproof_mir::opcode::SideEffects;
use copyproof_mir::{
    Bank, Instruction, Location, Opcode, Operand, Operation, PhysReg, RegMask, RegOperand, Unit,
    UnitSet,
};
use smallvec::SmallVec;

use super::effect::places;
use super::predicate::Recipe;
use super::scalable::{Piece, pieces};
use super::{EffectKind, Input, Machine, ModeUse, Pin, Place, Program, Slot, State, UndefAliases};
use crate::semantics::{Computation, Port};

/// Tells an instruction from every other that doesn't do the same with its registers.
pub(crate) type Identity = [i64; 2];

/// A 128-bit hash.
pub(super) fn identity(of: impl Hash) -> Identity {
    [0u8, 1].map(|half| {
        let mut hasher = DefaultHasher::new();
        (half, &of).hash(&mut hasher);
        hasher.finish() as i64
    })
}

pub(super) fn unknown(port: Port, bits: u8, [first, second]: Identity) -> Computation {
    let (immediates, promises) = ([first, second, 0], Default::default());
    Computation { operation: Operation::Unknown, port, bits, immediates, promises }
}

/// The lowest address of the block of local objects, which has so many bytes.
pub(super) fn local_block_start(size: u64) -> Computation {
    let mut start = unknown(Port::StackObject, 64, identity("local block"));
    start.immediates[2] = size as i64;
    start
}

/// Opcodes that emit no code, and so zero nothing above their result.
const FENCES: [&str; 2] = ["ARITH_FENCE", "COALESCER_BARRIER"];

/// `exact`, which an address among the immediates of `instruction` makes unknown.
pub(super) fn with_symbols(exact: Computation, instruction: &Instruction) -> Computation {
    let constants: Vec<_> = instruction.explicit().iter().filter(|o| o.reg().is_none()).collect();
    let identity = identity((Computation { promises: Default::default(), ..exact }, constants));
    let port = Port::Opaque { output: 0, commutes: false };
    Computation { promises: exact.promises, ..unknown(port, exact.bits, identity) }
}

/// A pseudo-instruction that only ties two operands of a real one goes by the name of that.
fn real_name(instruction: &Instruction) -> &str {
    match instruction.name() {
        name @ ("AESMCrrTied" | "AESIMCrrTied") => name.trim_end_matches("Tied"),
        name => name,
    }
}

/// What a CFI directive says.
pub(super) fn directive(instruction: &Instruction) -> EffectKind {
    let text = instruction.trailer.as_deref().unwrap_or_default().replace("<mcsymbol >", "");
    let words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take_while(|word| *word != "debug-location").collect();
    EffectKind::Marker { identity: identity(words), is_lifetime: false }
}

/// The places at which the zero register stands for something else than its value.
pub(super) fn meaningful_zeros(instruction: &Instruction) -> Vec<usize> {
    let zeros = instruction
        .indexed_regs()
        .filter(|(_, own)| !own.implicit && own.phys().is_some_and(PhysReg::is_zero));
    zeros.map(|(place, _)| place).filter(|place| instruction.minds_zero_register(*place)).collect()
}

/// Whether `operand` carries a value, where other implicit operands only speak of liveness.
fn carries_value(
    instruction: &Instruction,
    effects: SideEffects,
    (index, operand): (usize, &RegOperand),
) -> bool {
    let is_own = |own: &RegOperand| (own.reg, own.is_def) == (operand.reg, operand.is_def);
    let widens = |part: &RegOperand| {
        !part.implicit
            && part.is_def == operand.is_def
            && (part.reg == operand.reg || part.units().intersects(operand.units()))
    };
    !operand.implicit
        || operand.phys() == Some(PhysReg::NZCV)
        || instruction.opcode.facts().implicit.iter().any(is_own)
        || effects.is_variadic
            && !((operand.is_def || instruction.is_assembly()) && instruction.regs().any(widens))
            && !instruction.restates_def(index)
}

/// The uses or the defs that carry values. One whose register matters is marked implicit.
fn operands(
    instruction: &Instruction,
    effects: SideEffects,
    is_def: bool,
) -> SmallVec<[RegOperand; 4]> {
    let all = instruction.indexed_regs().filter(|(_, operand)| operand.is_def == is_def);
    let wanted = all.filter(|own| carries_value(instruction, effects, *own));
    let mark = |(index, operand): (usize, &RegOperand)| RegOperand {
        implicit: operand.implicit || instruction.is_fixed_register(index),
        ..*operand
    };
    wanted.map(mark).collect()
}

impl Program<'_> {
    /// The address of the stack object that `instruction` names, if it names one.
    pub(super) fn stack_object<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) -> Option<Input<M::Word>> {
        let object = instruction.operands.iter().find(|operand| operand.is_stack_object())?;
        if let Some(word) = object.stack_object().and_then(|id| self.placed_object(machine, id)) {
            return Some(Input { word, bits: 64 });
        }
        let bases = self.frame_bases(machine);
        let is_scalable = |id: &_| self.changes_mode && self.prepared.scalable_objects.contains(id);
        if let Some(id) = object.stack_object().filter(is_scalable) {
            machine.pin(Pin::InMode(ModeUse::Address(id)), &machine.zero());
        }
        let mut address = unknown(Port::StackObject, 64, identity(object));
        let size = object.stack_object().and_then(|id| self.prepared.locals.get(&id));
        address.immediates[2] = size.map_or(0, |size| *size as i64);
        Some(Input { word: machine.compute(&address, &bases, UndefAliases::NONE), bits: 64 })
    }

    /// The registers that the address of a stack object depends on.
    pub(super) fn frame_bases<M: Machine>(&self, machine: &M) -> SmallVec<[Input<M::Word>; 2]> {
        let base = |unit: Unit| Input { word: machine.slot(unit.into()).value, bits: 64 };
        self.abi.frame_registers.iter().map(base).collect()
    }

    fn aliases(&self, uses: &[RegOperand]) -> UndefAliases {
        let undef = |operand: &RegOperand| {
            (operand.undef && !self.ignores_aliases).then_some((operand.reg, operand.sub))
        };
        UndefAliases::among(
            &uses.iter().map(undef).take(UndefAliases::MOST).collect::<SmallVec<[_; 8]>>(),
        )
    }

    /// Directives and labels speak of the stack pointer as it is where they stand.
    pub(super) fn mark<M: Machine>(&self, machine: &mut M, at: Location, marker: EffectKind) {
        self.observe(machine, marker, at, [(Place::Unit(Unit::SP), Unit::SP.into(), 64)]);
    }

    pub(super) fn step_opaque<M: Machine>(
        &self,
        machine: &mut M,
        at: Location,
        effects: SideEffects,
    ) {
        let instruction = &self.function[at];
        let [uses, defs] = [false, true].map(|is_def| operands(instruction, effects, is_def));
        if effects.is_marker && instruction.regs().next().is_none() {
            let identity = self.identify(instruction.name(), instruction, &[]);
            let is_lifetime = instruction.name().starts_with("LIFETIME");
            return self.mark(machine, at, EffectKind::Marker { identity, is_lifetime });
        }
        let recipe = Recipe::of(self.function, instruction);
        let name = recipe.as_ref().map_or(real_name(instruction), |recipe| &recipe.name);
        // The form that also sets the flags is the same instruction.
        let own_defs: SmallVec<[_; 4]> =
            defs.iter().copied().filter(|def| recipe.is_none() || !def.implicit).collect();
        let mut inputs = Vec::new();
        for operand in &uses {
            for piece in pieces(self.function, operand) {
                inputs.push(self.read_piece(machine, instruction, operand, piece));
            }
        }
        let exact = self.exact_results(machine, at, (name, effects), &inputs);
        let mut values = match exact {
            _ if effects.is_observed() => {
                self.perform_opaque(machine, at, (name, effects), [&uses, &own_defs])
            }
            Some(exact) => exact,
            None => self.calculate_opaque(
                machine,
                at,
                (name, effects),
                [&uses, &own_defs],
                inputs.clone(),
            ),
        };
        if let Some(recipe) = &recipe {
            values = recipe.refine(machine, &inputs, &defs, &values);
        }
        self.discard_for_undef_defs(machine, instruction);
        if instruction.changes_streaming_mode() {
            self.scalable_cells().into_iter().for_each(|cell| machine.clear(cell));
        } else if instruction.leaves_funclet() {
            self.lose_all(machine);
        }
        if let Some(mask) = instruction.mask() {
            self.apply_mask(machine, mask);
            return self.write_call_results(machine, instruction);
        }
        self.apply_implicit_defs(machine, instruction);
        // What assembly leaves above its result is anyone's guess.
        let zeroes_rest = !instruction.is_assembly()
            && !FENCES.iter().any(|fence| instruction.name().starts_with(fence));
        let written = defs.iter().flat_map(|def| {
            pieces(self.function, def).map(|piece| (piece, self.function.shape(def)))
        });
        for ((piece, shape), value) in written.zip(values) {
            if zeroes_rest && shape.is_narrow() && instruction.opcode == Opcode::UNKNOWN {
                // It may zero the rest or not. Either way, a copy keeps what anyone may rely on.
                let rest = machine.splice(&machine.undefined(), shape.bits, &value);
                self.write_foreign(machine, piece.cell, value.clone(), 128);
                machine.set_slot(piece.cell, Slot { value, rest });
            } else if zeroes_rest && !shape.is_scalable() {
                self.write_result(machine, piece.cell, shape, value);
            } else {
                self.write_foreign(machine, piece.cell, value, piece.bits);
            }
        }
    }

    /// What is the same in every instruction that does what this one does.
    pub(super) fn identify(
        &self,
        name: &str,
        instruction: &Instruction,
        registers: &[&RegOperand],
    ) -> Identity {
        let is_constant = |operand: &&Operand| match operand {
            _ if operand.assembly_words().is_some() => true,
            // Metadata says where assembly came from, and llc numbers it afresh.
            Operand::Text(text) => operand.is_symbolic() && !text.starts_with('!'),
            Operand::Reg(_) | Operand::Block(_) => false,
            _ => true,
        };
        let constants = instruction.operands.iter().enumerate().filter(|(_, o)| is_constant(o));
        // The comment on a number of inline assembly may come and go.
        let bare =
            |operand: &Operand| operand.assembly_number().map_or(operand.clone(), Operand::Imm);
        let constants = constants.map(|(at, o)| (at.min(instruction.explicit().len()), bare(o)));
        let system = instruction.operands.iter().filter_map(Operand::system_register);
        let kind = |operand: &&RegOperand| {
            (self.function.shape(operand), operand.phys().filter(|_| operand.implicit))
        };
        let kinds: Vec<_> = registers.iter().map(kind).collect();
        identity((
            name,
            constants.collect::<Vec<_>>(),
            system.collect::<Vec<_>>(),
            kinds,
            meaningful_zeros(instruction),
        ))
    }

    fn perform_opaque<M: Machine>(
        &self,
        machine: &mut M,
        at: Location,
        (name, effects): (&str, SideEffects),
        [uses, defs]: [&[RegOperand]; 2],
    ) -> Vec<M::Word> {
        let instruction = &self.function[at];
        let has_object = instruction.operands.iter().any(Operand::is_stack_object);
        let unnamed = self.abi.reserved.iter().filter(|unit| {
            *unit == Unit::SP
                || *unit != Unit::ZERO && effects.is_variadic
                || has_object && self.abi.frame_registers.contains(*unit)
        });
        let may_throw = effects.calls && instruction.unnamed_defs().contains(Unit::LR);
        let is_restored = |reg: &&PhysReg| {
            instruction.leaves_funclet() || may_throw && self.abi.pristine.contains(reg.unit(0))
        };
        let restored = self.abi.restored.iter().filter(is_restored).copied();
        // Once it has an epilogue, a handler returns the address to go on from.
        let resumes = instruction.name() == "CATCHRET" && !self.abi.restored.is_empty();
        let resumed_at = resumes.then(|| Unit::new(Bank::General, 0).whole());
        let unnamed = unnamed.map(Unit::whole).chain(restored).chain(resumed_at);
        let unnamed = unnamed.map(|reg| RegOperand::read(reg).implicitly());
        let narrowed = |operand: &RegOperand| {
            let part = operand.phys().zip(instruction.vouched_bits(operand));
            part.map_or(*operand, |(wide, bits)| RegOperand {
                reg: wide.unit(0).register(bits).into(),
                undef: false,
                ..*operand
            })
        };
        let read: SmallVec<[_; 8]> = uses.iter().map(narrowed).chain(unnamed).collect();
        let observed = places(self.function, read.iter()).into_iter();
        // A call's arguments and results may come and go, as an exact call's may. What it changes
        // beyond its mask may not.
        let spoils = |def: &RegOperand| {
            let masked = instruction.mask().map_or(UnitSet::EMPTY, RegMask::destroyed);
            def.is_def && !(masked | UnitSet::of(Unit::SP)).contains_all(def.units())
        };
        let is_fixed =
            |operand: &&RegOperand| !(effects.calls && operand.implicit) || spoils(operand);
        let fixed: Vec<_> = uses.iter().chain(defs).filter(is_fixed).collect();
        let kind = EffectKind::Opaque {
            identity: self.identify(name, instruction, &fixed),
            is_assembly: instruction.is_assembly(),
            changes_mode: instruction.changes_streaming_mode(),
            promises: self.promises(at),
            ordering: self.ordering(at),
            assumptions: instruction.flags.assumptions(),
            aliases: if effects.calls && !instruction.is_assembly() {
                UndefAliases::NONE
            } else {
                self.aliases(uses)
            },
        };
        self.observe(
            machine,
            kind,
            at,
            observed.filter_map(|(p, cell, bits)| Some((p, cell?, bits))),
        );
        let written =
            defs.iter().flat_map(|def| pieces(self.function, def).map(|p| (p, def.implicit)));
        let place = |(number, (piece, is_fixed)): (u16, (Piece, bool))| {
            piece.cell.unit().filter(|_| is_fixed).map_or(Place::Operand(number), Place::Unit)
        };
        (0..).zip(written).map(|result| machine.call_result(place(result))).collect()
    }

    fn calculate_opaque<M: Machine>(
        &self,
        machine: &mut M,
        at: Location,
        (name, effects): (&str, SideEffects),
        [uses, defs]: [&[RegOperand]; 2],
        mut inputs: Vec<Input<M::Word>>,
    ) -> Vec<M::Word> {
        let instruction = &self.function[at];
        inputs.extend(self.stack_object(machine, instruction));
        let aliases = self.aliases(uses);
        let mut system = instruction.operands.iter().filter_map(Operand::system_register);
        let reads_system =
            system.any(|(name, _)| name != "$vg" && (name != "$fpcr" || self.may_round_otherwise));
        // Old versions don't say which instructions read the vector length. One that names a symbol doesn't.
        let is_symbol = |own: &Operand| own.is_symbolic() && !own.is_stack_object();
        let reads_mode = self.changes_mode && !instruction.operands.iter().any(is_symbol);
        for (state, is_read) in [
            (State::System, reads_system),
            (State::Memory, effects.loads && !self.is_constant_load(at)),
            (State::Mode, reads_mode),
        ] {
            inputs.extend(is_read.then(|| Input { word: machine.state(state), bits: 128 }));
        }

        let identity =
            self.identify(name, instruction, &uses.iter().chain(defs).collect::<Vec<_>>());
        let commutes = effects.commutes && self.can_exchange_first_two(uses);
        let mut compute = |output: u8, bits: u8| {
            let computation = unknown(Port::Opaque { output, commutes }, bits, identity);
            let promises = instruction.flags.assumptions();
            machine.compute(&Computation { promises, ..computation }, &inputs, aliases)
        };
        let written = defs.iter().flat_map(|def| pieces(self.function, def));
        let values = (0..).zip(written).map(|(n, piece)| compute(n, piece.bits)).collect();
        if effects.loads || effects.may_raise {
            let whole = compute(u8::MAX, 64);
            effects.loads.then(|| machine.touch(&whole));
            effects.may_raise.then(|| machine.pin(Pin::Raises, &whole));
        }
        values
    }

    /// Whether a branch with no exact meaning is taken.
    pub(super) fn opaque_condition<M: Machine>(
        &self,
        machine: &mut M,
        branch: &Instruction,
        inputs: &[Input<M::Word>],
    ) -> M::Word {
        let identity = self.identify(branch.name(), branch, &branch.regs().collect::<Vec<_>>());
        machine.compute(
            &unknown(Port::Opaque { output: 0, commutes: false }, 1, identity),
            inputs,
            UndefAliases::NONE,
        )
    }

    fn can_exchange_first_two(&self, uses: &[RegOperand]) -> bool {
        let [first, second, ..] = uses else { return false };
        let shape = self.function.shape(first);
        !second.implicit
            && shape == self.function.shape(second)
            && shape.count == 1
            && !shape.is_scalable()
    }
}
