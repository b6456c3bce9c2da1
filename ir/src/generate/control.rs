//! Branches, switches, loops that end, exceptions and `asm goto`.

use rand::seq::SliceRandom;

use super::Builder;
use super::memory::Pointer;
use crate::instruction::{Binary, Call, Id, Op, Operand, Predicate};
use crate::types::{I32, I64, Type};

/// How many branches and loops may be open at once.
pub(super) const DEEPEST: usize = 2;

const MOST_TRIPS: u64 = 4;

/// How many values and pointers there were when a region began.
#[derive(Clone, Copy)]
struct Scope {
    values: usize,
    pointers: usize,
}

impl Builder<'_> {
    fn label(&mut self) -> Id {
        self.out.function.fresh_id()
    }

    fn open(&mut self) -> Scope {
        self.depth += 1;
        Scope { values: self.values.len(), pointers: self.pointers.len() }
    }

    /// Observes what the region has computed and nothing has read, apart from `handed_on`.
    fn close(&mut self, scope: Scope, handed_on: &[Operand]) {
        let pointers = self.unread_pointers(scope.pointers).into_iter().map(|own| own.address);
        let unread: Vec<_> = self.unread(scope.values).into_iter().chain(pointers).collect();
        unread.iter().filter(|own| !handed_on.contains(own)).for_each(|value| self.observe(value));
        self.values.truncate(scope.values);
        self.pointers.truncate(scope.pointers);
        self.depth -= 1;
    }

    /// Runs `arm` only if `condition` holds. The result is the arm's, or else `otherwise`.
    pub(super) fn triangle(
        &mut self,
        condition: &Operand,
        otherwise: Option<&Operand>,
        arm: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let (from, side, join) = (self.out.block(), self.label(), self.label());
        self.out.terminate(Op::Branch, &[condition], &[side, join]);
        self.out.begin(side);
        let (scope, value) = (self.open(), arm(self));
        self.close(scope, value.as_slice());
        let end = self.out.block();
        self.out.terminate(Op::Branch, &[], &[join]);
        self.out.begin(join);
        Some(self.out.phi(&[(otherwise?.clone(), from), (value?, end)]))
    }

    /// Returns if a word of memory has one certain value, which it seldom has.
    pub(super) fn return_early(&mut self) {
        let (value, [exit, rest]) = (self.loaded(&I32), [(); 2].map(|()| self.label()));
        let rare = Operand::number(&I32, 2 + self.below(4000) as i128);
        let condition = self.out.compare(Predicate::Eq, &value, &rare);
        self.out.terminate(Op::Branch, &[&condition], &[exit, rest]);
        self.out.begin(exit);
        self.out.terminate(Op::Return, &[], &[]);
        self.out.begin(rest);
    }

    /// Fills the blocks that the latest terminator leads to, and joins them. `None` is a direct edge to `join`.
    /// Each arm starts with `begin`, which gets its number.
    fn arms(
        &mut self,
        arms: &[Option<Id>],
        join: Id,
        direct: &[Operand],
        begin: &dyn Fn(&mut Self, usize),
    ) {
        let (from, mut edges) = (self.out.block(), Vec::new());
        let types: Vec<_> = direct.iter().map(|own| own.ty.clone()).collect();
        for (number, arm) in arms.iter().enumerate() {
            let Some(arm) = arm else {
                edges.push((direct.to_vec(), from));
                continue;
            };
            self.out.begin(*arm);
            let (scope, length) = (self.open(), self.pick(&[0, 1, 1, 2, 3]));
            begin(self, number);
            self.steps(length);
            if length == 0 && self.chance(60) {
                self.effect();
            }
            let values: Vec<_> = types.iter().map(|ty| self.plain(ty)).collect();
            let leaves = self.may_return && number > 0 && self.chance(12);
            self.close(scope, if leaves { &[] } else { &values });
            if leaves {
                self.out.terminate(Op::Return, &values.iter().take(1).collect::<Vec<_>>(), &[]);
            } else {
                edges.push((values, self.out.block()));
                self.out.terminate(Op::Branch, &[], &[join]);
            }
        }
        self.out.begin(join);
        for index in 0..direct.len() {
            let inputs: Vec<_> =
                edges.iter().map(|(values, from)| (values[index].clone(), *from)).collect();
            let phi = self.out.phi(&inputs);
            self.keep(phi);
        }
    }

    /// What a few PHIs get on an edge that has no block of its own.
    fn merged_values(&mut self) -> Vec<Operand> {
        let types: Vec<_> = (0..self.pick(&[0, 1, 1, 2, 3])).map(|_| self.some_type()).collect();
        types.iter().map(|ty| self.plain(ty)).collect()
    }

    pub(super) fn branch(&mut self) {
        let (direct, condition, join) = (self.merged_values(), self.condition(), self.label());
        let mut arms = [Some(self.label()), self.chance(50).then(|| self.label())];
        arms.shuffle(&mut self.dice);
        self.out.terminate(Op::Branch, &[&condition], &arms.map(|own| own.unwrap_or(join)));
        self.arms(&arms, join, &direct, &|_, _| {});
    }

    pub(super) fn switch(&mut self) {
        let ty = Type::Int(self.integer_type().bits().clamp(8, 64));
        let (direct, mut chosen, join) = (self.merged_values(), self.operand(&ty), self.label());
        let (first, gap) = (self.pick(&[0, 0, 1, -2]), self.pick(&[1, 1, 1, 9]));
        if self.chance(60) {
            chosen = self.out.with_number(Binary::And, &chosen, 7);
        }
        let arms: Vec<_> =
            (0..self.pick(&[3, 4, 6])).map(|_| self.chance(70).then(|| self.label())).collect();
        let cases: Vec<_> = (1..arms.len() as i128)
            .map(|case| Operand::number(&ty, first + gap * (case - 1)))
            .collect();
        let successors: Vec<_> = arms.iter().map(|own| own.unwrap_or(join)).collect();
        self.out.terminate(
            Op::Switch,
            &[&chosen].into_iter().chain(&cases).collect::<Vec<_>>(),
            &successors,
        );
        self.arms(&arms, join, &direct, &|_, _| {});
    }

    /// No stand-in throws, so only a proof looks into the landing pad.
    pub(super) fn invoke(&mut self) {
        let (direct, result) = (self.merged_values(), self.some_call());
        let (arms, join) = ([self.label(), self.label()], self.label());
        self.out.latest().blocks = arms.into();
        self.arms(&arms.map(Some), join, &direct, &|this, number| match number {
            0 => this.keep_result(result.clone()),
            _ => {
                let thrown =
                    this.out.emit(Op::LandingPad, &Type::of_fields([Type::Pointer, I32]), &[]);
                let selector = this.out.member(&thrown, 1);
                this.keep(selector);
            }
        });
    }

    pub(super) fn assembly_goto(&mut self) {
        let (direct, value) = (self.merged_values(), self.operand(&I64));
        let (arms, join) = ([self.label(), self.label()], self.label());
        let call = Call::assembly("mov $0, $1; tbz $0, #0, ${2:l}", "=r,r,!i", true);
        let result = self.out.emit(Op::Call(call), &I64, &[&value]);
        self.out.latest().blocks = arms.into();
        // Older versions give the label no result.
        let is_everywhere = self.generator.llvm_version >= 17;
        self.arms(&arms.map(Some), join, &direct, &|this, number| {
            if number == 0 || is_everywhere {
                this.keep(result.clone());
            }
        });
    }

    /// Runs `body` from one to [`MOST_TRIPS`] times. It gets the PHIs that start as `carried`, and gives what
    /// they are on the next trip. Returns both.
    fn repeat_with(
        &mut self,
        carried: &[Operand],
        body: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> [Vec<Operand>; 2] {
        let ty = Type::Int(self.pick(&[32, 64]));
        let any = self.plain(&ty);
        let fewer = self.out.with_number(Binary::And, &any, MOST_TRIPS as i128 - 1);
        let trips = self.out.with_number(Binary::Add, &fewer, 1);
        let (start, step, end) = if self.chance(50) {
            (trips, -1, Operand::zero(&ty))
        } else {
            (Operand::zero(&ty), 1, trips)
        };
        let (from, head, exit) = (self.out.block(), self.label(), self.label());
        self.out.terminate(Op::Branch, &[], &[head]);
        self.out.begin(head);
        let mut phis: Vec<_> = carried
            .iter()
            .chain([&start])
            .map(|own| self.out.phi(&[(own.clone(), from)]))
            .collect();
        let counter = phis.pop().expect("it was added last");
        let next = body(self, &phis);
        let counted = self.out.with_number(Binary::Add, &counter, step);
        let (goes_on, latch) = (self.out.compare(Predicate::Ne, &counted, &end), self.out.block());
        self.out.terminate(Op::Branch, &[&goes_on], &[head, exit]);
        let place = self.out.function.place_of(head);
        for (phi, value) in self.out.function.blocks[place]
            .instructions
            .iter_mut()
            .zip(next.iter().chain([&counted]))
        {
            phi.operands.push(value.clone());
            phi.blocks.push(latch);
        }
        self.out.begin(exit);
        [phis, next]
    }

    pub(super) fn carried_unchanged(&mut self, value: &Operand) -> Operand {
        let [mut phis, _] = self.repeat_with(std::slice::from_ref(value), |this, phis| {
            this.effect();
            let same = if this.chance(15) { value } else { &phis[0] };
            vec![this.freeze(same)]
        });
        phis.remove(0)
    }

    pub(super) fn counted_loop(&mut self) {
        let mut carried = self.merged_values();
        let (values, stride) = (carried.len(), self.pick(&[8, 16, 32]));
        let walked = self.chance(50).then(|| self.pointer(false, MOST_TRIPS * stride + 16));
        carried.extend(walked.iter().map(|own| own.address.clone()));
        let [phis, next] = self.repeat_with(&carried, |this, phis| {
            let (scope, length) = (this.open(), this.pick(&[1, 2, 2, 4]));
            this.values.extend_from_slice(&phis[..values]);
            let farthest = walked.as_ref().map(|own| own.farthest + (MOST_TRIPS - 1) * stride);
            this.pointers.extend(farthest.map(|farthest| Pointer {
                address: phis[values].clone(),
                farthest,
                is_write_only: false,
            }));
            this.steps(length);
            // Values may trade places from trip to trip.
            let mut next: Vec<_> = phis[..values].iter().map(|own| this.plain(&own.ty)).collect();
            next.extend(
                farthest.map(|_| {
                    this.out.advance(&phis[values], &Operand::number(&I64, stride.into()))
                }),
            );
            this.close(scope, &next);
            next
        });
        // A value from before the last trip's end lives beside its successor.
        for (old, new) in phis.into_iter().zip(next).take(values) {
            let kept = if self.chance(30) { old } else { new };
            self.keep(kept);
        }
    }
}
