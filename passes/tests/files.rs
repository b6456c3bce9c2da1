//! Runs each pass on `files/PASS/MECHANISM.mir`, and compares with `MECHANISM.out.mir`.
//!
//! Every mechanism has such a file, and must fire on its first function. Further functions show
//! variations, and where it must hold back. `UPDATE_EXPECT=1 cargo test` rewrites the results.

use std::path::Path;

use copyproof_mir::{Abi, AbiOptions, parse};
use copyproof_passes::{BuiltinPass, Options};
use expect_test::expect_file;

#[test]
fn every_mechanism_fires_on_its_file() {
    for pass in BuiltinPass::ALL {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(pass.name);
        for (index, mechanism) in pass.mechanisms.iter().enumerate() {
            let path = folder.join(format!("{mechanism}.mir"));
            let text =
                std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let mut module = parse(&text).unwrap_or_else(|error| panic!("{path:?}:{error}"));
            let mut counts = Vec::new();
            for function in &mut module.functions {
                let abi = Abi::of(function, &AbiOptions::default());
                counts.push(pass.run(function, &abi, &Options::default())[index]);
            }
            assert!(counts[0] > 0, "{mechanism} does not fire on the first function of {path:?}");
            expect_file![path.with_extension("out.mir")].assert_eq(&module.to_string());
        }
    }
}
