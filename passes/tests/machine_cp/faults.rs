//! What each seeded fault does. Each input is also a case that the sound pass must get right.

use copyproof_passes::{BuiltinPass, Fault};
use expect_test::expect;

use crate::check_fault;

#[test]
fn ignore_regmask() {
    check_fault(
        Fault::IgnoreRegmask,
        "liveins: $x1
         %x19 = COPY %x1
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         %x0 = ADDXri %x19, 1, 0
         RET implicit $x0",
        expect![[r#"
            BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            %x0 = ADDXri %x1, 1, 0
            RET implicit $x0
            breaks UndefinedRead
        "#]],
    );
}

#[test]
fn ignore_source_clobber() {
    check_fault(
        Fault::IgnoreSourceClobber,
        "liveins: $x1
         %x8 = COPY %x1
         %x1 = MOVZXi 1, 0
         %x0 = ADDXrr %x8, %x1
         RET implicit $x0",
        expect![[r#"
            %x1 = MOVZXi 1, 0
            %x0 = ADDXrr %x1, %x1
            RET implicit $x0
        "#]],
    );
}

#[test]
fn ignore_copy_width() {
    check_fault(
        Fault::IgnoreCopyWidth,
        "liveins: $x1
         $w0 = COPY $w1
         $x0 = COPY $x1
         RET implicit $x0",
        expect![[r#"
            $w0 = COPY $w1
            RET implicit $x0
        "#]],
    );
}

#[test]
fn ignore_undef_source() {
    check_fault(
        Fault::IgnoreUndefSource,
        "liveins: $x4
         $x0 = COPY undef $x4
         $x0 = COPY $x4
         RET implicit $x0",
        expect![[r#"
            $x0 = COPY undef $x4
            RET implicit $x0
        "#]],
    );
}

#[test]
fn ignore_zeroing_move() {
    check_fault(
        Fault::IgnoreZeroingMove,
        "liveins: $x3
         $x0 = ORRXrs $xzr, $x3, 0
         $w0 = ORRWrs $wzr, $w3, 0, implicit-def $x0
         RET implicit $x0",
        expect![[r#"
            $x0 = ORRXrs $xzr, $x3, 0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn ignore_register_class() {
    check_fault(
        Fault::IgnoreRegisterClass,
        "liveins: $x1
         %x8 = COPY $xzr
         %x0 = ADDXri %x8, 1, 0
         RET implicit $x0",
        expect![[r#"
            %x0 = ADDXri $xzr, 1, 0
            RET implicit $x0
            breaks RegisterClass
        "#]],
    );
}

#[test]
fn ignore_tie() {
    check_fault(
        Fault::IgnoreTie,
        "liveins: $x1
         %x0 = COPY %x1
         %x0 = MOVKXi %x0, 1, 0
         RET implicit $x0",
        expect![[r#"
            %x0 = MOVKXi %x1, 1, 0
            RET implicit $x0
            breaks Tie
        "#]],
    );
}

#[test]
fn ignore_early_clobber() {
    check_fault(
        Fault::IgnoreEarlyClobber,
        "liveins: $x1
         %x8 = COPY %x1
         early-clobber %x1 = STRXpost %x8, %x1, 8
         RET implicit $x1",
        expect![[r#"
            early-clobber %x1 = STRXpost %x1, %x1, 8
            RET implicit $x1
            breaks Overlap
        "#]],
    );
}

#[test]
fn ignore_live_outs() {
    check_fault(
        Fault::IgnoreLiveOuts,
        "liveins: $x1
         $x0 = COPY $x1
         bb.1:
         liveins: $x0
         RET implicit $x0",
        expect![[r#"
            bb.1:
            RET implicit $x0
        "#]],
    );
}

#[test]
fn ignore_half_preserved() {
    check_fault(
        Fault::IgnoreHalfPreserved,
        "liveins: $q2, $q11
         %q11 = COPY %q2
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         $d0 = COPY %d11
         RET implicit $d0",
        expect![[r#"
            BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            $d0 = COPY %d11
            RET implicit $d0
        "#]],
    );
}

#[test]
fn keep_stale_flags() {
    check_fault(
        Fault::KeepStaleFlags,
        "liveins: $x1
         %x8 = COPY %x1
         %x2 = ADDXri killed %x1, 1, 0
         %x0 = ADDXri %x8, 2, 0
         RET implicit $x0, implicit $x2",
        expect![[r#"
            %x2 = ADDXri killed %x1, 1, 0
            %x0 = ADDXri %x1, 2, 0
            RET implicit $x0, implicit $x2
            breaks StaleKill
        "#]],
    );
}

#[test]
fn backward_ignore_member_read() {
    check_fault(
        Fault::BackwardIgnoreMemberRead,
        "liveins: $q3, $x1
         %q2_q3 = LD1Twov2d $x1
         %x0 = UMOVvi64 %q3, 0
         %q16_q17 = COPY %q2_q3
         RET implicit $x0, implicit $q16_q17",
        expect![[r#"
            %q16_q17 = LD1Twov2d $x1
            %x0 = UMOVvi64 %q3, 0
            RET implicit $x0, implicit $q16_q17
        "#]],
    );
}

#[test]
fn backward_ignore_destination_read() {
    check_fault(
        Fault::BackwardIgnoreDestinationRead,
        "liveins: $x0, $x1
         %x8 = ADDXri %x1, 5, 0
         STRXui %x0, %x1, 0
         %x0 = COPY %x8
         RET implicit $x0",
        expect![[r#"
            %x0 = ADDXri %x1, 5, 0
            STRXui %x0, %x1, 0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn spill_ignore_borrower() {
    check_fault(
        Fault::SpillIgnoreBorrower,
        "liveins: $x2, $x3, $x5
         %x1 = COPY %x2
         %x2 = COPY %x5
         $x6 = COPY $x2
         %x2 = COPY %x3
         %x3 = MOVZXi 7, 0
         %x3 = COPY %x2
         %x2 = COPY %x1
         RET implicit $x2, implicit $x3, implicit $x6",
        expect![[r#"
            %x2 = COPY %x5
            $x6 = COPY $x2
            %x1 = COPY %x3
            %x3 = MOVZXi 7, 0
            %x3 = COPY %x1
            RET implicit $x2, implicit $x3, implicit $x6
        "#]],
    );
}

#[test]
fn spill_ignore_wider_def() {
    check_fault(
        Fault::SpillIgnoreWiderDef,
        "liveins: $w2, $w3
         %w1 = COPY %w2
         %w2 = COPY %w3
         %x1 = MOVZXi 9, 0
         %w3 = COPY %w2
         %w2 = COPY %w1
         RET implicit $w2, implicit $w3",
        expect![[r#"
            %x1 = MOVZXi 9, 0
            %w3 = COPY %w1
            RET implicit $w2, implicit $w3
        "#]],
    );
}

#[test]
fn names_round_trip() {
    for fault in Fault::all() {
        assert_eq!(Fault::from_name(fault.name()), Some(fault));
        assert!(BuiltinPass::named(fault.pass()).is_some(), "{}", fault.name());
    }
    assert_eq!(Fault::from_name("ignore-everything"), None);
}
