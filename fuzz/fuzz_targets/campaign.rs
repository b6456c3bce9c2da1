#![no_main]

use copyproof_fuzz::{fuzz_targets, require};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| require(fuzz_targets::campaign(bytes)));
