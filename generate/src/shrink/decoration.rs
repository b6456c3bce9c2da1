//! The step that removes flags, attributes and other details that a reader must look past.

use copyproof_mir::opcode::OperandSpec;
use copyproof_mir::{
    BlockId, Function, Instruction, InstructionFlags, Location, Operand, Operation, RegClass,
    VirtReg,
};

use super::Subject;
use super::attributes::is_needed;
use super::edit::{Reduction, edit, halvings};
use super::forward::set_class;
use super::loops::trip_count_setters;
use super::tag::Tag;

/// One removable detail. Those that a failure is least likely to need come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Decoration {
    Attribute(usize),
    Label(BlockId),
    SuccessorList(BlockId),
    Trailer(Location),
    Flags(Location),
    Immediate(Location, usize),
    Class(VirtReg),
    Undef(Location, usize),
    Ending(Location, usize),
    Renamable(Location, usize),
}

/// Removes all the details, then those of one kind, then ever fewer. Last comes an edit that
/// changes nothing, after which the repair still drops unused live-ins.
pub(super) fn remove(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let (mut all, pinned) = (decorations(function), trip_count_setters(function));
    all.retain(|detail| !matches!(detail, Decoration::Immediate(at, _) if pinned.contains(&Tag::of(&function[*at]))));
    let kinds = all.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b));
    let harmless = all.iter().copied().take_while(|d| !matches!(d, Decoration::Immediate(..)));
    let mut groups = vec![all.clone(), harmless.collect()];
    groups.extend(kinds.clone().map(<[_]>::to_vec));
    groups.extend(kinds.flat_map(|kind| halvings(kind).skip(1)));
    groups.push(Vec::new());
    let removal = |group: Vec<Decoration>| {
        edit(move |function| group.iter().rev().for_each(|detail| detail.remove(function)))
    };
    groups.into_iter().map(removal).collect()
}

/// Every detail of `function`, in order.
pub(super) fn decorations(function: &Function) -> Vec<Decoration> {
    let mut all: Vec<_> = (0..function.attributes.len()).map(Decoration::Attribute).collect();
    for (id, block) in function.blocks.iter_enumerated() {
        let is_decorated = block.label.as_deref() != plainest_label(function, id);
        all.extend(is_decorated.then_some(Decoration::Label(id)));
        // An empty list is all that keeps a block from falling through.
        let listed = block.listed_successors.as_ref();
        let is_implied = listed.is_some_and(|list| !list.is_empty() || block.ends_in_barrier());
        all.extend(is_implied.then_some(Decoration::SuccessorList(id)));
    }
    let constrained =
        function.virtuals.indices().filter(|reg| usual_class(function, *reg).is_some());
    all.extend(constrained.map(Decoration::Class));
    for (at, instruction) in function.located().filter(|(_, instruction)| !instruction.is_debug()) {
        all.extend(instruction.trailer.is_some().then_some(Decoration::Trailer(at)));
        let has_flags = instruction.flags != InstructionFlags::default();
        all.extend(has_flags.then_some(Decoration::Flags(at)));
        let immediates = (0..instruction.operands.len()).filter(|i| can_zero(instruction, *i));
        all.extend(immediates.map(|index| Decoration::Immediate(at, index)));
        for (index, operand) in instruction.indexed_regs() {
            let is_undef_use = operand.undef && !operand.is_def;
            all.extend(is_undef_use.then_some(Decoration::Undef(at, index)));
            all.extend(operand.ends_value.then_some(Decoration::Ending(at, index)));
            all.extend(operand.renamable.then_some(Decoration::Renamable(at, index)));
        }
    }
    all.sort();
    all
}

impl Decoration {
    fn remove(self, function: &mut Function) {
        match self {
            Self::Label(id) => {
                function.blocks[id].label = plainest_label(function, id).map(Into::into)
            }
            Self::SuccessorList(id) => function.blocks[id].listed_successors = None,
            Self::Trailer(at) => function[at].trailer = None,
            Self::Attribute(index) => {
                if !is_needed(function, &function.attributes[index].key) {
                    function.attributes.remove(index);
                }
            }
            Self::Flags(at) => function[at].flags = InstructionFlags::default(),
            Self::Immediate(at, index) => function[at].operands[index] = Operand::Imm(0),
            Self::Class(reg) => {
                if let Some(class) = usual_class(function, reg) {
                    set_class(function, reg, class);
                }
            }
            Self::Undef(at, index) => function[at].reg_mut(index).undef = false,
            Self::Ending(at, index) => function[at].reg_mut(index).ends_value = false,
            Self::Renamable(at, index) => function[at].reg_mut(index).renamable = false,
        }
    }
}

/// LLVM trusts the mark on the target of an `asm goto`. Without it, a right pass looks wrong.
fn plainest_label(function: &Function, id: BlockId) -> Option<&'static str> {
    let goes_there = |own: &Instruction| {
        own.is_assembly() && own.operands.iter().any(|operand| operand.block() == Some(id))
    };
    let is_marked =
        function.blocks[id].attributes().any(|own| own == "inlineasm-br-indirect-target");
    (is_marked && function.instructions().any(goes_there))
        .then_some(" (inlineasm-br-indirect-target)")
}

/// The usual class of the register's shape, if it has another.
fn usual_class(function: &Function, reg: VirtReg) -> Option<RegClass> {
    let class = function.virtuals[reg].class?;
    Some(RegClass::of(class.shape)).filter(|usual| *usual != class)
}

fn can_zero(instruction: &Instruction, index: usize) -> bool {
    let spec = instruction.opcode.facts().operands.get(index);
    matches!(spec, Some(OperandSpec::Imm(spec)) if spec.legal.allows(0))
        && instruction.operands[index].imm().is_some_and(|value| value != 0)
        && instruction.operation() != Operation::CallFrame
}
