//! Gives nodes values, as numbers or as Z3's terms, under claims that are taken to be true.
//!
//! The original's nodes get exact values, with an unknown for each node that isn't opened. The
//! result's get *lower bounds*: what they are at least defined as. Operations are monotone, so a
//! claim that holds for a lower bound holds for the value. Two nodes never share an unknown, since
//! refining the same value doesn't make them equal.

use rustc_hash::FxHashMap;

use super::claim::Claim;
use super::graph::{Graph, Node, NodeId};
use crate::machine::{Pieces, UndefAliases};
use crate::semantics::Computation;
use crate::smt::Term;
use crate::value::{Bits, Value};

/// Something unknown about a node.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Unknown {
    Bits,
    /// Which of its bits are undefined.
    Mask,
    /// What it finds in the undefined bits of its input of this number.
    Garbage(usize),
}

pub(super) type Unknowns<'e, B> = &'e dyn Fn(NodeId, Unknown) -> B;

pub(super) struct Evaluator<'e, B> {
    graph: &'e Graph,
    /// Whether a computation is evaluated from its inputs.
    opens: &'e dyn Fn(NodeId) -> bool,
    /// What is taken to be true of a node of the result.
    given: &'e dyn Fn(NodeId) -> Vec<Claim>,
    unknown: Unknowns<'e, B>,
    /// Whether the result's sums get any garbage in the place of undefined bits, and so are defined.
    pub(super) fills: bool,
    values: FxHashMap<(NodeId, bool), Value<B>>,
    /// One bit: whether the unknowns contradict what is given.
    contradiction: B,
}

pub(super) fn z3_unknown(id: NodeId, unknown: Unknown) -> Term {
    let name = match unknown {
        Unknown::Bits => format!("v{}", id.index()),
        Unknown::Mask => format!("u{}", id.index()),
        Unknown::Garbage(input) => format!("g{}.{input}", id.index()),
    };
    Term::variable(&name, 128)
}

impl<'e, B: Bits> Evaluator<'e, B> {
    pub(super) fn new(
        graph: &'e Graph,
        opens: &'e dyn Fn(NodeId) -> bool,
        given: &'e dyn Fn(NodeId) -> Vec<Claim>,
        unknown: Unknowns<'e, B>,
    ) -> Self {
        Self {
            graph,
            opens,
            given,
            unknown,
            fills: false,
            values: FxHashMap::default(),
            contradiction: B::constant(1, 0),
        }
    }

    /// One bit: whether the unknowns agree with what is given, and yet one of `claims` is false.
    pub(super) fn refutation(self, claims: &[Claim]) -> B {
        let [agree, broken] = self.test(claims);
        agree.and(&broken)
    }

    /// The two conditions of a refutation, apart.
    pub(super) fn test(mut self, claims: &[Claim]) -> [B; 2] {
        let mut broken = B::constant(1, 0);
        for claim in claims {
            let (before, after) = (self.value(claim.before, false), self.value(claim.after, true));
            broken = broken.or(&range(claim, &before).lost_in(&range(claim, &after)).is_nonzero());
        }
        [self.contradiction.not(), broken]
    }

    fn value(&mut self, id: NodeId, bound: bool) -> Value<B> {
        if let Some(value) = self.values.get(&(id, bound)) {
            return value.clone();
        }
        let mut value = self.own_value(id, bound);
        for claim in if bound { (self.given)(id) } else { Vec::new() } {
            let (ours, known) =
                (range(&claim, &value), range(&claim, &self.value(claim.before, false)));
            self.contradiction = self.contradiction.or(&ours.disputed_by(&known).is_nonzero());
            value = value.insert(claim.start, &ours.merge(&known));
        }
        self.values.insert((id, bound), value.clone());
        value
    }

    fn own_value(&mut self, id: NodeId, bound: bool) -> Value<B> {
        match &self.graph[id] {
            Node::Undefined => Value::undefined(128),
            Node::Zero => Value::zero(128),
            Node::Argument(_) | Node::CallResult(..) => {
                Value::defined((self.unknown)(id, Unknown::Bits))
            }
            &Node::Splice { low, bits, high } => {
                self.value(high, bound).insert(0, &self.value(low, bound).extract(0, bits))
            }
            // Masks would call `x ^ x` undefined for an undefined `x` that is read twice.
            Node::Computed(computation, inputs, UndefAliases::NONE) if (self.opens)(id) => {
                let mut inputs: Pieces<_> = inputs
                    .iter()
                    .map(|input| self.value(input.word, bound).extract(0, input.bits))
                    .collect();
                if bound && self.fills && computation.mixes_bits() {
                    for (number, input) in inputs.iter_mut().enumerate() {
                        let garbage = (self.unknown)(id, Unknown::Garbage(number));
                        *input = input.filled_with(&garbage.extract(0, input.width()));
                    }
                }
                let evaluate =
                    if bound { Computation::evaluate_at_worst } else { Computation::evaluate };
                evaluate(computation, &inputs).resize(128, false)
            }
            // Nothing that the original computes could depend on such an unknown.
            _ if bound && self.graph.is_result_only(id) => Value::undefined(128),
            _ => Value::new((self.unknown)(id, Unknown::Bits), (self.unknown)(id, Unknown::Mask)),
        }
    }
}

fn range<B: Bits>(claim: &Claim, value: &Value<B>) -> Value<B> {
    value.extract(claim.start, claim.end - claim.start)
}
