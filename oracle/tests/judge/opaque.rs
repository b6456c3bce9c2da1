//! Instructions without an exact meaning, and addresses that only a linker knows.

use copyproof_oracle::Verdict;

use crate::{expect, miscompiled, proved, unproved};

#[track_caller]
fn suspect(pair: &str) {
    assert!(expect(Verdict::Suspect, pair).guessed.is_some());
}

#[test]
fn results_agree_when_the_inputs_do() {
    let sum = |operands| {
        format!(
            "liveins: $d0, $d1, $d3; $d2 = COPY $d0
             $d0 = nofpexcept {operands}, implicit $fpcr; RET_ReallyLR implicit $d0"
        )
    };
    proved(&sum("FADDDrr {$d2|$d0}, $d1"));
    proved(
        "liveins: $q0, $q1; {$q0 = AESErr $q0, $q1|$q1 = AESErr $q1, $q0; $q0 = COPY $q1}; RET_ReallyLR implicit $q0",
    );
    suspect(&sum("FSUBDrr {$d2, $d1|$d1, $d0}"));
    suspect(&sum("FADDDrr {$d2|$d3}, $d1"));
    suspect(&sum("{FADDDrr|FSUBDrr} $d2, $d1"));
    proved(&sum("{nnan|} FADDDrr $d2, $d1"));
    unproved(&sum("{|nnan} FADDDrr $d2, $d1"));
}

#[test]
fn an_undefined_input_does_not_empty_the_proof() {
    let body = |change| {
        format!(
            "liveins: $q0, $q1, $q2; $d3 = COPY $d0
             $q0 = nofpexcept FADDv4f32 {change}, implicit $fpcr; RET_ReallyLR implicit $q0"
        )
    };
    proved(&body("{$q3|$q0}, $q1"));
    suspect(&body("$q3, {$q1|$q2}"));
    suspect(&body("{$q0|$q3}, $q1"));
}

#[test]
fn a_narrow_result_zeroes_the_rest() {
    let body = |end| format!("liveins: $d0; $w0 = nofpexcept FCVTZSUWDr $d0; {end}");
    proved(&body("{$w0 = ORRWrs $wzr, $w0, 0, implicit-def $x0|}; RET_ReallyLR implicit $x0"));
}

#[test]
fn a_wrong_value_beside_an_opaque_instruction_is_firm() {
    miscompiled(
        "liveins: $d0, $x0, $x1; $d0 = nofpexcept FSQRTDr $d0; {$x0 = COPY $x1|}
         RET_ReallyLR implicit $d0, implicit $x0",
    );
    suspect(
        "liveins: $d0, $x0, $x1; nofpexcept FCMPDri $d0, implicit-def $nzcv
         Bcc 6, %bb.2, implicit $nzcv
         bb.1:; RET_ReallyLR
         bb.2:; liveins: $x0, $x1; {$x0 = COPY $x1|}; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn the_rounding_mode_is_an_input() {
    let around = |middle| {
        let sum = "$d0 = nofpexcept FADDDrr $d0, $d0, implicit $fpcr";
        format!("liveins: $d0, $x0; {{{sum}|}}; {middle}; {{|{sum}}}; RET_ReallyLR implicit $d0")
    };
    proved(&around("STRXui $x0, $x0, 0"));
    suspect(&around("MSR_FPCR $x0, implicit-def $fpcr"));
}

#[test]
fn floating_point_that_may_trap_is_observed() {
    let unread =
        |flag| format!("liveins: $d0; {{$d1 = {flag} FSQRTDr $d0, implicit $fpcr|}}; RET_ReallyLR");
    proved(&unread("nofpexcept"));
    suspect(&unread(""));
}

#[test]
fn loads_and_stores_need_no_memory_operand() {
    let load = "$q0, $q1 = LDNPQi $x0, 0";
    let end = "RET_ReallyLR implicit $q0";
    proved(&format!("liveins: $x0, $q0; {{{load}|}}; RET_ReallyLR"));
    unproved(&format!("liveins: $x0, $q0; {{|{load}}}; RET_ReallyLR"));
    unproved(&format!("liveins: $x0; {{{load}|}}; STRXui $x0, $x0, 0; {{|{load}}}; {end}"));
    suspect("liveins: $x0, $q0; {STNPQi $q0, $q0, $x0, 0|}; RET_ReallyLR");
    suspect("liveins: $x0, $q0; STNPQi $q0, $q0, $x0, {0|1}; RET_ReallyLR");
}

#[test]
fn an_opcode_that_the_table_lacks_has_every_side_effect() {
    let body =
        |lines| format!("liveins: $x0, $x1; $x2 = COPY $x1; {lines}; RET_ReallyLR implicit $x0");
    proved(&body("$x0 = FROM_THE_FUTURE {$x2|$x1}"));
    suspect(&body("{$x3 = FROM_THE_FUTURE $x2|}"));
    suspect(&body("{$x0 = LDRXui $x1, 0|}; FROM_THE_FUTURE; {|$x0 = LDRXui $x1, 0}"));
    // The table's FABSDr has one input, so this one is a stranger too.
    suspect(&body("{$x3 = FABSDr $x2, 7|}"));
    let branching = |line| format!("{line}; FROM_THE_FUTURE %bb.1; bb.1:; RET_ReallyLR");
    expect(Verdict::Unsupported, &branching("{$x0 = MOVi64imm 1|}"));
    proved(&branching("$x0 = MOVi64imm 1"));
}

#[test]
fn ties_and_classes_come_from_the_table() {
    expect(
        Verdict::InvalidOutput,
        "liveins: $q0, $q1; $q2 = COPY $q0; $q2 = AESErr {$q2|$q0}, $q1; RET_ReallyLR implicit $q2",
    );
    expect(
        Verdict::InvalidOutput,
        "liveins: $q0, $q16; $q1 = COPY $q16
         $q0 = SQRDMULHv8i16_indexed $q0, {$q1|$q16}, 0; RET_ReallyLR implicit $q0",
    );
}

#[test]
fn addresses_are_told_apart() {
    let load =
        |operands| format!("liveins: $x0; $x0 = LDRXui {operands}; RET_ReallyLR implicit $x0");
    proved(&load("%stack.0, 1"));
    miscompiled(&load("{%stack.0|%stack.1}, 1"));
    suspect(&load("$x0, target-flags(aarch64-pageoff, aarch64-nc) {@a|@b}"));
}

#[test]
fn stack_objects_may_be_numbered_afresh() {
    let body = |used| {
        format!(
            "yaml fixedStack: [ <id: 0, offset: {{0|8}}, size: 8>, <id: 1, offset: {{8|0}}, size: 8> ]
             yaml stack: [ <id: {{3|0}}, name: a, size: 8> ]
             $x0 = LDRXui {used}, 0; STRXui $x0, %stack.{{3.a|0}}, 0; RET_ReallyLR implicit $x0"
        )
    };
    proved(&body("%fixed-stack.{0|1}"));
    miscompiled(&body("%fixed-stack.0"));
}

#[test]
fn a_narrow_clobber_of_assembly_ends_the_whole_register() {
    let killed = |between: &str| {
        format!(
            "liveins: $x0, $x1; STRXui {{|killed}} $x1, $x0, 0; {between}, implicit-def $w1
             RET_ReallyLR implicit $x1"
        )
    };
    proved(&killed("INLINEASM &\"\", 1, 12"));
    expect(Verdict::InvalidOutput, &killed("$x2 = ADDXri $x0, 1, 0"));
}

#[test]
fn inline_assembly() {
    let body =
        |line| format!("liveins: $x0, $x1; $x2 = COPY $x1; {line}; RET_ReallyLR implicit $x0");
    let free = "3866633";
    proved(&body(format!("INLINEASM &\"\", 1, {free}, {{$x2|$x1}}")));
    miscompiled(&body(format!("INLINEASM &\"\", 1, {free}, {{$x2|$x0}}")));
    // The text may name a register that its author chose.
    miscompiled(&body("INLINEASM &\"\", 1, 9, {$x2|$x1}".into()));
    let unread = |flags| format!("{{INLINEASM &\"\", {flags}, 3866634, def $x3, {free}, $x2|}}");
    proved(&body(unread(0)));
    miscompiled(&body(unread(1)));
    let tied = "INLINEASM &\"\", 1, 3866634, def $x2, 2147483657, {$x2|$x1}(tied-def 3)";
    expect(Verdict::InvalidOutput, &body(tied.into()));
}

#[test]
fn a_widened_move_reads_its_narrow_source() {
    let body = |source| {
        format!("liveins: $w1, $w2; $x0 = ORRXrs $xzr, {source}; RET_ReallyLR implicit $w0")
    };
    proved(&body("undef $x1, 0, implicit $w1"));
    miscompiled(&body("{undef $x1, 0, implicit $w1|undef $x2, 0, implicit $w2}"));
}

#[test]
fn a_debug_value_that_loses_its_value_is_a_warning() {
    let warnings = |register| {
        let pair = format!(
            "liveins: $x0, $x1; {{$x1 = COPY $x0|}}; DBG_VALUE {{$x1|{register}}}, $noreg, !1, !DIExpression()
             RET_ReallyLR implicit $x0"
        );
        proved(&pair).warnings
    };
    assert_eq!([warnings("$x0"), warnings("$noreg")], [[""; 0]; 2]);
    assert!(warnings("$x1")[0].contains("$x1 may no longer hold"));
}

#[test]
fn assembly_may_spell_its_numbers_out() {
    let pair = |groups: &str| {
        format!(
            "liveins: $x0, $x1; $x2 = COPY $x0; INLINEASM &\"nop\", sideeffect attdialect, {groups}; RET_ReallyLR"
        )
    };
    proved(&pair("reguse:GPR64, {$x2|$x0}, imm, 4"));
    for (verdict, groups) in [
        (Verdict::Miscompiled, "reguse:GPR64, {$x2|$x1}"),
        (Verdict::Miscompiled, "reguse, {$x2|$x0}"),
        (Verdict::InvalidOutput, "regdef:GPR64, def $x2, reguse tiedto:$0, {$x2|$x0}(tied-def 3)"),
    ] {
        crate::expect(verdict, &pair(groups));
    }
}

#[test]
fn assembly_may_gain_a_def_of_a_part_of_its_clobber() {
    let pair = |extra: &str| {
        format!(
            "liveins: $s1; INLINEASM &\"nop\", sideeffect attdialect, clobber, implicit-def early-clobber $q0{{|, implicit-def {extra}}}
             RET_ReallyLR implicit $s0, implicit $s1"
        )
    };
    proved(&pair("$s0"));
    crate::expect(Verdict::Miscompiled, &pair("$s1"));
}

#[test]
fn a_group_of_inline_assembly_needs_its_operand() {
    for group in ["12", "clobber"] {
        let whole = format!("{group}, implicit-def early-clobber $x0");
        crate::expect(
            copyproof_oracle::Verdict::InvalidInput,
            &format!("INLINEASM &\"\", 1, {group}, {whole}; RET_ReallyLR"),
        );
    }
}

#[test]
fn a_floating_point_select_reads_only_the_flags_of_its_condition() {
    let split = |condition| {
        format!(
            "liveins: $w0, $s0, $s1
             {{$w1 = MOVi32imm -2097153; $wzr = SUBSWrr $w0, $w1|$w1 = ADDWri $w0, 512, 12; $wzr = ADDSWri $w1, 1, 0}}, implicit-def $nzcv
             $s0 = FCSELSrrr $s0, $s1, {condition}, implicit $nzcv; RET_ReallyLR implicit $s0"
        )
    };
    proved(&split(1));
    miscompiled(&split(2));
}

#[test]
fn the_pseudo_for_a_bitwise_select_is_the_real_one() {
    let expanded = |sources| {
        format!(
            "liveins: $q0, $q1, $q2; $q0 = {{BSPv16i8 $q0, $q1, $q2|BSLv16i8 $q0, {sources}}}
             RET_ReallyLR implicit $q0"
        )
    };
    proved(&expanded("$q1, $q2"));
    miscompiled(&expanded("$q2, $q1"));
}

#[test]
fn an_exclusive_load_may_throw_a_result_away() {
    proved("liveins: $x0; {dead $x2|$xzr}, $x1 = LDXPX $x0; RET_ReallyLR implicit $x1");
}
