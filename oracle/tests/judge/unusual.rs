//! What compilers emit only for some languages and processors.

use copyproof_oracle::Verdict;

use super::{expect, miscompiled, proved};

#[test]
fn a_call_may_go_to_a_number() {
    let call = |target, source| {
        format!(
            "liveins: $x1, $x2; $x3 = COPY $x1; $x0 = COPY {source}
             BL {target}, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp, implicit $x0; RET_ReallyLR"
        )
    };
    proved(&call("0", "{$x3|$x1}"));
    miscompiled(&call("0", "{$x3|$x2}"));
    miscompiled(&call("{0|8}", "$x3"));
}

#[test]
fn a_call_without_a_mask_may_destroy_anything() {
    let across = |kept| {
        format!(
            "liveins: $x1, $x19; $x20 = COPY {kept}; BL &g, implicit-def dead $lr, implicit $sp
             $x0 = COPY {{$x20|{kept}}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&across("$x19"));
    expect(Verdict::Suspect, &across("$x1"));
}

#[test]
fn the_flags_may_be_copied() {
    let copy = |compare| {
        format!(
            "liveins: $nzcv, $x1; $x3 = COPY $nzcv; {compare}; $x0 = COPY {{$x3|$nzcv}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&copy(""));
    miscompiled(&copy("$xzr = SUBSXri $x1, 1, 0, implicit-def $nzcv"));
}

#[test]
fn a_statepoint_relocates_its_pointer() {
    let returning = |result| {
        format!(
            "liveins: $x0, $x1; %0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1
             {{%2:gpr64|%0}} = STATEPOINT 7, 0, 0, %1, 2, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 1, 0, 0, csr_aarch64_aapcs, implicit-def $sp, implicit-def dead early-clobber $lr
             $x0 = COPY {result}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&returning("{%2|%0}"));
    expect(Verdict::Suspect, &returning("{%2|%1}"));
}

#[test]
fn a_strided_tuple_skips_registers() {
    let member = |source| {
        format!(
            "liveins: $z1_z9, $z2; $z4_z5 = COPY $z1_z9; $z0 = COPY {{$z5|{source}}}; RET_ReallyLR implicit $z0"
        )
    };
    proved(&member("$z9"));
    miscompiled(&member("$z2"));
}

#[test]
fn a_tuple_of_eight_has_every_member() {
    let member = |source| {
        format!(
            "liveins: $x10; $x0_x1_x2_x3_x4_x5_x6_x7 = LD64B $x10; $x9 = COPY $x7
             $x0 = COPY {{$x9|{source}}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&member("$x7"));
    expect(Verdict::Suspect, &member("$x6"));
}

#[test]
fn a_compare_and_branch_is_a_function_of_its_inputs() {
    let branch = |input| {
        format!(
            "liveins: $x1, $x2, $x3; $x4 = COPY $x1; CBGTXrr {{$x4|{input}}}, $x2, %bb.2
             bb.1:; BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp; bb.2:; RET_ReallyLR"
        )
    };
    proved(&branch("$x1"));
    expect(Verdict::Suspect, &branch("$x3"));
}

#[test]
fn a_test_may_be_folded_into_a_read_of_the_first_fault_register() {
    proved(
        "liveins: $p2, $x0, $x1, $ffr
         {$p3 = RDFFR_PPz $p2, implicit $ffr; PTEST_PP $p2, $p3|$p3 = RDFFRS_PPz $p2, implicit $ffr}, implicit-def $nzcv
         $x0 = CSELXr $x0, $x1, 4, implicit $nzcv; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_spill_slot_is_a_register() {
    let spill = |offset| {
        format!(
            "yaml stack: [ {{|<id: 0, type: spill-slot, size: 16, alignment: 8>}} ]
             liveins: $x1, $x2; {{|STPXi $x1, $x2, %stack.0, 0}}
             $x0 = {{COPY $x1|LDRXui %stack.0, {offset}}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&spill(0));
    miscompiled(&spill(1));
}

#[test]
fn a_copy_does_not_freeze() {
    proved(
        "liveins: $x0; $x1 = nsw ADDXri $x0, 1, 0; $x2 = COPY $x1
         $x0 = EORXrr $x2, {$x2|$x1}; RET_ReallyLR implicit $x0",
    );
}
