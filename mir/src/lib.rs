//! LLVM's machine IR for AArch64: its data structures, text form and rules.
//!
//! This crate knows what an instruction looks like, but not what it computes. It does no I/O.

mod abi;
pub mod analysis;
mod assembly;
mod compare;
mod fork;
mod frame;
mod function;
mod instruction;
mod opaque;
pub mod opcode;
mod parse;
mod platform;
mod print;
mod register;
mod surroundings;
mod tables;
mod verify;

pub use abi::{Abi, AbiOptions, Declaration};
pub use fork::Fork;
pub use function::{Attribute, Block, BlockId, Function, Location, Module, VirtInfo};
pub use instruction::{Instruction, InstructionFlags, Operand, Position, Reg, RegOperand};
pub use opcode::{Opcode, Operation};
pub use parse::{ParseError, Unreadable, parse, parse_each};
pub use register::{
    Bank, Cell, Lanes, PhysReg, RegClass, RegMask, Shape, SubReg, Unit, UnitSet, VirtReg,
};
pub use surroundings::unmodelled_change;
pub use verify::{Flaw, Form, Rule, new_misfit, verify};
