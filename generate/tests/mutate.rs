//! Neighbours are well-formed, differ from their origin, and depend on the seed alone.

use copyproof_generate::{
    Config, features, mark_undefined_lanes, mutant, seeded, seeded_without_swarm,
};
use copyproof_mir::{Abi, Form, Function, parse, verify};

const FORMS: [Form; 4] = [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress];

fn parsed(body: &str) -> Function {
    let text = format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n{body}...\n");
    parse(&text).unwrap().functions.remove(0)
}

#[test]
fn lines_of_neighbours_stay_well_formed() {
    for form in FORMS {
        let config = Config { form, ..Config::default() };
        let mut varied = 0;
        for index in 0..150 {
            let mut function = seeded(&config, 1, index);
            for step in 0..6 {
                let Some(next) = mutant(&function, &config, index * 6 + step) else { continue };
                assert_eq!(verify(&next, &Abi::of(&next, &config.abi), form), [], "{next}");
                assert!(!next.same_code_as(&function));
                assert_eq!(parse(&next.to_string()).unwrap().to_string(), next.to_string());
                (function, varied) = (next, varied + 1);
            }
        }
        assert!(varied > 850, "{form:?}: {varied}");
    }
}

#[test]
fn the_seed_alone_decides_the_neighbour() {
    let config = Config::default();
    let text = |seed| mutant(&seeded(&config, 2, 0), &config, seed).unwrap().to_string();
    assert_eq!(text(1), text(1));
    assert_ne!(text(1), text(2));
}

#[test]
fn a_loop_keeps_its_counter() {
    let config = Config::default();
    let function = parsed(
        "  bb.0:\n    liveins: $x0\n    $x1 = MOVZXi 3, 0\n  bb.1:\n    liveins: $x0, $x1\n    \
         $x0 = ADDXrr $x0, $x1\n    $x1 = SUBXri $x1, 1, 0\n    CBNZX $x1, %bb.1\n  bb.2:\n    \
         liveins: $x0\n    RET_ReallyLR implicit $x0\n",
    );
    let neighbours: Vec<_> = (0..200).filter_map(|seed| mutant(&function, &config, seed)).collect();
    assert!(neighbours.len() > 150);
    for neighbour in neighbours {
        let text = neighbour.to_string().replace("killed ", "");
        assert!(text.contains(" = MOVZXi 3, 0") && text.contains("CBNZX $x1"), "{text}");
        assert!(text.contains("$x1 = SUBXri $x1, 1, 0"), "{text}");
    }
}

#[test]
fn what_a_landing_pad_reads_is_never_written_after_the_call() {
    let config = Config { form: Form::TwoAddress, ..Config::default() };
    let function = parsed(
        "  bb.0:\n    successors: %bb.1, %bb.2\n    liveins: $x0\n    %0:gpr64 = COPY $x0\n    \
         BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit-def $x0\n    \
         %1:gpr64 = COPY $x0\n    B %bb.1\n  bb.1:\n    $x0 = COPY %1\n    \
         RET_ReallyLR implicit $x0\n  bb.2 (landing-pad):\n    $x0 = COPY %0\n    \
         RET_ReallyLR implicit $x0\n",
    );
    let neighbours: Vec<_> = (0..400).filter_map(|seed| mutant(&function, &config, seed)).collect();
    assert!(neighbours.len() > 200);
    for neighbour in neighbours {
        let (entry, pad) = (&neighbour.blocks.raw[0], &neighbour.blocks.raw[2]);
        let late = &entry.instructions[entry.throwing_call().unwrap()..];
        let written: Vec<_> = late.iter().flat_map(|own| own.defs()).map(|def| def.reg).collect();
        let mut reads = pad.instructions[0].reads().filter(|own| own.virt().is_some());
        assert!(reads.all(|own| !written.contains(&own.reg)), "{neighbour}");
    }
}

#[test]
fn a_function_of_another_form_has_no_neighbour() {
    let ssa = seeded(&Config { form: Form::Ssa, ..Config::default() }, 3, 0);
    assert!(mutant(&ssa, &Config::default(), 0).is_none());
}

#[test]
fn features_name_what_is_there() {
    let function = parsed(
        "  bb.0:\n    liveins: $x0\n    $d0 = COPY $x0\n    $q1_q2 = IMPLICIT_DEF\n    RET_ReallyLR\n",
    );
    let names: Vec<_> = features(&function).collect();
    assert_eq!(names, ["tuple", "cross-bank-copy", "implicit-def"]);
}

#[test]
fn without_swarm_testing_each_function_mixes_more_features() {
    for form in FORMS {
        let config = Config { form, ..Config::default() };
        let count = |make: fn(&Config, u64, u64) -> Function| -> usize {
            let functions = (0..300).map(|index| make(&config, 4, index));
            functions
                .inspect(|f| assert_eq!(verify(f, &Abi::of(f, &config.abi), form), []))
                .map(|function| features(&function).count())
                .sum()
        };
        assert!(count(seeded_without_swarm) > count(seeded), "{form:?}");
    }
}

#[test]
fn only_reads_that_no_def_reaches_become_undef() {
    let mut function = parsed(
        "  bb.0:\n    liveins: $q0, $x0\n    undef %0.qsub0:qqq = COPY $q0\n    CBZX $x0, %bb.2\n  \
         bb.1:\n    %0.qsub1:qqq = IMPLICIT_DEF\n  bb.2:\n    $q1 = COPY %0.qsub1\n    \
         $q2 = COPY %0.qsub2\n    RET_ReallyLR\n",
    );
    mark_undefined_lanes(&mut function);
    let text = function.to_string();
    assert!(text.contains("$q1 = COPY %0.qsub1") && text.contains("$q2 = COPY undef %"), "{text}");
}
