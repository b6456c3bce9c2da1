//! Which write each read of a virtual register sees, lane by lane, in code without PHIs.
//!
//! A lane is one [`Cell`]. It has a version for each write, and one for each block that it may
//! enter holding something. That is SSA form with a PHI at every label, which keeps each version
//! inside one block.

use std::ops::Range;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Cell, Function, Instruction, Operation, RegOperand};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{CopyLike, Phase, Slot, Slots, Step};

/// The versions of all virtual registers whose classes are in the model.
pub(crate) struct Versions {
    pub(crate) all: IndexVec<VersionId, Version>,
    reads: Vec<Read>,
    writes: Vec<VersionId>,
    /// Each step's share of `reads` and of `writes`.
    shares: IndexVec<Step, [Range<usize>; 2]>,
}

index_vec::define_index_type! {
    pub(crate) struct VersionId = u32;
}

pub(crate) struct Version {
    pub(crate) cell: Cell,
    pub(crate) start: Slot,
    /// How many low bits it was given. Those above are zero or undefined, as a narrow copy of it
    /// would leave them.
    pub(crate) bits: u8,
    pub(crate) source: Source,
    /// Whether it holds a value on at least one path.
    pub(crate) is_defined: bool,
}

pub(crate) enum Source {
    /// What the lane holds at the end of each predecessor.
    Entry(SmallVec<[VersionId; 2]>),
    Copy {
        from: VersionId,
        within_bank: bool,
    },
    Computed,
    Nothing,
}

#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) operand: usize,
    pub(crate) version: VersionId,
}

struct Builder<'a> {
    function: &'a Function,
    slots: &'a Slots,
    versions: Versions,
    /// Each lane's version at the end of a block, or at the point that the walk has reached.
    latest: IndexVec<BlockId, FxHashMap<Cell, VersionId>>,
    /// Versions at labels whose inputs have not been looked up yet.
    open: Vec<VersionId>,
}

impl Versions {
    pub(crate) fn of(function: &Function, cfg: &Cfg, slots: &Slots) -> Self {
        let size = slots.step_count();
        let versions = Self {
            all: IndexVec::with_capacity(size * 2),
            reads: Vec::with_capacity(size * 2),
            writes: Vec::with_capacity(size),
            shares: index_vec![[0..0, 0..0]; size],
        };
        let latest = index_vec![FxHashMap::default(); function.blocks.len()];
        let mut builder = Builder { function, slots, versions, latest, open: Vec::new() };
        function.located().for_each(|(at, instruction)| builder.visit(slots.step(at), instruction));
        while let Some(id) = builder.open.pop() {
            let Version { cell, start, .. } = builder.versions.all[id];
            let predecessors = cfg.predecessors[slots.block(start.step)].iter();
            let inputs = predecessors.map(|block| builder.current(*block, cell)).collect();
            builder.versions.all[id].source = Source::Entry(inputs);
        }
        builder.versions.spread_definedness();
        builder.versions
    }

    /// In the order of the operands and their members. Debug instructions have reads too.
    pub(crate) fn reads(&self, step: Step) -> &[Read] {
        &self.reads[self.shares[step][0].clone()]
    }

    pub(crate) fn writes(&self, step: Step) -> &[VersionId] {
        &self.writes[self.shares[step][1].clone()]
    }

    /// The versions that one operand of `step` reads.
    pub(crate) fn read_by(&self, step: Step, operand: usize) -> impl Iterator<Item = VersionId> {
        let reads = self.reads(step).iter();
        reads.filter(move |read| read.operand == operand).map(|read| read.version)
    }

    fn spread_definedness(&mut self) {
        let mut heirs = index_vec![SmallVec::<[VersionId; 4]>::new(); self.all.len()];
        let mut pending = Vec::new();
        for (id, version) in self.all.iter_enumerated() {
            match &version.source {
                Source::Entry(inputs) => inputs.iter().for_each(|input| heirs[*input].push(id)),
                Source::Copy { from, .. } => heirs[*from].push(id),
                Source::Computed => pending.push(id),
                Source::Nothing => {}
            }
        }
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.all[id].is_defined, true) {
                pending.extend(&heirs[id]);
            }
        }
    }
}

/// Whether `def` leaves nothing of what its lanes held. KILL and implicit defs may leave some.
pub(crate) fn overwrites(instruction: &Instruction, def: &RegOperand) -> bool {
    !def.implicit && instruction.operation() != Operation::Kill
}

/// The cells that `operand` names, if it is a virtual register whose class is in the model.
pub(crate) fn virtual_cells(function: &Function, operand: &RegOperand) -> SmallVec<[Cell; 4]> {
    let lanes = operand.virt().and_then(|_| function.try_lanes(operand));
    lanes.map_or_else(SmallVec::new, |lanes| SmallVec::from_slice(lanes.cells()))
}

impl Builder<'_> {
    fn visit(&mut self, step: Step, instruction: &Instruction) {
        let (first_read, first_write) = (self.versions.reads.len(), self.versions.writes.len());
        self.record_reads(step, instruction);
        let discards = |def: &&RegOperand| def.undef && instruction.operation() != Operation::Kill;
        for def in instruction.defs().filter(discards) {
            for cell in virtual_cells(self.function, &RegOperand { sub: None, ..*def }) {
                self.add(cell, step.at(Phase::Write), 0, Source::Nothing);
            }
        }
        self.record_writes(step, instruction, first_read);
        self.versions.shares[step] =
            [first_read..self.versions.reads.len(), first_write..self.versions.writes.len()];
    }

    fn record_reads(&mut self, step: Step, instruction: &Instruction) {
        let function = self.function;
        for (operand, reg) in instruction.indexed_regs() {
            if !(reg.reads() || reg.is_def && !overwrites(instruction, reg)) {
                continue;
            }
            let is_replaced = |cell: &Cell| {
                let mut defs = instruction.defs().filter(|def| overwrites(instruction, def));
                reg.is_def && defs.any(|def| virtual_cells(function, def).contains(cell))
            };
            for cell in virtual_cells(function, reg).into_iter().filter(|cell| !is_replaced(cell)) {
                let version = self.current(self.slots.block(step), cell);
                self.versions.reads.push(Read { operand, version });
            }
        }
    }

    fn record_writes(&mut self, step: Step, instruction: &Instruction, first_read: usize) {
        let first_write = self.versions.writes.len();
        let copy = CopyLike::of(self.function, instruction);
        for def in instruction.defs().filter(|def| def.virt().is_some()) {
            let Some(lanes) = self.function.try_lanes(def) else { continue };
            let start = step.at(if def.early_clobber { Phase::Early } else { Phase::Write });
            for &cell in lanes.cells() {
                let Versions { all, writes, .. } = &self.versions;
                if writes[first_write..].iter().any(|id| all[*id].cell == cell) {
                    continue;
                }
                let (bits, source) = match &copy {
                    Some(copy) => (copy.to.shape.bits, self.copied(copy, cell, first_read)),
                    None if !overwrites(instruction, def) => (u8::MAX, Source::Computed),
                    None if instruction.operation() == Operation::ImplicitDef => {
                        (0, Source::Nothing)
                    }
                    None => (lanes.shape.bits, Source::Computed),
                };
                let id = self.add(cell, start, bits, source);
                self.versions.writes.push(id);
            }
        }
    }

    /// Where `copy` takes lane `cell` of its result from.
    fn copied(&self, copy: &CopyLike, cell: Cell, first_read: usize) -> Source {
        let member = copy.to.cells().iter().position(|to| *to == cell);
        let Some(member) = member.filter(|_| !copy.source.undef) else { return Source::Nothing };
        let mut read = self.versions.reads[first_read..].iter().map(|read| read.version);
        let from = read.find(|id| self.versions.all[*id].cell == copy.from.cells()[member]);
        let within_bank = copy.is_within_bank();
        from.map_or(Source::Computed, |from| Source::Copy { from, within_bank })
    }

    fn current(&mut self, block: BlockId, cell: Cell) -> VersionId {
        if let Some(id) = self.latest[block].get(&cell) {
            return *id;
        }
        let class = cell.member_of().and_then(|(reg, _)| self.function.virtuals[reg].class);
        let bits = class.map_or(u8::MAX, |class| class.shape.bits);
        let id = self.add(cell, self.slots.start(block), bits, Source::Nothing);
        self.open.push(id);
        id
    }

    fn add(&mut self, cell: Cell, start: Slot, bits: u8, source: Source) -> VersionId {
        let id = self.versions.all.push(Version { cell, start, bits, source, is_defined: false });
        self.latest[self.slots.block(start.step)].insert(cell, id);
        id
    }
}
