//! Finds the pointers that a function may leave anywhere but in values that it derives from them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Call;
use super::embedded::{EmbeddedIr, items, local_names};

/// Whether it only describes a variable to a debugger.
pub(super) fn is_debug(line: &str) -> bool {
    line.starts_with('#')
        || line.starts_with("call void @llvm.dbg.")
        || line.starts_with("tail call void @llvm.dbg.")
}

/// The names in `body` that may be captured: stored, passed on, or turned into something else.
pub(super) fn captured<'t>(ir: &'t EmbeddedIr, body: &[&'t str]) -> FxHashSet<&'t str> {
    let (mut sources, mut pending) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for line in body.iter().filter(|line| !is_debug(line)) {
        let (name, text) =
            line.split_once(" = ").filter(|_| line.starts_with('%')).unwrap_or(("", line));
        match text.split_once(' ').unwrap_or_default() {
            ("getelementptr" | "phi" | "select", rest) => {
                _ = sources.insert(name, local_names(rest).collect())
            }
            ("load" | "icmp", _) => {}
            ("store", rest) => {
                pending.extend(items(rest).first().into_iter().flat_map(|own| local_names(own)))
            }
            _ => {
                let mut names: Vec<_> = local_names(text).collect();
                for argument in Call::read(ir, text).iter().flat_map(Call::borrowed) {
                    let last = local_names(argument).last();
                    names
                        .iter()
                        .position(|own| Some(*own) == last)
                        .map(|place| names.swap_remove(place));
                }
                pending.extend(names);
            }
        }
    }
    let mut captured = FxHashSet::default();
    while let Some(name) = pending.pop() {
        captured.insert(name);
        pending.extend(sources.remove(name).unwrap_or_default());
    }
    captured
}
