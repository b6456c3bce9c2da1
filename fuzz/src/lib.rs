//! What the libFuzzer targets share.

use std::os::unix::process::CommandExt;
use std::process::Command;

pub use copyproof_harness::fuzz_targets;

/// Starts the target again with `-entropic=0`, unless that flag was given. Each run here touches
/// thousands of counters, and libFuzzer spends most of its time weighing how rare they are.
pub fn start() {
    let flags: Vec<_> = std::env::args_os().skip(1).collect();
    if !flags.iter().any(|flag| flag.as_encoded_bytes().starts_with(b"-entropic="))
        && let Ok(program) = std::env::current_exe()
    {
        // This returns only if it fails, and the target then runs as it is.
        _ = Command::new(program).arg("-entropic=0").args(flags).exec();
    }
}

/// Reports a failure to libFuzzer, with its text unescaped.
pub fn require(outcome: Result<(), String>) {
    if let Err(report) = outcome {
        panic!("\n\n{report}");
    }
}
