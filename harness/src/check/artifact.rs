//! The inputs of libFuzzer, as cases.

use std::path::Path;

use arbitrary::Unstructured;
use copyproof_generate::{Config, function, stretched};
use copyproof_mir::{AbiOptions, Function};

use super::{Case, Checked, Header};
use crate::error::{Error, Result};
use crate::files::read_bytes;
use crate::target::{Chain, MOVES_ARE_COPIES, PassKind, TargetChoice, TargetKind};

/// How libFuzzer's artifacts are named.
const ARTIFACTS: [&str; 6] =
    ["crash-", "leak-", "minimized-from-", "oom-", "slow-unit-", "timeout-"];

/// The fuzz targets whose inputs are for something else than a pass.
const WITHOUT_PASS: [&str; 5] = ["campaign", "emulator", "header", "parser", "soundness"];

/// An artifact, or an input of a libFuzzer corpus, which is named by its SHA-1.
pub(crate) fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hash = name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    !name.ends_with(".mir") && (is_hash || ARTIFACTS.iter().any(|prefix| name.starts_with(prefix)))
}

/// Like [`Case::read_partly`], for libFuzzer's inputs too.
pub(crate) fn read_any(
    path: &Path,
    chain: Option<&Chain>,
) -> Result<(Case, Vec<(Function, Checked)>)> {
    if is_artifact(path) {
        Ok((read_artifact(path, chain)?, Vec::new()))
    } else {
        Case::read_partly(path)
    }
}

/// The function that a pass's fuzz target makes of the bytes in `path`. libFuzzer keeps inputs in
/// a folder that is named after their target.
fn read_artifact(path: &Path, chain: Option<&Chain>) -> Result<Case> {
    let bytes = read_bytes(path)?;
    let whole = std::path::absolute(path).map_err(Error::at(path))?;
    let folder = whole.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let named = chain.map_or("machine-cp".into(), Chain::to_string);
    let decoded = decode_input(&folder, &bytes)
        .or_else(|| decode_input(&named, &bytes))
        .filter(|_| !WITHOUT_PASS.contains(&&*folder));
    let Some((chain, choice, function)) = decoded else {
        return Err(Error::Usage(format!(
            "{}: this input runs no pass; replay it with `cargo fuzz run {folder} FILE`",
            path.display()
        )));
    };
    let header =
        Header { target: TargetKind::Builtin, llc_args: choice.llc_args, ..Header::new(chain) };
    Ok(Case { path: path.into(), module: function.into(), header: Some(header) })
}

/// The passes, the options and the function that `bytes` stand for in the target named `target`.
pub(crate) fn decode_input(target: &str, bytes: &[u8]) -> Option<(Chain, TargetChoice, Function)> {
    let bytes = stretched(bytes);
    let mut u = Unstructured::new(&bytes);
    let is_variant = u.arbitrary().unwrap_or(false);
    let phis = if is_variant { "strong-phi-elimination" } else { "phi-node-elimination" };
    let names = match target {
        "chain" => format!("peephole-opt,{phis},twoaddressinstruction,register-coalescer"),
        _ => target.replace('_', "-"),
    };
    let chain: Chain = names.parse().ok()?;
    let llc_args =
        (is_variant && chain.passes() == [PassKind::MachineCp]).then(|| MOVES_ARE_COPIES.into());
    let choice =
        TargetChoice { llc_args: llc_args.into_iter().collect(), ..TargetChoice::default() };
    let config =
        Config { form: chain.input_form(), llvm_version: None, abi: AbiOptions::default() };
    Some((chain, choice, function("f", &config, &mut u)))
}
