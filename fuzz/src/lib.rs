//! What the libFuzzer targets share.

use std::ffi::c_char;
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

/// AddressSanitizer reads its defaults from this. Z3 and Unicorn keep memory between runs, and
/// checking each time whether that is a leak holds libFuzzer to 50 runs a second.
#[unsafe(no_mangle)]
pub extern "C" fn __asan_default_options() -> *const c_char {
    c"detect_leaks=0".as_ptr()
}
