//! A function, with all that is worked out about it before it runs.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use copyproof_mir::analysis::SpillSlots;
use copyproof_mir::bridge::{Bridge, LocalBlock, Placement};
use copyproof_mir::opcode::IntegerOp;
use copyproof_mir::{
    Abi, AccessPromises, BlockId, Cell, Function, Instruction, Location, Operand, Operation, Reg,
    StackRef,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slots::SlotCells;
use super::widening::widened_cells;
use crate::transfer::Transfers;

/// A PHI with more inputs is not searched for each edge.
const MANY_INPUTS: usize = 16;

/// What a [`Program`] refers to.
pub(crate) struct Prepared<'f> {
    /// As the user knows it.
    pub(crate) given: &'f Function,
    /// The same, with a COPY for each move that is one, and with names for stack objects and blocks
    /// that mean the same on both sides.
    function: Cow<'f, Function>,
    pub(crate) slots: SlotCells,
    /// The frame, if the result of its pair has laid that out. The same for the block of local objects.
    pub(crate) placement: Option<&'f Placement>,
    pub(crate) local_block: Option<&'f LocalBlock>,
    /// The original's name for each of its stack objects, unless all have the same.
    partners: Option<FxHashMap<StackRef, StackRef>>,
    /// The promises and the ordering of each instruction with memory operands. Those are text, and slow to read.
    accesses: FxHashMap<Location, (AccessPromises, Option<Arc<str>>)>,
    /// The promises of each of their memory operands by itself.
    pub(super) parts: OnceLock<FxHashMap<Location, Vec<AccessPromises>>>,
    /// The size of each object that is gone once the function returns, by its name in `function`.
    pub(super) locals: FxHashMap<StackRef, u64>,
    /// The objects whose places depend on the vector length, by the same names.
    pub(super) scalable_objects: FxHashSet<StackRef>,
    /// The size of each object, by its name in `given`.
    sizes: FxHashMap<StackRef, u64>,
    /// Which input of a wide PHI belongs to an edge.
    phi_inputs: FxHashMap<[BlockId; 2], usize>,
    constant_loads: FxHashSet<Location>,
    /// Each narrow virtual vector register whose upper bits a copy may expose, with its width.
    pub(crate) widened: Vec<(Cell, u8)>,
    /// How many `undef` operands are read in part after all.
    widened_moves: usize,
    selects: usize,
    is_scalable: bool,
    changes_mode: bool,
    may_round_otherwise: bool,
}

/// What undefined bits happen to be.
#[derive(Clone, Copy)]
pub(crate) enum Garbage {
    Zeros,
    Ones,
    /// With this seed.
    Random(u64),
}

/// A function, and how to read it.
#[derive(Clone, Copy)]
pub(crate) struct Program<'f> {
    pub(crate) function: &'f Function,
    pub(crate) abi: &'f Abi,
    pub(crate) prepared: &'f Prepared<'f>,
    /// Whether it is a pass's output.
    pub(crate) is_result: bool,
    /// Read a W move that lacks an `implicit-def` of the X register as a COPY, as LLVM does.
    pub(crate) moves_are_copies: bool,
    /// Let a call without a register mask destroy all that the standard convention allows.
    pub(crate) calls_clobber: bool,
    /// Let a call destroy the zeros above a narrow virtual register, as it does if that is put in `$d8`.
    pub(crate) calls_spoil_zeros: bool,
    /// Let a narrow COPY out of a virtual register promise no zeros above it. A spill may lose them.
    pub(crate) exports_no_zeros: bool,
    /// Whether the result of its pair has spill slots that it lacks.
    pub(crate) is_spilled_later: bool,
    /// Whether that result has more moves that are wider than their values, as one for a load may be.
    pub(crate) is_widened_later: bool,
    /// Whether that result has more selects.
    pub(crate) is_selected_later: bool,
    /// Whether that result has other blocks or live-ins, for the same registers.
    pub(crate) is_relisted_later: bool,
    /// Read physical registers as the hardware does, which heeds no live-in list and no flag.
    pub(crate) keeps_physical: bool,
    /// Let two `undef` reads of one register in one instruction differ.
    pub(crate) ignores_aliases: bool,
    /// Have the interpreter call undefined what it would otherwise make up for an opaque instruction.
    pub(crate) is_blind: bool,
    /// Have the interpreter compute with these bits, ever changing, in the place of undefined ones.
    pub(crate) garbage: Option<Garbage>,
    /// Whether the rounding mode may be another than the default at some point of either side.
    pub(crate) may_round_otherwise: bool,
    /// Whether it names an SVE register, or must preserve one.
    pub(crate) is_scalable: bool,
    /// Whether either side of its pair enters or leaves streaming mode.
    pub(crate) changes_mode: bool,
}

impl<'f> Prepared<'f> {
    pub(crate) fn alone(function: &'f Function) -> Self {
        let is_big_endian = function.declaration.is_big_endian();
        Self::new([function; 2], SpillSlots::of(function), None, is_big_endian)
    }

    /// The original and the result.
    pub(crate) fn pair(bridge: &'f Bridge, abi: &Abi) -> [Self; 2] {
        let ([before, after], placement) = (bridge.sides(), bridge.placement.as_ref());
        let mut old = SpillSlots::of(before);
        let mut new = placement.map_or_else(|| SpillSlots::of(after), |own| own.private.clone());
        // A placed slot's spills are matched one for one, so it is private on both sides or neither.
        let is_alike = after.has_stack_objects_of(before);
        old.retain_placed(|object| is_alike && new.contains(object));
        new.retain_placed(|object| is_alike && old.contains(object));
        let is_big_endian = abi.processor.is_big_endian
            || [before, after].iter().any(|side| side.declaration.is_big_endian());
        let partners = match placement {
            Some(placement) => Some(placement.partners.clone()),
            None => (!is_alike).then(|| after.stack_partners(before)),
        };
        [(before, old, None), (after, new, partners)].map(|(side, slots, partners)| Self {
            placement,
            local_block: bridge.local_block.as_ref(),
            ..Self::new([before, side], slots, partners, is_big_endian)
        })
    }

    pub(super) fn partner(&self, id: StackRef) -> StackRef {
        partner(self.partners.as_ref(), id)
    }

    fn new(
        [original, given]: [&'f Function; 2],
        slots: SpillSlots,
        partners: Option<FxHashMap<StackRef, StackRef>>,
        is_big_endian: bool,
    ) -> Self {
        let mut function = given.with_stack_names_of(original);
        if let Cow::Owned(raised) = function.with_plainest_opcodes() {
            function = Cow::Owned(raised);
        }
        if given.instructions().any(takes_block_address) {
            name_blocks(function.to_mut());
        }
        let (mut locals, mut sizes) = (FxHashMap::default(), FxHashMap::default());
        let mut scalable_objects = FxHashSet::default();
        if given.uses_stack_objects() {
            sizes.extend(given.frame().objects.iter().map(|object| (object.id, object.size)));
            let objects = original.frame().objects;
            scalable_objects
                .extend(objects.iter().filter(|own| own.is_scalable()).map(|own| own.id));
            let objects = objects.into_iter().filter(|own| !own.id.is_fixed);
            locals.extend(objects.map(|object| (object.id, object.size)));
        }
        let mut phi_inputs = FxHashMap::default();
        for (to, block) in given.blocks.iter_enumerated() {
            for phi in
                block.phis().iter().take(1).filter(|own| own.operands.len() > 2 * MANY_INPUTS)
            {
                phi_inputs.extend((0..).zip(phi.incoming()).map(|(n, (_, from))| ([from, to], n)));
            }
        }
        let partner = |id| partner(partners.as_ref(), id);
        let described = function.located().filter(|(_, own)| own.may_have_memory_operands());
        let accesses = described
            .map(|(at, own)| (at, (own.access_promises(partner), own.ordering())))
            .collect();
        Self {
            parts: OnceLock::new(),
            slots: SlotCells::new(given, slots, is_big_endian),
            placement: None,
            local_block: None,
            partners,
            constant_loads: given.constant_loads(),
            accesses,
            locals,
            scalable_objects,
            widened: widened_cells(&function),
            widened_moves: given
                .instructions()
                .flat_map(|own| {
                    own.regs()
                        .filter(|operand| operand.undef)
                        .filter_map(|operand| own.vouched_bits(operand))
                })
                .count(),
            selects: given.instructions().filter(|own| is_select(own)).count(),
            sizes,
            phi_inputs,
            is_scalable: given.uses_scalable_registers(),
            changes_mode: given.instructions().any(Instruction::changes_streaming_mode),
            may_round_otherwise: given.may_change_rounding(),
            given,
            function,
        }
    }
}

fn partner(partners: Option<&FxHashMap<StackRef, StackRef>>, id: StackRef) -> StackRef {
    partners.and_then(|all| all.get(&id)).copied().unwrap_or(id)
}

fn is_select(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Integer(IntegerOp::Select { .. }))
        || instruction.name().starts_with("FCSEL")
}

/// As ADRP does for the block that a funclet returns to.
fn takes_block_address(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Integer(_) | Operation::Unknown)
        && instruction.operands.iter().any(|operand| operand.block().is_some())
        && !instruction.is_assembly()
}

/// Turns each block whose address is taken into a symbol: its label, and its rank among its like.
fn name_blocks(function: &mut Function) {
    let mut counts = FxHashMap::<_, usize>::default();
    let mut name = |label: &Option<_>| {
        let count = counts.entry(label.clone()).or_default();
        *count += 1;
        Operand::Symbol(format!("{label:?} {count}").into())
    };
    let names: Vec<_> = function.blocks.iter().map(|block| name(&block.label)).collect();
    // An indirect jump without a list leads to the blocks that are named beside it.
    for id in function.blocks.indices() {
        let successors = function.successors(id).into_iter().map(|to| (to, None));
        function.blocks[id].listed_successors.get_or_insert_with(|| successors.collect());
    }
    for instruction in function.instructions_mut().filter(|own| takes_block_address(own)) {
        for operand in &mut instruction.operands {
            *operand = operand.block().map_or(&*operand, |id| &names[id.index()]).clone();
        }
    }
}

impl<'f> Program<'f> {
    /// By the rules, with no leniency.
    pub(crate) fn new(prepared: &'f Prepared, abi: &'f Abi) -> Self {
        Self {
            function: &prepared.function,
            abi,
            prepared,
            is_result: false,
            moves_are_copies: false,
            calls_clobber: false,
            calls_spoil_zeros: false,
            exports_no_zeros: false,
            is_spilled_later: false,
            is_widened_later: false,
            is_selected_later: false,
            is_relisted_later: false,
            keeps_physical: false,
            ignores_aliases: false,
            is_blind: false,
            garbage: None,
            may_round_otherwise: prepared.may_round_otherwise,
            is_scalable: prepared.is_scalable
                || abi.restored.iter().any(|reg| reg.shape().is_scalable()),
            changes_mode: prepared.changes_mode,
        }
    }

    /// The original and the result.
    pub(crate) fn pair(prepared: &'f [Prepared; 2], abi: &'f Abi) -> [Self; 2] {
        let changes_mode = prepared.iter().any(|side| side.changes_mode);
        let may_round_otherwise = prepared.iter().any(|side| side.may_round_otherwise);
        let [old, new] =
            prepared.each_ref().map(|side| side.given.blocks.iter().map(|own| &own.live_ins));
        let has_other_live_ins = prepared[0].given.virtuals.is_empty()
            && (old.ne(new) || !prepared[0].given.has_shape_of(prepared[1].given));
        let is_load =
            |own: &&Instruction| matches!(own.operation(), Operation::Memory(op) if !op.store);
        let [old, new] =
            prepared.each_ref().map(|side| side.given.instructions().filter(is_load).count());
        let has_fewer_loads = new < old && prepared[0].given.virtuals.is_empty();
        [0, 1].map(|side| Self {
            changes_mode,
            may_round_otherwise,
            is_result: side == 1,
            is_widened_later: side == 0
                && (prepared[1].widened_moves > prepared[0].widened_moves || has_fewer_loads),
            is_selected_later: side == 0 && prepared[1].selects > prepared[0].selects,
            is_relisted_later: side == 0 && has_other_live_ins,
            is_spilled_later: side == 0
                && prepared[1].slots.len() > prepared[0].slots.len()
                && prepared[0].placement.is_none(),
            ..Self::new(
                &prepared[side],
                prepared[side].placement.map_or(abi, |own| &own.abis[side]),
            )
        })
    }

    /// The number of steps that a path without a loop takes at most.
    pub(crate) fn length(&self) -> usize {
        self.function.instruction_count() + self.function.blocks.len()
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.prepared.slots.is_big_endian
    }

    pub(crate) fn is_constant_load(&self, at: Location) -> bool {
        self.prepared.constant_loads.contains(&at)
    }

    /// Whether the load at `at` can't fault, whatever path leads to it.
    pub(crate) fn is_safe_to_speculate(&self, at: Location) -> bool {
        let is_within = |(object, end): (StackRef, u64)| {
            self.prepared.sizes.get(&object).is_some_and(|size| end <= *size)
        };
        let load = &self.prepared.given[at];
        // A result with a laid-out frame no longer names its objects.
        load.loaded_object().is_some_and(is_within) && self.prepared.placement.is_none()
            || load.loads_named_constant()
    }

    /// What the memory operands at `at` tell later passes.
    pub(crate) fn promises(&self, at: Location) -> AccessPromises {
        self.prepared.accesses.get(&at).map(|own| own.0).unwrap_or_default()
    }

    /// The words that make them volatile or atomic.
    pub(crate) fn ordering(&self, at: Location) -> Option<Arc<str>> {
        self.prepared.accesses.get(&at)?.1.clone()
    }

    /// The operand that `phi`, of block `to`, reads on the edge from block `from`.
    pub(crate) fn phi_input(&self, phi: &Instruction, from: BlockId, to: BlockId) -> usize {
        let likely = self.prepared.phi_inputs.get(&[from, to]).copied().into_iter();
        let mut places = likely.chain(0..phi.operands.len() / 2).map(|input| 1 + 2 * input);
        let is_ours = |place: &usize| phi.operands.get(place + 1) == Some(&Operand::Block(from));
        places.find(is_ours).expect("the verifier checks PHIs")
    }

    /// What the PHIs of block `to` move on the edge from block `from`.
    pub(crate) fn transfers_on_edge(&self, from: BlockId, to: BlockId) -> Transfers {
        let of_phi = |phi: &Instruction| {
            Transfers::copy(self.function, phi.reg(0), phi.reg(self.phi_input(phi, from, to))).0
        };
        Transfers(self.function.blocks[to].phis().iter().flat_map(of_phi).collect())
    }

    /// The cells, other than hardware registers, that lose their values when vectors change length.
    pub(crate) fn scalable_cells(&self) -> Vec<Cell> {
        let classed = self.function.virtuals.iter_enumerated();
        let scalable =
            classed.filter(|(_, info)| info.class.is_some_and(|own| own.shape.is_scalable()));
        let lows = scalable
            .flat_map(|(reg, _)| self.function.whole_lanes(Reg::Virt(reg)).cells().to_vec());
        let cells = lows.flat_map(|cell| [cell].into_iter().chain(self.upper(cell)));
        cells.chain(self.prepared.slots.scalable_cells()).collect()
    }
}
