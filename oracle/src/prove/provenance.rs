//! Which instruction wrote what each instruction reads. The value graph forgets that, along with all
//! copies, and it is needed only to say where a failed proof began.

use copyproof_mir::{Cell, Instruction, Location, Operation, Unit};
use index_vec::IndexVec;
use smallvec::SmallVec;

use super::graph::{NodeId, ZERO};
use super::pairing::{Move, SegmentId};
use super::timeline::Timeline;
use crate::machine::{Program, Slot, observed_operands, pieces};
use crate::transfer::Transfers;

index_vec::define_index_type! {
    /// Those of one segment are consecutive, and in the order in which they run.
    pub(super) struct StepId = u32;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Writer {
    /// The caller, or nobody.
    Entry,
    Merge(SegmentId),
    Step(StepId),
}

/// One cell that an instruction reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) cell: Cell,
    pub(super) bits: u8,
    pub(super) word: NodeId,
    pub(super) writer: Writer,
}

/// One instruction, or one PHI on one edge.
pub(super) struct Step {
    pub(super) at: Location,
    pub(super) segment: SegmentId,
    pub(super) inputs: SmallVec<[Source; 2]>,
    /// If it only moves values: each cell that it writes, and the place of its source in `inputs`.
    pub(super) moves: SmallVec<[(Cell, usize); 1]>,
}

pub(super) struct Provenance {
    pub(super) steps: IndexVec<StepId, Step>,
    pub(super) writers: Timeline<Writer>,
}

impl Provenance {
    pub(super) fn new(program: Program, merged: &IndexVec<SegmentId, Vec<Cell>>) -> Self {
        Self {
            steps: IndexVec::new(),
            writers: Timeline::new(program.cell_count(), Writer::Entry, merged),
        }
    }

    pub(super) fn merge(&mut self, join: SegmentId, cells: &[Cell]) {
        cells.iter().for_each(|cell| self.writers.set(*cell, Writer::Merge(join)));
    }

    /// Notes a move that is about to be made, while the cells still hold its inputs.
    pub(super) fn note(
        &mut self,
        program: Program,
        segment: SegmentId,
        next: Move,
        cells: &Timeline<Slot<NodeId>>,
    ) {
        let (function, first) = (program.function, self.steps.next_idx());
        match next {
            Move::Run(at)
                if matches!(function[at].operation(), Operation::Debug | Operation::Phi) => {}
            Move::Run(at) | Move::Test(at) => {
                let moves = moves(program, at);
                self.add(
                    program,
                    Step { at, segment, inputs: SmallVec::new(), moves: SmallVec::new() },
                    moves,
                    cells,
                );
            }
            Move::Enter { from: None, .. } | Move::Settle(_) | Move::Outcome(_) | Move::Choose => {}
            Move::Enter { from: Some(from), to } | Move::Arrive { from, to } => {
                for (index, phi) in function.blocks[to].phis().iter().enumerate() {
                    let copy = Transfers::copy(
                        function,
                        phi.reg(0),
                        phi.reg(program.phi_input(phi, from, to)),
                    );
                    let at = Location { block: to, index };
                    self.add(
                        program,
                        Step { at, segment, inputs: SmallVec::new(), moves: SmallVec::new() },
                        Some(cell_pairs(&copy)),
                        cells,
                    );
                }
            }
        }
        // PHIs all read before any writes.
        for id in (first.index()..self.steps.len()).map(StepId::new) {
            let Step { at, moves, .. } = &self.steps[id];
            let is_real = |def: &&copyproof_mir::RegOperand| {
                !def.implicit || def.units().contains(Unit::NZCV) || function[*at].mask().is_some()
            };
            let defs = function[*at].defs().filter(is_real).flat_map(|def| pieces(function, def));
            let written = defs.map(|piece| piece.cell).chain(moves.iter().map(|(to, _)| *to));
            if function[*at].operation() != Operation::Kill {
                written
                    .filter(|cell| *cell != Unit::ZERO.into())
                    .for_each(|cell| self.writers.set(cell, Writer::Step(id)));
            }
        }
    }

    fn add(
        &mut self,
        program: Program,
        mut step: Step,
        moves: Option<Moves>,
        cells: &Timeline<Slot<NodeId>>,
    ) {
        let source = |cell: Cell, bits| {
            let word = if cell == Unit::ZERO.into() { ZERO } else { cells.get(cell).value };
            Source { cell, bits, word, writer: self.writers.get(cell) }
        };
        match moves {
            Some(moves) => {
                step.inputs.extend(moves.iter().map(|(_, from, bits)| source(*from, *bits)));
                step.moves.extend(moves.iter().zip(0..).map(|((to, ..), input)| (*to, input)));
            }
            None => step.inputs.extend(
                reads(program, &program.function[step.at]).map(|(cell, bits)| source(cell, bits)),
            ),
        }
        self.steps.push(step);
    }
}

/// Each destination, with its source and its width.
type Moves = SmallVec<[(Cell, Cell, u8); 2]>;

fn cell_pairs(transfers: &Transfers) -> Moves {
    transfers
        .0
        .iter()
        .filter_map(|own| Some((own.to, own.from?, own.shape.bits.min(128))))
        .collect()
}

fn moves(program: Program, at: Location) -> Option<Moves> {
    let (function, instruction) = (program.function, &program.function[at]);
    if let Some(access) = program.prepared.slots.at(at) {
        let writes_back =
            matches!(instruction.operation(), Operation::Memory(op) if op.writes_back());
        let data = instruction.regs().skip(writes_back.into());
        let data = data.filter(|own| !own.implicit && own.is_def != access.stores);
        let pairs = data.flat_map(|own| pieces(function, own)).zip(program.slot_pieces(at));
        let each = |(piece, slot): (crate::machine::Piece, Cell)| match access.stores {
            true => (slot, piece.cell, piece.bits),
            false => (piece.cell, slot, piece.bits),
        };
        return Some(pairs.map(each).collect());
    }
    let as_move = || {
        instruction
            .is_move()
            .then(|| Transfers::copy(function, instruction.reg(0), instruction.reg(2)))
    };
    Some(cell_pairs(&Transfers::of(function, instruction).or_else(as_move)?))
}

fn reads(program: Program, instruction: &Instruction) -> impl Iterator<Item = (Cell, u8)> {
    use Operation::{Call, CallFrame, Return, TailCall};
    let all: SmallVec<[_; 8]> = match instruction.operation() {
        Call | CallFrame | Return | TailCall => {
            let observed = observed_operands(program.function, program.abi, instruction);
            observed.into_iter().map(|(_, cell, bits)| (cell, bits)).collect()
        }
        _ => {
            let named = instruction.reads().flat_map(|operand| pieces(program.function, operand));
            let stack =
                matches!(instruction.operation(), Operation::Memory(_) | Operation::Unknown);
            named
                .map(|piece| (piece.cell, piece.bits))
                .chain(stack.then_some((Unit::SP.into(), 64)))
                .collect()
        }
    };
    all.into_iter()
}
