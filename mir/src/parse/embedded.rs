//! What the embedded LLVM IR says about each function's registers.

use rustc_hash::FxHashMap;

use crate::UnitSet;
use crate::abi::{Declaration, FramePointer};
use crate::platform::{general, reserved_by_features};

/// Whether `word` of a `define` line names a calling convention.
fn is_convention(word: &str) -> bool {
    let is_like_one = word.ends_with("cc")
        || word.ends_with("_pcs")
        || word.starts_with("cc")
        || word.contains("cc_");
    is_like_one && !word.contains(['%', '"'])
}

/// Whether a list of types has an SVE register: not a pointer to one, nor an attribute's type.
fn passes_scalable(types: &str) -> bool {
    let mut vectors = types.match_indices("<vscale ").map(|(at, _)| types.split_at(at));
    types.contains("svcount")
        || vectors.any(|(lead, rest)| {
            let is_pointer = rest.split_once('>').is_some_and(|(_, rest)| rest.starts_with('*'));
            let is_attribute =
                lead.strip_suffix('(').is_some_and(|lead| lead.ends_with(char::is_alphabetic));
            !is_pointer && !is_attribute
        })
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
        let is_scalable = passes_scalable(lead) || passes_scalable(rest);
        let is_plain = matches!(convention, None | Some("ccc" | "fastcc" | "tailcc" | "swiftcc"));
        let convention =
            if is_scalable && is_plain { Some("aarch64_sve_vector_pcs") } else { convention };
        let has = |word| shared.clone().chain([rest]).any(|text| text.contains(word));
        let features = attribute("target-features").unwrap_or_default();
        let reserved = reserved_by_features(UnitSet::EMPTY, features)
            | general(if has("speculative_load_hardening") { &[16] } else { &[] })
            | general(if convention == Some("graalcc") { &[27, 28] } else { &[] });
        let frame_pointer = match attribute("frame-pointer") {
            _ if has("\"stackrealign\"") => Some(FramePointer::Always),
            Some("none") => Some(FramePointer::Never),
            Some("non-leaf-no-reserve") => Some(FramePointer::WithCalls),
            when => when.map(|_| FramePointer::Always),
        };
        let declaration = Declaration {
            triple: triple.map(Into::into),
            reserved,
            is_defined: true,
            frame_pointer,
            convention: has_error_register.then_some("swifterror").or(convention).map(Into::into),
        };
        Some((name, declaration))
    };
    lines.filter_map(declaration).collect()
}
