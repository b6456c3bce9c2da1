//! `stack-coloring` drops the lifetime markers, and gives one place to objects that are never live together.

use std::collections::{BTreeMap, BTreeSet};

use super::lives::check_lives;
use super::{Bridge, Result, doubt, flaw};
use crate::{
    AliasFacts, Function, Instruction, Operand, Problem, StackObject, StackObjectKind, StackRef,
};

/// For each object of the original, the result's that takes its place.
pub(super) type Places = BTreeMap<StackRef, StackRef>;

fn is_marker(instruction: &Instruction) -> bool {
    instruction.opcode.side_effects().is_some() && instruction.name().starts_with("LIFETIME_")
}

/// The function's own objects that its code names, in order.
fn named(function: &Function) -> impl Iterator<Item = StackRef> {
    let code = function.instructions().filter(|own| !own.is_debug() && !is_marker(own));
    code.flat_map(|own| &own.operands).filter_map(Operand::stack_object).filter(|id| !id.is_fixed)
}

impl Bridge<'_> {
    pub(super) fn share_objects(&mut self) -> Result {
        let [original, result] = self.sides();
        if !original.instructions().any(is_marker) || result.instructions().any(is_marker) {
            return Ok(());
        }
        let [old, new] = [original, result].map(|side| side.frame().objects);
        if old.len() > new.len() {
            let places = guess_places(original, result)?;
            check_room(&places, [&old, &new])?;
            check_lives(original, &places)?;
            let merged = merge(original, result, &places)?;
            self.functions[0] = std::borrow::Cow::Owned(merged);
        }
        self.blank(0, is_marker);
        Ok(())
    }
}

fn guess_places(original: &Function, result: &Function) -> Result<Places> {
    let places: Places = named(original).zip(named(result)).collect();
    match named(original).map(|id| places.get(&id).copied()).eq(named(result).map(Some)) {
        true => Ok(places),
        false => doubt("has fewer stack objects, and names them in other places"),
    }
}

fn check_room(places: &Places, [old, new]: [&[StackObject]; 2]) -> Result {
    let [ours, theirs] = [old, new].map(|all| {
        let unusual =
            all.iter().filter(|own| !own.id.is_fixed && own.kind != StackObjectKind::Default);
        unusual.map(|own| (own.kind, own.size, own.alignment))
    });
    if ours.ne(theirs) {
        return doubt("has other stack objects");
    }
    for (from, to) in places {
        let [from, to] =
            [(old, from), (new, to)].map(|(all, id)| all.iter().find(|own| own.id == *id));
        let Some((from, to)) = from.zip(to).filter(|(from, to)| {
            (from.kind, &from.stack_id) == (to.kind, &to.stack_id)
                && from.kind != StackObjectKind::SpillSlot
        }) else {
            return doubt("has other stack objects");
        };
        if from.size > to.size || from.alignment > to.alignment {
            return flaw(Problem::MisplacedObject(to.id));
        }
    }
    Ok(())
}

/// `original` with the objects of `result`. Later passes trust what memory operands say, so those of
/// the result must no longer keep apart what now has one place.
fn merge(original: &Function, result: &Function, places: &Places) -> Result<Function> {
    let mut names: Vec<_> =
        places.iter().map(|(from, to)| [from, to].map(StackRef::to_string)).collect();
    let [old, new] = [original, result].map(AliasFacts::of);
    if !old.allocas().is_empty() {
        // The pass puts one `alloca` in the place of the others, and may renumber them all.
        let Some((groups, renamed)) = alloca_groups(places, &old.allocas()).zip(old.names_in(&new))
        else {
            return doubt("shares stack objects whose `alloca` can't be told");
        };
        for group in groups {
            let shared: BTreeSet<_> =
                group.iter().filter_map(|own| renamed.get(own).copied()).collect();
            if shared.len() > 1 || new.has_tags(&shared) {
                return doubt("shares stack objects that its memory operands still keep apart");
            }
        }
        let changed = renamed.iter().filter(|(from, to)| from != to);
        names.extend(changed.map(|(from, to)| [from, to].map(|own| format!("%ir.{}", &own[1..]))));
    }
    let mut merged = original.clone();
    for instruction in merged.instructions_mut() {
        for operand in &mut instruction.operands {
            if let Some(to) = operand.stack_object().and_then(|id| places.get(&id)) {
                *operand = Operand::Text(to.to_string().into());
            }
        }
        let renamed = |text: &str| {
            let words = text.split_inclusive([' ', ',', ')']).map(|word| {
                let (name, end) = word.split_at(word.trim_end_matches([' ', ',', ')']).len());
                let name = StackRef::read(name).map_or(name.into(), |(id, _)| id.to_string());
                let to = names.iter().find(|[from, _]| *from == name);
                to.map_or(word.into(), |[_, to]| format!("{to}{end}"))
            });
            words.collect::<String>().into()
        };
        instruction.trailer = instruction.trailer.as_deref().map(renamed);
    }
    merged.adopt("stack", result);
    merged.forget("stack", |key| key == "local-offset");
    // Its alias facts are those of objects with places of their own.
    merged.declaration.ir = None;
    Ok(merged)
}

/// The `alloca`s of each set of objects with one place. Instruction selection numbers them in order.
fn alloca_groups<'t>(places: &Places, allocas: &[&'t str]) -> Option<Vec<Vec<&'t str>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    places.iter().for_each(|(from, to)| groups.entry(to).or_default().push(from));
    let alloca = |id: &StackRef| allocas.get(id.number as usize).copied();
    let shared = groups.into_values().filter(|group| group.len() > 1);
    shared.map(|group| group.into_iter().map(alloca).collect()).collect()
}
