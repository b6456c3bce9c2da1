//! Erasing copies that nothing reads.

use expect_test::expect;

use crate::{PLAIN, check, check_unchanged, read, run};

#[test]
fn chain_that_no_successor_reads_goes() {
    check(
        PLAIN,
        "liveins: $x1
         $x8 = COPY $x1
         $x9 = COPY $x8
         $x0 = COPY $x1
         bb.1:
         liveins: $x0
         RET implicit $x0",
        expect![[r#"
            $x0 = COPY $x1
            bb.1:
            RET implicit $x0
        "#]],
    );
}

#[test]
fn copy_that_a_call_destroys_goes() {
    check(
        PLAIN,
        "liveins: $q2
         $q0 = COPY $q2
         $q8 = COPY $q2
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
         RET implicit $d8",
        expect![[r#"
            $q8 = COPY $q2
            BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            RET implicit $d8
        "#]],
    );
}

#[test]
fn implicit_def_ends_a_value() {
    check(
        PLAIN,
        "liveins: $q4, $q5
         $q1 = COPY $q5
         $q0 = ORRv16i8 $q4, $q4, implicit-def $q0_q1
         RET implicit $q0_q1",
        expect![[r#"
            $q0 = ORRv16i8 $q4, $q4, implicit-def $q0_q1
            RET implicit $q0_q1
        "#]],
    );
}

#[test]
fn value_passes_through_kill_and_narrow_implicit_def() {
    check_unchanged(
        PLAIN,
        "liveins: $x1, $q1
         $x0 = COPY $x1
         $q0 = COPY $q1
         $x0 = KILL undef $w0
         $x2 = MOVZXi 1, 0, implicit-def $d0
         RET implicit $x0, implicit $q0",
    );
}

#[test]
fn live_implicit_def_keeps_a_copy() {
    check_unchanged(
        PLAIN,
        "liveins: $q4
         $q0 = COPY $q4, implicit-def $q0_q1
         RET implicit $q1",
    );
}

#[test]
fn copy_to_a_reserved_register_stays() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         $fp = COPY $x1
         $fp = COPY $x1
         RET implicit $x1",
    );
}

#[test]
fn return_observes_restored_registers() {
    check_unchanged(
        PLAIN,
        "liveins: $x1
         $sp = frame-setup SUBXri $sp, 16, 0
         $x19 = COPY $x1
         bb.1:
         liveins: $x1
         RET implicit $x1",
    );
}

#[test]
fn everything_is_live_out_without_live_in_lists() {
    let mut function = read("$x8 = COPY undef $x1\n    $x8 = COPY undef $x2\n  bb.1:");
    function.tracks_liveness = false;
    expect![[r#"
        $x8 = COPY undef $x2
        bb.1:
    "#]]
    .assert_eq(&run(function, PLAIN));
}
