//! Allocation hints, and the `registers:` list in which MIR keeps them.
//!
//! A hint passes to the register that takes its owner's place. A register without one prefers the
//! physical register of its most frequent copy, which the allocator can then remove.

use std::fmt::Write;

use copyproof_mir::{Attribute, Function, PhysReg, Reg, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};

use super::{Context, Mechanism};
use crate::analysis::{CopyLike, UnionFind};

type Hints = IndexVec<VirtReg, Option<Reg>>;

/// Writes the `registers:` list anew, with each register's present class and hint.
pub(super) fn declare(
    function: &mut Function,
    successors: &mut UnionFind<VirtReg>,
    context: &Context,
) {
    let mut hints: Hints = index_vec![None; function.virtuals.len()];
    for (owner, hint) in function.allocation_hints() {
        let hint = if let Reg::Virt(reg) = hint { successors.find(reg).into() } else { hint };
        offer(function, &mut hints, successors.find(owner), hint);
    }
    for (owner, hint) in copied(function, context) {
        if offer(function, &mut hints, owner, hint.into()) {
            context.counts.fire(Mechanism::Hint);
        }
    }
    // Other keys may name registers that no instruction names any more.
    let lists_all = function.attributes.iter().any(|a| a.key == "registers" || a.key == "liveins");
    let mut value = String::new();
    for (info, hint) in function.virtuals.iter().zip(hints) {
        if is_number(&info.name) && (lists_all || hint.is_some()) {
            let hint = hint.map(|reg| function.show_reg(&RegOperand::read(reg)).to_string());
            let (id, class, hint) = (&info.name, &info.class_name, hint.unwrap_or_default());
            _ = write!(value, "\n  - {{ id: {id}, class: {class}, preferred-register: '{hint}' }}");
        }
    }
    match function.attributes.iter_mut().find(|attribute| attribute.key == "registers") {
        _ if value.is_empty() => {}
        Some(attribute) => attribute.value = value,
        None => function.attributes.push(Attribute { key: "registers".into(), value }),
    }
}

/// Only registers with numbers for names can be listed.
fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Gives `owner` the hint if it has none and could follow it, and says whether it did.
fn offer(function: &Function, hints: &mut Hints, owner: VirtReg, hint: Reg) -> bool {
    let class = function.virtuals[owner].class;
    let suits = match hint {
        Reg::Phys(reg) => class.is_some_and(|class| class.contains(reg)),
        Reg::Virt(reg) => {
            let shapes = [class, function.virtuals[reg].class].map(|class| Some(class?.shape));
            reg != owner && shapes[0] == shapes[1]
        }
    };
    let is_taken = suits && hints[owner].is_none();
    if is_taken {
        hints[owner] = Some(hint);
    }
    is_taken
}

/// The whole virtual and allocatable physical registers that a copy links, deepest loops first.
fn copied(function: &Function, context: &Context) -> Vec<(VirtReg, PhysReg)> {
    let mut links = Vec::new();
    for (at, instruction) in function.located() {
        let Some(CopyLike { def, source, .. }) = CopyLike::of(function, instruction) else {
            continue;
        };
        let link = def.virt().zip(source.phys()).or(source.virt().zip(def.phys()));
        let is_free = |(_, reg): &(_, PhysReg)| !reg.units().intersects(context.abi.reserved);
        links.extend(link.filter(is_free).map(|link| (context.loops.depth(at.block), link)));
    }
    links.sort_by_key(|(depth, _)| std::cmp::Reverse(*depth));
    links.into_iter().map(|(_, link)| link).collect()
}
