//! Whether a finding shows the same bug as a known case.

use copyproof_generate::features;
use copyproof_harness::oracle::{Settings, Verdict};
use copyproof_harness::{Case, Header, Llc, TargetChoice, replay};

/// It must have the same verdict and mechanism, need the same flags apart from features, be gone from the first
/// version that fixed the known one, and if it is a crash, have the same kind of input.
pub(crate) fn is_same_bug(known: &Case, found: &Case) -> bool {
    let [old, new] = [known, found].map(|case| case.header.as_ref().unwrap());
    let newest = old.llvm_versions.last().copied();
    let first_fixed =
        || Llc::installed().filter(|llc| Some(llc.version) > newest).min_by_key(|llc| llc.version);
    known.finding_ids() == found.finding_ids()
        && switches(old).eq(switches(new))
        && first_fixed().is_none_or(|llc| verdict(found, llc) != old.expect)
        && (old.expect != Verdict::Crashed || crash_signs(known) == crash_signs(found))
}

/// A campaign keeps a feature only where llc needs it, and may have found the bug with another reserved register.
fn switches(header: &Header) -> impl Iterator<Item = &String> {
    header.llc_args.iter().filter(|arg| !arg.starts_with("-mattr="))
}

fn verdict(case: &Case, llc: Llc) -> Verdict {
    let mut choice = TargetChoice::default();
    choice.llc = Some(llc.path);
    replay(&case.path, &choice, None, None, &Settings::default()).unwrap()[0]
        .checked
        .judgement
        .verdict
}

/// llc's crashes here are wild reads, whose stacks vary, so the kind of input must tell them apart.
fn crash_signs(case: &Case) -> [bool; 2] {
    let has =
        |names: &[&str]| features(&case.module.functions[0]).any(|name| names.contains(&name));
    [has(&["tuple"]), has(&["implicit-def", "undef-use"])]
}
