//! Each opcode's one definition, against Unicorn.

#![cfg(feature = "unicorn")]

use arbitrary::Unstructured;
use copyproof_generate::instance;
use copyproof_mir::{
    Abi, AbiOptions, Function, Instruction, Opcode, Operand, PhysReg, RegOperand, Unit, UnitSet,
};
use copyproof_oracle::{RunOptions, RunReport, run};

use crate::random_bytes;

const INSTANCES: usize = 24;

/// Values at which carries, signs and saturation change, in lanes of every width.
const EDGES: [u64; 12] = [
    0,
    1,
    u64::MAX,
    i64::MAX as u64,
    1 << 63,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x8080_8080_8080_8080,
    0x7fff_7fff_8000_8000,
    0x0f1f_2f3f_1020_3040,
    64,
];

/// Runs `instructions`, with every register that they name live in and returned whole.
fn run_alone(function: &mut Function, options: &mut RunOptions, edges: &[u8]) -> RunReport {
    let named = function.instructions().flat_map(Instruction::regs).map(RegOperand::units);
    let named = named.fold(UnitSet::EMPTY, |all, units| all | units) - UnitSet::of(Unit::ZERO);
    let registers: Vec<PhysReg> = named.iter().map(Unit::whole).collect();
    let returned = registers.iter().map(|reg| RegOperand::read(*reg).implicitly().into());
    let last = function.blocks.last_mut().unwrap();
    last.instructions.push(Instruction::new(Opcode::named("RET_ReallyLR"), returned.collect()));
    function.blocks.iter_mut().for_each(|block| block.live_ins.clone_from(&registers));

    let edge = |byte: u8| u128::from(EDGES[usize::from(byte) % EDGES.len()]);
    let values = edges.chunks(2).map(|pair| edge(pair[0]) << 64 | edge(pair[1]));
    let settable = registers.iter().filter(|reg| reg.unit(0) != Unit::SP).copied();
    options.registers.extend(settable.zip(values));
    options.most_steps = 10;
    let report = run(function, &Abi::of(function, &AbiOptions::default()), options);
    assert_eq!((&report.conflict, &report.stopped), (&None, &None), "{function}");
    report
}

#[test]
fn unicorn_agrees_on_edge_values_and_random_ones() {
    let mut tested = 0;
    for (seed, opcode) in (0..).zip(Opcode::all()) {
        let mut has_instance = false;
        for (trial, bytes) in (0..).zip(random_bytes(seed, INSTANCES, 64)) {
            let (edges, rest) = bytes.split_at(16);
            let Some(instruction) = instance(opcode, &mut Unstructured::new(rest)) else { break };
            let mut function = Function::new("f");
            let entry = function.add_block();
            function.blocks[entry].instructions.push(instruction);
            let mut options = RunOptions::default();
            options.seed = trial;
            let report =
                run_alone(&mut function, &mut options, if trial % 3 == 0 { &[] } else { edges });
            // Agreement on bits that are undefined, or that Unicorn never saw, would be empty.
            for value in report.events.iter().flat_map(|event| &event.values) {
                assert_eq!(Some(value.interpreter), value.unicorn, "{}\n{function}", value.name);
            }
            has_instance = true;
        }
        tested += usize::from(has_instance);
    }
    assert!(tested >= 150, "only {tested} opcodes have an exact meaning");
}

#[test]
fn unicorn_takes_each_branch_as_the_interpreter_does() {
    let reg = |name| Operand::from(RegOperand::read(PhysReg::from_name(name).unwrap()));
    let mut branches: Vec<_> = (0..14).map(|code| ("Bcc", vec![Operand::Imm(code)])).collect();
    branches.extend(["CBZW", "CBNZW"].map(|name| (name, vec![reg("w0")])));
    branches.extend(["CBZX", "CBNZX"].map(|name| (name, vec![reg("x0")])));
    branches.extend(["TBZW", "TBNZW"].map(|name| (name, vec![reg("w0"), Operand::Imm(31)])));
    branches.extend(["TBZX", "TBNZX"].map(|name| (name, vec![reg("x0"), Operand::Imm(63)])));
    for (name, operands) in branches {
        let mut effects = Vec::new();
        for (seed, edge) in (0..32).zip(0..) {
            let mut function = Function::new("f");
            let [entry, skipped, exit] = [(); 3].map(|()| function.add_block());
            let operands = operands.iter().cloned().chain([Operand::Block(exit)]).collect();
            function.blocks[entry].instructions =
                vec![Instruction::complete(Opcode::named(name), operands)];
            let store = vec![reg("xzr"), reg("sp"), Operand::Imm(0)];
            function.blocks[skipped].instructions =
                vec![Instruction::new(Opcode::named("STRXui"), store)];
            let mut options = RunOptions::default();
            options.seed = seed;
            let edges: &[u8] = if name == "Bcc" { &[] } else { &[edge; 2] };
            effects.push(run_alone(&mut function, &mut options, edges).events.len());
        }
        assert!(effects.contains(&1) && effects.contains(&2), "{name} {operands:?} goes one way");
    }
}
