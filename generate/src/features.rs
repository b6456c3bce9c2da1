//! Names for what a function contains, whoever made it.

use copyproof_mir::{Block, Function, Instruction, Opcode, Operand, Operation, RegOperand};

/// The features that `function` uses, each once, in a fixed order.
pub fn features(function: &Function) -> impl Iterator<Item = &'static str> {
    let has_loop = |id| function.successors(id).iter().any(|to| *to <= id);
    let has_branch = |id| function.successors(id).len() > 1;
    let graph = [
        ("branch", function.blocks.indices().any(has_branch)),
        ("loop", function.blocks.indices().any(has_loop)),
        ("landing-pad", function.blocks.iter().any(Block::is_landing_pad)),
        ("sve", function.uses_scalable_registers()),
    ];
    let mut used = [false; FEATURES.len()];
    for instruction in function.instructions() {
        for (is_used, (_, test)) in used.iter_mut().zip(FEATURES) {
            *is_used = *is_used || test(function, instruction);
        }
    }
    let code = FEATURES.iter().map(|(name, _)| *name).zip(used);
    graph.into_iter().chain(code).filter_map(|(name, is_used)| is_used.then_some(name))
}

type Test = fn(&Function, &Instruction) -> bool;

const FEATURES: &[(&str, Test)] = &[
    ("phi", |_, i| i.opcode == Opcode::PHI),
    ("call", |_, i| i.operation() == Operation::Call),
    ("load", |_, i| matches!(i.operation(), Operation::Memory(op) if !op.store)),
    ("store", |_, i| matches!(i.operation(), Operation::Memory(op) if op.store)),
    ("flags", |_, i| i.opcode.facts().reads_flags()),
    ("tie", |_, i| i.opcode.facts().ties().next().is_some()),
    ("early-clobber", |_, i| i.defs().any(|def| def.early_clobber)),
    ("tuple", |f, i| i.regs().filter_map(|o| f.try_lanes(o)).any(|lanes| lanes.shape.count > 1)),
    ("cross-bank-copy", |f, i| {
        let mut banks = i.regs().filter_map(|o| Some(f.try_lanes(o)?.shape.bank));
        i.opcode == Opcode::COPY && banks.next() != banks.next()
    }),
    ("real-move", |_, i| i.is_move()),
    ("sub-register-use", |_, i| i.reads().any(|operand| operand.sub.is_some())),
    ("partial-def", |_, i| i.defs().any(|def| def.sub.is_some())),
    ("undef-use", |_, i| i.regs().any(|operand| operand.undef && !operand.is_def)),
    ("implicit-def", |_, i| i.opcode == Opcode::IMPLICIT_DEF),
    ("implicit-super-register", |_, i| {
        let encloses = |whole: &RegOperand| {
            i.regs().any(|part| !part.implicit && part.units().intersects(whole.units()))
        };
        i.mask().is_none() && i.regs().any(|operand| operand.implicit && encloses(operand))
    }),
    ("reg-sequence", |_, i| i.opcode == Opcode::REG_SEQUENCE),
    ("insert-subreg", |_, i| i.opcode == Opcode::INSERT_SUBREG),
    ("subreg-to-reg", |_, i| i.opcode == Opcode::SUBREG_TO_REG),
    ("kill", |_, i| i.opcode == Opcode::KILL),
    ("debug-value", |_, i| i.is_debug()),
    ("stack-object", |_, i| i.operands.iter().any(Operand::is_stack_object)),
    ("inline-assembly", |_, i| i.is_assembly()),
    ("asm-goto", |_, i| i.name() == "INLINEASM_BR"),
];
