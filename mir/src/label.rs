//! What stands between a block's number and its colon, as in `bb.1.lpad (landing-pad, align 16):`.

use crate::Block;
use crate::name::split_name;
use crate::parse::span::Span;

impl Block {
    /// The name after its number, and the list in brackets.
    fn split_label(&self) -> (&str, &str) {
        let label = self.label.as_deref().unwrap_or_default();
        let (name, rest) = label.strip_prefix('.').map_or(("", label), split_name);
        let list = rest.trim().strip_prefix('(').and_then(|list| list.strip_suffix(')'));
        (name, list.unwrap_or_default())
    }

    /// The items in brackets, such as `landing-pad` or `align 16`.
    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        let list = Some(self.split_label().1).filter(|list| !list.is_empty());
        let items = list.and_then(|list| Span::of(list).items().ok());
        items.into_iter().flatten().map(|item| item.text)
    }

    /// Replaces each attribute with what `change` makes of it, if anything.
    pub(crate) fn change_attributes(
        &mut self,
        keeps_name: bool,
        change: impl FnMut(&str) -> Option<String>,
    ) {
        let name = Some(self.split_label().0).filter(|name| keeps_name && !name.is_empty());
        let mut label = name.map(|name| format!(".{name}")).unwrap_or_default();
        let attributes: Vec<_> = self.attributes().filter_map(change).collect();
        if !attributes.is_empty() {
            label += &format!(" ({})", attributes.join(", "));
        }
        self.label = (!label.is_empty()).then(|| label.into());
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.label.as_ref().is_some_and(|label| label.contains(name))
            && self.attributes().any(|attribute| attribute == name)
    }

    /// Whether a call that throws leads to it.
    pub fn is_landing_pad(&self) -> bool {
        self.has_attribute("landing-pad")
    }

    /// In any version's words.
    pub(crate) fn is_address_taken(&self) -> bool {
        self.attributes().any(|attribute| split_name(attribute).0.ends_with("address-taken"))
    }

    /// The name of its block of LLVM IR, by which `blockaddress` refers to it.
    pub(crate) fn ir_name(&self) -> &str {
        let listed = self.attributes().filter_map(|own| Some(own.split_once("%ir-block.")?.1));
        listed.last().unwrap_or(self.split_label().0)
    }
}
