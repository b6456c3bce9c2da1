//! Whether stack objects that share a place are ever live together.
//!
//! An object holds nothing until its address is taken. LLVM also takes for granted that no address is left
//! over from an earlier life of the object, which its markers don't promise.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::colouring::Places;
use super::{Result, doubt, flaw};
use crate::analysis::Cfg;
use crate::{BlockId, Function, Location, Operand, Problem, StackRef};

type Objects = BTreeSet<StackRef>;

/// What is so at one point.
#[derive(Clone, Default, PartialEq)]
struct Lives {
    /// Those that are between their markers on some path to it.
    started: Objects,
    /// Those that are not, on some path.
    ended: Objects,
    /// Those whose address may have been taken.
    named: Objects,
    /// Those that may hold something.
    live: Objects,
}

/// Two objects with one place, of which one comes to life while the other may be live.
struct Clash {
    objects: [StackRef; 2],
    /// Whether the code names the later one where that has started on every path.
    is_sure: bool,
}

pub(super) fn check_lives(function: &Function, places: &Places) -> Result {
    if function.may_return_twice() || function.has_funclets() {
        return doubt("shares stack objects where control may arrive by an edge that isn't shown");
    }
    let cfg = Cfg::of(function);
    let [plain, with_old_addresses] = [false, true].map(|own| clashes(function, &cfg, places, own));
    if let Some(clash) = plain.iter().find(|own| own.is_sure) {
        return flaw(Problem::OverlappingObjects(clash.objects));
    }
    let condition = match plain.is_empty() {
        true => "no address of them is kept from before their lives start",
        false => "neither is used on a path on which its life hasn't started",
    };
    with_old_addresses.first().map_or(Ok(()), |Clash { objects: [a, b], .. }| {
        doubt(format!("gives {a} and {b} one place, which is right only if {condition}"))
    })
}

/// With `addresses_last`, an object whose address has been taken is live as soon as it starts again.
fn clashes(function: &Function, cfg: &Cfg, places: &Places, addresses_last: bool) -> Vec<Clash> {
    let markers = function.instructions().filter(|own| own.name() == "LIFETIME_START");
    let marked: Objects =
        markers.flat_map(|own| &own.operands).filter_map(Operand::stack_object).collect();
    let shares =
        |id: &StackRef| places.iter().any(|(own, to)| own != id && places.get(id) == Some(to));
    let sharing: Objects = places.keys().copied().filter(shares).collect();
    let mut on_entry: IndexVec<BlockId, Option<Lives>> = index_vec![None; function.blocks.len()];
    let (started, ended) = (&sharing - &marked, &sharing & &marked);
    on_entry[Function::ENTRY] = Some(Lives { started, ended, ..Lives::default() });
    let mut found: IndexVec<BlockId, Vec<Clash>> = on_entry.iter().map(|_| Vec::new()).collect();
    let mut pending = BTreeSet::from([Function::ENTRY]);
    while let Some(block) = pending.pop_first() {
        let mut lives = on_entry[block].clone().unwrap_or_default();
        let mut pass_on = |lives: &Lives, to: BlockId| {
            let old = on_entry[to].clone();
            let joined = on_entry[to].get_or_insert_default();
            joined.join(lives);
            pending.extend((old.as_ref() != Some(joined)).then_some(to));
        };
        found[block].clear();
        let code = function.blocks[block].instructions.iter().enumerate();
        for (index, instruction) in code.filter(|(_, own)| !own.is_debug()) {
            let objects = instruction.operands.iter().filter_map(Operand::stack_object);
            for id in objects.filter(|id| sharing.contains(id)) {
                if lives.step(instruction.name(), id, addresses_last) {
                    let is_rival = |own: &&StackRef| **own != id && places[*own] == places[&id];
                    let is_sure = !lives.ended.contains(&id);
                    let rival = lives.live.iter().find(is_rival);
                    found[block].extend(rival.map(|own| Clash { objects: [*own, id], is_sure }));
                }
            }
            // A call may throw before the end of its block.
            if function.forks_at(Location { block, index }) {
                function.side_exits(block).iter().for_each(|to| pass_on(&lives, *to));
            }
        }
        cfg.successors[block].iter().for_each(|to| pass_on(&lives, *to));
    }
    found.into_iter().flatten().collect()
}

impl Lives {
    fn join(&mut self, other: &Self) {
        self.started.extend(&other.started);
        self.ended.extend(&other.ended);
        self.named.extend(&other.named);
        self.live.extend(&other.live);
    }

    /// Says whether the instruction `name`, which names `id`, may bring that to life.
    fn step(&mut self, name: &str, id: StackRef, addresses_last: bool) -> bool {
        let is_live = match name {
            "LIFETIME_END" => {
                self.started.remove(&id);
                self.live.remove(&id);
                self.ended.insert(id);
                false
            }
            "LIFETIME_START" => {
                self.started.insert(id);
                self.ended.remove(&id);
                addresses_last && self.named.contains(&id)
            }
            _ => {
                self.named.insert(id);
                self.started.contains(&id)
            }
        };
        self.live.extend(is_live.then_some(id));
        is_live
    }
}
