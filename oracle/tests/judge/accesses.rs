//! Loads and stores that change places, or that become one.

use crate::{miscompiled, proved, unproved};

fn swapped(first: &str, second: &str) -> String {
    format!(
        "liveins: $x0, $x1, $x2, $x3; {{{first}|{second}}}; {{{second}|{first}}}
         RET_ReallyLR implicit $x2, implicit $x3"
    )
}

fn replaced(before: &str, after: &str) -> String {
    format!(
        "liveins: $x0, $x1, $x2; {{{before}|{after}}}; RET_ReallyLR implicit $x0, implicit $x1, implicit $x2"
    )
}

#[test]
fn accesses_from_one_base_change_places_unless_they_overlap() {
    proved(&swapped("STRXui $x1, $x0, 0", "STRXui $x2, $x0, 1"));
    proved(&swapped("STRXui $x1, $x0, 0", "$x3 = LDURXi $x0, -8"));
    miscompiled(&swapped("STRXui $x1, $x0, 0", "STURXi $x2, $x0, 7"));
    miscompiled(&swapped("STRXui $x1, $x0, 0", "$x3 = LDURXi $x0, -7"));
    miscompiled(&swapped("$x3 = LDRXui $x0, 0", "STRBBui $w1, $x0, 7"));
}

#[test]
fn accesses_from_two_bases_keep_their_order() {
    miscompiled(&swapped("STRXui $x2, $x0, 0", "STRXui $x3, $x1, 0"));
    miscompiled(&swapped("STRXui $x2, $x0, 0", "$x3 = LDRXui $x1, 0"));
    proved(&swapped("$x2 = LDRXui $x0, 0", "$x3 = LDRXui $x1, 0"));
}

#[test]
fn no_access_passes_a_volatile_one_or_a_call() {
    let store = "STRXui $x1, $x0, 0 :: (volatile store (s64))";
    miscompiled(&swapped(store, "STRXui $x2, $x0, 1 :: (volatile store (s64))"));
    let call = "BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
    miscompiled(&format!(
        "liveins: $x19; {{STRXui $xzr, $x19, 0; {call}|{call}; STRXui $xzr, $x19, 0}}; RET_ReallyLR"
    ));
}

#[test]
fn a_store_may_pass_only_assembly_that_touches_no_memory() {
    let passing = |extra| swapped("STRXui $x1, $x0, 0", &format!("INLINEASM &\"nop\", {extra}"));
    unproved(&passing(1));
    miscompiled(&passing(1 | 8));
    miscompiled(&passing(1 | 8 | 16));
}

#[test]
fn two_stores_become_a_pair() {
    let stores = "STRXui $x2, $x0, 3; STRXui $x1, $x0, 2";
    proved(&replaced(stores, "STPXi $x1, $x2, $x0, 2"));
    miscompiled(&replaced(stores, "STPXi $x2, $x1, $x0, 2"));
    miscompiled(&replaced(stores, "STPXi $x1, $x2, $x0, 3"));
    miscompiled(&replaced("STRXui $x1, $x0, 2", "STPXi $x1, $x2, $x0, 2"));
}

#[test]
fn two_loads_become_a_pair() {
    let loads = |between| format!("$x1 = LDRXui $x0, 0; {between}; $x2 = LDRXui $x0, 1");
    proved(&replaced(&loads(""), "$x1, $x2 = LDPXi $x0, 0"));
    proved(&replaced(
        &loads("STRXui $xzr, $x0, 2"),
        "$x1, $x2 = LDPXi $x0, 0; STRXui $xzr, $x0, 2",
    ));
    miscompiled(&replaced(
        &loads("STRXui $xzr, $x0, 1"),
        "$x1, $x2 = LDPXi $x0, 0; STRXui $xzr, $x0, 1",
    ));
    miscompiled(&replaced("$x1 = LDRXui $x0, 0", "$x1, $x3 = LDPXi $x0, 0"));
}

#[test]
fn narrow_stores_of_zero_become_a_wide_one() {
    let stores = |second| format!("STRWui $wzr, $x0, 2; STRWui {second}, $x0, 3");
    proved(&replaced(&stores("$wzr"), "STRXui $xzr, $x0, 1"));
    miscompiled(&replaced(&stores("$w1"), "STRXui $xzr, $x0, 1"));
}

#[test]
fn a_step_of_the_base_joins_its_access() {
    let apart = "$x1 = LDRXui $x0, 0; $x0 = ADDXri $x0, 8, 0";
    proved(&replaced(apart, "early-clobber $x0, $x1 = LDRXpost $x0, 8"));
    miscompiled(&replaced(apart, "early-clobber $x0, $x1 = LDRXpre $x0, 8"));
    miscompiled(&replaced(apart, "early-clobber $x0, $x1 = LDRXpost $x0, 16"));
}

#[test]
fn a_load_gets_its_value_from_the_store_before_it() {
    let forwarded = |between: &str, value: &str| {
        let store = format!("STRXui $x1, $x0, 0; {between}");
        replaced(
            &format!("{store}; $w2 = LDRWui $x0, 1, implicit-def $x2"),
            &format!("{store}; $x2 = {value}"),
        )
    };
    proved(&forwarded("", "UBFMXri $x1, 32, 63"));
    miscompiled(&forwarded("", "UBFMXri $x1, 0, 31"));
    unproved(&replaced(
        "STRXui $x1, $x0, 0; $w3 = LDRWui $x0, 1; $w2 = COPY $w3",
        "STRXui $x1, $x0, 0; $x3 = UBFMXri $x1, 32, 63; $w2 = COPY $w3",
    ));
    miscompiled(&forwarded("STRBBui $wzr, $x0, 7", "UBFMXri $x1, 32, 63"));
    miscompiled(&forwarded("STRBBui $wzr, $x2, 0", "UBFMXri $x1, 32, 63"));
}
