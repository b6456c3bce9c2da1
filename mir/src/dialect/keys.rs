//! The keys around a function's body, and the attributes of its blocks.

use std::ops::RangeInclusive;

use super::{Dialect, LATER};
use crate::name::split_name;
use crate::yaml::{Node, Value};
use crate::{Block, Function};

/// The keys that some versions refuse, at any depth, with the versions that read each. llc works out
/// for itself what these say, or does without.
const KEYS: [(&str, RangeInclusive<u32>); 26] = [
    ("failsVerification", 14..=LATER),
    ("tracksDebugUserValues", 14..=LATER),
    ("callsEHReturn", 15..=LATER),
    ("callsUnwindInit", 15..=LATER),
    ("functionContext", 15..=LATER),
    ("hasEHCatchret", 15..=20),
    ("hasEHFunclets", 15..=LATER),
    ("hasEHScopes", 15..=LATER),
    ("debugInstrRef", 16..=LATER),
    ("entry_values", 17..=LATER),
    ("isOutlined", 17..=LATER),
    ("isCalleeSavedInfoValid", 19..=LATER),
    ("calledGlobals", 20..=LATER),
    ("flags", 20..=LATER),
    ("hasFakeUses", 20..=LATER),
    ("isSSA", 20..=LATER),
    ("noPhis", 20..=LATER),
    ("noVRegs", 20..=LATER),
    ("hasEHContTarget", 21..=LATER),
    ("stackSizeSVE", 21..=21),
    ("hasStackFrame", 22..=LATER),
    ("hasStreamingModeChanges", 22..=LATER),
    ("stackSizePPR", 22..=LATER),
    ("stackSizeZPR", 22..=LATER),
    ("framePointerPolicy", 23..=LATER),
    ("prefetch-targets", 23..=LATER),
];

/// The same for the attributes of blocks.
const BLOCK_ATTRIBUTES: [(&str, RangeInclusive<u32>); 4] = [
    ("inlineasm-br-indirect-target", 14..=LATER),
    ("bb_id", 16..=LATER),
    ("call-frame-size", 18..=LATER),
    ("ehscope-entry", 22..=LATER),
];

impl Dialect {
    fn refuses(self, table: &[(&str, RangeInclusive<u32>)], name: &str) -> bool {
        table.iter().any(|(own, versions)| *own == name && !self.is_among(versions))
    }

    pub(super) fn convert_keys(self, function: &mut Function) {
        function.attributes.retain(|attribute| !self.refuses(&KEYS, &attribute.key));
        // LLVM 23 makes a FAKE_USE for a named register, denies that it has any, and won't read that back.
        if function.property("hasFakeUses") == Some(false)
            && function.instructions().any(|own| own.name() == "FAKE_USE")
        {
            function.attributes.retain(|attribute| attribute.key != "hasFakeUses");
        }
        for attribute in &mut function.attributes {
            attribute.retain_entries(|key, value| match key.as_str() {
                "savePoint" | "restorePoint" => self.convert_point(value),
                "class" => {
                    let other = value.text().and_then(|name| self.other_class_name(name));
                    other.into_iter().for_each(|name| *value = Node::scalar(name));
                    true
                }
                "stack-id" if self.version < 22 => {
                    if value.text() == Some("scalable-predicate-vector") {
                        *value = Node::scalar("scalable-vector");
                    }
                    true
                }
                _ => !self.refuses(&KEYS, key),
            });
        }
    }

    /// Since LLVM 22 it is a list of blocks, where it was one block. Says whether it stays.
    fn convert_point(self, point: &mut Node) -> bool {
        match (&point.value, self.version >= 22) {
            (Value::Scalar(block), true) if block.is_empty() => return false,
            (Value::Scalar(_), true) => {
                let entry = Node::new(Value::Map(vec![(Node::scalar("point"), point.clone())]));
                *point = Node::new(Value::List(vec![entry]));
            }
            (Value::List(entries), false) => match entries.first().and_then(|own| own.get("point"))
            {
                Some(block) => *point = block.clone(),
                None => return false,
            },
            _ => {}
        }
        true
    }

    /// LLVM 16 told apart the blocks whose address the IR takes from those whose address a pass does.
    pub(super) fn convert_label(self, block: &mut Block) {
        let other_form = |attribute: &str| match (split_name(attribute).0, self.version >= 16) {
            ("address-taken", true) => Some(Some("machine-block-address-taken")),
            ("machine-block-address-taken" | "ir-block-address-taken", false) => {
                Some(Some("address-taken"))
            }
            (name, _) => self.refuses(&BLOCK_ATTRIBUTES, name).then_some(None),
        };
        if block.attributes().any(|attribute| other_form(attribute).is_some()) {
            block.change_attributes(true, |own| {
                other_form(own).unwrap_or(Some(own)).map(Into::into)
            });
        }
    }
}
