//! Tells what a file is that isn't MIR for AArch64, and what to do instead.

use copyproof_mir::{Module, Opcode};

use crate::target::{is_aarch64, is_ir};

const OTHER_TARGET: &str = "this is MIR for another target, and copyproof knows only AArch64; \
                            make it with `llc -mtriple=aarch64-linux-gnu -stop-before=PASS`";

/// The line that gives away a text which didn't parse, and what it is.
pub(super) fn recognise(text: &str) -> Option<(usize, &'static str)> {
    let has_body = text.lines().any(|line| line.starts_with("body:"));
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let words = line.trim_start();
        let starts_like = |starts: &[&str]| starts.iter().any(|start| words.starts_with(start));
        let kind = if words.contains("*** IR Dump ") || words.starts_with("# Machine code for function") {
            "this is a dump from -print-after or -print-before, which leaves things out; \
             make MIR with `llc -stop-before=PASS` and `-stop-after=PASS`, or check the .ll file itself"
        } else if has_body {
            let foreign = ["$eax", "$rax", "$edi", "$rdi", "$rsp", "$eflags", "$r0", "$r3", "$cpsr", "$vgpr", "$sgpr", "$a0", "$zero"];
            let is_code = !starts_like(&["#", ";"]);
            (is_code && foreign.iter().any(|reg| words.contains(reg))).then_some(OTHER_TARGET)?
        } else if is_ir(line.as_bytes()) {
            "this is LLVM IR, not MIR; give it the extension .ll, and check it with --pass"
        } else if starts_like(&[".text", ".globl", ".global", ".file", ".section", ".arch", ".cfi_", "ret", "mov"]) {
            "this is assembly, which has been through every pass; check the C file or the LLVM IR instead"
        } else if starts_like(&["bb.0"]) {
            "these are the blocks of a function alone; put `name: f`, `tracksRegLiveness: true` and `body: |` above them"
        } else {
            return None;
        };
        Some((number, kind))
    })
}

/// The same for a module that did parse.
pub(super) fn recognise_parsed(module: &Module) -> Option<(usize, &'static str)> {
    let first = module.functions.first()?;
    if first.declaration.triple.as_deref().is_some_and(|triple| !is_aarch64(triple)) {
        return Some((first.position?.line as usize, OTHER_TARGET));
    }
    // Other targets have registers of the same names. An opcode from a later LLVM has company.
    let code = || module.functions.iter().flat_map(|function| function.instructions());
    let is_ours = |opcode: Opcode| {
        opcode > Opcode::named("BUNDLE") && !opcode.facts().name.starts_with("ADJCALL")
    };
    let unknown = code().find(|i| i.opcode == Opcode::UNKNOWN && !i.name().starts_with("G_"))?;
    code()
        .all(|instruction| !is_ours(instruction.opcode))
        .then_some((unknown.position?.line as usize, OTHER_TARGET))
}
