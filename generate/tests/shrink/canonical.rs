//! Canonical names.

use copyproof_generate::canonical;
use copyproof_mir::AbiOptions;

use crate::CALL;
use crate::properties::generated;
use crate::text::{flaws, line, read};

fn renamed(body: &str) -> String {
    line(&canonical(&read(body), &AbiOptions::default()))
}

#[test]
fn registers_keep_their_kind() {
    assert_eq!(
        renamed(&format!(
            "liveins: $q22, $x7; $q13 = COPY $q22; $x25 = COPY $x7; {CALL};
             RET_ReallyLR implicit $d13, implicit $w25, implicit $fp"
        )),
        format!(
            "liveins: $x0, $q0; $q8 = COPY $q0; $x19 = COPY $x0; {CALL}; \
             RET_ReallyLR implicit $d8, implicit $w19, implicit $fp"
        )
    );
}

#[test]
fn overlapping_tuples_move_together() {
    assert_eq!(
        renamed("liveins: $q31_q0; $q20 = COPY $q0; $q0_q1 = COPY $q31_q0; RET_ReallyLR"),
        "liveins: $q1_q2; $q0 = COPY $q2; $q2_q3 = COPY $q1_q2; RET_ReallyLR"
    );
}

#[test]
fn a_reserved_register_is_neither_left_nor_taken() {
    let options = AbiOptions::from_llc_args(&["-mattr=+reserve-x1,+reserve-x9".into()]);
    let function = read("liveins: $x5; $x6 = ADDXrr $x5, $x9; RET_ReallyLR");
    let expected = "liveins: $x2; $x0 = ADDXrr $x2, $x9; RET_ReallyLR";
    assert_eq!(line(&canonical(&function, &options)), expected);
}

#[test]
fn blocks_and_virtual_registers_are_numbered_in_order() {
    assert_eq!(
        renamed("bb.4:; %9:gpr64 = MOVi64imm 1; B %bb.2; bb.2:; %a:gpr64 = COPY %9; RET_ReallyLR"),
        "bb.0:; %0:gpr64 = MOVi64imm 1; B %bb.1; bb.1:; %1:gpr64 = COPY %0; RET_ReallyLR"
    );
}

#[test]
fn generated_functions_stay_well_formed_and_settle_at_once() {
    let options = AbiOptions::default();
    for (form, function) in generated(100) {
        let once = canonical(&function, &options);
        assert_eq!(flaws(&once, form), [], "{once}");
        assert_eq!(canonical(&once, &options).to_string(), once.to_string());
    }
}
