//! Files as people save and paste them get the verdict of a clean one, and other files get advice.

use crate::sandbox::{Sandbox, function, has_llc};

const FAULTY: &str = "--pass machine-cp --fault ignore-regmask";

/// Two functions, of which the fault miscompiles the first.
fn clean() -> String {
    let call = "BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
    let first = format!(
        "liveins: $x1; renamable $x19 = COPY $x1; {call}; $x0 = ADDXri renamable $x19, 1, 0; RET_ReallyLR implicit $x0"
    );
    function("f", &first).replace("body:", "frameInfo:\n        adjustsStack: true\nbody:")
        + &function("h", "RET_ReallyLR")
}

fn variants() -> Vec<(&'static str, Vec<u8>)> {
    let text = clean();
    let each_line = |change: &dyn Fn(&str) -> String| {
        text.lines().map(|line| change(line) + "\n").collect::<String>()
    };
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
    };
    let fenced = format!(
        "It breaks: `llc -run-pass=machine-cp a.mir`\n\n```yaml\n{text}```\nI get\n```\nret\n```\n"
    );
    let texts = [
        ("CRLF", text.replace('\n', "\r\n")),
        ("byte-order mark", format!("\u{feff}{text}")),
        ("tabs", text.replace("        ", "\t").replace("    ", "\t")),
        ("trailing spaces", each_line(&|line| format!("{line} \t "))),
        ("no last newline", text.trim_end_matches(['.', '\n']).into()),
        ("no markers", text.replace("---\n", "").replace("...\n", "")),
        (
            "FileCheck",
            text.replace(
                "  bb.0:\n",
                "  ; CHECK-LABEL: name: f\n  bb.0:\n    ; CHECK: [[A:%[0-9]+]] = COPY (\n",
            ),
        ),
        ("indented", each_line(&|line| format!("    {line}"))),
        ("quoted", each_line(&|line| format!("> {line}"))),
        ("no-break spaces", text.replace("  ", "\u{a0} ")),
        ("fenced", fenced),
    ];
    let wide = [("UTF-16 LE", utf16(u16::to_le_bytes)), ("UTF-16 BE", utf16(u16::to_be_bytes))];
    texts.map(|(name, text)| (name, text.into_bytes())).into_iter().chain(wide).collect()
}

#[test]
fn each_form_gets_the_verdicts_of_the_clean_file() {
    let sandbox = Sandbox::new();
    let llc = has_llc(22).then_some((0, "--pass machine-cp --llc llc-22"));
    for (code, target) in [(1, FAULTY)].into_iter().chain(llc) {
        let judge = |bytes: Vec<u8>| {
            sandbox.write("a.mir", bytes).json(code, &format!("check a.mir {target}"))
        };
        let expected = judge(clean().into_bytes());
        assert_eq!(expected.0.len(), 2);
        for (name, bytes) in variants() {
            assert_eq!(judge(bytes), expected, "{name}");
        }
    }
}

#[test]
fn a_bug_report_names_its_own_pass() {
    if has_llc(22) {
        let (_, report) = variants().into_iter().find(|(name, _)| *name == "fenced").unwrap();
        let (lines, _) = Sandbox::new().write("report.md", report).json(0, "replay report.md");
        assert_eq!(
            (&lines[0]["pass"], &lines[0]["outcome"]),
            (&"machine-cp".into(), &"as-expected".into())
        );
    }
}

#[test]
fn a_pasted_file_keeps_its_line_numbers() {
    let report = format!("See:\n```\n{}```", function("f", "B %bb.4"));
    let printed = Sandbox::new().write("a.mir", report).run(2, "check a.mir --pass machine-cp");
    assert!(printed.errors.contains("a.mir:8:"), "{printed:?}");
}

#[test]
fn other_files_are_named() {
    let dump = "# *** IR Dump After Machine Copy Propagation Pass (machine-cp) ***:\n\nbb.0.entry:\n  RET undef $lr\n";
    let x86 = "--- |\n  target triple = \"x86_64\"\n  define void @f() {\n ret void }\n...\n";
    for (code, text, message) in [
        (
            2,
            function("f", "$eax = COPY $edi; RET 0, $eax"),
            "a.mir:6:1: this is MIR for another target",
        ),
        (
            2,
            function("f", "$x10 = ADDI $x0, 1; PseudoRET"),
            "a.mir:6:1: this is MIR for another target",
        ),
        (2, x86.to_string() + &function("f", "RET 0"), "this is MIR for another target"),
        (
            3,
            function("f", "%0:_(s32) = G_CONSTANT i32 1; RET_ReallyLR"),
            "stop llc after instruction-select",
        ),
        (2, dump.into(), "a.mir:1:1: this is a dump from -print-after"),
        (2, "\t.text\nf:\n\tmov x0, x1\n\tret\n".into(), "a.mir:1:1: this is assembly"),
        (2, "; a module\ndefine void @f() {\n  ret void\n}\n".into(), "a.mir:2:1: this is LLVM IR"),
        (2, "bb.0:\n  RET_ReallyLR\n".into(), "the blocks of a function alone"),
    ] {
        let printed =
            Sandbox::new().write("a.mir", text).run(code, "check a.mir --pass machine-cp");
        assert!(format!("{}{}", printed.errors, printed.out).contains(message), "{printed:?}");
    }
}
