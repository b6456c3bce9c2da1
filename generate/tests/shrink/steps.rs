//! One example of each step.

use copyproof_mir::Attribute;
use copyproof_mir::Form::{self, Allocated, Ssa, TwoAddress};

use crate::text::{flaws, line, read};
use crate::{CALL, candidates};

fn offered(form: Form, before: &str) -> Vec<String> {
    let function = read(before);
    assert_eq!(flaws(&function, form), []);
    candidates(&function, form).map(|candidate| line(&candidate)).collect()
}

#[track_caller]
fn offers(form: Form, before: &str, after: &[&str]) {
    let all = offered(form, before);
    for wanted in after {
        assert!(all.iter().any(|one| one == wanted), "no\n{wanted}\namong\n{}", all.join("\n"));
    }
}

#[test]
fn a_deleted_physical_result_becomes_a_live_in() {
    offers(
        Allocated,
        "liveins: $x1; $x2 = ADDXri $x1, 1, 0; $x0 = SUBXrr $x2, $x1; RET_ReallyLR implicit $x0",
        &["liveins: $x1, $x2; $x0 = SUBXrr $x2, $x1; RET_ReallyLR implicit $x0"],
    );
}

#[test]
fn an_undef_copy_becomes_an_implicit_def() {
    offers(
        Allocated,
        "$x0 = COPY undef $x1; RET_ReallyLR implicit $x0",
        &["$x0 = IMPLICIT_DEF; RET_ReallyLR implicit $x0"],
    );
}

#[test]
fn a_deleted_virtual_result_becomes_an_argument_or_another_value() {
    offers(
        Ssa,
        "liveins: $x0; %0:gpr64 = COPY $x0; %1:gpr64 = MOVi64imm 7; %2:gpr64 = SUBXrr %0, %1;
         $x0 = COPY %2; RET_ReallyLR implicit $x0",
        &[
            "liveins: $x0, $x1; %1:gpr64 = COPY $x1; %0:gpr64 = COPY $x0; \
             %2:gpr64 = SUBXrr %0, %1; $x0 = COPY %2; RET_ReallyLR implicit $x0",
            "liveins: $x0; %0:gpr64 = COPY $x0; %2:gpr64 = SUBXrr %0, %0; $x0 = COPY %2; \
             RET_ReallyLR implicit $x0",
        ],
    );
}

#[test]
fn the_first_candidate_is_the_slice_of_one_value() {
    let all = offered(
        Allocated,
        "liveins: $x2, $x3; $x0 = ADDXri $x2, 1, 0; $x1 = COPY $x3; STRXui $x1, $sp, 0;
         RET_ReallyLR implicit $x0, implicit $x1",
    );
    assert_eq!(all[0], "liveins: $x2; $x0 = ADDXri $x2, 1, 0; RET_ReallyLR implicit $x0");
}

#[test]
fn a_store_becomes_a_return_operand() {
    offers(
        Allocated,
        "liveins: $x3; $x1 = COPY $x3; STRXui $x1, $sp, 0; RET_ReallyLR",
        &["liveins: $x3; $x1 = COPY $x3; RET_ReallyLR implicit $x1"],
    );
    offers(
        Ssa,
        "%0:gpr64 = MOVi64imm 3; STRXui %0, $sp, 0; RET_ReallyLR",
        &["%0:gpr64 = MOVi64imm 3; $x0 = COPY %0; RET_ReallyLR implicit $x0"],
    );
}

#[test]
fn a_call_loses_its_arguments_but_not_its_mask() {
    offers(
        Allocated,
        &format!("$x0 = MOVi64imm 3; {CALL}, implicit $x0; RET_ReallyLR"),
        &[&format!("{CALL}; RET_ReallyLR")],
    );
}

#[test]
fn a_call_sequence_is_never_left_half_open() {
    let sp = "0, 0, implicit-def $sp, implicit $sp";
    let before = format!("ADJCALLSTACKDOWN {sp}; {CALL}; ADJCALLSTACKUP {sp}; RET_ReallyLR");
    for candidate in offered(Ssa, &before) {
        assert_eq!(candidate.contains("STACKDOWN"), candidate.contains("STACKUP"), "{candidate}");
    }
}

#[test]
fn an_instruction_becomes_a_copy_or_a_constant() {
    offers(
        Allocated,
        "liveins: $x1; $w0 = LDRWui $x1, 2; RET_ReallyLR implicit $w0",
        &[
            "liveins: $w1; $w0 = COPY $w1; RET_ReallyLR implicit $w0",
            "$w0 = MOVi32imm 1; RET_ReallyLR implicit $w0",
        ],
    );
}

#[test]
fn a_copy_is_folded_forwards_or_backwards() {
    offers(
        Allocated,
        "$x1 = MOVi64imm 3; $x2 = COPY $x1; RET_ReallyLR implicit $w2",
        &[
            "$x1 = MOVi64imm 3; RET_ReallyLR implicit $w1",
            "$x2 = MOVi64imm 3; RET_ReallyLR implicit $w2",
        ],
    );
}

#[test]
fn a_register_that_gains_a_partial_def_is_not_killed_before_it() {
    offers(
        TwoAddress,
        "%0:gpr64 = MOVi64imm 3; %1:gpr32 = COPY %0.sub_32; STRXui killed %0, $sp, 0;
         %1:gpr32 = MOVi32imm 4; STRWui %1, $sp, 0; RET_ReallyLR",
        &["%0:gpr64 = MOVi64imm 3; STRXui %0, $sp, 0; %0.sub_32:gpr64 = MOVi32imm 4; \
           STRWui %0.sub_32, $sp, 0; RET_ReallyLR"],
    );
}

#[test]
fn a_kill_does_not_move_to_a_part_of_a_live_register() {
    offers(
        Ssa,
        "%0:qq = LD1Twov2d $sp; %1:fpr128 = COPY %0.qsub1; STRQui killed %1, $sp, 0;
         STRQui %0.qsub0, $sp, 0; RET_ReallyLR",
        &["%0:qq = LD1Twov2d $sp; STRQui %0.qsub1, $sp, 0; STRQui %0.qsub0, $sp, 0; RET_ReallyLR"],
    );
}

#[test]
fn a_branch_goes_to_either_side() {
    offers(
        Ssa,
        "liveins: $x0; %0:gpr64 = COPY $x0; CBZX %0, %bb.2; bb.1:; %1:gpr64 = MOVi64imm 3;
         bb.2:; %2:gpr64 = PHI %0, %bb.0, %1, %bb.1; $x0 = COPY %2; RET_ReallyLR implicit $x0",
        &[
            "%1:gpr64 = MOVi64imm 3; %2:gpr64 = COPY %1; $x0 = COPY %2; RET_ReallyLR implicit $x0",
            "bb.0:; liveins: $x0; %0:gpr64 = COPY $x0; bb.2:; %2:gpr64 = PHI %0, %bb.0; \
             $x0 = COPY %2; RET_ReallyLR implicit $x0",
        ],
    );
}

#[test]
fn a_one_input_phi_becomes_a_copy() {
    offers(
        Ssa,
        "%0:gpr64 = MOVi64imm 3; B %bb.1; bb.1:; %1:gpr64 = PHI %0, %bb.0; STRXui %1, $sp, 0;
         RET_ReallyLR",
        &[
            "bb.0:; %0:gpr64 = MOVi64imm 3; B %bb.1; bb.1:; %1:gpr64 = COPY %0; \
             STRXui %1, $sp, 0; RET_ReallyLR",
            "bb.0:; %0:gpr64 = MOVi64imm 3; bb.1:; %1:gpr64 = PHI %0, %bb.0; \
             STRXui %1, $sp, 0; RET_ReallyLR",
        ],
    );
}

const LOOP: &str = "$x1 = MOVi64imm 3; bb.1:; liveins: $x1; CBZX $x1, %bb.3;
    bb.2:; liveins: $x1; $x1 = SUBXri $x1, 1, 0; STRXui $x1, $sp, 0; B %bb.1; bb.3:; RET_ReallyLR";

#[test]
fn a_loop_runs_once() {
    offers(
        Allocated,
        LOOP,
        &["bb.0:; $x1 = MOVi64imm 3; bb.1:; liveins: $x1; CBZX $x1, %bb.3; bb.2:; liveins: $x1; \
           $x1 = SUBXri $x1, 1, 0; STRXui $x1, $sp, 0; bb.3:; RET_ReallyLR"],
    );
}

#[test]
fn a_loop_that_stays_keeps_its_counter_and_its_exit() {
    let mut loops = offered(Allocated, LOOP);
    loops.retain(|candidate| candidate.contains("B %bb.1"));
    assert!(!loops.is_empty());
    for candidate in loops {
        let parts = ["MOVi64imm 3", "CBZX", "SUBXri $x1, 1"];
        assert!(parts.iter().all(|part| candidate.contains(part)), "{candidate}");
    }
}

#[test]
fn a_block_that_only_passes_control_on_is_bypassed() {
    offers(
        Allocated,
        "liveins: $x0; CBZX $x0, %bb.2; bb.1:; RET_ReallyLR; bb.2:; B %bb.3; bb.3:; RET_ReallyLR",
        &["bb.0:; liveins: $x0; CBZX $x0, %bb.3; bb.1:; RET_ReallyLR; bb.3:; RET_ReallyLR"],
    );
}

#[test]
fn tuples_lose_members() {
    offers(
        Ssa,
        "liveins: $q0; %0:fpr128 = COPY $q0; %1:fpr128 = MOVIv2d_ns 0;
         %2:qqq = REG_SEQUENCE %0, %subreg.qsub0, %1, %subreg.qsub1, %0, %subreg.qsub2;
         ST3Threev2d %2, $sp; RET_ReallyLR",
        &["liveins: $q0; %0:fpr128 = COPY $q0; \
           %2:qq = REG_SEQUENCE %0, %subreg.qsub0, %0, %subreg.qsub1; ST2Twov2d %2, $sp; \
           RET_ReallyLR"],
    );
    offers(
        TwoAddress,
        "undef %0.qsub0:qq = MOVIv2d_ns 0; %0.qsub1:qq = MOVIv2d_ns 1; $q0_q1 = COPY %0;
         RET_ReallyLR implicit $q0_q1",
        &["%0:fpr128 = MOVIv2d_ns 1; $q1 = COPY %0; RET_ReallyLR implicit $q1"],
    );
    offers(
        Allocated,
        "liveins: $q4_q5_q6; $q0_q1_q2 = COPY $q4_q5_q6; RET_ReallyLR implicit $q1",
        &["liveins: $q5; $q1 = COPY $q5; RET_ReallyLR implicit $q1"],
    );
}

#[test]
fn a_lane_that_was_undefined_may_move_down_its_tuple() {
    offers(
        TwoAddress,
        "undef %0.qsub0:qqq = MOVIv2d_ns 0; %0.qsub1:qqq = MOVIv2d_ns 1; ST1Threev2d %0, $sp;
         RET_ReallyLR",
        &["undef %0.qsub0:qq = MOVIv2d_ns 0; ST1Twov2d %0, $sp; RET_ReallyLR"],
    );
}

#[test]
fn details_go_together_or_one_kind_at_a_time() {
    offers(
        Allocated,
        "liveins: $x1, $x9; renamable $x0 = nsw ADDXri killed $x1, 5, 0;
         STRXui $x0, $sp, 0 :: (store (s64)); RET_ReallyLR",
        &[
            "liveins: $x1; $x0 = ADDXri $x1, 0, 0; STRXui $x0, $sp, 0; RET_ReallyLR",
            "liveins: $x1; renamable $x0 = ADDXri killed $x1, 5, 0; STRXui $x0, $sp, 0; \
             RET_ReallyLR",
        ],
    );
    offers(
        Allocated,
        "liveins: $x0, $x9; DBG_VALUE $x0, $noreg; RET_ReallyLR implicit $x0",
        &["liveins: $x0; RET_ReallyLR implicit $x0"],
    );
}

#[test]
fn attributes_go_unless_llc_needs_them() {
    let sp = "0, 0, implicit-def $sp, implicit $sp";
    let mut function = read(&format!("ADJCALLSTACKDOWN {sp}; ADJCALLSTACKUP {sp}; RET_ReallyLR"));
    let frame = "\n  savePoint:\n    - point: '%bb.0'\n  adjustsStack: true";
    let attributes = [("alignment", " 4"), ("frameInfo", frame)];
    function.attributes =
        attributes.map(|(k, v)| Attribute { key: k.into(), value: v.into() }).into();
    let all: Vec<String> = candidates(&function, Ssa).map(|one| one.to_string()).collect();
    assert!(all.iter().any(|text| !text.contains("alignment")));
    assert!(all.iter().all(|text| text.contains("adjustsStack") || !text.contains("ADJCALL")));
    assert!(all.iter().all(|text| !text.contains("oint:")));
}

#[test]
fn a_def_of_a_lane_that_is_read_goes_only_with_its_reader() {
    let after_call = format!(
        "{CALL}; $q0 = MOVIv2d_ns 0; $q1 = MOVIv2d_ns 1; ST1Twov2d $q0_q1, $sp; RET_ReallyLR"
    );
    for candidate in offered(Allocated, &after_call) {
        if candidate.contains("BL") && candidate.contains("ST1Two") {
            assert!(candidate.contains("$q0 =") && candidate.contains("$q1 ="), "{candidate}");
        }
    }
    let partial = "undef %0.qsub0:qq = MOVIv2d_ns 0; %0.qsub1:qq = MOVIv2d_ns 1;
        ST1Twov2d %0, $sp; RET_ReallyLR";
    for candidate in offered(TwoAddress, partial) {
        if candidate.contains("undef") && candidate.contains("ST1Two") {
            assert!(candidate.contains("qsub0:qq =") && candidate.contains("qsub1:qq ="));
        }
    }
}

#[test]
fn zeroed_upper_bits_stay_defined_through_a_narrow_copy() {
    let all = offered(Allocated, "$w1 = MOVi32imm 3; $w0 = COPY $w1; RET_ReallyLR implicit $x0");
    let relies_on_zeros = |one: &&String| one.contains("$w0 = COPY") && one.ends_with("$x0");
    let kept: Vec<_> = all.iter().filter(relies_on_zeros).collect();
    assert!(!kept.is_empty() && kept.iter().all(|one| one.contains("MOVi32imm")), "{kept:?}");
}

#[test]
fn what_the_verifier_cannot_model_goes_first() {
    let function = read(
        "liveins: $x0; %0:gpr64x8class = NOT_AN_OPCODE $x0; %1:gpr64 = NOR_THIS %0; $x0 = COPY %1;
         RET_ReallyLR implicit $x0",
    );
    let all: Vec<_> = candidates(&function, Ssa).collect();
    assert!(all.iter().all(|candidate| flaws(candidate, Ssa).is_empty()));
    let rest = "liveins: $x0; %1:gpr64 = COPY $x0; $x0 = COPY %1; RET_ReallyLR implicit $x0";
    assert_eq!(line(&all[0]), rest);
}
