//! Generates functions that are defined on every input, and that always end.
//!
//! It aims at the machine passes. Instruction selection folds whatever it can see, so values are often
//! *hidden* from it (`hide`), to turn out constant or equal only in machine code. Every divisor, shift
//! and address is kept in range by construction, and poison only goes where nothing reads it.

mod calls;
mod control;
mod hide;
mod integers;
mod memory;
mod mix;
mod mutate;
mod values;
mod vectors;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashSet;

use self::memory::Pointer;
use self::mix::{Mix, Step};
use crate::edit::Writer;
use crate::instruction::{Id, Op, Operand};
use crate::program::{Function, Program};
use crate::types::Type;

/// Makes the functions for one llc with one set of flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// The major version of that llc.
    pub llvm_version: u32,
    /// The numbers of the X registers that its flags reserve.
    pub reserved: Vec<u8>,
    /// Whether each function draws its own mix of features. If not, it has them all.
    pub swarm: bool,
}

struct Builder<'g> {
    generator: &'g Generator,
    out: Writer,
    dice: Pcg64Mcg,
    mix: Mix,
    /// Defined values that have been computed on every path to here, oldest first.
    values: Vec<Operand>,
    pointers: Vec<Pointer>,
    /// How many more steps the function may have.
    steps_left: usize,
    /// How many branches and loops are open.
    depth: usize,
    /// How many bytes have been set aside for values that nothing else reads.
    stored: u64,
    /// Whether it may return, which code that is added to a user's function may not.
    may_return: bool,
}

impl Generator {
    /// With swarm testing, and no reserved register.
    pub fn new(llvm_version: u32) -> Self {
        Self { llvm_version, reserved: Vec::new(), swarm: true }
    }

    /// Function number `index` of the run that `seed` starts.
    pub fn program(&self, seed: u64, index: u64) -> Program {
        let mut builder = Builder::new(
            self,
            Writer::new(Function::new(&format!("f{index}"), Type::Void)),
            (seed, index),
        );
        builder.may_return = true;
        builder.begin_function();
        builder.steps(usize::MAX);
        builder.end_function();
        Program { globals: Vec::new(), function: builder.out.function }
    }
}

impl<'g> Builder<'g> {
    fn new(generator: &'g Generator, out: Writer, (seed, index): (u64, u64)) -> Self {
        let mut dice =
            Pcg64Mcg::seed_from_u64(Pcg64Mcg::seed_from_u64(seed).random::<u64>() ^ index);
        let mix = Mix::draw(generator.swarm, &mut dice);
        let (values, pointers) = Default::default();
        let steps_left = mix.length;
        Self {
            generator,
            out,
            dice,
            mix,
            values,
            pointers,
            steps_left,
            depth: 0,
            stored: 0,
            may_return: false,
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.dice.random_ratio(percent.min(100), 100)
    }

    fn below(&mut self, end: usize) -> usize {
        self.dice.random_range(0..end)
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among.choose(&mut self.dice).expect("there is a choice").clone()
    }

    fn begin_function(&mut self) {
        let noalias = self.pick(&["", "", "noalias "]);
        let attributes = format!("{noalias}align 16 dereferenceable({})", memory::BUFFER_BYTES);
        let count = self.pick(&[2, 3, 3, 4, 5, 11]);
        let mut types: Vec<_> =
            (0..count).map(|_| self.some_type()).chain([Type::Pointer, Type::Pointer]).collect();
        types.shuffle(&mut self.dice);
        for ty in types {
            if ty == Type::Pointer {
                let base = self.out.function.add_parameter(ty, &attributes);
                self.add_buffer(base);
            } else {
                let extension = self.extension_of(&ty);
                self.values.push(self.out.function.add_parameter(ty, extension));
            }
        }
        if self.chance(15) {
            self.out.function.interface.convention = self.convention().into();
        }
        let attributes =
            [("nounwind", 70), ("optsize", 8), ("minsize", 8), ("\"frame-pointer\"=\"all\"", 20)];
        for (attribute, percent) in attributes {
            if self.chance(percent) {
                self.out.function.attributes.push(attribute.into());
            }
        }
    }

    /// At most `count`, and fewer if the function is full.
    fn steps(&mut self, count: usize) {
        for _ in 0..count {
            let Some(left) = self.steps_left.checked_sub(1) else { return };
            self.steps_left = left;
            let step = self.mix.step(&mut self.dice);
            self.step(step);
        }
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Arithmetic => self.arithmetic(),
            Step::Convert => self.convert(),
            Step::Select => self.select(),
            Step::Overflow => self.overflow(),
            Step::Bits => self.bit_intrinsic(),
            Step::Repeat => self.repeat(),
            Step::Load => self.load(),
            Step::Store => self.store(),
            Step::Atomic => self.atomic(),
            Step::Advance => self.advance(),
            Step::Frame => self.frame(),
            Step::Vector => self.vector(),
            Step::Lane => self.lane(),
            Step::Structure => self.structure(),
            Step::Table => self.table(),
            Step::Call => self.call(),
            Step::Assembly => self.assembly(),
            Step::Pressure => self.pressure(),
            Step::Register => self.named_register(),
            _ if self.depth >= control::DEEPEST => self.arithmetic(),
            Step::Branch => self.branch(),
            Step::Switch => self.switch(),
            Step::Loop => self.counted_loop(),
            Step::Invoke => self.invoke(),
            Step::Goto => self.assembly_goto(),
        }
    }

    /// The values from number `first` on that nothing has read.
    fn unread(&self, first: usize) -> Vec<Operand> {
        let read: FxHashSet<Id> = self.out.function.operands().filter_map(Operand::local).collect();
        let is_unread = |own: &&Operand| {
            own.local().is_some_and(|id| !read.contains(&id))
                && !self.out.function.parameters.contains(own)
        };
        let mut unread: Vec<_> = self.values[first..].iter().filter(is_unread).cloned().collect();
        unread.dedup();
        unread
    }

    /// Returns the latest values that nothing has read, and stores the others.
    fn end_function(&mut self) {
        let mut unread = self.unread(0);
        unread.extend(self.unread_pointers(0).into_iter().map(|own| own.address));
        let count = self.pick(&[1, 1, 1, 2, 3, 4]);
        let mut returned = unread.split_off(unread.len().saturating_sub(count));
        unread.iter().for_each(|value| self.observe(value));
        let is_tail_call = returned.len() == 1 && self.mix.uses(Step::Call) && self.chance(30);
        if is_tail_call {
            returned = vec![self.tail_call(&returned[0])];
        }
        let result = match &returned[..] {
            [] => None,
            [only] => Some(only.clone()),
            all => {
                let start = Operand::poison(&Type::of_fields(all.iter().map(|own| own.ty.clone())));
                Some(
                    all.iter().enumerate().fold(start, |whole, (index, own)| {
                        self.out.with_member(&whole, index, own)
                    }),
                )
            }
        };
        let ty = result.as_ref().map_or(Type::Void, |own| own.ty.clone());
        // Only now is it known what the earlier returns must give.
        let early = self.out.function.instructions_mut().filter(|own| own.op == Op::Return);
        for end in early {
            let kept = end.operands.pop().filter(|own| own.ty == ty);
            end.operands.extend(result.as_ref().map(|_| kept.unwrap_or(Operand::zero(&ty))));
        }
        self.out.function.interface.result = self.extension_of(&ty).into();
        self.out.function.result = ty;
        self.out.terminate(Op::Return, &result.iter().collect::<Vec<_>>(), &[]);
    }
}
