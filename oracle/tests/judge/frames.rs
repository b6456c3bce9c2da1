//! Stack objects that get their places, and the code that makes a frame.

use copyproof_oracle::Verdict;

use crate::{expect, ill_formed, miscompiled, proved, unproved};

/// A function with two objects and a callee-saved register, before and after its frame is laid out.
const LAID_OUT: &str = "
    {|yaml frameInfo: < stackSize: 32 >}
    yaml stack: [ <id: 0, size: 8, alignment: 8{|, offset: -24}>, <id: 1, size: 8, alignment: 8{|, offset: -32}>\
      {|, <id: 2, type: spill-slot, size: 8, alignment: 16, offset: -16, callee-saved-register: '$x19'>} ]
    liveins: $x0, $x1{|, $x19}
    {|$sp = frame-setup SUBXri $sp, 32, 0; frame-setup STRXui $x19, $sp, 2 :: (store (s64) into %stack.2)}
    STRXui $x0, {%stack.0, 0|$sp, 1}; STRXui $x1, {%stack.1, 0|$sp, 0}
    $x19 = LDRXui {%stack.0, 0|$sp, 1}; $x0 = ADDXri $x19, 1, 0
    {|$x19 = frame-destroy LDRXui $sp, 2 :: (load (s64) from %stack.2); $sp = frame-destroy ADDXri $sp, 32, 0}
    RET_ReallyLR implicit $x0";

#[track_caller]
fn changed(pair: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(pair.into(), |pair: String, (old, new)| {
        assert!(pair.contains(old), "{old}");
        pair.replace(old, new)
    })
}

#[test]
fn each_object_is_where_the_frame_says() {
    proved(LAID_OUT);
    miscompiled(&changed(
        LAID_OUT,
        &[("LDRXui {%stack.0, 0|$sp, 1}", "LDRXui {%stack.0, 0|$sp, 0}")],
    ));
}

#[test]
fn objects_lie_apart_and_within_the_frame() {
    ill_formed(&changed(LAID_OUT, &[("offset: -24", "offset: -32"), ("$sp, 1}", "$sp, 0}")]));
    ill_formed(&changed(LAID_OUT, &[("offset: -24", "offset: -16"), ("$sp, 1}", "$sp, 2}")]));
    ill_formed(&changed(LAID_OUT, &[("offset: -24", "offset: 0"), ("$sp, 1}", "$sp, 4}")]));
    ill_formed(&changed(
        LAID_OUT,
        &[("id: 0, size: 8, alignment: 8", "id: 0, size: 8, alignment: 16")],
    ));
}

#[test]
fn the_caller_gets_its_registers_back() {
    let restore = "$x19 = frame-destroy LDRXui $sp, 2 :: (load (s64) from %stack.2);";
    miscompiled(&changed(LAID_OUT, &[(restore, "")]));
    miscompiled(&changed(LAID_OUT, &[("ADDXri $sp, 32", "ADDXri $sp, 16")]));
    miscompiled(&changed(
        LAID_OUT,
        &[("$x19 = LDRXui {", "$x20 = LDRXui {"), ("ADDXri $x19", "ADDXri $x20")],
    ));
}

#[test]
fn nothing_is_kept_below_the_stack_pointer() {
    let epilogue = "$x19 = frame-destroy LDRXui $sp, 2 :: (load (s64) from %stack.2); $sp = frame-destroy ADDXri $sp, 32, 0";
    let late = "$sp = frame-destroy ADDXri $sp, 32, 0; $x19 = frame-destroy LDURXi $sp, -16 :: (load (s64) from %stack.2)";
    unproved(&changed(LAID_OUT, &[(epilogue, late)]));
}

#[test]
fn an_original_that_relies_on_having_no_frame_is_not_held_against_the_pass() {
    unproved(&changed(LAID_OUT, &[("RET_ReallyLR implicit $x0", "RET_ReallyLR implicit $x19")]));
    unproved(&changed(LAID_OUT, &[("STRXui $x1, {%stack.1, 0|$sp, 0}", "STRXui $x1, $sp, 2")]));
    let strays = "$x1 = ADDXri {%stack.0, 0|$sp, 8}, 0; $x19 = LDRXui $x1, 1";
    unproved(&changed(LAID_OUT, &[("$x19 = LDRXui {%stack.0, 0|$sp, 1}", strays)]));
    let undeclared = [
        ("liveins: $x0, $x1", "liveins: $x9, $x0, $x1"),
        (
            "{|$sp = frame-setup SUBXri",
            "{|dead $x9 = frame-setup ADDXri $sp, 0, 0; $sp = frame-setup SUBXri",
        ),
        ("RET_ReallyLR implicit $x0", "RET_ReallyLR implicit $x9"),
    ];
    unproved(&changed(LAID_OUT, &undeclared));
    let returns_link = "$lr = ADDXri $x0, 1, 0; RET_ReallyLR implicit $lr";
    unproved(&changed(LAID_OUT, &[("RET_ReallyLR implicit $x0", returns_link)]));
}

/// Two objects that the result gives one place. The first one's life ends `early` or `late`.
fn shared(size: u8, [early, late]: [&str; 2]) -> String {
    format!(
        "yaml stack: [ <id: 0, size: 8, alignment: 8>{{, <id: 1, size: {size}, alignment: 8>|}} ]
         liveins: $x0; %0:gpr64 = COPY $x0; {{LIFETIME_START %stack.0|}}; STRXui %0, %stack.0, 0; {{{early}|}}
         {{LIFETIME_START %stack.1|}}; STRXui $xzr, %stack.{{1|0}}, 0; {{LIFETIME_END %stack.1; {late}|}}; RET_ReallyLR"
    )
}

#[test]
fn objects_share_a_place_only_if_their_lives_do_not_meet() {
    let end = "LIFETIME_END %stack.0";
    proved(&shared(8, [end, ""]));
    ill_formed(&shared(8, ["", end]));
    ill_formed(&shared(16, [end, ""]));
}

#[test]
fn a_label_gets_the_objects_that_are_live_at_its_goto() {
    let shared = |[early, late]: [&str; 2]| {
        format!(
            "yaml stack: [ <id: 0, size: 8, alignment: 8>{{, <id: 1, size: 8, alignment: 8>|}} ]
             successors: %bb.1, %bb.2; {{LIFETIME_START %stack.0|}}; STRXui $xzr, %stack.0, 0; {{{early}|}}
             INLINEASM_BR &\"\", 1, 13, %bb.2
             bb.1:; {{{late}|}}; RET_ReallyLR
             bb.2 (inlineasm-br-indirect-target):; {{LIFETIME_START %stack.1|}}; STRXui $xzr, %stack.{{1|0}}, 0; RET_ReallyLR"
        )
    };
    proved(&shared(["LIFETIME_END %stack.0", ""]));
    ill_formed(&shared(["", "LIFETIME_END %stack.0"]));
}

#[test]
fn a_use_outside_an_object_s_life_is_not_held_against_the_pass() {
    let shared = |on_both_paths: &str| {
        format!(
            "yaml stack: [ <id: 0, size: 8, alignment: 8>{{, <id: 1, size: 8, alignment: 8>|}} ]
             liveins: $x0; CBZX $x0, %bb.2
             bb.1:; {{LIFETIME_START %stack.0; {on_both_paths}|}}; STRXui $xzr, %stack.0, 0; B %bb.3
             bb.2:; {{LIFETIME_START %stack.1|}}
             bb.3:; STRXui $xzr, %stack.{{1|0}}, 0; RET_ReallyLR"
        )
    };
    unproved(&shared(""));
    ill_formed(&shared("LIFETIME_START %stack.1"));
}

#[test]
fn an_object_s_address_has_64_bits() {
    let address = |sum: &str| {
        format!(
            "yaml stack: [ <id: 0, size: 8, alignment: 8> ]; {sum} %stack.0, {{0|1}}, 0; RET_ReallyLR implicit $w0"
        )
    };
    miscompiled(&address("$x0 = ADDXri"));
    expect(Verdict::Unsupported, &address("$w0 = ADDWri"));
}
