//! Exceptions, `asm goto` and indirect jumps.

use copyproof_oracle::Verdict;

use crate::{expect, miscompiled, proved};

const CALL: &str =
    "BL &f, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp, implicit-def $x2";

fn with_pad(body: &str, pad: &str) -> String {
    format!(
        "successors: %bb.1, %bb.2; liveins: $x0; %0:gpr64 = COPY $x0; %1:gpr64 = MOVi64imm 1; {body}
         bb.1:; RET_ReallyLR
         bb.2 (landing-pad):; liveins: $x0, $x1, $x2; {pad}; RET_ReallyLR implicit $x0"
    )
}

#[test]
fn the_edge_to_a_landing_pad_leaves_from_the_call() {
    let copy = "%1:gpr64 = COPY %0";
    let pad = "{%2:gpr64 = PHI %0, %bb.0; $x0 = COPY %2|$x0 = COPY %1}";
    proved(&with_pad(&format!("{{|{copy}}}; {CALL}"), pad));
    miscompiled(&with_pad(&format!("{CALL}; {{|{copy}}}"), pad));
    // Only the call between the labels throws.
    let labelled = format!("EH_LABEL <mcsymbol a>; {CALL}; EH_LABEL <mcsymbol b>");
    miscompiled(&with_pad(&format!("{labelled}; {{|{copy}}}; {CALL}"), pad));
}

#[test]
fn a_landing_pad_gets_the_exception_and_no_result() {
    miscompiled(&with_pad(CALL, "{|$x0 = COPY $x1}"));
    miscompiled(&with_pad(CALL, "{|$x0 = COPY %0}"));
    proved(&with_pad(CALL, "{$x0 = COPY $x2|}"));
}

/// `-simplify-mir` prints no list for a call that never returns, if its landing pad comes next.
#[test]
fn a_block_without_a_list_has_the_successors_that_llc_guesses() {
    let pad =
        "bb.1 (landing-pad):; liveins: $x0, $x1; {|$x0 = COPY $x1}; RET_ReallyLR implicit $x0";
    miscompiled(&format!("{CALL}; {pad}"));
    miscompiled(&format!("{{successors: %bb.1|}}; {CALL}; {pad}"));
    proved(&format!("successors:; {CALL}; {pad}"));
    proved(&format!("{{successors: %bb.1|}}; {CALL}; bb.1 (landing-pad):; RET_ReallyLR"));
    let target = "bb.1:; liveins: $x0, $x1; {|$x0 = COPY $x1}; RET_ReallyLR implicit $x0";
    expect(Verdict::Suspect, &format!("liveins: $x0, $x1; $x2 = ADR %bb.1; BR $x2; {target}"));
    let named = format!("$x19 = ADR %bb.1; {CALL}; RET_ReallyLR; {pad}");
    expect(Verdict::InvalidInput, &named);
}

#[test]
fn the_edge_of_asm_goto_leaves_from_the_assembly() {
    let body = |lines| {
        format!(
            "successors: %bb.1, %bb.2; liveins: $x0, $x1; {lines}
             bb.1:; RET_ReallyLR
             bb.2 (inlineasm-br-indirect-target):; liveins: $x0; RET_ReallyLR implicit $x0"
        )
    };
    let jump = "INLINEASM_BR &\"b $0\", 1, 13, %bb.2";
    proved(&body(format!("{jump}; {{$x0 = COPY $x1|}}")));
    miscompiled(&body(format!("{{$x0 = COPY $x1|}}; {jump}; {{|$x0 = COPY $x1}}")));
}

fn switch(entries: &str, successors: &str, more: &str) -> String {
    format!(
        "yaml jumpTable: <kind: label-difference32, entries: [ <id: 0, blocks: [ {entries} ]> ]>
         successors: {successors}; liveins: $x0, $x1
         $x2, $x3 = JumpTableDest32 $x0, $x1, %jump-table.0; BR $x2
         bb.1:; $x0 = MOVi64imm 1; RET_ReallyLR implicit $x0
         bb.2:; $x0 = MOVi64imm 2; RET_ReallyLR implicit $x0; {more}"
    )
}

#[test]
fn a_jump_table_is_paired_entry_by_entry() {
    let split = "{|bb.3:; B %bb.2}";
    proved(&switch("'%bb.1', '%bb.{2|3}', '%bb.{2|3}'", "%bb.1, %bb.{2|3}", split));
    expect(Verdict::Suspect, &switch("{'%bb.1', '%bb.2'|'%bb.2', '%bb.1'}", "%bb.1, %bb.2", ""));
    expect(Verdict::Suspect, &switch("'%bb.1', '%bb.2', '%bb.{2|1}'", "%bb.1, %bb.2", ""));
}

#[test]
fn a_computed_goto_is_paired_by_the_names_of_its_blocks() {
    let body = |address, [first, second]: [&str; 2]| {
        format!(
            "successors: %bb.1, %bb.2; liveins: $x0, $x1; $x2 = COPY $x0; BR {address}
             bb.1 (%ir-block.{first}):; $x0 = MOVi64imm 1; RET_ReallyLR implicit $x0
             bb.2 (%ir-block.{second}):; $x0 = MOVi64imm 2; RET_ReallyLR implicit $x0"
        )
    };
    proved(&body("{$x2|$x0}", ["a", "b"]));
    expect(Verdict::Suspect, &body("{$x2|$x1}", ["a", "b"]));
    expect(Verdict::Suspect, &body("$x2", ["{a|b}", "{b|a}"]));
}
