//! Erasing copies that change nothing.

use expect_test::expect;

use crate::{MOVES, PLAIN, check, check_unchanged};

#[test]
fn repeat_goes_and_the_first_is_no_longer_dead() {
    check(
        PLAIN,
        "liveins: $x1
         dead $x0 = COPY $x1
         $x0 = COPY $x1
         RET implicit $x0",
        expect![[r#"
            $x0 = COPY $x1
            RET implicit $x0
        "#]],
    );
}

#[test]
fn copy_back_and_identity_go() {
    check(
        PLAIN,
        "liveins: $x1
         $x0 = COPY killed $x1
         $w1 = COPY $w0
         $x0 = COPY $x0
         RET implicit $x0, implicit $w1",
        expect![[r#"
            $x0 = COPY $x1
            RET implicit $x0, implicit $w1
        "#]],
    );
}

#[test]
fn member_of_a_tuple_copy_goes() {
    check(
        PLAIN,
        "liveins: $q0, $q1
         $q4_q5 = COPY $q0_q1
         $d5 = COPY $d1
         RET implicit $q4_q5",
        expect![[r#"
            $q4_q5 = COPY $q0_q1
            RET implicit $q4_q5
        "#]],
    );
}

#[test]
fn copy_that_repeats_after_forwarding_goes() {
    check(
        PLAIN,
        "liveins: $x1
         $x0 = COPY $x1
         %x2 = COPY $x1
         $x0 = COPY %x2
         RET implicit $x0, implicit $x2",
        expect![[r#"
            $x0 = COPY $x1
            %x2 = COPY $x1
            RET implicit $x0, implicit $x2
        "#]],
    );
}

#[test]
fn implicit_def_promises_no_zeros() {
    check(
        PLAIN,
        "liveins: $x3
         $x0 = COPY $x3
         $w0 = COPY $w3, implicit-def $x0
         RET implicit $x0",
        expect![[r#"
            $x0 = COPY $x3
            RET implicit $x0
        "#]],
    );
}

#[test]
fn repeat_of_preserved_lanes_goes() {
    check(
        PLAIN,
        "liveins: $q9
         $q8 = COPY $q9
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         $d8 = COPY $d9
         RET implicit $d8",
        expect![[r#"
            $q8 = COPY $q9
            BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            RET implicit $d8
        "#]],
    );
}

#[test]
fn identical_zeroing_move_goes() {
    check(
        MOVES,
        "liveins: $x1
         $w0 = ORRWrs $wzr, $w1, 0
         $w0 = ORRWrr $wzr, $w1
         RET implicit $x0",
        expect![[r#"
            $w0 = ORRWrs $wzr, $w1, 0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn other_zeroing_moves_stay() {
    check_unchanged(
        MOVES,
        "liveins: $x1
         $w1 = ORRWrs $wzr, $w1, 0
         $w0 = ORRWrs $wzr, $w1, 0
         $w1 = ORRWrs $wzr, $w0, 0
         RET implicit $x0, implicit $x1",
    );
}

#[test]
fn copy_back_after_a_zeroing_move_stays() {
    check_unchanged(
        MOVES,
        "liveins: $x1
         $w0 = ORRWrs $wzr, $w1, 0
         $w1 = COPY $w0
         RET implicit $x1",
    );
}

#[test]
fn only_def_of_a_member_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $q0
         $q4_q5 = COPY $q0_q1
         $q0_q1 = COPY $q4_q5
         RET implicit $q1",
    );
}
