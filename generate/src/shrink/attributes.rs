//! Keeps a function's YAML attributes readable by llc while its body changes.

use copyproof_mir::Function;

/// The attributes that llc needs as long as the function contains a certain text.
const NEEDED_FOR: [(&str, &str); 5] = [
    ("stack", "%stack."),
    ("fixedStack", "%fixed-stack."),
    ("constants", "%const."),
    ("jumpTable", "%jump-table."),
    ("frameInfo", "ADJCALLSTACK"),
];

pub(super) fn is_needed(function: &Function, key: &str) -> bool {
    NEEDED_FOR.iter().any(|(needed, text)| *needed == key && function.to_string().contains(text))
}

/// Drops what names virtual registers, blocks or instructions by number, unless the body needs
/// it. The body states each register's class.
pub(crate) fn drop_numbered_attributes(function: &mut Function) {
    const KEYS: [&str; 6] = [
        "registers",
        "liveins",
        "callSites",
        "calledGlobals",
        "debugValueSubstitutions",
        "jumpTable",
    ];
    for key in KEYS {
        if !is_needed(function, key) {
            function.attributes.retain(|attribute| attribute.key != key);
        }
    }
    for frame in function.attributes.iter_mut().filter(|attribute| attribute.key == "frameInfo") {
        frame.value = without_shrink_wrapping(&frame.value);
    }
}

/// Removes the `savePoint` and `restorePoint` entries, with the lines nested in them.
fn without_shrink_wrapping(frame_info: &str) -> String {
    let mut dropped_at = None;
    let is_kept = |line: &&str| {
        let entry = line.trim_start();
        let depth = line.len() - entry.len();
        if dropped_at.is_none_or(|outer| depth <= outer) {
            let is_point = entry.starts_with("savePoint:") || entry.starts_with("restorePoint:");
            dropped_at = is_point.then_some(depth);
        }
        dropped_at.is_none()
    };
    frame_info.split('\n').filter(is_kept).collect::<Vec<_>>().join("\n")
}
