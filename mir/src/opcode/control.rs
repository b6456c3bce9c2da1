//! Branches, calls and returns.

use super::operand::{RD, RN, label, range, src, unsigned};
use super::{BranchOp, OperandSpec, Operation, RegSpec, Table};
use crate::{PhysReg, RegClass, Shape};

pub(super) fn add(table: &mut Table) {
    add_branches(table);
    let any = range(i64::MIN, i64::MAX).unencoded();
    let direct = table.pseudo("BL", Operation::Call, [OperandSpec::Symbol]);
    direct.writing(PhysReg::LR).reading(PhysReg::SP);
    let indirect = table.pseudo("BLR", Operation::Call, [src(Shape::X, RN)]);
    indirect.writing(PhysReg::LR).reading(PhysReg::SP);
    table.pseudo("RET", Operation::Return, [src(Shape::X, RN)]);
    table.pseudo("RET_ReallyLR", Operation::Return, []);

    let class = RegClass::from_name("tcgpr64").expect("a named class");
    let register = OperandSpec::Reg(RegSpec { class, ..RegSpec::read(Shape::X, RN) });
    for (name, callee) in [("TCRETURNdi", OperandSpec::Symbol), ("TCRETURNri", register)] {
        table.pseudo(name, Operation::TailCall, [callee, any]).reading(PhysReg::SP);
    }
    for name in ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"] {
        let facts = table.pseudo(name, Operation::CallFrame, [any, any]);
        facts.writing(PhysReg::SP).reading(PhysReg::SP);
    }
}

fn add_branches(table: &mut Table) {
    table.add("B", Operation::Jump, 0x1400_0000, [label(0, 26)]);
    let on_flags = Operation::Branch(BranchOp::Flags);
    table.add("Bcc", on_flags, 0x5400_0000, [unsigned(0, 4), label(5, 19)]).reading(PhysReg::NZCV);
    for (sense, inverted) in [("Z", false), ("NZ", true)] {
        let polarity = u32::from(inverted) << 24;
        for (r, shape, sf) in super::integer::WIDTHS {
            let zero = Operation::Branch(BranchOp::Zero { inverted });
            let operands = [src(shape, RD), label(5, 19)];
            table.add(format!("CB{sense}{r}"), zero, 0x3400_0000 | sf | polarity, operands);

            let bit_zero = Operation::Branch(BranchOp::BitZero { inverted });
            let bit = range(0, i64::from(shape.bits) - 1).split((19, 5), (31, 1));
            let operands = [src(shape, RD), bit, label(5, 14)];
            table.add(format!("TB{sense}{r}"), bit_zero, 0x3600_0000 | polarity, operands);
        }
    }
}
