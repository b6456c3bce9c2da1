//! What the embedded LLVM IR says about each function's registers.

use rustc_hash::FxHashMap;

use crate::abi::{Declaration, reserved_by_features};
use crate::{Bank, Unit};

/// Whether `word` of a `define` line names a calling convention.
fn is_convention(word: &str) -> bool {
    word.ends_with("cc") || word.ends_with("_pcs") || word.starts_with("cc") || word.contains("cc_")
}

/// The declaration of each function that `ir` defines, by name.
pub(crate) fn declarations(ir: &str) -> FxHashMap<&str, Declaration> {
    let lines = ir.lines().map(str::trim);
    let triple = lines.clone().find_map(|line| line.strip_prefix("target triple"));
    let triple = triple.and_then(|rest| rest.split('"').nth(1)).filter(|name| !name.is_empty());
    let groups: FxHashMap<_, _> = lines
        .clone()
        .filter_map(|line| line.strip_prefix("attributes ")?.split_once(" ="))
        .collect();
    let declaration = |line| {
        let (lead, rest) = str::strip_prefix(line, "define ")?.split_once('@')?;
        let (name, rest) =
            rest.strip_prefix('"').map_or(rest.split_once('('), |quoted| quoted.split_once('"'))?;
        let shared = rest.split(' ').filter_map(|word| groups.get(word).copied());
        let attribute = |key: &str| {
            let mut texts = shared.clone().chain([rest]);
            texts.find_map(|text| text.split_once(&format!("\"{key}\"=\""))?.1.split('"').next())
        };
        let has_error_register = rest.split([' ', ',', ')']).any(|word| word == "swifterror");
        let convention = lead.split(' ').find(|word| is_convention(word));
        // Passing an SVE register changes the convention without a word.
        let is_scalable =
            [lead, rest].iter().any(|part| part.contains("<vscale ") || part.contains("svcount"));
        let is_plain = matches!(convention, None | Some("ccc" | "fastcc"));
        let convention =
            if is_scalable && is_plain { Some("aarch64_sve_vector_pcs") } else { convention };
        let mut reserved = reserved_by_features(attribute("target-features").unwrap_or_default());
        if shared.clone().chain([rest]).any(|text| text.contains("speculative_load_hardening")) {
            reserved.insert(Unit::new(Bank::General, 16));
        }
        let declaration = Declaration {
            triple: triple.map(Into::into),
            reserved,
            is_defined: true,
            keeps_frame_pointer: attribute("frame-pointer").is_some_and(|when| when != "none"),
            convention: has_error_register.then_some("swifterror").or(convention).map(Into::into),
        };
        Some((name, declaration))
    };
    lines.filter_map(declaration).collect()
}
