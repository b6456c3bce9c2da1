//! Inline assembly, and other instructions that constrain the choice of registers.

use copyproof_mir::{
    Bank, BlockId, Instruction, Opcode, Operand, PhysReg, RegClass, RegMask, RegOperand, Shape,
    Unit,
};

use super::machine::zero;
use super::{Builder, letter};
use crate::pool::Storage;

/// The bit of the properties that says `volatile`.
const SIDE_EFFECTS: i64 = 1;

/// One result of a statement.
struct Output {
    place: Storage,
    is_early: bool,
    /// The input that it is tied to.
    tied: Option<RegOperand>,
}

/// The name of the class that the constraint `r` or `w` gives a value of `shape`.
fn constraint(shape: Shape) -> String {
    match shape.bank {
        Bank::General => format!("GPR{}common", shape.bits),
        _ => format!("FPR{}", shape.bits),
    }
}

fn class(shape: Shape) -> RegClass {
    RegClass::from_name(&constraint(shape).to_ascii_lowercase()).expect("a named class")
}

/// The dialect turns these words into numbers for the versions that have those.
fn words(text: impl AsRef<str>) -> Operand {
    Operand::Text(text.as_ref().into())
}

fn clobber(reg: PhysReg) -> [Operand; 2] {
    let def = RegOperand { early_clobber: true, ..RegOperand::write(reg) };
    [words("clobber"), def.implicitly().into()]
}

fn statement(name: &str, properties: i64, groups: Vec<Operand>) -> Instruction {
    let leading = vec![Operand::Symbol("&\"\"".into()), Operand::Imm(properties)];
    Instruction::new(Opcode::named(name), [leading, groups].concat())
}

impl Builder<'_> {
    /// With a `target`, it is an `asm goto`.
    pub(super) fn assembly(&mut self, target: Option<BlockId>) {
        let (count, early) = (self.dice.pick(&[0, 1, 1, 1, 2]), self.dice.pick(&[0, 50]));
        self.assembly_with(count, early, target);
    }

    /// Has `count` results, each an early clobber `early` times in a hundred.
    fn assembly_with(&mut self, count: usize, early: u8, target: Option<BlockId>) {
        let mut inputs: Vec<Storage> = Vec::new();
        for _ in 0..self.dice.pick(&[0, 1, 1, 2, 3]).max(usize::from(early == 100)) {
            let shape = self.operand_shape();
            let source = self.loose_source(shape, &[], self.mix.undefined * 2);
            let operand = self.fitted(source.operand, class(shape), true);
            inputs.push(Storage::of(&self.function, operand));
        }
        let mut outputs: Vec<Output> = Vec::new();
        for _ in 0..count {
            let taken: Vec<_> = outputs.iter().map(|output| output.place).collect();
            let is_early = self.dice.chance(early);
            outputs.extend(self.output(is_early, &inputs, &taken));
        }

        let mut groups = Vec::new();
        for Output { place, is_early, .. } in &outputs {
            let kind = if *is_early { "regdef-ec" } else { "regdef" };
            let def = RegOperand { early_clobber: *is_early, ..self.def(*place) };
            groups.extend([words(format!("{kind}:{}", constraint(place.shape()))), def.into()]);
        }
        for input in &inputs {
            let kind = words(format!("reguse:{}", constraint(input.shape())));
            groups.extend([kind, input.operand.into()]);
        }
        for (group, output) in outputs.iter().enumerate() {
            let tie = |input: RegOperand| [words(format!("reguse tiedto:${group}")), input.into()];
            groups.extend(output.tied.into_iter().flat_map(tie));
        }
        groups.extend(target.into_iter().flat_map(|id| [words("imm"), Operand::Block(id)]));
        let named: Vec<_> = outputs.iter().map(|output| output.place).chain(inputs).collect();
        groups.extend(self.spoiled_register(&named).into_iter().flat_map(clobber));
        let is_volatile = target.is_some() || outputs.is_empty() || self.dice.chance(75);
        let name = if target.is_some() { "INLINEASM_BR" } else { "INLINEASM" };
        self.emit(statement(name, if is_volatile { SIDE_EFFECTS } else { 0 }, groups));

        for Output { place, .. } in
            outputs.into_iter().filter(|own| own.place.operand.virt().is_some())
        {
            match target {
                // What follows in this block is on one of the two paths only.
                Some(target) => {
                    self.arriving.push((target, place));
                    if self.state.is_defined(&place.lanes) && self.dice.chance(50) {
                        self.store(place);
                    }
                }
                None => {
                    let destination = self.destination(place.shape(), &[]);
                    self.emit_copy(destination, place.operand);
                }
            }
        }
    }

    fn operand_shape(&mut self) -> Shape {
        let shape = self.plain_shape();
        Shape { bits: shape.bits.max(32), ..shape }
    }

    /// A result apart from those that are `taken`. A virtual one is a register of its own.
    fn output(&mut self, is_early: bool, inputs: &[Storage], taken: &[Storage]) -> Option<Output> {
        let (shape, is_tied) = (self.operand_shape(), self.dice.chance(35));
        if !self.config.has_virtuals() {
            let avoid = [taken, if is_early { inputs } else { &[] }].concat();
            let place = self.vacancy(shape, &avoid)?;
            let tied = (is_tied && self.state.is_defined(&place.lanes)).then_some(place.operand);
            return Some(Output { place, is_early, tied });
        }
        let place = self.temporary(class(shape));
        let tied = is_tied.then(|| {
            // The same value may be a plain input too.
            let again =
                inputs.iter().find(|own| own.shape() == shape).filter(|_| self.dice.chance(40));
            let source = again.copied().unwrap_or_else(|| self.source(shape, &[]));
            if self.config.is_ssa() {
                return self.fitted(source.operand, class(shape), true);
            }
            self.emit_copy(place, source.operand);
            place.operand
        });
        Some(Output { place, is_early, tied })
    }

    /// Sometimes, a register for the list of clobbers.
    fn spoiled_register(&mut self, named: &[Storage]) -> Option<PhysReg> {
        let shape = self.dice.pick(&[Shape::X, Shape::W, Shape::Q, Shape::D]);
        match self.dice.below(6) {
            0 => Some(PhysReg::NZCV),
            1 if self.config.has_virtuals() => self.claim(shape, &mut Default::default()),
            1 => self.vacancy(shape, named)?.operand.phys(),
            _ => None,
        }
    }

    /// An exclusive store, or assembly, whose result is written before its inputs are read.
    pub(super) fn early_clobber(&mut self) {
        if self.config.llvm_version.is_some() && self.dice.chance(60) {
            return self.assembly_with(1, 100, None);
        }
        let (shape, base) = (self.general_shape(), self.source(Shape::X, &[]));
        let data = match self.dice.chance(self.mix.special) {
            true => zero(shape),
            false => self.loose_source(shape, &[], self.mix.undefined * 2),
        };
        let status = self.destination(Shape::W, &[base, data]);
        self.produce(
            &format!("STXR{}", letter(shape)),
            status,
            &[data.operand.into(), base.operand.into()],
        );
    }

    /// Leaves values few registers or none to live in, so that an allocator must split and spill.
    pub(super) fn clobber(&mut self) {
        let keeps_frame = RegMask::from_name("csr_aarch64_noneregs").expect("a known mask");
        if self.config.dialect().has_mask(&keeps_frame) && self.dice.chance(60) {
            return self.call_with(&keeps_frame.into(), false);
        }
        let bank = self.shape().bank;
        let (first, kept) = (self.dice.between(0, 31), self.dice.pick(&[0, 0, 1, 2, 3, 4]));
        let is_lost = |unit: &Unit| {
            unit.bank() == bank
                && !self.reserved.contains(*unit)
                && (unit.number() + 32 - first) % 32 >= kept
        };
        let lost = Unit::all().filter(is_lost).flat_map(|unit| clobber(unit.whole()));
        self.emit(statement("INLINEASM", SIDE_EFFECTS, lost.collect()));
    }
}
