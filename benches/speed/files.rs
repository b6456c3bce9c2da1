//! The rows about `check` and `reduce`.

use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use crate::clock::{COPYPROOF, run};

const PASSES: [&str; 5] = [
    "peephole-opt",
    "phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "machine-cp",
];

/// Writes the IR of one of stb's libraries to `NAME.ll`, and gives the seconds that `llc -O2` takes for it.
fn compile(name: &str) -> Result<f64> {
    let switch = format!("STB_{}_IMPLEMENTATION", name.to_uppercase());
    let source = format!("#define {switch}\n#include <stb/stb_{name}.h>\n");
    std::fs::write(format!("{name}.c"), source)?;
    run("clang-22", &format!("--target=aarch64-linux-gnu -O2 -S -emit-llvm {name}.c"))?;
    Ok(run("llc-22", &format!("-O2 {name}.ll"))?.seconds)
}

pub(crate) fn pipeline() -> Result<()> {
    for name in ["ds", "sprintf", "truetype", "image"] {
        let theirs = compile(name)?;
        let flags = "--pass pipeline --llc llc-22 --no-cache --format json";
        let cost = run(COPYPROOF, &format!("check {name}.ll {flags}"))?;
        let (ours, all) = (cost.seconds, cost.summary("functions")?);
        let proved = cost.printed[0].matches(r#""verdict":"proved""#).count();
        let work = format!("`check --pass pipeline` on stb_{name}: {proved} of {all} proved");
        println!("| {work} | {ours:.2} s | `llc -O2`: {theirs:.2} s | {:.2} |", ours / theirs);
    }
    Ok(())
}

pub(crate) fn real_code() -> Result<()> {
    let theirs = compile("image")?;
    for work in ["`check --pass all` on stb_image's IR", "The same, run again"] {
        let ours = run(COPYPROOF, "check image.ll --pass all --llc llc-22 --cache cache")?.seconds;
        println!("| {work} | {ours:.2} s | `llc -O2`: {theirs:.2} s | {:.2} |", ours / theirs);
    }
    Ok(())
}

pub(crate) fn check() -> Result<()> {
    let (theirs, mut slowest) = (compile("image")?, (0.0, ""));
    for pass in PASSES {
        for side in ["before", "after"] {
            run("llc-22", &format!("-O2 -stop-{side}={pass} -o {side}.mir image.ll"))?;
        }
        let seconds = run(COPYPROOF, "check before.mir after.mir")?.seconds;
        slowest = if seconds > slowest.0 { (seconds, pass) } else { slowest };
    }
    let ((ours, pass), ratio) = (slowest, slowest.0 / theirs);
    println!(
        "| `check` on stb_image, `{pass}` | {ours:.2} s | `llc -O2`: {theirs:.2} s | {ratio:.2} |"
    );
    Ok(())
}

/// `size` instructions, of which llc-19's machine-cp miscompiles three: it loses a copy across a call.
pub(crate) fn function_with_one_bug(size: usize) -> String {
    let sum = |n: usize| format!("$x{} = ADDXrs $x{}, $x{}, 0", 19 + n % 4, 19 + n % 3, 20 + n % 3);
    let mut lines: Vec<_> = (3..size).map(sum).collect();
    lines.insert(size / 3, "renamable $q11 = COPY renamable $q0".into());
    lines.insert(size / 2, "BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp".into());
    lines.push("RET_ReallyLR implicit $d11, implicit $x19, implicit $x20".into());
    let head = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $q0, $q11, $x19, $x20, $x21, $x22";
    format!("{head}\n    {}\n...\n", lines.join("\n    "))
}

pub(crate) fn reduce() -> Result<()> {
    let script = "#!/bin/sh\ngrep -q 'q11 = COPY' \"$1\" && grep -q 'RET.*implicit .d11' \"$1\" &&\n\
                  llc-19 -mtriple=aarch64 -run-pass=machine-cp -verify-machineinstrs -o \"$1.out\" \"$1\" &&\n\
                  ! grep -q 'q11 = COPY' \"$1.out\"\n";
    std::fs::write("knows.sh", script)?;
    std::fs::set_permissions("knows.sh", PermissionsExt::from_mode(0o755))?;
    std::fs::write("bug.mir", function_with_one_bug(200))?;
    let target = "--pass machine-cp --llc llc-19";
    let ours = run(COPYPROOF, &format!("reduce bug.mir {target} -o ours.mir"))?;
    let theirs =
        run("llvm-reduce-19", "-x=mir -mtriple=aarch64 --test=./knows.sh -o theirs.mir bug.mir")?;
    let describe = |file: &str, seconds: f64| -> Result<String> {
        let checked =
            run(COPYPROOF, &format!("check {file} {target} --format json --allow invalid-input"))?;
        let is_wrong = checked.printed[0].contains("\"verdict\":\"miscompiled\"");
        let verdict = if is_wrong { "miscompiled" } else { "no longer miscompiled" };
        Ok(format!(
            "{seconds:.2} s to {} instructions, {verdict}",
            checked.summary("instructions")?
        ))
    };
    println!(
        "| `reduce`, 200 instructions | {} | `llvm-reduce`: {} | {:.2} |",
        describe("ours.mir", ours.seconds)?,
        describe("theirs.mir", theirs.seconds)?,
        ours.seconds / theirs.seconds
    );
    Ok(())
}
