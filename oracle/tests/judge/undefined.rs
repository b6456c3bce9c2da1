//! Undefined bits may become anything, and spread no further than they must.

use copyproof_oracle::Verdict;

use crate::{expect, miscompiled, proved, unproved};

#[test]
fn an_undefined_value_may_become_defined_but_not_the_reverse() {
    proved("liveins: $x1; $x0 = COPY {undef|} $x1; RET_ReallyLR implicit $x0");
    miscompiled("liveins: $x1; $x0 = COPY {|undef} $x1; RET_ReallyLR implicit $x0");
}

#[test]
fn a_mask_stops_undefined_bits() {
    // Bit 0 alone comes from the undefined register.
    miscompiled(
        "liveins: $x1, $x2; $x3 = ANDXri undef $x3, 4096; $x0 = ORRXrr $x3, {$x1|$x2};
         RET_ReallyLR implicit $x0",
    );
}

#[test]
fn an_undefined_lane_leaves_its_neighbours_defined() {
    miscompiled("liveins: $d1, $d2; $q0 = ADDv2i64 {$q1, $q1|$q2, $q2}; RET_ReallyLR implicit $q0");
}

#[test]
fn two_undef_reads_of_one_register_must_stay_together() {
    proved("$x0 = EORXrr {undef $x1, undef $x1|undef $x2, undef $x2}; RET_ReallyLR implicit $x0");
    let parted = "$x0 = EORXrr undef $x1, undef {$x1|$x2}; RET_ReallyLR";
    expect(Verdict::InvalidOutput, &format!("{parted} implicit $x0"));
    proved(parted);
}

#[test]
fn a_no_wrap_flag_may_be_dropped_but_not_added() {
    proved("liveins: $x0; $x0 = {nsw|} ADDXrr $x0, $x0; RET_ReallyLR implicit $x0");
    // The hardware adds as before, but the next pass will be misled.
    let added = "liveins: $x0; $x0 = {|nsw} ADDXrr $x0, $x0; RET_ReallyLR implicit $x0";
    crate::expect(copyproof_oracle::Verdict::InvalidOutput, added);
}

#[test]
fn no_flag_that_can_make_poison_may_be_added() {
    for (flag, instruction) in [
        ("nsw", "$q0 = ? ADDv4i32 $q0, $q1"),
        ("nuw", "$x0 = ? UBFMXri $x0, 63, 62"),
        ("exact", "$x0 = ? UBFMXri $x0, 1, 63"),
        ("disjoint", "$x0 = ? ORRXrr $x0, $x1"),
        (
            "nsw",
            "$x1 = ? SUBSXrr $x0, $x1, implicit-def $nzcv; $x0 = CSINCXr $xzr, $xzr, 10, implicit $nzcv",
        ),
    ] {
        let pair = |flags: String| {
            let code = instruction.replace('?', &flags);
            format!("liveins: $x0, $x1, $q0, $q1; {code}; RET_ReallyLR implicit $x0, implicit $q0")
        };
        proved(&pair(format!("{{{flag}|}}")));
        proved(&pair(flag.into()));
        unproved(&pair(format!("{{|{flag}}}")));
    }
}

#[test]
fn a_store_keeps_its_undef_reads_together() {
    expect(Verdict::InvalidOutput, "STPXi undef $x1, undef {$x1|$x2}, $sp, 0; RET_ReallyLR");
    proved("STPXi undef $x1, undef {$x2|$x1}, $sp, 0; RET_ReallyLR");
}
