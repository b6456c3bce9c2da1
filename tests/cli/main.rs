//! The `copyproof` binary, used as a script would use it.

mod bad_input;
mod check;
mod corpus;
mod fuzz;
mod llvm;
mod programs;
mod real_code;
mod sandbox;
mod saved_files;
mod small_commands;
mod write_up;
