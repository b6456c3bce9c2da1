//! MIR that llc loads, we load, and give back so that llc loads it again.

use serde_json::json;

use crate::sandbox::{Sandbox, function, has_llc};

const COPIES: &str = "liveins: $x1; $x2 = COPY $x1; $x0 = COPY $x1; RET_ReallyLR implicit $x0";

#[test]
fn each_spelling_gives_the_verdict_of_the_plain_one() {
    let plain = function("f", COPIES);
    let spellings = [
        ("name:", "name :"),
        ("body: |", "body  : |-"),
        ("name: f", "\"name\": 'f' # a comment"),
        ("true", "True"),
        ("true", "yes"),
        ("= COPY $x1\n", "= COPY $x1 /* the source, $x9 */\n"),
        ("RET_", "$x0 = MOVKXi $x0(tied-def 0), 1, 0\n    RET_"),
        ("body:", "frameInfo: {\n  hasCalls: false }\nbody:"),
    ];
    let mut files = spellings.map(|(from, to)| plain.replace(from, to).into_bytes()).to_vec();
    files.push([b"# caf\xe9\n", plain.as_bytes()].concat());
    let targets = [Some(""), has_llc(22).then_some("--llc llc-22")];
    for (file, target) in files.iter().flat_map(|file| targets.map(|target| (file, target))) {
        let (sandbox, Some(target)) = (Sandbox::new(), target) else { continue };
        let check = format!("check in.mir --pass machine-cp {target}");
        let (lines, _) = sandbox.write("in.mir", file).json(0, &check);
        assert_eq!(json!([lines[0]["function"], lines[0]["changed"]]), json!(["f", true]));
    }
}

#[test]
fn names_may_be_escaped_foreign_or_missing() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let define = |name| format!("define i64 @{name}(i64 %a, i64 %b) {{ ret i64 %b }}\n");
    let named = [r#""gr\C3\B6\C3\9Fe""#, r#""\01-[Foo bar:]""#, r#""a'b\22c""#].map(define);
    sandbox.write("named.ll", named.concat());
    sandbox.shell(0, "llc-22 -mtriple=aarch64 named.ll -stop-before=machine-cp -o in.mir");
    for input in ["named.ll", "in.mir"] {
        let check = format!("check {input} --pass machine-cp --llc llc-22");
        let (lines, _) = sandbox.json(0, &check);
        let names: Vec<_> = lines[..3].iter().map(|line| &line["function"]).collect();
        assert_eq!(json!(names), json!(["größe", "\u{1}-[Foo bar:]", "a'b\"c"]));
        sandbox.run(0, &format!("{check} --function größe"));
    }
    sandbox.write("unnamed.ll", ["0", "1", "named"].map(define).concat());
    let (_, summary) = sandbox.json(0, "check unnamed.ll --pass peephole-opt --llc llc-22");
    assert_eq!(summary["verdicts"], json!({"proved": 3}));
}

#[test]
fn yaml_that_nests_too_deeply_is_refused() {
    let nested = format!("frameInfo: {}{}\nbody:", "[".repeat(100_000), "]".repeat(100_000));
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", function("f", COPIES).replace("body:", &nested));
    let errors = sandbox.run(2, "check in.mir --pass machine-cp").errors;
    assert!(errors.contains("in.mir:4:"), "{errors}");
}
