//! Retargeting defs to the destination of a copy.

use expect_test::expect;

use crate::{MOVES, PLAIN, check, check_unchanged};

#[test]
fn def_and_readers_take_the_destination() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = ADDXri %x1, 5, 0
         %w2 = ADDWri %w8, 1, 0
         $x0 = COPY killed %x8
         RET implicit $x0, implicit $w2",
        expect![[r#"
            $x0 = ADDXri %x1, 5, 0
            %w2 = ADDWri $w0, 1, 0
            RET implicit $x0, implicit $w2
        "#]],
    );
}

#[test]
fn both_results_of_a_pair_load() {
    check(
        PLAIN,
        "liveins: $x2
         %x8, %x9 = LDPXi %x2, 0
         %x0 = COPY %x8
         %x1 = COPY %x9
         RET implicit $x0, implicit $x1",
        expect![[r#"
            %x0, %x1 = LDPXi %x2, 0
            RET implicit $x0, implicit $x1
        "#]],
    );
}

#[test]
fn overlapping_tuples() {
    check(
        PLAIN,
        "liveins: $x0
         %q2_q3 = LD1Twov2d %x0
         %x1 = UMOVvi64 %q3, 0
         %q3_q4 = COPY %q2_q3
         RET implicit $x1, implicit $q3_q4",
        expect![[r#"
            %q3_q4 = LD1Twov2d %x0
            %x1 = UMOVvi64 %q4, 0
            RET implicit $x1, implicit $q3_q4
        "#]],
    );
}

#[test]
fn real_def_takes_over_the_zeroing() {
    check(
        MOVES,
        "liveins: $w1
         %w8 = ADDWri %w1, 1, 0
         %w0 = ORRWrs $wzr, %w8, 0
         RET implicit $x0",
        expect![[r#"
            %w0 = ADDWri %w1, 1, 0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn copy_cannot_take_over_the_zeroing() {
    check_unchanged(
        MOVES,
        "liveins: $x1
         %w8 = COPY %w1
         %w1 = MOVZWi 1, 0
         %w0 = ORRWrs $wzr, %w8, 0
         RET implicit $x0, implicit $x1",
    );
}

#[test]
fn live_source_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x8 = ADDXri %x1, 5, 0
         %x0 = COPY %x8
         RET implicit $x0, implicit $x8",
    );
}

#[test]
fn fixed_reader_blocks() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x8 = ADDXri %x1, 5, 0
         STRXui $x8, %x1, 0
         %x0 = COPY %x8
         RET implicit $x0",
    );
}

#[test]
fn overlapping_defs_block() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x8, %x0 = LDPXi %x1, 0
         %x0 = COPY %x8
         %w9 = MOVZWi 1, 0, implicit-def $x9
         %w2 = COPY %w9
         RET implicit $x0, implicit $x2",
    );
}

#[test]
fn tied_def_blocks() {
    check_unchanged(
        PLAIN,
        "liveins: $x8
         %x8 = MOVKXi %x8, 1, 0
         %x0 = COPY %x8
         RET implicit $x0",
    );
}

#[test]
fn call_that_clobbers_the_destination_blocks() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         %x19 = ADDXri %x1, 5, 0
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         %x0 = COPY %x19
         RET implicit $x0",
    );
}
