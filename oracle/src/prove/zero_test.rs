//! Relates a branch on a result to one on the flags of the instruction that makes it.
//!
//! Z3 would show the same, but only by opening all that the result is computed from.

use copyproof_mir::Operation;
use copyproof_mir::opcode::{BranchOp, IntegerOp};

use super::claim::Claim;
use super::graph::{Graph, Node, NodeId};
use crate::machine::{Input, UndefAliases};
use crate::semantics::{Computation, Port};

/// The condition codes that test Z and N. Each is followed by its opposite.
const EQUAL: i64 = 0;
const MINUS: i64 = 4;

/// The claim from which `claim` follows, if the original tests a register and the result tests flags that say
/// the same of another.
pub(super) fn premise(graph: &mut Graph, claim: Claim) -> Option<Claim> {
    let [(ours, tested), (theirs, flags)] = [test(graph, claim.before)?, test(graph, claim.after)?];
    let code = match ours.operation {
        Operation::Branch(BranchOp::Zero { inverted }) => EQUAL + i64::from(inverted),
        Operation::Branch(BranchOp::BitZero { inverted })
            if ours.immediates[0] == i64::from(tested.bits) - 1 =>
        {
            MINUS + i64::from(!inverted)
        }
        _ => return None,
    };
    let Node::Computed(setter, inputs, UndefAliases::NONE) =
        graph[graph.within(flags.word, 0, flags.bits)].clone()
    else {
        return None;
    };
    let is_plain = matches!(
        setter.operation,
        Operation::Integer(IntegerOp::Arithmetic { .. } | IntegerOp::Logic { .. })
    );
    let says_same = (theirs.operation, theirs.immediates[0])
        == (Operation::Branch(BranchOp::Flags), code)
        && setter.port == Port::Flags
        && is_plain
        && setter.promises.is_empty()
        && inputs[0].bits == tested.bits;
    says_same.then(|| {
        let result = Computation { port: Port::Result(0), bits: tested.bits, ..setter };
        Claim::low_bits(
            tested.word,
            graph.compute(result, &inputs, UndefAliases::NONE),
            tested.bits,
        )
    })
}

/// The condition that `id` is, and what it tests.
fn test(graph: &Graph, id: NodeId) -> Option<(Computation, Input<NodeId>)> {
    match &graph[id] {
        Node::Computed(own, inputs, _) if own.port == Port::Condition => Some((*own, inputs[0])),
        _ => None,
    }
}
