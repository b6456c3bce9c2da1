//! What must be shown of a pair: effects, branch conditions, loads and pinned instructions.

use std::cell::OnceCell;

use copyproof_mir::{Function, Location};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Gap;
use super::build::{Behaviour, Behaviours, Load, Pinned};
use super::claim::{Claim, Claims};
use super::dominance::Layout;
use super::graph::{Graph, NodeId, UNDEFINED, Version};
use super::pairing::{Ending, Move, ROOT, SegmentId, Sides};
use super::schedule::Schedule;
use crate::Obstacle;
use crate::machine::{Pin, Program};

/// How many of the original's instructions are tried as the twin of one of the result's.
const MOST_TRIED: usize = 16;

/// Something that the functions must agree on. Any one of the alternatives shows that they do.
pub(super) struct Obligation {
    pub(super) segment: SegmentId,
    pub(super) at: Location,
    pub(super) in_result: Option<Location>,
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
    /// The address and the value of a plain store, where those may have changed places.
    Store,
    /// This side has a pinned instruction, for which the other needs one.
    Pinned(usize, Pin),
}

impl Obligation {
    /// Whether it comes of an instruction of the result, so that `at` is only a guess.
    pub(super) fn is_of_result(&self) -> bool {
        matches!(self.subject, Subject::Load | Subject::Pinned(1, _))
    }
}

type Loads<'c> = SmallVec<[(SegmentId, &'c Load); 1]>;

struct Collector<'c> {
    programs: Sides<Program<'c>>,
    graph: &'c Graph,
    layout: &'c Layout,
    behaviours: &'c Sides<Behaviours>,
    /// The original's loads, by what they read.
    loads: FxHashMap<(Version, NodeId), Loads<'c>>,
    /// The same by version alone. Only hoisted loads need it.
    by_version: OnceCell<FxHashMap<Version, Loads<'c>>>,
    all: Vec<Obligation>,
}

/// Everything that must be shown, or the first difference that no values could make up for.
pub(super) fn obligations(
    programs: Sides<Program>,
    graph: &Graph,
    layout: &Layout,
    behaviours: &Sides<Behaviours>,
    Schedule { obligations: all, matched, .. }: Schedule,
) -> Result<Vec<Obligation>, Gap> {
    let (loads, by_version) = Default::default();
    let mut collector = Collector { programs, graph, layout, behaviours, loads, by_version, all };
    for (segment, own) in behaviours[0].iter_enumerated() {
        for load in &own.loads {
            collector.loads.entry((load.version, load.address)).or_default().push((segment, load));
        }
    }
    let pins = behaviours[0].iter().flat_map(|own| &own.pins);
    let modes: FxHashSet<_> = pins.map(|own| (own.pin, own.version)).collect();
    for (segment, contents) in layout.segments.iter_enumerated() {
        let pair = behaviours.each_ref().map(|side| &side[segment]);
        keeps_arrival(programs.map(|side| side.function), layout, segment)?;
        collector.add_effects(segment, pair)?;
        if let Some((ours, theirs)) = pair[0].condition.zip(pair[1].condition) {
            let claims = [Claim::low_bits(ours, theirs, 1)].into_iter().collect();
            collector.require(
                segment,
                contents.last.map(Some),
                Subject::Condition,
                [claims].into(),
            );
        }
        let loads = pair[1].loads.iter().enumerate();
        let unmatched = loads.filter(|(_, own)| !matched.contains(&(segment, own.at)));
        unmatched.for_each(|(number, _)| collector.add_load(segment, number));
        for (side, behaviour) in pair.iter().enumerate() {
            for (number, own) in behaviour.pins.iter().enumerate() {
                match (own.pin, side) {
                    (Pin::InMode(_), 1) if !modes.contains(&(own.pin, own.version)) => {
                        collector.require(
                            segment,
                            [None, Some(own.at)],
                            Subject::Pinned(1, own.pin),
                            SmallVec::new(),
                        );
                    }
                    (Pin::Raises, _) | (Pin::Probes, 0) => {
                        collector.add_pinned(segment, side, number)
                    }
                    _ => {}
                }
            }
        }
    }
    collector.all.sort_by_key(|own| own.segment);
    Ok(collector.all)
}

impl<'c> Collector<'c> {
    fn require(
        &mut self,
        segment: SegmentId,
        [at, in_result]: Sides<Option<Location>>,
        subject: Subject,
        alternatives: SmallVec<[Claims; 1]>,
    ) {
        let at = at.unwrap_or(self.layout.segments[segment].last[0]);
        self.all.push(Obligation { segment, at, in_result, subject, alternatives });
    }

    fn add_effects(
        &mut self,
        segment: SegmentId,
        [before, after]: Sides<&Behaviour>,
    ) -> Result<(), Gap> {
        let last = self.layout.segments[segment].last;
        for (number, expected) in before.effects.iter().enumerate() {
            let actual = after.effects.get(number);
            let Some(actual) = actual.filter(|actual| expected.kind.is_kept_by(&actual.kind))
            else {
                let problem = format!("the result has no match for the {}", expected.kind.noun());
                let at = [expected.at, actual.map_or(last[1], |own| own.at)];
                return Err(Gap { at, obstacle: Obstacle::Effects, problem });
            };
            for (index, seen) in expected.observations.iter().enumerate() {
                // Bits that the result doesn't pass on are undefined.
                let (word, bits) = actual
                    .observation(seen.place)
                    .map_or((UNDEFINED, 0), |found| (found.word, found.bits.min(seen.bits)));
                let passed = Claim::low_bits(seen.word, word, bits);
                let claims =
                    [passed, Claim { after: UNDEFINED, start: bits, end: seen.bits, ..passed }];
                let claims: Claims = claims
                    .into_iter()
                    .filter(|own| own.start < own.end && own.before != own.after)
                    .collect();
                if !claims.is_empty() {
                    let subject = Subject::Observation { effect: number, index };
                    self.require(
                        segment,
                        [Some(expected.at), Some(actual.at)],
                        subject,
                        [claims].into(),
                    );
                }
            }
        }
        after.effects.get(before.effects.len()).map_or(Ok(()), |extra| {
            let problem = format!("the result has an extra {}", extra.kind.noun());
            Err(Gap { at: [last[0], extra.at], obstacle: Obstacle::Effects, problem })
        })
    }

    /// A pass may drop a load, but not invent one. The original must make it too, from the same memory:
    /// in this segment, on every path to it, or on every path from it.
    fn add_load(&mut self, segment: SegmentId, number: usize) {
        let (layout, before) = (self.layout, &self.behaviours[0]);
        let load = &self.behaviours[1][segment].loads[number];
        let [original, result] = self.programs;
        let alike = |earlier: &&Load| {
            earlier.version == load.version
                && earlier.size >= load.size
                && (earlier.size == 0) == (load.size == 0)
                && (earlier.promises.cover(load.promises)
                    || original.tells_no_less(earlier.at, (result, load.at)))
                && earlier.is_constant >= load.is_constant
        };
        let same = self.loads.get(&(load.version, load.address)).into_iter().flatten();
        let mut same = same
            .filter(|(own, _)| layout.dominates(*own, segment))
            .map(|(_, own)| *own)
            .filter(alike);
        if same.any(|own| own.stack_pointer == load.stack_pointer) {
            return;
        }
        let above = std::iter::successors(Some(segment), |own| {
            (*own != load.version.segment && *own != ROOT).then(|| layout.parent(*own))
        });
        let earlier =
            above.skip(1).take(4 * MOST_TRIED).flat_map(|own| before[own].loads.iter().rev());
        let nearest = outwards(&before[segment].loads, number).chain(earlier).take(16 * MOST_TRIED);
        let mut candidates: Vec<_> = nearest.filter(alike).take(MOST_TRIED).collect();
        let [ours, theirs] = self.behaviours.each_ref().map(|side| &side[segment].loads);
        if theirs.len() > ours.len()
            || theirs.iter().map(|own| own.promises).ne(ours.iter().map(|own| own.promises))
        {
            candidates.extend(self.later_loads(segment, load, alike));
            candidates.sort_by_key(|own| own.address != load.address);
        }
        let same_place = |earlier: &&Load| {
            let pairs =
                [(earlier.address, load.address), (earlier.stack_pointer, load.stack_pointer)];
            pairs.map(|(ours, theirs)| Claim::low_bits(ours, theirs, 64)).into_iter().collect()
        };
        let at = [candidates.first().map(|own| own.at), Some(load.at)];
        self.require(segment, at, Subject::Load, candidates.iter().map(same_place).collect());
    }

    /// The original's loads that `load`, of the result's `segment`, may have been hoisted from.
    fn later_loads(
        &self,
        segment: SegmentId,
        load: &Load,
        alike: impl Fn(&&Load) -> bool,
    ) -> Vec<&'c Load> {
        let (layout, behaviours) = (self.layout, self.behaviours);
        let by_version = self.by_version.get_or_init(|| {
            let mut all = FxHashMap::<_, Loads>::default();
            for (id, own) in behaviours[0].iter_enumerated() {
                own.loads
                    .iter()
                    .for_each(|load| all.entry(load.version).or_default().push((id, load)));
            }
            all
        });
        let all = by_version.get(&load.version).map_or(&[][..], |all| all);
        let same_address = self.loads.get(&(load.version, load.address)).into_iter().flatten();
        // A segment's number is greater than those of its dominators.
        let below =
            all[all.partition_point(|(id, _)| *id <= segment)..].iter().take(64 * MOST_TRIED);
        let fitting = same_address.take(MOST_TRIED).chain(below);
        let fitting = fitting
            .filter(|(id, own)| *id != segment && layout.dominates(segment, *id) && alike(own));
        // If the original may never get to its load, a claim about that says nothing unless the address is known.
        let is_safe = |own: &Load| {
            layout.dominates(self.graph.def_point(own.address).segment, segment)
                && own.is_safe_to_speculate
        };
        let safe = fitting
            .take(4 * MOST_TRIED)
            .filter(|(id, own)| is_safe(own) || layout.must_reach(segment, *id));
        safe.take(MOST_TRIED).map(|(_, own)| *own).collect()
    }

    /// The other side must do the same in this segment, between the same two calls.
    fn add_pinned(&mut self, segment: SegmentId, side: usize, number: usize) {
        let own = &self.behaviours[side][segment].pins[number];
        let others =
            outwards(&self.behaviours[1 - side][segment].pins, number).take(16 * MOST_TRIED);
        let twins = others.filter(|other| (other.pin, other.version) == (own.pin, own.version));
        let same = |twin: &Pinned| {
            let [before, after] =
                if side == 0 { [own.word, twin.word] } else { [twin.word, own.word] };
            [Claim::low_bits(before, after, 64)].into_iter().collect()
        };
        let at = [0, 1].map(|which| (which == side).then_some(own.at));
        self.require(
            segment,
            at,
            Subject::Pinned(side, own.pin),
            twins.take(MOST_TRIED).map(same).collect(),
        );
    }
}

/// All of `list`, nearest to `place` first.
fn outwards<T>(list: &[T], place: usize) -> impl Iterator<Item = &T> {
    let (below, above) = list.split_at(place.min(list.len()));
    let distances = 0..below.len().max(above.len());
    distances.flat_map(|distance| [above.get(distance), below.iter().nth_back(distance)]).flatten()
}

/// Where the caller or a fork leads to a BTI or a landing pad's label, it must still lead straight to one.
fn keeps_arrival(
    functions: Sides<&Function>,
    layout: &Layout,
    segment: SegmentId,
) -> Result<(), Gap> {
    let contents = &layout.segments[segment];
    let is_fork = |from: &SegmentId| matches!(layout.segments[*from].end, Ending::Fork);
    if segment != ROOT && !contents.predecessors.iter().any(is_fork) {
        return Ok(());
    }
    let arrives = |side: usize| {
        let Some(&Move::Enter { to, .. }) = contents.moves[side].first() else { return None };
        let block = &functions[side].blocks[to];
        let first =
            block.instructions.iter().position(|own| own.is_arrival(block) || own.has_code());
        let at = Location { block: to, index: first.unwrap_or(0) };
        Some((at, first.is_some_and(|index| block.instructions[index].is_arrival(block))))
    };
    match (arrives(0), arrives(1)) {
        (Some((ours, true)), Some((theirs, false))) => {
            let problem =
                "the result doesn't start with the label or BTI at which control arrives".into();
            Err(Gap { at: [ours, theirs], obstacle: Obstacle::Effects, problem })
        }
        _ => Ok(()),
    }
}
