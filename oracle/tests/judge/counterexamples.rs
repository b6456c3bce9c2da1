//! A failed proof becomes an input, even where chance would never find one.

use copyproof_oracle::{HAS_UNICORN, Oracle, Settings, Verdict, judge};

use crate::{function, miscompiled, unproved};

#[test]
fn z3_finds_the_one_input_that_reaches_a_bug() {
    // 3 * 0x1234abcd is 0x369e0367, which no immediate gives away.
    let judgement = miscompiled(
        "liveins: $w0, $x1, $x2; $w3 = ADDWrs $w0, $w0, 1; $w4 = MOVi32imm 916325223;
         $wzr = SUBSWrr $w3, $w4, implicit-def $nzcv; Bcc 1, %bb.2, implicit $nzcv;
         bb.1:; liveins: $x1, $x2; STRXui {$x1|$x2}, $sp, 0; bb.2:; RET_ReallyLR",
    );
    let inputs = judgement.counterexample.unwrap().inputs;
    let found = inputs.iter().find(|(name, _)| name == "$w0").unwrap();
    assert_eq!(found.1.to_string(), "0x1234abcd");
    assert_eq!(judgement.confirmed_by.contains(&Oracle::Unicorn), HAS_UNICORN);
}

#[test]
fn z3_chooses_memory_and_what_callees_return() {
    miscompiled(
        "liveins: $x19, $x20; BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit-def $x0;
         $x1 = LDRXui $sp, 0; $x0 = ADDXrs $x0, $x1, 7; $x0 = EORXrs $x0, $x19, 3; $x0 = SUBXri $x0, 77, 12;
         CBNZX $x0, %bb.2;
         bb.1:; liveins: $x1, $x20; $x1 = SUBXri $x1, 1234, 12; CBNZX $x1, %bb.2;
         bb.3:; liveins: $x20; STRXui {$x20|$xzr}, $sp, 0; bb.2:; RET_ReallyLR",
    );
}

#[test]
fn z3_chooses_memory_behind_more_accesses_than_it_can_tell_apart() {
    let copy = |n| format!("$x4 = LDRXui $x0, {n}; STRXui $x4, $x1, {n};");
    let copies: String = (0..60).map(copy).collect();
    let pair = format!(
        "liveins: $x0, $x1, $x2; {copies} $w3 = LDRWui $x2, 0; $w3 = ADDWrs $w3, $w3, 1;
         $w4 = MOVi32imm 916325223; $wzr = SUBSWrr $w3, $w4, implicit-def $nzcv;
         $x0 = CSELXr {{$x1|$x2}}, $xzr, 0, implicit $nzcv; RET_ReallyLR implicit $x0"
    );
    miscompiled(&pair);
}

#[test]
fn a_bug_on_a_late_trip_is_found() {
    miscompiled(
        "liveins: $x0, $x1; $x2 = COPY $xzr;
         bb.1:; liveins: $x0, $x1, $x2; $x2 = ADDXri $x2, 1, 0; $x0 = SUBXri $x0, 3, 0; CBNZX $x0, %bb.1;
         bb.2:; liveins: $x1, $x2; $xzr = SUBSXri $x2, 9, 0, implicit-def $nzcv;
         $x0 = CSELXr {$x1|$xzr}, $xzr, 0, implicit $nzcv; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn unicorn_runs_more_virtual_registers_than_the_machine_has() {
    let defs = (1..=100).map(|n| format!("%{n}:gpr64common = ADDXri %{}, 1, 0;", n - 1));
    let stores = (0..100).map(|n| format!("STRXui %{n}, $sp, {n};"));
    let body: String = defs.chain(stores).collect();
    let judgement = miscompiled(&format!(
        "liveins: $x0; %0:gpr64common = COPY $x0; {body} $x0 = COPY {{%100|%99}}; RET_ReallyLR implicit $x0"
    ));
    assert_eq!(judgement.confirmed_by.contains(&Oracle::Unicorn), HAS_UNICORN);
}

#[test]
fn testing_alone_never_proves() {
    let same = function("liveins: $x0; RET_ReallyLR implicit $x0");
    let mut settings = Settings::default();
    settings.oracles.retain(|oracle| *oracle != Oracle::Prover);
    assert_eq!(judge(&same, &same, &settings).verdict, Verdict::Unproved);
}

#[test]
fn z3_is_spared_arithmetic_that_is_too_deep_for_it() {
    let chain = "$x0 = EORXrr $x0, $x1; $x1 = ADDXri $x0, 1, 0;".repeat(150);
    unproved(&format!(
        "liveins: $x0, $x1; {{$x0 = MADDXrrr $x0, $x1, $xzr|$x0 = ADDXri $x0, 1, 0;
         $x0 = MADDXrrr $x0, $x1, $xzr; $x0 = SUBXrr $x0, $x1}};
         {chain} RET_ReallyLR implicit $x0"
    ));
}
