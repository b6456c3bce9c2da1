//! Stack objects of many sizes, which are in use only between their lifetime markers.

use copyproof_mir::{Attribute, Instruction, Opcode, Operand, Shape};

use super::Builder;

const OBJECTS: usize = 5;

impl Builder<'_> {
    /// Starts an object's life, uses one that is live, or ends its life.
    pub(super) fn live_object(&mut self) {
        self.declare_variables_on_stack();
        let number = self.dice.below(OBJECTS);
        let (object, shape) = (format!("%stack.{number}"), self.plain_shape());
        let is_live = self.live_objects & 1 << number != 0;
        if !is_live {
            self.mark("LIFETIME_START", number);
        }
        for turn in 0..self.dice.between(1, 3) {
            let index = self.dice.below(16 / usize::from(shape.bits / 8)) as u8;
            match self.dice.below(5) {
                0 => {
                    let (address, inputs) =
                        (self.destination(Shape::X, &[]), [Operand::Imm(0), Operand::Imm(0)]);
                    self.produce(
                        "ADDXri",
                        address,
                        &[&[Operand::Text(object.as_str().into())], &inputs[..]].concat(),
                    );
                }
                1 | 2 if is_live || turn > 0 => {
                    let destination = self.destination(shape, &[]);
                    self.access_object("LD", destination, &object, index);
                }
                _ => {
                    let source = self.source(shape, &[]);
                    self.access_object("ST", source, &object, index);
                }
            }
        }
        if self.dice.chance(60) {
            self.mark("LIFETIME_END", number);
        }
    }

    fn mark(&mut self, marker: &str, number: usize) {
        self.live_objects ^= 1 << number;
        self.emit(Instruction::new(
            Opcode::named(marker),
            vec![Operand::Text(format!("%stack.{number}").into())],
        ));
    }

    /// Their names imply an `alloca` for each, without which LLVM shares none.
    fn declare_variables_on_stack(&mut self) {
        if self.function.attribute("stack").is_none() {
            let mut entry = |id| {
                let (size, alignment) = self.object_extent();
                format!("\n  - {{ id: {id}, name: v{id}, size: {size}, alignment: {alignment} }}")
            };
            let value = (0..OBJECTS).map(&mut entry).collect();
            self.function.attributes.push(Attribute { key: "stack".into(), value });
        }
    }

    /// A size and an alignment. Most offsets of an access end at 256, 4096 or a multiple of that.
    pub(super) fn object_extent(&mut self) -> (u32, u32) {
        let size = self.dice.pick(&[32, 32, 32, 40, 48, 224, 256, 500, 4064, 4096, 33_000, 70_000]);
        (size, self.dice.pick(&[16, 16, 16, 16, 16, 16, 32, 64]))
    }
}
