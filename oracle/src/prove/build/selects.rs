//! Puts selects in the place of the branches of a region, all of whose arms are run.

use copyproof_mir::{BlockId, Cell};

use super::Builder;
use crate::machine::{Input, Machine, Slot, UndefAliases};
use crate::prove::graph::{NodeId, UNDEFINED};
use crate::prove::pairing::Move;
use crate::semantics::{Computation, Port};

/// What one arm gives: a value for each cell of some PHIs, or one bit. Each comes with its width.
pub(super) type Choice = Vec<(Slot<NodeId>, u8)>;

impl Builder<'_> {
    pub(super) fn choose(&mut self, step: Move) {
        let program = self.program;
        let bit = |value| vec![(Slot { value, rest: UNDEFINED }, 1)];
        let pushed = match step {
            Move::Test(at) => bit(program.condition(self, &program.function[at], false)),
            Move::Outcome(is_taken) => bit(self.graph.constant(is_taken.into())),
            Move::Arrive { from, to } => {
                // The other arm's inputs may be the PHIs' old values.
                let cells = self.cells_of_phis(to);
                let old: Vec<_> = cells.iter().map(|(cell, _)| self.slot(*cell)).collect();
                program.enter(self, Some(from), to);
                let new = cells.iter().map(|(cell, bits)| (self.slot(*cell), *bits)).collect();
                cells.iter().zip(old).for_each(|((cell, _), old)| self.set_slot(*cell, old));
                new
            }
            Move::Choose => {
                let [other, taken, test] = [(); 3].map(|()| self.pop());
                let select = |((a, bits), (b, _)): ((Slot<_>, u8), (Slot<_>, u8))| {
                    let [value, rest] = [[a.value, b.value], [a.rest, b.rest]]
                        .map(|words| self.select(words, bits, test[0].0.value));
                    (Slot { value, rest }, bits)
                };
                taken.into_iter().zip(other).map(select).collect()
            }
            Move::Settle(block) => {
                let values = self.cells_of_phis(block).into_iter().zip(self.pop());
                return values.for_each(|((cell, _), (slot, _))| self.set_slot(cell, slot));
            }
            Move::Enter { .. } | Move::Run(_) => unreachable!("these make no choice"),
        };
        self.choices.push(pushed);
    }

    fn pop(&mut self) -> Choice {
        self.choices.pop().expect("a region pops only what it has pushed")
    }

    fn cells_of_phis(&self, block: BlockId) -> Vec<(Cell, u8)> {
        let function = self.program.function;
        let results = function.blocks[block].phis().iter().map(|phi| function.lanes(phi.reg(0)));
        results
            .flat_map(|own| {
                own.cells().iter().map(|cell| (*cell, own.shape.bits)).collect::<Vec<_>>()
            })
            .collect()
    }

    /// The low `bits` get a select of their own, as a CSEL would give them.
    fn select(&mut self, words: [NodeId; 2], bits: u8, condition: NodeId) -> NodeId {
        if bits == 1 {
            let inputs = [words[0], words[1], condition].map(|word| Input { word, bits });
            return self.graph.compute(
                Computation::of_port(Port::Decision, 1),
                &inputs,
                UndefAliases::NONE,
            );
        }
        let mut part = |start, end| {
            let [a, b] = words.map(|word| self.graph.within(word, start, end));
            let inputs =
                [(a, end), (b, end), (condition, 1)].map(|(word, bits)| Input { word, bits });
            if a == b {
                a
            } else {
                self.graph.compute(Computation::select(end), &inputs, UndefAliases::NONE)
            }
        };
        let (low, high) = (part(0, bits), part(bits.min(127), 128));
        self.graph.splice(low, bits, high)
    }
}
