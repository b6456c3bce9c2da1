//! What an arm of a branch knows: that some value is a constant.

use copyproof_mir::opcode::{BranchOp, IntegerOp, SecondOperand};
use copyproof_mir::{Function, Instruction, InstructionFlags, Operation, PhysReg};

use super::graph::{Graph, Node, NodeId, UNDEFINED};
use super::pairing::Sides;
use crate::machine::{Input, UndefAliases};
use crate::semantics::{Computation, Port};
use crate::value::low_mask;

/// The condition code for "equal". The next is its opposite.
const EQUAL: i64 = 0;

/// Whether the result has lost a constant, which a branch may have made needless. Only code on physical
/// registers has a pass for that.
pub(super) fn may_matter(functions: Sides<&Function>) -> bool {
    let is_constant = |own: &&Instruction| {
        own.defs().next().is_some()
            && own.reads().all(|read| read.implicit || read.phys().is_some_and(PhysReg::is_zero))
    };
    let [old, new] = functions.map(|side| side.instructions().filter(is_constant).count());
    new < old
        && functions.iter().all(|side| {
            side.instructions().flat_map(Instruction::regs).all(|own| own.virt().is_none())
        })
}

/// Values, each with the constant that it is wherever `condition` has come out as `holds`.
///
/// A condition that says "zero" or "equal" has no undefined bit in what it compares.
pub(super) fn implied(
    graph: &mut Graph,
    condition: NodeId,
    holds: bool,
) -> Vec<(Input<NodeId>, u64)> {
    let Node::Computed(test, inputs, _) = &graph[condition] else { return Vec::new() };
    let mut facts = match (test.operation, &inputs[..]) {
        (Operation::Branch(BranchOp::Zero { inverted }), &[tested]) if holds != inverted => {
            vec![(tested, 0)]
        }
        (Operation::Branch(BranchOp::Flags), &[flags])
            if test.immediates[0] == EQUAL + i64::from(!holds) =>
        {
            implied_by_zero_flag(graph, flags.word)
        }
        _ => Vec::new(),
    };
    facts.retain(|(value, _)| graph.within(value.word, 0, 32) != UNDEFINED);
    facts
}

fn implied_by_zero_flag(graph: &mut Graph, flags: NodeId) -> Vec<(Input<NodeId>, u64)> {
    use IntegerOp::{Arithmetic, Logic, WithCarry};
    let Node::Computed(setter @ Computation { port: Port::Flags, .. }, inputs, UndefAliases::NONE) =
        graph[flags].clone()
    else {
        return Vec::new();
    };
    let Operation::Integer(op @ (Arithmetic { .. } | Logic { .. } | WithCarry { .. })) =
        setter.operation
    else {
        return Vec::new();
    };
    let (bits, mut facts) = (inputs[0].bits, Vec::new());
    // A sum may be zero by overflowing, and is then poison if it promises not to.
    let is_never_poison = match op {
        Arithmetic { subtract: true, .. } => {
            setter.promises.without(InstructionFlags::NSW).without(InstructionFlags::NUW).is_empty()
        }
        Arithmetic { second: SecondOperand::Immediate, .. } => {
            setter.promises.without(InstructionFlags::NSW).is_empty()
        }
        _ => setter.promises.is_empty(),
    };
    if is_never_poison {
        let result = Computation { port: Port::Result(0), bits, ..setter };
        facts.push((Input { word: graph.compute(result, &inputs, UndefAliases::NONE), bits }, 0));
    }
    if let Arithmetic { subtract, second: SecondOperand::Immediate } = op {
        let amount = setter.immediates[0] << setter.immediates[1];
        facts.push((
            inputs[0],
            (if subtract { amount } else { -amount }) as u64 & low_mask(bits) as u64,
        ));
    }
    facts
}
