//! What ten times the function costs each built-in pass: `cargo bench --bench scaling`.

use std::time::{Duration, Instant};

use copyproof_harness::mir::{
    Abi, AbiOptions, Form, Function, Instruction, Opcode, Operand, Operation, Reg, RegMask,
    RegOperand, verify,
};
use copyproof_harness::{TargetChoice, generate};
use copyproof_passes::BuiltinPass;

/// Generated functions in the smaller function: some 2,000 instructions.
const PIECES: usize = 50;
const REPEATS: usize = 9;

fn main() {
    println!("| Pass | Many blocks | One block |\n|---|---|---|");
    for pass in BuiltinPass::ALL {
        let [many, one] = [false, true].map(|is_one_block| {
            let all = generate(&TargetChoice::default(), &pass.name.parse().unwrap(), 1).unwrap();
            let fitting = all.filter(|piece| (piece.blocks.len() == 1) == is_one_block);
            let pieces: Vec<_> = fitting.take(PIECES).collect();
            let sizes = [1, 10].map(|times| joined(pieces.iter().cycle().take(times * PIECES)));
            // In turns, so that a change of load falls on both.
            let times = (0..REPEATS).map(|_| sizes.each_ref().map(|function| time(pass, function)));
            let [small, large] = times.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).unwrap();
            large.div_duration_f64(small)
        });
        println!("| `{}` | {many:.1} | {one:.1} |", pass.name);
    }
}

fn time(pass: &BuiltinPass, function: &Function) -> Duration {
    let (abi, mut function) = (Abi::of(function, &AbiOptions::default()), function.clone());
    let start = Instant::now();
    pass.run(&mut function, &abi, &Default::default());
    start.elapsed()
}

/// One function that runs `pieces` in a row. Calls supply their arguments and take their results.
fn joined<'f>(pieces: impl Iterator<Item = &'f Function>) -> Function {
    let mut whole = Function::new("f");
    let mut open = whole.add_block();
    for piece in pieces {
        let arguments = piece.blocks[Function::ENTRY].live_ins.iter();
        whole.blocks[open].instructions.push(call(arguments.map(|reg| RegOperand::write(*reg))));
        let (first_virtual, first_block) = (whole.virtuals.len(), whole.blocks.len());
        for info in &piece.virtuals {
            whole.add_virtual(info.class.unwrap());
        }
        let next = whole.blocks.len_idx() + piece.blocks.len();
        for block in &piece.blocks {
            if piece.blocks.len() > 1 {
                open = whole.add_block();
                whole.blocks[open].live_ins.clone_from(&block.live_ins);
            }
            for mut instruction in block.instructions.iter().cloned() {
                for operand in &mut instruction.operands {
                    match operand {
                        Operand::Block(id) => *id += first_block,
                        Operand::Reg(RegOperand { reg: Reg::Virt(reg), .. }) => {
                            *reg += first_virtual
                        }
                        _ => {}
                    }
                }
                let code = &mut whole.blocks[open].instructions;
                if !matches!(instruction.operation(), Operation::Return | Operation::TailCall) {
                    code.push(instruction);
                    continue;
                }
                code.push(call(instruction.regs().copied()));
                let jump = Instruction::new(Opcode::named("B"), vec![Operand::Block(next)]);
                code.extend((piece.blocks.len() > 1).then_some(jump));
            }
        }
        if piece.blocks.len() > 1 {
            open = whole.add_block();
        }
    }
    whole.blocks[open].instructions.push(Instruction::new(Opcode::named("RET_ReallyLR"), vec![]));
    let flaws = verify(&whole, &Abi::of(&whole, &AbiOptions::default()), Form::Any);
    assert!(flaws.iter().all(|flaw| flaw.rule.is_stale_flag()), "{:?}", flaws[0]);
    whole
}

fn call(operands: impl Iterator<Item = RegOperand>) -> Instruction {
    let fixed = [Operand::Symbol("&next".into()), Operand::Mask(RegMask::standard().into())];
    let implicit = operands.map(|operand| operand.implicitly().into());
    Instruction::new(Opcode::named("BL"), fixed.into_iter().chain(implicit).collect())
}
