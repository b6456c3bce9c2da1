//! Which bits of each register are defined at one point, and how instructions change that.
//!
//! Copies pass undefined bits on. Every other result counts as defined, since the read that would
//! spoil it is noticed where it happens.

use copyproof_mir::analysis::LiveCells;
use copyproof_mir::{
    Abi, Bank, BlockId, Cell, Function, Instruction, Lanes, Operand, Operation, RegOperand, Unit,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The cells at one point.
#[derive(Clone, PartialEq)]
pub(super) struct State {
    units: [Contents; Unit::WITH_SCALABLE],
    /// Those left out are undefined.
    virtuals: FxHashMap<Cell, Contents>,
}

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
    pub(super) fn at_entry(function: &Function, abi: &Abi) -> Self {
        let mut state = Self { units: [[NOTHING; 2]; _], virtuals: FxHashMap::default() };
        for (unit, bits) in
            Unit::all().chain(Unit::scalable()).zip(declared_bits(function, abi, Function::ENTRY))
        {
            state.set(unit.into(), [Defined::low(bits); 2]);
        }
        state
    }

    /// How many low bits of `cell` are defined on the worst path, and on the best.
    pub(super) fn low_bits(&self, cell: Cell) -> [u8; 2] {
        self.get(cell).map(|held| held.low_bits)
    }

    /// Keeps the states of a long function small.
    pub(super) fn forget_dead_virtuals(&mut self, live: &LiveCells) {
        self.virtuals.retain(|cell, _| live.contains(*cell));
    }

    fn get(&self, cell: Cell) -> Contents {
        if cell == Unit::ZERO.into() {
            return [Defined { low_bits: ALL_BITS, zero_from: 0 }; 2];
        }
        self.units
            .get(cell.index())
            .or_else(|| self.virtuals.get(&cell))
            .copied()
            .unwrap_or([NOTHING; 2])
    }

    fn set(&mut self, cell: Cell, contents: Contents) {
        match self.units.get_mut(cell.index()) {
            Some(held) => *held = contents,
            None if contents == [NOTHING; 2] => _ = self.virtuals.remove(&cell),
            None => _ = self.virtuals.insert(cell, contents),
        }
    }

    pub(super) fn join(&mut self, other: &Self) {
        let virtuals: Vec<_> = self.virtuals.keys().chain(other.virtuals.keys()).copied().collect();
        for cell in Unit::all().chain(Unit::scalable()).map(Cell::from).chain(virtuals) {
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

    pub(super) fn along_edge(
        &self,
        function: &Function,
        abi: &Abi,
        from: BlockId,
        to: BlockId,
    ) -> Self {
        let mut next = self.clone();
        for (unit, bits) in Unit::all().zip(declared_bits(function, abi, to)) {
            next.cut(unit, bits);
        }
        for unit in function.blocks[to].set_by_unwinder().iter() {
            next.set(unit.into(), [Defined::low(64); 2]);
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

    pub(super) fn step(&mut self, function: &Function, instruction: &Instruction) {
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
        let Some(whole) = results.next() else { return Writes::new() };
        match operation {
            Operation::ImplicitDef => Writes::new(),
            Operation::ExtractSubreg => sources.next().map_or(Writes::new(), |(source, sub)| {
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
                    (0..lanes.cells().len()).map(move |at| (lanes.cells()[at], [written; 2]))
                })
                .collect(),
        }
    }

    fn copy(&self, function: &Function, to: Lanes, source: &RegOperand) -> Writes {
        let Some(from) = function.try_lanes(source) else { return Writes::new() };
        let moved = |cell: &Cell| match source.undef {
            true => [NOTHING; 2],
            false => (self.get(*cell))
                .map(|held| held.copied(to.shape.bits, to.shape.bank == from.shape.bank)),
        };
        to.cells().iter().copied().zip(from.cells().iter().map(moved)).collect()
    }
}

type Writes = SmallVec<[(Cell, Contents); 4]>;

/// How many low bits of each hardware register a block declares to be live.
fn declared_bits(function: &Function, abi: &Abi, id: BlockId) -> [u8; Unit::WITH_SCALABLE] {
    let mut bits = [0; Unit::WITH_SCALABLE];
    let always = abi.reserved.iter().map(Unit::whole).chain(abi.restored.iter().copied());
    for reg in function.blocks[id].live_ins.iter().copied().chain(always) {
        reg.members()
            .for_each(|unit| bits[unit.index()] = reg.shape().bits.max(bits[unit.index()]));
    }
    bits
}
