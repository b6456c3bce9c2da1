//! Single instances of every opcode are legal, well-defined and varied.

use std::collections::HashSet;

use arbitrary::Unstructured;
use copyproof_generate::instance;
use copyproof_mir::analysis::recompute_live_ins;
use copyproof_mir::opcode::{Role, decode_logical_immediate};
use copyproof_mir::{Abi, AbiOptions, Form, Function, Instruction, Opcode, Operation, verify};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn instances(opcode: Opcode, count: usize) -> Vec<Instruction> {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    let one = |index: usize| {
        let bytes: [u8; 16] = rng.random();
        instance(opcode, &mut Unstructured::new(&bytes[..index.min(16)]))
    };
    (0..count).filter_map(one).collect()
}

#[test]
fn every_machine_instruction_has_instances_that_verify() {
    let mut covered = 0;
    for opcode in Opcode::all() {
        let mut function = Function::new("f");
        let entry = function.add_block();
        function.blocks[entry].instructions = instances(opcode, 100);
        covered += usize::from(function.instruction_count() == 100);
        let abi = Abi::of(&function, &AbiOptions::default());
        recompute_live_ins(&mut function, &abi);
        assert_eq!(verify(&function, &abi, Form::Allocated), []);
    }
    assert!(covered > Opcode::all().count() - 40, "only {covered} opcodes have instances");
}

#[test]
fn pseudos_and_control_flow_have_none() {
    for name in ["COPY", "MOVi64imm", "B", "CBZW", "BL", "RET", "ADJCALLSTACKUP"] {
        assert!(instances(Opcode::named(name), 20).is_empty(), "{name}");
    }
}

#[test]
fn a_base_that_is_written_back_is_no_other_operand() {
    let writes_back = |opcode: &Opcode| matches!(opcode.facts().operation, Operation::Memory(op) if op.writes_back());
    for instruction in Opcode::all().filter(writes_back).flat_map(|opcode| instances(opcode, 100)) {
        for (index, operand) in instruction.indexed_regs() {
            let is_base = instruction.spec(index).unwrap().role == Role::Base;
            assert_eq!(operand.units() == instruction.reg(0).units(), is_base, "{instruction:?}");
        }
    }
}

#[test]
fn immediates_reach_their_edges() {
    let values = |name, index: usize| -> HashSet<i64> {
        let all = instances(Opcode::named(name), 2000);
        all.iter().filter_map(|instruction| instruction.operands[index].imm()).collect()
    };
    assert_eq!(values("CSELWr", 3).len(), 16);
    assert!(values("LDURXi", 2).is_superset(&[-256, -1, 0, 1, 255].into()));
    let masks: HashSet<_> =
        values("ANDXri", 2).iter().filter_map(|mask| decode_logical_immediate(*mask, 64)).collect();
    assert!(masks.is_superset(&[1, 1 << 63, u64::MAX >> 1, 0x5555_5555_5555_5555].into()));
}
