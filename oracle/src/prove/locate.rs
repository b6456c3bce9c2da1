//! Follows a failed proof back to the instruction at which the two functions part.
//!
//! It starts at each effect or branch whose inputs aren't proved, and goes from each such input to
//! the instructions that wrote it. If those are twins, and an input of theirs isn't proved either, they
//! only pass the difference on. Where they aren't twins, either the reader names another register, or
//! one of the writers does. Passes rename registers too, so the rarest renaming gets the blame.

use std::collections::VecDeque;

use copyproof_mir::Location;
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::Claim;
use super::dominance::Layout;
use super::obligations::Obligation;
use super::pairing::{SegmentId, Sides};
use super::provenance::{Provenance, Source, StepId, Writer};
use super::search::Search;
use super::twins::Twins;

/// Where a pair first differs.
pub(crate) struct Parting {
    pub(crate) at: Sides<Location>,
    /// Places of the original, from there to one where the difference would be seen.
    pub(crate) route: Vec<Location>,
    /// Whether the two sides have the same branches and effects.
    pub(crate) is_in_step: bool,
}

/// Two cells whose values aren't proved equal.
#[derive(Clone, Copy)]
struct Lead {
    sources: Sides<Source>,
    /// The twins that read them, maybe through copies and joins, and the cells that those name.
    reader: (Sides<StepId>, Sides<Source>),
    /// The result's copy that has no twin and that it was last followed through.
    stray: Option<StepId>,
    /// Its place in [`Locator::trail`].
    trail: usize,
}

struct Suspect {
    /// Whether it is as it was, whether the difference also comes from further back, and the votes.
    rank: (bool, bool, u32),
    steps: Sides<StepId>,
    trail: usize,
}

pub(super) struct Locator<'l, 'p> {
    search: &'l mut Search<'p>,
    layout: &'l Layout,
    sides: Sides<&'l Provenance>,
    twins: Twins<'l>,
    leads: VecDeque<Lead>,
    seen: FxHashSet<Sides<Source>>,
    examined: FxHashSet<Sides<StepId>>,
    /// Places of the original, each with the one that it passes its value to.
    trail: Vec<(Location, Option<usize>)>,
    suspects: Vec<Suspect>,
}

impl<'l, 'p> Locator<'l, 'p> {
    pub(super) fn new(
        search: &'l mut Search<'p>,
        layout: &'l Layout,
        sides: Sides<&'l Provenance>,
        twins: Twins<'l>,
    ) -> Self {
        let (leads, seen, examined, trail, suspects) = Default::default();
        Self { search, layout, sides, twins, leads, seen, examined, trail, suspects }
    }

    pub(super) fn locate(mut self, failed: &[&Obligation]) -> Option<Parting> {
        let steps_at = self.sides.map(|side| {
            side.steps
                .iter_enumerated()
                .map(|(id, step)| (step.at, id))
                .collect::<FxHashMap<_, _>>()
        });
        for obligation in failed {
            let theirs = obligation.in_result.and_then(|at| steps_at[1].get(&at)).copied();
            let ours = match obligation.is_of_result() {
                true => theirs.and_then(|own| self.twins.twin(1, own)),
                false => None,
            };
            let ours = ours.or(steps_at[0].get(&obligation.at).copied());
            let theirs = theirs.or(ours.and_then(|own| self.twins.twin(0, own)));
            ours.zip(theirs).into_iter().for_each(|steps| self.examine(steps.into(), None));
        }
        // Two sides with many merges could be paired in many more ways than they have steps.
        let mut left = 8 * (self.sides[0].steps.len() + self.sides[1].steps.len()) + 1000;
        while let Some(lead) = self.leads.pop_front().filter(|_| left > 0) {
            self.follow(lead);
            left -= 1;
        }
        let order = |own: &&Suspect| (own.rank, self.sides[0].steps[own.steps[0]].at);
        let best = self.suspects.iter().min_by_key(order)?;
        let at = [0, 1].map(|side| self.sides[side].steps[best.steps[side]].at);
        let trail = std::iter::successors(Some(best.trail), |place| self.trail[*place].1);
        let mut route: Vec<_> =
            [at[0]].into_iter().chain(trail.map(|own| self.trail[own].0)).collect();
        route.dedup();
        Some(Parting { at, route, is_in_step: true })
    }

    fn holds(&mut self, [ours, theirs]: Sides<Source>) -> bool {
        self.search.prove(Claim::low_bits(ours.word, theirs.word, ours.bits.min(theirs.bits)))
    }

    fn leave_trail(&mut self, at: Location, next: Option<usize>) -> usize {
        self.trail.push((at, next));
        self.trail.len() - 1
    }

    fn suspect(&mut self, steps: Sides<StepId>, votes: Option<u32>, is_root: bool, trail: usize) {
        self.suspects.push(Suspect {
            rank: (votes.is_none(), !is_root, votes.unwrap_or(0)),
            steps,
            trail,
        });
    }

    /// The inputs of twins that aren't proved equal.
    fn wrong_inputs(&mut self, steps: Sides<StepId>) -> Vec<Sides<Source>> {
        let [ours, theirs] = [0, 1].map(|side| &self.sides[side].steps[steps[side]]);
        let partner = |place: usize, own: &Source| {
            let by_cell = theirs.inputs.iter().find(|other| other.cell == own.cell);
            if ours.inputs.len() == theirs.inputs.len() {
                theirs.inputs.get(place)
            } else {
                by_cell.or(theirs.inputs.get(place))
            }
        };
        let pairs = ours
            .inputs
            .iter()
            .enumerate()
            .filter_map(|(place, own)| Some([*own, *partner(place, own)?]));
        let mut wrong: Vec<_> = pairs.filter(|pair| !self.holds(*pair)).collect();
        // The pass may have exchanged two inputs.
        if let [[a, x], [b, y], ..] = wrong[..] {
            match (self.holds([a, y]), self.holds([b, x])) {
                (true, true) => drop(wrong.drain(..2)),
                (true, false) => drop(wrong.splice(..2, [[b, x]])),
                (false, true) => drop(wrong.splice(..2, [[a, y]])),
                (false, false) => {}
            }
        }
        wrong
    }

    /// Looks into twins whose results differ.
    fn examine(&mut self, steps: Sides<StepId>, next: Option<usize>) {
        if !self.examined.insert(steps) {
            return;
        }
        let trail = self.leave_trail(self.sides[0].steps[steps[0]].at, next);
        let wrong = self.wrong_inputs(steps);
        // Its own constants may differ even if a loop brings that back to its inputs.
        let votes =
            self.twins.votes_for(steps, false).filter(|votes| wrong.is_empty() || *votes == 0);
        self.suspect(steps, votes, wrong.is_empty() || votes.is_some(), trail);
        self.leads.extend(wrong.into_iter().map(|sources| Lead {
            sources,
            reader: (steps, sources),
            stray: None,
            trail,
        }));
    }

    fn follow(&mut self, lead: Lead) {
        let Lead { sources, trail, .. } = lead;
        let steps =
            sources.map(|own| if let Writer::Step(id) = own.writer { Some(id) } else { None });
        let copied = [0, 1].map(|side| {
            let step = &self.sides[side].steps[steps[side]?];
            let (_, input) = step.moves.iter().find(|(to, _)| *to == sources[side].cell)?;
            Some(Source {
                bits: sources[side].bits.min(step.inputs[*input].bits),
                ..step.inputs[*input]
            })
        });
        let twins = steps[0]
            .zip(steps[1])
            .map(<[_; 2]>::from)
            .filter(|[a, b]| self.twins.twin(0, *a) == Some(*b));
        if twins.is_none() {
            self.blame(lead, steps, false);
        }
        if !self.seen.insert(sources) {
            return;
        }
        let depths = [0, 1].map(|side| self.lateness(side, sources[side].writer));
        let merge = |side: usize| match sources[side].writer {
            Writer::Merge(join) if depths[side] >= depths[1 - side] => Some(join),
            _ => None,
        };
        // Of two copies, the later may have been made from the earlier.
        let order = |side: usize| {
            let id = steps[side]?;
            let rank =
                if side == 0 { self.twins.twin(0, id) } else { self.twins.twin(1, id).map(|_| id) };
            Some((depths[side], rank.is_none(), rank))
        };
        let later_copy =
            (0..2).filter(|side| copied[*side].is_some()).max_by_key(|side| order(*side));
        match (twins, copied, merge(0).or(merge(1)), later_copy) {
            (Some(twins), [Some(ours), Some(theirs)], ..) if !self.holds([ours, theirs]) => {
                let (sources, at) = ([ours, theirs], self.sides[0].steps[twins[0]].at);
                let trail = self.leave_trail(at, Some(trail));
                self.leads.push_back(Lead {
                    sources,
                    reader: (twins, sources),
                    stray: None,
                    trail,
                });
            }
            (Some(twins), ..) => {
                self.suspect(
                    lead.reader.0,
                    self.twins.votes(lead.reader.1.map(|own| own.cell)),
                    false,
                    trail,
                );
                self.examine(twins, Some(trail));
            }
            (None, _, Some(join), _) => self.split(lead, join),
            (None, _, None, Some(side)) => {
                let mut next = lead;
                next.sources[side] = copied[side].unwrap_or(sources[side]);
                if side == 1 {
                    next.stray = steps[1].filter(|own| self.twins.twin(1, *own).is_none());
                }
                self.leads.push_back(next);
            }
            (None, _, None, None) => {
                // A pass may have folded one writer into the other, or made the original's again.
                // Either only passes the difference on.
                let remade = steps[0].zip(steps[1]).map(<[_; 2]>::from);
                let folded = steps[1]
                    .and_then(|own| Some([self.twins.twin(1, own)?, own]))
                    .or(remade.filter(|steps| self.twins.have_one_opcode(*steps)))
                    .filter(|twins| !self.wrong_inputs(*twins).is_empty());
                folded.into_iter().for_each(|twins| self.examine(twins, Some(trail)));
                self.blame(lead, steps, folded.is_none());
            }
        }
    }

    /// Orders writers that dominate one place.
    fn lateness(&self, side: usize, writer: Writer) -> (u32, u8) {
        match writer {
            Writer::Entry => (0, 0),
            Writer::Merge(join) => (self.layout.depth[join], 1),
            Writer::Step(id) => (self.layout.depth[self.sides[side].steps[id].segment], 2),
        }
    }

    fn split(&mut self, lead: Lead, join: SegmentId) {
        for &from in &self.layout.segments[join].predecessors {
            let on_edge = |side: usize| {
                let own = lead.sources[side];
                if own.writer != Writer::Merge(join) {
                    return Some(own);
                }
                let word = self.search.graph.cells[side].at_end(own.cell, from)?.value;
                Some(Source {
                    word,
                    writer: self.sides[side].writers.at_end(own.cell, from)?,
                    ..own
                })
            };
            let Some(sources) = on_edge(0).zip(on_edge(1)).map(<[_; 2]>::from) else { continue };
            if !self.holds(sources) {
                let trail = self.leave_trail(self.layout.segments[join].last[0], Some(lead.trail));
                self.leads.push_back(Lead { sources, trail, ..lead });
            }
        }
    }

    /// Notes those that may be at fault where the `writers` of a lead aren't twins.
    fn blame(
        &mut self,
        Lead { reader: (reader, named), stray, trail, .. }: Lead,
        writers: Sides<Option<StepId>>,
        is_root: bool,
    ) {
        let votes = self.twins.votes(named.map(|own| own.cell));
        // A copy that the pass has made has no twin to hold it against.
        let is_misread = || votes == Some(1) && self.twins.reads_old_name(reader[1], named[1].cell);
        let blamed =
            stray.filter(|_| is_root && !is_misread()).map_or(reader, |copy| [reader[0], copy]);
        self.suspect(blamed, votes, is_root, trail);
        for (side, writer) in writers.into_iter().enumerate() {
            let Some((own, twin)) = writer.and_then(|own| Some((own, self.twins.twin(side, own)?)))
            else {
                continue;
            };
            let steps = if side == 0 { [own, twin] } else { [twin, own] };
            // The reader is the likelier of two that are as odd.
            let odd = self.twins.votes_for(steps, true);
            if odd.is_some() && (votes.is_none() || odd < votes) {
                self.suspect(steps, odd, is_root, trail);
            }
        }
    }
}
