//! Folding chains of spills and reloads.

use copyproof_passes::Options;
use expect_test::expect;

use crate::{PLAIN, check, check_unchanged};

#[test]
fn chain_collapses_to_one_pair() {
    check(
        PLAIN,
        "liveins: $x1, $x2, $x3
         %x0 = COPY %x1
         %x1 = COPY %x2
         %x2 = COPY %x3
         %x3 = LDRXui $sp, 0
         STRXui %x3, $sp, 1
         %x3 = COPY %x2
         %x2 = COPY %x1
         %x1 = COPY %x0
         RET implicit $x1, implicit $x2, implicit $x3",
        expect![[r#"
            %x0 = COPY %x3
            %x3 = LDRXui $sp, 0
            STRXui %x3, $sp, 1
            %x3 = COPY %x0
            RET implicit $x1, implicit $x2, implicit $x3
        "#]],
    );
}

#[test]
fn outer_pair_stays_if_its_slot_is_live() {
    check(
        PLAIN,
        "liveins: $x1, $x2, $x3
         %x0 = COPY %x1
         %x1 = COPY %x2
         %x2 = COPY %x3
         %x3 = LDRXui $sp, 0
         STRXui %x3, $sp, 1
         %x3 = COPY %x2
         %x2 = COPY %x1
         %x1 = COPY %x0
         RET implicit $x0, implicit $x1, implicit $x2, implicit $x3",
        expect![[r#"
            %x0 = COPY %x1
            %x1 = COPY %x3
            %x3 = LDRXui $sp, 0
            STRXui %x3, $sp, 1
            %x3 = COPY %x1
            %x1 = COPY %x0
            RET implicit $x0, implicit $x1, implicit $x2, implicit $x3
        "#]],
    );
}

#[test]
fn chain_is_kept_on_request() {
    check_unchanged(
        Options { keep_spill_chains: true, ..PLAIN },
        "liveins: $x1, $x2, $x3
         %x0 = COPY %x1
         %x1 = COPY %x2
         %x2 = COPY %x3
         %x3 = LDRXui $sp, 0
         STRXui %x3, $sp, 1
         %x3 = COPY %x2
         %x2 = COPY %x1
         %x1 = COPY %x0
         RET implicit $x1, implicit $x2, implicit $x3",
    );
}

#[test]
fn slot_that_a_call_partly_clobbers_is_not_reused() {
    check_unchanged(
        PLAIN,
        "liveins: $q16, $q17
         %q8 = COPY %q16
         %q16 = COPY %q17
         BL &g, CustomRegMask($d8,$q16), implicit-def $lr
         %q17 = COPY %q16
         %q16 = COPY %q8
         RET implicit $q16, implicit $q17",
    );
}

#[test]
fn partly_defined_tuple_keeps_its_reload() {
    check_unchanged(
        PLAIN,
        "liveins: $q2, $q4, $q5
         %q0_q1 = COPY %q2_q3
         %q2_q3 = COPY %q4_q5
         $q4_q5 = LD1Twov2d $sp
         %q4_q5 = COPY %q2_q3
         %q2_q3 = COPY %q0_q1
         RET implicit $q3, implicit $q4_q5",
    );
}
