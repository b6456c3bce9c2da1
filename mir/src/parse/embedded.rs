//! What the embedded LLVM IR says about each function's registers.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::UnitSet;
use crate::abi::{Declaration, FramePointer, Metadata};
use crate::alias::EmbeddedIr;
use crate::name::{escape, numbered, split_name, unescape_name};
use crate::platform::{general, reserved_by_features};
use crate::processor::switches_neon_off;

/// The attributes without quotes that steer the back end, and that LLVM 13 reads.
const PLAIN_ATTRIBUTES: [&str; 12] = [
    "cold",
    "minsize",
    "naked",
    "noinline",
    "noredzone",
    "noreturn",
    "nounwind",
    "optnone",
    "optsize",
    "shadowcallstack",
    "speculative_load_hardening",
    "strictfp",
];

/// The starts of the quoted attributes that a result must keep.
const KEPT_ATTRIBUTES: [&str; 5] =
    ["\"aarch64_", "\"patchable-", "\"probe-stack", "\"stack-probe", "\"no-stack-arg"];

/// A `define` line.
pub(crate) struct Definition<'t> {
    /// As it is written, with any quotes.
    pub(crate) name: &'t str,
    /// What comes before the name, and what follows it.
    lead: &'t str,
    rest: &'t str,
    /// The attribute groups that it names.
    groups: Vec<&'t str>,
    /// Whether an argument or the result is in SVE registers.
    passes_scalable: bool,
}

/// What `ir` declares of each function that it defines, by name.
pub(super) fn declarations(ir: &Arc<str>) -> FxHashMap<String, Declaration> {
    let whole = Arc::new(EmbeddedIr::new(ir.clone()));
    let (triple, twice, metadata) = (triple(ir).map(Into::into), returning_twice(ir), metadata(ir));
    let declare = |own: &Definition| Declaration {
        triple: triple.clone(),
        returning_twice: twice.clone(),
        metadata,
        ir: Some(whole.clone()),
        ..own.declaration()
    };
    definitions(ir).map(|own| (unescape_name(own.name), declare(&own))).collect()
}

/// IR that defines the functions `names` as `ir` does, but with no arguments and no code.
pub(crate) fn outline(ir: &str, names: &[&str]) -> Option<String> {
    let by_name: FxHashMap<_, _> =
        definitions(ir).map(|own| (unescape_name(own.name), own)).collect();
    let mut text =
        triple(ir).map(|own| format!("  target triple = \"{own}\"\n")).unwrap_or_default();
    for name in names {
        let definition = by_name.get(*name)?;
        let (convention, argument) = match definition.convention() {
            Some("swifterror") => ("swiftcc", "i8** swifterror %error"),
            other => (other.unwrap_or("ccc"), ""),
        };
        let is_wanted = |word: &&str| word.starts_with('"') || PLAIN_ATTRIBUTES.contains(word);
        let attributes = definition.attributes().filter(is_wanted).collect::<Vec<_>>().join(" ");
        // Older versions refuse this value. They mean the same by the other.
        let attributes = attributes.replace("non-leaf-no-reserve", "non-leaf");
        let name = escape(name.as_bytes());
        _ = writeln!(
            text,
            "  define {convention} void @{name}({argument}) {attributes} {{ unreachable }}"
        );
    }
    Some(text)
}

/// The first name on each line that has the attribute, itself or through a group.
fn returning_twice(ir: &str) -> Arc<[Box<str>]> {
    const ATTRIBUTE: &str = "returns_twice";
    let marked = ir.lines().filter(|line| line.contains(ATTRIBUTE));
    let mut marks: Vec<_> = marked
        .map(|line| {
            line.trim()
                .strip_prefix("attributes ")
                .and_then(|rest| words(rest).next())
                .unwrap_or(ATTRIBUTE)
        })
        .collect();
    marks.dedup();
    let lines = ir
        .lines()
        .filter(|line| !marks.is_empty() && words(line).any(|word| marks.contains(&word)));
    lines
        .filter_map(|line| Some(format!("@{}", split_name(line.split_once('@')?.1).0).into()))
        .collect()
}

fn metadata(ir: &str) -> Metadata {
    let lines = ir.lines().map(str::trim);
    let nodes: Vec<_> = lines.filter(|line| numbered(line, "!").is_some()).collect();
    let last = nodes.iter().filter_map(|line| Some(numbered(line, "!")?.0)).max();
    let count = last.map_or(0, |number| number.saturating_add(1));
    Metadata { count, hash: FxBuildHasher.hash_one(nodes) }
}

fn triple(ir: &str) -> Option<&str> {
    let rest = ir.lines().find_map(|line| line.trim().strip_prefix("target triple"))?;
    rest.split('"').nth(1).filter(|name| !name.is_empty())
}

pub(crate) fn definitions(ir: &str) -> impl Iterator<Item = Definition<'_>> {
    let lines = ir.lines().map(str::trim);
    let groups = lines.clone().filter_map(|line| line.strip_prefix("attributes ")?.split_once('='));
    let groups: FxHashMap<_, _> = groups.map(|(name, list)| (name.trim(), list)).collect();
    let structs = lines.clone().filter_map(|line| line.split_once(" = type "));
    let scalable: Vec<_> = structs.filter(|(_, members)| passes_scalable(members)).collect();
    lines.filter_map(move |line| {
        let (lead, rest) = line.strip_prefix("define ")?.split_once('@')?;
        let (name, rest) = split_name(rest);
        let groups = words(rest).filter_map(|word| groups.get(word).copied()).collect();
        let types = scalable.iter().fold(format!("{lead} {rest}"), |types, (name, _)| {
            [' ', ',', ')', ']'].iter().fold(types, |types, end| {
                types.replace(&format!("{name}{end}"), &format!("<vscale x 1 x i8>{end}"))
            })
        });
        Some(Definition { name, lead, rest, groups, passes_scalable: passes_scalable(&types) })
    })
}

/// The words of `text`, of which `"key"="a value"` is one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_word = move |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && " \t,(){}".contains(c)
    };
    text.split(ends_word).filter(|word| !word.is_empty())
}

impl<'t> Definition<'t> {
    /// Those of the function and of its arguments, and some other words.
    fn attributes(&self) -> impl Iterator<Item = &'t str> {
        let line = self.rest.split(" section ").next().unwrap_or_default();
        self.groups.iter().copied().chain([line]).flat_map(words)
    }

    fn has(&self, attribute: &str) -> bool {
        self.attributes().any(|own| own == attribute)
    }

    fn value_of(&self, key: &str) -> Option<&'t str> {
        let value = |own: &'t str| own.strip_prefix('"')?.strip_prefix(key)?.strip_prefix("\"=");
        Some(self.attributes().find_map(value)?.trim_matches('"'))
    }

    fn convention(&self) -> Option<&'t str> {
        let stated = self.lead.split(' ').find(|word| is_convention(word));
        let is_plain = matches!(stated, None | Some("ccc" | "fastcc" | "tailcc" | "swiftcc"));
        if self.has("swifterror") {
            Some("swifterror")
        } else if is_plain && self.passes_scalable {
            // Passing an SVE register changes the convention without a word.
            Some("aarch64_sve_vector_pcs")
        } else {
            stated
        }
    }

    fn declaration(&self) -> Declaration {
        let (convention, features) = (self.convention(), self.value_of("target-features"));
        let reserved = reserved_by_features(UnitSet::EMPTY, features.unwrap_or_default())
            | general(if self.has("speculative_load_hardening") { &[16] } else { &[] })
            | general(if convention == Some("graalcc") { &[27, 28] } else { &[] });
        let is_realigned =
            self.attributes().any(|own| own == "\"stackrealign\"" || own.starts_with("alignstack"));
        let frame_pointer = match is_realigned {
            true => Some(FramePointer::Always),
            false => self.value_of("frame-pointer").map(FramePointer::from_name),
        };
        // llc adds and rewrites others as it reads a file.
        let is_kept = |word: &&str| {
            PLAIN_ATTRIBUTES.contains(word)
                || KEPT_ATTRIBUTES.iter().any(|start| word.starts_with(start))
        };
        let attributes: BTreeSet<_> = self.attributes().filter(is_kept).collect();
        Declaration {
            triple: None,
            ir: None,
            returning_twice: Arc::default(),
            reserved,
            lacks_neon: switches_neon_off(features.unwrap_or_default()),
            has_sve: features.is_some_and(|all| all.split(',').any(|own| own.starts_with("+sve"))),
            metadata: Metadata::default(),
            is_defined: true,
            frame_pointer,
            convention: convention.map(Into::into),
            attributes: attributes.into_iter().map(Into::into).collect(),
        }
    }
}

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
