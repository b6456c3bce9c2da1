//! Adds instructions to the end of a block.

use crate::instruction::{Access, Binary, Call, Cast, Id, Instruction, Op, Operand, Predicate};
use crate::program::{Block, Function};
use crate::types::{I1, I32, I64, Type};

/// A function, and the block of it that is being written.
pub(crate) struct Writer {
    pub(crate) function: Function,
    /// Its place in the layout.
    pub(crate) current: usize,
}

impl Writer {
    /// Starts the entry block of `function`.
    pub(crate) fn new(mut function: Function) -> Self {
        let id = function.fresh_id();
        function.blocks.push(Block { id, instructions: Vec::new() });
        Self { function, current: 0 }
    }

    pub(crate) fn block(&self) -> Id {
        self.function.blocks[self.current].id
    }

    /// Goes on in a new block, which comes right after this one.
    pub(crate) fn begin(&mut self, id: Id) {
        self.current += 1;
        self.function.blocks.insert(self.current, Block { id, instructions: Vec::new() });
    }

    pub(crate) fn emit(&mut self, op: Op, ty: &Type, operands: &[&Operand]) -> Operand {
        let instruction = Instruction {
            id: self.function.fresh_id(),
            ty: ty.clone(),
            op,
            operands: operands.iter().copied().cloned().collect(),
            blocks: Vec::new(),
            flags: Vec::new(),
        };
        let result = instruction.result();
        self.function.blocks[self.current].instructions.push(instruction);
        result
    }

    /// The instruction that was added last.
    pub(crate) fn latest(&mut self) -> &mut Instruction {
        self.function.blocks[self.current].instructions.last_mut().expect("one has been added")
    }

    pub(crate) fn terminate(&mut self, op: Op, operands: &[&Operand], successors: &[Id]) {
        self.emit(op, &Type::Void, operands);
        self.latest().blocks = successors.into();
    }

    pub(crate) fn phi(&mut self, inputs: &[(Operand, Id)]) -> Operand {
        let values: Vec<_> = inputs.iter().map(|(value, _)| value).collect();
        let phi = self.emit(Op::Phi, &values[0].ty, &values);
        self.latest().blocks = inputs.iter().map(|(_, from)| *from).collect();
        phi
    }

    pub(crate) fn binary(&mut self, op: Binary, left: &Operand, right: &Operand) -> Operand {
        self.emit(Op::Binary(op), &left.ty, &[left, right])
    }

    pub(crate) fn with_number(&mut self, op: Binary, left: &Operand, number: i128) -> Operand {
        self.binary(op, left, &Operand::number(&left.ty, number))
    }

    pub(crate) fn compare(&mut self, how: Predicate, left: &Operand, right: &Operand) -> Operand {
        self.emit(Op::Compare(how), &left.ty.with_scalar(I1), &[left, right])
    }

    /// `value` itself if it has the type already.
    pub(crate) fn cast(&mut self, how: Cast, value: &Operand, to: &Type) -> Operand {
        if value.ty == *to { value.clone() } else { self.emit(Op::Cast(how), to, &[value]) }
    }

    /// Truncates `value`, or extends it with `extension`.
    pub(crate) fn resize(&mut self, value: &Operand, to: &Type, extension: Cast) -> Operand {
        self.cast(if value.ty.bits() > to.bits() { Cast::Trunc } else { extension }, value, to)
    }

    pub(crate) fn load(&mut self, ty: &Type, address: &Operand, alignment: u64) -> Operand {
        self.emit(Op::Load(Access { alignment, ordering: None }), ty, &[address])
    }

    pub(crate) fn store(&mut self, value: &Operand, address: &Operand, alignment: u64) {
        self.emit(Op::Store(Access { alignment, ordering: None }), &Type::Void, &[value, address]);
    }

    /// The address `bytes` after `base`.
    pub(crate) fn advance(&mut self, base: &Operand, bytes: &Operand) -> Operand {
        self.emit(Op::Address(Type::Int(8)), &Type::Pointer, &[base, bytes])
    }

    pub(crate) fn call(&mut self, name: &str, ty: &Type, arguments: &[&Operand]) -> Operand {
        self.emit(Op::Call(Call::to(name)), ty, arguments)
    }

    pub(crate) fn read_register(&mut self, name: &str) -> Operand {
        self.call("llvm.read_register.i64", &I64, &[&Operand::register(name)])
    }

    pub(crate) fn write_register(&mut self, name: &str, value: &Operand) {
        self.call("llvm.write_register.i64", &Type::Void, &[&Operand::register(name), value]);
    }

    /// Lane, element or field `index` of `whole`.
    pub(crate) fn member(&mut self, whole: &Operand, index: usize) -> Operand {
        let ty = whole.ty.member(index).expect("it has that member");
        match whole.ty {
            Type::Vector(..) => {
                self.emit(Op::ExtractElement, ty, &[whole, &Operand::number(&I32, index as i128)])
            }
            _ => self.emit(Op::ExtractValue(vec![index]), ty, &[whole]),
        }
    }

    /// `whole` with `member` in that place.
    pub(crate) fn with_member(
        &mut self,
        whole: &Operand,
        index: usize,
        member: &Operand,
    ) -> Operand {
        let place = Operand::number(&I32, index as i128);
        match whole.ty {
            Type::Vector(..) => self.emit(Op::InsertElement, &whole.ty, &[whole, member, &place]),
            _ => self.emit(Op::InsertValue(vec![index]), &whole.ty, &[whole, member]),
        }
    }
}
