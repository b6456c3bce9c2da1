//! Claims that one value refines another, and those that a pair of functions must meet.

use copyproof_mir::Location;
use index_vec::IndexVec;
use smallvec::SmallVec;

use super::Gap;
use super::build::{Behaviour, Load};
use super::graph::{DefPoint, Graph, Node, NodeId, UNDEFINED};
use super::pairing::{SegmentId, Segments, Sides};
use crate::Obstacle;

/// Bits `start` up to `end` of `after` refine those of `before`, wherever both mean something.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Claim {
    pub(super) before: NodeId,
    pub(super) after: NodeId,
    pub(super) start: u8,
    pub(super) end: u8,
}

pub(super) type Claims = SmallVec<[Claim; 3]>;

/// Something that the functions must agree on. Any one of the alternatives shows that they do.
pub(super) struct Obligation {
    pub(super) segment: SegmentId,
    pub(super) at: Location,
    pub(super) subject: Subject,
    pub(super) alternatives: SmallVec<[Claims; 1]>,
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// An observation of an effect, by their places in the original's segment.
    Observation {
        effect: usize,
        index: usize,
    },
    Condition,
    Load,
}

impl Claim {
    pub(super) fn low_bits(before: NodeId, after: NodeId, bits: u8) -> Self {
        Self { before, after, start: 0, end: bits }
    }

    pub(super) fn def_point(&self, graph: &Graph) -> DefPoint {
        graph.def_point(self.before).max(graph.def_point(self.after))
    }

    /// Visits claims without splices that together mean the same, leaving out the obvious ones.
    pub(super) fn for_each_part(self, graph: &Graph, visit: &mut impl FnMut(Self)) {
        let [before, after] =
            [self.before, self.after].map(|id| graph.within(id, self.start, self.end));
        let claim = Self { before, after, ..self };
        match (&graph[before], &graph[after]) {
            _ if before == after || before == UNDEFINED => {}
            (&Node::Splice { bits, .. }, _) | (_, &Node::Splice { bits, .. }) => {
                Self { end: bits, ..claim }.for_each_part(graph, visit);
                Self { start: bits, ..claim }.for_each_part(graph, visit);
            }
            _ => visit(claim),
        }
    }
}

/// Everything that must be shown, or the first difference that no values could make up for.
pub(super) fn obligations(
    segments: &Segments,
    behaviours: &Sides<IndexVec<SegmentId, Behaviour>>,
) -> Result<Vec<Obligation>, Gap> {
    let mut all = Vec::new();
    for (segment, contents) in segments.iter_enumerated() {
        let [before, after] = [&behaviours[0][segment], &behaviours[1][segment]];
        let mut require =
            |at, subject, alternatives| all.push(Obligation { segment, at, subject, alternatives });
        for (number, expected) in before.effects.iter().enumerate() {
            let gap = |problem| Gap { at: expected.at, obstacle: Obstacle::Effects, problem };
            let actual =
                after.effects.get(number).filter(|actual| expected.kind.is_kept_by(&actual.kind));
            let actual = actual.ok_or_else(|| {
                gap(format!("the result has no match for the {}", expected.kind.noun()))
            })?;
            for (index, seen) in expected.observations.iter().enumerate() {
                // Bits that the result doesn't pass on are undefined.
                let (word, bits) = actual
                    .observation(seen.place)
                    .map_or((UNDEFINED, 0), |found| (found.word, found.bits.min(seen.bits)));
                let passed = Claim::low_bits(seen.word, word, bits);
                let claims =
                    [passed, Claim { after: UNDEFINED, start: bits, end: seen.bits, ..passed }];
                let claims = claims.into_iter().filter(|claim| claim.start < claim.end).collect();
                require(
                    expected.at,
                    Subject::Observation { effect: number, index },
                    [claims].into(),
                );
            }
        }
        if let Some(extra) = after.effects.get(before.effects.len()) {
            return Err(Gap {
                at: contents.last[0],
                obstacle: Obstacle::Effects,
                problem: format!("the result has an extra {}", extra.kind.noun()),
            });
        }
        if let Some((ours, theirs)) = before.condition.zip(after.condition) {
            let claims = [Claim::low_bits(ours, theirs, 1)].into_iter().collect();
            require(contents.last[0], Subject::Condition, [claims].into());
        }
        for (number, load) in after.loads.iter().enumerate() {
            let alternatives = precedents(before, load, number);
            let at = alternatives.first().map_or(contents.last[0], |earlier| earlier.at);
            let same_place = |earlier: &&Load| {
                let pairs =
                    [(earlier.address, load.address), (earlier.stack_pointer, load.stack_pointer)];
                pairs.map(|(ours, theirs)| Claim::low_bits(ours, theirs, 64)).into_iter().collect()
            };
            require(at, Subject::Load, alternatives.iter().map(same_place).collect());
        }
    }
    Ok(all)
}

/// The original's loads that could vouch for the result's load number `number`, likeliest first.
/// A pass may drop a load, but not invent one or move one past an effect.
fn precedents<'b>(before: &'b Behaviour, load: &Load, number: usize) -> Vec<&'b Load> {
    const MOST_TRIED: usize = 16;
    let alike = |earlier: &&Load| {
        earlier.size >= load.size
            && (earlier.size == 0) == (load.size == 0)
            && earlier.assumptions.iter().zip(load.assumptions).all(|(old, new)| *old || !new)
    };
    let same = |earlier: &&Load| {
        (earlier.address, earlier.stack_pointer) == (load.address, load.stack_pointer)
    };
    let [start, end] =
        [0, 1].map(|more| before.loads.partition_point(|own| own.effects < load.effects + more));
    let (below, above) = before.loads[start..end].split_at(number.clamp(start, end) - start);
    let outwards = (0..below.len().max(above.len()))
        .flat_map(|distance| [above.get(distance), below.iter().nth_back(distance)]);
    let nearest = outwards.flatten().filter(alike);
    match nearest.clone().find(same) {
        Some(twin) => vec![twin],
        None => nearest.take(MOST_TRIED).collect(),
    }
}
