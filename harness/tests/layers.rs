//! No module of the harness uses one from a layer above it.

use std::path::Path;

use walkdir::WalkDir;

/// From the bottom up.
const LAYERS: [&str; 7] =
    ["error", "files", "target", "check", "campaign", "report", "fuzz_targets"];

/// Each path in `text`, the file `depth` modules below the root, that leaves for a layer above
/// `own`. One through the root's re-exports counts too, since it hides where it leads.
fn upward_paths(own: &str, depth: usize, text: &str) -> Vec<String> {
    let allowed = &LAYERS[..=LAYERS.iter().position(|layer| *layer == own).expect("a layer")];
    let code = text.split("#[cfg(test)]").next().unwrap_or_default().lines();
    let code = code.filter(|line| !line.trim_start().starts_with("//"));
    let to_root = "super::".repeat(depth);
    let from_root = |line: &'_ str| -> Vec<String> {
        let rests = line.split("crate::").skip(1).chain(line.split(&to_root).skip(1));
        rests.map(|rest| rest.split([':', ';', ')']).next().unwrap_or_default().into()).collect()
    };
    code.flat_map(from_root).filter(|first| !allowed.contains(&&**first)).collect()
}

#[test]
fn no_module_imports_from_a_layer_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let mut count = 0;
    for file in files.filter(|file| file.is_file() && !file.ends_with("lib.rs")) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = module.iter().filter(|part| *part != "mod").collect();
        let text = std::fs::read_to_string(&file).unwrap();
        let found = upward_paths(parts[0].to_str().unwrap(), parts.len(), &text);
        assert!(found.is_empty(), "{} uses {found:?}", file.display());
        count += 1;
    }
    assert!(count > 50);
}

#[test]
fn each_way_to_look_upward_is_seen() {
    for text in ["use crate::report::X;", "crate::Campaign::new()", "use super::super::report::X;"]
    {
        assert_eq!(upward_paths("check", 2, text).len(), 1, "{text}");
    }
    assert!(upward_paths("check", 2, "use crate::target::Llc;\nuse super::Case;").is_empty());
}
