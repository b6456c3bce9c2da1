//! The metadata that keeps accesses apart: the types of `!tbaa`, and scopes.

use super::embedded::{EmbeddedIr, items};
use crate::MemoryOperand;

/// No chain of types is longer, unless it is a cycle.
const LONGEST_CHAIN: usize = 64;

/// An access to a scalar of type `access`, which lies at `offset` in an object of type `base`.
struct Tag<'t> {
    base: &'t str,
    access: &'t str,
    offset: u64,
}

pub(super) fn keep_apart(ir: &EmbeddedIr, pair: &[MemoryOperand; 2]) -> bool {
    let node = |side: usize, kind| {
        let (_, number) = pair[side].tags().find(|(own, _)| *own == kind)?;
        operands(ir, &format!("!{number}"))
    };
    let by_type = || {
        let [ours, theirs] = [0, 1].map(|side| Tag::read(&node(side, "!tbaa")?));
        have_other_types(ir, [&ours?, &theirs?])
    };
    let by_scope =
        |side: usize| is_outside(ir, &node(side, "!alias.scope")?, &node(1 - side, "!noalias")?);
    [by_type(), by_scope(0), by_scope(1)].contains(&Some(true))
}

fn operands<'t>(ir: &'t EmbeddedIr, node: &str) -> Option<Vec<&'t str>> {
    Some(items(ir.definition(node)?.trim_start_matches("distinct ").strip_prefix("!{")?))
}

fn number(operand: &str) -> Option<u64> {
    operand.strip_prefix("i64 ")?.parse().ok()
}

impl<'t> Tag<'t> {
    fn read(operands: &[&'t str]) -> Option<Self> {
        let [base, access, offset, ..] = operands else { return None };
        Some(Self { base, access, offset: number(offset)? })
    }
}

/// The type `outer`, then that of its member at `offset`, and so on up to the root. Each comes with
/// the offset within it. The only member of a scalar is the type that it is a kind of.
fn chain<'t>(ir: &'t EmbeddedIr, outer: &'t str, offset: u64) -> Option<Vec<(&'t str, u64)>> {
    let mut all = vec![(outer, offset)];
    while all.len() < LONGEST_CHAIN {
        let (node, offset) = all[all.len() - 1];
        let operands = operands(ir, node)?;
        // A type of the newer format starts with its parent.
        let (_, members) = operands.split_first().filter(|(name, _)| name.starts_with("!\""))?;
        let member = |own: &[&'t str]| Some((own[0], own.get(1).map_or(Some(0), |at| number(at))?));
        let members = members.chunks(2).map(member).collect::<Option<Vec<_>>>()?;
        if members.is_empty() {
            return Some(all);
        }
        let (inner, start) = members.into_iter().rfind(|(_, start)| *start <= offset)?;
        all.push((inner, offset - start));
    }
    None
}

/// Two accesses can meet only if the object of one can be a part of the object of the other.
fn have_other_types(ir: &EmbeddedIr, tags: [&Tag; 2]) -> Option<bool> {
    let [ours, theirs] = tags.map(|tag| chain(ir, tag.access, 0));
    let (ours, theirs) = (ours?, theirs?);
    let (common, _) = ours.iter().find(|own| theirs.contains(own))?;
    for (outer, inner) in [(tags[0], tags[1]), (tags[1], tags[0])] {
        if outer.base == outer.access && outer.access == *common {
            return Some(false);
        }
        let path = chain(ir, outer.base, outer.offset)?;
        if let Some((part, offset)) = path.into_iter().find(|(part, _)| *part == inner.base) {
            return Some(offset != inner.offset && part != outer.access && part != inner.access);
        }
    }
    Some(true)
}

/// Whether, in some domain, all of `scopes` are among those that the other access keeps out of.
fn is_outside(ir: &EmbeddedIr, scopes: &[&str], avoided: &[&str]) -> Option<bool> {
    let domains = scopes.iter().map(|scope| operands(ir, scope)?.get(1).copied());
    let domains = domains.collect::<Option<Vec<_>>>()?;
    let is_avoided = |domain| {
        scopes.iter().zip(&domains).all(|(scope, own)| own != domain || avoided.contains(scope))
    };
    Some(domains.iter().any(is_avoided))
}
