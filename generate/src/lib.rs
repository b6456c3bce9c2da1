//! Generates AArch64 machine functions that are well-formed by construction and always terminate.
//!
//! A function first draws its own mix of features (`mix`), a few registers (`pool`) and a
//! control-flow graph (`plan`). The `builder` then fills the blocks step by step, knowing which
//! bits are defined at each point (`state`). It treats physical and virtual registers alike, as
//! variables that may be written many times; `rename` then gives virtual ones their final form.
//!
//! ```
//! use copyproof_generate::{Config, seeded};
//! use copyproof_mir::{Abi, Form, verify};
//!
//! let config = Config { form: Form::Ssa, llvm_version: Some(23), ..Config::default() };
//! let function = seeded(&config, 1, 0);
//! assert_eq!(verify(&function, &Abi::of(&function, &config.abi), Form::Ssa), []);
//! println!("{function}");
//! ```

mod aim;
mod builder;
mod catalog;
mod dice;
mod features;
mod figures;
mod flags;
mod immediate;
mod inject;
mod instance;
mod mix;
mod mutate;
mod plan;
mod pool;
mod rename;
mod shrink;
mod state;
mod undefined_lanes;

use arbitrary::Unstructured;
use copyproof_mir::{AbiOptions, Dialect, Form, Function, RegOperand, Unit};
use rand::RngCore;
use rand_pcg::Pcg64;

pub use aim::Aim;
use builder::Builder;
use dice::Dice;
pub use features::features;
pub use inject::inject;
/// Another name for [`inject`]. The mutator of campaigns is [`mutant`].
pub use inject::inject as mutate;
pub use instance::instance;
use mix::Mix;
pub use mutate::mutant;
/// Another name for [`mutant`].
pub use mutate::mutant as vary;
pub use shrink::{
    ShrinkStep, canonical, shrink_around, shrink_candidates, shrink_candidates_from, shrink_pair,
    standalone,
};
pub use undefined_lanes::mark_undefined_lanes;

/// What kind of function to generate.
#[derive(Clone, Debug)]
pub struct Config {
    /// The stage of the back end whose rules it keeps. `Any` gives two-address code.
    pub form: Form,
    /// The major version of the llc that must be able to read it. With `None` it may use all
    /// that any version has, in the spelling of LLVM 22.
    pub llvm_version: Option<u32>,
    /// It may reserve any registers that llc lets its user reserve.
    pub abi: AbiOptions,
}

/// Makes the functions for one pass on one target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generator {
    /// The form and the dialect.
    pub config: Config,
    /// What each pass that the functions go through looks for. They take turns.
    pub aims: Vec<Aim>,
    /// Whether each function draws its own mix of the usual steps. If not, it has them all.
    pub swarm: bool,
    /// What the processor has besides NEON, by llc's names, such as `sve`.
    pub features: Vec<String>,
}

impl Generator {
    /// For the passes that work on copies, with swarm testing.
    pub fn new(config: Config) -> Self {
        Self { config, aims: Vec::new(), swarm: true, features: Vec::new() }
    }

    /// Function number `index` of the run that `seed` starts.
    pub fn function(&self, seed: u64, index: u64) -> Function {
        let bytes = random_bytes(seed, index);
        let u = &mut Unstructured::new(&bytes);
        let aim = index
            .checked_rem(self.aims.len() as u64)
            .map_or(Aim::Copies, |turn| self.aims[turn as usize]);
        with_mix(&format!("f{index}"), &self.config, &Mix::draw_for(self, aim, u), u)
    }

    /// Like [`mutant`], but it adds nothing that only the passes that work on copies can take.
    pub fn mutant(&self, function: &Function, seed: u64) -> Option<Function> {
        let risks = |function: &Function| {
            let frame = [Unit::SP, Unit::FP].into_iter().collect();
            let is_risky = |own: &RegOperand| {
                !own.implicit
                    && (own.is_def && own.units().intersects(frame)
                        || own.units().contains(Unit::FP))
            };
            function.instructions().filter(|own| own.is_debug() || own.regs().any(is_risky)).count()
        };
        let is_free = self.is_for_copies() && !function.uses_stack_objects();
        mutant(function, &self.config, seed)
            .filter(|mutant| is_free || risks(mutant) <= risks(function))
    }

    /// Other passes rely on the frame's registers, and on the metadata that our debug values lack.
    fn is_for_copies(&self) -> bool {
        self.aims.iter().all(|aim| *aim == Aim::Copies)
    }

    /// Each feature implies those whose names it starts with.
    fn has_feature(&self, name: &str) -> bool {
        let is_known = |own: &&String| *own != "sve2p1" || self.config.llvm_version >= Some(16);
        self.features.iter().filter(is_known).any(|own| own.starts_with(name))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self { form: Form::Allocated, llvm_version: None, abi: AbiOptions::default() }
    }
}

/// The function that these bytes describe. Any bytes will do, and so will none.
pub fn function(name: &str, config: &Config, u: &mut Unstructured) -> Function {
    with_mix(name, config, &Mix::draw(config.form, u), u)
}

fn with_mix(name: &str, config: &Config, mix: &Mix, u: &mut Unstructured) -> Function {
    let mut finishing = Dice::take(u);
    let blocks = plan::plan(config, mix, &mut Dice::take(u));
    let mut function = Builder::build(name, config, mix, &blocks, u);
    if config.has_virtuals() {
        rename::rename(&mut function, (config.form, mix.aim), &blocks, &mut finishing);
    }
    flags::annotate(&mut function, config, mix, &mut finishing);
    if config.llvm_version.is_some() {
        config.dialect().convert(&mut function);
    }
    function
}

/// Function number `index` of the run that `seed` starts.
pub fn seeded(config: &Config, seed: u64, index: u64) -> Function {
    function(&format!("f{index}"), config, &mut Unstructured::new(&random_bytes(seed, index)))
}

/// Like [`seeded`], but every function uses every feature. It shows what swarm testing buys.
pub fn seeded_without_swarm(config: &Config, seed: u64, index: u64) -> Function {
    let (mix, bytes) = (Mix::average(config.form), random_bytes(seed, index));
    with_mix(&format!("f{index}"), config, &mix, &mut Unstructured::new(&bytes))
}

/// A fuzzer's input, grown to describe a whole function however short it is.
///
/// libFuzzer lengthens its inputs slowly, and would spend minutes on empty functions. So the first
/// bytes seed a random function, and each later one changes one choice in it.
pub fn stretched(input: &[u8]) -> Vec<u8> {
    let (seed, changes) = input.split_at(input.len().min(4));
    let mut bytes = random_bytes(seed.iter().fold(0, |all, byte| all << 8 | u64::from(*byte)), 0);
    bytes.iter_mut().zip(changes).for_each(|(byte, change)| *byte ^= change);
    bytes.into()
}

/// Enough for the largest plan.
fn random_bytes(seed: u64, index: u64) -> [u8; 160 * Dice::RECORD] {
    let mut bytes = [0; 160 * Dice::RECORD];
    // Streams that start from one state are correlated, so the index goes into the state too.
    let state = (u128::from(seed) << 64 | u128::from(index)).wrapping_mul(SCRAMBLER);
    Pcg64::new(state, index.into()).fill_bytes(&mut bytes);
    bytes
}

const SCRAMBLER: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

impl Config {
    fn has_virtuals(&self) -> bool {
        self.form != Form::Allocated
    }

    fn is_ssa(&self) -> bool {
        matches!(self.form, Form::Ssa | Form::NoPhis)
    }

    fn dialect(&self) -> Dialect {
        Dialect::of(self.llvm_version.unwrap_or(*Dialect::VERSIONS.end()))
    }
}
