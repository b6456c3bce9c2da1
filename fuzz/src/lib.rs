//! What the libFuzzer targets share.

use std::ffi::c_char;

pub use copyproof_harness::fuzz_targets;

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
