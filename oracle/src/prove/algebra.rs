//! Relates values that are the same sum, or the same constant, put together in other ways.
//!
//! Both are taken apart into terms, and each term of the result must refine one of the original. No two
//! terms ever cancel: `u - u` is not zero where `u` is undefined.

use copyproof_mir::Operation;
use copyproof_mir::opcode::{
    Addressing, IntegerOp, LaneOp, LogicOp, SecondOperand, VectorKind, VectorOp,
    decode_logical_immediate,
};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::claim::{Claim, Claims};
use super::graph::{Graph, Node, NodeId, ZERO};
use super::samples::Samples;
use crate::machine::{Input, Pieces, UndefAliases};
use crate::semantics::{Computation, Port};
use crate::value::{Concrete, Value, low_mask};

/// How many operations of each side are taken apart.
const MOST_OPENED: usize = 64;

/// No constant is built by a longer chain of instructions.
const DEPTH_OF_A_CONSTANT: u8 = 6;

/// An operation that is associative and commutative.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Sum,
    Bitwise(LogicOp),
    /// With the width of a lane.
    LaneSum(u8),
    LaneProduct(u8),
}

/// A value, and what it is multiplied by.
type Term = (NodeId, u64);

struct Terms {
    terms: SmallVec<[Term; 4]>,
    constant: u64,
}

/// Reads the low `bits` of one side's nodes.
#[derive(Clone, Copy)]
struct Reader {
    bits: u8,
    /// A promise such as `nsw` only makes a value less defined. That may be overlooked in the original alone.
    is_original: bool,
}

impl Family {
    fn neutral(self) -> u64 {
        if self == Self::Bitwise(LogicOp::And) { u64::MAX } else { 0 }
    }

    fn combine(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Bitwise(LogicOp::And) => a & b,
            Self::Bitwise(LogicOp::Or) => a | b,
            Self::Bitwise(LogicOp::Xor) => a ^ b,
            _ => a.wrapping_add(b),
        }
    }
}

impl Reader {
    /// What `id` is whatever the function's inputs are. It is undefined where that depends on them.
    fn evaluate(self, graph: &Graph, id: NodeId, depth: u8) -> Option<Value<Concrete>> {
        match &graph[id] {
            Node::Zero => Some(Value::zero(128)),
            Node::Undefined => Some(Value::undefined(128)),
            Node::Splice { low, bits, high } => {
                let high = self.evaluate(graph, *high, depth.checked_sub(1)?);
                let low = self.evaluate(graph, *low, depth)?;
                Some(low.under(*bits, &high.unwrap_or(Value::undefined(128))))
            }
            Node::Computed(computation, inputs, UndefAliases::NONE) if !computation.is_opaque() => {
                let read = |own: &Input<NodeId>| {
                    Some(
                        self.evaluate(graph, own.word, depth.checked_sub(1)?)?.extract(0, own.bits),
                    )
                };
                let inputs = inputs.iter().map(read).collect::<Option<Pieces<_>>>()?;
                let evaluate = if self.is_original {
                    Computation::evaluate
                } else {
                    Computation::evaluate_at_worst
                };
                Some(evaluate(computation, &inputs).resize(128, false))
            }
            _ => None,
        }
    }

    fn constant(self, graph: &Graph, id: NodeId, start: u8) -> Option<u128> {
        let value =
            self.evaluate(graph, id, DEPTH_OF_A_CONSTANT)?.extract(start, self.bits - start);
        (value.undefined_bits().value == 0).then_some(value.bits().value)
    }

    /// The operands of `id`, if it is an operation of some family.
    fn open(self, graph: &mut Graph, id: NodeId) -> Option<(Family, Terms)> {
        let Node::Computed(own, inputs, UndefAliases::NONE) = graph[id].clone() else {
            return None;
        };
        let is_value = matches!(own.port, Port::Result(0) | Port::Address | Port::NewBase);
        if !is_value || own.bits < self.bits || !self.is_original && !own.promises.is_empty() {
            return None;
        }
        let word = |place: usize| {
            let input = inputs.get(place).filter(|input| input.bits >= self.bits)?;
            Some(graph.within(input.word, 0, self.bits))
        };
        let sign = |subtract: bool| if subtract { u64::MAX } else { 1 };
        let sum =
            |terms, constant: i64| Some((Family::Sum, Terms { terms, constant: constant as u64 }));
        let both = |family, factor, constant| {
            Some((family, Terms { terms: smallvec![(word(0)?, 1), (word(1)?, factor)], constant }))
        };
        let [first, second, _] = own.immediates;
        match own.operation {
            Operation::Integer(IntegerOp::Arithmetic { subtract, second: form }) => match form {
                SecondOperand::Immediate => {
                    let amount = first << second;
                    sum(
                        smallvec![(word(0)?, 1)],
                        if subtract { amount.wrapping_neg() } else { amount },
                    )
                }
                // The other kinds of shift have numbers from 64 up.
                SecondOperand::Shifted if first < 64 => {
                    both(Family::Sum, sign(subtract) << first, 0)
                }
                _ => None,
            },
            Operation::Memory(op) if own.port != Port::Result(0) => match (op.addressing, own.port)
            {
                (Addressing::Offset { scale } | Addressing::PreIndex { scale }, _)
                | (Addressing::PostIndex { scale }, Port::NewBase) => {
                    sum(smallvec![(word(0)?, 1)], first * i64::from(scale))
                }
                (Addressing::Indexed, _) if inputs[1].bits == 64 => {
                    both(Family::Sum, if second == 1 { op.bytes.into() } else { 1 }, 0)
                }
                (Addressing::Indexed, _) => None,
                (Addressing::BaseThenAdvance, Port::NewBase) if inputs.len() == 2 => {
                    both(Family::Sum, 1, 0)
                }
                (Addressing::BaseThenAdvance, Port::NewBase) => {
                    sum(smallvec![(word(0)?, 1)], op.size().into())
                }
                _ => sum(smallvec![(word(0)?, 1)], 0),
            },
            Operation::Integer(IntegerOp::MultiplyAdd { subtract, signed }) => {
                let addend = word(2).filter(|addend| *addend != ZERO || subtract)?;
                let operation = IntegerOp::MultiplyAdd { subtract: false, signed }.into();
                let plain = Computation { operation, promises: Default::default(), ..own };
                let factors = [inputs[0], inputs[1], Input { word: ZERO, ..inputs[2] }];
                let product = graph.compute(plain, &factors, UndefAliases::NONE);
                sum(smallvec![(addend, 1), (product, sign(subtract))], 0)
            }
            Operation::Integer(IntegerOp::Logic { op, invert, second }) => {
                let family = Family::Bitwise(op);
                match second {
                    SecondOperand::Immediate => {
                        let constant = decode_logical_immediate(first, own.bits)?;
                        Some((family, Terms { terms: smallvec![(word(0)?, 1)], constant }))
                    }
                    _ if first != 0 => None,
                    _ if invert => both(family, 1, u64::MAX).filter(|_| op == LogicOp::Xor),
                    _ => both(family, 1, family.neutral()),
                }
            }
            Operation::Vector(VectorOp { kind, element }) if self.bits.is_multiple_of(element) => {
                match kind {
                    VectorKind::Logic { op, invert: false } => {
                        both(Family::Bitwise(op), 1, Family::Bitwise(op).neutral())
                    }
                    VectorKind::Lanewise(LaneOp::Add) => both(Family::LaneSum(element), 1, 0),
                    VectorKind::Lanewise(LaneOp::Subtract) => {
                        both(Family::LaneSum(element), u64::MAX, 0)
                    }
                    VectorKind::Lanewise(LaneOp::Multiply) => {
                        both(Family::LaneProduct(element), 1, 0)
                    }
                    VectorKind::Lanewise(LaneOp::Negate) => Some((
                        Family::LaneSum(element),
                        Terms { terms: smallvec![(word(0)?, u64::MAX)], constant: 0 },
                    )),
                    VectorKind::Accumulate { op: op @ LaneOp::Multiply, subtract } => {
                        let (addend, kind) = (word(0)?, VectorKind::Lanewise(op));
                        let operation = VectorOp { kind, element }.into();
                        let plain = Computation { operation, promises: Default::default(), ..own };
                        let product = graph.compute(plain, &inputs[1..], UndefAliases::NONE);
                        let terms = smallvec![(addend, 1), (product, sign(subtract))];
                        Some((Family::LaneSum(element), Terms { terms, constant: 0 }))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Takes `root` apart, nearest operations first, and leaves whole those that `is_whole` picks.
    fn terms(
        self,
        graph: &mut Graph,
        (root, family): (NodeId, Family),
        mut is_whole: impl FnMut(&Graph, NodeId) -> bool,
    ) -> Terms {
        let mut all = Terms { terms: SmallVec::new(), constant: family.neutral() };
        let (mut pending, mut opened) = (std::collections::VecDeque::from([(root, 1u64)]), 0);
        let has_constants = self.bits <= 64 && matches!(family, Family::Sum | Family::Bitwise(_));
        while let Some((id, factor)) = pending.pop_front() {
            let mut add = |constant: u64| {
                all.constant = family.combine(all.constant, constant.wrapping_mul(factor));
            };
            if let Some(constant) = has_constants.then(|| self.constant(graph, id, 0)).flatten() {
                add(constant as u64);
                continue;
            }
            let may_open = !is_whole(graph, id) && opened < MOST_OPENED;
            match may_open.then(|| self.open(graph, id)).flatten().filter(|(own, _)| *own == family)
            {
                Some((_, inner)) => {
                    add(inner.constant);
                    pending.extend(
                        inner.terms.iter().map(|(id, own)| (*id, own.wrapping_mul(factor))),
                    );
                    opened += 1;
                }
                None => all.terms.push((id, factor)),
            }
        }
        all
    }
}

/// The claims from which `claim` follows, and whether a constant has changed sides for them. That lets the
/// original's `a + 8` meet the result's `PHI + 24`, by a claim about `a - 16` and the PHI.
pub(super) fn premises(
    graph: &mut Graph,
    samples: &mut Samples,
    claim: Claim,
) -> Option<(Claims, bool)> {
    let (roots, bits) = ([claim.before, claim.after], claim.end);
    let readers = [true, false].map(|is_original| Reader { bits, is_original });
    if let Some(ours) = readers[0].constant(graph, roots[0], claim.start)
        && let Some(theirs) = readers[1].constant(graph, roots[1], claim.start)
    {
        return (ours == theirs).then(|| (Claims::new(), false));
    }
    let families = [0, 1].map(|side| Some(readers[side].open(graph, roots[side])?.0));
    let family = families[0].or(families[1]).filter(|_| claim.start == 0)?;
    let wanted = samples.of(graph, roots[0], bits);
    if wanted != samples.of(graph, roots[1], bits) {
        return None;
    }
    // What both sides compute stays whole.
    let parts = [0, 1].map(|side| {
        let mut seen = FxHashSet::default();
        readers[side].terms(graph, (roots[side], family), |graph, id| {
            seen.insert(samples.of(graph, id, bits));
            false
        });
        seen.remove(&wanted);
        seen
    });
    let [mut ours, mut theirs] = [0, 1].map(|side| {
        let is_shared = |graph: &Graph, id| parts[1 - side].contains(&samples.of(graph, id, bits));
        readers[side].terms(graph, (roots[side], family), is_shared)
    });
    let mask = low_mask(bits) as u64;
    let mut claims = Claims::new();
    let gap = ours.constant.wrapping_sub(theirs.constant) & mask;
    if gap != 0 {
        let (&[(before, 1)], &[(after, 1)]) = (&ours.terms[..], &theirs.terms[..]) else {
            return None;
        };
        let is_later = graph.def_point(after) > graph.def_point(before);
        if !(family == Family::Sum && bits == 64 && is_later) {
            return None;
        }
        ours.terms[0].0 = graph.offset(before, gap as i64);
    }
    for (before, factor) in ours.terms {
        let sample = samples.of(graph, before, bits);
        let place = theirs.terms.iter().position(|(after, own)| {
            (own ^ factor) & mask == 0 && samples.of(graph, *after, bits) == sample
        })?;
        claims.push(Claim::low_bits(before, theirs.terms.remove(place).0, bits));
    }
    (theirs.terms.is_empty() && !claims.contains(&claim)).then_some((claims, gap != 0))
}

/// How far the second address of the original lies above the first, if that is the same on every run.
pub(super) fn distance(graph: &mut Graph, addresses: [NodeId; 2]) -> Option<i64> {
    let reader = Reader { bits: 64, is_original: true };
    let [from, to] = addresses.map(|id| graph.within(id, 0, 64));
    let (mut terms, mut constant) = (std::collections::BTreeMap::from([(to, 1u64)]), 0u64);
    *terms.entry(from).or_default() = terms.get(&from).map_or(u64::MAX, |_| 0);
    for _ in 0..MOST_OPENED / 4 {
        terms.retain(|_, factor| *factor != 0);
        // The latest can't be a part of any other, so it cancels only if it is taken apart.
        let Some((id, factor)) = terms.pop_last() else { return Some(constant as i64) };
        let inner = match reader.constant(graph, id, 0) {
            Some(value) => Terms { terms: SmallVec::new(), constant: value as u64 },
            None => reader.open(graph, id).filter(|(family, _)| *family == Family::Sum)?.1,
        };
        constant = constant.wrapping_add(inner.constant.wrapping_mul(factor));
        for (id, own) in inner.terms {
            let total = terms.entry(id).or_default();
            *total = total.wrapping_add(own.wrapping_mul(factor));
        }
    }
    None
}
