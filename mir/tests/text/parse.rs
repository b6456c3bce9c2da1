use copyproof_mir::parse;

use crate::file;

#[test]
fn what_a_compiler_prints_survives_printing() {
    let body = r#"  bb.0 (%ir-block.1, landing-pad):
    liveins: $z0, $p1, $pn8, $q0_q1:0x0000000000000010, $vg
    BUNDLE implicit-def $z1, implicit $z0, implicit $p1 {
    $z1 = MOVPRFX_ZZ $z0
    $z1 = ABS_ZPmZ_S internal killed $z1, $p1, $z0
    }
    INLINEASM &"a, b; c", 1, 10, def $x0, 12, implicit-def early-clobber $nzcv, 2147483657, $x0(tied-def 3), !4
    $x0 = inbounds LDRXui $x0, target-flags(aarch64-pageoff, aarch64-nc) @a + 8 :: (load (s64) from `ptr f(i1 a, i1 b)`)
    $x1 = FROM_THE_FUTURE %stack.0.name, blockaddress(@f, %ir-block.1), implicit-def $fpsr
    TCRETURNriBTI $x16, 0, implicit $sp
"#;
    let function = parse(&format!("name: f\nbody: |\n{body}")).unwrap().functions.remove(0);
    assert_eq!(function.body().to_string(), body);
}

#[test]
fn what_is_printed_is_what_was_read() {
    let text = file(
        "bb.0:; liveins: $q31_q0, $w1;
         undef %0.qsub1:qq = COPY killed renamable $q0, implicit-def dead $d3;
         early-clobber $x2 = frame-setup STRXpost undef $x9, $x2, -8 :: (volatile store (s64));
         BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp;
         DBG_VALUE $noreg, $noreg;
         $x0 = COPY %1:gpr64;
         $x0 = NO_SUCH_OPCODE $z0, target-flags(aarch64-page) @g, %stack.0;
         RET_ReallyLR",
    );
    assert_eq!(parse(&text).unwrap().to_string(), text);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let text = file("bb.0:; liveins: $x1; $x0 = COPY $x1; RET_ReallyLR implicit $x0");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(parse(&windows).unwrap().to_string(), text);
}

#[test]
fn an_error_names_its_line_and_column() {
    let error = |lines| parse(&file(lines)).map(drop).unwrap_err().to_string();
    let errors = [
        "bb.0:; B %bb.7",
        "bb.0:; bb.0:",
        "$x0 = COPY $x1",
        "bb.0:; $x0 = COPY killed",
        "bb.0:; $x0 = COPY %1",
        "bb.0:; %0:gpr64 = COPY $x0; %0:gpr32 = COPY $w0",
        "bb.0:; $x0 = MOVZXi 99999999999999999999999, 0",
        "bb.0:; BL &\"f, implicit $sp",
        "bb.0:; $x0 = COPY $sp, debug-instr-number 1, implicit-def $x1",
        "bb.0:; %0.odd:gpr64 = COPY %1.odd $x0 = COPY $x1",
    ];
    let expected = expect_test::expect![[r#"
        6:7: there is no bb.7
        6:3: bb.0 is defined twice
        5:5: expected `bb.0:`, found `$x0 = COPY $x1`
        6:22: expected a register after the flags
        6:17: %1 has no register class
        7:8: %0 already has class `gpr64`
        6:18: expected a decimal number of at most 64 bits, found `99999999999999999999999`
        6:9: no closing `"` on this line
        6:43: an operand must come before the instruction's metadata
        6:36: a second `=`: each instruction needs its own line"#]];
    expected.assert_eq(&errors.map(error).join("\n"));
}

#[test]
fn no_prefix_of_a_file_panics() {
    let text = file(
        "bb.0.é (align 4):; successors: %bb.0(0x80000000); %0.sub_32:gpr64 = COPY $w0 :: (é); B %bb.0",
    );
    let ends = (0..text.len()).filter(|end| text.is_char_boundary(*end));
    let refused = ends.filter(|end| parse(&text[..*end]).is_err()).count();
    assert!(refused > 20, "only {refused} prefixes are refused");
}
