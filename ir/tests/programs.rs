//! Generated, mutated and shrunk programs, as far as they can be judged without LLVM.

use copyproof_ir::{Generator, Program, module, parse};

fn generator() -> Generator {
    let mut generator = Generator::new(23);
    generator.reserved = vec![18, 22];
    generator
}

fn read(text: &str) -> Program {
    parse(text).remove(0).unwrap_or_else(|problem| panic!("{problem:?}\n{text}"))
}

/// On how many of its first `count` inputs the program has a result.
fn defined(program: &Program, count: usize) -> usize {
    let whole = program.whole();
    whole.inputs(&[]).take(count).filter_map(|input| whole.expected(&input)).count()
}

#[test]
fn every_generated_program_is_defined_on_every_input() {
    for index in 0..1500 {
        let mut generator = generator();
        generator.swarm = index % 8 != 0;
        let program = generator.program(1, index);
        assert_eq!(defined(&program, 5), 5, "{}", module([&program]));
    }
}

#[test]
fn the_seed_and_the_index_alone_decide_the_program() {
    let text = |seed, index| module([&generator().program(seed, index).named("f")]);
    assert_eq!(text(1, 2), text(1, 2));
    assert!(text(1, 2) != text(1, 3) && text(1, 2) != text(2, 2));
}

#[test]
fn what_is_printed_reads_back_the_same() {
    for index in 0..500 {
        let text = module([&generator().program(2, index)]);
        assert_eq!(module([&read(&text)]), text);
    }
}

#[test]
fn the_generator_covers_what_it_is_meant_to() {
    let programs: Vec<_> = (0..2000).map(|index| generator().program(3, index)).collect();
    let text = module(&programs);
    for words in [
        "i128",
        "i33",
        "sext",
        "with.overflow",
        "cmpxchg",
        "atomicrmw",
        "neon.ld3lane",
        "neon.st1x4",
        "neon.tbx2",
        "<16 x i8> poison",
        "switch",
        "invoke",
        "callbr",
        "preserve_allcc",
        "=&r",
        "write_register",
        "freeze",
        "lifetime.start",
        "tail call",
        "~{v31}",
        "add nsw",
    ] {
        assert!(text.contains(words), "{words}");
    }
}

#[test]
fn a_mutant_leaves_its_parent_s_result_alone() {
    let parent = read(
        "define i32 @sum(i32 %n, i32 %k) {
         entry:
           %trips = and i32 %n, 7
           br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %loop ]
           %total = phi i32 [ %k, %entry ], [ %more, %loop ]
           %more = mul i32 %total, 3
           %next = add nuw i32 %i, 1
           %again = icmp ult i32 %i, %trips
           br i1 %again, label %loop, label %done
         done:
           ret i32 %more
         }",
    );
    // Only the plainest inputs are the same for both.
    let result = |program: &Program| {
        let whole = program.whole();
        whole.expected(&whole.inputs(&[]).nth(1).unwrap()).unwrap().remove(0).bytes
    };
    assert_eq!(result(&parent), [9, 0, 0, 0]);
    for index in 0..500 {
        let mutant = generator().mutant(&parent, 4, index);
        assert_eq!(defined(&mutant, 4), 4, "{}", module([&mutant]));
        assert_eq!(result(&mutant), [9, 0, 0, 0], "{}", module([&mutant]));
    }
}

#[test]
fn shrinking_ends_with_little_more_than_what_is_asked_for() {
    let is_wanted =
        |program: &Program| module([program]).contains("neon.st2.") && defined(program, 2) == 2;
    let mut sizes = Vec::new();
    for mut program in
        (0..300).map(|index| generator().program(5, index)).filter(is_wanted).take(10)
    {
        while let Some(smaller) = { program.shrunk().find(is_wanted) } {
            program = smaller;
        }
        sizes.push(program.instruction_count());
    }
    assert_eq!(sizes, [2; 10]);
}

#[test]
fn undefined_behaviour_has_no_result() {
    for body in [
        "%y = udiv i8 1, 0",
        "%y = sdiv i8 -128, -1",
        "%y = load i8, ptr null, align 1",
        "%o = alloca i8\n %y = load i16, ptr %o, align 1",
        "%o = alloca i64, align 1\n %y = load i64, ptr %o, align 8",
        "%o = alloca i8\n store i8 0, ptr %o\n call void @llvm.lifetime.start.p0(ptr %o)",
        "%y = add nsw i8 127, 1\n %z = trunc i8 %y to i1\n br i1 %z, label %b, label %b\n b:",
        "%y = freeze i1 poison\n br i1 %y, label %b, label %b\n b:",
        "br label %b\n b:\n br label %b\n c:",
        "%y = call i8 @llvm.something.new(i8 0)",
        "call void asm \"svc 0\", \"\"()",
        "unreachable\n b:",
    ] {
        assert_eq!(
            defined(&read(&format!("define void @f() {{\n{body}\n ret void\n}}")), 1),
            0,
            "{body}"
        );
    }
    assert_eq!(defined(&read("define void @f() {\n ret void\n}"), 1), 1);
}

#[test]
fn an_address_is_never_checked_but_a_distance_is() {
    let checks = |body: &str| {
        let whole =
            read(&format!("define i64 @f(ptr dereferenceable(8) %p) {{\n{body}\n}}")).whole();
        let all = whole.expected(&whole.inputs(&[]).next().unwrap()).unwrap();
        all.into_iter()
            .filter(|check| check.global.contains("result"))
            .flat_map(|check| check.bytes)
            .collect::<Vec<_>>()
    };
    let address = "%a = ptrtoint ptr %p to i64";
    assert!(checks(&format!("{address}\n ret i64 %a")).is_empty());
    let distance =
        "%q = getelementptr i32, ptr %p, i64 3\n %b = ptrtoint ptr %q to i64\n %d = sub i64 %b, %a";
    assert_eq!(checks(&format!("{address}\n{distance}\n ret i64 %d")), [12, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn what_cannot_be_read_is_named_with_its_line_and_nothing_panics() {
    let text = "define void @a() {\n ret void\n}\ndefine void @b() {\n %x = va_arg ptr null, i32\n ret void\n}";
    let [Ok(_), Err(problem)] = &parse(text)[..] else { panic!() };
    assert_eq!((&*problem.function, problem.line), ("b", 5));
    assert!(problem.problem.contains("`va_arg`"));
    let text = module([&generator().program(6, 1), &generator().program(6, 2)]);
    assert!((0..text.len()).step_by(7).any(|end| parse(&text[..end]).iter().any(Result::is_err)));
    (0..text.len()).step_by(7).for_each(|end| drop(parse(&text[..end])));
}
