//! Pseudo-instructions that become real ones, and sums that are grouped in another way.

use copyproof_oracle::Verdict;

use crate::{expect, ill_formed, miscompiled, proved, unproved};

fn replaced(before: &str, after: &str) -> String {
    format!("liveins: $x0, $x1, $x2, $x3; {{{before}|{after}}}; RET_ReallyLR implicit $x0")
}

#[test]
fn a_constant_is_built_in_pieces() {
    let pieces = |shift| format!("$x0 = MOVZXi 1, 0; $x0 = MOVKXi $x0, 2, {shift}");
    proved(&replaced("$x0 = MOVi64imm 8589934593", &pieces(32)));
    miscompiled(&replaced("$x0 = MOVi64imm 8589934593", &pieces(48)));
}

#[test]
fn an_address_is_a_page_and_an_offset() {
    let [page, offset] =
        ["aarch64-page", "aarch64-pageoff, aarch64-nc"].map(|own| format!("target-flags({own})"));
    let whole = format!("$x0 = MOVaddrEXT {page} &a, {offset} &a");
    let halves = |name| format!("$x0 = ADRP {page} &a; $x0 = ADDXri $x0, {offset} &{name}, 0");
    proved(&replaced(&whole, &halves("a")));
    expect(Verdict::Suspect, &replaced(&whole, &halves("b")));
}

#[test]
fn a_return_goes_through_the_link_register() {
    proved("liveins: $x0; {RET_ReallyLR|RET undef $lr,} implicit $x0");
    unproved("liveins: $x0, $x1; {RET_ReallyLR|RET $x1,} implicit $x0");
}

#[test]
fn a_product_joins_its_sum() {
    let apart = |sum| format!("$x3 = MADDXrrr $x1, $x2, $xzr; $x0 = {sum}");
    proved(&replaced(&apart("nsw ADDXrr $x3, $x0"), "$x0 = nuw nsw MADDXrrr $x1, $x2, $x0"));
    proved(&replaced(&apart("SUBXrr $x0, $x3"), "$x0 = MSUBXrrr $x1, $x2, $x0"));
    miscompiled(&replaced(&apart("SUBXrr $x3, $x0"), "$x0 = MSUBXrrr $x1, $x2, $x0"));
    miscompiled(&replaced(&apart("ADDXrs $x0, $x3, 1"), "$x0 = MADDXrrr $x1, $x2, $x0"));
    unproved(&replaced("$x0 = MADDXrrr $x1, $x2, $xzr", "$x0 = nsw MADDXrrr $x1, $x2, $xzr"));
}

#[test]
fn a_product_of_vectors_joins_its_sum() {
    let joined = |opcode: &str| {
        format!(
            "liveins: $q0, $q1, $q2
             {{$q3 = nsw MULv4i32 $q1, $q2; $q0 = nuw ADDv4i32 $q3, $q0|$q0 = nuw nsw {opcode} $q0, $q1, $q2}}
             RET_ReallyLR implicit $q0"
        )
    };
    proved(&joined("MLAv4i32"));
    miscompiled(&joined("MLSv4i32"));
    miscompiled(&joined("MLAv8i16"));
}

#[test]
fn a_chain_is_grouped_in_another_way() {
    let chains = |[a, b]: [&str; 2], [c, d]: [&str; 2]| {
        replaced(
            &format!("$x0 = {a} $x0, $x1; $x0 = {b} $x0, $x2"),
            &format!("$x1 = {c} $x1, $x2; $x0 = {d} $x0, $x1"),
        )
    };
    for name in ["ADDXrr", "EORXrr", "ANDXrr"] {
        proved(&chains([name; 2], [name; 2]));
    }
    proved(&chains(["SUBXrr"; 2], ["ADDXrr", "SUBXrr"]));
    miscompiled(&chains(["SUBXrr"; 2], ["SUBXrr"; 2]));
    miscompiled(&chains(["ANDXrr", "ORRXrr"], ["ORRXrr", "ANDXrr"]));
    // The new partial sum may overflow where no old one does.
    ill_formed(&chains(["nsw ADDXrr"; 2], ["nsw ADDXrr"; 2]));
}

#[test]
fn a_call_keeps_its_mask() {
    let call = |callee: &str| {
        format!(
            "{{BL @g, csr_aarch64_aapcs|BL {callee}}}, implicit-def $lr, implicit $sp; HINT 36
             RET_ReallyLR"
        )
    };
    let lost = crate::ill_formed(&call("@g"));
    assert!(lost.reason.contains("lost its register mask"), "{}", lost.reason);
    proved(&call("@g, csr_aarch64_aapcs"));
}
