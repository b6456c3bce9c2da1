//! Each feature turns up often enough to meet the others, and the code is worth testing.

use copyproof_generate::{Config, seeded};
use copyproof_mir::analysis::{Cfg, Liveness};
use copyproof_mir::{
    Abi, AbiOptions, BlockId, Form, Function, Instruction, InstructionFlags, Opcode, Operation,
    PhysReg, RegOperand, Shape,
};

const SAMPLE: usize = 2000;

/// A name, the least percentage of functions that must have it, and how to recognise it.
type Feature = (&'static str, usize, fn(&Function, &Instruction) -> bool);

fn sample(form: Form) -> Vec<Function> {
    let config = Config { form, ..Config::default() };
    (0..SAMPLE as u64).map(|index| seeded(&config, 7, index)).collect()
}

fn percent(functions: &[Function], has: impl Fn(&Function) -> bool) -> usize {
    functions.iter().filter(|function| has(function)).count() * 100 / functions.len()
}

fn assert_features(form: Form, features: &[Feature]) {
    let functions = sample(form);
    let rate = |has: fn(&Function, &Instruction) -> bool| {
        percent(&functions, |f| f.instructions().any(|instruction| has(f, instruction)))
    };
    let rates = features.iter().map(|(name, least, has)| (*name, *least, rate(*has)));
    let rare: Vec<_> = rates.filter(|(_, least, found)| found < least).collect();
    assert_eq!(rare, [], "too rare in {form:?} code");
}

/// Whether `instruction` is a COPY whose destination and source satisfy `test`.
fn copies(instruction: &Instruction, test: impl Fn(&RegOperand, &RegOperand) -> bool) -> bool {
    instruction.opcode == Opcode::COPY && test(instruction.reg(0), instruction.reg(1))
}

fn is_tied(_: &Function, instruction: &Instruction) -> bool {
    instruction.opcode.facts().ties().next().is_some()
}

fn crosses_banks(f: &Function, instruction: &Instruction) -> bool {
    copies(instruction, |to, from| f.shape(to).bank != f.shape(from).bank)
}

#[test]
fn allocated_code_has_every_kind_of_copy() {
    assert_features(
        Form::Allocated,
        &[
            ("byte copy", 3, |f, i| copies(i, |to, _| f.shape(to) == Shape::B)),
            ("tuple copy", 30, |f, i| copies(i, |to, _| f.shape(to).count > 1)),
            ("wrapping tuple", 3, |f, i| {
                i.regs().any(|o| f.show_reg(o).to_string().contains("31_"))
            }),
            ("overlapping copy", 15, |_, i| {
                copies(i, |to, from| to.reg != from.reg && to.units().intersects(from.units()))
            }),
            ("cross-bank copy", 10, crosses_banks),
            ("copy of zero", 3, |_, i| copies(i, |_, from| from.phys().unwrap().is_zero())),
            ("copy of undef", 15, |_, i| copies(i, |_, from| from.undef)),
            ("copy that kills", 50, |_, i| copies(i, |to, from| to.renamable && from.ends_value)),
            ("copy with implicit operands", 15, |_, i| copies(i, |_, _| i.operands.len() > 2)),
            ("ORR move", 8, |_, i| i.is_move()),
            ("ORR move with implicit-def", 1, |_, i| i.is_move() && i.defs().count() > 1),
            ("call", 15, |_, i| i.mask().is_some()),
            ("tie", 40, is_tied),
            ("early clobber", 15, |_, i| i.regs().any(|operand| operand.early_clobber)),
            ("flags", 15, |_, i| i.opcode.facts().reads_flags()),
            ("IMPLICIT_DEF", 5, |_, i| i.opcode == Opcode::IMPLICIT_DEF),
            ("KILL", 4, |_, i| i.opcode == Opcode::KILL),
            ("DBG_VALUE", 4, |_, i| i.is_debug()),
        ],
    );
}

#[test]
fn ssa_code_has_every_pseudo_and_fold() {
    let shared: [Feature; 9] = [
        ("REG_SEQUENCE", 15, |_, i| i.opcode == Opcode::REG_SEQUENCE),
        ("INSERT_SUBREG", 40, |_, i| i.opcode == Opcode::INSERT_SUBREG),
        ("EXTRACT_SUBREG", 4, |_, i| i.opcode == Opcode::EXTRACT_SUBREG),
        ("SUBREG_TO_REG", 12, |_, i| i.opcode == Opcode::SUBREG_TO_REG),
        ("sub-register operand", 30, |_, i| i.spec(1).is_some() && i.reg(1).sub.is_some()),
        ("cross-bank copy", 8, crosses_banks),
        ("tie", 30, is_tied),
        ("nsw", 1, |_, i| i.flags.has(InstructionFlags::NSW)),
        ("dead flags", 4, |_, i| {
            i.opcode.facts().sets_flags() && i.defs().any(|d| d.implicit && d.ends_value)
        }),
    ];
    assert_features(Form::NoPhis, &shared);
    assert_features(Form::Ssa, &shared);
    assert_features(
        Form::Ssa,
        &[
            ("PHI", 50, |_, i| i.opcode == Opcode::PHI),
            ("PHI of undef", 1, |_, i| i.opcode == Opcode::PHI && i.regs().any(|o| o.undef)),
            ("move between banks", 10, |_, i| i.name() == "FMOVDXr" || i.name() == "FMOVSWr"),
            ("restored $sp", 1, |_, i| copies(i, |to, _| to.phys() == Some(PhysReg::SP))),
            ("PHI of a PHI beside it", 2, |f, i| {
                let own = |phi: &&Instruction| std::ptr::eq(*phi, i);
                let block = f.blocks.iter().find(|block| block.phis().iter().any(|phi| own(&phi)));
                let mut others =
                    block.iter().flat_map(|block| block.phis()).filter(|phi| !own(phi));
                others.any(|phi| i.incoming().any(|(input, _)| input.reg == phi.reg(0).reg))
            }),
        ],
    );
}

#[test]
fn two_address_code_has_partial_and_repeated_defs() {
    assert_features(
        Form::TwoAddress,
        &[
            ("partial def", 40, |_, i| i.defs().any(|def| def.sub.is_some() && !def.undef)),
            ("undef partial def", 40, |_, i| i.defs().any(|def| def.sub.is_some() && def.undef)),
            ("undefined lane", 3, |_, i| {
                i.opcode == Opcode::IMPLICIT_DEF && i.reg(0).sub.is_some()
            }),
            ("lane move", 20, |_, i| {
                copies(i, |to, from| to.sub.zip(from.sub).is_some_and(|(to, from)| to != from))
            }),
            ("constant into a lane", 5, |_, i| {
                i.name().starts_with("MOV") && i.reads().count() == 0 && i.reg(0).sub.is_some()
            }),
            ("tie", 30, is_tied),
            ("bitwise select", 3, |_, i| {
                ["BSL", "BIT", "BIF"].iter().any(|s| i.name().starts_with(s))
            }),
        ],
    );
}

#[test]
fn control_flow_has_critical_edges_and_irreducible_loops() {
    let functions = sample(Form::Ssa);
    let has_edge = |test: fn(&Cfg, BlockId, BlockId) -> bool| {
        percent(&functions, |function| {
            let cfg = Cfg::of(function);
            let mut all = cfg.successors.iter_enumerated();
            all.any(|(from, targets)| targets.iter().any(|to| test(&cfg, from, *to)))
        })
    };
    assert!(has_edge(|_, from, to| to <= from) >= 30);
    let is_critical = |cfg: &Cfg, from: BlockId, to: BlockId| {
        cfg.successors[from].len() > 1 && cfg.predecessors[to].len() > 1
    };
    assert!(has_edge(is_critical) >= 60);
    // A backward edge, and another edge from above its target that lands below it, inside the loop.
    let is_irreducible = |cfg: &Cfg, latch: BlockId, head: BlockId| {
        head < latch && cfg.predecessors[latch].iter().any(|from| *from < head)
    };
    assert!(has_edge(is_irreducible) >= 5);
}

#[test]
fn every_backward_edge_counts_down_a_register_that_nothing_else_writes() {
    let config = Config::default();
    let mut loops = 0;
    for function in (0..SAMPLE as u64).map(|index| seeded(&config, 8, index)) {
        for (at, _) in
            function.located().filter(|(at, i)| i.target().is_some_and(|to| to <= at.block))
        {
            let counter = function.blocks[at.block].instructions[at.index - 1].reg(0).units();
            let writers = function
                .located()
                .filter(|(_, i)| i.defs().any(|def| def.units().intersects(counter)));
            for (at, writer) in writers {
                let starts = at.block == Function::ENTRY && writer.name().starts_with("MOVZ");
                let counts_down = writer.name().starts_with("SUB")
                    && writer.reg(1).units() == counter
                    && writer.operands[2].imm() == Some(1);
                assert!(starts || counts_down, "{function}");
            }
            loops += 1;
        }
    }
    assert!(loops > 100);
}

#[test]
fn functions_are_small_and_most_results_are_used() {
    for form in [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress] {
        let mut functions = sample(form);
        assert!(percent(&functions, |f| (10..=50).contains(&f.instruction_count())) >= 75);
        assert!(percent(&functions, |f| f.instruction_count() > 80) >= 1);
        let (mut used, mut results) = (0, 0);
        for function in &mut functions {
            let abi = Abi::of(function, &AbiOptions::default());
            Liveness::of(function, &Cfg::of(function)).set_flags(function, &abi, |_| true);
            let computes =
                |i: &&Instruction| i.operation() != Operation::ImplicitDef && i.defs().count() > 0;
            for instruction in function.instructions().filter(computes) {
                used += usize::from(instruction.defs().any(|def| !def.ends_value));
                results += 1;
            }
        }
        assert!(used * 100 >= results * 80, "{form:?} uses {used} of {results} results");
    }
}
