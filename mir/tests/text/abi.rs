//! What a function's own text says about reserved and callee-saved registers.

use copyproof_mir::{Abi, AbiOptions, Form, PhysReg, Rule, parse, verify};

use crate::file;

const AFTER_PROLOGUE: &str = "frameInfo:\n  maxCallFrameSize: 0\n  isCalleeSavedInfoValid: true\n";

/// The ABI and the gravest flaw of a function with this embedded IR, these keys and this body.
fn read(ir: &str, keys: &str, lines: &str, options: AbiOptions) -> (Abi, Option<Rule>) {
    let function = file(lines).replace("body:", &format!("{keys}body:"));
    let module = parse(&format!("--- |\n  {}\n...\n{function}", ir.replace(';', "\n  "))).unwrap();
    let abi = Abi::of(&module.functions[0], &options);
    let flaws = verify(&module.functions[0], &abi, Form::Any);
    (abi, flaws.first().map(|flaw| flaw.rule))
}

fn after_prologue(ir: &str, keys: &str) -> (Abi, Option<Rule>) {
    read(ir, &format!("{AFTER_PROLOGUE}{keys}"), "bb.0:; RET_ReallyLR", AbiOptions::default())
}

fn reg(name: &str) -> PhysReg {
    PhysReg::from_name(name).unwrap()
}

#[test]
fn the_text_reserves_registers() {
    let reserves = |name, ir, keys| after_prologue(ir, keys).0.reserved.contains(reg(name).unit(0));
    for (name, ir, keys) in [
        ("x20", r#"define void @f() "target-features"="+neon,+reserve-x20" {"#, ""),
        (
            "x20",
            r#"define void @"f"() #0 {;attributes #0 = { "target-features"="+reserve-x20" }"#,
            "",
        ),
        ("x18", r#"target triple = "arm64-apple-macosx";define void @f() {"#, ""),
        ("fp", r#"define void @f() "frame-pointer"="all" {"#, ""),
        ("fp", "", "  isFrameAddressTaken: true\n"),
        ("fp", "", "  maxAlignment: 32\n"),
        ("fp", r#"define void @f() "frame-pointer"="non-leaf-no-reserve" {"#, "  hasCalls: true\n"),
        ("x18", r#"target triple = "aarch64-w64-mingw32";define void @f() {"#, ""),
        ("q16", r#"target triple = "arm64ec-pc-windows-msvc";define void @f() {"#, ""),
        ("x28", "define graalcc void @f() {", ""),
    ] {
        assert!(
            reserves(name, ir, keys) && !reserves(name, "define void @f() {", ""),
            "{ir}{keys}"
        );
    }
}

#[test]
fn a_triple_on_the_command_line_wins() {
    let options = AbiOptions::from_llc_args(&["-mtriple=aarch64-linux-gnu".into()]);
    let ir = r#"target triple = "arm64-apple-macosx";define void @f() {"#;
    assert!(!read(ir, "", "bb.0:", options).0.reserved.contains(reg("x18").unit(0)));
}

#[test]
fn the_convention_says_what_is_restored() {
    let restored = |ir, keys| {
        let (abi, _) = after_prologue(ir, keys);
        ["x9", "x21"].map(|name| abi.restored.contains(&reg(name)))
    };
    assert_eq!(restored("define dso_local fastcc void @f() {", ""), [false, true]);
    assert_eq!(restored("define preserve_mostcc void @f() {", ""), [true, true]);
    assert_eq!(restored("define preserve_nonecc void @f() {", ""), [false, false]);
    assert_eq!(restored("define void @f(ptr swifterror %e) {", ""), [false, false]);
    assert_eq!(restored("", "calleeSavedRegisters: [ '$x9', '$lr' ]\n"), [true, false]);
    assert_eq!(after_prologue("define anyregcc void @f() {", "").1, Some(Rule::Unsupported));
}

#[test]
fn a_restored_register_is_not_dead() {
    let flaw = |rest| {
        let lines = format!("bb.0:; dead $x19 = LDRXui $sp, 0; bb.1:; {rest}; RET_ReallyLR");
        read("", AFTER_PROLOGUE, &lines, AbiOptions::default()).1
    };
    assert_eq!([flaw(""), flaw("$x19 = LDRXui $sp, 1")], [Some(Rule::StaleDead), None]);
}

#[test]
fn flags_reserve_what_they_do_in_llc() {
    for (flags, ir, name, is_reserved) in [
        ("-mattr=RESERVE-X20", "", "x20", true),
        ("-mattr +reserve-x20", "", "x20", true),
        ("-mattr=+reserve-x20 -mattr=-reserve-x20", "", "x20", false),
        ("-mtriple=arm64-ios", "", "x18", true),
        ("-mtriple=arm64-apple-none-macho", "", "x18", false),
        ("-frame-pointer=all", "", "fp", true),
        ("-frame-pointer=all", r#"define void @f() "frame-pointer"="none" {"#, "fp", false),
        ("-frame-pointer=non-leaf-no-reserve", "", "fp", false),
    ] {
        let options =
            AbiOptions::from_llc_args(&flags.split(' ').map(Into::into).collect::<Vec<_>>());
        let (abi, _) = read(ir, AFTER_PROLOGUE, "bb.0:", options);
        assert_eq!(abi.reserved.contains(reg(name).unit(0)), is_reserved, "{flags} {ir}");
    }
}

#[test]
fn only_passing_an_sve_register_changes_the_convention() {
    for (signature, saves) in [
        ("tailcc void @f(<vscale x 4 x i32> %z)", true),
        ("<vscale x 4 x i32> @f()", true),
        ("void @f(<vscale x 4 x i32>* %p)", false),
        ("void @f(ptr sret(<vscale x 4 x i32>) %p)", false),
        ("%struct.acc @f()", false),
    ] {
        let (abi, flaw) = after_prologue(&format!("define {signature} {{"), "");
        assert_eq!((abi.restored.contains(&reg("z16")), flaw), (saves, None), "{signature}");
    }
}
