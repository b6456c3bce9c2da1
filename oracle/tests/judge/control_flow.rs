//! Proofs across blocks, for every trip count.

use crate::{miscompiled, proved};

/// A loop that swaps two values on each trip. `swap` is the result's way to do it.
fn swap_loop(swap: &str) -> String {
    format!(
        "liveins: $x0, $x1, $x2; %0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1; %2:gpr64common = COPY $x2;
         bb.1:;
         {{%3:gpr64 = PHI %0, %bb.0, %4, %bb.2; %4:gpr64 = PHI %1, %bb.0, %3, %bb.2;
           %5:gpr64common = PHI %2, %bb.0, %6, %bb.2; %6:gpr64common = SUBXri %5, 1, 0; CBZX %6, %bb.3
          |%2:gpr64common = SUBXri %2, 1, 0; CBZX %2, %bb.3}};
         bb.2:; {{|{swap}}}; B %bb.1;
         bb.3:; $x0 = COPY {{%3|%0}}; RET_ReallyLR implicit $x0"
    )
}

#[test]
fn phis_read_their_inputs_together() {
    let judgement = proved(&swap_loop("%7:gpr64 = COPY %0; %0 = COPY %1; %1 = COPY %7"));
    let header = judgement.relation.iter().find(|block| block.blocks == [1, 1]).unwrap();
    for (before, after) in [("%3", "%0"), ("%4", "%1"), ("%5", "%2")] {
        assert!(header.pairs.contains(&(before.into(), after.into())), "{header:?}");
    }
    miscompiled(&swap_loop("%0 = COPY %1; %1 = COPY %0"));
}

#[test]
fn a_branch_may_be_inverted_and_an_edge_split() {
    let inverted = |branch| {
        format!(
            "liveins: $x0, $x1; {{CBZX $x1, %bb.2|{branch} $x1, %bb.1; bb.3:; liveins: $x0; B %bb.2}};
             bb.1:; liveins: $x1; $x0 = COPY $x1; bb.2:; liveins: $x0; RET_ReallyLR implicit $x0"
        )
    };
    proved(&inverted("CBNZX"));
    miscompiled(&inverted("CBZX"));
}

#[test]
fn a_loop_with_two_entries_is_proved() {
    let irreducible = |renamed| {
        format!(
            "liveins: $x0, $x1; %0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1; {{%2:gpr64 = COPY %0|}}; CBZX %1, %bb.2;
             bb.1:; {{%2 = ADDXrr %2, %1|%0 = ADDXrr %1, %0}};
             bb.2:; %1 = UBFMXri %1, 1, 63; CBNZX %1, %bb.1;
             bb.3:; $x0 = COPY {{%2|{renamed}}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&irreducible("%0"));
    miscompiled(&irreducible("%1"));
}

#[test]
fn a_compare_folds_into_an_add_only_for_the_flags_that_agree() {
    let folded = |condition| {
        format!(
            "liveins: $x0, $x1;
             {{$x0 = ADDXrr $x0, $x1; $xzr = SUBSXri $x0, 0, 0|$x0 = ADDSXrr $x0, $x1}}, implicit-def $nzcv;
             $x0 = CSELXr $x0, $xzr, {condition}, implicit $nzcv; RET_ReallyLR implicit $x0"
        )
    };
    let (minus, carry) = (4, 2);
    proved(&folded(minus));
    miscompiled(&folded(carry));
}

#[test]
fn one_folded_compare_may_feed_another_that_needs_nsw() {
    proved(
        "liveins: $x0, $x1, $x2;
         {$x3 = ANDXri $x2, 5760; $xzr = SUBSXri $x3, 0, 0|$x3 = ANDSXri $x2, 5760}, implicit-def $nzcv;
         $x0 = CSNEGXr $x0, $x1, 12, implicit $nzcv;
         {$x3 = nsw ADDXrr $x0, $x2; $xzr = SUBSXri $x3, 0, 0|$x3 = nsw ADDSXrr $x0, $x2}, implicit-def $nzcv;
         $x0 = CSINCXr $x2, $x1, 11, implicit $nzcv; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_compare_and_a_branch_fold_together() {
    proved(
        "liveins: $x0, $x1;
         {$x2 = BICXrs $x0, $x1, 7; $xzr = SUBSXri $x2, 0, 0|$x2 = BICSXrs $x0, $x1, 7}, implicit-def $nzcv;
         {$x3 = CSINCXr $xzr, $xzr, 0, implicit $nzcv; CBNZX $x3, %bb.2|Bcc 1, %bb.2, implicit $nzcv};
         bb.1:; STRXui $xzr, $sp, 0; bb.2:; RET_ReallyLR",
    );
}

#[test]
fn any_number_of_trips_between_the_banks_keeps_a_value() {
    let trips = "$d0 = FMOVXDr $x0; $x0 = FMOVDXr $d0;".repeat(6);
    proved(&format!("liveins: $x0; {{{trips}|}} RET_ReallyLR implicit $x0"));
}

#[test]
fn a_bitwise_select_may_tie_another_input() {
    let looping = |select| {
        format!(
            "liveins: $x0, $q0, $q1, $q2; bb.1:; liveins: $x0, $q0, $q1, $q2;
             {{$q3 = COPY $q1; $q3 = BSLv16i8 $q3, $q0, $q2; $q0 = COPY $q3|$q0 = {select} $q0, $q2, $q1}};
             $q1 = ADDv2i64 $q1, $q0; $x0 = UBFMXri $x0, 1, 63; CBNZX $x0, %bb.1;
             bb.2:; liveins: $q0; RET_ReallyLR implicit $q0"
        )
    };
    proved(&looping("BIFv16i8"));
    miscompiled(&looping("BITv16i8"));
}

#[test]
fn a_mask_and_a_zero_test_fold_into_a_bit_test() {
    let folded = |bit| {
        format!(
            "liveins: $w0; {{$w1 = ANDWri $w0, 0; CBZW $w1, %bb.2|TBZW $w0, {bit}, %bb.2}};
             bb.1:; STRXui $xzr, $sp, 0; bb.2:; RET_ReallyLR"
        )
    };
    proved(&folded(0));
    miscompiled(&folded(1));
}

#[test]
fn a_signed_compare_does_not_fold_into_an_add_that_may_overflow() {
    miscompiled(
        "liveins: $x0, $x1;
         {$x2 = ADDXrr $x0, $x1; $xzr = SUBSXri $x2, 0, 0|$x2 = ADDSXrr $x0, $x1}, implicit-def $nzcv;
         $x0 = CSINCXr $xzr, $xzr, 11, implicit $nzcv; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_branch_on_the_zero_register_goes_one_way() {
    let folded = |branch| {
        format!(
            "liveins: $x0; {{{branch}, %bb.2|}}
             bb.1:; liveins: $x0; RET_ReallyLR implicit $x0
             bb.2:; $x0 = MOVi64imm 1; RET_ReallyLR implicit $x0"
        )
    };
    proved(&folded("TBNZW $wzr, 0"));
    miscompiled(&folded("CBZX $xzr"));
}
