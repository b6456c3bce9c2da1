//! Many whole programs in one module, for a C library and a real or emulated machine.

use super::{driver, inputs};
use crate::instruction::{Operand, Value};
use crate::print;
use crate::program::{Global, Program};
use crate::types::Type;

/// Runs each of `@programs` in a process of its own, so that one that crashes costs no other its turn.
const RUN_EACH: &str = r#"
@failure = private constant [13 x i8] c"%s is wrong\0A\00"

define i32 @main() noinline optnone {
entry:
  %status = alloca i32
  br label %next
next:
  %row = phi ptr [ @programs, %entry ], [ %following, %wait ], [ %following, %wrong ]
  %code = phi i32 [ 0, %entry ], [ %code, %wait ], [ 1, %wrong ]
  %following = getelementptr { ptr, ptr }, ptr %row, i64 1
  %pair = load { ptr, ptr }, ptr %row
  %program = extractvalue { ptr, ptr } %pair, 0
  %is_end = icmp eq ptr %program, null
  br i1 %is_end, label %end, label %fork
fork:
  call i32 @fflush(ptr null)
  %id = call i32 @fork()
  %is_child = icmp eq i32 %id, 0
  br i1 %is_child, label %child, label %wait
child:
  %own = call i32 %program()
  ret i32 %own
wait:
  call i32 @wait(ptr %status)
  %outcome = load i32, ptr %status
  %is_right = icmp eq i32 %outcome, 0
  br i1 %is_right, label %next, label %wrong
wrong:
  %name = extractvalue { ptr, ptr } %pair, 1
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @failure, ptr %name)
  br label %next
end:
  ret i32 %code
}

declare i32 @dprintf(i32, ptr, ...)
declare i32 @fflush(ptr)
declare i32 @fork()
declare i32 @wait(ptr)
"#;

/// One module with all of `programs`, and a `main` that runs each on an input for which it is defined.
/// That prints a checksum of each one's outputs. It names those whose outputs aren't the interpreter's, and
/// then returns 1.
pub fn self_checking_module(programs: &[Program]) -> String {
    const TRIES: usize = 16;
    let mut globals = vec![string("format", "%d %016llx\n\0")];
    let (mut functions, mut rows) = (Vec::new(), Vec::new());
    for (number, program) in programs.iter().enumerate() {
        let (program, driver) = (
            program.with_own_globals(&format!("{}.", program.name())),
            format!("{}.main", program.name()),
        );
        let whole = program.clone().whole_with_driver(&driver, false);
        let mut inputs = whole.inputs(&[]).skip(inputs::PLAIN_INPUTS).take(TRIES);
        let Some((input, checks)) =
            inputs.find_map(|own| Some((own.clone(), whole.expected(&own)?)))
        else {
            globals.extend(program.globals.iter().cloned());
            functions.push(program.function.clone());
            continue;
        };
        globals.extend(whole.globals_for(&input));
        functions.extend(whole.functions[..whole.functions.len() - 1].iter().cloned());
        functions.push(driver::summing(&whole, &checks, number));
        let name = format!("{}\0", program.name());
        globals.push(string(&format!("{driver}.name"), &name));
        rows.push(format!("ptr @{driver}, ptr @{driver}.name, "));
    }
    let table = format!("[{} x ptr] [{}ptr null, ptr null]", 2 * rows.len() + 2, rows.concat());
    format!("{}\n@programs = private constant {table}{RUN_EACH}", print::text(&globals, &functions))
}

fn string(name: &str, text: &str) -> Global {
    let initial =
        Operand { ty: Type::bytes(text.len()), value: Value::Bytes(text.as_bytes().into()) };
    Global { name: name.into(), initial, alignment: 1, is_constant: true }
}
