//! Large functions that are wrong in one place.

use serde_json::json;

use crate::sandbox::{Sandbox, function, has_llc, has_program};

/// Writes `before.mir`, with 300 guarded steps, and `after.mir`, of which step 200 adds the wrong
/// register. `guard` has the lines that decide whether a step is skipped.
fn pair(guard: impl Fn(usize) -> String) -> Sandbox {
    let side = |add: &dyn Fn(usize) -> &'static str| {
        let live = "liveins: $x0, $x1, $x2, $x3";
        let step = |n: usize| {
            let (own, next) = (2 * n + 1, 2 * n + 2);
            format!("{live}; {} %bb.{next}; bb.{own}:; {live}; {}; bb.{next}:; ", guard(n), add(n))
        };
        let steps: String = (0..300).map(step).collect();
        function("f", &format!("{steps}{live}; RET_ReallyLR implicit $x0"))
    };
    let add = |n| if n == 200 { "$x0 = ADDXrr $x0, $x3" } else { "$x0 = ADDXrr $x0, $x1" };
    let sandbox = Sandbox::new();
    sandbox.write("before.mir", side(&|_| "$x4 = COPY $x1; $x0 = ADDXrr $x0, $x4"));
    sandbox.write("after.mir", side(&add));
    sandbox
}

fn rare_steps() -> Sandbox {
    pair(|n| {
        format!(
            "$x5 = LDRXui $x2, {n}; $x5 = SUBXri $x5, {}, 0; $x5 = EORXrs $x5, $x1, 3; CBNZX $x5,",
            7 * n + 1000
        )
    })
}

#[test]
fn a_wrong_operand_behind_a_rare_branch_is_placed_and_refuted() {
    let sandbox = rare_steps();
    let line = sandbox.json(1, "check before.mir after.mir").0.remove(0);
    assert_eq!(line["verdict"], "miscompiled");
    let first =
        json!({"block": 401, "before": "$x0 = ADDXrr $x0, $x4", "after": "$x0 = ADDXrr $x0, $x3"});
    assert_eq!(line["first_difference"], first);
    let text = sandbox.run(1, "check before.mir after.mir").out;
    assert!(text.contains("+    $x0 = ADDXrr $x0, $x3") && text.lines().count() < 50, "{text}");
}

#[test]
fn one_that_no_input_reaches_is_never_called_a_miscompile() {
    let sandbox = pair(|_| "$x5 = MOVi64imm 1; CBNZX $x5,".into());
    let check = "copyproof check before.mir after.mir --budget 2 || true";
    let text = sandbox.shell(0, check).out;
    assert!(
        text.contains("suspect") && text.contains("the branch in bb.400 the other way"),
        "{text}"
    );
}

#[test]
fn a_pair_shrinks_without_its_pass() {
    let sandbox = rare_steps();
    let (lines, summary) = sandbox.json(0, "reduce before.mir after.mir -o small.mir");
    assert_eq!(lines[0]["verdict"], "miscompiled");
    assert!(summary["instructions"].as_u64() <= Some(6), "{}", sandbox.read("small.mir"));
    let line = sandbox.json(1, "check small.mir").0.remove(0);
    assert_eq!(line["first_difference"]["after"], "$x0 = ADDXrr $x0, $x3");
    assert!(sandbox.run(2, "reduce before.mir before.mir").errors.contains("nothing to shrink"));
}

#[test]
fn a_first_difference_has_its_source_line_and_a_dump_its_own() {
    if !has_llc(22) || !has_program("clang-22") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("f.c", "long f(long a, long b) {\n  long c = a ^ b;\n  return c - a;\n}\n");
    let check = "check f.c --clang-arg=-g --pass peephole-opt --exec 'sed \"s/ SUB/ ADD/\"'";
    let line = sandbox.json(1, check).0.remove(0);
    assert_eq!(line["first_difference"]["source"], "f.c:3");

    sandbox.write("g.c", "void g(void) { __asm__ volatile(\"nop\"); }\n");
    sandbox.run(0, "check g.c --pass machine-cp --llc llc-22 --keep-dumps dumps");
    sandbox.run(0, "check dumps/g.c.before-machine-cp-0.mir dumps/g.c.after-machine-cp-0.mir");
}

#[test]
fn two_runs_keep_the_same_dump() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("g.ll", "define void @g() {\n  ret void\n}\n");
    let [first, second] = ["a", "b"].map(|folder| {
        sandbox.run(0, &format!("check g.ll --pass machine-cp --llc llc-22 --keep-dumps {folder}"));
        sandbox.read(&format!("{folder}/g.ll.before-machine-cp-0.mir"))
    });
    assert_eq!(first, second);
}

#[test]
fn what_llvm_s_allocator_makes_of_tuples_is_proved() {
    for version in [22, 23].into_iter().filter(|version| has_llc(*version)) {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tuples");
        let check = format!("copyproof check '{folder}'/*.ll --pass all --llc llc-{version}");
        assert!(Sandbox::new().shell(0, &check).out.contains("12 proved"));
    }
}
