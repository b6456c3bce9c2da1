//! As much of LLVM IR as it takes to show a miscompile from source.
//!
//! A [`Program`] is one function and the globals that it names. It comes from the [`Generator`] or
//! from [`parse`], and [`module`] prints it for llc. A [`Whole`] adds a `main` and a stand-in for each
//! callee. The interpreter gives the right result of that for an input, or says that it has none.
//!
//! ```
//! let text = "define i8 @half(i8 %x) {\n  %y = ashr exact i8 %x, 1\n  ret i8 %y\n}\n";
//! let program = copyproof_ir::parse(text).remove(0).unwrap();
//! let whole = program.whole();
//! // An odd input makes the result poison, which leaves nothing to check.
//! let checks = |input| whole.expected(&input).unwrap().len();
//! let counts: Vec<_> = whole.inputs(&[]).take(40).map(checks).collect();
//! assert!(counts.contains(&0) && counts.contains(&1));
//! ```

mod edit;
mod generate;
mod instruction;
mod parse;
mod print;
mod program;
mod run;
mod shrink;
mod types;
mod whole;

pub use generate::Generator;
pub use parse::{Unreadable, parse};
pub use print::module;
pub use program::Program;
pub use whole::{Check, Input, Whole, self_checking_module};
