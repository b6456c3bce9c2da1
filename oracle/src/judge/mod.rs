//! Combines the verifier and the three oracles into a verdict.

mod branch;
mod explain;
mod guess;
mod hardware;
mod refutation;
mod undef_aliases;
mod values;

use std::fmt::Display;

use copyproof_mir::bridge::{Bridge, Refusal};
use copyproof_mir::{
    Abi, AbiOptions, Diagnostic, Form, Function, Instruction, Problem, Processor, RegOperand, Rule,
    Unit, describe_unmodelled_change, diagnose, diagnose_change,
};

use crate::machine::{Prepared, Program};
use crate::refute::Pair;
use crate::verdict::{Judgement, Oracle, Verdict};
use crate::{Cause, Obstacle, Side};

/// How pairs are judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The interpreter also replays what the others find, whether or not it is listed.
    pub oracles: Vec<Oracle>,
    /// When Z3 is asked.
    pub solver: SolverUse,
    /// Whether a proof should come with its register relation.
    pub relation: bool,
    /// What is known of the function's surroundings.
    pub abi: AbiOptions,
    /// The forms that the original and the result must be in.
    pub forms: [Form; 2],
    /// How many times the usual work each pair may take, at least 1. It counts steps and not seconds.
    pub budget: u32,
    /// Whether a pair that isn't proved should come with its first difference.
    pub locates: bool,
    /// Whether a pair without a quick proof gets the full search for a proof or a counterexample.
    pub refutes: bool,
    /// Whether the interpreter and Unicorn put a proof to the test. Only who drops proved pairs can do without.
    pub tests_proofs: bool,
    /// Whether a result that is identical to its original goes through the oracles too, as a test of those.
    pub tests_unchanged: bool,
    /// What is known of the processor.
    pub processor: Processor,
}

/// When Z3 is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolverUse {
    /// Only where the two functions differ in structure.
    WhenNeeded,
    /// Also to check every block of a proof. A check that Z3 can't finish is passed over.
    Audit,
    /// The same, but a check that Z3 can't finish leaves the function unproved.
    Always,
}

impl Default for Settings {
    fn default() -> Self {
        let oracles = Oracle::ALL
            .into_iter()
            .filter(|oracle| *oracle != Oracle::Unicorn || crate::can_run_unicorn());
        Self {
            oracles: oracles.collect(),
            solver: SolverUse::WhenNeeded,
            relation: false,
            abi: AbiOptions::default(),
            forms: [Form::Any; 2],
            budget: 1,
            locates: true,
            refutes: true,
            tests_proofs: true,
            tests_unchanged: true,
            processor: Processor::default(),
        }
    }
}

impl Settings {
    /// Whether a result that is identical to its original is proved by that alone.
    pub fn spares_unchanged(&self) -> bool {
        !self.tests_unchanged
            && !self.relation
            && self.solver == SolverUse::WhenNeeded
            && self.oracles.contains(&Oracle::Prover)
    }

    /// Adds what these llc flags say of the function's surroundings and of the processor.
    pub fn add_llc_args(&mut self, args: &[String]) {
        self.abi.add_llc_args(args);
        self.processor.add_llc_args(args);
    }
}

/// Whether `after` is a correct transformation of `before`.
pub fn judge(before: &Function, after: &Function, settings: &Settings) -> Judgement {
    Original::admit(before, settings.clone())
        .map_or_else(|refusal| *refusal, |original| original.judge(after))
}

/// A function that is fit to be given to a pass.
pub struct Original<'f> {
    function: &'f Function,
    settings: Settings,
    abi: Abi,
    stale_flags: Vec<Diagnostic>,
    /// What it has that is outside the model.
    unmodelled: Option<Diagnostic>,
}

impl<'f> Original<'f> {
    /// Fails with `invalid-input` or `unsupported`.
    pub fn check(function: &'f Function, settings: Settings) -> Result<Self, Box<Judgement>> {
        let original = Self::admit(function, settings)?;
        original.unsupported().map_or(Ok(original), |refusal| Err(Box::new(refusal)))
    }

    /// The same, but it takes a function that is outside the model. A result for that is proved only if
    /// it is the very same.
    pub fn admit(function: &'f Function, settings: Settings) -> Result<Self, Box<Judgement>> {
        let mut abi = Abi::of(function, &settings.abi);
        abi.processor = settings.processor;
        if settings.forms == [Form::TwoAddress, Form::Allocated] {
            abi = abi.for_allocation().unwrap_or(abi);
        }
        Self::with_abi(function, abi, settings)
    }

    /// The verdict `unsupported`, if the function is outside the model.
    pub fn unsupported(&self) -> Option<Judgement> {
        self.unmodelled.as_ref().map(|flaw| Judgement::of_flaw(Side::Original, self.function, flaw))
    }

    /// The same for `result`, which one pass made of this function and the next is to get.
    pub fn check_result<'r>(
        &self,
        result: &'r Function,
        forms: [Form; 2],
    ) -> Result<Original<'r>, Box<Judgement>> {
        let next = Original::with_abi(
            result,
            self.abi.clone(),
            Settings { forms, ..self.settings.clone() },
        )?;
        next.unsupported().map_or(Ok(next), |refusal| Err(Box::new(refusal)))
    }

    /// Like [`Self::judge`]. A result that is proved also comes back as the original of a next pass
    /// that takes and leaves `forms`.
    pub fn judge_stage<'r>(
        &self,
        after: &'r Function,
        forms: Option<[Form; 2]>,
    ) -> (Judgement, Option<Result<Original<'r>, Box<Judgement>>>) {
        if let Some(abi) =
            self.abi.for_allocation().filter(|_| allocates_frame_pointer(self.function, after))
        {
            return match Original::with_abi(self.function, abi, self.settings.clone()) {
                Ok(original) => original.judge_stage(after, forms),
                Err(refusal) => (*refusal, None),
            };
        }
        let form = self.result_form();
        let laid_out = self.abi.once_laid_out(self.function, after);
        let abi = laid_out.as_ref().unwrap_or(&self.abi);
        let flaws = diagnose(after, abi, form);
        let judgement = self.blame_input(self.judge_fairly(after, abi, flaws.clone()));
        let next = |forms: [Form; 2]| match forms[0] == form {
            true => {
                let settings = Settings { forms, ..self.settings.clone() };
                Original::with_flaws(after, abi.clone(), settings, flaws)
            }
            false => {
                Original::with_abi(after, abi.clone(), Settings { forms, ..self.settings.clone() })
            }
        };
        let next = forms.filter(|_| judgement.verdict == Verdict::Proved).map(next);
        (judgement, next)
    }

    fn with_abi(
        function: &'f Function,
        abi: Abi,
        settings: Settings,
    ) -> Result<Self, Box<Judgement>> {
        let flaws = diagnose(function, &abi, settings.forms[0]);
        Self::with_flaws(function, abi, settings, flaws)
    }

    fn with_flaws(
        function: &'f Function,
        abi: Abi,
        settings: Settings,
        flaws: Vec<Diagnostic>,
    ) -> Result<Self, Box<Judgement>> {
        let is_unmodelled = |flaw: &Diagnostic| flaw.rule() == Rule::Unsupported;
        let (unmodelled, flaws): (Vec<_>, Vec<_>) = flaws.into_iter().partition(is_unmodelled);
        let unmodelled = unmodelled.into_iter().next();
        match flaws.first().filter(|flaw| !flaw.rule().is_stale_flag()) {
            // What the model lacks may be what makes the rest look wrong.
            Some(flaw) => Err(Box::new(Judgement::of_flaw(
                Side::Original,
                function,
                unmodelled.as_ref().unwrap_or(flaw),
            ))),
            None => Ok(Self { function, settings, abi, stale_flags: flaws, unmodelled }),
        }
    }

    /// The function itself.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    /// What is observed outside it.
    pub fn abi(&self) -> &Abi {
        &self.abi
    }

    /// The verdict on `after` as a pass's result for it.
    pub fn judge(&self, after: &Function) -> Judgement {
        self.judge_stage(after, None).0
    }

    /// Asks the interpreter and the prover apart, to test the prover's soundness: how the
    /// interpreter tells `after` from the original, if it does, and whether `after` is proved.
    /// Every flaw of `after` must leave it a meaning.
    pub fn cross_examine(&self, after: &Function) -> (Option<String>, bool) {
        let bridge = Bridge::of(self.function, after, &self.abi);
        bridge.map_or((None, false), |bridge| self.with_pair(&bridge, values::cross_examine))
    }

    fn with_pair<R>(&self, bridge: &Bridge, work: impl FnOnce(Pair) -> R) -> R {
        work(Program::pair(&Prepared::pair(bridge, &self.abi), &self.abi))
    }

    /// The same as [`Self::blame_input`].
    pub fn excuse(&self, judgement: Judgement) -> Judgement {
        self.blame_input(judgement)
    }

    /// `judgement`, unless a stale flag in the original may have misled the pass.
    pub fn blame_input(&self, mut judgement: Judgement) -> Judgement {
        match self.stale_flags.first() {
            Some(flaw)
                if !matches!(judgement.verdict, Verdict::Proved | Verdict::OracleConflict) =>
            {
                Judgement::of_flaw(Side::Original, self.function, flaw)
            }
            _ => {
                judgement.warnings.extend(
                    self.stale_flags
                        .iter()
                        .map(|flaw| format!("in the original, {}", flaw.describe(self.function))),
                );
                judgement
            }
        }
    }

    /// `abi` is that of `after`.
    fn judge_fairly(&self, after: &Function, abi: &Abi, mut flaws: Vec<Diagnostic>) -> Judgement {
        if let Some(refusal) = self.unsupported() {
            let is_same = !after.blocks.is_empty()
                && self.function.is_identical_to(after)
                && flaws
                    .iter()
                    .all(|flaw| flaw.rule() == Rule::Unsupported || flaw.rule().is_stale_flag())
                && describe_unmodelled_change(self.function, after, abi).is_none();
            return if is_same && self.settings.oracles.contains(&Oracle::Prover) {
                Judgement::unchanged()
            } else {
                refusal
            };
        }
        if flaws.iter().all(|flaw| flaw.rule().is_stale_flag()) {
            flaws.splice(..0, diagnose_change(self.function, after, abi));
        }
        let ill_formed = |flaw: &Diagnostic| Judgement::of_flaw(Side::Result, after, flaw);
        // Passes rename registers and delete instructions, so stale flags are matched by count.
        let alike = |all: &[Diagnostic], flaw: &Diagnostic| {
            all.iter().filter(|f| f.rule() == flaw.rule()).count()
        };
        let mut kinds = flaws.chunk_by(|a, b| a.rule() == b.rule());
        let flaw =
            kinds.find(|all| all.len() > alike(&self.stale_flags, &all[0])).map(|all| &all[0]);
        if let Some(flaw) = flaw.filter(|flaw| !flaw.rule().leaves_meaning()) {
            return ill_formed(flaw);
        }
        let bridge = match Bridge::of(self.function, after, &self.abi) {
            Ok(bridge) => bridge,
            Err(Refusal::Flaw(flaw)) => return ill_formed(&flaw),
            Err(Refusal::Doubt(change)) => {
                // A prologue may rightly take a register that the original had no business to read.
                let flaw = flaw
                    .filter(|own| !own.rule().is_stale_flag() || abi.restored == self.abi.restored);
                return flaw.map_or_else(|| uncovered("the result", change), ill_formed);
            }
        };
        let [before, result] = bridge.sides();
        let is_placed = bridge.placement.is_some() || bridge.local_block.is_some();
        let mut judgement = if bridge.placement.is_none() && result.has_new_shared_slot(before) {
            uncovered("the result", "has a spill slot that is more than a place for a register")
        } else if self.settings.spares_unchanged() && !is_placed && before.is_repeated_by(result) {
            Judgement::unchanged()
        } else {
            self.with_pair(&bridge, |pair| values::compare(pair, &self.settings))
        };
        match (flaw, judgement.verdict) {
            (Some(flaw), Verdict::Proved | Verdict::Unproved)
                if self.is_brought_out(flaw, after, abi) =>
            {
                let change = "has a flag that only the original's live-ins kept from being stale";
                return uncovered("the result", change);
            }
            (
                Some(flaw),
                Verdict::Proved | Verdict::Unproved | Verdict::Suspect | Verdict::InvalidOutput,
            ) => {
                return Judgement {
                    first_difference: judgement.first_difference,
                    ..ill_formed(flaw)
                };
            }
            // Hardware may do anything with an instruction whose registers overlap.
            (Some(flaw), Verdict::OracleConflict)
                if matches!(flaw.problem, Problem::Overlap(_)) =>
            {
                return ill_formed(flaw);
            }
            (Some(flaw), _) => judgement.warnings.push(ill_formed(flaw).reason),
            (None, Verdict::Proved) => {
                if let Some(change) = bridge.unmodelled_change(&self.abi) {
                    return uncovered("no value differs, but the result", change);
                }
            }
            (None, _) => {}
        }
        judgement
    }

    /// Whether `flaw` is a stale flag on bits above a narrow `implicit-def`, in a result of another shape. Live-ins
    /// leave such bits out, so to merge two blocks is enough to bring it about.
    fn is_brought_out(&self, flaw: &Diagnostic, after: &Function, abi: &Abi) -> bool {
        if !flaw.rule().is_stale_flag() || self.function.has_shape_of(after) {
            return false;
        }
        let mut widened = after.clone();
        for instruction in widened.instructions_mut() {
            let narrow = |own: &&RegOperand| own.implicit && after.shape(own).is_narrow();
            let defs: Vec<_> = instruction.defs().filter(narrow).copied().collect();
            for def in defs {
                let whole =
                    |unit: Unit| RegOperand { reg: unit.whole().into(), ends_value: false, ..def };
                instruction.operands.extend(def.units().iter().map(|unit| whole(unit).into()));
            }
        }
        let flaws = diagnose(&widened, abi, self.result_form());
        !flaws.iter().any(|own| own.rule().is_stale_flag())
    }

    /// Where no pass is named, an original that shows itself to be in two-address form must stay so.
    fn result_form(&self) -> Form {
        let has_tied_virtual = || {
            self.function
                .instructions()
                .any(|i| i.ties().any(|(def, _)| i.reg(def).virt().is_some()))
        };
        let is_two_address =
            || diagnose(self.function, &self.abi, Form::TwoAddress).len() == self.stale_flags.len();
        match self.settings.forms {
            [Form::Any, Form::Any] if has_tied_virtual() && is_two_address() => Form::TwoAddress,
            [_, form] => form,
        }
    }
}

fn uncovered(subject: &str, change: impl Display) -> Judgement {
    let reason = format!("{subject} {change}, which no proof covers");
    Judgement::because(Verdict::Unproved, Cause::NoProof(Obstacle::UnmodelledChange), reason)
}

fn allocates_frame_pointer(original: &Function, result: &Function) -> bool {
    let has = |side: &Function, kind: fn(&RegOperand) -> bool| {
        side.instructions().flat_map(Instruction::regs).any(kind)
    };
    !original.virtuals.is_empty()
        && has(result, |own| own.renamable && own.units().contains(Unit::FP))
        && !has(result, |own| own.virt().is_some())
}
