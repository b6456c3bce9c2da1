//! The llc flags that a file may choose.
//!
//! A case file is data from anywhere. llc has flags that load plugins and write files, under many
//! names, so only those listed here or in the table of passes are taken from a file, and switches
//! and numbers that tune the back end.

use super::table::PASSES;

const HARMLESS: [&str; 42] = [
    "O",
    "O0",
    "O1",
    "O2",
    "O3",
    "aarch64-enable-subreg-liveness-tracking",
    "aggressive-ext-opt",
    "code-model",
    "dataflow-edge-limit",
    "disable-adv-copy-opt",
    "disable-non-allocatable-phys-copy-opt",
    "disable-phi-elim-edge-splitting",
    "early-live-intervals",
    "enable-spill-copy-elim",
    "enable-subreg-liveness",
    "fast-isel",
    "force-streaming",
    "frame-pointer",
    "global-isel",
    "global-isel-abort",
    "join-globalcopies",
    "join-liveintervals",
    "join-splitedges",
    "large-interval-freq-threshold",
    "large-interval-size-threshold",
    "late-remat-update-threshold",
    "mattr",
    "mcp-use-is-copy-instr",
    "mcpu",
    "mtriple",
    "no-phi-elim-live-out-early-exit",
    "optimize-regalloc",
    "phi-elim-split-all-critical-edges",
    "regalloc",
    "relocation-model",
    "rewrite-phi-limit",
    "stress-regalloc",
    "tail-dup-size",
    "terminal-rule",
    "twoaddr-reschedule",
    "verify-coalescing",
    "verify-regalloc",
];

/// The name and the value of `-name=value`.
pub(crate) fn flag_parts(arg: &str) -> (&str, Option<&str>) {
    let arg = arg.trim_start_matches('-');
    arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)))
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "+,-._=".contains(c))
}

pub(crate) fn is_harmless(arg: &str) -> bool {
    let varied = PASSES
        .iter()
        .flat_map(|pass| [pass.switches].into_iter().chain(pass.knobs.iter().copied()));
    let mut names = HARMLESS.into_iter().chain(varied.flatten().map(|own| flag_parts(own).0));
    arg.starts_with('-')
        && is_plain(arg)
        && (names.any(|name| name == flag_parts(arg).0) || is_tuning(arg))
}

/// Whether it switches or sizes a part of the back end. llc has hundreds of those, and each version others.
fn is_tuning(arg: &str) -> bool {
    const FAMILIES: &str = "aarch64- branch-fold- disable- enable- greedy- join- machine- mcp- misched- \
                            phi-elim- sink- stress- tail-dup- tail-merge- twoaddr- verify-";
    /// One with any of these in its name may write a file or start a viewer.
    const OUTPUTS: &str =
        "channel dir dot dump file graph log model out path print report trace view";
    let (name, value) = flag_parts(arg);
    FAMILIES.split(' ').any(|start| name.starts_with(start))
        && !name.split('-').any(|word| {
            OUTPUTS.split(' ').any(|own| {
                word.strip_prefix(own).is_some_and(|rest| ["", "s", "put", "name"].contains(&rest))
            })
        })
        && value.is_none_or(|own| ["true", "false"].contains(&own) || own.parse::<u32>().is_ok())
}

/// One line that a shell would split into `args` again.
pub(crate) fn join_flags(args: &[String]) -> String {
    let quote = |arg: &String| match is_plain(arg) {
        true => arg.clone(),
        false => format!("'{}'", arg.replace(char::is_control, " ").replace('\'', r"'\''")),
    };
    args.iter().map(quote).collect::<Vec<_>>().join(" ")
}
