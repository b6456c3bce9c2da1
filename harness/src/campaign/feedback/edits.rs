//! The kinds of change that a pass made to a function.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use copyproof_mir::{Function, Instruction, Opcode, Operand, Operation, Reg, RegOperand};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A hash of something removed or added, such as "a vector load that reads the zero register".
/// It names no register or immediate, so that it survives shrinking.
pub(crate) type Edit = u64;

/// One function of the pair.
struct Side<'f> {
    function: &'f Function,
    /// Passes renumber virtual registers, so each is known by the opcode that first writes it.
    writers: Vec<Option<Opcode>>,
}

/// Sorted, and each once.
pub(crate) fn edits(before: &Function, after: &Function) -> Vec<Edit> {
    let sides = [before, after].map(Side::new);
    let identities = sides.each_ref().map(|side| {
        side.function.instructions().map(|i| (side.identity(i), i)).collect::<Vec<_>>()
    });
    let mut surplus =
        FxHashMap::<u64, i32>::with_capacity_and_hasher(2 * identities[0].len(), FxBuildHasher);
    for (instructions, sign) in identities.iter().zip([1, -1]) {
        instructions
            .iter()
            .for_each(|(identity, _)| *surplus.entry(*identity).or_default() += sign);
    }
    let mut edits = vec![hash(after.blocks.len().wrapping_sub(before.blocks.len()))];
    for ((side, instructions), sign) in sides.iter().zip(&identities).zip([1, -1]) {
        let unmatched = instructions.iter().filter(|(identity, _)| surplus[identity] * sign > 0);
        for (_, instruction) in unmatched {
            edits.extend(side.traits(instruction).map(|found| hash((sign, found))));
        }
    }
    edits.sort_unstable();
    edits.dedup();
    edits
}

impl<'f> Side<'f> {
    fn new(function: &'f Function) -> Self {
        let mut writers = vec![None; function.virtuals.len()];
        for instruction in function.instructions() {
            for written in instruction.defs().filter_map(RegOperand::virt) {
                writers[written.index()].get_or_insert(instruction.opcode);
            }
        }
        Self { function, writers }
    }

    /// Equal for an instruction and its unchanged self in the other function.
    fn identity(&self, instruction: &Instruction) -> u64 {
        let of_operand = |operand: &Operand| match operand {
            Operand::Reg(used @ RegOperand { reg: Reg::Virt(reg), .. }) => {
                hash((self.role(used), self.writers[reg.index()].filter(|_| !used.is_def)))
            }
            Operand::Reg(used) => hash((self.role(used), used.reg)),
            Operand::Imm(value) => hash(value),
            _ => 0,
        };
        let operands = instruction.operands.iter().map(of_operand);
        operands.fold(hash(instruction.opcode), |all, one| hash((all, one)))
    }

    /// A copy has one trait, for both of its ends. Anything else has one for each register.
    fn traits(&self, instruction: &Instruction) -> impl Iterator<Item = u64> {
        let kind = kind(instruction.operation());
        let roles = instruction.regs().map(move |operand| hash((kind, self.role(operand))));
        let is_copy = instruction.operation() == Operation::Copy;
        let whole = match is_copy {
            true => roles.clone().take(3).fold(kind, |all, one| hash((all, one))),
            false => kind,
        };
        roles.filter(move |_| !is_copy).chain([whole])
    }

    /// Leaves out `killed` and `dead`, which analyses set everywhere.
    fn role(&self, operand: &RegOperand) -> u64 {
        let RegOperand { is_def, implicit, undef, early_clobber, sub, .. } = *operand;
        let shape = self.function.try_lanes(operand).map(|lanes| lanes.shape);
        let is_zero = operand.phys().map(|reg| reg.is_zero());
        hash((is_def, implicit, undef, early_clobber, sub.is_some(), shape, is_zero))
    }
}

fn kind(operation: Operation) -> u64 {
    let detail = match operation {
        Operation::Integer(op) => hash(discriminant(&op)),
        Operation::Memory(op) => hash(op.addressing),
        Operation::Branch(op) => hash(discriminant(&op)),
        _ => 0,
    };
    hash((discriminant(&operation), detail))
}

/// It has no random key, so campaigns repeat.
fn hash(value: impl Hash) -> u64 {
    // Zeros alone would hash to zero, however many they are.
    FxBuildHasher.hash_one((1u8, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(before: &str, after: &str) -> Vec<Edit> {
        let [before, after] = [before, after].map(|lines| {
            let body = lines.replace("; ", "\n    ");
            let text = format!("---\nname: f\nbody: |\n  bb.0:\n    {body}\n...\n");
            copyproof_mir::parse(&text).unwrap().functions.remove(0)
        });
        edits(&before, &after)
    }

    #[test]
    fn numbers_and_bystanders_make_no_difference() {
        let untouched = between("%1:gpr64 = COPY $x0", "%7:gpr64 = COPY $x0");
        let erased = between("$x1 = COPY $x0; $x0 = COPY $x1", "$x1 = COPY $x0");
        assert_eq!(untouched, between("$d0 = COPY $d1", "$d0 = COPY $d1"));
        assert_eq!(erased, between("$d0 = COPY $d1; $x5 = COPY $x9", "$d0 = COPY $d1"));
        assert_ne!(erased, untouched);
    }

    #[test]
    fn the_kind_of_register_does() {
        let forwarded = |source| between("$x1 = COPY $x2", &format!("$x1 = COPY {source}"));
        assert_eq!(forwarded("$x3"), forwarded("$x4"));
        assert_ne!(forwarded("$x3"), forwarded("$xzr"));
    }
}
