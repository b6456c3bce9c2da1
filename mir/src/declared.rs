//! What a function's YAML declares. A result must declare the same, unless a rule here says why not.

use std::collections::BTreeMap;

use crate::Function;
use crate::yaml::{Node, Value};

#[derive(Clone, Copy)]
enum Leeway {
    /// It is checked elsewhere, or no code depends on it.
    Any,
    /// llc works it out as it reads a file, so a result may say it where the original is silent.
    Added,
    /// A number that promises less as it grows.
    Greater,
}

const RULES: &[(&str, Leeway)] = &[
    // The verifier holds each function to these.
    ("isSSA", Leeway::Any),
    ("noPhis", Leeway::Any),
    ("noVRegs", Leeway::Any),
    ("registers", Leeway::Any),
    // These have their own comparisons.
    ("stack", Leeway::Any),
    ("fixedStack", Leeway::Any),
    ("constants", Leeway::Any),
    ("liveins", Leeway::Any),
    ("jumpTable.entries", Leeway::Any),
    ("frameInfo.stackProtector", Leeway::Any),
    ("frameInfo.functionContext", Leeway::Any),
    // These are for debuggers.
    ("callSites", Leeway::Any),
    ("debugInstrRef", Leeway::Any),
    ("debugValueSubstitutions", Leeway::Any),
    ("entry_values", Leeway::Any),
    ("hasFakeUses", Leeway::Any),
    ("machineMetadataNodes", Leeway::Any),
    ("tracksDebugUserValues", Leeway::Any),
    ("frameInfo.adjustsStack", Leeway::Added),
    ("frameInfo.framePointerPolicy", Leeway::Added),
    ("frameInfo.hasCalls", Leeway::Added),
    ("frameInfo.maxCallFrameSize", Leeway::Added),
    ("machineFunctionInfo.hasStackFrame", Leeway::Added),
    ("alignment", Leeway::Greater),
    ("frameInfo.maxAlignment", Leeway::Greater),
];

/// Each scalar by its path, such as `frameInfo.stackSize`, apart from those that llc takes for
/// granted.
type Declared = BTreeMap<String, String>;

fn leeway(path: &str) -> Option<Leeway> {
    RULES.iter().find(|(own, _)| *own == path).map(|(_, leeway)| *leeway)
}

fn flatten(path: String, node: &Node, all: &mut Declared) {
    if matches!(leeway(&path), Some(Leeway::Any)) {
        return;
    }
    match &node.value {
        Value::Scalar(text) => {
            let number = node.number::<i128>().map(|number| number.to_string());
            let value =
                number.or(node.boolean().map(|own| own.to_string())).unwrap_or(text.clone());
            let default = if path == "frameInfo.maxCallFrameSize" { "4294967295" } else { "0" };
            if !["", "false", default].contains(&&*value) {
                all.insert(path, value);
            }
        }
        // An empty list of saved registers says that none are.
        Value::List(items) if items.is_empty() && path == "calleeSavedRegisters" => {
            all.insert(path, "[]".into());
        }
        Value::List(items) => {
            (0..)
                .zip(items)
                .for_each(|(n, item): (u32, _)| flatten(format!("{path}.{n}"), item, all));
        }
        Value::Map(entries) => {
            for (key, value) in entries {
                flatten(format!("{path}.{}", key.text().unwrap_or_default()), value, all);
            }
        }
    }
}

impl Function {
    /// The path of the first thing that it declares otherwise than `original` may allow.
    pub(crate) fn changed_declaration(&self, original: &Self) -> Option<String> {
        let [old, new] = [[original, self], [self, original]].map(|[side, other]| {
            let mut all = Declared::new();
            for own in &side.attributes {
                let is_settled = matches!(leeway(&own.key), Some(Leeway::Any))
                    || other.attribute(&own.key) == Some(own.value.trim());
                match own.value.trim() {
                    _ if is_settled => {}
                    // Most are, and need no parser.
                    "false" | "[]" if own.key != "calleeSavedRegisters" => {}
                    _ => own
                        .tree()
                        .into_iter()
                        .for_each(|tree| flatten(own.key.clone(), &tree, &mut all)),
                }
            }
            all
        });
        let is_changed = |path: &&String| {
            let [old, new] = [&old, &new].map(|side| side.get(*path));
            let number =
                |value: Option<&String>| value.and_then(|own| own.parse::<u64>().ok()).unwrap_or(1);
            match leeway(path) {
                Some(Leeway::Added) if old.is_none() => false,
                Some(Leeway::Greater) => number(new) < number(old),
                _ => old != new,
            }
        };
        old.keys().chain(new.keys()).find(is_changed).cloned()
    }

    /// The registers that its `liveins` key lists.
    pub(crate) fn declared_live_ins(&self) -> Vec<String> {
        let list = self.tree("liveins");
        let entries = list.iter().flat_map(Node::items);
        entries.filter_map(|entry| Some(entry.get("reg")?.text()?.into())).collect()
    }
}
