//! The llc flags that a file may choose.
//!
//! A case file is data from anywhere. llc has flags that load plugins and write files, under many
//! names, so only those listed here are taken from a file.

const HARMLESS: [&str; 36] = [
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
    "phi-elim-split-all-critical-edges",
    "relocation-model",
    "rewrite-phi-limit",
    "terminal-rule",
    "twoaddr-reschedule",
    "verify-coalescing",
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
    arg.starts_with('-') && is_plain(arg) && HARMLESS.contains(&flag_parts(arg).0)
}

/// One line that a shell would split into `args` again.
pub(crate) fn join_flags(args: &[String]) -> String {
    let quote = |arg: &String| match is_plain(arg) {
        true => arg.clone(),
        false => format!("'{}'", arg.replace(char::is_control, " ").replace('\'', r"'\''")),
    };
    args.iter().map(quote).collect::<Vec<_>>().join(" ")
}
