//! Whether a finding shows the same bug as a known case.

use std::process::Command;

use copyproof_harness::oracle::{Settings, Verdict};
use copyproof_harness::{Case, Llc, TargetChoice, replay};

/// How many of a crash's innermost frames must agree. The first few are the signal handler's.
const FRAMES: usize = 8;

/// It must have the same verdict and mechanism, need the same flags, be gone from the first
/// version that fixed the known one, and if it is a crash, die in the same code.
pub(crate) fn is_same_bug(known: &Case, found: &Case, version: u32) -> bool {
    let [old, new] = [known, found].map(|case| case.header.as_ref().unwrap());
    let newest = old.llvm_versions.last().copied();
    let first_fixed =
        || Llc::installed().filter(|llc| Some(llc.version) > newest).min_by_key(|llc| llc.version);
    known.finding_ids() == found.finding_ids()
        && old.llc_args == new.llc_args
        && first_fixed().is_none_or(|llc| verdict(found, llc) != old.expect)
        && (old.expect != Verdict::Crashed || stack(known, version) == stack(found, version))
}

fn verdict(case: &Case, llc: Llc) -> Verdict {
    let mut choice = TargetChoice::default();
    choice.llc = Some(llc.path);
    replay(&case.path, &choice, None, None, &Settings::default()).unwrap()[0]
        .checked
        .judgement
        .verdict
}

/// Where in its page each frame's address lies, which is the same wherever llc is loaded.
fn stack(case: &Case, version: u32) -> Vec<String> {
    let pass = format!("-run-pass={}", case.header.as_ref().unwrap().chain);
    let mut command = Command::new(format!("llc-{version}"));
    command.args(["-mtriple=aarch64-linux-gnu", "-disable-symbolication", "-o=/dev/null", &pass]);
    let errors = command.arg(&case.path).output().unwrap().stderr;
    let errors = String::from_utf8_lossy(&errors);
    let addresses =
        errors.split_whitespace().filter(|word| word.starts_with("0x") && word.len() == 18);
    let frames: Vec<_> = addresses.take(FRAMES).map(|address| address[15..].into()).collect();
    assert!(!frames.is_empty(), "llc printed no stack: {errors}");
    frames
}
