//! One function on its way down: what to try next, and whether that still fails in the same way.

use std::sync::Arc;
use std::time::Instant;

use copyproof_generate::{
    ShrinkStep, canonical, shrink_around, shrink_candidates_from, standalone,
};
use copyproof_mir::{Abi, Function, Instruction, Location, Module, Reg};
use copyproof_oracle::{Oracle, Settings, Side, Verdict};

use crate::check::hidden::loses_value;
use crate::check::{Checked, Checker, Symptom, Transformed};
use crate::error::Result;
use crate::target::{Failure, Residents, RunOptions};

/// A function's candidates in one run have about so many instructions at most.
const INSTRUCTIONS_PER_ROUND: usize = 1500;

/// Larger functions are first cut down to the surroundings of their failure.
const FOCUS_FROM: usize = 150;

/// What the functions that are shrunk together have in common.
#[derive(Clone, Copy)]
pub(super) struct Terms<'r> {
    pub(super) checker: &'r Checker,
    pub(super) deadline: Option<Instant>,
    pub(super) progress: &'r dyn Fn(usize),
    pub(super) residents: &'r Residents,
}

pub(super) struct Reducer<'r> {
    terms: Terms<'r>,
    embedded_ir: Option<Arc<str>>,
    always_verifies: bool,
    /// Whether a candidate must not fail on the baseline.
    stays_new: bool,
    function: Function,
    checked: Checked,
    phase: Phase,
    /// The step that made each of the candidates that are being tried.
    steps: Vec<ShrinkStep>,
}

enum Phase {
    /// It is tried without its embedded IR, before it is shrunk and after.
    DroppingIr {
        is_shrunk: bool,
    },
    /// `tried` of its candidates have not failed in the same way.
    Shrinking {
        untried: Box<dyn Iterator<Item = (ShrinkStep, Function)>>,
        tried: usize,
    },
    Tidying,
    Done,
}

impl Terms<'_> {
    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A candidate that is proved is dropped, so its proof needs no test unless that is what fails.
    pub(super) fn settings(&self, group: &[&mut Reducer]) -> Settings {
        let mut settings = self.checker.settings.clone();
        settings.tests_proofs =
            group.iter().any(|own| own.checked.judgement.verdict == Verdict::OracleConflict);
        settings
    }
}

impl<'r> Reducer<'r> {
    /// For the last function of `module`.
    pub(super) fn new(terms: Terms<'r>, module: Module, mut checked: Checked) -> Self {
        let Module { embedded_ir, mut functions } =
            checked.respelt.take().map_or(module, |own| *own);
        let mut function = functions.pop().expect("the module has a function");
        terms.checker.respell(&mut function);
        let phase = Phase::DroppingIr { is_shrunk: false };
        Self {
            terms,
            embedded_ir,
            always_verifies: false,
            stays_new: false,
            function,
            checked,
            phase,
            steps: Vec::new(),
        }
    }

    /// One that starts where this is.
    pub(super) fn anew(&self) -> Self {
        let start = Self::new(self.terms, self.module(&self.function), self.checked.clone());
        Self { always_verifies: self.always_verifies, stays_new: self.stays_new, ..start }
    }

    /// Where the verifier has not seen this function before and refuses it too, that is the end of it.
    pub(super) fn always_verifying(&self) -> Result<Self> {
        Ok(match self.refusal()? {
            Some(checked) => Self { checked, phase: Phase::Done, ..self.anew() },
            None => Self { always_verifies: true, ..self.anew() },
        })
    }

    pub(super) fn staying_new(&self) -> Self {
        Self { stays_new: true, ..self.anew() }
    }

    pub(super) fn into_result(self) -> (Module, Checked) {
        (Module { embedded_ir: self.embedded_ir, functions: vec![self.function] }, self.checked)
    }

    fn module(&self, function: &Function) -> Module {
        Module { embedded_ir: self.embedded_ir.clone(), functions: vec![function.clone()] }
    }

    pub(super) fn id(&self) -> String {
        Symptom::of(&self.checked).id(
            &self.terms.checker.chain,
            &self.function,
            self.checked.after.as_ref(),
        )
    }

    pub(super) fn ask_baseline(&mut self) -> Result<()> {
        let module = self.module(&self.function);
        self.terms.checker.ask_baseline(&module, std::slice::from_mut(&mut self.checked))
    }

    /// As the baseline has said.
    pub(super) fn is_old(&self) -> bool {
        self.checked.is_old()
    }

    /// As it says now.
    pub(super) fn is_old_there(&self) -> Result<bool> {
        self.fails_on_baseline(&self.function, &self.checked)
    }

    fn fails_on_baseline(&self, function: &Function, checked: &Checked) -> Result<bool> {
        let function = Function { name: self.function.name.clone(), ..function.clone() };
        let mut verdicts = [Checked::bare(checked.judgement.clone())];
        self.terms.checker.ask_baseline(&self.module(&function), &mut verdicts)?;
        Ok(verdicts[0].is_old())
    }

    /// LLVM's verifier would abort on the results of many candidates.
    pub(super) fn skips_verifier(&self) -> bool {
        self.checked.outranks_verifier() && !self.always_verifies
    }

    /// The verdict with that verifier, if it is another after all. With lanes tracked it refuses some originals that
    /// ours takes, and in a chain it may reject the result of an earlier stage.
    pub(super) fn refusal(&self) -> Result<Option<Checked>> {
        let Terms { checker, residents, .. } = self.terms;
        let is_chain = checker.chain.rows().len() > 1;
        if !self.skips_verifier() || !is_chain && !checker.target.tracks_lanes_in(&self.function) {
            return Ok(None);
        }
        let (embedded_ir, residents) = (self.embedded_ir.as_deref(), Some(residents));
        let options = RunOptions {
            embedded_ir,
            residents,
            only_verifies: !is_chain,
            ..RunOptions::default()
        };
        let all = checker.check_each(std::slice::from_ref(&self.function), options)?;
        Ok(all.into_iter().flatten().find(|own| {
            own.judgement.verdict == Verdict::InvalidInput || own.stage != self.checked.stage
        }))
    }

    /// Embedded IR ties a function to its name, and a program that dies takes the other candidates with it.
    pub(super) fn can_share_runs(&self) -> bool {
        let survives = self.skips_verifier() || self.checked.judgement.verdict == Verdict::Suspect;
        survives && self.embedded_ir.is_none() && !self.terms.checker.target.is_in_process()
    }

    pub(super) fn dies_of(&self, failure: &Failure) -> bool {
        Symptom::new(failure.verdict(), self.checked.stage, &failure.cause())
            == Symptom::of(&self.checked)
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.phase, Phase::Done)
    }

    pub(super) fn embedded_ir_of_candidates(&self) -> Option<Arc<str>> {
        self.embedded_ir.clone().filter(|_| !matches!(self.phase, Phase::DroppingIr { .. }))
    }

    /// What to try next: about `count` candidates, and more the longer none has been adopted.
    pub(super) fn propose(&mut self, count: usize) -> Vec<Function> {
        let (terms, abi) = (self.terms, &self.terms.checker.settings.abi);
        let is_in_process = terms.checker.target.is_in_process();
        let most = match is_in_process || self.embedded_ir.is_some() {
            true => 1,
            false => (INSTRUCTIONS_PER_ROUND / (self.function.instruction_count() + 1)).max(4),
        };
        loop {
            match &mut self.phase {
                Phase::DroppingIr { .. } if self.embedded_ir.is_some() => {
                    let bare =
                        Function { declaration: Default::default(), ..self.function.clone() };
                    // The built-in passes don't read the IR, and so can't tell whether llc would miss it.
                    return [standalone(&self.function)]
                        .into_iter()
                        .chain((!is_in_process).then_some(bare))
                        .collect();
                }
                Phase::Shrinking { untried, tried } => {
                    let in_time = untried.take_while(|_| !terms.is_late());
                    let (steps, candidates): (Vec<_>, Vec<_>) =
                        in_time.take((count + *tried).min(most)).unzip();
                    (*tried, self.steps) = (*tried + candidates.len(), steps);
                    if !candidates.is_empty() {
                        return candidates;
                    }
                }
                Phase::Tidying => return vec![canonical(&self.function, abi)],
                Phase::Done => return Vec::new(),
                Phase::DroppingIr { .. } => {}
            }
            self.end_phase();
        }
    }

    fn end_phase(&mut self) {
        self.phase = match self.phase {
            Phase::DroppingIr { is_shrunk: false } => self.shrinking(ShrinkStep::default()),
            Phase::Shrinking { .. } => Phase::DroppingIr { is_shrunk: true },
            Phase::DroppingIr { is_shrunk: true } => Phase::Tidying,
            Phase::Tidying | Phase::Done => Phase::Done,
        }
    }

    fn shrinking(&self, first: ShrinkStep) -> Phase {
        let (checker, current) = (self.terms.checker, self.function.clone());
        let (abi, form) = (checker.settings.abi, checker.chain.input_form());
        let focus = self.focus().filter(|_| current.instruction_count() > FOCUS_FROM);
        let focused = focus.map(|focus| shrink_around(&current, &abi, form, focus));
        let focused = focused.into_iter().flatten().map(|own| (ShrinkStep::default(), own));
        let blind =
            std::iter::once_with(move || shrink_candidates_from(&current, &abi, form, first));
        Phase::Shrinking { untried: Box::new(focused.chain(blind.flatten())), tried: 0 }
    }

    /// The place in the original that the verdict speaks of.
    fn focus(&self) -> Option<Location> {
        if let Some(first) = &self.checked.judgement.first_difference
            && self.checked.is_about_original
        {
            return Some(first.locations[0]);
        }
        let (spot, blocks) = (self.checked.judgement.spot?, &self.function.blocks);
        let is_first_stage =
            self.checked.stage.is_none_or(|pass| pass == self.terms.checker.chain.rows()[0]);
        if spot.side == Side::Original && is_first_stage {
            return Some(spot.location);
        }
        // The place is in another function, which has most of its blocks in common with this one.
        let block = blocks.position(|block| Some(block.number) == self.checked.judgement.block)?;
        Some(Location { block, index: spot.location.index.min(blocks[block].instructions.len()) })
    }

    /// Moves on to the first of what it has proposed that fails in the same way, if one does.
    pub(super) fn adopt_first(&mut self, candidates: Vec<(&Function, Transformed)>) {
        let in_time = candidates.into_iter().enumerate().take_while(|_| !self.terms.is_late());
        let mut judged = in_time.filter_map(|(place, (function, transformed))| {
            let checked = self.terms.checker.judge(transformed).filter(|own| self.is_same(own))?;
            if self.is_about_saved_register(function, &checked)
                && !self.is_about_saved_register(&self.function, &self.checked)
            {
                return None;
            }
            let is_wanted =
                !self.stays_new || matches!(self.fails_on_baseline(function, &checked), Ok(false));
            is_wanted.then_some((place, function, checked))
        });
        let found = judged.next();
        let place = found.map(|(place, function, mut checked)| {
            let name = self.function.name.clone();
            checked.after.iter_mut().for_each(|after| after.name.clone_from(&name));
            self.embedded_ir = self.embedded_ir_of_candidates();
            (self.function, self.checked) = (Function { name, ..function.clone() }, checked);
            place
        });
        match (&self.phase, place) {
            (Phase::Shrinking { .. }, Some(place)) => {
                (self.terms.progress)(self.function.instruction_count());
                self.phase = self.shrinking(self.steps[place]);
            }
            (Phase::Shrinking { .. }, None) => {}
            _ => self.end_phase(),
        }
    }

    /// Whether what differs is a callee-saved register that no instruction passes on. Any function that has lost its
    /// epilogue would fail in that way, and through no fault of the pass.
    fn is_about_saved_register(&self, function: &Function, checked: &Checked) -> bool {
        let spot = checked.judgement.spot.filter(|_| loses_value(&checked.judgement));
        let Some(Reg::Phys(wrong)) = spot.and_then(|own| own.register) else { return false };
        let restored = Abi::of(function, &self.terms.checker.settings.abi).restored;
        let mut passed =
            function.instructions().flat_map(Instruction::reads).filter(|own| own.implicit);
        restored.iter().any(|own| own.units().intersects(wrong.units()))
            && !passed.any(|own| own.units().intersects(wrong.units()))
    }

    fn is_same(&self, candidate: &Checked) -> bool {
        let (old, new) = (&self.checked.judgement, &candidate.judgement);
        // A wrong value that the hardware shows must not shrink to one that it doesn't.
        let keeps_hardware = new.confirmed_by.contains(&Oracle::Unicorn)
            || !old.confirmed_by.contains(&Oracle::Unicorn);
        let is_alike = match (old.verdict, new.verdict) {
            (Verdict::Unproved, Verdict::Unproved | Verdict::Suspect | Verdict::Miscompiled) => {
                true
            }
            (Verdict::Suspect, Verdict::Miscompiled) => old.guessed.is_some(),
            _ => Symptom::of(candidate) == Symptom::of(&self.checked),
        };
        is_alike && keeps_hardware && self.checked.stage == candidate.stage
    }
}
