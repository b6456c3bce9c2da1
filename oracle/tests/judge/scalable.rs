//! SVE's vectors and predicates.

use copyproof_oracle::Verdict;

use crate::{expect, miscompiled, proved, unproved};

#[test]
fn a_z_register_is_wider_than_its_q_register() {
    let copy = |observed| {
        format!(
            "liveins: $z0, $z1; {{$z0 = COPY $z1|$q0 = COPY $q1}}; RET_ReallyLR implicit {observed}"
        )
    };
    proved(&copy("$q0"));
    miscompiled(&copy("$z0"));
    miscompiled("liveins: $z0; {|$q0 = ORRv16i8 $q0, $q0}; RET_ReallyLR implicit $z0");
    expect(
        Verdict::InvalidOutput,
        "liveins: $z0; bb.1:; liveins: {$z0|$q0}; RET_ReallyLR implicit $z0",
    );
}

#[test]
fn a_narrow_live_in_keeps_the_zeros_above_it() {
    proved(
        "{%0:fpr128|$q0} = MOVIv8i16 0, 0; bb.1:; {$q0 = COPY %0|liveins: $q0}
         RET_ReallyLR implicit $z0",
    );
}

#[test]
fn an_or_of_one_source_is_a_copy_however_it_comes_about() {
    let or = |sources| {
        format!(
            "liveins: $z0, $z3; $z1 = COPY $z0; $z2 = ORR_ZZZ {sources}; RET_ReallyLR implicit $z2"
        )
    };
    proved(&or("$z0, {$z1|$z0}"));
    miscompiled(&or("$z0, {$z3|$z0}"));
    proved(
        "liveins: $z0; {%0:zpr = COPY $z0; %1:zpr = ORR_ZZZ %0, %0; $z1 = COPY %1|$z1 = ORR_ZZZ $z0, $z0}
         RET_ReallyLR implicit $z1",
    );
    proved(
        "liveins: $p0; $p1 = COPY $p0; $p2 = ORR_PPzPP $p0, $p0, {$p1|$p0}; RET_ReallyLR implicit $p2",
    );
}

#[test]
fn calls_keep_what_their_masks_say() {
    let across = |mask, [ours, theirs, result]: [&str; 3]| {
        format!(
            "liveins: {result}; {ours} = COPY {result}; {theirs} = COPY {result}
             BL &f, csr_aarch64_{mask}, implicit-def $lr, implicit $sp
             {result} = COPY {{{ours}|{theirs}}}; RET_ReallyLR implicit {result}"
        )
    };
    proved(&across("sve_aapcs", ["$z8", "$z9", "$z0"]));
    miscompiled(&across("sve_aapcs", ["$z8", "$z24", "$z0"]));
    proved(&across("sve_aapcs", ["$p4", "$p5", "$p0"]));
    miscompiled(&across("sve_aapcs", ["$p4", "$p3", "$p0"]));
    let sources = |mask| {
        format!(
            "liveins: $z8; BL &f, csr_aarch64_{{sve_aapcs|{mask}}}, implicit-def $lr, implicit $sp
             RET_ReallyLR implicit $z8"
        )
    };
    proved(&sources("sve_aapcs"));
    miscompiled(&sources("aavpcs"));
}

#[test]
fn tuples_cross_blocks() {
    let body = |member| {
        format!(
            "liveins: $z0, $z1, $x0; %0:zpr = COPY $z0; %1:zpr = COPY $z1; %3:gpr64 = COPY $x0
             %2:zpr2 = REG_SEQUENCE %0, %subreg.zsub0, %1, %subreg.zsub1; CBZX %3, %bb.2
             bb.1:; %2.zsub1:zpr2 = COPY %0
             bb.2:; $z0 = COPY {member}; RET_ReallyLR implicit $z0"
        )
    };
    proved(&body("{%2.zsub0|%0}"));
    miscompiled(&body("{%2.zsub1|%1}"));
}

/// Reads the flags that `lines` leave by the condition `code`.
fn tested(lines: &str, code: u8) -> String {
    format!(
        "liveins: $x0, $x1, $z0, $z1, $p1, $p2; {lines}
         $w0 = CSINCWr $wzr, $wzr, {code}, implicit $nzcv; RET_ReallyLR implicit $w0"
    )
}

#[test]
fn a_test_of_all_elements_repeats_the_flags_of_while() {
    let lines = |size| {
        format!(
            "$p1 = PTRUE_{size} 31; $p0 = WHILELO_PXX_S $x0, $x1, implicit-def $nzcv
             {{PTEST_PP $p1, $p0, implicit-def $nzcv|}}"
        )
    };
    const ANY: u8 = 1;
    const LAST: u8 = 3;
    proved(&tested(&lines("S"), LAST));
    proved(&tested(&lines("B"), ANY));
    expect(Verdict::Suspect, &tested(&lines("B"), LAST));
}

#[test]
fn logic_may_set_the_flags_itself_under_the_same_predicate() {
    let lines = |governor| {
        format!(
            "{{$p0 = BIC_PPzPP $p1, $p2, $p1; PTEST_PP {governor}, $p0, implicit-def $nzcv|\
             $p0 = BICS_PPzPP $p1, $p2, $p1, implicit-def $nzcv}}"
        )
    };
    proved(&tested(&lines("$p1"), 4));
    expect(Verdict::Suspect, &tested(&lines("$p2"), 4));
}

#[test]
fn the_vector_length_matters_only_where_it_changes() {
    let around = |middle| {
        let count = "$x0 = CNTD_XPiI 31, 1, implicit $vg";
        format!("{{{count}|}}; {middle}; {{|{count}}}; RET_ReallyLR implicit $x0")
    };
    proved(&around("DMB 11"));
    expect(Verdict::Suspect, &around("MSRpstatesvcrImm1 1, 1, implicit-def $vg"));
}

#[test]
fn a_scalable_object_s_address_that_passes_a_whole_streaming_region_is_no_miscompile() {
    let switch =
        |on| format!("MSRpstatesvcrImm1 1, {on}, csr_aarch64_smstartstop, implicit-def dead $nzcv");
    let (address, start, stop) = ("%0:gpr64sp = ADDXri %stack.0, 0, 0", switch(1), switch(0));
    unproved(&format!(
        "yaml stack: [ <id: 0, size: 16, alignment: 16, stack-id: scalable-vector> ]
         {{{address}|}}; {start}; {stop}; {{|{address}}}; $x0 = COPY %0; RET_ReallyLR implicit $x0"
    ));
}
