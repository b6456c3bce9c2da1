//! Keeps a function's YAML attributes readable by llc while its body changes.

use copyproof_mir::{Function, Instruction, MemoryBase, Operand, Operation};

/// Whether llc needs the attribute `key` to read the body.
pub(super) fn is_needed(function: &Function, key: &str) -> bool {
    let names_object = |instruction: &Instruction| {
        let accessed = instruction.memory_operands().filter_map(|access| match access.base {
            Some(MemoryBase::StackObject(object)) => Some(object),
            _ => None,
        });
        let mut objects =
            instruction.operands.iter().filter_map(Operand::stack_object).chain(accessed);
        objects.any(|object| object.is_fixed == (key == "fixedStack"))
    };
    function.instructions().any(|instruction| match key {
        "stack" | "fixedStack" => names_object(instruction),
        "constants" => instruction.operands.iter().any(|operand| operand.constant().is_some()),
        "jumpTable" => instruction.operands.iter().any(|operand| operand.jump_table().is_some()),
        "frameInfo" => instruction.operation() == Operation::CallFrame,
        _ => false,
    })
}

/// Drops what names virtual registers, blocks or instructions by number, unless the body needs
/// it. The body states each register's class.
pub(crate) fn drop_numbered_attributes(function: &mut Function) {
    const KEYS: [&str; 6] = [
        "registers",
        "liveins",
        "callSites",
        "calledGlobals",
        "debugValueSubstitutions",
        "jumpTable",
    ];
    for key in KEYS {
        if !is_needed(function, key) {
            function.attributes.retain(|attribute| attribute.key != key);
        }
    }
    function.forget_shrink_wrapping();
}
