use copyproof_mir::{Abi, AbiOptions, Form, Rule, parse, verify};

use crate::file;

/// The lines have no flaw with `right` in place of `?`, and break `rule` with `wrong`.
#[track_caller]
fn check(form: Form, rule: Rule, lines: &str, [right, wrong]: [&str; 2]) {
    let rules = |filling| {
        let text = file(&format!("bb.0:; {}; RET_ReallyLR", lines.replace('?', filling)));
        let function = parse(&text).unwrap().functions.remove(0);
        let flaws = verify(&function, &Abi::of(&function, &AbiOptions::default()), form);
        flaws.first().map(|flaw| flaw.rule)
    };
    assert_eq!([rules(right), rules(wrong)], [None, Some(rule)], "{lines}");
}

#[test]
fn operands_fit_their_opcode() {
    let check = |rule, lines, fillings| check(Form::Any, rule, lines, fillings);
    check(Rule::Operands, "$x0 = ADDXri $sp, ?", ["4095, 0", "4096, 0"]);
    check(Rule::Operands, "$x0 = ADDXri $sp, ?", ["1, 0", "1"]);
    check(Rule::Operands, "$x0 = ADDSXri $sp, 1, 0?", [", implicit-def $nzcv", ""]);
    check(Rule::Operands, "$x0 = ADDXrr $xzr, ?", ["$xzr", "$wzr"]);
    check(Rule::RegisterClass, "$x0 = ADDXri ?, 1, 0", ["$sp", "$xzr"]);
    check(Rule::RegisterClass, "%0:? = IMPLICIT_DEF; $x0 = ADDXri %0, 1, 0", ["gpr64sp", "gpr64"]);
    check(Rule::Tie, "liveins: $x0, $x1; $x0 = MOVKXi ?, 1, 0", ["$x0", "$x1"]);
    check(Rule::Overlap, "liveins: $x0, $x1; $x0 = STRXpost ?, $x0, 8", ["$x1", "$x0"]);
    check(Rule::Overlap, "$x0, ? = LDPXi $sp, 0", ["$x1", "$x0"]);
    check(Rule::Unsupported, "CBZX $xzr, %bb.1?; bb.1:", ["", ", implicit-def $nzcv"]);
    check(Rule::Operands, "%0:fpr128 = IMPLICIT_DEF; $d0 = COPY %0.?", ["dsub", "dsub0"]);
    check(Rule::Operands, "%0:qq = IMPLICIT_DEF; $q0 = COPY %0?", [".qsub1", ""]);
    check(Rule::Unsupported, "liveins: $x0; $x1 = COPY $x0, implicit-def ?", ["$w0_hi", "$v7_hi"]);
    check(Rule::Unsupported, "$x0 = ? $sp", ["NO_SUCH_OPCODE", "G_FREEZE"]);
}

#[test]
fn a_def_reaches_each_read() {
    let check = |lines, fillings| check(Form::Any, Rule::UndefinedRead, lines, fillings);
    check("liveins: ?; $x0 = COPY $x1", ["$w1", "$w2"]);
    check("liveins: $x1, $x19; BL &f, csr_aarch64_aapcs; $x0 = COPY ?", ["$x19", "$x1"]);
    check("liveins: $p4; BL &f, csr_aarch64_?; $p0 = COPY $p4", ["sve_aapcs", "aapcs"]);
    check("CBZX $xzr, %bb.2; bb.1:; %0:gpr64 = COPY $sp; bb.2:; $x0 = COPY ? %0", ["undef", ""]);
    check("? %0.qsub0:qq = IMPLICIT_DEF", ["undef", ""]);
}

#[test]
fn flags_end_only_what_is_not_read_again() {
    let check = |rule, lines: &str, fillings| check(Form::Any, rule, lines, fillings);
    let live_out = "liveins: $x1; $x0 = COPY ? $x1; bb.1:; liveins: $x1; $x2 = COPY $x1";
    check(Rule::StaleKill, live_out, ["", "killed"]);
    let fork = "INLINEASM_BR &\"\", 1, 13, %bb.2";
    let [before, after] =
        [format!("$x0 = COPY ? $x1; {fork}"), format!("{fork}; $x0 = COPY killed $x1")].map(
            |lines| format!("successors: %bb.1, %bb.2; liveins: $x1; {lines}; B %bb.1; bb.1:"),
        );
    let label = "RET_ReallyLR; bb.2:; liveins: $x1; $x2 = COPY $x1";
    let before = format!("{before}; {label}");
    let after = format!("{after}; liveins: $x1; $x2 = COPY ?; {label}");
    check(Rule::StaleKill, &before, ["", "killed"]);
    check(Rule::StaleKill, &after, ["$sp", "$x1"]);
    // Passes leave live-ins behind that nothing reads.
    let listed = "liveins: $x1; $x0 = COPY killed $x1; bb.1:; liveins: $x1; $x2 = COPY ?";
    check(Rule::StaleKill, listed, ["$sp", "$x1"]);
    check(
        Rule::StaleKill,
        "liveins: $q0_q1; $q2_q3 = COPY killed $q0_q1; $q4 = COPY ?",
        ["$q2", "$q1"],
    );
    check(Rule::StaleDead, "dead $w0 = MOVZWi 1, 0?; $x1 = COPY $x0", [", implicit-def $x0", ""]);
    check(Rule::Renamable, "$x0 = COPY ? $sp", ["", "renamable"]);
}

#[test]
fn control_flow_is_in_order() {
    let check = |lines, fillings| check(Form::Any, Rule::ControlFlow, lines, fillings);
    check("B %bb.1; ?; bb.1:", ["", "$x0 = COPY $sp"]);
    check("successors: ?; B %bb.2; bb.1:; bb.2:", ["%bb.2", "%bb.1"]);
    check(
        "%0:gpr64 = COPY $sp; CBZX %0, %bb.2; bb.1:; bb.2:; %1:gpr64 = PHI %0, %bb.0?",
        [", %0, %bb.1", ""],
    );
}

#[test]
fn each_form_has_its_own_rules() {
    let defined = |rest: &str| format!("%0:gpr64 = COPY $xzr; {rest}");
    check(Form::Ssa, Rule::Form, &defined("?:gpr64 = COPY %0"), ["%1", "%0"]);
    check(Form::NoPhis, Rule::Form, &defined("bb.1:; %1:gpr64 = ?"), ["COPY %0", "PHI %0, %bb.0"]);
    check(Form::TwoAddress, Rule::Tie, &defined("?:gpr64 = MOVKXi %0, 1, 0"), ["%0", "%1"]);
    check(Form::Allocated, Rule::Form, "? = COPY $sp", ["$x0", "%0:gpr64sp"]);
}

#[test]
fn a_function_is_held_to_its_own_keys() {
    let lines =
        "bb.0:; %0:gpr64 = COPY $xzr; %0 = COPY killed $x0; bb.1:; RET_ReallyLR implicit $x0";
    let rule = |keys| {
        let text = file(lines).replace("tracksRegLiveness: true", keys);
        let function = parse(&text).unwrap().functions.remove(0);
        verify(&function, &Abi::of(&function, &AbiOptions::default()), Form::Any)[0].rule
    };
    assert_eq!(rule("isSSA: true"), Rule::Form);
    assert_eq!(rule("noVRegs: true"), Rule::Form);
    // With no live-in lists to go by, the verifier works them out.
    assert_eq!(rule("isSSA: false"), Rule::StaleKill);
}

#[test]
fn with_lanes_tracked_a_later_block_s_read_of_a_tuple_needs_no_dead_member() {
    let flaws = |tracks_lanes, read| {
        let lines = "bb.0:; liveins: $q0; dead $q1 = IMPLICIT_DEF; bb.1:; liveins: $q0_q1:0x2F";
        let function =
            parse(&file(&format!("{lines}; {read}; RET_ReallyLR"))).unwrap().functions.remove(0);
        let mut abi = Abi::of(&function, &AbiOptions::default());
        abi.processor.tracks_lanes = tracks_lanes;
        verify(&function, &abi, Form::Any).len()
    };
    let (tuple, member) = ("$q2_q3 = COPY $q0_q1", "$q2 = COPY $q1");
    assert_eq!([flaws(true, tuple), flaws(true, member), flaws(false, tuple)], [0, 1, 1]);
}
