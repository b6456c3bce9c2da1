//! What a function's YAML keys claim about its body.

use copyproof_mir::Function;

/// Records that `function` has no PHIs and may have left SSA form. llc works out a key that is
/// absent, and older versions reject these two, so neither is ever added.
pub(crate) fn leave_ssa(function: &mut Function) {
    for attribute in &mut function.attributes {
        match attribute.key.as_str() {
            "isSSA" => attribute.value = " false".into(),
            "noPhis" => attribute.value = " true".into(),
            _ => {}
        }
    }
}
