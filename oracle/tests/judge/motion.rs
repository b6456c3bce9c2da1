//! Code that moves between blocks, or that a branch makes needless.

use crate::{miscompiled, proved, unproved};

/// `branch` may leave for `bb.2`, and the result has lost `constant` from the other arm.
fn restated(branch: &str, constant: &str) -> String {
    format!(
        "liveins: $x0; {branch}; bb.1:; liveins: $x0; {{{constant}|}}; RET_ReallyLR implicit $x0
         bb.2:; RET_ReallyLR"
    )
}

#[test]
fn an_arm_knows_what_its_branch_has_shown() {
    let compare = |condition| {
        format!(
            "$xzr = SUBSXri $x0, 7, 0, implicit-def $nzcv; Bcc {condition}, %bb.2, implicit $nzcv"
        )
    };
    proved(&restated("CBNZX $x0, %bb.2", "$x0 = COPY $xzr"));
    proved(&restated(&compare(1), "$x0 = MOVi64imm 7"));
    miscompiled(&restated("CBZX $x0, %bb.2", "$x0 = COPY $xzr"));
    miscompiled(&restated("CBNZW $w0, %bb.2", "$x0 = COPY $xzr"));
    miscompiled(&restated(&compare(1), "$x0 = MOVi64imm 8"));
    miscompiled(&restated(&compare(0), "$x0 = MOVi64imm 7"));
}

#[test]
fn a_load_may_be_hoisted_from_where_it_is_sure_to_run() {
    let hoisted = |guard, store| {
        let load = "%2:gpr64 = LDRXui %0, 0 :: (load (s64))";
        format!(
            "liveins: $x0, $x1; %0:gpr64common = COPY $x0; %1:gpr64common = COPY $x1; {{|{load}}}
             {guard}; bb.1:; {{{load}|}}; {store}
             CBZX %2, %bb.1; bb.2:; RET_ReallyLR"
        )
    };
    proved(&hoisted("", ""));
    miscompiled(&hoisted("CBZX %1, %bb.2", ""));
    miscompiled(&hoisted("", "STRXui %1, %0, 0"));
}

#[test]
fn a_load_may_sink_into_the_arm_that_uses_it() {
    let sunk = |store| {
        format!(
            "liveins: $x0, $x1; {{$x2 = LDRXui $x0, 0|}}; {store}; CBZX $x1, %bb.2
             bb.1:; liveins: {{$x2|$x0}}; {{|$x2 = LDRXui $x0, 0}}; RET_ReallyLR implicit $x2
             bb.2:; RET_ReallyLR"
        )
    };
    proved(&sunk(""));
    miscompiled(&sunk("STRXui $x1, $x0, 0"));
}

#[test]
fn only_constant_memory_is_the_same_after_a_call() {
    let repeated = |promises| {
        let load = format!("LDRXui $x20, 0 :: ({promises} load (s64))");
        format!(
            "liveins: $x20; $x19 = {load}; BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
             $x0 = {{{load}|COPY $x19}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&repeated("dereferenceable invariant"));
    miscompiled(&repeated("dereferenceable"));
}

#[test]
fn a_copy_may_be_lowered_to_a_wider_move_of_the_same_register() {
    let lowered = |source| {
        format!(
            "liveins: $w1, $w2; {{$w0 = COPY $w1|$x0 = ORRXrs $xzr, undef $x{source}, 0, implicit $w{source}}}
             RET_ReallyLR implicit $w0"
        )
    };
    proved(&lowered(1));
    miscompiled(&lowered(2));
}

#[test]
fn the_members_of_overlapping_tuples_must_move_in_the_right_order() {
    let lowered = |moves: [&str; 2]| {
        let [first, second] = moves;
        format!(
            "liveins: $q0_q1; {{$q1_q2 = COPY $q0_q1|{first}; {second}}}; RET_ReallyLR implicit $q1_q2"
        )
    };
    let (high, low) = ("$q2 = ORRv16i8 $q1, $q1", "$q1 = ORRv16i8 $q0, $q0");
    proved(&lowered([high, low]));
    miscompiled(&lowered([low, high]));
}

#[test]
fn a_spill_whose_slot_escapes_is_not_covered() {
    unproved(
        "yaml stack: [ {|<id: 0, type: spill-slot, size: 8, alignment: 8>} ]
         liveins: $x1; {|STRXui $x1, %stack.0, 0; $x2 = ADDXri %stack.0, 0, 0}
         $x0 = {COPY $x1|LDRXui $x2, 0}; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_load_that_passes_a_store_is_wrong_unless_the_ir_may_keep_them_apart() {
    let sunk = |pointer| {
        let load = "$x2 = LDRXui $x0, 0 :: (load (s64) from @a)";
        let store = format!("STRXui $xzr, $x1, 0 :: (store (s64) into {pointer})");
        format!("liveins: $x0, $x1; {{{load}; {store}|{store}; {load}}}; RET_ReallyLR implicit $x2")
    };
    miscompiled(&sunk("@a"));
    unproved(&sunk("@b"));
}

#[test]
fn a_widened_move_that_keeps_zeros_by_other_means_raises_no_alarm() {
    unproved(
        "$x0 = {COPY $xzr|MOVZXi 0, 0}; {$w1 = COPY $w0|$x1 = ORRXrr $xzr, undef $x0, implicit $w0}
         RET_ReallyLR implicit $x1",
    );
}

#[test]
fn a_load_that_passes_assembly_is_wrong_only_if_that_clobbers_memory() {
    let passing = |properties| {
        let load = "$x0 = LDRXui $x1, 0 :: (load (s64))";
        format!(
            "liveins: $x1; {{{load}|}}; INLINEASM &\"\", {properties}; {{|{load}}}; RET_ReallyLR implicit $x0"
        )
    };
    crate::unproved(&passing(1));
    crate::miscompiled(&passing(25));
}
