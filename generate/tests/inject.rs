//! The mutators.

#[path = "shrink/text.rs"]
mod text;

use arbitrary::Unstructured;
use copyproof_generate::{Config, inject, seeded};
use copyproof_mir::{AbiOptions, Form, Function};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;
use text::{flaws, line, read};

fn mutants(function: &Function, draws: usize) -> impl Iterator<Item = Function> {
    let mut random = Pcg64::seed_from_u64(function.instruction_count() as u64);
    (0..draws).filter_map(move |_| {
        let mut bytes = [0; 64];
        random.fill_bytes(&mut bytes);
        inject(function, &AbiOptions::default(), &mut Unstructured::new(&bytes))
    })
}

/// Checks that some mutant of `body` contains each of `signs`, and that `body` itself doesn't.
#[track_caller]
fn shows(body: &str, signs: &[&str]) {
    let function = read(body);
    assert_eq!(flaws(&function, Form::Any), []);
    let all: Vec<String> = mutants(&function, 3000).map(|mutant| line(&mutant)).collect();
    for sign in signs {
        assert!(!line(&function).contains(sign), "`{sign}` is in the original");
        assert!(all.iter().any(|mutant| mutant.contains(sign)), "no mutant has `{sign}`");
    }
}

#[test]
fn operands_and_opcodes_go_wrong() {
    shows(
        "liveins: $x1, $x2; $x0 = ADDXrs $x1, $x2, 0; RET_ReallyLR implicit $x0",
        &[
            "ADDXrs $x1, $x1, 0",
            "$x1 = ADDXrs",
            "ADDXrs $x2, $x1, 0",
            "ADDXrs $x1, $x2, 1",
            "SUBXrs $x1, $x2, 0",
            "ADDSXrs $x1, $x2, 0, implicit-def $nzcv",
            "$w0 = ADDWrs $w1, $w2, 0",
            "undef $x2",
            "nsw ADDXrs",
            "nuw ADDXrs",
            "liveins: $x1; $x0 = ADDXrs $x1, $x2",
        ],
    );
}

#[test]
fn copies_go_wrong() {
    shows(
        "liveins: $x1, $w3; $x0 = COPY $x1; $w1 = ORRWrs $wzr, $w3, 0;
         RET_ReallyLR implicit $x0, implicit $x1",
        &[
            "$w3; $w1 = ORRWrs",
            "$w0 = COPY $w1",
            "$x0 = ORRXrs $xzr, $x1, 0",
            "$w1 = COPY $w3",
            "$w3, 0; $x0 = COPY $x1",
            "$x0 = COPY $x1; $w1 = ORRWrs $wzr, $w3, 0; $x0 = COPY $x1",
        ],
    );
}

#[test]
fn lanes_go_wrong() {
    shows(
        "liveins: $q0_q1; %0:qq = COPY $q0_q1; %0.qsub1:qq = MOVIv2d_ns 0;
         %1:fpr128 = COPY %0.qsub0; %2:qq = INSERT_SUBREG %0, %1, %subreg.qsub1;
         ST1Twov2d %2, $sp; RET_ReallyLR",
        &[
            "COPY %0.qsub1",
            "%subreg.qsub0",
            "COPY $q1_q2",
            "undef %0.qsub1:qq =",
            "undef %0.qsub0:qq = COPY $q0;",
            "%1:fpr128 = IMPLICIT_DEF",
            "%2:qq = INSERT_SUBREG %0, %1, %subreg.qsub1; RET",
        ],
    );
}

#[test]
fn control_flow_goes_wrong() {
    shows(
        "liveins: $x0, $nzcv; %0:gpr64 = COPY $x0; %1:gpr64 = MOVi64imm 3; CBZX %0, %bb.2;
         bb.1:; liveins: $nzcv; Bcc 4, %bb.3, implicit $nzcv;
         bb.2:; %2:gpr64 = PHI %0, %bb.0, %1, %bb.1; STRXui %2, $sp, 0; bb.3:; RET_ReallyLR",
        &[
            "CBNZX",
            "Bcc 5",
            "CBZX %0, %bb.3",
            "CBZX %0, %bb.1; B %bb.2",
            "PHI %0, %bb.0, %0, %bb.1",
            "PHI %1, %bb.0, %0, %bb.1",
            "liveins: $nzcv; %1:gpr64 = MOVi64imm 3",
        ],
    );
}

#[test]
fn most_mutants_of_generated_functions_are_well_formed() {
    let forms = [Form::Allocated, Form::Ssa, Form::TwoAddress].into_iter().cycle();
    let functions =
        forms.zip(0..300).map(|(form, i)| seeded(&Config { form, ..Config::default() }, 3, i));
    let (mut all, mut clean) = (0, 0);
    for function in functions {
        for mutant in mutants(&function, 20) {
            assert!(!mutant.same_code_as(&function));
            all += 1;
            clean += usize::from(flaws(&mutant, Form::Any).is_empty());
        }
    }
    assert!(all >= 1000 && clean * 10 >= all * 9, "{clean} of {all}");
}

#[test]
fn functions_outside_the_model_give_no_mutant() {
    for body in ["%0:mpr = NOT_AN_OPCODE; RET_ReallyLR", "$x0 = COPY; Bcc; B; RET"] {
        assert_eq!(mutants(&read(body), 300).count(), 0);
    }
}
