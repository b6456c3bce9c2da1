//! The `copyproof` binary, used as a script would use it.

mod any_pass;
mod background;
mod bad_input;
mod baseline;
mod builds;
mod check;
mod corpus;
mod from_ir;
mod fuzz;
mod known;
mod large;
mod llvm;
mod manual;
mod nightly;
mod nothing_checked;
mod programs;
mod real_code;
mod report;
mod resuming;
mod sandbox;
mod saved_files;
mod small_commands;
mod steering;
mod syntax;
mod versions;
mod write_up;
