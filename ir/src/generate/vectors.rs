//! NEON: lanes, structures and tables. A member or a lane that nothing reads may be poison.

use super::Builder;
use crate::instruction::{Binary, Cast, Op, Operand, Predicate, Value};
use crate::types::{I8, I32, I64, Type};

impl Builder<'_> {
    /// `None` picks poison.
    pub(super) fn shuffle(
        &mut self,
        [first, second]: [&Operand; 2],
        picks: &[Option<usize>],
    ) -> Operand {
        let lanes =
            picks.iter().map(|pick| pick.map_or(Value::Poison, |own| Value::Bits(own as u128)));
        let picks = Operand { ty: I32.times(picks.len()), value: Value::Members(lanes.collect()) };
        self.out.emit(
            Op::Shuffle,
            &picks.ty.with_scalar(first.ty.scalar().clone()),
            &[first, second, &picks],
        )
    }

    pub(super) fn vector(&mut self) {
        let ty = self.vector_type();
        let result = match self.below(5) {
            0 => {
                let ([left, right, other], how) = (
                    [(); 3].map(|()| self.operand(&ty)),
                    self.pick(&[Predicate::Eq, Predicate::Sgt, Predicate::Ult]),
                );
                let condition = self.out.compare(how, &left, &right);
                self.out.emit(Op::Select, &ty, &[&condition, &left, &other])
            }
            1 if ty.count() > Some(1) => {
                let value = self.operand(&ty);
                self.out.call(
                    &format!("llvm.vector.reduce.add.{}", ty.mangled()),
                    ty.scalar(),
                    &[&value],
                )
            }
            _ => self.computed(&ty),
        };
        self.keep(result);
    }

    /// Builds a vector lane by lane. Some lanes are written twice, and some are whole narrow vectors.
    fn assemble(&mut self) {
        let ty = if self.chance(40) { I64.times(2) } else { self.vector_type() };
        let (count, lane) = (ty.count().unwrap_or(1), ty.scalar().clone());
        let (mut vector, mut written) = (Operand::poison(&ty), vec![false; count]);
        let mut index = self.pick(&[0, 0, count - 1]);
        for _ in 0..self.pick(&[2, 2, 3]) {
            let source = if lane == I64 && self.chance(70) {
                self.pick(&[I8.times(8), I32.times(2)])
            } else {
                lane.clone()
            };
            let value = match self.below(3) {
                0 => self.out_of_sight(&Operand::zero(&source)),
                1 => self.computed(&source),
                _ => self.operand(&source),
            };
            let value = self.converted(&value, &lane);
            (vector, written[index]) = (self.out.with_member(&vector, index, &value), true);
            if self.chance(60) {
                vector = self.unobserved_twin(&vector);
            }
            index = (index + self.below(2)) % count;
        }
        if written.contains(&false) {
            let defined: Vec<_> = (0..count).filter(|lane| written[*lane]).collect();
            let index = self.pick(&defined);
            vector = self.out.member(&vector, index);
        }
        self.keep(vector);
    }

    pub(super) fn lane(&mut self) {
        if self.chance(25) {
            return self.assemble();
        }
        let ty = self.vector_type();
        let (count, lane_bits) = (ty.count().unwrap_or(1), ty.scalar().bits());
        let (value, other, index) = (self.operand(&ty), self.operand(&ty), self.below(count));
        let is_half = ty.bits() == 64;
        let result = match self.below(8) {
            0 => self.out.member(&value, index),
            1 => {
                let lane = self.operand(ty.scalar());
                self.out.with_member(&value, index, &lane)
            }
            2 => {
                let from = self.below(count);
                let lane = self.out.member(&other, from);
                let lane = self.perhaps_hidden(lane);
                self.out.with_member(&value, index, &lane)
            }
            // Two halves make a whole, or a whole gives up a half.
            3 | 4 if is_half => {
                let upper = if self.chance(50) { Operand::zero(&ty) } else { other };
                self.shuffle([&value, &upper], &(0..2 * count).map(Some).collect::<Vec<_>>())
            }
            3 | 4 => {
                let first = self.pick(&[0, count / 2]);
                self.shuffle(
                    [&value, &other],
                    &(first..first + count / 2).map(Some).collect::<Vec<_>>(),
                )
            }
            5 if is_half && lane_bits < 64 => {
                let extension = self.pick(&[Cast::Zext, Cast::Sext]);
                self.out.cast(extension, &value, &Type::Int(2 * lane_bits).times(count))
            }
            5 if !is_half && lane_bits > 8 => {
                self.out.cast(Cast::Trunc, &value, &Type::Int(lane_bits / 2).times(count))
            }
            _ => {
                // A rotation, an unzip, or one lane everywhere.
                let stride = self.pick(&[1, 2, 0]);
                let picks: Vec<_> =
                    (0..count).map(|lane| Some((index + stride * lane) % (2 * count))).collect();
                self.shuffle([&value, &other], &picks)
            }
        };
        self.keep(result);
    }

    /// The members of a tuple, each with whether it is defined. Some are the same.
    fn tuple(&mut self, ty: &Type, count: usize, may_be_poison: bool) -> Vec<(Operand, bool)> {
        let mut members: Vec<(Operand, bool)> = Vec::new();
        for _ in 0..count {
            let member = match members.last() {
                _ if may_be_poison && self.chance(self.mix.poison) => (Operand::poison(ty), false),
                Some(last) if self.chance(20) => last.clone(),
                _ => (self.plain(ty), true),
            };
            members.push(member);
        }
        let hidden = self.below(count);
        if members[hidden].1 {
            members[hidden].0 = self.perhaps_hidden(members[hidden].0.clone());
        } else if self.chance(50) {
            members[hidden].0 = self.poison_on_one_path(ty);
        }
        members
    }

    /// A structure load or store, often with a step of its pointer.
    pub(super) fn structure(&mut self) {
        let (ty, count) = (self.vector_type(), self.pick(&[2, 2, 2, 3, 4]));
        let is_store = self.chance(50);
        let form =
            self.pick(if is_store { &["", "", "x", "lane"] } else { &["", "x", "lane", "r"] });
        let is_one_lane = matches!(form, "lane" | "r");
        let bytes = count as u64 * if is_one_lane { ty.scalar() } else { &ty }.size();
        let is_write_only = is_store && self.chance(50);
        let given = if is_store || form == "lane" {
            self.tuple(&ty, count, is_write_only || !is_store)
        } else {
            Vec::new()
        };
        let pointer = self.pointer(is_write_only, bytes);
        let stride = self.chance(65).then(|| self.stride(&pointer, bytes));

        let lane = self.below(ty.count().unwrap_or(1));
        let place = (form == "lane").then(|| Operand::number(&I64, lane as i128));
        let arguments: Vec<_> =
            given.iter().map(|own| &own.0).chain(&place).chain([&pointer.address]).collect();
        let shape = if form == "x" { format!("1x{count}") } else { format!("{count}{form}") };
        let (direction, result) = if is_store {
            ("st", Type::Void)
        } else {
            ("ld", Type::of_fields(vec![ty.clone(); count]))
        };
        let loaded = self.out.call(
            &format!("llvm.aarch64.neon.{direction}{shape}.{}.p0", ty.mangled()),
            &result,
            &arguments,
        );
        for index in (0..count).filter(|_| !is_store) {
            if index == count - 1 || self.chance(60) {
                let member = self.out.member(&loaded, index);
                let is_whole = given.get(index).is_none_or(|own| own.1);
                let defined = if is_whole { member } else { self.out.member(&member, lane) };
                self.keep(defined);
            }
        }
        if let Some(stride) = stride {
            let stepped = self.stepped_by(&pointer, stride);
            self.pointers.push(stepped);
        }
    }

    /// The indices keep to one member if another is poison.
    pub(super) fn table(&mut self) {
        let (count, ty) = (1 + self.below(4), I8.times(self.pick(&[8, 16, 16])));
        let mut table = self.tuple(&I8.times(16), count, true);
        let mut indices = self.operand(&ty);
        if table.iter().all(|own| own.1) {
            indices = self.out.with_number(Binary::And, &indices, 63);
        } else {
            let read = self.below(count);
            if !table[read].1 {
                table[read].0 = self.variable(&I8.times(16));
            }
            let low = self.out.with_number(Binary::And, &indices, 15);
            indices = self.out.with_number(Binary::Or, &low, 16 * read as i128);
        }
        let kept = self.chance(35).then(|| self.plain(&ty));
        let name = format!(
            "llvm.aarch64.neon.tb{}{count}.{}",
            if kept.is_some() { 'x' } else { 'l' },
            ty.mangled()
        );
        let arguments: Vec<_> =
            kept.iter().chain(table.iter().map(|own| &own.0)).chain([&indices]).collect();
        let result = self.out.call(&name, &ty, &arguments);
        self.keep(result);
    }
}
