//! Shrinks failing functions, for as long as each fails in the same way.
//!
//! A run of llc has its price, so several functions are shrunk in step and their candidates share runs. What each
//! becomes doesn't depend on the others.

mod reducer;

use std::time::Instant;

use copyproof_mir::Module;

use self::reducer::{Reducer, Terms};
use super::{Checked, Checker};
use crate::error::Result;
use crate::target::{Failure, Residents, RunOptions};

/// How many candidates cost as much as a run by itself: of a program that must be started, and of a resident llc.
const CANDIDATES_FOR_A_START: usize = 32;
const CANDIDATES_FOR_A_RESIDENT: usize = 8;

/// The smallest module found that fails as the last function of `module` does in `checked`, with
/// its verdict. Every step is run and judged afresh, so the result is well-formed.
///
/// A function that is `unproved`, or `suspect` for its opaque instructions, may become
/// `miscompiled` on the way. One that the baseline gets right stays so, unless it has the cause of an old failure.
pub fn reduce(
    checker: &Checker,
    module: Module,
    checked: Checked,
    deadline: Option<Instant>,
) -> Result<(Module, Checked)> {
    reduce_with_progress(checker, module, checked, deadline, &|_| ())
}

/// The same, and `progress` gets the size of each smaller function.
pub fn reduce_with_progress(
    checker: &Checker,
    module: Module,
    checked: Checked,
    deadline: Option<Instant>,
    progress: &dyn Fn(usize),
) -> Result<(Module, Checked)> {
    if module.functions.is_empty() {
        return Ok((module, checked));
    }
    let terms = Terms { checker, deadline, progress, residents: &Residents::default() };
    Ok(reduce_together(terms, vec![(module, checked)])?.remove(0))
}

/// [`reduce`] for each of `failures`, none of whose modules may be empty.
pub(crate) fn reduce_all(
    checker: &Checker,
    failures: Vec<(Module, Checked)>,
    deadline: Option<Instant>,
    residents: &Residents,
) -> Result<Vec<(Module, Checked)>> {
    reduce_together(Terms { checker, deadline, progress: &|_| (), residents }, failures)
}

fn reduce_together(
    terms: Terms,
    failures: Vec<(Module, Checked)>,
) -> Result<Vec<(Module, Checked)>> {
    let starts: Vec<_> = failures
        .into_iter()
        .map(|(module, checked)| Reducer::new(terms, module, checked))
        .collect();
    let finish = |(start, mut reducer): (Reducer, Reducer)| {
        if reducer.is_old() && !start.is_old_there()? {
            // It may have slipped from a new bug to an old one.
            let new = run_twice_if_refused(terms, &[start.staying_new()])?.remove(0);
            if new.id() != reducer.id() {
                reducer = new;
            }
        }
        Ok(reducer.into_result())
    };
    let done = run_twice_if_refused(terms, &starts)?;
    starts.into_iter().zip(done).map(finish).collect()
}

fn run_twice_if_refused<'r>(terms: Terms<'r>, starts: &[Reducer<'r>]) -> Result<Vec<Reducer<'r>>> {
    let mut all: Vec<_> = starts.iter().map(Reducer::anew).collect();
    run(terms, &mut all)?;
    for (done, start) in all.iter_mut().zip(starts) {
        if done.refusal()?.is_some() {
            *done = start.always_verifying()?;
            run(terms, std::slice::from_mut(done))?;
        }
        done.ask_baseline()?;
    }
    Ok(all)
}

fn run(terms: Terms, reducers: &mut [Reducer]) -> Result<()> {
    let (sharing, apart): (Vec<_>, Vec<_>) =
        reducers.iter_mut().partition(|own| own.can_share_runs());
    let (unverified, verified) = sharing.into_iter().partition(|own| own.skips_verifier());
    let groups = [unverified, verified].into_iter().chain(apart.into_iter().map(|own| vec![own]));
    for mut group in groups {
        while !group.is_empty() && !terms.is_late() {
            run_round(terms, &mut group)?;
            group.retain(|own| !own.is_done());
        }
    }
    Ok(())
}

/// One run of the target, on some candidates of each of `group`.
fn run_round(terms: Terms, group: &mut [&mut Reducer]) -> Result<()> {
    let Terms { checker, deadline, residents, .. } = terms;
    let price = if checker.target.can_reside() {
        CANDIDATES_FOR_A_RESIDENT
    } else {
        CANDIDATES_FOR_A_START
    };
    let share = price / group.len().isqrt();
    let (mut candidates, mut counts) = (Vec::new(), Vec::new());
    for reducer in group.iter_mut() {
        let own = reducer.propose(share.max(2));
        counts.push(own.len());
        candidates.extend(own);
    }
    for (number, candidate) in candidates.iter_mut().enumerate().skip(1) {
        candidate.name = format!("{}.{number}", candidate.name);
    }
    candidates.iter_mut().for_each(|candidate| checker.respell(candidate));
    let (embedded_ir, settings) = (group[0].embedded_ir_of_candidates(), terms.settings(group));
    let is_enough = |failure: &Failure| matches!(&*group, [only] if only.dies_of(failure));
    let options = RunOptions {
        embedded_ir: embedded_ir.as_deref(),
        without_verifier: group[0].skips_verifier(),
        deadline,
        stop_at: Some(&is_enough),
        residents: Some(residents),
        ..RunOptions::default()
    };
    let transformed = checker.transform(&candidates, |_| settings.clone(), options)?;
    let mut all = candidates.iter().zip(transformed);
    for (reducer, count) in group.iter_mut().zip(counts) {
        reducer.adopt_first(all.by_ref().take(count).collect());
    }
    Ok(())
}
