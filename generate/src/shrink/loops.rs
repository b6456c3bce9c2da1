//! A cheap guess at whether a function's loops end.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use copyproof_mir::analysis::Cfg;
use copyproof_mir::opcode::{IntegerOp, LogicOp, SecondOperand};
use copyproof_mir::{BlockId, Cell, Function, Instruction, Operand, Operation, RegOperand, Unit};

use super::tag::Tag;

/// The sum over all loops of: 0 for a counter with a small start, 1 for a counter that may start
/// anywhere, 2 for no counter.
pub(super) fn spin_risk(function: &Function) -> usize {
    let risk = |control: Control| {
        usize::from(control.counters.is_empty())
            + usize::from(!control.starts.into_iter().any(is_small))
    };
    controls(function).into_iter().map(risk).sum()
}

/// The instructions whose immediates decide how often some loop runs.
pub(super) fn trip_count_setters(function: &Function) -> BTreeSet<Tag> {
    let all = controls(function).into_iter().flat_map(|control| [control.tests, control.starts]);
    all.flatten().map(Tag::of).collect()
}

/// The instructions that end one loop.
struct Control<'f> {
    /// The branches that leave it, and all within it that they depend on.
    tests: Vec<&'f Instruction>,
    /// Those of the tests that advance a value on each trip.
    counters: Vec<&'f Instruction>,
    /// What writes the counters' inputs, inside the loop or before it.
    starts: Vec<&'f Instruction>,
}

fn controls(function: &Function) -> Vec<Control<'_>> {
    let cfg = Cfg::of(function);
    let everywhere = LazyCell::new(|| Writers::among(function, function.instructions()));
    let control = |(latch, header): (BlockId, BlockId)| {
        let ahead = reach(header, latch, |id| &cfg.successors[id]);
        let body = &ahead & &reach(latch, header, |id| &cfg.predecessors[id]);
        let code = |id: &BlockId| &function.blocks[*id].instructions;
        let inside = Writers::among(function, body.iter().flat_map(code));
        let leaves = |id: &&BlockId| cfg.successors[**id].iter().any(|to| !body.contains(to));
        let exits = body.iter().filter(leaves).flat_map(code).filter(|i| i.target().is_some());
        let mut tests = inside.behind(exits.clone(), |_| true);
        tests.extend(exits);
        let feeds_itself = |step: &Instruction| {
            inside.behind([step], |_| true).iter().any(|writer| std::ptr::eq(*writer, step))
        };
        let counters: Vec<_> =
            tests.iter().copied().filter(|i| is_step(i) && feeds_itself(i)).collect();
        let starts = everywhere.behind(counters.iter().copied(), is_copy);
        Control { tests, counters, starts }
    };
    back_edges(&cfg).into_iter().map(control).collect()
}

/// The edges that close a cycle in a depth-first walk from the entry.
pub(super) fn back_edges(cfg: &Cfg) -> Vec<(BlockId, BlockId)> {
    let mut edges = Vec::new();
    let mut is_open = BTreeMap::from([(Function::ENTRY, true)]);
    let mut path = vec![(Function::ENTRY, cfg.successors[Function::ENTRY].iter())];
    while let Some((from, rest)) = path.last_mut() {
        let Some(&to) = rest.next() else {
            is_open.insert(*from, false);
            path.pop();
            continue;
        };
        match is_open.get(&to) {
            Some(true) => edges.push((*from, to)),
            Some(false) => {}
            None => {
                is_open.insert(to, true);
                path.push((to, cfg.successors[to].iter()));
            }
        }
    }
    edges
}

/// The blocks that `start` leads to without passing through `end`, and `end` itself.
fn reach<'c>(
    start: BlockId,
    end: BlockId,
    next: impl Fn(BlockId) -> &'c [BlockId],
) -> BTreeSet<BlockId> {
    let mut seen = BTreeSet::from([end]);
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(next(id));
        }
    }
    seen
}

/// The instructions that write each cell, in no order.
struct Writers<'f> {
    function: &'f Function,
    by_cell: BTreeMap<Cell, Vec<&'f Instruction>>,
}

impl<'f> Writers<'f> {
    fn among(function: &'f Function, code: impl Iterator<Item = &'f Instruction>) -> Self {
        let mut by_cell = BTreeMap::<Cell, Vec<_>>::new();
        for instruction in code {
            for cell in cells(function, instruction.defs()) {
                by_cell.entry(cell).or_default().push(instruction);
            }
        }
        by_cell.remove(&Unit::ZERO.into());
        Self { function, by_cell }
    }

    /// The writers of what `readers` read, and so on through the writers that are `transparent`.
    fn behind(
        &self,
        readers: impl IntoIterator<Item = &'f Instruction>,
        transparent: fn(&Instruction) -> bool,
    ) -> Vec<&'f Instruction> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut pending: Vec<_> = readers.into_iter().collect();
        while let Some(reader) = pending.pop() {
            for cell in cells(self.function, reader.reads()).filter(|cell| seen.insert(*cell)) {
                let writers = self.by_cell.get(&cell).into_iter().flatten().copied();
                pending.extend(writers.clone().filter(|writer| transparent(writer)));
                found.extend(writers);
            }
        }
        found
    }
}

fn cells<'f>(
    function: &'f Function,
    operands: impl Iterator<Item = &'f RegOperand>,
) -> impl Iterator<Item = Cell> {
    operands.flat_map(|operand| function.lanes(operand).cells().to_vec())
}

fn is_copy(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Copy | Operation::Phi) || instruction.is_move()
}

fn is_step(instruction: &Instruction) -> bool {
    let adds_zero = instruction.operands.get(2).and_then(Operand::imm) == Some(0);
    match instruction.operation() {
        Operation::Integer(IntegerOp::Arithmetic { .. }) => !adds_zero,
        Operation::Integer(IntegerOp::Bitfield(_) | IntegerOp::Shift(_)) => true,
        Operation::Memory(access) => access.writes_back(),
        _ => false,
    }
}

/// Whether its result is a constant or has been masked.
fn is_small(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation(),
        Operation::Integer(
            IntegerOp::MoveImmediate
                | IntegerOp::MoveWide { .. }
                | IntegerOp::Logic { op: LogicOp::And, second: SecondOperand::Immediate, .. }
        )
    )
}
