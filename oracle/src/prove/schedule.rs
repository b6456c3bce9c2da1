//! Matches plain loads and stores that have changed places, or that have been paired.
//!
//! A *stretch* is a part of a segment with no other effect in it. Within one, each piece of an access
//! of the result is given a twin among the original's, as a guess that obligations then check. Two accesses
//! of which one stores must keep their order, unless they are apart in the original.

use copyproof_mir::{AliasFacts, Aliasing, Location, are_disjoint};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Gap;
use super::algebra::distance;
use super::build::Behaviours;
use super::claim::{Claim, Claims};
use super::dominance::Layout;
use super::graph::{Graph, NodeId};
use super::obligations::{Obligation, Subject};
use super::pairing::{Move, SegmentId, Sides};
use super::samples::Samples;
use crate::Obstacle;
use crate::machine::{Input, Program, UndefAliases};
use crate::semantics::Computation;

/// How many pairs of accesses may change places for each access of the function, and in any case.
const SWAPS_FOR_EACH: usize = 64;
const SWAPS: usize = 100_000;

/// One register's part of a plain load or store.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) at: Location,
    pub(super) stretch: u32,
    pub(super) address: NodeId,
    /// Zero for an opaque load, whose address stands for all that it depends on.
    pub(super) bytes: u8,
    pub(super) stack_pointer: NodeId,
    /// What is loaded or stored. A spill has none, and nor has an opaque load of constant memory.
    pub(super) data: Option<NodeId>,
    /// `None` for a load.
    pub(super) store: Option<UndefAliases>,
}

/// For a load of the original, by its segment and its place among the pieces: the store that it gets its
/// value from, and how many bytes into that it starts.
pub(super) type Forwarded = FxHashMap<(SegmentId, usize), (usize, u8)>;

#[derive(Default)]
pub(super) struct Schedule {
    pub(super) obligations: Vec<Obligation>,
    /// The result's loads of which every piece has a twin.
    pub(super) matched: FxHashSet<(SegmentId, Location)>,
    /// Those of the original's that have none, and need none.
    pub(super) forwarded: Forwarded,
    /// The first two accesses that have changed places, and of which LLVM may know that they are apart.
    pub(super) doubt: Option<Gap>,
    /// The first access that has no match. It may get one once loads have their values from stores.
    pub(super) mismatch: Option<Gap>,
}

struct Matcher<'m> {
    programs: Sides<Program<'m>>,
    graph: &'m mut Graph,
    samples: Samples<'m>,
    facts: AliasFacts<'m>,
    swaps_left: usize,
    segment: SegmentId,
    schedule: Schedule,
}

/// Whether the two sides seem to make their accesses in another order, or other accesses.
pub(super) fn may_matter(programs: Sides<Program>, layout: &Layout) -> bool {
    layout.segments.iter().any(|segment| {
        let [ours, theirs] = [0, 1].map(|side| {
            let all = segment.moves[side].iter().filter_map(|step| match step {
                Move::Run(at) => programs[side].describe_access(*at),
                _ => None,
            });
            let mut stores = 0;
            let numbered = all.map(|own| {
                stores += usize::from(own.stores);
                (stores, own)
            });
            numbered.collect::<Vec<_>>()
        });
        let stores = |all: &[(usize, _)]| all.last().map_or(0, |(stores, _)| *stores);
        if ours == theirs {
            return false;
        }
        let known: FxHashSet<_> = ours.iter().collect();
        // A load that comes from another block is no sign of it.
        let is_moved = |own: &(usize, crate::machine::AccessOutline)| {
            !known.contains(own) && (own.1.stores || own.1.is_pair || stores(&ours) > 0)
        };
        stores(&ours) != stores(&theirs) || theirs.iter().any(is_moved)
    })
}

/// Whether the result lacks a load that a store may have served.
pub(super) fn may_forward(programs: Sides<Program>) -> bool {
    let [ours, theirs] = programs.map(|side| {
        let accesses = side.function.located().filter_map(|(at, _)| side.describe_access(at));
        accesses.fold([0, 0], |[loads, stores], own| {
            [loads + u32::from(!own.stores), stores + u32::from(own.stores)]
        })
    });
    ours[0] > theirs[0] && ours[1] > 0
}

impl Schedule {
    pub(super) fn of(
        programs: Sides<Program>,
        graph: &mut Graph,
        layout: &Layout,
        behaviours: &Sides<Behaviours>,
    ) -> Self {
        let count: usize = behaviours[0].iter().map(|own| own.pieces.len()).sum();
        let mut matcher = Matcher {
            programs,
            graph,
            samples: Samples::new(&layout.segments),
            facts: AliasFacts::of(programs[0].prepared.given),
            swaps_left: SWAPS + SWAPS_FOR_EACH * count,
            segment: SegmentId::new(0),
            schedule: Self::default(),
        };
        for (segment, contents) in layout.segments.iter_enumerated() {
            matcher.segment = segment;
            let (mut rest, mut first) =
                (behaviours.each_ref().map(|side| &side[segment].pieces[..]), 0);
            while let Some(stretch) = rest.iter().filter_map(|all| Some(all.first()?.stretch)).min()
            {
                let pieces = rest.each_mut().map(|all| {
                    let count = all.partition_point(|own| own.stretch == stretch);
                    all.split_off(..count).unwrap_or_default()
                });
                if let Err(gap) = matcher.match_stretch(pieces, first, contents.last) {
                    matcher.schedule.mismatch.get_or_insert(gap);
                }
                first += pieces[0].len();
            }
        }
        matcher.schedule
    }
}

impl Matcher<'_> {
    /// `first` is the place of the original's first piece in its segment, which ends at `last`.
    fn match_stretch(
        &mut self,
        [ours, theirs]: Sides<&[Piece]>,
        first: usize,
        last: Sides<Location>,
    ) -> Result<(), Gap> {
        let twins = self.guess_twins(ours, theirs);
        let mut is_taken = vec![false; ours.len()];
        twins.iter().filter_map(|(_, twin)| *twin).for_each(|twin| is_taken[twin] = true);
        for place in
            (0..ours.len()).filter(|place| !is_taken[*place] && ours[*place].store.is_none())
        {
            if let Some((store, skipped)) = self.source_of(&ours[place], &ours[..place]) {
                self.schedule
                    .forwarded
                    .insert((self.segment, first + place), (first + store, skipped));
            }
        }
        let lost =
            ours.iter().zip(&is_taken).find(|(own, is_taken)| own.store.is_some() && !**is_taken);
        let extra = twins.iter().find(|(own, twin)| own.store.is_some() && twin.is_none());
        if lost.is_some() || extra.is_some() {
            let at = [lost.map_or(last[0], |own| own.0.at), extra.map_or(last[1], |own| own.0.at)];
            let problem = if lost.is_some() {
                "the result has no match for the store"
            } else {
                "the result has an extra store"
            };
            return Err(Gap { at, obstacle: Obstacle::Effects, problem: problem.into() });
        }
        self.check_order(ours, &twins)?;
        for pieces in twins.chunk_by(|(a, _), (b, _)| a.at == b.at) {
            let pairs = pieces.iter().map(|(own, twin)| Some([ours[(*twin)?], *own]));
            if let Some(pairs) = pairs.collect::<Option<SmallVec<[_; 4]>>>() {
                self.require(&pairs)?;
            }
        }
        Ok(())
    }

    /// Each piece of the result with the place of its twin. A store that stands for two is cut in halves.
    fn guess_twins(&mut self, ours: &[Piece], theirs: &[Piece]) -> Vec<(Piece, Option<usize>)> {
        let mut waiting = FxHashMap::<_, SmallVec<[usize; 1]>>::default();
        for (place, own) in ours.iter().enumerate().rev() {
            waiting.entry(self.key(own)).or_default().push(place);
        }
        let (mut pending, mut twins): (Vec<_>, _) =
            (theirs.iter().rev().copied().collect(), Vec::new());
        let smallest = ours.iter().filter(|own| own.store.is_some()).map(|own| own.bytes).min();
        while let Some(own) = pending.pop() {
            let twin = waiting.get_mut(&self.key(&own)).and_then(SmallVec::pop);
            match twin.is_none().then(|| self.halves(own, smallest?)).flatten() {
                Some([low, high])
                    if waiting.contains_key(&self.key(&low))
                        || low.bytes > smallest.unwrap_or(0) =>
                {
                    pending.extend([high, low])
                }
                _ => twins.push((own, twin)),
            }
        }
        twins
    }

    fn key(&mut self, piece: &Piece) -> (bool, u8, u128) {
        (piece.store.is_some(), piece.bytes, self.samples.of(self.graph, piece.address, 64))
    }

    fn halves(&mut self, store: Piece, smallest: u8) -> Option<[Piece; 2]> {
        let may_cut =
            store.store.is_some() && store.bytes > smallest && !self.programs[1].is_big_endian();
        let (word, bytes) = (store.data.filter(|_| may_cut)?, store.bytes / 2);
        let whole = [Input { word, bits: 16 * bytes }];
        let upper =
            self.graph.compute(Computation::shift(-8 * bytes as i8), &whole, UndefAliases::NONE);
        let address = self.graph.offset(store.address, bytes.into());
        Some([Piece { bytes, ..store }, Piece { bytes, address, data: Some(upper), ..store }])
    }

    fn check_order(&mut self, ours: &[Piece], twins: &[(Piece, Option<usize>)]) -> Result<(), Gap> {
        // The twins so far of loads and of stores, in the original's order.
        let mut done = [Vec::new(), Vec::new()];
        for (own, place) in twins.iter().filter_map(|(own, twin)| Some((own, (*twin)?))) {
            let stores = usize::from(own.store.is_some());
            for earlier in &done[1 - stores..] {
                for passed in &earlier[earlier.partition_point(|other| *other < place)..] {
                    let gap = |obstacle| {
                        let problem =
                            "no proof that two accesses that have changed places are apart".into();
                        Gap { at: [ours[place].at, own.at], obstacle, problem }
                    };
                    match self.aliasing(&ours[place], &ours[*passed]) {
                        Aliasing::Apart => {}
                        Aliasing::Unknown => {
                            _ = self.schedule.doubt.get_or_insert_with(|| gap(Obstacle::Aliasing))
                        }
                        _ => return Err(gap(Obstacle::Effects)),
                    }
                }
            }
            done[stores].insert(done[stores].partition_point(|other| *other < place), place);
        }
        Ok(())
    }

    /// `a` comes first in the original.
    fn aliasing(&mut self, a: &Piece, b: &Piece) -> Aliasing {
        let Some(left) = self.swaps_left.checked_sub(1) else { return Aliasing::MayMeet };
        self.swaps_left = left;
        let (original, given) = (self.programs[0], self.programs[0].prepared.given);
        let is_aside = |own: &Piece| {
            original.prepared.slots.at(own.at).is_some() || original.is_constant_load(own.at)
        };
        let is_apart = match self.distance(a, b) {
            Some(bytes) => {
                are_disjoint([(0, a.bytes.into()), (bytes, b.bytes.into())])
                    || is_aside(a) && is_aside(b)
            }
            None if is_aside(a) || is_aside(b) => true,
            None if a.at.block == b.at.block && a.at.index <= b.at.index => {
                return self.facts.between(&given[a.at], &given[b.at]);
            }
            // In another run through a block, a name of the IR may stand for another trip's pointer.
            None => return self.facts.between(&given[a.at], &given[b.at]).max(Aliasing::Unknown),
        };
        if is_apart { Aliasing::Apart } else { Aliasing::MayMeet }
    }

    fn distance(&mut self, from: &Piece, to: &Piece) -> Option<i64> {
        (from.bytes > 0 && to.bytes > 0)
            .then(|| distance(self.graph, [from.address, to.address]))?
    }

    /// Adds the obligations for one instruction of the result, from its pieces and their twins.
    fn require(&mut self, pairs: &[Sides<Piece>]) -> Result<(), Gap> {
        let [original, result] = self.programs;
        let at = pairs[0].map(|own| own.at);
        let is_kept = |[ours, theirs]: &Sides<Piece>| {
            original.tells_no_less(ours.at, (result, theirs.at))
                && ours
                    .store
                    .zip(theirs.store)
                    .is_none_or(|(ours, theirs)| ours.are_kept_by(theirs))
        };
        let stores = pairs[0][0].store.is_some();
        if !pairs.iter().all(is_kept) {
            let problem = "the result promises more of the store than the original".into();
            return if stores {
                Err(Gap { at, obstacle: Obstacle::Effects, problem })
            } else {
                Ok(())
            };
        }
        for &[ours, theirs] in pairs {
            let mut claims: Claims =
                [(ours.address, theirs.address), (ours.stack_pointer, theirs.stack_pointer)]
                    .map(|(before, after)| Claim::low_bits(before, after, 64))
                    .into_iter()
                    .collect();
            match ours.data.zip(theirs.data) {
                Some((before, after)) if stores => {
                    claims.push(Claim::low_bits(before, after, 8 * ours.bytes))
                }
                Some((before, after)) => self.graph.note_same_memory(before, after),
                None => {}
            }
            self.schedule.obligations.push(Obligation {
                segment: self.segment,
                at: ours.at,
                in_result: Some(theirs.at),
                subject: if stores { Subject::Store } else { Subject::Load },
                alternatives: [claims].into(),
            });
        }
        self.schedule.matched.insert((self.segment, at[1]));
        Ok(())
    }

    /// The place of the store among the `earlier` pieces that has written all of `load`, and how far into it that is.
    fn source_of(&mut self, load: &Piece, earlier: &[Piece]) -> Option<(usize, u8)> {
        let mut stores = earlier.iter().enumerate().rev().filter(|(_, own)| own.store.is_some());
        let (place, store) = stores.find(|(_, own)| self.aliasing(own, load) != Aliasing::Apart)?;
        let skipped = u8::try_from(self.distance(store, load)?).ok()?;
        let spare = store.bytes.checked_sub(load.bytes).filter(|_| store.data.is_some())?;
        (skipped <= spare && (spare == 0 || !self.programs[0].is_big_endian()))
            .then_some((place, skipped))
    }
}
