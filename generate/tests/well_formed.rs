//! Whatever the bytes, the function verifies, prints, and is the same each time.

use arbitrary::Unstructured;
use copyproof_generate::{Aim, Config, Generator, features, function, seeded, stretched};
use copyproof_mir::{Abi, AbiOptions, Form, Function, parse, verify};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

const FORMS: [Form; 4] = [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress];

fn configs() -> impl Iterator<Item = Config> {
    FORMS.into_iter().map(|form| Config { form, ..Config::default() })
}

fn assert_well_formed(function: &Function, config: &Config) {
    let flaws = verify(function, &Abi::of(function, &config.abi), config.form);
    assert_eq!(flaws, [], "{function}");
    // Code without PHIs is still in SSA form.
    if config.form == Form::NoPhis {
        assert_well_formed(function, &Config { form: Form::Ssa, ..config.clone() });
    }
}

fn from_bytes(config: &Config, bytes: &[u8]) -> Function {
    function("f", config, &mut Unstructured::new(bytes))
}

#[test]
fn seeded_functions_verify_and_read_back() {
    for config in configs() {
        for index in 0..2500 {
            let function = seeded(&config, 1, index);
            assert_well_formed(&function, &config);
            let text = function.to_string();
            assert_eq!(parse(&text).unwrap().to_string(), text);
        }
    }
}

#[test]
fn every_aim_gives_well_formed_functions_that_reach_the_rare_features() {
    use {Aim::*, Form::*};
    let aims = [
        (Ssa, vec![Repeats, Sinking, Hoisting, IdlePhis, Undefined, Idioms, Tests, Lanes]),
        (TwoAddress, vec![Pressure, Lanes]),
        (Allocated, vec![Lowering, Repeats, Sinking, Hoisting, BranchFacts]),
    ];
    for (form, aims) in aims {
        let mut generator =
            Generator::new(Config { form, llvm_version: Some(23), ..Config::default() });
        (generator.aims, generator.features) = (aims, vec!["sve2p1".into()]);
        let functions: Vec<_> = (0..1500).map(|index| generator.function(9, index)).collect();
        functions.iter().for_each(|function| assert_well_formed(function, &generator.config));
        for rare in ["landing-pad", "asm-goto", "inline-assembly", "sve", "stack-object"] {
            let users = functions.iter().filter(|own| features(own).any(|name| name == rare));
            assert!(users.count() >= 15, "{rare} in {form:?}");
        }
    }
}

#[test]
fn short_and_repetitive_inputs_give_well_formed_functions() {
    let mut rng = Pcg64Mcg::seed_from_u64(2);
    for config in configs() {
        for length in 0..600 {
            let bytes: Vec<u8> = (0..length).map(|_| rng.random()).collect();
            assert_well_formed(&from_bytes(&config, &bytes), &config);
        }
        for byte in 0..=255 {
            assert_well_formed(&from_bytes(&config, &[byte; 2000]), &config);
        }
    }
}

#[test]
fn reserved_and_restored_registers_are_respected() {
    let numbers = (1..=7).chain(9..=15).chain([18]).chain(20..=28).chain([30]);
    let features: Vec<String> = numbers.map(|number| format!("+reserve-x{number}")).collect();
    let all = AbiOptions::from_llc_args(&[format!("-mattr={}", features.join(","))]);
    let one = AbiOptions::from_llc_args(&["-mattr=+reserve-x18".into()]);
    for abi in [all, AbiOptions { after_prologue: Some(true), ..one }] {
        for form in FORMS {
            let config = Config { form, abi, llvm_version: None };
            (0..500).for_each(|index| assert_well_formed(&seeded(&config, 3, index), &config));
        }
    }
}

#[test]
fn an_old_version_gets_nothing_newer() {
    let texts = |llvm_version| -> String {
        let config = Config { llvm_version, ..Config::default() };
        (0..1500).map(|index| seeded(&config, 4, index).to_string()).collect()
    };
    let (old, new) = (texts(Some(13)), texts(None));
    for word in ["DUPi", "rt_allregs"] {
        assert!(new.contains(word) && !old.contains(word), "{word}");
    }
}

#[test]
fn the_seed_and_the_index_alone_decide_the_function() {
    for config in configs() {
        let body = |seed, index| seeded(&config, seed, index).body().to_string();
        assert_eq!(seeded(&config, 5, 7).name, "f7");
        assert_eq!(body(5, 7), body(5, 7));
        assert_ne!(body(5, 7), body(5, 8));
        assert_ne!(body(5, 7), body(6, 7));
    }
}

#[test]
fn changing_one_byte_keeps_most_instructions() {
    let mut rng = Pcg64Mcg::seed_from_u64(6);
    for config in configs() {
        let (mut kept, mut total) = (0, 0);
        for _ in 0..300 {
            let mut bytes: [u8; 400] = rng.random();
            let before = from_bytes(&config, &bytes);
            bytes[rng.random_range(0..bytes.len())] = rng.random();
            let after = from_bytes(&config, &bytes);
            let mut left: Vec<_> = after.instructions().map(|i| i.opcode).collect();
            for instruction in before.instructions() {
                let at = left.iter().position(|opcode| *opcode == instruction.opcode);
                kept += usize::from(at.map(|at| left.swap_remove(at)).is_some());
            }
            total += before.instruction_count();
        }
        assert!(kept * 100 > total * 90, "{:?} kept {kept} of {total}", config.form);
    }
}

#[test]
fn a_fuzzer_s_shortest_inputs_give_functions_of_full_size() {
    let size = |byte| from_bytes(&Config::default(), &stretched(&[byte])).instruction_count();
    assert!((0..100).map(size).sum::<usize>() > 1500);
}

#[test]
fn repeats_with_predicates_and_loops_are_well_formed() {
    let config = Config { form: Form::Ssa, llvm_version: Some(23), ..Config::default() };
    let mut generator = copyproof_generate::Generator::new(config.clone());
    (generator.aims, generator.features) =
        (vec![copyproof_generate::Aim::Repeats], vec!["sve2p1".into()]);
    for function in (4000..5500).map(|index| generator.function(101, index)) {
        assert_well_formed(&function, &config);
        assert!(function.blocks.iter().skip(1).all(|block| {
            block.is_landing_pad() || block.live_registers().all(|reg| reg.shape().bits == 4)
        }));
    }
}
