//! Simpler variants of a function, for a reducer to try.
//!
//! A step proposes [`Reduction`]s, which may leave the function ill-formed and needn't keep its
//! meaning. Each edited function is repaired, and offered only if it then verifies, is smaller,
//! reads no more undefined bits and is no likelier to spin. So steps are free to guess.

pub(crate) mod attributes;
mod branch;
mod canonical;
mod decoration;
mod defined_bits;
pub(crate) mod definedness;
mod delete;
mod edit;
mod focus;
mod forward;
mod lanes;
pub(crate) mod layout;
mod loops;
mod measure;
mod observe;
mod pair;
pub(crate) mod repair;
mod replace;
mod standalone;
pub(crate) mod subject;
mod sweep;
pub(crate) mod tag;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use copyproof_mir::{AbiOptions, Form, Function};

pub use canonical::canonical;
use edit::Reduction;
pub use focus::shrink_around;
pub use pair::shrink_pair;
pub use standalone::standalone;
use subject::{Subject, Sweep};

/// Well-formed functions that are strictly simpler than `function`, boldest first.
///
/// Each is built when it is asked for. None has an undefined bit where `function` read a defined
/// one, and none has an instruction that the verifier can't model.
pub fn shrink_candidates(
    function: &Function,
    options: &AbiOptions,
    form: Form,
) -> impl Iterator<Item = Function> + use<> {
    shrink_candidates_from(function, options, form, ShrinkStep::default()).map(|(_, own)| own)
}

/// One kind of edit. The default is the boldest.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShrinkStep(usize);

/// The same functions, each with its step. Those of the steps before `first` come last, since steps that have
/// just failed mostly fail again.
pub fn shrink_candidates_from(
    function: &Function,
    options: &AbiOptions,
    form: Form,
    first: ShrinkStep,
) -> impl Iterator<Item = (ShrinkStep, Function)> + use<> {
    let subject = Subject::new(function, options, form);
    let mut steps = (first.0..STEPS.len()).chain(0..first.0);
    let (mut step, mut edits, mut sweeps, mut tried) = (first, Vec::new(), &[][..], 0);
    let attempts = std::iter::from_fn(move || {
        let subject = subject.as_ref()?;
        while tried == edits.len() * sweeps.len() {
            step = ShrinkStep(steps.next()?);
            let (propose, its_sweeps) = STEPS[step.0];
            (edits, sweeps, tried) = (propose(subject), its_sweeps, 0);
        }
        let (edit, sweep) = (&edits[tried / sweeps.len()], sweeps[tried % sweeps.len()]);
        tried += 1;
        Some(subject.candidate(edit, sweep).map(|candidate| (step, candidate)))
    });
    let (mut seen, hasher) = (HashSet::new(), BuildHasherDefault::<DefaultHasher>::default());
    attempts
        .flatten()
        .filter(move |(_, candidate)| seen.insert(hasher.hash_one(candidate.to_string())))
}

type Step = fn(&Subject) -> Vec<Reduction>;

const THOROUGH: &[Sweep] = &[Sweep::All, Sweep::Orphans];
const EITHER: &[Sweep] = &[Sweep::Orphans, Sweep::Nothing];
const PLAIN: &[Sweep] = &[Sweep::Nothing];

/// The steps in the order they are tried, each with the clean-ups that follow its edits.
const STEPS: &[(Step, &[Sweep])] = &[
    (observe::keep_one_value, THOROUGH),
    (branch::follow_one_path, THOROUGH),
    (observe::return_early_coarsely, THOROUGH),
    (delete::large_ranges, EITHER),
    (delete::kinds, THOROUGH),
    (branch::decide, EITHER),
    (branch::merge_blocks, PLAIN),
    (observe::drop_implicit_operands, EITHER),
    (delete::small_ranges, EITHER),
    (branch::leave_loops, EITHER),
    (branch::bypass_blocks, EITHER),
    (forward::virtual_registers, EITHER),
    (forward::physical_registers, EITHER),
    (observe::return_early, EITHER),
    (delete::registers, EITHER),
    (replace::instructions, EITHER),
    (replace::undef_copies, PLAIN),
    (lanes::drop_members, EITHER),
    (lanes::narrow_operands, EITHER),
    (delete::pairs, PLAIN),
    (decoration::remove, PLAIN),
];
