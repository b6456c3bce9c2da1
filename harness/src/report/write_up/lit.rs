//! A lit test that fails for as long as the bug is there.

use copyproof_mir::{Function, Module};
use copyproof_oracle::Verdict;

use super::Bug;
use super::checks::{Checks, Line, body};
use super::versions::Row;
use crate::check::{Checker, TEST};
use crate::target::{Llc, TargetChoice, flag_parts, join_flags, pass_flags};

/// Scripts may look for the test under this name too.
pub(super) const FORMER_NAME: &str = "regression.test";

/// The name and the text of the test. `None` if no test of one pass can show the failure.
pub(super) fn test(failure: &Bug, llc: &Llc, rows: &[Row]) -> Option<(&'static str, String)> {
    let judgement = &failure.checked.judgement;
    // lit and FileCheck would act on some words with a colon.
    let summary = format!("Without the fix, this is {}. {}", judgement.verdict, judgement.reason);
    let summary = summary.replace(char::is_control, " ").replace(':', ",");
    let fails_by_itself = failure.checked.after.is_none();
    if failure.needs_pipeline {
        let (flags, ir) = (join_flags(&failure.choice.llc_args), failure.header.ir.as_ref()?);
        let pass = failure.header.guilty_pass().last_llc_name(llc.version);
        let text = format!(
            "; RUN: llc {flags} -verify-machineinstrs -stop-after={pass} -o - %s | FileCheck %s\n\n; {summary}\n\n; CHECK: body:\n\n{ir}"
        );
        return failure.makes_llc_fail().then_some(("regression.ll", text));
    }
    let own_flags = flags(failure, llc);
    // Only llc's own text is sure to match in every detail, and these runs are worth being late.
    let print = |llc: &Llc, flags: &[String], module: &Module| {
        let flags =
            [flags, &["-simplify-mir", "-verify-machineinstrs", "-o=-"].map(String::from)].concat();
        failure
            .run_llc(llc, &flags, module, Some(failure.choice.timeout))
            .ok()
            .map(|printed| body(&printed))
    };
    let wrong = (!fails_by_itself).then(|| print(llc, &own_flags, &failure.module)).flatten();
    let reprint = |function: Function| {
        let mut flags = own_flags.clone();
        flags
            .iter_mut()
            .filter(|flag| flag_parts(flag).0 == "run-pass")
            .for_each(|flag| *flag = "-run-pass=none".into());
        let mut function = function;
        copyproof_mir::Dialect::of(llc.version).convert(&mut function);
        let lines =
            print(llc, &flags, &Module { functions: vec![function], ..failure.module.clone() })?;
        Checks::telling_apart(&[lines], wrong.as_deref())
    };

    // A later version may have the very fix.
    let mut unaffected: Vec<_> = rows.iter().filter(|row| row.right_result.is_some()).collect();
    unaffected
        .sort_by_key(|row| (row.llc.version < llc.version, row.llc.version.abs_diff(llc.version)));
    let printed: Vec<_> = unaffected
        .iter()
        .filter_map(|row| Some((row.llc.version, print(&row.llc, &own_flags, &failure.module)?)))
        .collect();
    let rights: Vec<_> = printed.iter().map(|(_, lines)| lines.clone()).collect();
    let of_version = |version: u32| format!("the result of LLVM {version}");
    let found = Checks::telling_apart(&rights, wrong.as_deref())
        .map(|checks| (of_version(printed[0].0), checks));
    let found = found.or_else(|| {
        unaffected.iter().find_map(|row| {
            Some((of_version(row.llc.version), reprint(row.right_result.clone()?)?))
        })
    });
    // These may differ from what a fix gives, so they serve only where llc doesn't fail the test by itself.
    let found = found.or_else(|| {
        wrong.as_ref()?;
        other_right_results(failure)
            .into_iter()
            .find_map(|(source, function)| Some((source.into(), reprint(function)?)))
    });
    let checks = match (found, &wrong) {
        (Some((source, checks)), _) => format!(
            "# The checks are from {source}, which copyproof has proved right.\n\n{}",
            checks.text("# ")
        ),
        (None, Some(wrong)) => telltale(failure, wrong),
        (None, None) => "# CHECK: bb.0{{.*}}\n".into(),
    };
    let command = command(failure, llc, "%s");
    let text = format!(
        "# RUN: {command} -simplify-mir -o - | FileCheck --match-full-lines %s\n# END.\n\n# {summary}\n{checks}\n{}",
        failure.module
    );
    Some((TEST, text))
}

/// The original, where the pass may leave that as it is, and the built-in pass's result.
fn other_right_results(failure: &Bug) -> Vec<(&'static str, Function)> {
    let chain = &failure.header.chain;
    let may_stay = chain
        .rows()
        .iter()
        .all(|pass| pass.forms[0] == pass.forms[1] && pass.name != "postrapseudos");
    let checker = Checker::new(&TargetChoice::default(), chain.clone(), failure.settings.clone());
    let checked = checker.and_then(|own| own.check(&failure.module)).into_iter().flatten();
    let ours =
        checked.filter(|own| own.judgement.verdict == Verdict::Proved).filter_map(|own| own.after);
    let unchanged = may_stay.then(|| ("the unchanged input", failure.function().clone()));
    unchanged
        .into_iter()
        .chain(ours.map(|own| ("the result of copyproof's own pass", own)))
        .collect()
}

/// Where no right result is known, all that can be said is that the wrong one must change.
fn telltale(failure: &Bug, wrong: &[Line]) -> String {
    let given = body(&failure.function().to_string());
    let blamed = failure
        .checked
        .judgement
        .first_difference
        .as_ref()
        .map(|first| body(&format!("body:\n {}", first.after)));
    let is_new = |line: &&Line| !line.is_blank() && !given.contains(line);
    let line = wrong
        .iter()
        .find(|line| blamed.iter().flatten().any(|own| own == *line))
        .or_else(|| wrong.iter().rfind(is_new))
        .or(wrong.last());
    format!(
        "# No right result is known. After the fix, run update_mir_test_checks.py.\n\n# CHECK: bb.0{{{{.*}}}}\n# CHECK-NOT: {}\n",
        line.map(|line| line.pattern(&mut Vec::new())).unwrap_or_default()
    )
}

pub(super) fn flags(failure: &Bug, llc: &Llc) -> Vec<String> {
    pass_flags(
        failure.header.chain.rows(),
        &failure.choice.llc_args,
        Some(llc.version),
        Some(failure.function()),
    )
}

/// The command that runs the pass on `file`, which must be quoted for a shell.
pub(super) fn command(failure: &Bug, llc: &Llc, file: &str) -> String {
    format!("llc {} -verify-machineinstrs -x mir {file}", join_flags(&flags(failure, llc)))
}
