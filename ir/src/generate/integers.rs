//! Arithmetic, compares and selects.

use super::Builder;
use crate::instruction::{Binary, Cast, Flag, Op, Operand, Predicate};
use crate::types::{I1, I64, Type};

const PREDICATES: [Predicate; 14] = {
    use Predicate::*;
    [Eq, Eq, Eq, Ne, Ne, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};

/// Zero, and the least of each kind of immediate that a compare has.
const EDGES: [i128; 7] = [0, 0, 0, 1, -1, 1 << 12, -1 << 12];

impl Builder<'_> {
    pub(super) fn arithmetic(&mut self) {
        let ty = self.integer_type();
        let result = self.computed(&ty);
        self.keep(result);
    }

    /// The result of one operation, on integers or on vectors of them.
    pub(super) fn computed(&mut self, ty: &Type) -> Operand {
        use Binary::*;
        let bits = ty.scalar().bits();
        let op = self
            .pick(&[Add, Add, Add, Sub, Sub, And, And, Or, Xor, Mul, Shl, Lshr, Ashr, Udiv, Srem]);
        if matches!(op, Add | Sub | Mul) && bits >= 32 && self.chance(20) {
            return self.without_overflow(op, ty);
        }
        let (left, right) = (self.operand(ty), self.operand(ty));
        let right = match op {
            Shl | Lshr | Ashr if self.chance(70) => {
                Operand::number(ty, self.below(bits as usize) as i128)
            }
            Shl | Lshr | Ashr => self.out.with_number(And, &right, (1 << bits.ilog2()) - 1),
            // Anything else needs a library, or is taken apart lane by lane.
            Udiv | Srem if !matches!(ty, Type::Int(8..=64)) => {
                return self.out.binary(Xor, &left, &right);
            }
            Udiv | Srem => {
                let positive = self.out.with_number(Lshr, &right, 1);
                self.out.with_number(Or, &positive, 1)
            }
            _ => right,
        };
        self.out.binary(op, &left, &right)
    }

    /// Its inputs are so narrow that it can promise not to overflow.
    fn without_overflow(&mut self, op: Binary, ty: &Type) -> Operand {
        let narrow = ty.with_scalar(Type::Int(if ty.scalar().bits() < 64 { 16 } else { 32 }));
        let extension =
            if op == Binary::Sub { Cast::Sext } else { self.pick(&[Cast::Sext, Cast::Zext]) };
        let [left, right] = [(); 2].map(|()| {
            let value = self.operand(ty);
            let low = self.out.cast(Cast::Trunc, &value, &narrow);
            self.out.cast(extension, &low, ty)
        });
        let result = self.out.binary(op, &left, &right);
        self.out.latest().flags.push(if extension == Cast::Sext { Flag::Nsw } else { Flag::Nuw });
        result
    }

    pub(super) fn convert(&mut self) {
        let (from, to) = (self.some_type(), self.some_type());
        let value = self.operand(&from);
        let result = self.converted(&value, &to);
        self.keep(result);
    }

    /// A value of one of the kinds whose test a machine pass folds into the instruction that makes it. If it
    /// is a single bit, also the numbers that it is worth comparing with.
    fn testable(&mut self) -> (Operand, &'static [i128]) {
        let ty = if self.chance(35) { I64 } else { self.integer_type() };
        match self.below(7) {
            0 | 1 => {
                let (value, bit) = (self.variable(&ty), self.below(ty.bits() as usize));
                (self.out.with_number(Binary::And, &value, 1 << bit), &[0])
            }
            2 | 3 => {
                let (condition, extension) =
                    (self.plain_condition(), self.pick(&[Cast::Zext, Cast::Zext, Cast::Sext]));
                (self.out.cast(extension, &condition, &ty), &EDGES)
            }
            4 | 5 => (self.computed(&ty), &[]),
            _ => (self.variable(&ty), &[]),
        }
    }

    /// One that adds no block.
    pub(super) fn plain_condition(&mut self) -> Operand {
        if let Some(earlier) = self.earlier(|own| *own == I1).filter(|_| self.chance(40)) {
            return earlier;
        }
        let (ty, how) = (self.integer_type(), self.pick(&PREDICATES));
        let left = self.variable(&ty);
        let right = Some(self.variable(&ty)).filter(|own| *own != left && self.chance(50));
        let right = right.unwrap_or_else(|| self.constant(&ty));
        self.out.compare(how, &left, &right)
    }

    pub(super) fn condition(&mut self) -> Operand {
        if self.chance(20) {
            return self.plain_condition();
        }
        let (mut tested, numbers) = self.testable();
        if self.chance(15) {
            self.keep(tested.clone());
        }
        // Instruction selection folds a test of what it can see, which leaves nothing to a machine pass.
        if self.chance(60) {
            tested = self.out_of_sight(&tested);
        }
        if self.chance(45) {
            let ty = self.other_integer_type(&tested.ty);
            tested = self.converted(&tested, &ty);
            tested = self.perhaps_hidden(tested);
        }
        let (right, how) = if !numbers.is_empty() && self.chance(70) {
            (
                Operand::number(&tested.ty, self.pick(numbers)),
                self.pick(&[Predicate::Eq, Predicate::Ne]),
            )
        } else {
            let right = match self.below(10) {
                0..=6 => Operand::number(&tested.ty, self.pick(&EDGES)),
                7 => self.constant(&tested.ty),
                _ => self.operand(&tested.ty),
            };
            (right, self.pick(&PREDICATES))
        };
        self.out.compare(how, &tested, &right)
    }

    pub(super) fn select(&mut self) {
        let ty = self.some_type();
        let (then, otherwise, mut condition) =
            (self.operand(&ty), self.operand(&ty), self.condition());
        if self.chance(20) {
            let (other, op) = (self.condition(), self.pick(&[Binary::And, Binary::Or]));
            condition = self.out.binary(op, &condition, &other);
        }
        let result = self.out.emit(Op::Select, &ty, &[&condition, &then, &otherwise]);
        self.keep(result);
    }

    pub(super) fn overflow(&mut self) {
        let ty = Type::Int(self.integer_type().bits().max(8));
        let (sign, op) = (self.pick(&["s", "u"]), self.pick(&["add", "sub", "mul"]));
        // A wider product needs a library.
        let op = if op == "mul" && !matches!(ty.bits(), 1..=32 | 64) { "add" } else { op };
        let (left, right) = (self.operand(&ty), self.operand(&ty));
        let name = format!("llvm.{sign}{op}.with.overflow.{ty}");
        let both = self.out.call(&name, &Type::of_fields([ty, I1]), &[&left, &right]);
        for index in self.pick(&[&[0, 1][..], &[0, 1], &[1]]) {
            let part = self.out.member(&both, *index);
            self.keep(part);
        }
    }

    pub(super) fn bit_intrinsic(&mut self) {
        let ty = Type::Int(self.integer_type().bits().next_power_of_two().max(16));
        let (name, inputs) = self.pick(&[
            ("ctlz", 1),
            ("cttz", 1),
            ("abs", 1),
            ("ctpop", 1),
            ("bswap", 1),
            ("bitreverse", 1),
            ("smax", 2),
            ("umin", 2),
            ("sadd.sat", 2),
            ("usub.sat", 2),
            ("fshl", 3),
            ("fshr", 3),
        ]);
        let mut inputs: Vec<_> = (0..inputs).map(|_| self.operand(&ty)).collect();
        inputs.extend(matches!(name, "ctlz" | "cttz" | "abs").then(|| Operand::zero(&I1)));
        let result =
            self.out.call(&format!("llvm.{name}.{ty}"), &ty, &inputs.iter().collect::<Vec<_>>());
        self.keep(result);
    }

    /// A sum that may well break its promise, where nothing reads it, and then the same without the promise.
    fn repeat_without_promise(&mut self) {
        let ty = Type::Int(self.pick(&[32, 64]));
        let (op, left, right) =
            (self.pick(&[Binary::Add, Binary::Sub]), self.variable(&ty), self.plain(&ty));
        // With no block between them, both sums are beside whatever reads the second.
        let early = self.chance(50).then(|| self.out_of_sight(&left));
        let (promised, promise) =
            (self.out.binary(op, &left, &right), self.pick(&[Flag::Nsw, Flag::Nuw]));
        self.out.latest().flags.push(promise);
        let scratch = self.pointer(true, ty.size());
        self.out.store(&promised, &scratch.address, 1);
        let left = early.unwrap_or_else(|| self.out_of_sight(&left));
        let mut plain = self.out.binary(op, &left, &right);
        if self.chance(60) {
            let (how, edge) = (self.pick(&PREDICATES), self.pick(&EDGES));
            plain = self.out.compare(how, &plain, &Operand::number(&ty, edge));
        }
        self.keep(plain);
    }

    pub(super) fn repeat(&mut self) {
        if self.chance(25) {
            return self.repeat_without_promise();
        }
        let is_usable = |own: &&crate::instruction::Instruction| {
            matches!(own.op, Op::Binary(_) | Op::Cast(_) | Op::Select)
                && self.values.contains(&own.result())
        };
        let usable: Vec<_> = self.out.function.instructions().filter(is_usable).cloned().collect();
        if usable.is_empty() {
            return self.arithmetic();
        }
        let mut earlier = self.pick(&usable);
        let place = self.below(earlier.operands.len());
        earlier.operands[place] = self.equal_to(&earlier.operands[place]);
        let result =
            self.out.emit(earlier.op, &earlier.ty, &earlier.operands.iter().collect::<Vec<_>>());
        self.keep(result);
    }
}
