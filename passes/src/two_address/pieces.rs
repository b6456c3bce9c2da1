//! Turns REG_SEQUENCE and INSERT_SUBREG into one copy for each piece of the result.

use copyproof_mir::{Instruction, Opcode, Operation, Reg, RegClass, RegOperand, SubReg};

use super::{Lowering, Mechanism};
use crate::Fault;

#[derive(Clone, Copy)]
struct Piece {
    /// `None` for the base of an INSERT_SUBREG, which fills the whole result.
    part: Option<SubReg>,
    source: RegOperand,
}

impl Lowering<'_> {
    pub(super) fn lower_pieces(&mut self, mut instruction: Instruction) {
        let has_base = instruction.operation() == Operation::InsertSubreg;
        self.counts.fire(match has_base {
            true => Mechanism::LowerInsertSubreg,
            false => Mechanism::LowerRegSequence,
        });
        let (result, explicit) = (*instruction.reg(0), instruction.explicit().len());
        let pieces = pieces_of(&instruction, has_base);
        let is_plain = result.virt().is_some()
            && result.sub.is_none()
            && explicit == instruction.operands.len();
        // Only the first copy can still read the old value of the result.
        let copied = pieces.iter().skip_while(|piece| piece.is_in_place(result.reg));
        if is_plain && copied.skip(1).all(|piece| piece.source.reg != result.reg) {
            return self.assemble(result.reg, &pieces);
        }
        self.counts.fire(Mechanism::Detour);
        let class = RegClass::of(self.function.shape(&result));
        let detour = self.fresh.in_class(self.function, class);
        self.assemble(detour.into(), &pieces);
        instruction.opcode = Opcode::COPY;
        instruction.operands.splice(1..explicit, [RegOperand::read(detour).into()]);
        self.output.push(instruction);
    }

    fn assemble(&mut self, result: Reg, pieces: &[Piece]) {
        let whole = RegOperand::write(result);
        if pieces.is_empty() {
            self.output.push(Instruction::new(Opcode::IMPLICIT_DEF, vec![whole.into()]));
        }
        for (index, piece) in pieces.iter().enumerate().filter(|(_, p)| !p.is_in_place(result)) {
            // The first def has nothing to keep, and each later one must keep the other parts.
            let undef = piece.part.is_some()
                && match index {
                    0 => self.options.guards(Fault::TwoAddressSkipUndefFlag),
                    _ => !self.options.guards(Fault::TwoAddressDiscardPieces),
                };
            let def = RegOperand { sub: piece.part, undef, ..whole };
            self.output.push(Instruction::copy(def, piece.source));
        }
    }
}

impl Piece {
    /// Whether it is a base that `result` already holds.
    fn is_in_place(&self, result: Reg) -> bool {
        self.part.is_none() && self.source.reg == result
    }
}

/// The pieces that have a value. Where two overlap, the later one counts.
fn pieces_of(instruction: &Instruction, has_base: bool) -> Vec<Piece> {
    let base = has_base.then(|| Piece { part: None, source: *instruction.reg(1) });
    let pairs = instruction.explicit()[1 + usize::from(has_base)..].chunks_exact(2);
    let parts =
        pairs.filter_map(|pair| Some(Piece { part: pair[1].sub_reg(), source: *pair[0].reg()? }));
    base.into_iter().chain(parts).filter(|piece| piece.source.reads()).collect()
}
