//! Tells whether a finding has the cause of a known case.
//!
//! A case that the llc under test gets right excuses nothing. Of the others, one with the finding's id is its
//! cause. But one mistake can end in several verdicts and messages, each with an id of its own. So a case also
//! counts if it needs the same options and fails on the same versions, and has a trigger that the finding
//! can't do without, or fails in the same way and holds everything unusual that the finding holds.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use copyproof_generate::shrink_candidates;
use copyproof_mir::{Function, Module};
use copyproof_oracle::{Settings, Verdict};

use super::signature::{shows_trigger, trigger_of, triggers_of};
use super::{
    Case, Checker, Header, Symptom, is_artifact, is_wrong_value, replayable_files, verdict_on,
};
use crate::error::Result;
use crate::target::{Llc, TargetChoice, TargetKind, flag_parts};

/// Older versions lack much of what a case may hold, and tell little.
const NEAREST_VERSIONS: usize = 3;

/// How many smaller functions are tried for one that fails without the trigger.
const MOST_VARIANTS: usize = 200;

/// These choose a processor or a way through the pipeline, and switch on no part of a pass.
const INCIDENTAL_FLAGS: [&str; 10] = [
    "mcpu",
    "mattr",
    "global-isel",
    "global-isel-abort",
    "tail-dup-size",
    "regalloc",
    "O0",
    "O1",
    "O2",
    "O3",
];

/// The known case that stands for a finding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KnownCase {
    /// The id of its own finding.
    pub id: String,
    /// Its file.
    pub path: PathBuf,
    /// Its report, such as `llvm/llvm-project#65601`.
    pub upstream: Option<String>,
}

/// The known cases, and what has been learnt by running them.
pub(crate) struct Known {
    /// Each failing function by itself, with the id of its finding.
    pub(crate) cases: Vec<(String, Case)>,
    /// By a case's text and an llc: whether it fails, if it can be run there.
    runs: Mutex<HashMap<(String, PathBuf), Option<bool>>>,
    /// By a finding's text and an llc: the place of the case that looks like it.
    likenesses: Mutex<HashMap<(String, PathBuf), Option<usize>>>,
}

impl KnownCase {
    /// The address of its report, if that is named as GitHub does it.
    pub fn link(&self) -> Option<String> {
        let (project, number) = self.upstream.as_ref()?.split_once('#')?;
        let is_plain = project.chars().all(|c| c.is_ascii_alphanumeric() || "-_/".contains(c));
        let number: u32 = number.parse().ok().filter(|_| is_plain)?;
        Some(format!("https://github.com/{project}/issues/{number}"))
    }

    fn of((id, case): &(String, Case)) -> Self {
        Self { id: id.clone(), path: case.path.clone(), upstream: header(case).upstream.clone() }
    }
}

/// The id of each failing function under `paths`, with its case cut down to that function.
pub(crate) fn known_cases(paths: &[PathBuf]) -> Result<Vec<(String, Case)>> {
    let mut known = Vec::new();
    for path in paths {
        for file in replayable_files(path)?.iter().filter(|file| !is_artifact(file)) {
            let case = Case::read(file)?;
            for (id, function) in case.finding_ids().into_iter().zip(&case.module.functions) {
                let mut alone = case.clone();
                alone.module.functions = vec![function.clone()];
                known.push((id, alone));
            }
        }
    }
    Ok(known)
}

fn header(case: &Case) -> &Header {
    case.header.as_ref().expect("only a case with a header has an id")
}

fn settings(case: &Case) -> Settings {
    let mut settings = Settings::default();
    (settings.abi.after_prologue, settings.locates) = (header(case).after_prologue, false);
    settings
}

fn trigger(case: &Case) -> Option<String> {
    let function = &case.module.functions[0];
    trigger_of(header(case).guilty_pass(), function, case.result_of(function))
}

fn triggers(case: &Case) -> BTreeSet<&'static str> {
    let function = &case.module.functions[0];
    triggers_of(header(case).guilty_pass(), function, case.result_of(function))
}

fn switches(case: &Case) -> BTreeSet<(&str, Option<&str>)> {
    let flags = header(case).llc_args.iter().map(|arg| flag_parts(arg));
    flags.filter(|(name, _)| !INCIDENTAL_FLAGS.contains(name)).collect()
}

impl Known {
    pub(crate) fn read(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            cases: known_cases(paths)?,
            runs: Mutex::default(),
            likenesses: Mutex::default(),
        })
    }

    pub(crate) fn with_id(&self, id: &str) -> Option<KnownCase> {
        self.cases.iter().find(|(own, _)| own == id).map(KnownCase::of)
    }

    /// The case that has the cause of `found`, whose id is `id`. Without an llc in `target`, only ids are compared.
    pub(crate) fn cause_of(
        &self,
        id: &str,
        found: &Case,
        target: &TargetChoice,
    ) -> Option<KnownCase> {
        let look_alike = || {
            let (llc, all) = (target.llc.as_ref()?, || {
                self.likenesses.lock().expect("nothing panics with the lock held")
            });
            let key = (found.text(), llc.clone());
            let earlier = all().get(&key).copied();
            let place = earlier.unwrap_or_else(|| self.look_alike(found, &target.on_llc(llc)));
            all().insert(key, place);
            self.cases.get(place?)
        };
        self.namesake(id, target).or_else(look_alike).map(KnownCase::of)
    }

    /// Whether every finding with this id is known, whatever its case.
    pub(crate) fn excuses(&self, id: &str, target: &TargetChoice) -> bool {
        self.namesake(id, target).is_some()
    }

    /// If it is, the versions that its known case lists.
    pub(crate) fn versions_of(&self, id: &str, target: &TargetChoice) -> Option<&[u32]> {
        Some(&header(&self.namesake(id, target)?.1).llvm_versions)
    }

    /// The first case with this id that `target` doesn't get right.
    fn namesake(&self, id: &str, target: &TargetChoice) -> Option<&(String, Case)> {
        let llc = target.llc.as_ref().map(|llc| target.on_llc(llc));
        let is_fixed =
            |case| llc.as_ref().is_some_and(|llc| self.fails(case, llc, llc) == Some(false));
        self.cases.iter().find(|(own, case)| own == id && !is_fixed(case))
    }

    fn look_alike(&self, found: &Case, target: &TargetChoice) -> Option<usize> {
        let (ours, wanted) = (header(found), trigger(found));
        let is_needed = LazyCell::new(|| {
            wanted.as_ref().is_some_and(|wanted| needs_trigger(found, wanted, target))
        });
        let is_alike = |known: &Case| {
            let theirs = header(known);
            let same_symptom = Symptom::of_header(theirs) == Symptom::of_header(ours);
            let same_trigger = wanted.is_some() && trigger(known) == wanted;
            // Every wrong value has the same symptom, so that says nothing.
            let shows_no_more = same_symptom
                && !is_wrong_value(ours.expect)
                && triggers(found).is_subset(&triggers(known));
            // Something more unusual may only be what lets the damage show.
            let function = &found.module.functions[0];
            let has_trigger_too = same_symptom
                && trigger(known).is_some_and(|own| {
                    !same_trigger
                        && shows_trigger(
                            ours.guilty_pass(),
                            function,
                            found.result_of(function),
                            &own,
                        )
                });
            let is_candidate = (same_trigger || shows_no_more || has_trigger_too)
                && switches(known) == switches(found)
                && self.fails(known, target, target) == Some(true);
            is_candidate
                && match self.have_one_history([known, found], target) {
                    Some(agree) => agree && (shows_no_more || has_trigger_too || *is_needed),
                    None => same_trigger && same_symptom && *is_needed,
                }
        };
        let is_of_pass = |known: &Header| {
            known.target == TargetKind::Llc && known.guilty_pass() == ours.guilty_pass()
        };
        self.cases.iter().position(|(_, known)| is_of_pass(header(known)) && is_alike(known))
    }

    /// Whether both fail on the same versions, if another version can tell.
    fn have_one_history(&self, both: [&Case; 2], target: &TargetChoice) -> Option<bool> {
        let own = target
            .llc
            .as_deref()
            .and_then(|path| Llc::open(path).ok())
            .map_or(0, |llc| llc.version);
        let mut others: Vec<_> = Llc::installed().filter(|llc| llc.version != own).collect();
        others.sort_by_key(|llc| llc.version.abs_diff(own));
        let agreements = others.iter().take(NEAREST_VERSIONS).filter_map(|llc| {
            let [known, found] =
                both.map(|case| self.fails(case, target, &target.on_llc(&llc.path)));
            Some(known? == found?)
        });
        agreements.reduce(|a, b| a && b)
    }

    /// `None` if it can't be run on `llc` as it was found, or that would take a time limit.
    fn fails(&self, case: &Case, target: &TargetChoice, llc: &TargetChoice) -> Option<bool> {
        let own = Some(header(case)).filter(|own| own.expect != Verdict::Hung)?;
        let runs = || self.runs.lock().expect("nothing panics with the lock held");
        let key = (case.text(), llc.llc.clone()?);
        if let Some(fails) = runs().get(&key) {
            return *fails;
        }
        let checked = own_flags(case, target, llc)
            .and_then(|choice| verdict_on(&choice, &own.chain, &settings(case), &case.module).ok());
        let fails = match checked?.judgement.verdict {
            // A crash may not come on every run, and some cases fail only in the pipeline.
            Verdict::Proved => Some(false).filter(|_| {
                own.ir.is_none() && own.expect != Verdict::Crashed || !is_listed(own, llc)
            }),
            verdict => verdict.is_failure().then_some(true),
        };
        runs().insert(key, fails);
        fails
    }
}

fn is_listed(header: &Header, llc: &TargetChoice) -> bool {
    llc.llc
        .iter()
        .filter_map(|path| Llc::open(path).ok())
        .any(|own| header.llvm_versions.contains(&own.version))
}

/// `llc` with the flags of `case` alone. Those that the user has given `target` need no other leave.
fn own_flags(case: &Case, target: &TargetChoice, llc: &TargetChoice) -> Option<TargetChoice> {
    let given = target.llc_args.iter().filter(|arg| header(case).llc_args.contains(arg));
    case.with_flags(&TargetChoice { llc_args: given.cloned().collect(), ..llc.clone() }).ok()
}

/// Whether every smaller function that fails as `found` does has `trigger` too.
fn needs_trigger(found: &Case, trigger: &str, target: &TargetChoice) -> bool {
    let own = header(found);
    let try_it = || {
        let checker =
            Checker::new(&own_flags(found, target, target)?, own.chain.clone(), settings(found))
                .ok()?;
        let smaller = shrink_candidates(
            &found.module.functions[0],
            &checker.settings.abi,
            own.chain.input_form(),
        );
        let named = (0..MOST_VARIANTS)
            .zip(smaller)
            .map(|(number, own)| Function { name: format!("f{number}"), ..own });
        let module = Module { embedded_ir: None, functions: named.collect() };
        let verdicts = checker.check(&module).ok()?;
        let mut failing = module
            .functions
            .iter()
            .zip(&verdicts)
            .filter(|(_, checked)| Symptom::of(checked) == Symptom::of_header(own));
        Some(failing.all(|(function, checked)| {
            trigger_of(own.guilty_pass(), function, checked.after.as_ref())
                .is_some_and(|own| own == trigger)
        }))
    };
    try_it().unwrap_or(false)
}
