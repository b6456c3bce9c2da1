//! Greedy loops, with predicates that stand in for real failures.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Form, Function, Instruction, Operation, PhysReg, Shape};

use crate::properties::generated;
use crate::text::{line, read};
use crate::{CALL, reduce};

fn copied(instruction: &Instruction) -> Option<(PhysReg, PhysReg)> {
    let copy = Some(instruction).filter(|i| i.operation() == Operation::Copy)?;
    copy.reg(0).phys().zip(copy.reg(1).phys())
}

/// Whether a Q register is copied to, then half kept by a call, then read.
fn loses_copy_across_call(function: &Function) -> bool {
    function.located().any(|(at, instruction)| {
        let Some((to, _)) = copied(instruction).filter(|(to, _)| to.shape() == Shape::Q) else {
            return false;
        };
        let later = &function.blocks[at.block].instructions[at.index + 1..];
        let touches = |i: &&Instruction| i.regs().any(|o| o.units().intersects(to.units()));
        let halves = |i: &Instruction| i.mask().is_some_and(|m| m.kept_bits(to.unit(0)) == 64);
        later.iter().take_while(|i| !touches(i)).any(halves)
            && later
                .iter()
                .find(touches)
                .is_some_and(|i| Footprint::of(i).reads.intersects(to.units()))
    })
}

#[test]
fn a_copy_lost_across_a_call_shrinks_to_three_instructions() {
    let function = read(&format!(
        "liveins: $x0, $x1, $q2, $q3; $x19 = COPY $x0; $x2 = ADDXri $x1, 4, 0; CBZX $x2, %bb.2;
         bb.1:; liveins: $x19, $x2, $q2, $q3; $q4 = ADDv4i32 $q2, $q3; STRQui $q4, $x2, 1;
         renamable $q11 = COPY killed renamable $q4; $x0 = MOVi64imm 9; $x20 = COPY $x2;
         {CALL}, implicit $x0, implicit-def $x0; $x21 = SUBXrr $x0, $x20;
         $d1 = COPY killed renamable $d11; STRDui $d1, $x19, 0; STRXui $x21, $x19, 1;
         bb.2:; liveins: $x19; $x0 = LDRXui $x19, 0; RET_ReallyLR implicit $x0"
    ));
    let (small, rounds) = reduce(function, Form::Allocated, loses_copy_across_call);
    assert_eq!(small.instruction_count(), 3, "{small}");
    assert!(rounds <= 8, "{rounds} rounds");
}

#[test]
fn a_loop_goes_although_the_test_at_its_bottom_is_needed() {
    let function = read(
        "liveins: $x0; $w1 = MOVZWi 4, 0; B %bb.2;
         bb.1:; liveins: $x0, $w1; $xzr = SUBSXri $x0, 1, 0, implicit-def $nzcv; Bcc 4, %bb.3, implicit $nzcv;
         bb.2:; liveins: $x0, $w1; $w1 = SUBWri $w1, 1, 0; TBZW $w1, 31, %bb.1;
         bb.3:; RET_ReallyLR",
    );
    let tests_flags = |function: &Function| function.instructions().any(|i| i.name() == "Bcc");
    let (small, _) = reduce(function, Form::Allocated, tests_flags);
    assert!(!small.instructions().any(|i| i.name() == "TBZW"), "{small}");
}

/// Whether three copies save registers down a chain, and three more restore them.
fn has_spill_chain(function: &Function) -> bool {
    let copies: Vec<_> = function.instructions().filter_map(copied).collect();
    copies.windows(6).any(|chain| {
        let mirrored = (0..3).all(|at| chain[at] == (chain[5 - at].1, chain[5 - at].0));
        mirrored && chain[0].1 == chain[1].0 && chain[1].1 == chain[2].0
    })
}

#[test]
fn a_spill_chain_loses_links_together_with_their_reloads() {
    let spills = (0..7).map(|n| format!("$x{n} = COPY $x{};", n + 1));
    let reloads = (0..7).rev().map(|n| format!("$x{} = COPY $x{n};", n + 1));
    let chain: String = spills.chain(["$x7 = MOVi64imm 1;".into()]).chain(reloads).collect();
    let live_ins = "liveins: $x1, $x2, $x3, $x4, $x5, $x6, $x7";
    let function = read(&format!("{live_ins}; {chain} RET_ReallyLR implicit $x1, implicit $x7"));
    let (small, rounds) = reduce(function, Form::Allocated, has_spill_chain);
    assert_eq!(small.instruction_count(), 7, "{small}");
    assert!(rounds <= 8, "{rounds} rounds");
}

#[test]
fn any_one_instruction_of_a_generated_function_ends_up_nearly_alone() {
    for (form, function) in generated(12) {
        let computes = |i: &&Instruction| {
            matches!(i.operation(), Operation::Integer(_) | Operation::Vector(_))
        };
        let Some(opcode) = function.instructions().filter(computes).last().map(|i| i.opcode) else {
            continue;
        };
        let (small, rounds) =
            reduce(function, form, |f| f.instructions().any(|i| i.opcode == opcode));
        assert!(small.instruction_count() <= 5 && small.blocks.len() == 1, "{small}");
        assert!(rounds <= 20, "{rounds} rounds to reach {small}");
    }
}

#[test]
fn a_long_function_needs_few_rounds() {
    let block = |n: usize| {
        let op = if n == 333 { "EORXrr" } else { "ADDXrr" };
        let step = format!("%{n}:gpr64 = {op} %{}, %0; STRXui %{n}, $sp, 0;", n - 1);
        format!("bb.{n}:; {step} CBZX %{n}, %bb.600;")
    };
    let blocks: String = (1..600).map(block).collect();
    let function =
        read(&format!("liveins: $x0; %0:gpr64 = COPY $x0; {blocks} bb.600:; RET_ReallyLR"));
    let (small, rounds) = reduce(function, Form::Ssa, |f| line(f).contains("EORXrr"));
    assert_eq!(small.instruction_count(), 3, "{small}");
    assert!(rounds <= 16, "{rounds} rounds");
}
