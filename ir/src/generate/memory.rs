//! Pointers whose offsets are known to stay within their buffers, and accesses through them.
//!
//! A function has two buffers. The first always holds defined values. The second is only ever written, so
//! its first half may take poison, and its second half takes the values that nothing else reads.

use super::Builder;
use crate::instruction::{Access, Binary, Cast, Flag, Instruction, Op, Operand, Ordering, Update};
use crate::types::{I1, I8, I64, Type};

pub(super) const BUFFER_BYTES: u64 = 2 * REACH;

/// How far into its buffer a pointer may reach.
const REACH: u64 = 192;

#[derive(Clone)]
pub(super) struct Pointer {
    pub(super) address: Operand,
    /// The most bytes that it may be from the start of its buffer.
    pub(super) farthest: u64,
    pub(super) is_write_only: bool,
}

impl Pointer {
    /// Whether so many bytes from it on are within reach.
    pub(super) fn reaches(&self, bytes: u64) -> bool {
        self.farthest + bytes <= REACH
    }
}

impl Builder<'_> {
    pub(super) fn add_buffer(&mut self, address: Operand) {
        let is_write_only = !self.pointers.is_empty();
        self.pointers.push(Pointer { address, farthest: 0, is_write_only });
    }

    /// One through which `bytes` can be accessed, more often the latest.
    pub(super) fn pointer(&mut self, is_write_only: bool, bytes: u64) -> Pointer {
        let fits = |own: &&Pointer| own.is_write_only == is_write_only && own.reaches(bytes);
        let all: Vec<_> = self.pointers.iter().filter(fits).cloned().collect();
        if self.chance(self.mix.locality) { all[all.len() - 1].clone() } else { self.pick(&all) }
    }

    pub(super) fn unread_pointers(&self, first: usize) -> Vec<Pointer> {
        let is_unread =
            |own: &&Pointer| self.out.function.operands().all(|read| *read != own.address);
        self.pointers.iter().skip(first.max(2)).filter(is_unread).cloned().collect()
    }

    /// Stores `value` where a whole program can see it. A pointer leaves a mark where it points.
    pub(super) fn observe(&mut self, value: &Operand) {
        if value.ty == Type::Pointer {
            let mark = Operand::number(&I8, 1 + self.below(255) as i128);
            return self.out.store(&mark, value, 1);
        }
        let value = match value.ty {
            Type::Int(bits) => {
                self.out.cast(Cast::Zext, value, &Type::Int(bits.next_power_of_two().max(8)))
            }
            _ => value.clone(),
        };
        let size = value.ty.size();
        let offset = self.stored.next_multiple_of(size) % REACH;
        self.stored = offset + size;
        let address = self
            .out
            .advance(&self.pointers[1].address, &Operand::number(&I64, (REACH + offset).into()));
        self.out.store(&value, &address, size);
    }

    /// Something that keeps its block from being folded away.
    pub(super) fn effect(&mut self) {
        if self.mix.uses(super::Step::Call) && self.chance(50) {
            self.bare_call();
        } else {
            let value = self.constant(&I64);
            self.observe(&value);
        }
    }

    /// An address with a constant or a scaled offset, at which a `ty` can be accessed.
    fn address_for(&mut self, ty: &Type) -> Operand {
        let size = ty.size();
        let pointer = self.pointer(false, 4 * size);
        let index = match self.below(4) {
            0 => return pointer.address,
            1 if self.values.iter().any(|own| matches!(own.ty, Type::Int(_))) => {
                let narrow = Type::Int(self.pick(&[32, 64]));
                let value = self.variable(&narrow);
                self.out.with_number(Binary::And, &value, 3)
            }
            _ => Operand::number(&I64, self.below(4) as i128),
        };
        let address =
            self.out.emit(Op::Address(ty.clone()), &Type::Pointer, &[&pointer.address, &index]);
        self.out.latest().flags.push(Flag::Inbounds);
        address
    }

    fn storable_type(&mut self) -> Type {
        match self.some_type() {
            Type::Int(bits) => Type::Int(bits.next_multiple_of(8)),
            other => other,
        }
    }

    pub(super) fn loaded(&mut self, ty: &Type) -> Operand {
        let whole =
            if let Type::Int(bits) = ty { Type::Int(bits.next_multiple_of(8)) } else { ty.clone() };
        let address = self.address_for(&whole);
        let value = self.out.load(&whole, &address, 1);
        self.perhaps_volatile();
        self.out.cast(Cast::Trunc, &value, ty)
    }

    fn perhaps_volatile(&mut self) {
        if self.chance(10) {
            self.out.latest().flags.push(Flag::Volatile);
        }
    }

    pub(super) fn load(&mut self) {
        let ty = self.some_type();
        let value = self.loaded(&ty);
        self.keep(value);
    }

    pub(super) fn store(&mut self) {
        let ty = self.storable_type();
        let (value, address) = (self.operand(&ty), self.address_for(&ty));
        self.out.store(&value, &address, 1);
        self.perhaps_volatile();
    }

    pub(super) fn advance(&mut self) {
        let (ty, pointer) = (self.storable_type(), self.pointer(false, 16));
        let stepped = self.stepped(&pointer, ty.size());
        let accessed = if stepped.reaches(16) && self.chance(50) { &stepped } else { &pointer };
        if self.chance(50) {
            let value = self.out.load(&ty, &accessed.address, 1);
            self.keep(value);
        } else {
            let value = self.plain(&ty);
            self.out.store(&value, &accessed.address, 1);
        }
        self.pointers.push(stepped);
    }

    /// A number of bytes by which `pointer` can step, and the most that that is. Often it is `usual`.
    pub(super) fn stride(&mut self, pointer: &Pointer, usual: u64) -> (Operand, u64) {
        let most = usual.max(16).min(REACH - 1 - pointer.farthest);
        let any = move |this: &mut Self, _: &Type| match this.below(5) {
            0 | 1 => Operand::zero(&I64),
            2 => Operand::number(&I64, usual.min(most).into()),
            3 => Operand::number(&I64, this.below(most as usize + 1) as i128),
            _ => {
                let value = this.variable(&I64);
                this.out.with_number(Binary::And, &value, most.into())
            }
        };
        let stride = any(self, &I64);
        // It takes a register to make a stride more than an immediate.
        let hiding = self.mix.hiding;
        self.mix.hiding = 2 * hiding;
        let stride = self.perhaps_hidden_among(stride, &any);
        self.mix.hiding = hiding;
        (stride, most)
    }

    pub(super) fn stepped_by(
        &mut self,
        pointer: &Pointer,
        (stride, most): (Operand, u64),
    ) -> Pointer {
        Pointer {
            address: self.out.advance(&pointer.address, &stride),
            farthest: pointer.farthest + most,
            ..*pointer
        }
    }

    fn stepped(&mut self, pointer: &Pointer, usual: u64) -> Pointer {
        let stride = self.stride(pointer, usual);
        self.stepped_by(pointer, stride)
    }

    pub(super) fn atomic(&mut self) {
        use Ordering::*;
        let ty = Type::Int(if self.chance(35) {
            128
        } else {
            self.integer_type().bits().next_power_of_two().max(8)
        });
        let (value, other) = (self.operand(&ty), self.operand(&ty));
        let offset = Operand::number(&I64, 16 * self.below(3) as i128);
        let address = self.out.advance(&self.pointers[0].address, &offset);
        let mut access =
            |among: &[Ordering]| Access { alignment: ty.size(), ordering: Some(self.pick(among)) };
        let [reading, writing, both] = [
            &[Monotonic, Acquire, SeqCst][..],
            &[Monotonic, Release, SeqCst],
            &[Monotonic, Acquire, AcqRel, SeqCst],
        ]
        .map(&mut access);
        let result = match self.below(7) {
            0 => self.out.emit(Op::Load(reading), &ty, &[&address]),
            1 => return drop(self.out.emit(Op::Store(writing), &Type::Void, &[&value, &address])),
            2..=4 => {
                use Update::*;
                let op = self.pick(&[Xchg, Add, Sub, And, Nand, Or, Xor, Max, Umin]);
                self.out.emit(Op::Update(op, both), &ty, &[&address, &value])
            }
            _ => {
                let outcome = Type::of_fields([ty, I1]);
                let outcome =
                    self.out.emit(Op::CompareExchange(both), &outcome, &[&address, &value, &other]);
                let part = self.pick(&[0, 0, 1]);
                self.out.member(&outcome, part)
            }
        };
        if self.chance(80) {
            self.keep(result);
        }
    }

    /// A stack object that is written, lives for a few steps, and is read.
    pub(super) fn frame(&mut self) {
        let (ty, count) = (self.storable_type(), self.pick(&[1, 2, 4, 600]));
        let (id, array) = (self.out.function.fresh_id(), Type::Array(count, ty.clone().into()));
        let size = Operand::number(&I64, array.size().into());
        let (op, none) = (Op::Alloca(array, self.pick(&[16, 16, 16, 32])), Vec::new);
        let alloca = Instruction {
            id,
            ty: Type::Pointer,
            op,
            operands: none(),
            blocks: Vec::new(),
            flags: Vec::new(),
        };
        let object = alloca.result();
        self.out.function.blocks[0].instructions.insert(0, alloca);
        let is_marked = self.chance(60);
        let mark = |this: &mut Self, edge: &str| {
            is_marked.then(|| {
                this.out.call(&format!("llvm.lifetime.{edge}.p0"), &Type::Void, &[&size, &object])
            });
        };
        let element = |this: &mut Self, index: &Operand| {
            this.out.emit(Op::Address(ty.clone()), &Type::Pointer, &[&object, index])
        };
        mark(self, "start");
        let written = count.min(2);
        for index in count - written..count {
            let (value, address) =
                (self.operand(&ty), element(self, &Operand::number(&I64, index as i128)));
            self.out.store(&value, &address, 1);
            self.perhaps_volatile();
        }
        let between = self.below(3);
        self.steps(between);
        let any = self.variable(&I64);
        let index = self.out.with_number(Binary::And, &any, written as i128 - 1);
        let index = self.out.with_number(Binary::Add, &index, (count - written) as i128);
        let address = element(self, &index);
        let value = self.out.load(&ty, &address, 1);
        self.keep(value);
        mark(self, "end");
    }
}
