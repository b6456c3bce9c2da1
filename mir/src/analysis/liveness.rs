//! Which registers hold a value that may still be read.
//!
//! Liveness is kept for whole cells, since every explicit def replaces its cells whole. Only a narrow
//! `implicit-def` doesn't, so for hardware registers it is also known whether their top is read.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Cfg, Footprint};
use crate::{
    Abi, BlockId, Cell, Function, Instruction, Operand, Operation, PhysReg, RegMask, RegOperand,
    Unit, UnitSet,
};

/// The cells that are live at one point of a function.
#[derive(Clone, Default)]
pub struct LiveCells {
    /// The hardware registers of which the part that a W or a D register has is read.
    units: UnitSet,
    /// Those of which more is read.
    tops: UnitSet,
    virtuals: FxHashSet<Cell>,
}

/// What is live at the end of each block. Physical registers go by the blocks' live-in lists.
pub struct Liveness {
    live_out: IndexVec<BlockId, ([UnitSet; 2], Vec<Cell>)>,
}

fn tops(registers: impl Iterator<Item = PhysReg>) -> UnitSet {
    let wide = registers.filter(|reg| !reg.shape().is_narrow());
    wide.fold(UnitSet::EMPTY, |all, reg| all | reg.units())
}

/// The hardware registers that `blocks` count on, and those of them whose tops they do.
fn inherited(function: &Function, blocks: impl Iterator<Item = BlockId>) -> [UnitSet; 2] {
    blocks.fold([UnitSet::EMPTY; 2], |[all, wide], id| {
        let block = &function.blocks[id];
        let own = block.live_in_units() - block.set_by_unwinder();
        [all | own, wide | own & tops(block.live_registers())]
    })
}

impl Liveness {
    /// Solves it for all blocks.
    pub fn of(function: &Function, cfg: &Cfg) -> Self {
        let physical = cfg.successors.iter().map(|all| inherited(function, all.iter().copied()));
        Self { live_out: physical.zip(virtual_live_outs(function, cfg)).collect() }
    }

    /// What is live when control leaves `block`.
    pub fn at_end(&self, block: BlockId) -> LiveCells {
        let ([units, tops], virtuals) = &self.live_out[block];
        LiveCells { units: *units, tops: *tops, virtuals: virtuals.iter().copied().collect() }
    }

    /// The same if it has passed by the block's forks. LLVM holds virtual registers to be live all the same.
    pub(crate) fn past_forks(&self, function: &Function, block: BlockId) -> LiveCells {
        let [units, tops] = inherited(function, function.plain_successors(block));
        LiveCells { units, tops, ..self.at_end(block) }
    }

    /// Sets `killed` and `dead` on every operand where the flag is true and `wanted` agrees,
    /// and clears them elsewhere.
    pub fn set_flags(
        &self,
        function: &mut Function,
        abi: &Abi,
        mut wanted: impl FnMut(&RegOperand) -> bool,
    ) {
        for id in function.blocks.indices() {
            let mut live = self.at_end(id);
            let mut instructions = std::mem::take(&mut function.blocks[id].instructions);
            for instruction in instructions.iter_mut().rev() {
                let may_end = |operand: &RegOperand| {
                    // LLVM reads a flag on a part of a virtual register as covering all of it.
                    let whole = RegOperand { sub: None, ..*operand };
                    let is_read =
                        !matches!(instruction.operation(), Operation::Debug | Operation::Phi);
                    let ends = if operand.is_def {
                        !function.lanes(&whole).cells().iter().any(|cell| live.contains(*cell))
                    } else {
                        is_read && !operand.undef && !live.outlives(function, instruction, &whole)
                    };
                    ends && !operand.units().intersects(abi.always_live())
                };
                let allowed: SmallVec<[bool; 16]> = instruction.regs().map(may_end).collect();
                for (operand, allowed) in instruction.regs_mut().zip(allowed) {
                    operand.ends_value = allowed && wanted(operand);
                }
                live.step_back(function, instruction);
            }
            function.blocks[id].instructions = instructions;
        }
    }
}

impl LiveCells {
    /// Whether `cell` is live.
    pub fn contains(&self, cell: Cell) -> bool {
        cell.unit().map_or_else(
            || self.virtuals.contains(&cell),
            |unit| (self.units | self.tops).contains(unit),
        )
    }

    /// Moves this point from just after `instruction` to just before it.
    pub fn step_back(&mut self, function: &Function, instruction: &Instruction) {
        let footprint = Footprint::of(instruction);
        let replaced = match instruction.operation() {
            Operation::Kill => footprint.defs,
            _ => footprint.overwrites | (footprint.defs - self.tops),
        };
        self.units = (self.units - replaced - footprint.defs) | footprint.reads;
        self.tops = (self.tops - replaced - (footprint.changes - footprint.defs))
            | tops(instruction.reads().filter_map(RegOperand::phys));
        if function.virtuals.is_empty() {
            return;
        }
        for_virtual_defs(function, instruction, |cell| _ = self.virtuals.remove(&cell));
        if instruction.operation() != Operation::Phi {
            for operand in instruction.reads().filter(|operand| operand.virt().is_some()) {
                self.virtuals.extend(function.lanes(operand).cells());
            }
        }
    }

    /// Whether the value of `operand` is still needed at this point, just after `instruction`.
    /// If so, `killed` or `dead` would be wrong on it.
    pub fn outlives(
        &self,
        function: &Function,
        instruction: &Instruction,
        operand: &RegOperand,
    ) -> bool {
        let replaced = |cell: &Cell| {
            let is_top = |half: &Operand| {
                half.upper_half().is_some_and(|own| own.is_def && *cell == own.unit.into())
            };
            // A flag on a wide register also ends its top, which a narrow `implicit-def` doesn't bring back.
            let keeps_top = |def: &RegOperand| {
                def.implicit
                    && function.shape(def).is_narrow()
                    && !function.shape(operand).is_narrow()
                    && cell.unit().is_some_and(|unit| self.tops.contains(unit))
                    && !instruction.operands.iter().any(is_top)
            };
            let covers =
                |def: &&RegOperand| function.lanes(def).cells().contains(cell) && !keeps_top(def);
            let mut defs = instruction.defs().filter(covers);
            if operand.is_def {
                // A live def of the same lanes overrides `dead`.
                return defs.any(|def| !def.ends_value);
            }
            let destroyed = |(unit, mask): (Unit, &RegMask)| mask.kept_bits(unit) == 0;
            defs.next().is_some() || cell.unit().zip(instruction.mask()).is_some_and(destroyed)
        };
        // A kill of a part of a virtual register ends all of it, unless the same instruction writes it.
        let is_whole = !operand.is_def && instruction.defs().all(|def| def.reg != operand.reg);
        let ended = RegOperand { sub: operand.sub.filter(|_| !is_whole), ..*operand };
        let is_needed = |cell: &Cell| match cell.unit() {
            Some(unit) if !operand.is_def && function.shape(operand).is_narrow() => {
                self.units.contains(unit)
            }
            _ => self.contains(*cell),
        };
        function.lanes(&ended).cells().iter().any(|cell| is_needed(cell) && !replaced(cell))
    }
}

/// Visits the virtual cells that `instruction` replaces. An `undef` def replaces every member.
fn for_virtual_defs(function: &Function, instruction: &Instruction, mut visit: impl FnMut(Cell)) {
    for def in instruction.defs().filter(|def| def.virt().is_some()) {
        let lanes = if def.undef { function.whole_lanes(def.reg) } else { function.lanes(def) };
        lanes.cells().iter().copied().for_each(&mut visit);
    }
}

/// Walks back from each use to its defs, so the cost is the total length of the live ranges.
fn virtual_live_outs(function: &Function, cfg: &Cfg) -> IndexVec<BlockId, Vec<Cell>> {
    let mut live_out = index_vec![Vec::new(); function.blocks.len()];
    if function.virtuals.is_empty() {
        return live_out;
    }
    let mut defined = FxHashSet::default();
    let mut needed_at_end: FxHashMap<Cell, Vec<BlockId>> = FxHashMap::default();
    for (id, block) in function.blocks.iter_enumerated() {
        let mut exposed = LiveCells::default();
        for instruction in block.instructions.iter().rev() {
            exposed.step_back(function, instruction);
            for_virtual_defs(function, instruction, |cell| _ = defined.insert((cell, id)));
        }
        for cell in exposed.virtuals {
            needed_at_end.entry(cell).or_default().extend(&cfg.predecessors[id]);
        }
        for (source, from) in block.phis().iter().flat_map(Instruction::incoming) {
            for cell in function.lanes(source).cells().iter().filter(|_| source.reads()) {
                needed_at_end.entry(*cell).or_default().push(from);
            }
        }
    }
    for (cell, mut pending) in needed_at_end {
        while let Some(id) = pending.pop() {
            if live_out[id].last() != Some(&cell) {
                live_out[id].push(cell);
                if !defined.contains(&(cell, id)) {
                    pending.extend(&cfg.predecessors[id]);
                }
            }
        }
    }
    live_out
}

/// How many low bits of each hardware register are needed.
type Demand = [u8; Unit::WITH_SCALABLE];

/// Sets each block's live-ins to exactly the physical registers that may be read from there on.
pub fn recompute_live_ins(function: &mut Function, abi: &Abi) {
    let cfg = Cfg::of(function);
    let mut demands: IndexVec<BlockId, Demand> =
        index_vec![[0; Unit::WITH_SCALABLE]; function.blocks.len()];
    let mut pending: Vec<BlockId> = function.blocks.indices().collect();
    while let Some(id) = pending.pop() {
        let mut demand = [0; Unit::WITH_SCALABLE];
        for successor in &cfg.successors[id] {
            let mut needed = demands[*successor];
            function.blocks[*successor]
                .set_by_unwinder()
                .iter()
                .for_each(|unit| needed[unit.index()] = 0);
            demand.iter_mut().zip(needed).for_each(|(bits, more)| *bits = more.max(*bits));
        }
        function.blocks[id].instructions.iter().rev().for_each(|i| demand_before(i, &mut demand));
        if std::mem::replace(&mut demands[id], demand) != demand {
            pending.extend(&cfg.predecessors[id]);
        }
    }
    for (block, demand) in function.blocks.iter_mut().zip(demands) {
        let units = (UnitSet::ALL - abi.reserved).iter().chain(Unit::scalable());
        let live = units.filter(|unit| demand[unit.index()] > 0);
        block.live_ins.clear();
        block.live_ins.extend(live.map(|unit| unit.register(demand[unit.index()])));
    }
}

fn demand_before(instruction: &Instruction, demand: &mut Demand) {
    if let Some(mask) = instruction.mask() {
        for unit in Unit::all().chain(Unit::scalable()) {
            let bits = &mut demand[unit.index()];
            if *bits > 0 && !mask.keeps(unit.register(*bits)) {
                *bits = mask.kept_bits(unit).min(*bits);
            }
        }
    }
    instruction.defs().flat_map(|def| def.units().iter()).for_each(|unit| demand[unit.index()] = 0);
    for reg in instruction.reads().filter_map(RegOperand::phys) {
        reg.members()
            .for_each(|unit| demand[unit.index()] = demand[unit.index()].max(reg.shape().bits));
    }
}
