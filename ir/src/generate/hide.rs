//! Ways to keep instruction selection from seeing what a value is, which a machine pass may see through.

use super::Builder;
use crate::instruction::{Binary, Call, Cast, Op, Operand, Predicate};
use crate::types::{I1, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Disguise {
    /// It becomes a COPY.
    Freeze,
    /// One with two readers, which GlobalISel leaves alone.
    SharedFreeze,
    /// SelectionDAG sees one block at a time.
    Distance,
    /// The same, but an early return lies between. So its def sinks to its reader's block after all.
    Guard,
    /// A PHI of it and another value. Tail duplication may take that apart.
    Alternative,
    /// The same, but the other value's edge is never taken, which only instruction selection finds out.
    DeadEdge,
    /// A PHI of two copies of it.
    Twins,
    /// A loop hands it on unchanged.
    Carried,
    /// It goes through another width or another bank of registers.
    RoundTrip,
    /// Empty inline assembly.
    Tie,
}

impl Disguise {
    pub(super) const ALL: [Self; 12] = {
        use Disguise::*;
        [
            Freeze,
            SharedFreeze,
            SharedFreeze,
            Distance,
            Guard,
            Alternative,
            Alternative,
            DeadEdge,
            Twins,
            Carried,
            RoundTrip,
            Tie,
        ]
    };
}

impl Builder<'_> {
    pub(super) fn perhaps_hidden(&mut self, value: Operand) -> Operand {
        self.perhaps_hidden_among(value, &Self::plain)
    }

    /// The result may also be what `other` gives for that type.
    pub(super) fn perhaps_hidden_among(
        &mut self,
        value: Operand,
        other: &dyn Fn(&mut Self, &Type) -> Operand,
    ) -> Operand {
        let mut value = value;
        for percent in [self.mix.hiding, self.mix.hiding / 3] {
            if self.chance(percent) {
                let disguise = self.pick(&self.mix.disguises.clone());
                value = self.hidden(&value, disguise, other);
            }
        }
        value
    }

    /// Always the same as `value`.
    pub(super) fn equal_to(&mut self, value: &Operand) -> Operand {
        let disguise = self.pick(&self.mix.disguises.clone());
        self.hidden(
            value,
            if disguise == Disguise::Alternative { Disguise::Twins } else { disguise },
            &Self::plain,
        )
    }

    /// The same, and most often by a disguise that leaves only copies between the two.
    pub(super) fn out_of_sight(&mut self, value: &Operand) -> Operand {
        use Disguise::*;
        if self.chance(20) {
            return self.equal_to(value);
        }
        let disguise = self.pick(&[Distance, Guard, Twins, Twins, Carried, SharedFreeze]);
        let hidden = self.hidden(value, disguise, &Self::plain);
        // Once its PHI is gone, the def can sink as it does past a guard.
        if matches!(disguise, Twins | Carried) && self.may_return {
            self.return_early();
        }
        hidden
    }

    /// The same as `value`, of which some part may be poison. So nothing observes it on the way.
    pub(super) fn unobserved_twin(&mut self, value: &Operand) -> Operand {
        use Disguise::*;
        let disguise = self.pick(&[Distance, Twins, Twins, Carried]);
        self.hidden(value, disguise, &Self::plain)
    }

    /// A `ty` that is poison on one path only. PHI elimination makes an IMPLICIT_DEF of that.
    pub(super) fn poison_on_one_path(&mut self, ty: &Type) -> Operand {
        let (defined, poison) = (self.plain(ty), Operand::poison(ty));
        let [first, second] = if self.chance(50) { [defined, poison] } else { [poison, defined] };
        self.hidden(&first, Disguise::Alternative, &|_, _| second.clone())
    }

    fn hidden(
        &mut self,
        value: &Operand,
        disguise: Disguise,
        other: &dyn Fn(&mut Self, &Type) -> Operand,
    ) -> Operand {
        // What it takes to hide one value is not hidden in turn, or there would be no end.
        let hiding = std::mem::take(&mut self.mix.hiding);
        let hidden = match disguise {
            Disguise::Freeze => self.freeze(value),
            Disguise::SharedFreeze => {
                let frozen = self.freeze(value);
                let shared = if self.chance(50) { &frozen } else { value };
                self.keep(shared.clone());
                self.observe(shared);
                frozen
            }
            Disguise::Guard if self.may_return => {
                let frozen = self.freeze(value);
                self.return_early();
                frozen
            }
            Disguise::Distance | Disguise::Guard => {
                let (frozen, condition) = (self.freeze(value), self.plain_condition());
                self.triangle(&condition, None, |this| {
                    this.effect();
                    None
                });
                frozen
            }
            Disguise::Twins => {
                // One that is made beside the value is a copy of the same register.
                let early = self.chance(75).then(|| self.freeze(value));
                let condition = self.plain_condition();
                let merged = self.triangle(&condition, Some(value), |this| {
                    this.effect();
                    Some(early.unwrap_or_else(|| this.freeze(value)))
                });
                merged.expect("both edges have a value")
            }
            Disguise::Alternative | Disguise::DeadEdge => {
                let condition = if disguise == Disguise::DeadEdge {
                    self.never()
                } else {
                    self.plain_condition()
                };
                let merged = self.triangle(&condition, Some(value), |this| {
                    if this.chance(60) {
                        this.effect();
                    }
                    Some(other(this, &value.ty))
                });
                merged.expect("both edges have a value")
            }
            Disguise::Carried => self.carried_unchanged(value),
            Disguise::RoundTrip => self.round_trip(value),
            Disguise::Tie => match super::calls::register_class(&value.ty) {
                Some(class) => self.out.emit(
                    Op::Call(Call::assembly("", &format!("={class},0"), false)),
                    &value.ty,
                    &[value],
                ),
                None => self.freeze(value),
            },
        };
        self.mix.hiding = hiding;
        hidden
    }

    /// A condition that is false, by a rule that the passes on IR before instruction selection lack.
    fn never(&mut self) -> Operand {
        let ty = Type::Int(self.pick(&[32, 64]));
        let value = self.variable(&ty);
        match self.below(3) {
            0 => self.freeze(&Operand::zero(&I1)),
            1 => {
                let odd = self.out.with_number(Binary::Or, &value, 1);
                self.out.compare(Predicate::Eq, &odd, &Operand::zero(&ty))
            }
            _ => {
                let same = self.freeze(&value);
                self.out.compare(Predicate::Ne, &same, &value)
            }
        }
    }

    fn round_trip(&mut self, value: &Operand) -> Operand {
        let bits = value.ty.bits();
        let there = match (&value.ty, self.below(3)) {
            (Type::Int(32 | 64), 0) => self.out.cast(Cast::Bitcast, value, &Type::Float(bits)),
            (Type::Int(8 | 16 | 32 | 64), 1) => {
                let vector = Operand::poison(&value.ty.clone().times(128 / bits as usize));
                let lane = self.below(2);
                let inserted = self.out.with_member(&vector, lane, value);
                let frozen = self.freeze(&inserted);
                return self.out.member(&frozen, lane);
            }
            (Type::Int(..=64), _) => {
                let extension = self.pick(&[Cast::Zext, Cast::Sext]);
                self.out.cast(extension, value, &Type::Int(if bits == 64 { 128 } else { 64 }))
            }
            _ if matches!(bits, 64 | 128) => {
                self.out.cast(Cast::Bitcast, value, &Type::Int(8).times(bits as usize / 8))
            }
            _ => value.clone(),
        };
        let frozen = self.freeze(&there);
        self.out.cast(
            if there.ty.bits() > bits { Cast::Trunc } else { Cast::Bitcast },
            &frozen,
            &value.ty,
        )
    }
}
