//! Results whose control-flow graph has another shape.

use copyproof_oracle::Verdict;

use crate::{expect, ill_formed, miscompiled, proved, unproved};

#[test]
fn a_tail_is_shared_or_duplicated() {
    let ret = "RET_ReallyLR implicit $x0";
    let apart = |amount| {
        format!(
            "CBZX $x1, %bb.2; bb.1:; liveins: $x0; STRXui $xzr, $x0, 0; $x0 = ADDXri $x0, 1, 0; {ret}
             bb.2:; liveins: $x0; $x0 = ADDXri $x0, {amount}, 0; {ret}"
        )
    };
    let shared = format!(
        "CBZX $x1, %bb.2; bb.1:; liveins: $x0; STRXui $xzr, $x0, 0; bb.2:; liveins: $x0; $x0 = ADDXri $x0, 1, 0; {ret}"
    );
    for (amount, check) in [(1, proved as fn(&str) -> _), (2, miscompiled)] {
        check(&format!("liveins: $x0, $x1; {{{}|{shared}}}", apart(amount)));
        check(&format!("liveins: $x0, $x1; {{{shared}|{}}}", apart(amount)));
    }
}

#[test]
fn a_loop_is_rotated() {
    let rotated = |first: &str| {
        let (top, work) = ("liveins: $x0, $x1", "$x1 = ADDXrr $x1, $x0; $x0 = SUBXri $x0, 1, 0");
        format!(
            "{top}; {{|{first}}}; bb.1:; {top}
             {{CBZX $x0, %bb.3; bb.2:; {top}; {work}; B %bb.1|{work}; CBNZX $x0, %bb.1}}
             bb.3:; liveins: $x1; RET_ReallyLR implicit $x1"
        )
    };
    proved(&rotated("CBZX $x0, %bb.3"));
    miscompiled(&rotated("CBZX $x1, %bb.3"));
}

#[test]
fn a_far_branch_goes_round_a_jump() {
    let relaxed = |branch| {
        format!(
            "liveins: $x0; {{TBZX $x0, 40, %bb.2|{branch}, %bb.1; bb.3:; B %bb.2}}
             bb.1:; liveins: $x0; STRXui $xzr, $x0, 0; bb.2:; RET_ReallyLR"
        )
    };
    proved(&relaxed("TBNZX $x0, 40"));
    miscompiled(&relaxed("TBZX $x0, 40"));
    miscompiled(&relaxed("TBNZX $x0, 41"));
}

const ARGUMENTS: &str = "liveins: $x0, $x1; %0:gpr64common = COPY $x0; %1:gpr64common = COPY $x1
                         %2:gpr64 = SUBSXri %0, 5, 0, implicit-def $nzcv";

#[test]
fn a_triangle_becomes_a_select() {
    let converted = |arm: &str, condition: u8| {
        format!(
            "{ARGUMENTS}; {{Bcc 0, %bb.2, implicit $nzcv; bb.1:|}}; %3:gpr64common = {arm}
             {{bb.2:; %4:gpr64 = PHI %0, %bb.0, %3, %bb.1|%4:gpr64 = CSELXr %0, %3, {condition}, implicit $nzcv}}
             $x0 = COPY %4; RET_ReallyLR implicit $x0"
        )
    };
    proved(&converted("ADDXri %1, 1, 0", 0));
    miscompiled(&converted("ADDXri %1, 1, 0", 1));
    miscompiled(&converted("LDRXui %1, 0", 0));
}

#[test]
fn two_compares_become_a_conditional_one() {
    let joined = |flags: u8, condition: u8| {
        format!(
            "{ARGUMENTS}
             {{Bcc 0, %bb.3, implicit $nzcv; bb.1:; %3:gpr64 = SUBSXri %1, 7, 0, implicit-def $nzcv|\
               CCMPXi %1, 7, {flags}, {condition}, implicit-def $nzcv, implicit $nzcv}}
             Bcc 0, %bb.3, implicit $nzcv; bb.2:; STRXui %0, %1, 0; bb.3:; RET_ReallyLR"
        )
    };
    proved(&joined(4, 1));
    miscompiled(&joined(0, 1));
    miscompiled(&joined(4, 0));
}

#[test]
fn two_floating_point_compares_become_a_conditional_one() {
    let joined = |flags: u8| {
        format!(
            "liveins: $d0, $d1; %0:fpr64 = COPY $d0; %1:fpr64 = COPY $d1
             nofpexcept FCMPDrr %0, %1, implicit-def $nzcv, implicit $fpcr
             {{Bcc 5, %bb.2, implicit $nzcv; bb.1:; nofpexcept FCMPDrr %1, %0, implicit-def $nzcv, implicit $fpcr|\
               FCCMPDrr %1, %0, {flags}, 4, implicit-def $nzcv, implicit $nzcv}}
             Bcc 12, %bb.3, implicit $nzcv; bb.2:; STRXui $xzr, $sp, 0; bb.3:; RET_ReallyLR"
        )
    };
    proved(&joined(4));
    expect(Verdict::Suspect, &joined(0));
}

#[test]
fn a_compare_takes_in_its_constant() {
    let adjusted = |constant: u8| {
        format!(
            "liveins: $x0; $xzr = SUBSXri $x0, {{5|{constant}}}, 0, implicit-def $nzcv; Bcc {{12|10}}, %bb.2, implicit $nzcv
             bb.1:; liveins: $x0; STRXui $xzr, $x0, 0; bb.2:; RET_ReallyLR"
        )
    };
    proved(&adjusted(6));
    miscompiled(&adjusted(5));
}

#[test]
fn a_volatile_load_may_be_merged_only_with_one_that_says_nothing() {
    let merged = |other: &str| {
        format!(
            "liveins: $x0, $x1; {{CBZX $x1, %bb.2; bb.1:; liveins: $x0|}}; $x2 = LDRXui $x0, 0{other}; RET_ReallyLR implicit $x2
             {{bb.2:; liveins: $x0; $x2 = LDRXui $x0, 0 :: (volatile load (s64)); RET_ReallyLR implicit $x2|}}"
        )
    };
    unproved(&merged(""));
    miscompiled(&merged(" :: (load (s64))"));
    unproved(&merged(" :: (load (s64)){|, (volatile load (s64))}"));
}

#[test]
fn merging_blocks_is_not_blamed_for_a_read_of_what_was_never_live() {
    let merged = |kill: &str, [live, ended]: [&str; 2]| {
        format!(
            "liveins: $q1, $d3; $q0 = COPY {kill} $q1; {{bb.1:; liveins: $q0, $d3{live}|}}
             $d2 = COPY $d3{ended}; RET_ReallyLR implicit $q0, implicit $q1"
        )
    };
    unproved(&merged("killed", ["", ", implicit-def $d1_d2"]));
    ill_formed(&merged("{|killed}", [", $q1", ""]));
}

#[test]
fn a_select_need_not_keep_the_zeros_above_a_part_of_its_phi() {
    let selected = |read: &str| {
        format!(
            "liveins: $x0; %0:gpr64common = COPY $x0; {{CBNZX %0, %bb.2; bb.1:|}}; %1:gpr32 = MOVi32imm 5
             %2:gpr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32
             {{bb.2:; %3:gpr64 = PHI %0, %bb.0, %2, %bb.1|$xzr = SUBSXri %0, 0, 0, implicit-def $nzcv; %3:gpr64 = CSELXr %0, %2, 1, implicit $nzcv}}
             {read}; $x1 = COPY %4; RET_ReallyLR implicit $x1"
        )
    };
    proved(&selected("%4:gpr64 = COPY %3"));
    unproved(&selected("%4:gpr64 = INSERT_SUBREG %0, %3.sub_32, %subreg.sub_32"));
    unproved(&selected(
        "%5:gpr32 = EXTRACT_SUBREG %3, %subreg.sub_32; %4:gpr64 = INSERT_SUBREG %0, %5, %subreg.sub_32",
    ));
}

#[test]
fn a_branch_on_a_result_becomes_one_on_its_flags() {
    let tuned = |branch: &str, code: u8| {
        format!(
            "liveins: $x0, $x1; $x2 = MADDXrrr $x0, $x1, $x0
             $x3 = {{SUBXrr $x2, $x1; {branch}, %bb.2|SUBSXrr $x2, $x1, implicit-def $nzcv; Bcc {code}, %bb.2, implicit $nzcv}}
             bb.1:; liveins: $x0; RET_ReallyLR implicit $x0; bb.2:; liveins: $x0; STRXui $xzr, $x0, 0; RET_ReallyLR"
        )
    };
    for (branch, code) in
        [("CBZX $x3", 0), ("CBNZX $x3", 1), ("TBNZX $x3, 63", 4), ("TBZX $x3, 63", 5)]
    {
        proved(&tuned(branch, code));
        miscompiled(&tuned(branch, code ^ 1));
    }
    miscompiled(&tuned("TBNZX $x3, 62", 4));
    miscompiled(&tuned("TBNZW $w3, 31", 4));
    miscompiled(&tuned("CBZX $x2", 0));
}

#[test]
fn branches_that_only_choose_among_empty_blocks_may_go() {
    let nested = |live: &str, inner: &str, last: &str| {
        format!(
            "liveins: $x0, $x1, $x2
             {{CBZX $x1, %bb.4; bb.1:; liveins: $x0, $x2; CBZX $x2, %bb.3; bb.2:; {live}; {inner}; B %bb.4
               bb.3:; liveins: $x0; {last}; bb.4:; liveins: $x0|}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&nested("liveins: $x0", "", ""));
    proved(&nested("liveins: $x0", "", "RET_ReallyLR implicit $x0"));
    miscompiled(&nested("liveins: $x0", "$x0 = ADDXri $x0, 1, 0", ""));
    miscompiled(&nested("liveins: $x0", "", "$x0 = ADDXri $x0, 1, 0; RET_ReallyLR implicit $x0"));
    let swapped = |pair: String| {
        let (lead, rest) = pair.split_once('{').unwrap();
        format!("{lead}{{|{}", rest.replace("|}", "}"))
    };
    proved(&swapped(nested("liveins: $x0", "", "")));
    ill_formed(&swapped(nested("liveins: $w0", "", "")));
    miscompiled(&swapped(nested(
        "liveins: $x0, $x2",
        "bb.5:; liveins: $x0, $x2; CBNZX $x2, %bb.5",
        "",
    )));
}

#[test]
fn a_new_live_in_list_need_not_have_more_than_a_kill_reads() {
    let hoisted = |read: &str| {
        format!(
            "liveins: $d8; {{|$d0 = COPY $d8}}; bb.1:; liveins: {{$d8|$h0}}; {{$d0 = COPY $d8|}}
             $q0 = KILL {read}; RET_ReallyLR implicit $d0"
        )
    };
    unproved(&hoisted("$h0"));
    ill_formed(&hoisted("$d0"));
}

#[test]
fn nor_need_it_have_the_bits_above_a_narrow_implicit_def() {
    let hoisted = |ended: &str| {
        format!(
            "liveins: $q8; {{|$q9 = COPY $q8}}; bb.1:; liveins: {{$q8|$d8, $d9}}; {{$q9 = COPY $q8|}}
             $d8 = COPY $d8{ended}; RET_ReallyLR implicit $q9"
        )
    };
    unproved(&hoisted(", implicit $d8_d9, implicit-def $d8_d9"));
    ill_formed(&hoisted(""));
}

#[test]
fn nor_those_above_a_narrow_kill() {
    let hoisted = |last: &str| {
        format!(
            "liveins: $q8; {{|$q9 = COPY $q8}}; bb.1:; liveins: {{$q8|$d8, $d9}}; {{$q9 = COPY $q8|}}
             {last}; RET_ReallyLR implicit $q9"
        )
    };
    unproved(&hoisted("$d9 = KILL $d9"));
    ill_formed(&hoisted("$d8 = KILL $d8"));
}

#[test]
fn a_result_may_test_an_undefined_bit_only_where_that_decides_nothing() {
    let tested = |arm: &str| {
        format!(
            "liveins: $x0; {{|$x1 = IMPLICIT_DEF; CBZX $x1, %bb.2}}; bb.1:; liveins: $x0; {arm}
             bb.2:; liveins: $x0; RET_ReallyLR implicit $x0"
        )
    };
    proved(&tested("B %bb.2"));
    miscompiled(&tested("$x0 = ADDXri $x0, 1, 0"));
    // Whatever the hardware has in the register, one of these sends it the other way than the interpreter.
    for branch in ["CBZX", "CBNZX"] {
        proved(&format!(
            "$x1 = IMPLICIT_DEF; {branch} {{$x1|killed $x1}}, %bb.2; bb.1:; RET_ReallyLR; bb.2:; RET_ReallyLR"
        ));
    }
}
