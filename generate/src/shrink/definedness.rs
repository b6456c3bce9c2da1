//! Which reads may see undefined bits.
//!
//! Many passes may do as they like with an undefined value, so a step that makes one could swap
//! the failure at hand for another. The verifier is no help here: it accepts a read of a register
//! of which any part is defined.

use std::collections::{BTreeMap, BTreeSet};

use copyproof_mir::analysis::{Cfg, Liveness};
use copyproof_mir::{
    Abi, Bank, BlockId, Cell, Function, Instruction, Lanes, Operand, Operation, RegOperand, Unit,
};

use super::tag::Tag;

/// How many bits each instruction finds undefined in each cell that it reads.
pub(super) struct UndefinedReads(BTreeMap<Tag, BTreeMap<Cell, Missing>>);

/// Undefined bits on the worst path, and on the best.
type Missing = [u8; 2];

/// What a cell holds on the worst path, and on the best.
type Contents = [Defined; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
struct Defined {
    low_bits: u8,
    /// A narrow write zeroed the bits from here up, and narrow copies keep those zeros.
    zero_from: u8,
}

const NOTHING: Defined = Defined::low(0);
const ALL_BITS: u8 = u8::MAX;

/// The cells at one point. Those left out are undefined.
#[derive(Clone, Default, PartialEq)]
struct State(BTreeMap<Cell, Contents>);

impl UndefinedReads {
    /// Every register operand of `function` must have lanes.
    pub(super) fn of(function: &Function, abi: &Abi) -> Self {
        let cfg = Cfg::of(function);
        let liveness = Liveness::of(function, &cfg);
        let mut reads = Self(BTreeMap::new());
        let mut starts = BTreeMap::from([(Function::ENTRY, State::at_entry(function, abi))]);
        let mut pending = BTreeSet::from([Function::ENTRY]);
        // The last visit to a block has its final state, and overwrites what the others noted.
        while let Some(id) = pending.pop_first() {
            let (block, mut state) = (&function.blocks[id], starts[&id].clone());
            for phi in block.phis() {
                let result = phi.defs().map(|def| (def, false));
                reads.note(function, phi, result, &state);
            }
            for instruction in &block.instructions[block.phis().len()..] {
                let uses = instruction.regs().filter(|o| !o.is_def && !instruction.is_debug());
                reads.note(function, instruction, uses.map(|o| (o, o.undef)), &state);
                state.step(function, instruction);
            }
            let live = liveness.at_end(id);
            state.0.retain(|cell, _| cell.unit().is_some() || live.contains(*cell));
            for &next in &cfg.successors[id] {
                let mut arriving = state.along_edge(function, abi, id, next);
                if let Some(known) = starts.get(&next) {
                    arriving.join(known);
                }
                if starts.get(&next) != Some(&arriving) {
                    starts.insert(next, arriving);
                    pending.insert(next);
                }
            }
        }
        reads
    }

    fn note<'i>(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        operands: impl Iterator<Item = (&'i RegOperand, bool)>,
        state: &State,
    ) {
        let mut cells = BTreeMap::<Cell, Missing>::new();
        for (operand, is_undef) in operands {
            let lanes = function.lanes(operand);
            for &cell in lanes.cells() {
                let contents = if is_undef { [NOTHING; 2] } else { state.get(cell) };
                let missing = contents.map(|held| lanes.shape.bits.saturating_sub(held.low_bits));
                let worst = cells.entry(cell).or_default();
                *worst = missing.max(*worst);
            }
        }
        self.0.insert(Tag::of(instruction), cells);
    }

    /// The reads that see more undefined bits than they did in `original`.
    pub(super) fn beyond(&self, original: &Self) -> BTreeSet<(Tag, Cell)> {
        let mut worse = BTreeSet::new();
        for (tag, cells) in &self.0 {
            let before = original.0.get(tag);
            // A read that has moved to another cell may be as undefined as the one that it was.
            let mut vacated: Vec<Missing> = (before.into_iter().flatten())
                .filter_map(|(cell, missing)| (!cells.contains_key(cell)).then_some(*missing))
                .collect();
            for (cell, now) in cells.iter().filter(|(_, missing)| **missing != [0, 0]) {
                let covers = |was: &Missing| now[0] <= was[0] && now[1] <= was[1];
                let excused = match before.and_then(|before| before.get(cell)) {
                    Some(was) => covers(was),
                    None => vacated.iter().position(covers).map(|at| vacated.remove(at)).is_some(),
                };
                if !excused {
                    worse.insert((*tag, *cell));
                }
            }
        }
        worse
    }
}

impl Defined {
    const fn low(low_bits: u8) -> Self {
        Self { low_bits, zero_from: ALL_BITS }
    }

    /// What a copy of `bits` bits leaves in its destination.
    fn copied(self, bits: u8, same_bank: bool) -> Self {
        if same_bank && self.zero_from <= bits { self } else { Self::low(self.low_bits.min(bits)) }
    }
}

impl State {
    fn at_entry(function: &Function, abi: &Abi) -> Self {
        let mut state = Self::default();
        for (unit, bits) in Unit::all().zip(declared_bits(function, abi, Function::ENTRY)) {
            state.set(unit.into(), [Defined::low(bits); 2]);
        }
        state
    }

    fn get(&self, cell: Cell) -> Contents {
        if cell == Unit::ZERO.into() {
            return [Defined { low_bits: ALL_BITS, zero_from: 0 }; 2];
        }
        self.0.get(&cell).copied().unwrap_or([NOTHING; 2])
    }

    fn set(&mut self, cell: Cell, contents: Contents) {
        match contents == [NOTHING; 2] {
            true => self.0.remove(&cell),
            false => self.0.insert(cell, contents),
        };
    }

    fn join(&mut self, other: &Self) {
        let cells: Vec<Cell> = self.0.keys().chain(other.0.keys()).copied().collect();
        for cell in cells {
            let ([a, c], [b, d]) = (self.get(cell), other.get(cell));
            let (low_bits, zero_from) = (a.low_bits.min(b.low_bits), a.zero_from.max(b.zero_from));
            let worst = Defined { low_bits, zero_from };
            let (low_bits, zero_from) = (c.low_bits.max(d.low_bits), c.zero_from.min(d.zero_from));
            self.set(cell, [worst, Defined { low_bits, zero_from }]);
        }
    }

    /// Makes all but the low `kept` bits of `unit` undefined.
    fn cut(&mut self, unit: Unit, kept: u8) {
        if kept < unit.bank().bits() {
            self.set(unit.into(), self.get(unit.into()).map(|held| held.copied(kept, false)));
        }
    }

    fn along_edge(&self, function: &Function, abi: &Abi, from: BlockId, to: BlockId) -> Self {
        let mut next = self.clone();
        for (unit, bits) in Unit::all().zip(declared_bits(function, abi, to)) {
            next.cut(unit, bits);
        }
        for phi in function.blocks[to].phis() {
            for (source, _) in phi.incoming().filter(|(_, block)| *block == from) {
                let writes =
                    phi.defs().flat_map(|d| self.copy(function, function.lanes(d), source));
                writes.for_each(|(cell, contents)| next.set(cell, contents));
            }
        }
        next
    }

    fn step(&mut self, function: &Function, instruction: &Instruction) {
        if instruction.operation() == Operation::Kill {
            return;
        }
        let writes = self.explicit_writes(function, instruction);
        if let Some(mask) = instruction.mask() {
            Unit::all().for_each(|unit| self.cut(unit, mask.kept_bits(unit)));
        }
        let has_results = matches!(instruction.operation(), Operation::Call | Operation::Unknown);
        for def in instruction.defs() {
            let lanes = if def.undef { function.whole_lanes(def.reg) } else { function.lanes(def) };
            let is_result = has_results && def.implicit || lanes.shape.bank == Bank::Flags;
            for &cell in lanes.cells().iter().filter(|cell| **cell != Unit::SP.into()) {
                let names =
                    |o: &RegOperand| o.implicit && function.lanes(o).cells().contains(&cell);
                if is_result {
                    self.set(cell, [Defined::low(lanes.shape.bits); 2]);
                } else if !def.implicit || !instruction.reads().any(names) {
                    self.set(cell, [NOTHING; 2]);
                }
            }
        }
        writes.into_iter().for_each(|(cell, contents)| self.set(cell, contents));
    }

    fn explicit_writes(&self, function: &Function, instruction: &Instruction) -> Writes {
        let mut results = instruction.defs().filter(|def| !def.implicit).map(|d| function.lanes(d));
        let (operation, operands) = (instruction.operation(), instruction.explicit());
        let mut sources = operands.iter().enumerate().skip(1).filter_map(|(at, operand)| {
            Some((operand.reg()?, operands.get(at + 1).and_then(Operand::sub_reg)))
        });
        let Some(whole) = results.next() else { return Vec::new() };
        match operation {
            Operation::ImplicitDef => Vec::new(),
            Operation::ExtractSubreg => sources.next().map_or(Vec::new(), |(source, sub)| {
                self.copy(function, whole, &RegOperand { sub: source.sub.or(sub), ..*source })
            }),
            Operation::Copy
            | Operation::InsertSubreg
            | Operation::SubregToReg
            | Operation::RegSequence => sources
                .flat_map(|(source, index)| {
                    let part = index.and_then(|index| whole.part(index));
                    self.copy(function, part.unwrap_or(whole), source)
                })
                .collect(),
            _ => (results.chain([whole]))
                .flat_map(|lanes| {
                    let written = Defined { low_bits: ALL_BITS, zero_from: lanes.shape.bits };
                    lanes.cells().to_vec().into_iter().map(move |cell| (cell, [written; 2]))
                })
                .collect(),
        }
    }

    fn copy(&self, function: &Function, to: Lanes, source: &RegOperand) -> Writes {
        let Some(from) = function.try_lanes(source) else { return Vec::new() };
        let moved = |cell: &Cell| match source.undef {
            true => [NOTHING; 2],
            false => (self.get(*cell))
                .map(|held| held.copied(to.shape.bits, to.shape.bank == from.shape.bank)),
        };
        to.cells().iter().copied().zip(from.cells().iter().map(moved)).collect()
    }
}

type Writes = Vec<(Cell, Contents)>;

/// How many low bits of each hardware register a block declares to be live.
fn declared_bits(function: &Function, abi: &Abi, id: BlockId) -> [u8; Unit::COUNT] {
    let mut bits = [0; Unit::COUNT];
    let always = abi.reserved.iter().map(Unit::whole).chain(abi.restored.iter().copied());
    for reg in function.blocks[id].live_ins.iter().copied().chain(always) {
        reg.members()
            .for_each(|unit| bits[unit.index()] = reg.shape().bits.max(bits[unit.index()]));
    }
    bits
}
