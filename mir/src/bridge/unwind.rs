//! Checks the directives that tell the unwinder where a frame is, and where it has saved each register.
//!
//! They must be right at every call, since that is where an exception passes through.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};

use super::offsets::{Offsets, State};
use super::{Bridge, FrameAddress, Result, doubt};
use crate::{Abi, BlockId, Function, Instruction, InstructionFlags, Operation, PhysReg, Unit};

/// What the directives so far say.
#[derive(Clone, PartialEq)]
struct Rules {
    /// The stack pointer on entry is this register plus so many bytes.
    frame: (Unit, i64),
    /// The offset from there at which each register is saved.
    saved: BTreeMap<Unit, i64>,
    remembered: Vec<Self>,
}

/// In which order directives take effect.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// As they run. That is how they are meant until the blocks have their places.
    Paths,
    /// As they stand, which is how the unwinder reads them.
    Layout,
}

pub(super) fn is_directive(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::Annotation && instruction.name() == "CFI_INSTRUCTION"
}

impl Rules {
    /// `None` after a directive that isn't understood.
    fn after(mut self, instruction: &Instruction) -> Option<Self> {
        let Some(text) = instruction.trailer.as_deref().filter(|_| is_directive(instruction))
        else {
            return Some(self);
        };
        let text = text.split("debug-location").next()?.replace("<mcsymbol >", "");
        let words: Vec<_> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let unit = |name: &str| Some(PhysReg::from_name(name.strip_prefix('$')?)?.unit(0));
        match words[..] {
            ["def_cfa", name, bytes] => self.frame = (unit(name)?, bytes.parse().ok()?),
            ["def_cfa_register", name] => self.frame.0 = unit(name)?,
            ["def_cfa_offset", bytes] => self.frame.1 = bytes.parse().ok()?,
            ["offset", name, bytes] => _ = self.saved.insert(unit(name)?, bytes.parse().ok()?),
            ["restore" | "same_value", name] => _ = self.saved.remove(&unit(name)?),
            ["remember_state"] if self.remembered.len() < 8 => {
                self.remembered.push(Self { remembered: Vec::new(), ..self.clone() })
            }
            ["restore_state"] => {
                let Self { frame, saved, .. } = self.remembered.pop()?;
                (self.frame, self.saved) = (frame, saved);
            }
            _ => return None,
        }
        Some(self)
    }

    /// `state` is that after a call.
    fn describe(&self, state: &State, abi: &Abi) -> bool {
        let from_entry = |offset| FrameAddress::ON_ENTRY.plus(offset);
        let is_described = |unit: Unit| match self.saved.get(&unit) {
            Some(offset) => state.saved.contains(&(unit, from_entry(*offset))),
            None => !state.written.contains(unit),
        };
        let kept = abi.restored.iter().map(|reg| reg.unit(0)).chain(abi.frame_registers.iter());
        state.address_in(self.frame.0) == Some(from_entry(self.frame.1.wrapping_neg()))
            && kept.chain(self.saved.keys().copied()).all(is_described)
    }
}

/// The rules at the top of each block. `None` where they aren't known, or differ from path to path.
fn on_entry(function: &Function, order: Order) -> IndexVec<BlockId, Option<Rules>> {
    let first = Rules { frame: (Unit::SP, 0), saved: BTreeMap::new(), remembered: Vec::new() };
    let mut all: IndexVec<BlockId, Option<Option<Rules>>> = index_vec![None; function.blocks.len()];
    let mut pending = vec![(Function::ENTRY, Some(first))];
    while let Some((id, rules)) = pending.pop() {
        let joined = if all[id].as_ref().is_none_or(|old| *old == rules) { rules } else { None };
        if all[id].replace(joined.clone()).as_ref() == Some(&joined) {
            continue;
        }
        let code = &function.blocks[id].instructions;
        let at_end = joined.and_then(|rules| code.iter().try_fold(rules, Rules::after));
        let next = match order {
            Order::Paths => function.successors(id),
            Order::Layout => {
                Some(id + 1).filter(|next| *next < all.len_idx()).into_iter().collect()
            }
        };
        pending.extend(next.into_iter().map(|to| (to, at_end.clone())));
    }
    all.into_iter().map(Option::flatten).collect()
}

pub(super) fn check(function: &Function, offsets: &Offsets, abi: &Abi, order: Order) -> Result {
    if function.declaration.has("nounwind") && !function.instructions().any(is_directive) {
        return Ok(());
    }
    let (tops, mut rules) = (on_entry(function, order), None);
    offsets.try_each(|at, [_, state]| {
        let (own, earlier) =
            (&function[at], if at.index == 0 { tops[at.block].clone() } else { rules.take() });
        rules = earlier.and_then(|rules| rules.after(own));
        let is_call = own.unnamed_defs().contains(Unit::LR);
        match is_call && rules.as_ref().is_none_or(|rules| !rules.describe(state, abi)) {
            true => doubt(format!(
                "has unwind directives that may not describe its frame at the call in bb.{}",
                function.blocks[at.block].number
            )),
            false => Ok(()),
        }
    })
}

impl Bridge<'_> {
    /// Once the blocks have their places, `cfi-fixup` adds directives that are no part of a prologue or an epilogue.
    pub(super) fn mend_directives(&mut self, abi: &Abi) -> Result {
        let is_added = |own: &Instruction| {
            is_directive(own) && !InstructionFlags::OF_FRAME.iter().any(|flag| own.flags.has(*flag))
        };
        let [original, result] = self.sides();
        if abi.restored.is_empty()
            || !result.instructions().any(is_added)
            || original.instructions().any(is_added)
        {
            return Ok(());
        }
        check(result, &Offsets::of(result, FrameAddress::ON_ENTRY), abi, Order::Layout)?;
        self.blank(1, is_added);
        Ok(())
    }
}
