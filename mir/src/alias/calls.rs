//! What a call of the IR says of its result and its arguments, there or where the callee is declared.

use super::embedded::{EmbeddedIr, items};
use crate::name::{split_name, unescape_name};

/// A direct call.
pub(super) struct Call<'t> {
    site: Signature<'t>,
    callee: Option<Signature<'t>>,
}

struct Signature<'t> {
    /// All that stands before the callee's name.
    lead: &'t str,
    name: &'t str,
    arguments: Vec<&'t str>,
}

pub(super) fn has_word(text: &str, wanted: &str) -> bool {
    text.split([' ', '(']).any(|word| word == wanted)
}

impl<'t> Signature<'t> {
    fn read(line: &'t str) -> Option<Self> {
        let (lead, rest) = line.split_once('@')?;
        let (name, rest) = split_name(rest);
        Some(Self { lead, name, arguments: items(rest.strip_prefix('(')?) })
    }
}

impl<'t> Call<'t> {
    pub(super) fn read(ir: &'t EmbeddedIr, instruction: &'t str) -> Option<Self> {
        let site = Signature::read(instruction)?;
        let callee = ir
            .function(&unescape_name(site.name))
            .and_then(|text| Signature::read(text.lines().next()?));
        (has_word(site.lead, "call") || has_word(site.lead, "invoke"))
            .then_some(Self { site, callee })
    }

    fn signatures(&self) -> impl Iterator<Item = &Signature<'t>> {
        std::iter::once(&self.site).chain(&self.callee)
    }

    pub(super) fn returns_new_object(&self) -> bool {
        self.signatures().any(|own| has_word(own.lead, "noalias"))
    }

    /// The variable whose address in this thread it gives, if that is what it does.
    pub(super) fn thread_local(&self) -> Option<&'t str> {
        let is_intrinsic = self.site.name.starts_with("llvm.threadlocal.address.");
        self.site.arguments.first().copied().filter(|_| is_intrinsic)
    }

    /// The arguments of which the callee keeps no copy.
    pub(super) fn borrowed(&self) -> impl Iterator<Item = &'t str> {
        let is_borrowed =
            |text: &&str| has_word(text, "nocapture") || text.contains(" captures(none)");
        let all = self.site.arguments.iter().enumerate();
        all.filter(move |(place, _)| {
            self.signatures().any(|own| own.arguments.get(*place).is_some_and(is_borrowed))
        })
        .map(|(_, own)| *own)
    }
}
