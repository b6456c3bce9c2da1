//! The wrong instruction gets the blame, and not what the pass rightly changed near it.

use crate::miscompiled;

#[track_caller]
fn blamed(pair: &str) -> String {
    miscompiled(pair).first_difference.expect("a wrong value has one").after
}

#[test]
fn a_wrong_operand_of_a_rematerialised_instruction() {
    let pair = "liveins: $x0, $x1; %0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1
        %2:gpr64 = SUBXrr %0, %1; STRXui %2, $sp, 0; %3:gpr64 = COPY $xzr; CBZX %1, %bb.2
        bb.1:; {%3:gpr64 = COPY %2|%3:gpr64 = SUBXrr %0, %0}
        bb.2:; {%4:gpr64 = COPY %3; %5:gpr64 = ADDXrr %4, %0|%5:gpr64 = ADDXrr %3, %0}
        $x0 = COPY %5; RET_ReallyLR implicit $x0";
    assert_eq!(blamed(pair), "%3:gpr64 = SUBXrr %0, %0");
}

#[test]
fn a_wrong_operand_before_a_branch_that_is_turned_round() {
    let pair = "liveins: $x0, $x1, $x2; $x3 = SUBXrr $x0, {$x1|$x2}
        $xzr = SUBSXrr $x3, $x0, implicit-def $nzcv
        {Bcc 3, %bb.1, implicit $nzcv; B %bb.2|Bcc 2, %bb.2, implicit $nzcv}
        bb.1:; $x0 = MOVi64imm 1; RET_ReallyLR implicit $x0
        bb.2:; $x0 = MOVi64imm 2; RET_ReallyLR implicit $x0";
    assert_eq!(blamed(pair), "$x3 = SUBXrr $x0, $x2");
}

#[test]
fn a_wrong_read_of_what_was_a_phi() {
    let pair = "liveins: $x0, $x1; %0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1
        {|%9:gpr64 = COPY %0;} CBZX %1, %bb.2
        bb.1:; {|%9:gpr64 = COPY %1}
        bb.2:; %2:gpr64 = {PHI %0, %bb.0, %1, %bb.1|COPY %9}
        %3:gpr64 = ADDXrr %2, %1; STRXui %3, $sp, 0; %4:gpr64 = COPY {%3|%2}
        $x0 = COPY %4; RET_ReallyLR implicit $x0";
    assert_eq!(blamed(pair), "%4:gpr64 = COPY %2");
}
