//! Forwarding the source of a copy into its uses.

use expect_test::expect;

use crate::{MOVES, PLAIN, check, check_unchanged};

#[test]
fn source_replaces_use_and_loses_its_kill() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = COPY %x1
         %x2 = ADDXri killed %x1, 1, 0
         %x0 = ADDXri killed %x8, 2, 0
         RET implicit $x0, implicit $x2",
        expect![[r#"
            %x2 = ADDXri %x1, 1, 0
            %x0 = ADDXri %x1, 2, 0
            RET implicit $x0, implicit $x2
        "#]],
    );
}

#[test]
fn through_sub_registers_and_tuple_members() {
    check(
        PLAIN,
        "liveins: $q31, $q0
         %q4_q5 = COPY $q31_q0
         %d2 = ORRv8i8 %d4, %d5
         RET implicit $d2",
        expect![[r#"
            %d2 = ORRv8i8 $d31, $d0
            RET implicit $d2
        "#]],
    );
}

#[test]
fn member_copies_add_up_to_a_tuple() {
    check(
        PLAIN,
        "liveins: $q0, $q1, $x0
         %q4 = COPY $q0
         %q5 = COPY $q1
         ST1Twov2d %q4_q5, $x0
         RET implicit $x0",
        expect![[r#"
            ST1Twov2d $q0_q1, $x0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn round_trip_between_banks_becomes_a_move() {
    check(
        PLAIN,
        "liveins: $x1
         %d0 = COPY %x1
         %w0 = COPY %s0
         RET implicit $w0",
        expect![[r#"
            %w0 = COPY %w1
            RET implicit $w0
        "#]],
    );
}

#[test]
fn constant_reserved_registers_are_forwarded() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = COPY $sp
         %x9 = COPY $xzr
         STRXui %x9, %x8, 0
         RET implicit $x1",
        expect![[r#"
            STRXui $xzr, $sp, 0
            RET implicit $x1
        "#]],
    );
}

#[test]
fn across_a_call_only_preserved_lanes_are_forwarded() {
    check(
        PLAIN,
        "liveins: $q9
         %q8 = COPY $q9
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         %d0 = ORRv8i8 %d8, %d8
         %q1 = ORRv16i8 %q8, %q8
         RET implicit $d0, implicit $q1",
        expect![[r#"
            %q8 = COPY $q9
            BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            %d0 = ORRv8i8 $d9, $d9
            %q1 = ORRv16i8 %q8, %q8
            RET implicit $d0, implicit $q1
        "#]],
    );
}

#[test]
fn use_of_an_undef_copy_becomes_undef() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = COPY undef %x9
         %x0 = ADDXrr %x1, killed %x8
         RET implicit $x0",
        expect![[r#"
            %x0 = ADDXrr %x1, undef %x8
            RET implicit $x0
        "#]],
    );
}

#[test]
fn move_is_forwarded_on_request() {
    check(
        MOVES,
        "liveins: $w1
         %w8 = ORRWrs $wzr, %w1, 0
         %w0 = ADDWri %w8, 1, 0
         RET implicit $w0",
        expect![[r#"
            %w0 = ADDWri %w1, 1, 0
            RET implicit $w0
        "#]],
    );
}

#[test]
fn move_is_not_a_copy_by_default() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x8 = ORRXrs $xzr, %x1, 0
         %x0 = ADDXri %x8, 1, 0
         RET implicit $x0",
    );
}

#[test]
fn zeroing_move_is_not_forwarded_into_a_copy() {
    check_unchanged(
        MOVES,
        "liveins: $x1
         %w8 = ORRWrs $wzr, %w1, 0
         %w0 = COPY %w8
         RET implicit $x0, implicit $x8",
    );
}

#[test]
fn fixed_implicit_and_undef_uses_stay() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x8 = COPY %x1
         %x0 = ADDXrr $x8, undef %x8, implicit %x8
         RET implicit $x0",
    );
}

#[test]
fn wider_use_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %w8 = COPY %w1
         %x0 = ADDXri %x8, 1, 0
         RET implicit $x0",
    );
}

#[test]
fn operand_of_kill_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $w1
         %w0 = COPY %w1
         %x0 = KILL %w0
         RET implicit $x0",
    );
}

#[test]
fn written_reserved_register_is_not_forwarded() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         $sp = SUBXri $sp, 16, 0
         %x8 = COPY $sp
         STRXui %x1, %x8, 0
         RET implicit $x1",
    );
}

#[test]
fn zero_is_not_forwarded_into_a_post_index() {
    check_unchanged(
        PLAIN,
        "liveins: $x0, $q0
         %x8 = COPY $xzr
         %x0 = ST1Onev2d_POST %q0, %x0, %x8
         RET implicit $x0",
    );
}

#[test]
fn no_copy_is_made_that_cannot_be_lowered() {
    check_unchanged(
        PLAIN,
        "liveins: $x0
         %x8 = COPY $sp
         %d0 = COPY %x8
         RET implicit $d0",
    );
}

#[test]
fn no_new_copy_crosses_banks() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %d1 = COPY %x1
         %d0 = COPY %d1
         RET implicit $d0, implicit $d1",
    );
}

#[test]
fn undefined_member_is_not_forwarded() {
    check_unchanged(
        PLAIN,
        "liveins: $q0, $x0
         %q4_q5 = COPY $q0_q1
         STRQui %q5, $x0, 0
         RET implicit $x0",
    );
}

#[test]
fn overwritten_member_of_an_overlapping_copy_is_not_forwarded() {
    check(
        PLAIN,
        "liveins: $q0, $q1
         %q1_q2 = COPY $q0_q1
         %q5 = ORRv16i8 %q1, %q2
         RET implicit $q5",
        expect![[r#"
            %q1_q2 = COPY $q0_q1
            %q5 = ORRv16i8 $q0, %q2
            RET implicit $q5
        "#]],
    );
}

#[test]
fn zero_is_not_forwarded_where_it_would_make_a_move() {
    check_unchanged(
        PLAIN,
        "liveins: $w1
         %w8 = COPY $wzr
         %w0 = ORRWrr %w8, %w1
         RET implicit $x0",
    );
}

#[test]
fn a_read_that_keeps_a_lane_under_an_implicit_def_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $d0
         %d1 = COPY %d0
         %d2 = COPY %d1, implicit-def $d1_d2
         RET implicit $d1, implicit $d2",
    );
}
