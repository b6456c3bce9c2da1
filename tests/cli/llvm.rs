//! LLVM as the judge of our own encodings, generated functions and built-in passes.

use arbitrary::Unstructured;
use assert_cmd::Command;
use copyproof_generate::instance;
use copyproof_harness::PassKind;
use copyproof_harness::mir::{Function, Opcode};
use copyproof_harness::oracle::machine_words;
use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::sandbox::{Sandbox, has_llc, has_program};

/// What `llc-VERSION` prints for `mir`. It must succeed.
#[track_caller]
fn llc(version: u32, flags: &str, mir: String) -> String {
    let mut command = Command::new(format!("llc-{version}"));
    command.args(format!("-mtriple=aarch64-linux-gnu -x mir -o - - {flags}").split(' '));
    let output = command.write_stdin(mir).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

const VERIFY: &str = "-run-pass=none -verify-machineinstrs";

#[test]
fn the_verifier_accepts_generated_functions() {
    let passes = ["peephole-opt", "twoaddressinstruction", "register-coalescer", "machine-cp"];
    for version in [14, 22].into_iter().filter(|version| has_llc(*version)) {
        for pass in passes {
            let arguments = format!("gen --pass {pass} --llc llc-{version} --seed 2 --count 1000");
            let printed = llc(version, VERIFY, Sandbox::new().run(0, &arguments).out);
            assert_eq!(printed.matches("\nname:").count(), 1000);
        }
    }
}

#[test]
fn the_verifier_accepts_what_the_built_in_passes_leave() {
    if !has_llc(22) {
        return;
    }
    let chains = ["phi-node-elimination", "strong-phi-elimination"]
        .map(|phis| format!("peephole-opt,{phis},twoaddressinstruction,register-coalescer"));
    for pass in PassKind::ALL.iter().map(|pass| pass.name().into()).chain(chains) {
        let sandbox = Sandbox::new();
        sandbox.write(
            "in.mir",
            sandbox.run(0, &format!("gen --pass {pass} --seed 3 --count 500")).out,
        );
        let printed = llc(22, VERIFY, sandbox.run(0, &format!("opt in.mir --pass {pass}")).out);
        assert_eq!(printed.matches("\nname:").count(), 500);
    }
}

#[test]
fn the_assembler_encodes_every_opcode_as_we_do() {
    if !has_llc(22) {
        return;
    }
    let mut rng = StdRng::seed_from_u64(1);
    let instances = Opcode::all()
        .flat_map(|opcode| [opcode; 8])
        .filter_map(|opcode| instance(opcode, &mut Unstructured::new(&rng.random::<[u8; 32]>())));
    let mut function = Function::new("f");
    let entry = function.add_block();
    (function.tracks_liveness, function.blocks[entry].instructions) = (false, instances.collect());
    let expanded = llc(22, "-run-pass=aarch64-expand-pseudo", function.to_string());
    let assembly = llc(22, "-start-after=livedebugvalues -show-mc-encoding", expanded);

    let encodings = assembly.lines().filter_map(|line| line.split_once("encoding: ["));
    let word = |bytes: &str| {
        let digits: String =
            bytes.trim_end_matches(']').rsplit(',').map(|byte| &byte[2..]).collect();
        u32::from_str_radix(&digits, 16).unwrap()
    };
    let theirs: Vec<_> = encodings.map(|(text, bytes)| (text, word(bytes))).collect();
    assert_eq!(theirs.len(), function.instruction_count());
    for (instruction, (text, word)) in function.instructions().zip(theirs) {
        let ours = machine_words(instruction, 0);
        assert_eq!(ours, Some(vec![word]), "{} is {text}", function.show(instruction));
    }
}

#[test]
fn the_opcode_table_is_what_its_command_writes() {
    if !has_program("llvm-config-22") {
        return;
    }
    let (sandbox, tables) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/mir/tables"));
    let mut regenerate = Command::new(format!("{tables}/regenerate"));
    regenerate.arg("llvm-config-22").arg(sandbox.path("llvm.txt")).assert().success();
    let stored = std::fs::read_to_string(format!("{tables}/llvm.txt")).unwrap();
    // The first line names the point release.
    assert!(
        sandbox.read("llvm.txt").lines().skip(1).eq(stored.lines().skip(1)),
        "run mir/tables/regenerate"
    );
}

#[test]
fn shrinking_keeps_the_epilogue_that_restores_a_register() {
    if !has_llc(22) {
        return;
    }
    let body = "liveins: $x0, $x19
    STRXui $x19, $sp, 0
    renamable $x19 = COPY $xzr
    renamable $x0, renamable $q0 = LD1Rv4s_POST renamable $x0, renamable $x19
    STRQui $q0, $x0, 0
    $x19 = LDRXui $sp, 0
    RET_ReallyLR";
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mir",
        format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n...\n"),
    );
    let case = sandbox.run(0, "reduce in.mir --pass machine-cp --llc llc-22 --after-prologue").out;
    assert!(case.contains("_POST"), "{case}");
}
