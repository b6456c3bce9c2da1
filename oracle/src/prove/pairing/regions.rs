//! Branches of the original that the result does without, by a select or a conditional compare.
//!
//! In SSA form, code with no effect can be run whether or not control gets to it: it defines only
//! registers that nothing else reads. So all arms of such a region are run, and selects stand for its branches.

use copyproof_mir::analysis::{Cfg, Dominators};
use copyproof_mir::{BlockId, Function, Instruction, Location, Operation, Unit};

use super::product::{Path, Stop};
use super::{Move, Sides, Start};
use crate::machine::Next;
use crate::machine::idle::destination;

/// How many blocks a region may run, counting each as often as it does.
const MOST_BLOCKS: u32 = 32;

/// How deep its branches may lie within each other.
const MOST_NESTING: u32 = 6;

/// How to guess which branches the result still has.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::prove) enum Guide {
    /// Those that go to blocks with the same numbers.
    Numbers,
    /// The same where llc has numbered the original's blocks in order, as it does when it reads a file.
    Places,
    /// None that it could do without.
    Fewest,
}

pub(super) struct Regions<'f> {
    functions: Sides<&'f Function>,
    guide: Guide,
    dominators: Dominators,
}

/// One region, while it is gone through.
struct Region<'r> {
    regions: &'r Regions<'r>,
    head: BlockId,
    moves: Vec<Move>,
    blocks_left: u32,
    /// The blocks with PHIs that it has run. A second run would leave those the values of the wrong arm.
    merges: Vec<BlockId>,
}

/// How a block ends.
enum End {
    Jump(BlockId),
    /// At this place, to the first block if it is taken.
    Branch(Location, [BlockId; 2]),
}

impl Guide {
    pub(super) fn is_same(
        self,
        functions: Sides<&Function>,
        [ours, theirs]: Sides<BlockId>,
    ) -> bool {
        let number = functions[1].blocks[theirs].number;
        match self {
            Self::Numbers => number == functions[0].blocks[ours].number,
            Self::Places => number == ours.raw(),
            Self::Fewest => false,
        }
    }
}

fn is_pure(function: &Function, instruction: &Instruction) -> bool {
    use Operation::{Annotation, Call, CallFrame, Memory, Return, TailCall};
    let is_own = |def: &copyproof_mir::RegOperand| match def.phys() {
        Some(reg) => reg.is_zero() || reg.unit(0) == Unit::NZCV,
        None => !function.shape(def).is_scalable(),
    };
    !matches!(
        instruction.operation(),
        Annotation | Call | CallFrame | Memory(_) | Return | TailCall
    ) && instruction.defs().all(is_own)
        && instruction
            .side_effects()
            .is_none_or(|own| !own.is_observed() && !own.loads && !own.may_raise && !own.is_marker)
}

/// The first instruction from `at` on that isn't a plain one, and how the block ends if that is a branch.
fn end_of(function: &Function, mut at: Location) -> Option<(usize, End)> {
    while Next::at(function, at) == Next::Instruction {
        at.index += 1;
    }
    let end = match Next::at(function, at) {
        Next::Edge(to) => End::Jump(to),
        Next::Branch(to) => match end_of(function, Location { index: at.index + 1, ..at })? {
            (_, End::Jump(other)) => End::Branch(at, [to, other]),
            _ => return None,
        },
        _ => return None,
    };
    Some((at.index, end))
}

fn skip_empty(function: &Function, block: BlockId) -> BlockId {
    destination(function, Location { block, index: 0 }).map_or(block, |(end, _)| end)
}

impl<'f> Regions<'f> {
    /// `None` unless the original is in SSA form.
    pub(super) fn of(functions: Sides<&'f Function>, guide: Guide) -> Option<Self> {
        let original = functions[0];
        let mut is_defined = vec![false; original.virtuals.len()];
        let mut defs = original.instructions().flat_map(Instruction::defs);
        let is_ssa = defs.all(|def| {
            def.virt().is_none_or(|reg| {
                def.sub.is_none() && !std::mem::replace(&mut is_defined[reg.index()], true)
            })
        });
        (is_ssa && original.tracks_liveness).then(|| Self {
            functions,
            guide,
            dominators: Dominators::of(&Cfg::of(original)),
        })
    }

    /// Adds the moves of the region that starts with the branch at `at`, if the result seems to lack that branch
    /// on its way to the end of `theirs`. It gives the block in which all arms meet, or else the region's two exits.
    pub(super) fn absorb(
        &self,
        at: Location,
        theirs: &Path,
        moves: &mut Vec<Move>,
    ) -> Option<Result<BlockId, [Start; 2]>> {
        let (_, End::Branch(_, arms)) = end_of(self.functions[0], at)? else { return None };
        let region = || Region {
            regions: self,
            head: at.block,
            moves: Vec::new(),
            blocks_left: MOST_BLOCKS,
            merges: Vec::new(),
        };
        if let (Stop::Branch(_), Some((_, End::Branch(_, targets)))) =
            (theirs.stop, end_of(self.functions[1], theirs.at))
        {
            let exits = targets.map(|own| skip_empty(self.functions[1], own));
            let reached = arms.map(|own| self.exit(exits, own));
            if reached == [Some(0), Some(1)]
                || reached == [Some(1), Some(0)]
                || exits[0] == exits[1] && !reached.contains(&None)
            {
                return None;
            }
            let (mut compound, mut edges) = (region(), [None; 2]);
            if compound.decide(at, arms, (exits, &mut edges)).is_some()
                && let [Some(taken), Some(other)] = edges
            {
                moves.append(&mut compound.moves);
                return Some(Err([taken, other].map(|[from, to]| Start::Edge(Some(from), to))));
            }
        }
        let mut diamond = region();
        let tail = diamond.meeting(arms, MOST_NESTING)?;
        diamond.select(at, arms, tail)?;
        moves.extend(diamond.moves.into_iter().chain([Move::Settle(tail)]));
        Some(Ok(tail))
    }

    /// Which of the result's `exits` the original's `block` seems to be.
    fn exit(&self, exits: [BlockId; 2], block: BlockId) -> Option<usize> {
        let block = skip_empty(self.functions[0], block);
        exits.iter().position(|own| self.guide.is_same(self.functions, [block, *own]))
    }
}

impl<'r> Region<'r> {
    fn function(&self) -> &'r Function {
        self.regions.functions[0]
    }

    /// Running an arm loses every physical register, so no block of a region may need one.
    fn needs_no_register(&self, id: BlockId) -> bool {
        let block = &self.function().blocks[id];
        block.live_ins.is_empty() && block.other_live_ins.is_empty() && !block.is_landing_pad()
    }

    /// How many instructions `block` has before its end, and that end, if it may be run in any case.
    fn inside(&self, block: BlockId) -> Option<(usize, End)> {
        let function = self.function();
        let is_inside = block != self.head
            && self.regions.dominators.dominates(self.head, block)
            && self.needs_no_register(block)
            && function.blocks[block]
                .instructions
                .iter()
                .all(|own| is_pure(function, own) || own.target().is_some());
        is_inside.then(|| end_of(function, Location { block, index: 0 }))?
    }

    fn run(&mut self, from: BlockId, to: BlockId) -> Option<End> {
        self.blocks_left = self.blocks_left.checked_sub(1)?;
        let (count, end) = self.inside(to).filter(|_| !self.merges.contains(&to))?;
        self.merges.extend((!self.function().blocks[to].phis().is_empty()).then_some(to));
        self.moves.push(Move::Enter { from: Some(from), to });
        self.moves.extend((0..count).map(|index| Move::Run(Location { block: to, index })));
        Some(end)
    }

    /// The first block that every path from both `arms` comes to.
    fn meeting(&self, arms: [BlockId; 2], nesting: u32) -> Option<BlockId> {
        let nesting = nesting.checked_sub(1)?;
        let next = |block: &BlockId| match self.inside(*block)?.1 {
            End::Jump(to) => Some(to),
            End::Branch(_, arms) => self.meeting(arms, nesting.min(2)),
        };
        let [ours, theirs] =
            arms.map(|arm| std::iter::successors(Some(arm), next).take(MOST_NESTING as usize));
        let theirs: Vec<_> = theirs.collect();
        ours.into_iter().find(|own| theirs.contains(own)).filter(|own| self.needs_no_register(*own))
    }

    /// Leaves what the PHIs of `tail` get, by the branch at `at`.
    fn select(&mut self, at: Location, arms: [BlockId; 2], tail: BlockId) -> Option<()> {
        let function = self.function();
        if !function.blocks[tail].phis().iter().all(|own| is_pure(function, own)) {
            return None;
        }
        self.moves.push(Move::Test(at));
        arms.into_iter().try_for_each(|arm| self.arrive(at.block, arm, tail))?;
        self.moves.push(Move::Choose);
        Some(())
    }

    fn arrive(&mut self, from: BlockId, mut block: BlockId, tail: BlockId) -> Option<()> {
        if block == tail {
            self.moves.push(Move::Arrive { from, to: tail });
            return Some(());
        }
        let mut end = self.run(from, block)?;
        loop {
            match end {
                End::Jump(to) => return self.arrive(block, to, tail),
                End::Branch(at, arms) => {
                    let inner = self.meeting(arms, MOST_NESTING)?;
                    self.select(at, arms, inner)?;
                    if inner == tail {
                        return Some(());
                    }
                    self.moves.push(Move::Settle(inner));
                    // Its PHIs have their values, so it is run without being entered.
                    let entry = self.moves.len();
                    (end, block) = (self.run(block, inner)?, inner);
                    self.moves.remove(entry);
                }
            }
        }
    }

    /// Leaves whether the branch at `at` leads to the first of the result's `exits`. `edges` gets an edge into each.
    fn decide(
        &mut self,
        at: Location,
        arms: [BlockId; 2],
        (exits, edges): ([BlockId; 2], &mut [Option<[BlockId; 2]>; 2]),
    ) -> Option<()> {
        self.moves.push(Move::Test(at));
        for mut to in arms {
            let mut from = at.block;
            let exit = loop {
                if let Some(exit) = self.regions.exit(exits, to) {
                    break Some(exit);
                }
                match self.run(from, to)? {
                    End::Jump(next) => (from, to) = (to, next),
                    End::Branch(at, arms) => {
                        break self.decide(at, arms, (exits, edges)).map(|()| None)?;
                    }
                }
            };
            if let Some(exit) = exit {
                let [known, same] = *edges[exit].get_or_insert([from, to]);
                if same != to
                    || !self.needs_no_register(to)
                    || !self.bring_the_same([known, from], to)
                {
                    return None;
                }
                self.moves.push(Move::Outcome(exit == 0));
            }
        }
        self.moves.push(Move::Choose);
        Some(())
    }

    fn bring_the_same(&self, sources: [BlockId; 2], to: BlockId) -> bool {
        self.function().blocks[to].phis().iter().all(|phi| {
            let [ours, theirs] = sources.map(|from| {
                phi.incoming()
                    .find(|(_, own)| *own == from)
                    .map(|(own, _)| (own.reg, own.sub, own.undef))
            });
            ours == theirs
        })
    }
}
