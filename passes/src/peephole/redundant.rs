//! Erases copies that repeat an earlier one in the same block.
//!
//! A virtual register never changes, so a second copy of it can give way to the first. The same
//! holds for a reserved register between two writes to it, and there a copy back to it changes
//! nothing either. Other physical registers are left alone: their copies are there for the ABI.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{
    Abi, Function, Instruction, Operation, Reg, RegClass, RegOperand, SubReg, Unit, UnitSet,
    VirtInfo, VirtReg,
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Mechanism;
use super::exposed::Exposed;
use super::zeros::are_lost_at_calls;
use crate::mechanism::Counts;
use crate::{Fault, Options};

/// Returns the registers that have gained readers.
pub(super) fn fold_copies(
    function: &mut Function,
    abi: &Abi,
    options: &Options,
    counts: &Counts,
) -> Vec<VirtReg> {
    let mut folder = Folder {
        exposed: Exposed::of(function, abi, options),
        calls: 0,
        virtuals: &function.virtuals,
        reserved: abi.reserved,
        options,
        writes: [0; Unit::COUNT],
        first_copies: FxHashMap::default(),
        saved: FxHashMap::default(),
        replacements: function.virtuals.indices().collect(),
    };
    for block in &mut function.blocks {
        if options.guards(Fault::FoldAcrossBlocks) {
            (folder.first_copies, folder.saved) = Default::default();
        }
        block.instructions.retain_mut(|instruction| {
            folder.rename(instruction);
            let folded = folder.fold(instruction);
            match folded {
                Some(mechanism) => counts.fire(mechanism),
                None => folder.count_writes(instruction),
            }
            folded.is_none()
        });
    }
    // A use may stand before its def in the layout.
    for block in &mut function.blocks {
        block.instructions.iter_mut().for_each(|instruction| folder.rename(instruction));
    }
    let replacements = folder.replacements.into_iter_enumerated();
    replacements.filter(|(reg, first)| reg != first).map(|(_, first)| first).collect()
}

/// What a copy reads. Two copies that read equal values give equal results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Value {
    reg: Reg,
    sub: Option<SubReg>,
    is_undef: bool,
    /// How many writes to a reserved register came before, or how many calls if those matter.
    writes: u32,
}

struct Folder<'a> {
    virtuals: &'a IndexVec<VirtReg, VirtInfo>,
    reserved: UnitSet,
    exposed: Exposed,
    calls: u32,
    options: &'a Options,
    /// How often each hardware register has been written so far.
    writes: [u32; Unit::COUNT],
    /// The block's first copy of each value into each class.
    first_copies: FxHashMap<(Value, Option<RegClass>), VirtReg>,
    /// The value that each of those copies holds.
    saved: FxHashMap<VirtReg, Value>,
    /// The register that stands for each one: itself, unless its copy was erased.
    replacements: IndexVec<VirtReg, VirtReg>,
}

impl Folder<'_> {
    /// Takes note of `instruction`, and says why it can go, if it can.
    fn fold(&mut self, instruction: &Instruction) -> Option<Mechanism> {
        if instruction.operation() != Operation::Copy || instruction.defs().count() > 1 {
            return None;
        }
        let (result, source) = (instruction.reg(0), instruction.reg(1));
        let Some(result) = result.virt() else {
            let saved = self.saved.get(&source.virt().filter(|_| source.sub.is_none())?)?;
            return (*saved == self.value(result)?).then_some(Mechanism::FoldReservedWrite);
        };
        let (mut value, class) = (self.value(source)?, self.virtuals[result].class);
        if are_lost_at_calls(class) && self.exposed.contains(result) {
            value.writes += self.calls;
        }
        let key = (value, class.filter(|_| self.options.guards(Fault::FoldIgnoreClass)));
        let first = *self.first_copies.entry(key).or_insert(result);
        if first == result {
            self.saved.insert(result, value);
            return None;
        }
        self.replacements[result] = first;
        Some(source.virt().map_or(Mechanism::FoldReservedRead, |_| Mechanism::FoldRepeat))
    }

    /// What `operand` holds now, unless it is an allocatable physical register.
    fn value(&self, operand: &RegOperand) -> Option<Value> {
        let units = operand.units();
        self.reserved.contains_all(units).then(|| Value {
            reg: operand.reg,
            sub: operand.sub.filter(|_| self.options.guards(Fault::FoldIgnoreSubregister)),
            is_undef: operand.undef,
            writes: units.iter().map(|unit| self.writes[unit.index()]).sum(),
        })
    }

    fn count_writes(&mut self, instruction: &Instruction) {
        self.calls += u32::from(instruction.mask().is_some());
        if self.options.guards(Fault::FoldIgnoreReservedWrite) {
            let changed = Footprint::of(instruction).changes;
            changed.iter().for_each(|unit| self.writes[unit.index()] += 1);
        }
    }

    fn rename(&self, instruction: &mut Instruction) {
        for operand in instruction.regs_mut() {
            if let Reg::Virt(reg) = &mut operand.reg {
                *reg = self.replacements[*reg];
            }
        }
    }
}
