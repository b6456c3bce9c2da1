use serde_json::json;

use crate::sandbox::{Sandbox, function, has_llc};

fn returning(name: &str, source: &str) -> String {
    function(name, &format!("liveins: $x1, $x2; $x0 = COPY {source}; RET_ReallyLR implicit $x0"))
}

#[test]
fn functions_are_matched_by_name() {
    let sandbox = Sandbox::new();
    let before = ["same", "wrong", "lost"].map(|name| returning(name, "$x1"));
    let after = [returning("wrong", "$x2"), returning("same", "$x1"), returning("new", "$x1")];
    sandbox.write("a.mir", before.concat()).write("b.mir", after.concat());
    let (lines, summary) = sandbox.json(1, "check a.mir b.mir");
    let rows: Vec<_> =
        lines.iter().map(|l| json!([l["function"], l["verdict"], l["changed"]])).collect();
    assert_eq!(
        json!(rows),
        json!([
            ["same", "proved", false],
            ["wrong", "miscompiled", true],
            ["lost", "invalid-output", true],
            ["new", "invalid-output", true]
        ])
    );
    assert_eq!(summary["verdicts"], json!({"proved": 1, "miscompiled": 1, "invalid-output": 2}));
    sandbox.run(0, "check a.mir b.mir --function same");
    sandbox.run(0, "check a.mir b.mir --allow miscompiled --allow invalid-output");
    sandbox.run(3, "check a.mir b.mir --function same --oracles interpreter");
}

#[test]
fn a_miscompile_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mir", returning("f", "$x1")).write("b.mir", returning("f", "$x2"));
    let report = sandbox.run(1, "check a.mir b.mir").out;
    let unicorn = if cfg!(feature = "unicorn") { "unicorn      original 0x" } else { "" };
    for part in [
        "miscompiled: $x0 differs at the return in bb.0",
        "wrong bits",
        "interpreter  original 0x",
        unicorn,
        "$x1 = 0x",
        "-    $x0 = COPY $x1",
        "+    $x0 = COPY $x2",
    ] {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
}

#[test]
fn the_relation_is_printed_on_request() {
    let report =
        Sandbox::new().run(0, "check corpus/phi-node-elimination/phi-swap-loop.mir --relation").out;
    assert!(report.contains("bb.1 -> bb.1: %"), "{report}");
}

#[test]
fn a_chain_names_its_guilty_stage() {
    if !has_llc(22) {
        return;
    }
    let chain = "phi-node-elimination,twoaddressinstruction,register-coalescer";
    let (lines, _) = Sandbox::new().json(
        1,
        &format!("check corpus/phi-node-elimination/phi-elim-stale-liveness.mir --pass {chain} --llc llc-22"),
    );
    assert_eq!((lines.len(), &lines[0]["stage"]), (1, &json!("phi-node-elimination")));
}

#[test]
fn a_pass_is_not_blamed_for_input_in_the_wrong_form() {
    let (lines, _) = Sandbox::new()
        .json(2, "check corpus/phi-node-elimination/phi-swap-loop.mir --pass register-coalescer");
    assert!(lines[0]["reason"].as_str().unwrap().contains("PHI"), "{}", lines[0]);
}
