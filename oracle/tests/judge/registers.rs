//! What writes, copies, calls and block boundaries do to the lanes of a register.

use copyproof_oracle::Verdict;

use crate::{expect, miscompiled, proved};

#[test]
fn a_real_narrow_write_zeroes_the_rest() {
    proved(
        "liveins: $w1; $w0 = ADDWrr $w1, $w1; {$w0 = ORRWrs $wzr, $w0, 0|}; RET_ReallyLR implicit $x0",
    );
    miscompiled("liveins: $q0; {$d0 = FMOVDr $d0, implicit-def $q0|}; RET_ReallyLR implicit $q0");
}

#[test]
fn a_narrow_copy_passes_on_zeros_that_a_real_write_made_and_no_others() {
    proved("liveins: $x1; {$w0 = COPY $w1|$x0 = COPY $x1}; RET_ReallyLR implicit $x0");
    miscompiled("liveins: $x1; {$x0 = COPY $x1|$w0 = COPY $w1}; RET_ReallyLR implicit $x0");
    proved(
        "liveins: $w1; $w2 = ADDWrr $w1, $w1; {$x0 = COPY $x2|$w0 = COPY $w2}; RET_ReallyLR implicit $x0",
    );
    miscompiled("$x2 = MOVZXi 1, 0; {$x0 = COPY $x2|$w0 = COPY $w2}; RET_ReallyLR implicit $x0");
}

#[test]
fn a_copy_across_banks_promises_no_zeros() {
    miscompiled("liveins: $x1; {$d0 = FMOVXDr $x1|$d0 = COPY $x1}; RET_ReallyLR implicit $q0");
}

#[test]
fn a_w_move_is_trusted_only_with_an_implicit_def() {
    let erased = |implicit| {
        format!("liveins: $x0; {{$w0 = ORRWrs $wzr, $w0, 0{implicit}|}}; RET_ReallyLR implicit $x0")
    };
    expect(Verdict::Suspect, &erased(""));
    miscompiled(&erased(", implicit-def $x0"));
}

#[test]
fn subreg_to_reg_exposes_hidden_bits_and_zeroes_none() {
    let widened = |source| {
        format!(
            "liveins: $x0; %0:gpr64 = COPY $x0; %1:gpr32 = {source};
             {{%2:gpr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32|%2:gpr64 = COPY %0}};
             $x0 = COPY %2; RET_ReallyLR implicit $x0"
        )
    };
    proved(&widened("COPY %0.sub_32"));
    miscompiled(&widened("UBFMWri %0.sub_32, 0, 31"));
}

#[test]
fn a_partial_def_keeps_the_other_members_unless_it_is_undef() {
    miscompiled(
        "liveins: $q0, $q1; undef %0.qsub0:qq = COPY $q0; {|undef }%0.qsub1:qq = COPY $q1;
         $q0 = COPY %0.qsub0; RET_ReallyLR implicit $q0",
    );
}

#[test]
fn tuples_wrap_and_are_copied_all_at_once() {
    let shifted = |first, second| {
        format!(
            "liveins: $q31, $q0; {{$q0_q1 = COPY $q31_q0|{first}; {second}}};
             RET_ReallyLR implicit $q0, implicit $q1"
        )
    };
    proved(&shifted("$q1 = COPY $q0", "$q0 = COPY $q31"));
    miscompiled(&shifted("$q0 = COPY $q31", "$q1 = COPY $q0"));
}

#[test]
fn an_implicit_def_ends_the_lanes_that_no_implicit_use_keeps() {
    let pair = |implicit| {
        format!(
            "liveins: $q1, $q2; $q0 = COPY $q2{{|, implicit-def $q0_q1{implicit}}};
             RET_ReallyLR implicit $q0, implicit $q1"
        )
    };
    expect(Verdict::InvalidOutput, &pair(""));
    proved(&pair(", implicit $q1"));
}

#[test]
fn a_call_keeps_the_low_half_of_a_saved_vector_register() {
    let saved = |view| {
        format!(
            "liveins: $q8; BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp;
             {{$q0 = COPY $q8|${view}0 = COPY ${view}8}}; RET_ReallyLR implicit $q0"
        )
    };
    proved(&saved('d'));
    miscompiled(&saved('s'));
}

#[test]
fn lanes_outside_the_live_ins_are_lost() {
    expect(
        Verdict::InvalidOutput,
        "liveins: $q0; bb.1:; liveins: {$q0|$d0}; RET_ReallyLR implicit $q0",
    );
}

#[test]
fn a_stale_flag_is_held_against_whoever_made_it() {
    let read_twice = |flags| {
        format!("liveins: $x1; $x0 = COPY {flags} $x1; RET_ReallyLR implicit $x0, implicit $x1")
    };
    expect(Verdict::InvalidOutput, &read_twice("{|killed}"));
    assert_eq!(proved(&read_twice("killed")).warnings.len(), 1);
}

#[test]
fn a_new_stale_flag_does_not_pass_for_the_original_s() {
    expect(
        Verdict::InvalidInput,
        "liveins: $x1; {|dead} $x0 = COPY {killed|} $x1; RET_ReallyLR implicit $x0, implicit $x1",
    );
}

#[test]
fn an_or_with_a_copy_of_zero_is_a_move() {
    let moves = "$x0 = ORRXrs {$x1|$xzr}, $x0, 0;".repeat(8);
    proved(&format!("liveins: $x0; $x1 = COPY $xzr; {moves} RET_ReallyLR implicit $x0"));
}

#[test]
fn what_only_looks_like_a_move_is_not_proved_to_be_one() {
    for code in [
        "$x0 = ORRXrs $xzr, $x0, 1",
        "$x0 = ORNXrs $xzr, $x0, 0",
        "$x1 = COPY $xzr; $x1 = MOVKXi $x1, 1, 32; $x0 = ORRXrs $x1, $x0, 0",
        "$s0 = FMOVWSr $w0; $w0 = FMOVSWr $s0",
    ] {
        miscompiled(&format!("liveins: $x0; {{|{code}}}; RET_ReallyLR implicit $x0"));
    }
}

#[test]
fn a_whole_spill_keeps_zeros_and_a_call_that_may_lose_them_accuses_no_allocator() {
    proved(
        "yaml stack: [<id: 0, type: spill-slot, size: 16, alignment: 16>]
         {undef %0.dsub:fpr128|$d1} = MOVID 0{|, implicit-def $q1}
         {|STRQui $q1, %stack.0, 0; $q1 = LDRQui %stack.0, 0}
         $d0 = COPY {%0.dsub|$d1}; RET_ReallyLR implicit $q0",
    );
    crate::unproved(
        "{%0:fpr64|$d8} = MOVID 0; BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         $d0 = COPY {%0|$d8}; RET_ReallyLR implicit $q0",
    );
}

#[test]
fn lowered_copies_hand_on_the_zeros_that_the_copies_did() {
    proved(
        "liveins: $q1; $s0 = DUPi32 $q1, 0; $d2 = {COPY|FMOVDr} $d0
         {$h1 = COPY $h2|$d1 = FMOVDr undef $d2, implicit $h2}; RET_ReallyLR implicit $q1",
    );
}

#[test]
fn a_narrow_vector_move_zeroes_the_rest_in_unicorn_too() {
    let judgement = proved("liveins: $q1; $d0 = FMOVDr $d1; RET_ReallyLR implicit $q0");
    assert_eq!(judgement.confirmed_by.len(), copyproof_oracle::Settings::default().oracles.len());
}

#[test]
fn zeros_go_through_a_spill_of_the_whole_register_until_that_is_overwritten() {
    let pair = |between: &str| {
        format!(
            "yaml stack: [ {{|<id: 0, type: spill-slot, size: 8, alignment: 8>}} ]
             liveins: $x0; {{undef %0.sub_32:gpr64|$w8}} = LDRBBui $x0, 0
             {{%1:gpr64 = SUBREG_TO_REG %0.sub_32, %subreg.sub_32|STRXui $x8, %stack.0, 0; {between}$x9 = LDRXui %stack.0, 0}}
             {{$x1 = COPY %1|$x1 = SUBREG_TO_REG $w9, %subreg.sub_32}}; RET_ReallyLR implicit $x1"
        )
    };
    proved(&pair(""));
    for between in
        ["STRWui $w0, %stack.0, 1; ", "STRXui undef $x8, %stack.0, 0; STRWui $w8, %stack.0, 0; "]
    {
        miscompiled(&pair(between));
    }
}
