//! Generates AArch64 machine functions that are well-formed by construction.

mod dice;
mod immediate;
mod instance;

pub use instance::instance;
