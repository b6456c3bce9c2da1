#![no_main]

use copyproof_fuzz::{fuzz_targets, require, start};

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| require(fuzz_targets::mutant(bytes).map(drop)));
