//! Fills a planned control-flow graph with instructions, offering only legal choices.

mod access;
mod assembly;
mod boundary;
mod calls;
mod chains;
mod choose;
mod conditions;
mod control;
mod copies;
mod facts;
mod folds;
mod forks;
mod frame;
mod idioms;
mod lanes;
mod lives;
mod loops;
mod machine;
mod markers;
mod neighbours;
mod pseudos;
mod repeats;
mod resume;
mod scalable;
mod sums;
mod tails;
mod ties;
mod trips;
mod views;

use arbitrary::Unstructured;
use copyproof_mir::{
    Abi, Attribute, Bank, BlockId, Form, Function, Instruction, Opcode, Operand, RegOperand, Shape,
    Unit, UnitSet,
};

use crate::dice::Dice;
use crate::mix::{Mix, Step};
use crate::plan::PlannedBlock;
use crate::pool::{Pool, Storage};
use crate::state::State;
use crate::{Aim, Config};
pub(crate) use resume::{Task, resume};

pub(crate) struct Builder<'a> {
    config: &'a Config,
    mix: &'a Mix,
    reserved: UnitSet,
    function: Function,
    block: BlockId,
    pool: Pool,
    /// What holds after the last instruction so far.
    state: State,
    /// The choices of the step at hand.
    dice: Dice,
    /// The places in the pool that were written, oldest first.
    written: Vec<Storage>,
    /// The destination and source of each copy within the pool, oldest first.
    copied: Vec<(Storage, Storage)>,
    /// The loop counters, which lie outside the pool.
    fuel: Vec<Storage>,
    /// A variable outside the pool, for values from the other bank.
    parking: Option<Storage>,
    /// What the next source of this shape is to be.
    favourite: Option<Storage>,
    /// The instructions that could be made again, oldest first.
    computed: Vec<Instruction>,
    /// The latest place that a branch has compared with a constant, and that constant.
    compared: Option<(Storage, i64)>,
    /// Which of the strict orderings that branch tests for. Opposites differ in the lowest bit.
    ordering: usize,
    /// Sums that are meant for addresses.
    addresses: Vec<Storage>,
    /// The results of each `asm goto` that its target has yet to take.
    arriving: Vec<(BlockId, Storage)>,
    /// SVE's predicates, which lie outside the pool.
    predicates: Vec<Storage>,
    /// A bit for each stack object whose latest marker has started its life.
    live_objects: u8,
}

impl<'a> Builder<'a> {
    pub(crate) fn build(
        name: &str,
        config: &'a Config,
        mix: &'a Mix,
        blocks: &[PlannedBlock],
        u: &mut Unstructured,
    ) -> Function {
        let (mut function, mut dice) = (Function::new(name), Dice::take(u));
        if mix.is_allocated_later {
            // Without PHIs, loops count their trips in the frame pointer.
            let is_needed = config.form == Form::NoPhis || dice.chance(30);
            let value =
                if is_needed { "\n  isFrameAddressTaken: true" } else { "\n  maxCallFrameSize: 0" };
            function.attributes.push(Attribute { key: "frameInfo".into(), value: value.into() });
        }
        let mut builder = Self::new(function, config, mix, dice);
        for planned in blocks {
            let id = builder.function.add_block();
            builder.function.blocks[id].instructions.reserve(usize::from(planned.steps) * 2 + 4);
        }
        builder.enter();
        builder.fill_blocks(blocks, u);
        builder.function
    }

    fn new(function: Function, config: &'a Config, mix: &'a Mix, dice: Dice) -> Self {
        let mut state = State::default();
        // A prologue takes every register but those of the arguments to be free.
        let has_value = |unit: &Unit| {
            *unit != Unit::NZCV && (!mix.awaits_frame || unit.number() < 8 || *unit == Unit::ZERO)
        };
        for unit in Unit::all().filter(has_value) {
            let is_scalable = mix.is_scalable() && unit.bank() == Bank::Vector;
            state.of_mut(unit.into()).bits =
                Some(if is_scalable { Shape::Z.bits } else { unit.bank().bits() });
        }
        Self {
            config,
            mix,
            reserved: Abi::of(&function, &config.abi).reserved,
            function,
            block: Function::ENTRY,
            pool: Pool::default(),
            state,
            dice,
            written: Vec::with_capacity(64),
            copied: Vec::with_capacity(32),
            fuel: Vec::new(),
            parking: None,
            favourite: None,
            computed: Vec::new(),
            compared: None,
            ordering: 0,
            addresses: Vec::new(),
            arriving: Vec::new(),
            predicates: Vec::new(),
            live_objects: 0,
        }
    }

    /// Draws the registers, and gives them their first values.
    fn enter(&mut self) {
        if self.config.has_virtuals() {
            self.declare_variables();
            if self.mix.uses(Step::Park) {
                self.reserve_parking();
            }
            return;
        }
        let roomy = self.mix.uses(Step::SpillChain) || self.mix.uses(Step::Relay);
        let least = match self.mix.aim {
            // What a loop computes can only leave it if nothing else there writes that register.
            Aim::Hoisting => 8,
            Aim::Sinking | Aim::Repeats | Aim::Accesses | Aim::Tables => 5,
            _ if roomy => 5,
            _ => 3,
        };
        let widest = self.mix.shapes.iter().map(|shape| shape.count).max();
        let excluded = self.reserved | self.counter_units().collect();
        self.pool = Pool::physical(least, widest.unwrap_or(1), excluded, &mut self.dice);
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Copy => self.fresh_copy(),
            Step::Echo => self.echo_copy(),
            Step::ReservedCopy => self.reserved_copy(),
            Step::Machine(family) => self.machine_step(family),
            Step::Reread => self.reread(),
            Step::Overwrite => self.overwrite(),
            Step::Extend => self.extend(),
            Step::Call => self.call(),
            Step::SpillChain => self.spill_chain(),
            Step::Relay => self.relay(),
            Step::ImplicitDef => self.implicit_def(),
            Step::Kill => self.kill(),
            Step::Debug => self.debug_value(),
            Step::Assemble => self.assemble(),
            Step::Permute => self.permute(),
            Step::Rotate => self.rotate(),
            Step::Widen => self.widen_result(),
            Step::PhysicalDetour => self.physical_detour(),
            Step::RoundTrip => self.round_trip(),
            Step::Park => self.park(),
            Step::SaveReserved => self.save_reserved(),
            Step::LoweredTie => self.lowered_tie(),
            Step::Test => self.test_and_select(),
            Step::Repeat => self.repeat(),
            Step::Frame => self.use_frame(),
            Step::Invariant => self.invariant_load(),
            Step::Address => self.address(),
            Step::Assembly => self.assembly(None),
            Step::EarlyClobber => self.early_clobber(),
            Step::Clobber => self.clobber(),
            Step::Refill => self.refill(),
            Step::Idle => self.idle(),
            Step::Idiom => self.idiom(),
            Step::Restate => self.restate(),
            Step::Predicate => self.predicate(),
            Step::Neighbours => self.neighbours(),
            Step::Sums => self.chain_of_sums(),
            Step::Pseudo => self.pseudo(),
        }
    }

    /// A short step, to get in the way of a longer one.
    fn stray(&mut self) {
        match self.mix.step(&mut self.dice) {
            step if step.has_strays() => self.fresh_copy(),
            step => self.step(step),
        }
    }

    fn emit(&mut self, instruction: Instruction) {
        self.state.advance(&self.function, &instruction, self.mix.reads_zeroed_bits);
        self.function.blocks[self.block].instructions.push(instruction);
    }

    fn emit_named(&mut self, name: &str, explicit: impl Into<Vec<Operand>>) {
        self.emit(Instruction::complete(Opcode::named(name), explicit.into()));
    }

    fn emit_copy(&mut self, destination: Storage, source: RegOperand) {
        let def = self.def(destination);
        self.emit(Instruction::copy(def, source));
    }

    fn shape(&mut self) -> Shape {
        self.dice.pick(self.mix.shapes)
    }

    /// A shape of the mix for one register of a fixed size.
    fn plain_shape(&mut self) -> Shape {
        Some(self.shape().times(1)).filter(|shape| !shape.is_scalable()).unwrap_or(Shape::Q)
    }

    fn general_shape(&mut self) -> Shape {
        self.dice.pick(&[Shape::X, Shape::W])
    }
}

/// The letter that stands for a single register's shape in opcode names.
fn letter(shape: Shape) -> char {
    match (shape.bank, shape.bits) {
        (Bank::General, 32) => 'W',
        (Bank::General, _) => 'X',
        (_, bits) => ['B', 'H', 'S', 'D', 'Q'][(bits / 8).ilog2() as usize],
    }
}
