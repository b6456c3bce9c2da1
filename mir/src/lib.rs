//! LLVM's machine IR for AArch64: its data structures, text form and rules.
//!
//! This crate knows what an instruction looks like, but not what it computes. It does no I/O.
//!
//! ```
//! use copyproof_mir::{Abi, AbiOptions, Form, Rule, diagnose, parse};
//!
//! let text = "
//! name: f
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     liveins: $x1
//!     $x0 = COPY killed $x1
//!     RET_ReallyLR implicit $x0, implicit $x1
//! ";
//! let function = &parse(text)?.functions[0];
//! let abi = Abi::of(function, &AbiOptions::default());
//! let found = diagnose(function, &abi, Form::Allocated);
//! assert_eq!(found[0].rule(), Rule::StaleKill);
//! assert!(found[0].describe(function).starts_with("$x1 is marked killed"));
//! # Ok::<(), copyproof_mir::ParseError>(())
//! ```

mod abi;
mod alias;
pub mod analysis;
mod assembly;
pub mod bridge;
mod compare;
mod constant_memory;
mod debug_info;
mod declared;
mod detach;
mod dialect;
mod fork;
mod frame;
mod function;
mod hazards;
mod instruction;
mod label;
mod lowered;
mod memory_operand;
mod name;
mod opaque;
pub mod opcode;
mod parse;
mod platform;
mod pools;
mod print;
mod processor;
mod register;
mod returns_twice;
mod statepoint;
mod surroundings;
mod tables;
mod upper_half;
mod verify;
mod yaml;

pub use abi::{Abi, AbiOptions, Declaration};
pub use alias::{AliasFacts, Aliasing, are_disjoint};
pub use debug_info::DebugInfo;
pub use dialect::Dialect;
pub use fork::Fork;
pub use frame::{Frame, StackObject, StackObjectKind, StackRef};
pub use function::{Attribute, Block, BlockId, Function, Location, Module, VirtInfo};
pub use instruction::{Instruction, InstructionFlags, Operand, Position, Reg, RegOperand};
pub use memory_operand::{AccessPromises, AtomicOrdering, MemoryBase, MemoryOperand};
pub use name::unescape_name;
pub use opcode::{Opcode, Operation};
pub use parse::{ModuleHead, ParseError, Unreadable, parse, parse_each};
pub use pools::JumpTable;
pub use processor::Processor;
pub use register::{
    Bank, Cell, Lanes, PhysReg, RegClass, RegMask, Shape, SubReg, Unit, UnitSet, VirtReg,
};
pub use surroundings::{describe_unmodelled_change, unmodelled_change};
pub use upper_half::UpperHalf;
pub use verify::{
    Diagnostic, Feature, Flaw, Form, OperandKind, Problem, PseudoProblem, Rule, Site, diagnose,
    diagnose_change, new_misfit, verify,
};
