//! The released API, as `ci/pin-api.py` prints it. It only has to compile.

#![allow(unused, refining_impl_trait, mismatched_lifetime_syntaxes, clippy::all)]

fn p0<>(a: copyproof_mir::analysis::Cfg<>) { match a { copyproof_mir::analysis::Cfg { successors: f0, predecessors: f1, reachable: f2,  } => { let _: index_vec::IndexVec<copyproof_mir::BlockId, smallvec::SmallVec<[copyproof_mir::BlockId; 2]>> = f0;let _: index_vec::IndexVec<copyproof_mir::BlockId, smallvec::SmallVec<[copyproof_mir::BlockId; 2]>> = f1;let _: index_vec::IndexVec<copyproof_mir::BlockId, bool> = f2; } } }
fn p1<>(a0: & copyproof_mir::Function) -> copyproof_mir::analysis::Cfg { copyproof_mir::analysis::Cfg::of(a0) }
fn p2<>(a: copyproof_mir::analysis::Cfg<>) -> impl std::marker::Send + std::marker::Sync { a }
fn p3<>(a: copyproof_mir::analysis::Footprint<>) { match a { copyproof_mir::analysis::Footprint { reads: f0, defs: f1, overwrites: f2, changes: f3,  } => { let _: copyproof_mir::UnitSet = f0;let _: copyproof_mir::UnitSet = f1;let _: copyproof_mir::UnitSet = f2;let _: copyproof_mir::UnitSet = f3; } } }
fn p4<>(a0: & copyproof_mir::Instruction) -> copyproof_mir::analysis::Footprint { copyproof_mir::analysis::Footprint::of(a0) }
fn p5<'own, >(a0: &'own copyproof_mir::analysis::Footprint, a1: copyproof_mir::UnitSet) -> copyproof_mir::UnitSet { copyproof_mir::analysis::Footprint::defined_after(a0, a1) }
fn p6<>(a: copyproof_mir::analysis::Footprint<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p7<>(a: copyproof_mir::analysis::LiveCells<>) { match a { copyproof_mir::analysis::LiveCells { .. } => {  } } }
fn p8<'own, >(a0: &'own copyproof_mir::analysis::LiveCells, a1: copyproof_mir::Cell) -> bool { copyproof_mir::analysis::LiveCells::contains(a0, a1) }
fn p9<'own, >(a0: &'own mut copyproof_mir::analysis::LiveCells, a1: & copyproof_mir::Function, a2: & copyproof_mir::Instruction) { copyproof_mir::analysis::LiveCells::step_back(a0, a1, a2) }
fn p10<'own, >(a0: &'own copyproof_mir::analysis::LiveCells, a1: & copyproof_mir::Function, a2: & copyproof_mir::Instruction, a3: & copyproof_mir::RegOperand) -> bool { copyproof_mir::analysis::LiveCells::outlives(a0, a1, a2, a3) }
fn p11<>(a: copyproof_mir::analysis::LiveCells<>) -> impl std::clone::Clone + std::default::Default + std::marker::Send + std::marker::Sync { a }
fn p12<>(a: copyproof_mir::analysis::Liveness<>) { match a { copyproof_mir::analysis::Liveness { .. } => {  } } }
fn p13<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::analysis::Cfg) -> copyproof_mir::analysis::Liveness { copyproof_mir::analysis::Liveness::of(a0, a1) }
fn p14<'own, >(a0: &'own copyproof_mir::analysis::Liveness, a1: copyproof_mir::BlockId) -> copyproof_mir::analysis::LiveCells { copyproof_mir::analysis::Liveness::at_end(a0, a1) }
fn p15<'own, >(a0: &'own copyproof_mir::analysis::Liveness, a1: & mut copyproof_mir::Function, a2: & copyproof_mir::Abi, a3: impl std::ops::FnMut(& copyproof_mir::RegOperand, ) -> bool) { copyproof_mir::analysis::Liveness::set_flags(a0, a1, a2, a3) }
fn p16<>(a: copyproof_mir::analysis::Liveness<>) -> impl std::marker::Send + std::marker::Sync { a }
fn p17<>(a0: & mut copyproof_mir::Function, a1: & copyproof_mir::Abi) { copyproof_mir::analysis::recompute_live_ins(a0, a1) }
fn p18<>(a: copyproof_mir::opcode::Conduct<>) { match a { copyproof_mir::opcode::Conduct { loads: f0, stores: f1, has_side_effects: f2, calls: f3, commutes: f4, is_variadic: f5, .. } => { let _: bool = f0;let _: bool = f1;let _: bool = f2;let _: bool = f3;let _: bool = f4;let _: bool = f5; } } }
fn p19<>(a0: copyproof_mir::opcode::Conduct) -> bool { copyproof_mir::opcode::Conduct::is_observed(a0) }
fn p20<>(a: copyproof_mir::opcode::Conduct<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p21<>(a: copyproof_mir::opcode::ImmSpec<>) { match a { copyproof_mir::opcode::ImmSpec { legal: f0, .. } => { let _: copyproof_mir::opcode::Legal = f0; } } }
fn p22<'own, >(a0: &'own copyproof_mir::opcode::ImmSpec, a1: i64) -> std::option::Option<u32> { copyproof_mir::opcode::ImmSpec::encode(a0, a1) }
fn p23<>(a: copyproof_mir::opcode::ImmSpec<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p24<>(a: copyproof_mir::opcode::Legal<>) { match a { copyproof_mir::opcode::Legal::Range { min: f0, max: f1, step: f2,  } => { let _: i64 = f0;let _: i64 = f1;let _: i64 = f2; }copyproof_mir::opcode::Legal::Shift { bits: f0, kinds: f1,  } => { let _: u8 = f0;let _: u8 = f1; }copyproof_mir::opcode::Legal::Extend { wide: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::Legal::Logical { bits: f0,  } => { let _: u8 = f0; } } }
fn p25<>(a0: copyproof_mir::opcode::Legal, a1: i64) -> bool { copyproof_mir::opcode::Legal::allows(a0, a1) }
fn p26<>(a: copyproof_mir::opcode::Legal<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p27<>(a: copyproof_mir::opcode::OperandSpec<>) { match a { copyproof_mir::opcode::OperandSpec::Reg { 0: f0,  } => { let _: copyproof_mir::opcode::RegSpec = f0; }copyproof_mir::opcode::OperandSpec::Imm { 0: f0,  } => { let _: copyproof_mir::opcode::ImmSpec = f0; }copyproof_mir::opcode::OperandSpec::Block { 0: f0,  } => { let _: copyproof_mir::opcode::ImmSpec = f0; }copyproof_mir::opcode::OperandSpec::Symbol {  } => {  } } }
fn p28<'own, >(a0: &'own copyproof_mir::opcode::OperandSpec) -> std::option::Option<&'own copyproof_mir::opcode::RegSpec> { copyproof_mir::opcode::OperandSpec::reg(a0) }
fn p29<>(a: copyproof_mir::opcode::OperandSpec<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p30<>(a: copyproof_mir::opcode::RegSpec<>) { match a { copyproof_mir::opcode::RegSpec { class: f0, is_def: f1, tied_to: f2, early_clobber: f3, role: f4, field: f5,  } => { let _: copyproof_mir::RegClass = f0;let _: bool = f1;let _: std::option::Option<u8> = f2;let _: bool = f3;let _: copyproof_mir::opcode::Role = f4;let _: u8 = f5; } } }
fn p31<>(a: copyproof_mir::opcode::RegSpec<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p32<>(a: copyproof_mir::opcode::Role<>) { match a { copyproof_mir::opcode::Role::Data {  } => {  }copyproof_mir::opcode::Role::Base {  } => {  }copyproof_mir::opcode::Role::Offset {  } => {  } } }
const _: () = assert!(copyproof_mir::opcode::Role::Offset as usize == 2);
fn p34<>(a: copyproof_mir::opcode::Role<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p35<>(a0: i64, a1: u8) -> std::option::Option<u64> { copyproof_mir::opcode::decode_logical_immediate(a0, a1) }
fn p36<>(a: copyproof_mir::opcode::Opcode<>) { match a { copyproof_mir::opcode::Opcode { .. } => {  } } }
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::UNKNOWN;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::COPY;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::IMPLICIT_DEF;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::KILL;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::PHI;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::INSERT_SUBREG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::EXTRACT_SUBREG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::SUBREG_TO_REG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::REG_SEQUENCE;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::opcode::Opcode::DBG_VALUE;
fn p47<>(a0: & str) -> std::option::Option<copyproof_mir::opcode::Opcode> { copyproof_mir::opcode::Opcode::from_name(a0) }
fn p48<>(a0: & str) -> copyproof_mir::opcode::Opcode { copyproof_mir::opcode::Opcode::named(a0) }
fn p49<>() -> impl std::iter::Iterator<Item = copyproof_mir::opcode::Opcode> { copyproof_mir::opcode::Opcode::all() }
fn p50<>(a0: copyproof_mir::opcode::Opcode) -> &'static copyproof_mir::opcode::Facts { copyproof_mir::opcode::Opcode::facts(a0) }
fn p51<>(a: copyproof_mir::opcode::Opcode<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p52<>(a: copyproof_mir::opcode::Facts<>) { match a { copyproof_mir::opcode::Facts { name: f0, operation: f1, operands: f2, implicit: f3, encoding: f4, since: f5,  } => { let _: std::string::String = f0;let _: copyproof_mir::opcode::Operation = f1;let _: std::vec::Vec<copyproof_mir::opcode::OperandSpec> = f2;let _: std::vec::Vec<copyproof_mir::RegOperand> = f3;let _: std::option::Option<u32> = f4;let _: u32 = f5; } } }
fn p53<'own, >(a0: &'own copyproof_mir::opcode::Facts) -> impl std::iter::Iterator<Item = (usize, usize, )> { copyproof_mir::opcode::Facts::ties(a0) }
fn p54<'own, >(a0: &'own copyproof_mir::opcode::Facts) -> bool { copyproof_mir::opcode::Facts::reads_flags(a0) }
fn p55<'own, >(a0: &'own copyproof_mir::opcode::Facts) -> bool { copyproof_mir::opcode::Facts::sets_flags(a0) }
fn p56<>(a: copyproof_mir::opcode::Facts<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p57<>(a: copyproof_mir::opcode::Operation<>) { match a { copyproof_mir::opcode::Operation::Unknown {  } => {  }copyproof_mir::opcode::Operation::Copy {  } => {  }copyproof_mir::opcode::Operation::ImplicitDef {  } => {  }copyproof_mir::opcode::Operation::Kill {  } => {  }copyproof_mir::opcode::Operation::Phi {  } => {  }copyproof_mir::opcode::Operation::InsertSubreg {  } => {  }copyproof_mir::opcode::Operation::ExtractSubreg {  } => {  }copyproof_mir::opcode::Operation::SubregToReg {  } => {  }copyproof_mir::opcode::Operation::RegSequence {  } => {  }copyproof_mir::opcode::Operation::Debug {  } => {  }copyproof_mir::opcode::Operation::Annotation {  } => {  }copyproof_mir::opcode::Operation::CallFrame {  } => {  }copyproof_mir::opcode::Operation::Integer { 0: f0,  } => { let _: copyproof_mir::opcode::IntegerOp = f0; }copyproof_mir::opcode::Operation::Vector { 0: f0,  } => { let _: copyproof_mir::opcode::VectorOp = f0; }copyproof_mir::opcode::Operation::Memory { 0: f0,  } => { let _: copyproof_mir::opcode::MemoryOp = f0; }copyproof_mir::opcode::Operation::Jump {  } => {  }copyproof_mir::opcode::Operation::Branch { 0: f0,  } => { let _: copyproof_mir::opcode::BranchOp = f0; }copyproof_mir::opcode::Operation::Call {  } => {  }copyproof_mir::opcode::Operation::TailCall {  } => {  }copyproof_mir::opcode::Operation::Return {  } => {  } } }
fn p58<>(a0: copyproof_mir::opcode::Operation) -> bool { copyproof_mir::opcode::Operation::is_barrier(a0) }
fn p59<>(a0: copyproof_mir::opcode::Operation) -> bool { copyproof_mir::opcode::Operation::is_terminator(a0) }
fn p60<>(a: copyproof_mir::opcode::Operation<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::convert::From<copyproof_mir::opcode::IntegerOp> + std::convert::From<copyproof_mir::opcode::MemoryOp> + std::convert::From<copyproof_mir::opcode::VectorOp> + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p61<>(a: copyproof_mir::opcode::BranchOp<>) { match a { copyproof_mir::opcode::BranchOp::Flags {  } => {  }copyproof_mir::opcode::BranchOp::Zero { inverted: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::BranchOp::BitZero { inverted: f0,  } => { let _: bool = f0; } } }
fn p62<>(a: copyproof_mir::opcode::BranchOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p63<>(a: copyproof_mir::opcode::IntegerOp<>) { match a { copyproof_mir::opcode::IntegerOp::Arithmetic { subtract: f0, second: f1,  } => { let _: bool = f0;let _: copyproof_mir::opcode::SecondOperand = f1; }copyproof_mir::opcode::IntegerOp::WithCarry { subtract: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::IntegerOp::Logic { op: f0, invert: f1, second: f2,  } => { let _: copyproof_mir::opcode::LogicOp = f0;let _: bool = f1;let _: copyproof_mir::opcode::SecondOperand = f2; }copyproof_mir::opcode::IntegerOp::MoveWide { invert: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::IntegerOp::MoveKeep {  } => {  }copyproof_mir::opcode::IntegerOp::MoveImmediate {  } => {  }copyproof_mir::opcode::IntegerOp::MoveBits {  } => {  }copyproof_mir::opcode::IntegerOp::Bitfield { 0: f0,  } => { let _: copyproof_mir::opcode::BitfieldOp = f0; }copyproof_mir::opcode::IntegerOp::Extract {  } => {  }copyproof_mir::opcode::IntegerOp::Shift { 0: f0,  } => { let _: copyproof_mir::opcode::ShiftOp = f0; }copyproof_mir::opcode::IntegerOp::Divide { signed: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::IntegerOp::MultiplyAdd { subtract: f0, signed: f1,  } => { let _: bool = f0;let _: bool = f1; }copyproof_mir::opcode::IntegerOp::MultiplyHigh { signed: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::IntegerOp::Select { invert: f0, increment: f1,  } => { let _: bool = f0;let _: bool = f1; }copyproof_mir::opcode::IntegerOp::ConditionalCompare { subtract: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::IntegerOp::LeadingZeros {  } => {  }copyproof_mir::opcode::IntegerOp::LeadingSigns {  } => {  }copyproof_mir::opcode::IntegerOp::Reverse { element: f0, container: f1,  } => { let _: u8 = f0;let _: u8 = f1; } } }
fn p64<>(a: copyproof_mir::opcode::IntegerOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p65<>(a: copyproof_mir::opcode::SecondOperand<>) { match a { copyproof_mir::opcode::SecondOperand::Immediate {  } => {  }copyproof_mir::opcode::SecondOperand::Shifted {  } => {  }copyproof_mir::opcode::SecondOperand::Extended {  } => {  } } }
const _: () = assert!(copyproof_mir::opcode::SecondOperand::Extended as usize == 2);
fn p67<>(a: copyproof_mir::opcode::SecondOperand<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p68<>(a: copyproof_mir::opcode::LogicOp<>) { match a { copyproof_mir::opcode::LogicOp::And {  } => {  }copyproof_mir::opcode::LogicOp::Or {  } => {  }copyproof_mir::opcode::LogicOp::Xor {  } => {  } } }
const _: () = assert!(copyproof_mir::opcode::LogicOp::Xor as usize == 2);
fn p70<>(a: copyproof_mir::opcode::LogicOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p71<>(a: copyproof_mir::opcode::BitfieldOp<>) { match a { copyproof_mir::opcode::BitfieldOp::Signed {  } => {  }copyproof_mir::opcode::BitfieldOp::Insert {  } => {  }copyproof_mir::opcode::BitfieldOp::Unsigned {  } => {  } } }
const _: () = assert!(copyproof_mir::opcode::BitfieldOp::Unsigned as usize == 2);
fn p73<>(a: copyproof_mir::opcode::BitfieldOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p74<>(a: copyproof_mir::opcode::ShiftOp<>) { match a { copyproof_mir::opcode::ShiftOp::Left {  } => {  }copyproof_mir::opcode::ShiftOp::Right {  } => {  }copyproof_mir::opcode::ShiftOp::SignedRight {  } => {  }copyproof_mir::opcode::ShiftOp::Rotate {  } => {  } } }
const _: () = assert!(copyproof_mir::opcode::ShiftOp::Rotate as usize == 3);
fn p76<>(a: copyproof_mir::opcode::ShiftOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p77<>(a: copyproof_mir::opcode::VectorOp<>) { match a { copyproof_mir::opcode::VectorOp { kind: f0, element: f1,  } => { let _: copyproof_mir::opcode::VectorKind = f0;let _: u8 = f1; } } }
fn p78<>(a: copyproof_mir::opcode::VectorOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p79<>(a: copyproof_mir::opcode::VectorKind<>) { match a { copyproof_mir::opcode::VectorKind::Lanewise { 0: f0,  } => { let _: copyproof_mir::opcode::LaneOp = f0; }copyproof_mir::opcode::VectorKind::Accumulate { op: f0, subtract: f1,  } => { let _: copyproof_mir::opcode::LaneOp = f0;let _: bool = f1; }copyproof_mir::opcode::VectorKind::Logic { op: f0, invert: f1,  } => { let _: copyproof_mir::opcode::LogicOp = f0;let _: bool = f1; }copyproof_mir::opcode::VectorKind::Not {  } => {  }copyproof_mir::opcode::VectorKind::BitSelect {  } => {  }copyproof_mir::opcode::VectorKind::BitInsert { invert: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::ShiftInsert { 0: f0,  } => { let _: copyproof_mir::opcode::ShiftOp = f0; }copyproof_mir::opcode::VectorKind::Zip { upper: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::Unzip { odd: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::Transpose { odd: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::Window {  } => {  }copyproof_mir::opcode::VectorKind::Narrow { upper: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::Widen { signed: f0, upper: f1,  } => { let _: bool = f0;let _: bool = f1; }copyproof_mir::opcode::VectorKind::Insert {  } => {  }copyproof_mir::opcode::VectorKind::ReadLane { signed: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::Broadcast {  } => {  }copyproof_mir::opcode::VectorKind::Lookup { keep: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::MoveByteMask {  } => {  }copyproof_mir::opcode::VectorKind::MoveImmediate { invert: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::VectorKind::ModifyImmediate { clear: f0,  } => { let _: bool = f0; } } }
fn p80<>(a: copyproof_mir::opcode::VectorKind<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p81<>(a: copyproof_mir::opcode::LaneOp<>) { match a { copyproof_mir::opcode::LaneOp::Add {  } => {  }copyproof_mir::opcode::LaneOp::Subtract {  } => {  }copyproof_mir::opcode::LaneOp::Multiply {  } => {  }copyproof_mir::opcode::LaneOp::Equal {  } => {  }copyproof_mir::opcode::LaneOp::Test {  } => {  }copyproof_mir::opcode::LaneOp::Greater { signed: f0, or_equal: f1,  } => { let _: bool = f0;let _: bool = f1; }copyproof_mir::opcode::LaneOp::Extreme { signed: f0, minimum: f1,  } => { let _: bool = f0;let _: bool = f1; }copyproof_mir::opcode::LaneOp::Distance { signed: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::LaneOp::Negate {  } => {  }copyproof_mir::opcode::LaneOp::Absolute {  } => {  }copyproof_mir::opcode::LaneOp::Shift { 0: f0,  } => { let _: copyproof_mir::opcode::ShiftOp = f0; } } }
fn p82<>(a: copyproof_mir::opcode::LaneOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p83<>(a: copyproof_mir::opcode::MemoryOp<>) { match a { copyproof_mir::opcode::MemoryOp { store: f0, addressing: f1, layout: f2, registers: f3, bytes: f4,  } => { let _: bool = f0;let _: copyproof_mir::opcode::Addressing = f1;let _: copyproof_mir::opcode::Layout = f2;let _: u8 = f3;let _: u8 = f4; } } }
fn p84<>(a0: copyproof_mir::opcode::MemoryOp) -> u8 { copyproof_mir::opcode::MemoryOp::size(a0) }
fn p85<>(a0: copyproof_mir::opcode::MemoryOp) -> bool { copyproof_mir::opcode::MemoryOp::writes_back(a0) }
fn p86<>(a: copyproof_mir::opcode::MemoryOp<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p87<>(a: copyproof_mir::opcode::Addressing<>) { match a { copyproof_mir::opcode::Addressing::Offset { scale: f0,  } => { let _: u8 = f0; }copyproof_mir::opcode::Addressing::PreIndex { scale: f0,  } => { let _: u8 = f0; }copyproof_mir::opcode::Addressing::PostIndex { scale: f0,  } => { let _: u8 = f0; }copyproof_mir::opcode::Addressing::Indexed {  } => {  }copyproof_mir::opcode::Addressing::Base {  } => {  }copyproof_mir::opcode::Addressing::BaseThenAdvance {  } => {  } } }
fn p88<>(a: copyproof_mir::opcode::Addressing<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p89<>(a: copyproof_mir::opcode::Layout<>) { match a { copyproof_mir::opcode::Layout::Plain { signed: f0,  } => { let _: bool = f0; }copyproof_mir::opcode::Layout::Interleaved { element: f0,  } => { let _: u8 = f0; }copyproof_mir::opcode::Layout::Lane {  } => {  }copyproof_mir::opcode::Layout::Replicated {  } => {  } } }
fn p90<>(a: copyproof_mir::opcode::Layout<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p91<>(a: copyproof_mir::Abi<>) { match a { copyproof_mir::Abi { reserved: f0, restored: f1, frame_registers: f2, has_dynamic_frame: f3, unwinds_as_standard: f4, .. } => { let _: copyproof_mir::UnitSet = f0;let _: std::vec::Vec<copyproof_mir::PhysReg> = f1;let _: copyproof_mir::UnitSet = f2;let _: bool = f3;let _: bool = f4; } } }
fn p92<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::AbiOptions) -> copyproof_mir::Abi { copyproof_mir::Abi::of(a0, a1) }
fn p93<'own, >(a0: &'own copyproof_mir::Abi) -> copyproof_mir::UnitSet { copyproof_mir::Abi::always_live(a0) }
fn p94<'own, >(a0: &'own copyproof_mir::Abi, a1: copyproof_mir::opcode::Operation) -> copyproof_mir::UnitSet { copyproof_mir::Abi::observed_by(a0, a1) }
fn p95<>(a: copyproof_mir::Abi<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p96<>(a: copyproof_mir::AbiOptions<>) { match a { copyproof_mir::AbiOptions { reserved: f0, after_prologue: f1, overrides_triple: f2,  } => { let _: copyproof_mir::UnitSet = f0;let _: std::option::Option<bool> = f1;let _: bool = f2; } } }
fn p97<>(a0: & [std::string::String]) -> copyproof_mir::AbiOptions { copyproof_mir::AbiOptions::from_llc_args(a0) }
fn p98<'own, >(a0: &'own mut copyproof_mir::AbiOptions, a1: & [std::string::String]) { copyproof_mir::AbiOptions::add_llc_args(a0, a1) }
fn p99<>(a: copyproof_mir::AbiOptions<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p100<>(a: copyproof_mir::Declaration<>) { match a { copyproof_mir::Declaration { triple: f0, .. } => { let _: std::option::Option<std::sync::Arc<str>> = f0; } } }
fn p101<>(a: copyproof_mir::Declaration<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p102<>(a: copyproof_mir::Fork<>) { match a { copyproof_mir::Fork { ways: f0, may_continue: f1, .. } => { let _: std::vec::Vec<(std::string::String, copyproof_mir::BlockId, )> = f0;let _: bool = f1; } } }
fn p103<>(a: copyproof_mir::Fork<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p104<>(a: copyproof_mir::Attribute<>) { match a { copyproof_mir::Attribute { key: f0, value: f1,  } => { let _: std::string::String = f0;let _: std::string::String = f1; } } }
fn p105<>(a: copyproof_mir::Attribute<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p106<>(a: copyproof_mir::Block<>) { match a { copyproof_mir::Block { number: f0, label: f1, listed_successors: f2, live_ins: f3, other_live_ins: f4, instructions: f5, position: f6,  } => { let _: u32 = f0;let _: std::option::Option<std::sync::Arc<str>> = f1;let _: std::option::Option<std::vec::Vec<(copyproof_mir::BlockId, std::option::Option<u32>, )>> = f2;let _: std::vec::Vec<copyproof_mir::PhysReg> = f3;let _: std::vec::Vec<std::sync::Arc<str>> = f4;let _: std::vec::Vec<copyproof_mir::Instruction> = f5;let _: std::option::Option<copyproof_mir::Position> = f6; } } }
fn p107<'own, >(a0: &'own copyproof_mir::Block) -> bool { copyproof_mir::Block::is_landing_pad(a0) }
fn p108<'own, >(a0: &'own copyproof_mir::Block) -> copyproof_mir::UnitSet { copyproof_mir::Block::set_by_unwinder(a0) }
fn p109<'own, >(a0: &'own copyproof_mir::Block) -> std::option::Option<usize> { copyproof_mir::Block::throwing_call(a0) }
fn p110<'own, >(a0: &'own copyproof_mir::Block) -> copyproof_mir::UnitSet { copyproof_mir::Block::live_in_units(a0) }
fn p111<'own, >(a0: &'own copyproof_mir::Block) -> impl std::iter::Iterator<Item = copyproof_mir::PhysReg> { copyproof_mir::Block::live_registers(a0) }
fn p112<'own, >(a0: &'own copyproof_mir::Block) -> usize { copyproof_mir::Block::first_terminator(a0) }
fn p113<'own, >(a0: &'own copyproof_mir::Block) -> &'own [copyproof_mir::Instruction] { copyproof_mir::Block::phis(a0) }
fn p114<'own, >(a0: &'own copyproof_mir::Block) -> bool { copyproof_mir::Block::ends_in_barrier(a0) }
fn p115<>(a: copyproof_mir::Block<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p116<>(a: copyproof_mir::BlockId<>) { match a { copyproof_mir::BlockId { .. } => {  } } }
const _: usize = copyproof_mir::BlockId::MAX_INDEX;
const _: bool = copyproof_mir::BlockId::CHECKS_MAX_INDEX;
fn p119<>(a0: usize) -> copyproof_mir::BlockId { copyproof_mir::BlockId::new(a0) }
fn p120<>(a0: u32) -> copyproof_mir::BlockId { copyproof_mir::BlockId::from_raw(a0) }
fn p121<F: index_vec::Idx>(a0: F) -> copyproof_mir::BlockId { copyproof_mir::BlockId::from_foreign(a0) }
const fn p122<>(a0: usize) -> copyproof_mir::BlockId { copyproof_mir::BlockId::from_usize_unchecked(a0) }
const fn p123<>(a0: u32) -> copyproof_mir::BlockId { copyproof_mir::BlockId::from_raw_unchecked(a0) }
fn p124<>(a0: usize) -> copyproof_mir::BlockId { copyproof_mir::BlockId::from_usize(a0) }
const fn p125<>(a0: copyproof_mir::BlockId) -> usize { copyproof_mir::BlockId::index(a0) }
const fn p126<>(a0: copyproof_mir::BlockId) -> u32 { copyproof_mir::BlockId::raw(a0) }
fn p127<>(a0: usize) { copyproof_mir::BlockId::check_index(a0) }
fn p128<>(a: copyproof_mir::BlockId<>) -> impl index_vec::Idx + std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialEq<usize> + std::cmp::PartialOrd + std::cmp::PartialOrd<usize> + std::convert::From<usize> + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync + std::ops::Add + std::ops::Add<usize> + std::ops::AddAssign + std::ops::AddAssign<usize> + std::ops::Rem<usize> + std::ops::Sub + std::ops::Sub<usize> + std::ops::SubAssign + std::ops::SubAssign<usize> { a }
fn p129<>(a: copyproof_mir::Function<>) { match a { copyproof_mir::Function { name: f0, tracks_liveness: f1, attributes: f2, declaration: f3, virtuals: f4, blocks: f5, position: f6,  } => { let _: std::string::String = f0;let _: bool = f1;let _: std::vec::Vec<copyproof_mir::Attribute> = f2;let _: copyproof_mir::Declaration = f3;let _: index_vec::IndexVec<copyproof_mir::VirtReg, copyproof_mir::VirtInfo> = f4;let _: index_vec::IndexVec<copyproof_mir::BlockId, copyproof_mir::Block> = f5;let _: std::option::Option<copyproof_mir::Position> = f6; } } }
fn p130<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::Function) -> bool { copyproof_mir::Function::same_code_as(a0, a1) }
fn p131<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::Location) -> bool { copyproof_mir::Function::forks_at(a0, a1) }
fn p132<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::Location) -> copyproof_mir::Fork { copyproof_mir::Function::fork(a0, a1) }
fn p133<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::Function) -> std::borrow::Cow<'own, copyproof_mir::Function> { copyproof_mir::Function::with_stack_names_of(a0, a1) }
const _: copyproof_mir::BlockId = copyproof_mir::Function::ENTRY;
fn p135<>(a0: impl std::convert::Into<std::string::String>) -> copyproof_mir::Function { copyproof_mir::Function::new(a0) }
fn p136<'own, >(a0: &'own mut copyproof_mir::Function) -> copyproof_mir::BlockId { copyproof_mir::Function::add_block(a0) }
fn p137<'own, >(a0: &'own mut copyproof_mir::Function, a1: copyproof_mir::RegClass) -> copyproof_mir::VirtReg { copyproof_mir::Function::add_virtual(a0, a1) }
fn p138<'own, >(a0: &'own copyproof_mir::Function) -> impl std::iter::Iterator<Item = &'own copyproof_mir::Instruction> { copyproof_mir::Function::instructions(a0) }
fn p139<'own, >(a0: &'own mut copyproof_mir::Function) -> impl std::iter::Iterator<Item = &'own mut copyproof_mir::Instruction> { copyproof_mir::Function::instructions_mut(a0) }
fn p140<'own, >(a0: &'own copyproof_mir::Function) -> impl std::iter::Iterator<Item = (copyproof_mir::Location, &'own copyproof_mir::Instruction, )> { copyproof_mir::Function::located(a0) }
fn p141<'own, >(a0: &'own copyproof_mir::Function) -> usize { copyproof_mir::Function::instruction_count(a0) }
fn p142<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::BlockId) -> std::option::Option<copyproof_mir::BlockId> { copyproof_mir::Function::fallthrough(a0, a1) }
fn p143<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::BlockId) -> smallvec::SmallVec<[copyproof_mir::BlockId; 2]> { copyproof_mir::Function::successors(a0, a1) }
fn p144<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::RegOperand) -> std::option::Option<copyproof_mir::Lanes> { copyproof_mir::Function::try_lanes(a0, a1) }
fn p145<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::RegOperand) -> copyproof_mir::Lanes { copyproof_mir::Function::lanes(a0, a1) }
fn p146<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::Reg) -> copyproof_mir::Lanes { copyproof_mir::Function::whole_lanes(a0, a1) }
fn p147<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::RegOperand) -> copyproof_mir::Shape { copyproof_mir::Function::shape(a0, a1) }
fn p148<'own, >(a0: &'own copyproof_mir::Function) -> bool { copyproof_mir::Function::uses_scalable_registers(a0) }
fn p149<'own, >(a0: &'own copyproof_mir::Function, a1: & str) -> std::option::Option<&'own str> { copyproof_mir::Function::attribute(a0, a1) }
fn p150<'own, >(a0: &'own mut copyproof_mir::Function, a1: & [copyproof_mir::BlockId]) { copyproof_mir::Function::reorder_blocks(a0, a1) }
fn p151<'own, >(a0: &'own copyproof_mir::Function) -> impl std::fmt::Display { copyproof_mir::Function::body(a0) }
fn p152<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::Instruction) -> impl std::fmt::Display { copyproof_mir::Function::show(a0, a1) }
fn p153<'own, >(a0: &'own copyproof_mir::Function, a1: & copyproof_mir::RegOperand) -> impl std::fmt::Display { copyproof_mir::Function::show_reg(a0, a1) }
fn p154<'own, >(a0: &'own copyproof_mir::Function, a1: copyproof_mir::Cell, a2: u8) -> std::string::String { copyproof_mir::Function::cell_name(a0, a1, a2) }
fn p155<>(a: copyproof_mir::Function<>) -> impl std::clone::Clone + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync + std::ops::Index<copyproof_mir::Location> + std::ops::IndexMut<copyproof_mir::Location> { a }
fn p156<>(a: copyproof_mir::Location<>) { match a { copyproof_mir::Location { block: f0, index: f1,  } => { let _: copyproof_mir::BlockId = f0;let _: usize = f1; } } }
fn p157<>(a: copyproof_mir::Location<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p158<>(a: copyproof_mir::Module<>) { match a { copyproof_mir::Module { embedded_ir: f0, functions: f1,  } => { let _: std::option::Option<std::sync::Arc<str>> = f0;let _: std::vec::Vec<copyproof_mir::Function> = f1; } } }
fn p159<>(a0: & str) -> std::vec::Vec<& str> { copyproof_mir::Module::names_defined_in(a0) }
fn p160<>(a: copyproof_mir::Module<>) -> impl std::clone::Clone + std::convert::From<copyproof_mir::Function> + std::default::Default + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync { a }
fn p161<>(a: copyproof_mir::VirtInfo<>) { match a { copyproof_mir::VirtInfo { name: f0, class_name: f1, class: f2,  } => { let _: std::sync::Arc<str> = f0;let _: std::sync::Arc<str> = f1;let _: std::option::Option<copyproof_mir::RegClass> = f2; } } }
fn p162<>(a: copyproof_mir::VirtInfo<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p163<>(a: copyproof_mir::Instruction<>) { match a { copyproof_mir::Instruction { opcode: f0, operands: f1, flags: f2, unknown_name: f3, trailer: f4, position: f5,  } => { let _: copyproof_mir::opcode::Opcode = f0;let _: std::vec::Vec<copyproof_mir::Operand> = f1;let _: copyproof_mir::InstructionFlags = f2;let _: std::option::Option<std::sync::Arc<str>> = f3;let _: std::option::Option<std::sync::Arc<str>> = f4;let _: std::option::Option<copyproof_mir::Position> = f5; } } }
fn p164<'own, >(a0: &'own copyproof_mir::Instruction) -> bool { copyproof_mir::Instruction::is_assembly(a0) }
fn p165<>(a0: copyproof_mir::opcode::Opcode, a1: std::vec::Vec<copyproof_mir::Operand>) -> copyproof_mir::Instruction { copyproof_mir::Instruction::new(a0, a1) }
fn p166<>(a0: copyproof_mir::opcode::Opcode, a1: std::vec::Vec<copyproof_mir::Operand>) -> copyproof_mir::Instruction { copyproof_mir::Instruction::complete(a0, a1) }
fn p167<>(a0: copyproof_mir::RegOperand, a1: copyproof_mir::RegOperand) -> copyproof_mir::Instruction { copyproof_mir::Instruction::copy(a0, a1) }
fn p168<'own, >(a0: &'own copyproof_mir::Instruction) -> &'own str { copyproof_mir::Instruction::name(a0) }
fn p169<'own, >(a0: &'own copyproof_mir::Instruction) -> copyproof_mir::opcode::Operation { copyproof_mir::Instruction::operation(a0) }
fn p170<'own, >(a0: &'own copyproof_mir::Instruction) -> bool { copyproof_mir::Instruction::is_debug(a0) }
fn p171<'own, >(a0: &'own copyproof_mir::Instruction) -> &'own [copyproof_mir::Operand] { copyproof_mir::Instruction::explicit(a0) }
fn p172<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = &'own copyproof_mir::RegOperand> + std::clone::Clone { copyproof_mir::Instruction::regs(a0) }
fn p173<'own, >(a0: &'own mut copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = &'own mut copyproof_mir::RegOperand> { copyproof_mir::Instruction::regs_mut(a0) }
fn p174<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = (usize, &'own copyproof_mir::RegOperand, )> + std::clone::Clone { copyproof_mir::Instruction::indexed_regs(a0) }
fn p175<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = &'own copyproof_mir::RegOperand> + std::clone::Clone { copyproof_mir::Instruction::defs(a0) }
fn p176<'own, >(a0: &'own copyproof_mir::Instruction) -> copyproof_mir::UnitSet { copyproof_mir::Instruction::unnamed_defs(a0) }
fn p177<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = &'own copyproof_mir::RegOperand> + std::clone::Clone { copyproof_mir::Instruction::reads(a0) }
fn p178<'own, >(a0: &'own copyproof_mir::Instruction, a1: usize) -> &'own copyproof_mir::RegOperand { copyproof_mir::Instruction::reg(a0, a1) }
fn p179<'own, >(a0: &'own mut copyproof_mir::Instruction, a1: usize) -> &'own mut copyproof_mir::RegOperand { copyproof_mir::Instruction::reg_mut(a0, a1) }
fn p180<'own, >(a0: &'own copyproof_mir::Instruction, a1: usize) -> std::option::Option<&'static copyproof_mir::opcode::RegSpec> { copyproof_mir::Instruction::spec(a0, a1) }
fn p181<'own, >(a0: &'own copyproof_mir::Instruction, a1: usize) -> bool { copyproof_mir::Instruction::is_tied(a0, a1) }
fn p182<'own, >(a0: &'own copyproof_mir::Instruction) -> std::option::Option<&'own copyproof_mir::RegMask> { copyproof_mir::Instruction::mask(a0) }
fn p183<'own, >(a0: &'own copyproof_mir::Instruction) -> std::option::Option<copyproof_mir::BlockId> { copyproof_mir::Instruction::target(a0) }
fn p184<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = (&'own copyproof_mir::RegOperand, copyproof_mir::BlockId, )> { copyproof_mir::Instruction::incoming(a0) }
fn p185<'own, >(a0: &'own copyproof_mir::Instruction) -> bool { copyproof_mir::Instruction::is_move(a0) }
fn p186<'own, >(a0: &'own copyproof_mir::Instruction) -> std::option::Option<std::sync::Arc<str>> { copyproof_mir::Instruction::ordering(a0) }
fn p187<'own, >(a0: &'own copyproof_mir::Instruction) -> [bool; 2] { copyproof_mir::Instruction::load_assumptions(a0) }
fn p188<'own, >(a0: &'own copyproof_mir::Instruction, a1: & str) -> std::option::Option<&'own str> { copyproof_mir::Instruction::trailing(a0, a1) }
fn p189<'own, >(a0: &'own copyproof_mir::Instruction) -> std::option::Option<copyproof_mir::opcode::Conduct> { copyproof_mir::Instruction::conduct(a0) }
fn p190<'own, >(a0: &'own copyproof_mir::Instruction, a1: usize) -> bool { copyproof_mir::Instruction::is_fixed_register(a0, a1) }
fn p191<'own, >(a0: &'own copyproof_mir::Instruction) -> impl std::iter::Iterator<Item = (usize, usize, )> { copyproof_mir::Instruction::ties(a0) }
fn p192<>(a: copyproof_mir::Instruction<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p193<>(a: copyproof_mir::InstructionFlags<>) { match a { copyproof_mir::InstructionFlags { .. } => {  } } }
const _: copyproof_mir::InstructionFlags = copyproof_mir::InstructionFlags::FRAME_SETUP;
const _: copyproof_mir::InstructionFlags = copyproof_mir::InstructionFlags::NUW;
const _: copyproof_mir::InstructionFlags = copyproof_mir::InstructionFlags::NSW;
fn p197<>(a0: copyproof_mir::InstructionFlags, a1: copyproof_mir::InstructionFlags) -> bool { copyproof_mir::InstructionFlags::has(a0, a1) }
fn p198<>(a0: copyproof_mir::InstructionFlags) -> copyproof_mir::InstructionFlags { copyproof_mir::InstructionFlags::promises(a0) }
fn p199<>(a0: copyproof_mir::InstructionFlags) -> copyproof_mir::InstructionFlags { copyproof_mir::InstructionFlags::assumptions(a0) }
fn p200<>(a0: copyproof_mir::InstructionFlags, a1: copyproof_mir::InstructionFlags) -> copyproof_mir::InstructionFlags { copyproof_mir::InstructionFlags::without(a0, a1) }
fn p201<>(a0: copyproof_mir::InstructionFlags) -> bool { copyproof_mir::InstructionFlags::is_empty(a0) }
fn p202<'own, >(a0: &'own mut copyproof_mir::InstructionFlags, a1: copyproof_mir::InstructionFlags) { copyproof_mir::InstructionFlags::set(a0, a1) }
fn p203<>(a: copyproof_mir::InstructionFlags<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p204<>(a: copyproof_mir::Operand<>) { match a { copyproof_mir::Operand::Reg { 0: f0,  } => { let _: copyproof_mir::RegOperand = f0; }copyproof_mir::Operand::NoReg {  } => {  }copyproof_mir::Operand::Imm { 0: f0,  } => { let _: i64 = f0; }copyproof_mir::Operand::Block { 0: f0,  } => { let _: copyproof_mir::BlockId = f0; }copyproof_mir::Operand::SubReg { 0: f0,  } => { let _: copyproof_mir::SubReg = f0; }copyproof_mir::Operand::Mask { 0: f0,  } => { let _: std::sync::Arc<copyproof_mir::RegMask> = f0; }copyproof_mir::Operand::Symbol { 0: f0,  } => { let _: std::sync::Arc<str> = f0; }copyproof_mir::Operand::Text { 0: f0,  } => { let _: std::sync::Arc<str> = f0; } } }
fn p205<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<&'own str> { copyproof_mir::Operand::assembly_words(a0) }
fn p206<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<&'own copyproof_mir::RegOperand> { copyproof_mir::Operand::reg(a0) }
fn p207<'own, >(a0: &'own mut copyproof_mir::Operand) -> std::option::Option<&'own mut copyproof_mir::RegOperand> { copyproof_mir::Operand::reg_mut(a0) }
fn p208<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<i64> { copyproof_mir::Operand::imm(a0) }
fn p209<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<copyproof_mir::BlockId> { copyproof_mir::Operand::block(a0) }
fn p210<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<&'own std::sync::Arc<copyproof_mir::RegMask>> { copyproof_mir::Operand::mask(a0) }
fn p211<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<copyproof_mir::SubReg> { copyproof_mir::Operand::sub_reg(a0) }
fn p212<'own, >(a0: &'own copyproof_mir::Operand) -> bool { copyproof_mir::Operand::is_implicit(a0) }
fn p213<'own, >(a0: &'own copyproof_mir::Operand) -> bool { copyproof_mir::Operand::is_symbolic(a0) }
fn p214<'own, >(a0: &'own copyproof_mir::Operand) -> bool { copyproof_mir::Operand::is_stack_object(a0) }
fn p215<'own, >(a0: &'own copyproof_mir::Operand) -> std::option::Option<(&'own str, bool, )> { copyproof_mir::Operand::system_register(a0) }
fn p216<>(a: copyproof_mir::Operand<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::convert::From<copyproof_mir::RegOperand> + std::fmt::Debug + std::hash::Hash + std::marker::Send + std::marker::Sync { a }
fn p217<>(a: copyproof_mir::Position<>) { match a { copyproof_mir::Position { line: f0, column: f1,  } => { let _: u32 = f0;let _: u32 = f1; } } }
fn p218<>(a: copyproof_mir::Position<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p219<>(a: copyproof_mir::Reg<>) { match a { copyproof_mir::Reg::Phys { 0: f0,  } => { let _: copyproof_mir::PhysReg = f0; }copyproof_mir::Reg::Virt { 0: f0,  } => { let _: copyproof_mir::VirtReg = f0; } } }
fn p220<>(a: copyproof_mir::Reg<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::convert::From<copyproof_mir::PhysReg> + std::convert::From<copyproof_mir::VirtReg> + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p221<>(a: copyproof_mir::RegOperand<>) { match a { copyproof_mir::RegOperand { reg: f0, sub: f1, is_def: f2, implicit: f3, ends_value: f4, undef: f5, early_clobber: f6, renamable: f7,  } => { let _: copyproof_mir::Reg = f0;let _: std::option::Option<copyproof_mir::SubReg> = f1;let _: bool = f2;let _: bool = f3;let _: bool = f4;let _: bool = f5;let _: bool = f6;let _: bool = f7; } } }
fn p222<>(a0: impl std::convert::Into<copyproof_mir::Reg>) -> copyproof_mir::RegOperand { copyproof_mir::RegOperand::read(a0) }
fn p223<>(a0: impl std::convert::Into<copyproof_mir::Reg>) -> copyproof_mir::RegOperand { copyproof_mir::RegOperand::write(a0) }
fn p224<>(a0: copyproof_mir::RegOperand) -> copyproof_mir::RegOperand { copyproof_mir::RegOperand::implicitly(a0) }
fn p225<'own, >(a0: &'own copyproof_mir::RegOperand) -> std::option::Option<copyproof_mir::PhysReg> { copyproof_mir::RegOperand::phys(a0) }
fn p226<'own, >(a0: &'own copyproof_mir::RegOperand) -> std::option::Option<copyproof_mir::VirtReg> { copyproof_mir::RegOperand::virt(a0) }
fn p227<'own, >(a0: &'own copyproof_mir::RegOperand) -> copyproof_mir::UnitSet { copyproof_mir::RegOperand::units(a0) }
fn p228<'own, >(a0: &'own copyproof_mir::RegOperand) -> bool { copyproof_mir::RegOperand::reads(a0) }
fn p229<>(a: copyproof_mir::RegOperand<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p230<>(a: copyproof_mir::Opcode<>) { match a { copyproof_mir::Opcode { .. } => {  } } }
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::UNKNOWN;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::COPY;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::IMPLICIT_DEF;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::KILL;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::PHI;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::INSERT_SUBREG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::EXTRACT_SUBREG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::SUBREG_TO_REG;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::REG_SEQUENCE;
const _: copyproof_mir::opcode::Opcode = copyproof_mir::Opcode::DBG_VALUE;
fn p241<>(a0: & str) -> std::option::Option<copyproof_mir::opcode::Opcode> { copyproof_mir::Opcode::from_name(a0) }
fn p242<>(a0: & str) -> copyproof_mir::opcode::Opcode { copyproof_mir::Opcode::named(a0) }
fn p243<>() -> impl std::iter::Iterator<Item = copyproof_mir::opcode::Opcode> { copyproof_mir::Opcode::all() }
fn p244<>(a0: copyproof_mir::opcode::Opcode) -> &'static copyproof_mir::opcode::Facts { copyproof_mir::Opcode::facts(a0) }
fn p245<>(a: copyproof_mir::Opcode<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p246<>(a: copyproof_mir::Operation<>) { match a { copyproof_mir::Operation::Unknown {  } => {  }copyproof_mir::Operation::Copy {  } => {  }copyproof_mir::Operation::ImplicitDef {  } => {  }copyproof_mir::Operation::Kill {  } => {  }copyproof_mir::Operation::Phi {  } => {  }copyproof_mir::Operation::InsertSubreg {  } => {  }copyproof_mir::Operation::ExtractSubreg {  } => {  }copyproof_mir::Operation::SubregToReg {  } => {  }copyproof_mir::Operation::RegSequence {  } => {  }copyproof_mir::Operation::Debug {  } => {  }copyproof_mir::Operation::Annotation {  } => {  }copyproof_mir::Operation::CallFrame {  } => {  }copyproof_mir::Operation::Integer { 0: f0,  } => { let _: copyproof_mir::opcode::IntegerOp = f0; }copyproof_mir::Operation::Vector { 0: f0,  } => { let _: copyproof_mir::opcode::VectorOp = f0; }copyproof_mir::Operation::Memory { 0: f0,  } => { let _: copyproof_mir::opcode::MemoryOp = f0; }copyproof_mir::Operation::Jump {  } => {  }copyproof_mir::Operation::Branch { 0: f0,  } => { let _: copyproof_mir::opcode::BranchOp = f0; }copyproof_mir::Operation::Call {  } => {  }copyproof_mir::Operation::TailCall {  } => {  }copyproof_mir::Operation::Return {  } => {  } } }
fn p247<>(a0: copyproof_mir::opcode::Operation) -> bool { copyproof_mir::Operation::is_barrier(a0) }
fn p248<>(a0: copyproof_mir::opcode::Operation) -> bool { copyproof_mir::Operation::is_terminator(a0) }
fn p249<>(a: copyproof_mir::Operation<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::convert::From<copyproof_mir::opcode::IntegerOp> + std::convert::From<copyproof_mir::opcode::MemoryOp> + std::convert::From<copyproof_mir::opcode::VectorOp> + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p250<>(a: copyproof_mir::ParseError<>) { match a { copyproof_mir::ParseError { position: f0, message: f1,  } => { let _: copyproof_mir::Position = f0;let _: std::string::String = f1; } } }
fn p251<>(a: copyproof_mir::ParseError<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync { a }
fn p252<>(a: copyproof_mir::Unreadable<>) { match a { copyproof_mir::Unreadable { name: f0, error: f1, .. } => { let _: std::string::String = f0;let _: copyproof_mir::ParseError = f1; } } }
fn p253<>(a: copyproof_mir::Unreadable<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p254<>(a0: & str) -> std::result::Result<copyproof_mir::Module, copyproof_mir::ParseError> { copyproof_mir::parse(a0) }
fn p255<>(a0: & str) -> (copyproof_mir::Module, std::vec::Vec<copyproof_mir::Unreadable>, ) { copyproof_mir::parse_each(a0) }
fn p256<>(a: copyproof_mir::Bank<>) { match a { copyproof_mir::Bank::General {  } => {  }copyproof_mir::Bank::Vector {  } => {  }copyproof_mir::Bank::Flags {  } => {  } } }
const _: () = assert!(copyproof_mir::Bank::Flags as usize == 2);
const fn p258<>(a0: copyproof_mir::Bank) -> u8 { copyproof_mir::Bank::bits(a0) }
fn p259<>(a: copyproof_mir::Bank<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p260<>(a: copyproof_mir::Cell<>) { match a { copyproof_mir::Cell { .. } => {  } } }
fn p261<>(a0: copyproof_mir::VirtReg, a1: u8) -> copyproof_mir::Cell { copyproof_mir::Cell::of_virtual(a0, a1) }
fn p262<>(a0: usize) -> usize { copyproof_mir::Cell::count(a0) }
fn p263<>(a0: copyproof_mir::Cell) -> usize { copyproof_mir::Cell::index(a0) }
fn p264<>(a0: copyproof_mir::Cell) -> std::option::Option<copyproof_mir::Unit> { copyproof_mir::Cell::unit(a0) }
fn p265<>(a0: copyproof_mir::Cell) -> std::option::Option<(copyproof_mir::VirtReg, u8, )> { copyproof_mir::Cell::member_of(a0) }
fn p266<>(a: copyproof_mir::Cell<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::convert::From<copyproof_mir::Unit> + std::default::Default + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p267<>(a: copyproof_mir::Lanes<>) { match a { copyproof_mir::Lanes { shape: f0, .. } => { let _: copyproof_mir::Shape = f0; } } }
fn p268<'own, >(a0: &'own copyproof_mir::Lanes) -> &'own [copyproof_mir::Cell] { copyproof_mir::Lanes::cells(a0) }
fn p269<'own, >(a0: &'own copyproof_mir::Lanes, a1: copyproof_mir::SubReg) -> std::option::Option<copyproof_mir::Lanes> { copyproof_mir::Lanes::part(a0, a1) }
fn p270<'own, >(a0: &'own copyproof_mir::Lanes, a1: & copyproof_mir::Lanes) -> bool { copyproof_mir::Lanes::overlaps(a0, a1) }
fn p271<>(a: copyproof_mir::Lanes<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p272<>(a: copyproof_mir::PhysReg<>) { match a { copyproof_mir::PhysReg { .. } => {  } } }
const _: copyproof_mir::PhysReg = copyproof_mir::PhysReg::LR;
const _: copyproof_mir::PhysReg = copyproof_mir::PhysReg::XZR;
const _: copyproof_mir::PhysReg = copyproof_mir::PhysReg::WZR;
const _: copyproof_mir::PhysReg = copyproof_mir::PhysReg::SP;
const _: copyproof_mir::PhysReg = copyproof_mir::PhysReg::NZCV;
const fn p278<>(a0: copyproof_mir::Shape, a1: u8) -> copyproof_mir::PhysReg { copyproof_mir::PhysReg::new(a0, a1) }
fn p279<>(a0: & str) -> std::option::Option<copyproof_mir::PhysReg> { copyproof_mir::PhysReg::from_name(a0) }
fn p280<>(a0: copyproof_mir::PhysReg) -> copyproof_mir::Shape { copyproof_mir::PhysReg::shape(a0) }
fn p281<>(a0: copyproof_mir::PhysReg) -> u8 { copyproof_mir::PhysReg::number(a0) }
fn p282<>(a0: copyproof_mir::PhysReg) -> bool { copyproof_mir::PhysReg::is_zero(a0) }
fn p283<>(a0: copyproof_mir::PhysReg, a1: u8) -> copyproof_mir::Unit { copyproof_mir::PhysReg::unit(a0, a1) }
fn p284<>(a0: copyproof_mir::PhysReg) -> impl std::iter::Iterator<Item = copyproof_mir::Unit> { copyproof_mir::PhysReg::members(a0) }
fn p285<>(a0: copyproof_mir::PhysReg) -> impl std::iter::Iterator<Item = (copyproof_mir::Unit, u8, )> { copyproof_mir::PhysReg::pieces(a0) }
fn p286<>(a0: copyproof_mir::PhysReg) -> copyproof_mir::UnitSet { copyproof_mir::PhysReg::units(a0) }
fn p287<>(a0: copyproof_mir::PhysReg) -> copyproof_mir::Lanes { copyproof_mir::PhysReg::lanes(a0) }
fn p288<>(a0: copyproof_mir::PhysReg, a1: copyproof_mir::PhysReg) -> std::option::Option<u8> { copyproof_mir::PhysReg::offset_of(a0, a1) }
fn p289<>(a: copyproof_mir::PhysReg<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p290<>(a: copyproof_mir::RegClass<>) { match a { copyproof_mir::RegClass { shape: f0, .. } => { let _: copyproof_mir::Shape = f0; } } }
fn p291<>(a0: copyproof_mir::Shape) -> copyproof_mir::RegClass { copyproof_mir::RegClass::of(a0) }
fn p292<>(a0: copyproof_mir::Shape) -> copyproof_mir::RegClass { copyproof_mir::RegClass::with_stack_pointer(a0) }
fn p293<>(a0: & str) -> std::option::Option<copyproof_mir::RegClass> { copyproof_mir::RegClass::from_name(a0) }
fn p294<>(a0: copyproof_mir::RegClass) -> std::option::Option<&'static str> { copyproof_mir::RegClass::name(a0) }
fn p295<>(a0: copyproof_mir::RegClass, a1: copyproof_mir::PhysReg) -> bool { copyproof_mir::RegClass::contains(a0, a1) }
fn p296<>(a0: copyproof_mir::RegClass, a1: copyproof_mir::RegClass) -> bool { copyproof_mir::RegClass::is_subclass_of(a0, a1) }
fn p297<>(a0: copyproof_mir::RegClass, a1: copyproof_mir::RegClass) -> std::option::Option<copyproof_mir::RegClass> { copyproof_mir::RegClass::intersection(a0, a1) }
fn p298<>(a0: copyproof_mir::RegClass, a1: copyproof_mir::SubReg) -> std::option::Option<copyproof_mir::RegClass> { copyproof_mir::RegClass::part(a0, a1) }
fn p299<>(a0: copyproof_mir::RegClass, a1: copyproof_mir::SubReg, a2: copyproof_mir::RegClass) -> std::option::Option<copyproof_mir::RegClass> { copyproof_mir::RegClass::constrained(a0, a1, a2) }
fn p300<>(a: copyproof_mir::RegClass<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p301<>(a: copyproof_mir::RegMask<>) { match a { copyproof_mir::RegMask { .. } => {  } } }
fn p302<>(a0: & str) -> std::option::Option<copyproof_mir::RegMask> { copyproof_mir::RegMask::from_name(a0) }
fn p303<>() -> copyproof_mir::RegMask { copyproof_mir::RegMask::standard() }
fn p304<'own, >(a0: &'own copyproof_mir::RegMask, a1: copyproof_mir::Unit) -> u8 { copyproof_mir::RegMask::kept_bits(a0, a1) }
fn p305<'own, >(a0: &'own copyproof_mir::RegMask, a1: copyproof_mir::PhysReg) -> bool { copyproof_mir::RegMask::keeps(a0, a1) }
fn p306<'own, >(a0: &'own copyproof_mir::RegMask) -> copyproof_mir::UnitSet { copyproof_mir::RegMask::destroyed(a0) }
fn p307<'own, >(a0: &'own copyproof_mir::RegMask) -> copyproof_mir::UnitSet { copyproof_mir::RegMask::changed(a0) }
fn p308<>(a: copyproof_mir::RegMask<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Send + std::marker::Sync { a }
fn p309<>(a: copyproof_mir::Shape<>) { match a { copyproof_mir::Shape { bank: f0, bits: f1, count: f2,  } => { let _: copyproof_mir::Bank = f0;let _: u8 = f1;let _: u8 = f2; } } }
const _: copyproof_mir::Shape = copyproof_mir::Shape::W;
const _: copyproof_mir::Shape = copyproof_mir::Shape::X;
const _: copyproof_mir::Shape = copyproof_mir::Shape::B;
const _: copyproof_mir::Shape = copyproof_mir::Shape::H;
const _: copyproof_mir::Shape = copyproof_mir::Shape::S;
const _: copyproof_mir::Shape = copyproof_mir::Shape::D;
const _: copyproof_mir::Shape = copyproof_mir::Shape::Q;
const _: copyproof_mir::Shape = copyproof_mir::Shape::FLAGS;
const _: copyproof_mir::Shape = copyproof_mir::Shape::Z;
const _: copyproof_mir::Shape = copyproof_mir::Shape::P;
const fn p320<>(a0: copyproof_mir::Bank, a1: u8) -> copyproof_mir::Shape { copyproof_mir::Shape::single(a0, a1) }
const fn p321<>(a0: copyproof_mir::Shape, a1: u8) -> copyproof_mir::Shape { copyproof_mir::Shape::times(a0, a1) }
fn p322<>(a0: copyproof_mir::Shape) -> bool { copyproof_mir::Shape::is_narrow(a0) }
fn p323<>(a0: copyproof_mir::Shape) -> bool { copyproof_mir::Shape::is_scalable(a0) }
fn p324<>(a0: copyproof_mir::Shape) -> bool { copyproof_mir::Shape::exists(a0) }
fn p325<>(a0: copyproof_mir::Shape, a1: copyproof_mir::Shape) -> bool { copyproof_mir::Shape::can_copy_from(a0, a1) }
fn p326<>(a: copyproof_mir::Shape<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p327<>(a: copyproof_mir::SubReg<>) { match a { copyproof_mir::SubReg { .. } => {  } } }
fn p328<>(a0: & str) -> std::option::Option<copyproof_mir::SubReg> { copyproof_mir::SubReg::from_name(a0) }
fn p329<>(a0: copyproof_mir::Shape, a1: copyproof_mir::Shape, a2: u8) -> std::option::Option<copyproof_mir::SubReg> { copyproof_mir::SubReg::portable(a0, a1, a2) }
fn p330<>(a0: copyproof_mir::SubReg) -> impl std::iter::Iterator<Item = u8> { copyproof_mir::SubReg::members(a0) }
fn p331<>(a0: copyproof_mir::Shape, a1: copyproof_mir::Shape, a2: u8) -> std::option::Option<copyproof_mir::SubReg> { copyproof_mir::SubReg::newest(a0, a1, a2) }
fn p332<>(a0: copyproof_mir::SubReg, a1: copyproof_mir::Shape) -> std::option::Option<copyproof_mir::Shape> { copyproof_mir::SubReg::shape_within(a0, a1) }
fn p333<>(a: copyproof_mir::SubReg<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p334<>(a: copyproof_mir::Unit<>) { match a { copyproof_mir::Unit { .. } => {  } } }
const _: copyproof_mir::Unit = copyproof_mir::Unit::FP;
const _: copyproof_mir::Unit = copyproof_mir::Unit::LR;
const _: copyproof_mir::Unit = copyproof_mir::Unit::ZERO;
const _: copyproof_mir::Unit = copyproof_mir::Unit::SP;
const _: copyproof_mir::Unit = copyproof_mir::Unit::NZCV;
const _: usize = copyproof_mir::Unit::COUNT;
const _: usize = copyproof_mir::Unit::WITH_SCALABLE;
const fn p342<>(a0: copyproof_mir::Bank, a1: u8) -> copyproof_mir::Unit { copyproof_mir::Unit::new(a0, a1) }
fn p343<>() -> impl std::iter::Iterator<Item = copyproof_mir::Unit> + std::clone::Clone { copyproof_mir::Unit::all() }
fn p344<>() -> impl std::iter::Iterator<Item = copyproof_mir::Unit> + std::clone::Clone { copyproof_mir::Unit::scalable() }
fn p345<>(a0: copyproof_mir::Unit) -> copyproof_mir::Unit { copyproof_mir::Unit::upper(a0) }
fn p346<>(a0: copyproof_mir::Unit) -> u8 { copyproof_mir::Unit::bits(a0) }
const fn p347<>(a0: copyproof_mir::Unit) -> usize { copyproof_mir::Unit::index(a0) }
fn p348<>(a0: copyproof_mir::Unit) -> copyproof_mir::Bank { copyproof_mir::Unit::bank(a0) }
fn p349<>(a0: copyproof_mir::Unit) -> u8 { copyproof_mir::Unit::number(a0) }
fn p350<>(a0: copyproof_mir::Unit, a1: u8) -> copyproof_mir::PhysReg { copyproof_mir::Unit::register(a0, a1) }
fn p351<>(a0: copyproof_mir::Unit) -> copyproof_mir::PhysReg { copyproof_mir::Unit::whole(a0) }
fn p352<>(a: copyproof_mir::Unit<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p353<>(a: copyproof_mir::UnitSet<>) { match a { copyproof_mir::UnitSet { .. } => {  } } }
const _: copyproof_mir::UnitSet = copyproof_mir::UnitSet::EMPTY;
const _: copyproof_mir::UnitSet = copyproof_mir::UnitSet::ALL;
const fn p356<>(a0: copyproof_mir::Unit) -> copyproof_mir::UnitSet { copyproof_mir::UnitSet::of(a0) }
fn p357<>(a0: copyproof_mir::UnitSet, a1: copyproof_mir::Unit) -> bool { copyproof_mir::UnitSet::contains(a0, a1) }
fn p358<>(a0: copyproof_mir::UnitSet, a1: copyproof_mir::UnitSet) -> bool { copyproof_mir::UnitSet::contains_all(a0, a1) }
fn p359<>(a0: copyproof_mir::UnitSet, a1: copyproof_mir::UnitSet) -> bool { copyproof_mir::UnitSet::intersects(a0, a1) }
fn p360<>(a0: copyproof_mir::UnitSet) -> bool { copyproof_mir::UnitSet::is_empty(a0) }
fn p361<'own, >(a0: &'own mut copyproof_mir::UnitSet, a1: copyproof_mir::Unit) { copyproof_mir::UnitSet::insert(a0, a1) }
fn p362<>(a0: copyproof_mir::UnitSet) -> impl std::iter::Iterator<Item = copyproof_mir::Unit> + std::clone::Clone { copyproof_mir::UnitSet::iter(a0) }
fn p363<>(a: copyproof_mir::UnitSet<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::hash::Hash + std::iter::FromIterator<copyproof_mir::Unit> + std::marker::Copy + std::marker::Send + std::marker::Sync + std::ops::BitAnd + std::ops::BitOr + std::ops::BitOrAssign + std::ops::Sub { a }
fn p364<>(a: copyproof_mir::VirtReg<>) { match a { copyproof_mir::VirtReg { .. } => {  } } }
const _: usize = copyproof_mir::VirtReg::MAX_INDEX;
const _: bool = copyproof_mir::VirtReg::CHECKS_MAX_INDEX;
fn p367<>(a0: usize) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::new(a0) }
fn p368<>(a0: u32) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::from_raw(a0) }
fn p369<F: index_vec::Idx>(a0: F) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::from_foreign(a0) }
const fn p370<>(a0: usize) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::from_usize_unchecked(a0) }
const fn p371<>(a0: u32) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::from_raw_unchecked(a0) }
fn p372<>(a0: usize) -> copyproof_mir::VirtReg { copyproof_mir::VirtReg::from_usize(a0) }
const fn p373<>(a0: copyproof_mir::VirtReg) -> usize { copyproof_mir::VirtReg::index(a0) }
const fn p374<>(a0: copyproof_mir::VirtReg) -> u32 { copyproof_mir::VirtReg::raw(a0) }
fn p375<>(a0: usize) { copyproof_mir::VirtReg::check_index(a0) }
fn p376<>(a: copyproof_mir::VirtReg<>) -> impl index_vec::Idx + std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialEq<usize> + std::cmp::PartialOrd + std::cmp::PartialOrd<usize> + std::convert::From<usize> + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync + std::ops::Add + std::ops::Add<usize> + std::ops::AddAssign + std::ops::AddAssign<usize> + std::ops::Rem<usize> + std::ops::Sub + std::ops::Sub<usize> + std::ops::SubAssign + std::ops::SubAssign<usize> { a }
fn p377<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::Function) -> std::option::Option<&'static str> { copyproof_mir::unmodelled_change(a0, a1) }
fn p378<>(a: copyproof_mir::Flaw<>) { match a { copyproof_mir::Flaw { rule: f0, message: f1, position: f2,  } => { let _: copyproof_mir::Rule = f0;let _: std::string::String = f1;let _: std::option::Option<copyproof_mir::Position> = f2; } } }
fn p379<>(a: copyproof_mir::Flaw<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p380<>(a: copyproof_mir::Form<>) { match a { copyproof_mir::Form::Any {  } => {  }copyproof_mir::Form::Ssa {  } => {  }copyproof_mir::Form::NoPhis {  } => {  }copyproof_mir::Form::TwoAddress {  } => {  }copyproof_mir::Form::Allocated {  } => {  } } }
const _: () = assert!(copyproof_mir::Form::Allocated as usize == 4);
fn p382<>(a: copyproof_mir::Form<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p383<>(a: copyproof_mir::Rule<>) { match a { copyproof_mir::Rule::Unsupported {  } => {  }copyproof_mir::Rule::Operands {  } => {  }copyproof_mir::Rule::ControlFlow {  } => {  }copyproof_mir::Rule::RegisterClass {  } => {  }copyproof_mir::Rule::Tie {  } => {  }copyproof_mir::Rule::Overlap {  } => {  }copyproof_mir::Rule::UndefinedRead {  } => {  }copyproof_mir::Rule::Form {  } => {  }copyproof_mir::Rule::Renamable {  } => {  }copyproof_mir::Rule::StaleKill {  } => {  }copyproof_mir::Rule::StaleDead {  } => {  } } }
const _: () = assert!(copyproof_mir::Rule::StaleDead as usize == 10);
fn p385<>(a0: copyproof_mir::Rule) -> bool { copyproof_mir::Rule::leaves_meaning(a0) }
fn p386<>(a0: copyproof_mir::Rule) -> bool { copyproof_mir::Rule::is_stale_flag(a0) }
fn p387<>(a: copyproof_mir::Rule<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p388<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::Function) -> std::option::Option<copyproof_mir::Flaw> { copyproof_mir::new_misfit(a0, a1) }
fn p389<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::Abi, a2: copyproof_mir::Form) -> std::vec::Vec<copyproof_mir::Flaw> { copyproof_mir::verify(a0, a1, a2) }
fn p390<>(a: copyproof_passes::Fault<>) { match a { copyproof_passes::Fault::IgnoreRegmask {  } => {  }copyproof_passes::Fault::IgnoreSourceClobber {  } => {  }copyproof_passes::Fault::IgnoreCopyWidth {  } => {  }copyproof_passes::Fault::IgnoreUndefSource {  } => {  }copyproof_passes::Fault::IgnoreZeroingMove {  } => {  }copyproof_passes::Fault::IgnoreRegisterClass {  } => {  }copyproof_passes::Fault::IgnoreTie {  } => {  }copyproof_passes::Fault::IgnoreEarlyClobber {  } => {  }copyproof_passes::Fault::IgnoreLiveOuts {  } => {  }copyproof_passes::Fault::IgnoreHalfPreserved {  } => {  }copyproof_passes::Fault::KeepStaleFlags {  } => {  }copyproof_passes::Fault::BackwardIgnoreMemberRead {  } => {  }copyproof_passes::Fault::BackwardIgnoreDestinationRead {  } => {  }copyproof_passes::Fault::SpillIgnoreBorrower {  } => {  }copyproof_passes::Fault::SpillIgnoreWiderDef {  } => {  }copyproof_passes::Fault::JoinIgnoreDeadDef {  } => {  }copyproof_passes::Fault::JoinIgnoreEarlyClobber {  } => {  }copyproof_passes::Fault::JoinIgnoreValue {  } => {  }copyproof_passes::Fault::JoinIgnoreDefinedLanes {  } => {  }copyproof_passes::Fault::JoinIgnoreClass {  } => {  }copyproof_passes::Fault::JoinKeepUndefFlag {  } => {  }copyproof_passes::Fault::JoinOmitUndefFlag {  } => {  }copyproof_passes::Fault::JoinKeepKillFlags {  } => {  }copyproof_passes::Fault::DropLiveImplicitDef {  } => {  }copyproof_passes::Fault::EraseLivePhysicalDef {  } => {  }copyproof_passes::Fault::InflateIgnoreUses {  } => {  }copyproof_passes::Fault::ReservedIgnoreClobber {  } => {  }copyproof_passes::Fault::ReservedIgnoreObserver {  } => {  }copyproof_passes::Fault::ReservedIgnorePostIndex {  } => {  }copyproof_passes::Fault::AdjustIgnoreOverwrite {  } => {  }copyproof_passes::Fault::HoistIgnoreLackingPath {  } => {  }copyproof_passes::Fault::CommuteIgnoreLiveOperand {  } => {  }copyproof_passes::Fault::RematIgnoreOperandChange {  } => {  }copyproof_passes::Fault::RematIgnoreOtherLanes {  } => {  }copyproof_passes::Fault::RematClobberNeighbours {  } => {  }copyproof_passes::Fault::PhiSkipCarrier {  } => {  }copyproof_passes::Fault::PhiShareUnequal {  } => {  }copyproof_passes::Fault::PhiSkipImplicitDef {  } => {  }copyproof_passes::Fault::PhiEraseReadImplicitDef {  } => {  }copyproof_passes::Fault::SplitDropLiveIns {  } => {  }copyproof_passes::Fault::SplitIgnoreFallthrough {  } => {  }copyproof_passes::Fault::StrongIgnoreLaterRead {  } => {  }copyproof_passes::Fault::StrongIgnoreLiveOut {  } => {  }copyproof_passes::Fault::StrongIgnoreEarlyClobber {  } => {  }copyproof_passes::Fault::StrongIgnoreRegisterClass {  } => {  }copyproof_passes::Fault::StrongLoseCopy {  } => {  }copyproof_passes::Fault::StrongIgnoreBranchRead {  } => {  }copyproof_passes::Fault::StrongIgnoreRivalPhi {  } => {  }copyproof_passes::Fault::StrongIgnoreSwap {  } => {  }copyproof_passes::Fault::TwoAddressKeepKill {  } => {  }copyproof_passes::Fault::TwoAddressIgnoreEarlyClobber {  } => {  }copyproof_passes::Fault::TwoAddressSkipUndefFlag {  } => {  }copyproof_passes::Fault::TwoAddressDiscardPieces {  } => {  }copyproof_passes::Fault::CommuteKeepOpcode {  } => {  }copyproof_passes::Fault::RescheduleIgnoreReader {  } => {  }copyproof_passes::Fault::RescheduleIgnoreFlags {  } => {  }copyproof_passes::Fault::RescheduleIgnoreMemory {  } => {  }copyproof_passes::Fault::TrackThroughTruncation {  } => {  }copyproof_passes::Fault::TrackDropSubregister {  } => {  }copyproof_passes::Fault::TrackPastInsert {  } => {  }copyproof_passes::Fault::TrackPhysicalSource {  } => {  }copyproof_passes::Fault::TrackLoseZeros {  } => {  }copyproof_passes::Fault::TrackDirectExposureOnly {  } => {  }copyproof_passes::Fault::TrackFirstPhiInput {  } => {  }copyproof_passes::Fault::FoldIgnoreSubregister {  } => {  }copyproof_passes::Fault::FoldIgnoreClass {  } => {  }copyproof_passes::Fault::FoldAcrossBlocks {  } => {  }copyproof_passes::Fault::FoldIgnoreReservedWrite {  } => {  }copyproof_passes::Fault::PeepholeKeepKills {  } => {  } } }
const _: () = assert!(copyproof_passes::Fault::PeepholeKeepKills as usize == 68);
fn p392<>() -> impl std::iter::Iterator<Item = copyproof_passes::Fault> { copyproof_passes::Fault::all() }
fn p393<>(a0: & str) -> std::option::Option<copyproof_passes::Fault> { copyproof_passes::Fault::from_name(a0) }
fn p394<>(a0: copyproof_passes::Fault) -> &'static str { copyproof_passes::Fault::name(a0) }
fn p395<>(a0: copyproof_passes::Fault) -> &'static str { copyproof_passes::Fault::pass(a0) }
fn p396<>(a0: copyproof_passes::Fault) -> &'static str { copyproof_passes::Fault::description(a0) }
fn p397<>(a: copyproof_passes::Fault<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p398<>(a: copyproof_passes::BuiltinPass<>) { match a { copyproof_passes::BuiltinPass { name: f0, mechanisms: f1, .. } => { let _: &'static str = f0;let _: &'static [&'static str] = f1; } } }
const _: & [copyproof_passes::BuiltinPass] = copyproof_passes::BuiltinPass::ALL;
fn p400<>(a0: & str) -> std::option::Option<&'static copyproof_passes::BuiltinPass> { copyproof_passes::BuiltinPass::named(a0) }
fn p401<'own, >(a0: &'own copyproof_passes::BuiltinPass, a1: & mut copyproof_mir::Function, a2: & copyproof_mir::Abi, a3: & copyproof_passes::Options) -> std::vec::Vec<u32> { copyproof_passes::BuiltinPass::run(a0, a1, a2, a3) }
fn p402<>(a: copyproof_passes::BuiltinPass<>) -> impl std::marker::Send + std::marker::Sync { a }
fn p403<>(a: copyproof_passes::Options<>) { match a { copyproof_passes::Options { moves_are_copies: f0, keep_spill_chains: f1, fault: f2,  } => { let _: bool = f0;let _: bool = f1;let _: std::option::Option<copyproof_passes::Fault> = f2; } } }
fn p404<>(a: copyproof_passes::Options<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p405<>(a0: & copyproof_mir::Function) -> impl std::iter::Iterator<Item = &'static str> { copyproof_generate::features(a0) }
fn p406<>(a0: copyproof_mir::opcode::Opcode, a1: & mut arbitrary::Unstructured<'_>) -> std::option::Option<copyproof_mir::Instruction> { copyproof_generate::instance(a0, a1) }
fn p407<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::AbiOptions, a2: & mut arbitrary::Unstructured<'_>) -> std::option::Option<copyproof_mir::Function> { copyproof_generate::mutate(a0, a1, a2) }
fn p408<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::AbiOptions) -> copyproof_mir::Function { copyproof_generate::canonical(a0, a1) }
fn p409<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::AbiOptions, a2: copyproof_mir::Form, a3: copyproof_mir::Location) -> impl std::iter::Iterator<Item = copyproof_mir::Function> + use<> { copyproof_generate::shrink_around(a0, a1, a2, a3) }
fn p410<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::AbiOptions, a2: copyproof_mir::Form) -> impl std::iter::Iterator<Item = copyproof_mir::Function> + use<> { copyproof_generate::shrink_candidates(a0, a1, a2) }
fn p411<>(a0: & copyproof_mir::Function) -> copyproof_mir::Function { copyproof_generate::standalone(a0) }
fn p412<>(a0: & mut copyproof_mir::Function) { copyproof_generate::mark_undefined_lanes(a0) }
fn p413<>(a0: & copyproof_mir::Function, a1: & copyproof_generate::Config, a2: u64) -> std::option::Option<copyproof_mir::Function> { copyproof_generate::vary(a0, a1, a2) }
fn p414<>(a: copyproof_generate::Config<>) { match a { copyproof_generate::Config { form: f0, llvm_version: f1, abi: f2,  } => { let _: copyproof_mir::Form = f0;let _: std::option::Option<u32> = f1;let _: copyproof_mir::AbiOptions = f2; } } }
fn p415<>(a: copyproof_generate::Config<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p416<>(a0: & str, a1: & copyproof_generate::Config, a2: & mut arbitrary::Unstructured<'_>) -> copyproof_mir::Function { copyproof_generate::function(a0, a1, a2) }
fn p417<>(a0: & copyproof_generate::Config, a1: u64, a2: u64) -> copyproof_mir::Function { copyproof_generate::seeded(a0, a1, a2) }
fn p418<>(a0: & copyproof_generate::Config, a1: u64, a2: u64) -> copyproof_mir::Function { copyproof_generate::seeded_without_swarm(a0, a1, a2) }
fn p419<>(a0: & [u8]) -> std::vec::Vec<u8> { copyproof_generate::stretched(a0) }
fn p420<>(a: copyproof_oracle::Deviation<>) { match a { copyproof_oracle::Deviation { place: f0, values: f1, .. } => { let _: std::string::String = f0;let _: std::option::Option<[copyproof_oracle::Known; 2]> = f1; } } }
fn p421<>(a: copyproof_oracle::Deviation<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p422<'f>(a: copyproof_oracle::ForeignCode<'f>) { match a { copyproof_oracle::ForeignCode { function: f0, words: f1, relocated: f2, stack_stand_in: f3,  } => { let _: &'f copyproof_mir::Function = f0;let _: std::vec::Vec<u32> = f1;let _: std::vec::Vec<usize> = f2;let _: std::option::Option<copyproof_mir::Unit> = f3; } } }
fn p423<'f>(a: copyproof_oracle::ForeignCode<'f>) -> impl std::marker::Send + std::marker::Sync { a }
fn p424<>(a0: [& copyproof_oracle::ForeignCode<'_>; 2], a1: & copyproof_mir::Abi, a2: & copyproof_oracle::Counterexample) -> std::result::Result<std::option::Option<copyproof_oracle::Deviation>, std::string::String> { copyproof_oracle::run_foreign(a0, a1, a2) }
fn p425<>(a0: & copyproof_mir::Instruction, a1: i64) -> std::option::Option<std::vec::Vec<u32>> { copyproof_oracle::machine_words(a0, a1) }
fn p426<'f>(a: copyproof_oracle::Original<'f>) { match a { copyproof_oracle::Original { .. } => {  } } }
fn p427<'f: >(a0: &'f copyproof_mir::Function, a1: copyproof_oracle::Settings) -> std::result::Result<copyproof_oracle::Original<'f>, std::boxed::Box<copyproof_oracle::Judgement>> { copyproof_oracle::Original::check(a0, a1) }
fn p428<'own, 'f: , 'r: >(a0: &'own copyproof_oracle::Original<'f>, a1: &'r copyproof_mir::Function, a2: [copyproof_mir::Form; 2]) -> std::result::Result<copyproof_oracle::Original<'r>, std::boxed::Box<copyproof_oracle::Judgement>> { copyproof_oracle::Original::check_result(a0, a1, a2) }
fn p429<'own, 'f: , 'r: >(a0: &'own copyproof_oracle::Original<'f>, a1: &'r copyproof_mir::Function, a2: std::option::Option<[copyproof_mir::Form; 2]>) -> (copyproof_oracle::Judgement, std::option::Option<std::result::Result<copyproof_oracle::Original<'r>, std::boxed::Box<copyproof_oracle::Judgement>>>, ) { copyproof_oracle::Original::judge_stage(a0, a1, a2) }
fn p430<'own, 'f: >(a0: &'own copyproof_oracle::Original<'f>) -> &'f copyproof_mir::Function { copyproof_oracle::Original::function(a0) }
fn p431<'own, 'f: >(a0: &'own copyproof_oracle::Original<'f>) -> &'own copyproof_mir::Abi { copyproof_oracle::Original::abi(a0) }
fn p432<'own, 'f: >(a0: &'own copyproof_oracle::Original<'f>, a1: & copyproof_mir::Function) -> copyproof_oracle::Judgement { copyproof_oracle::Original::judge(a0, a1) }
fn p433<'own, 'f: >(a0: &'own copyproof_oracle::Original<'f>, a1: & copyproof_mir::Function) -> (std::option::Option<std::string::String>, bool, ) { copyproof_oracle::Original::cross_examine(a0, a1) }
fn p434<'own, 'f: >(a0: &'own copyproof_oracle::Original<'f>, a1: copyproof_oracle::Judgement) -> copyproof_oracle::Judgement { copyproof_oracle::Original::excuse(a0, a1) }
fn p435<'f>(a: copyproof_oracle::Original<'f>) -> impl std::marker::Send + std::marker::Sync { a }
fn p436<>(a: copyproof_oracle::Settings<>) { match a { copyproof_oracle::Settings { oracles: f0, solver: f1, relation: f2, abi: f3, forms: f4, .. } => { let _: std::vec::Vec<copyproof_oracle::Oracle> = f0;let _: copyproof_oracle::SolverUse = f1;let _: bool = f2;let _: copyproof_mir::AbiOptions = f3;let _: [copyproof_mir::Form; 2] = f4; } } }
fn p437<>(a: copyproof_oracle::Settings<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p438<>(a: copyproof_oracle::SolverUse<>) { match a { copyproof_oracle::SolverUse::WhenNeeded {  } => {  }copyproof_oracle::SolverUse::Audit {  } => {  }copyproof_oracle::SolverUse::Always {  } => {  } } }
const _: () = assert!(copyproof_oracle::SolverUse::Always as usize == 2);
fn p440<>(a: copyproof_oracle::SolverUse<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p441<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::Function, a2: & copyproof_oracle::Settings) -> copyproof_oracle::Judgement { copyproof_oracle::judge(a0, a1, a2) }
fn p442<>() -> std::string::String { copyproof_oracle::z3_version() }
fn p443<>(a: copyproof_oracle::ObservedValue<>) { match a { copyproof_oracle::ObservedValue { name: f0, interpreter: f1, unicorn: f2, .. } => { let _: std::string::String = f0;let _: copyproof_oracle::Known = f1;let _: std::option::Option<copyproof_oracle::Known> = f2; } } }
fn p444<>(a: copyproof_oracle::ObservedValue<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p445<>(a: copyproof_oracle::RunEvent<>) { match a { copyproof_oracle::RunEvent { at: f0, kind: f1, values: f2, .. } => { let _: copyproof_mir::Location = f0;let _: &'static str = f1;let _: std::vec::Vec<copyproof_oracle::ObservedValue> = f2; } } }
fn p446<>(a: copyproof_oracle::RunEvent<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p447<>(a: copyproof_oracle::RunOptions<>) { match a { copyproof_oracle::RunOptions { registers: f0, seed: f1, most_steps: f2, trace: f3, .. } => { let _: std::vec::Vec<(copyproof_mir::PhysReg, u128, )> = f0;let _: u64 = f1;let _: usize = f2;let _: bool = f3; } } }
fn p448<>(a: copyproof_oracle::RunOptions<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p449<>(a: copyproof_oracle::RunReport<>) { match a { copyproof_oracle::RunReport { arguments: f0, steps: f1, events: f2, stopped: f3, conflict: f4, .. } => { let _: std::vec::Vec<(std::string::String, copyproof_oracle::Known, )> = f0;let _: std::vec::Vec<(copyproof_mir::Location, std::vec::Vec<(std::string::String, copyproof_oracle::Known, )>, )> = f1;let _: std::vec::Vec<copyproof_oracle::RunEvent> = f2;let _: std::option::Option<std::string::String> = f3;let _: std::option::Option<std::string::String> = f4; } } }
fn p450<>(a: copyproof_oracle::RunReport<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p451<>(a0: & copyproof_mir::Function, a1: & copyproof_mir::Abi, a2: & copyproof_oracle::RunOptions) -> copyproof_oracle::RunReport { copyproof_oracle::run(a0, a1, a2) }
fn p452<>(a: copyproof_oracle::Known<>) { match a { copyproof_oracle::Known { width: f0, bits: f1, undefined: f2,  } => { let _: u8 = f0;let _: u128 = f1;let _: u128 = f2; } } }
fn p453<>(a: copyproof_oracle::Known<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::fmt::Display + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p454<>(a: copyproof_oracle::BlockRelation<>) { match a { copyproof_oracle::BlockRelation { blocks: f0, pairs: f1, .. } => { let _: [u32; 2] = f0;let _: std::vec::Vec<(std::string::String, std::string::String, )> = f1; } } }
fn p455<>(a: copyproof_oracle::BlockRelation<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p456<>(a: copyproof_oracle::Counterexample<>) { match a { copyproof_oracle::Counterexample { inputs: f0, value: f1, failed_proof: f2, .. } => { let _: std::vec::Vec<(std::string::String, copyproof_oracle::Known, )> = f0;let _: std::option::Option<copyproof_oracle::WrongValue> = f1;let _: std::option::Option<std::string::String> = f2; } } }
fn p457<>(a: copyproof_oracle::Counterexample<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p458<>(a: copyproof_oracle::Judgement<>) { match a { copyproof_oracle::Judgement { verdict: f0, reason: f1, rule: f2, position: f3, block: f4, instruction: f5, confirmed_by: f6, counterexample: f7, guessed: f8, warnings: f9, audited: f10, relation: f11, .. } => { let _: copyproof_oracle::Verdict = f0;let _: std::string::String = f1;let _: std::option::Option<copyproof_mir::Rule> = f2;let _: std::option::Option<copyproof_mir::Position> = f3;let _: std::option::Option<u32> = f4;let _: std::option::Option<std::string::String> = f5;let _: std::vec::Vec<copyproof_oracle::Oracle> = f6;let _: std::option::Option<std::boxed::Box<copyproof_oracle::Counterexample>> = f7;let _: std::option::Option<std::string::String> = f8;let _: std::vec::Vec<std::string::String> = f9;let _: bool = f10;let _: std::vec::Vec<copyproof_oracle::BlockRelation> = f11; } } }
fn p459<>(a0: copyproof_oracle::Verdict, a1: impl std::convert::Into<std::string::String>) -> copyproof_oracle::Judgement { copyproof_oracle::Judgement::new(a0, a1) }
fn p460<>(a: copyproof_oracle::Judgement<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p461<>(a: copyproof_oracle::Oracle<>) { match a { copyproof_oracle::Oracle::Prover {  } => {  }copyproof_oracle::Oracle::Interpreter {  } => {  }copyproof_oracle::Oracle::Unicorn {  } => {  } } }
const _: () = assert!(copyproof_oracle::Oracle::Unicorn as usize == 2);
const _: [copyproof_oracle::Oracle; 3] = copyproof_oracle::Oracle::ALL;
fn p464<>(a0: copyproof_oracle::Oracle) -> &'static str { copyproof_oracle::Oracle::name(a0) }
fn p465<>(a: copyproof_oracle::Oracle<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p466<>(a: copyproof_oracle::Verdict<>) { match a { copyproof_oracle::Verdict::Proved {  } => {  }copyproof_oracle::Verdict::Miscompiled {  } => {  }copyproof_oracle::Verdict::Suspect {  } => {  }copyproof_oracle::Verdict::InvalidOutput {  } => {  }copyproof_oracle::Verdict::Crashed {  } => {  }copyproof_oracle::Verdict::Hung {  } => {  }copyproof_oracle::Verdict::InvalidInput {  } => {  }copyproof_oracle::Verdict::Unproved {  } => {  }copyproof_oracle::Verdict::Unsupported {  } => {  }copyproof_oracle::Verdict::OracleConflict {  } => {  } } }
const _: () = assert!(copyproof_oracle::Verdict::OracleConflict as usize == 9);
const _: [copyproof_oracle::Verdict; 10] = copyproof_oracle::Verdict::ALL;
fn p469<>(a0: copyproof_oracle::Verdict) -> &'static str { copyproof_oracle::Verdict::name(a0) }
fn p470<>(a0: & str) -> std::option::Option<copyproof_oracle::Verdict> { copyproof_oracle::Verdict::from_name(a0) }
fn p471<>(a0: copyproof_oracle::Verdict) -> bool { copyproof_oracle::Verdict::is_failure(a0) }
fn p472<>(a: copyproof_oracle::Verdict<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p473<>(a: copyproof_oracle::WrongValue<>) { match a { copyproof_oracle::WrongValue { name: f0, lost_bits: f1, interpreter: f2, unicorn: f3, .. } => { let _: std::string::String = f0;let _: u128 = f1;let _: [copyproof_oracle::Known; 2] = f2;let _: std::option::Option<[copyproof_oracle::Known; 2]> = f3; } } }
fn p474<>(a: copyproof_oracle::WrongValue<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
const _: bool = copyproof_oracle::HAS_UNICORN;
fn p476<>(a0: & [u8]) -> std::result::Result<(), std::string::String> { copyproof_harness::fuzz_targets::campaign(a0) }
fn p477<>(a0: & [u8]) -> std::result::Result<(), std::string::String> { copyproof_harness::fuzz_targets::header(a0) }
fn p478<>(a0: & [u8]) -> std::result::Result<(), std::string::String> { copyproof_harness::fuzz_targets::parser(a0) }
fn p479<>(a0: & str, a1: & [u8]) -> std::result::Result<(), std::string::String> { copyproof_harness::fuzz_targets::pass(a0, a1) }
fn p480<>(a0: & [u8]) -> std::result::Result<(), std::string::String> { copyproof_harness::fuzz_targets::emulator(a0) }
fn p481<>(a: copyproof_harness::fuzz_targets::Mutant<>) { match a { copyproof_harness::fuzz_targets::Mutant { is_told_apart: f0, is_proved: f1, .. } => { let _: bool = f0;let _: bool = f1; } } }
fn p482<>(a: copyproof_harness::fuzz_targets::Mutant<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p483<>(a0: & [u8]) -> std::result::Result<std::option::Option<copyproof_harness::fuzz_targets::Mutant>, std::string::String> { copyproof_harness::fuzz_targets::mutant(a0) }
fn p484<>(a: copyproof_harness::Campaign<>) { match a { copyproof_harness::Campaign { target: f0, chains: f1, settings: f2, seed: f3, any_seed: f4, limit: f5, shard: f6, out: f7, refuse_others: f8, known: f9, from: f10, allowed: f11, fail_fast: f12, reduce: f13, vary: f14, feedback: f15, swarm: f16, .. } => { let _: copyproof_harness::TargetChoice = f0;let _: std::vec::Vec<copyproof_harness::Chain> = f1;let _: copyproof_oracle::Settings = f2;let _: u64 = f3;let _: bool = f4;let _: copyproof_harness::Limit = f5;let _: (u64, u64, ) = f6;let _: std::path::PathBuf = f7;let _: bool = f8;let _: std::vec::Vec<std::path::PathBuf> = f9;let _: std::vec::Vec<std::path::PathBuf> = f10;let _: std::vec::Vec<copyproof_oracle::Verdict> = f11;let _: bool = f12;let _: bool = f13;let _: bool = f14;let _: bool = f15;let _: bool = f16; } } }
fn p485<>(a0: copyproof_harness::TargetChoice, a1: std::vec::Vec<copyproof_harness::Chain>, a2: u64, a3: std::path::PathBuf) -> copyproof_harness::Campaign { copyproof_harness::Campaign::new(a0, a1, a2, a3) }
fn p486<'own, >(a0: &'own copyproof_harness::Campaign, a1: & dyn copyproof_harness::Progress) -> copyproof_harness::Result<(copyproof_harness::Tally, std::vec::Vec<copyproof_harness::Finding>, )> { copyproof_harness::Campaign::run(a0, a1) }
fn p487<'own, >(a0: &'own copyproof_harness::Campaign, a1: & dyn copyproof_harness::Progress) -> copyproof_harness::Result<copyproof_harness::Summary> { copyproof_harness::Campaign::summarise(a0, a1) }
fn p488<'own, >(a0: &'own copyproof_harness::Campaign, a1: & copyproof_harness::Chain, a2: & dyn std::ops::Fn(& str, )) -> copyproof_harness::Result<impl std::iter::Iterator<Item = copyproof_mir::Function> + use<>> { copyproof_harness::Campaign::functions(a0, a1, a2) }
fn p489<>(a: copyproof_harness::Campaign<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p490<>(a: copyproof_harness::Finding<>) { match a { copyproof_harness::Finding { id: f0, chain: f1, verdict: f2, reason: f3, path: f4, instructions: f5, hits: f6, known: f7, explanation: f8, llc_args: f9, found_after: f10, llvm_versions: f11, confirmed: f12, .. } => { let _: std::string::String = f0;let _: copyproof_harness::Chain = f1;let _: copyproof_oracle::Verdict = f2;let _: std::string::String = f3;let _: std::path::PathBuf = f4;let _: usize = f5;let _: u64 = f6;let _: bool = f7;let _: std::string::String = f8;let _: std::vec::Vec<std::string::String> = f9;let _: f64 = f10;let _: std::vec::Vec<u32> = f11;let _: std::option::Option<bool> = f12; } } }
fn p491<>(a: copyproof_harness::Finding<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p492<>(a: copyproof_harness::Limit<>) { match a { copyproof_harness::Limit::Time { 0: f0,  } => { let _: std::time::Duration = f0; }copyproof_harness::Limit::Count { 0: f0,  } => { let _: u64 = f0; } } }
fn p493<>(a: copyproof_harness::Limit<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p494() -> Box<dyn copyproof_harness::Progress> { struct A; impl copyproof_harness::Progress for A { fn advanced(&self, _: & copyproof_harness::Tally, _: usize) { unreachable!() }fn found(&self, _: & copyproof_harness::Finding) { unreachable!() } } Box::new(A) }
fn p495<>(a: copyproof_harness::Summary<>) { match a { copyproof_harness::Summary { seed: f0, tally: f1, passes: f2, seconds: f3, findings: f4, is_interrupted: f5, .. } => { let _: std::option::Option<u64> = f0;let _: copyproof_harness::Tally = f1;let _: std::collections::BTreeMap<std::string::String, copyproof_harness::Tally> = f2;let _: std::collections::BTreeMap<std::string::String, f64> = f3;let _: std::vec::Vec<copyproof_harness::Finding> = f4;let _: bool = f5; } } }
fn p496<>(a: copyproof_harness::Summary<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p497<>(a: copyproof_harness::Tally<>) { match a { copyproof_harness::Tally { functions: f0, changed: f1, instructions: f2, audited: f3, mutated: f4, verdicts: f5, mechanisms: f6, features: f7, .. } => { let _: u64 = f0;let _: u64 = f1;let _: u64 = f2;let _: u64 = f3;let _: u64 = f4;let _: std::collections::BTreeMap<copyproof_oracle::Verdict, u64> = f5;let _: std::collections::BTreeMap<copyproof_harness::PassKind, std::collections::BTreeMap<&'static str, u64>> = f6;let _: std::collections::BTreeMap<std::string::String, u64> = f7; } } }
fn p498<'own, >(a0: &'own mut copyproof_harness::Tally, a1: & copyproof_mir::Function, a2: & copyproof_harness::Checked) { copyproof_harness::Tally::count(a0, a1, a2) }
fn p499<>(a: copyproof_harness::Tally<>) -> impl serde::Serialize + std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p500<>(a: copyproof_harness::Case<>) { match a { copyproof_harness::Case { path: f0, module: f1, header: f2, .. } => { let _: std::path::PathBuf = f0;let _: copyproof_mir::Module = f1;let _: std::option::Option<copyproof_harness::Header> = f2; } } }
fn p501<>(a0: & std::path::Path) -> copyproof_harness::Result<copyproof_harness::Case> { copyproof_harness::Case::read(a0) }
fn p502<>(a0: & std::path::Path) -> copyproof_harness::Result<(copyproof_harness::Case, std::vec::Vec<(copyproof_mir::Function, copyproof_harness::Checked, )>, )> { copyproof_harness::Case::read_partly(a0) }
fn p503<>(a0: std::path::PathBuf, a1: & copyproof_harness::Checker, a2: copyproof_mir::Module, a3: & copyproof_harness::Checked) -> copyproof_harness::Case { copyproof_harness::Case::record(a0, a1, a2, a3) }
fn p504<'own, >(a0: &'own copyproof_harness::Case) -> std::string::String { copyproof_harness::Case::text(a0) }
fn p505<'own, >(a0: &'own copyproof_harness::Case) -> copyproof_harness::Result<()> { copyproof_harness::Case::write(a0) }
fn p506<'own, >(a0: &'own copyproof_harness::Case, a1: & copyproof_harness::TargetChoice) -> copyproof_harness::Result<copyproof_harness::TargetChoice> { copyproof_harness::Case::with_flags(a0, a1) }
fn p507<'own, >(a0: &'own copyproof_harness::Case, a1: & copyproof_harness::TargetChoice) -> copyproof_harness::Result<copyproof_harness::TargetChoice> { copyproof_harness::Case::with_target(a0, a1) }
fn p508<'own, >(a0: &'own copyproof_harness::Case) -> std::vec::Vec<std::string::String> { copyproof_harness::Case::finding_ids(a0) }
fn p509<>(a: copyproof_harness::Case<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p510<>(a: copyproof_harness::Header<>) { match a { copyproof_harness::Header { chain: f0, target: f1, llc_args: f2, fault: f3, after_prologue: f4, expect: f5, llvm_versions: f6, reason: f7, result: f8, .. } => { let _: copyproof_harness::Chain = f0;let _: copyproof_harness::TargetKind = f1;let _: std::vec::Vec<std::string::String> = f2;let _: std::option::Option<copyproof_passes::Fault> = f3;let _: std::option::Option<bool> = f4;let _: copyproof_oracle::Verdict = f5;let _: std::vec::Vec<u32> = f6;let _: std::string::String = f7;let _: std::option::Option<copyproof_mir::Module> = f8; } } }
fn p511<>(a: copyproof_harness::Header<>) -> impl std::clone::Clone + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync { a }
fn p512<>(a: copyproof_harness::TargetKind<>) { match a { copyproof_harness::TargetKind::Builtin {  } => {  }copyproof_harness::TargetKind::Llc {  } => {  }copyproof_harness::TargetKind::Exec {  } => {  } } }
const _: () = assert!(copyproof_harness::TargetKind::Exec as usize == 2);
fn p514<>(a: copyproof_harness::TargetKind<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p515<>(a: copyproof_harness::Checked<>) { match a { copyproof_harness::Checked { judgement: f0, after: f1, changed: f2, guilty: f3, instance: f4, .. } => { let _: copyproof_oracle::Judgement = f0;let _: std::option::Option<copyproof_mir::Function> = f1;let _: bool = f2;let _: std::option::Option<copyproof_harness::PassKind> = f3;let _: std::option::Option<usize> = f4; } } }
fn p516<>(a: copyproof_harness::Checked<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p517<>(a: copyproof_harness::Checker<>) { match a { copyproof_harness::Checker { .. } => {  } } }
fn p518<>(a0: & copyproof_harness::TargetChoice, a1: copyproof_harness::Chain, a2: copyproof_oracle::Settings) -> copyproof_harness::Result<copyproof_harness::Checker> { copyproof_harness::Checker::new(a0, a1, a2) }
fn p519<'own, >(a0: &'own copyproof_harness::Checker) -> &'own copyproof_harness::Target { copyproof_harness::Checker::target(a0) }
fn p520<'own, >(a0: &'own copyproof_harness::Checker) -> &'own copyproof_harness::Chain { copyproof_harness::Checker::chain(a0) }
fn p521<'own, >(a0: &'own copyproof_harness::Checker, a1: & copyproof_mir::Module) -> copyproof_harness::Result<std::vec::Vec<copyproof_harness::Checked>> { copyproof_harness::Checker::check(a0, a1) }
fn p522<'own, >(a0: &'own copyproof_harness::Checker, a1: & copyproof_mir::Module) -> copyproof_harness::Result<std::vec::Vec<std::result::Result<copyproof_mir::Function, std::boxed::Box<copyproof_oracle::Judgement>>>> { copyproof_harness::Checker::results(a0, a1) }
fn p523<>(a: copyproof_harness::Checker<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p524<'m: >(a0: &'m copyproof_mir::Module, a1: &'m copyproof_mir::Module, a2: std::option::Option<& copyproof_harness::Chain>, a3: & copyproof_oracle::Settings) -> std::vec::Vec<(&'m copyproof_mir::Function, copyproof_harness::Checked, )> { copyproof_harness::check_pair(a0, a1, a2, a3) }
fn p525<>(a: copyproof_harness::Error<>) { match a { copyproof_harness::Error::File { path: f0, cause: f1,  } => { let _: std::path::PathBuf = f0;let _: std::io::Error = f1; }copyproof_harness::Error::Text { path: f0, position: f1, message: f2,  } => { let _: std::path::PathBuf = f0;let _: copyproof_mir::Position = f1;let _: std::string::String = f2; }copyproof_harness::Error::Unavailable { 0: f0,  } => { let _: std::string::String = f0; }copyproof_harness::Error::Usage { 0: f0,  } => { let _: std::string::String = f0; }_ => {  } } }
fn p526<>(a: copyproof_harness::Error<>) -> impl std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync { a }
use copyproof_harness::Result as _;
fn p528<>(a: copyproof_harness::WriteUp<>) { match a { copyproof_harness::WriteUp { files: f0, llvm_versions: f1, confirmed: f2, .. } => { let _: std::vec::Vec<std::path::PathBuf> = f0;let _: std::vec::Vec<u32> = f1;let _: std::option::Option<bool> = f2; } } }
fn p529<>(a: copyproof_harness::WriteUp<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p530<>(a0: & copyproof_harness::Case, a1: & copyproof_harness::TargetChoice, a2: std::option::Option<std::time::Instant>) -> copyproof_harness::Result<copyproof_harness::WriteUp> { copyproof_harness::write_up(a0, a1, a2) }
fn p531<>(a0: & copyproof_harness::TargetChoice, a1: & copyproof_harness::Chain, a2: u64) -> copyproof_harness::Result<impl std::iter::Iterator<Item = copyproof_mir::Function> + use<>> { copyproof_harness::generate(a0, a1, a2) }
fn p532<>() -> std::io::Result<()> { copyproof_harness::stop_on_signals() }
fn p533<>(a: copyproof_harness::Absent<>) { match a { copyproof_harness::Absent { id: f0, path: f1, is_fixed: f2, remark: f3, .. } => { let _: std::string::String = f0;let _: std::path::PathBuf = f1;let _: bool = f2;let _: std::string::String = f3; } } }
fn p534<>(a: copyproof_harness::Absent<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p535<>(a: copyproof_harness::Overview<>) { match a { copyproof_harness::Overview { summary: f0, undecided: f1, absent: f2, problems: f3, .. } => { let _: copyproof_harness::Summary = f0;let _: std::vec::Vec<copyproof_harness::Finding> = f1;let _: std::vec::Vec<copyproof_harness::Absent> = f2;let _: std::vec::Vec<std::string::String> = f3; } } }
fn p536<>(a: copyproof_harness::Overview<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p537<>(a: copyproof_harness::Review<>) { match a { copyproof_harness::Review { folders: f0, known: f1, llcs: f2, exec: f3, allowed: f4, steps: f5, .. } => { let _: std::vec::Vec<std::path::PathBuf> = f0;let _: std::vec::Vec<std::path::PathBuf> = f1;let _: std::vec::Vec<std::path::PathBuf> = f2;let _: std::option::Option<std::string::String> = f3;let _: std::vec::Vec<copyproof_oracle::Verdict> = f4;let _: std::vec::Vec<(std::string::String, u8, )> = f5; } } }
fn p538<'own, >(a0: &'own copyproof_harness::Review, a1: & std::path::Path) -> copyproof_harness::Result<copyproof_harness::Overview> { copyproof_harness::Review::write(a0, a1) }
fn p539<>(a: copyproof_harness::Review<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p540<>(a: copyproof_harness::Chain<>) { match a { copyproof_harness::Chain { .. } => {  } } }
fn p541<'own, >(a0: &'own copyproof_harness::Chain) -> &'own [copyproof_harness::PassKind] { copyproof_harness::Chain::passes(a0) }
fn p542<>(a: copyproof_harness::Chain<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::convert::From<copyproof_harness::PassKind> + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync + std::str::FromStr { a }
fn p543<>(a: copyproof_harness::PassKind<>) { match a { copyproof_harness::PassKind::Peephole {  } => {  }copyproof_harness::PassKind::PhiElimination {  } => {  }copyproof_harness::PassKind::StrongPhiElimination {  } => {  }copyproof_harness::PassKind::TwoAddress {  } => {  }copyproof_harness::PassKind::Coalescer {  } => {  }copyproof_harness::PassKind::MachineCp {  } => {  }_ => {  } } }
const _: () = assert!(copyproof_harness::PassKind::MachineCp as usize == 5);
const _: & [copyproof_harness::PassKind] = copyproof_harness::PassKind::ALL;
fn p546<>(a0: copyproof_harness::PassKind) -> &'static str { copyproof_harness::PassKind::name(a0) }
fn p547<>(a: copyproof_harness::PassKind<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::Ord + std::cmp::PartialEq + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p548<>(a: copyproof_harness::Frontend<>) { match a { copyproof_harness::Frontend { clang: f0, flags: f1, .. } => { let _: std::option::Option<std::path::PathBuf> = f0;let _: std::vec::Vec<std::string::String> = f1; } } }
fn p549<>(a: copyproof_harness::Frontend<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p550<>(a: copyproof_harness::Pipeline<>) { match a { copyproof_harness::Pipeline { .. } => {  } } }
fn p551<>(a0: & copyproof_harness::Source, a1: & copyproof_harness::Frontend, a2: & copyproof_harness::TargetChoice) -> copyproof_harness::Result<copyproof_harness::Pipeline> { copyproof_harness::Pipeline::open(a0, a1, a2) }
fn p552<'own, >(a0: &'own copyproof_harness::Pipeline) -> std::option::Option<&'own str> { copyproof_harness::Pipeline::note(a0) }
fn p553<'own, >(a0: &'own copyproof_harness::Pipeline, a1: & copyproof_harness::Chain) -> std::vec::Vec<copyproof_harness::Stage> { copyproof_harness::Pipeline::stages(a0, a1) }
fn p554<'own, >(a0: &'own copyproof_harness::Pipeline, a1: & copyproof_harness::Stage, a2: & copyproof_oracle::Settings, a3: std::option::Option<& str>) -> copyproof_harness::Result<(copyproof_mir::Module, std::vec::Vec<copyproof_harness::Checked>, )> { copyproof_harness::Pipeline::check(a0, a1, a2, a3) }
fn p555<'own, >(a0: &'own copyproof_harness::Pipeline, a1: & copyproof_harness::Stage, a2: & copyproof_oracle::Settings) -> copyproof_harness::Result<copyproof_harness::Checker> { copyproof_harness::Pipeline::checker(a0, a1, a2) }
fn p556<>(a: copyproof_harness::Pipeline<>) -> impl std::marker::Send + std::marker::Sync { a }
fn p557<>(a: copyproof_harness::Source<>) { match a { copyproof_harness::Source { .. } => {  } } }
fn p558<>(a0: & std::path::Path) -> copyproof_harness::Result<std::option::Option<std::vec::Vec<copyproof_harness::Source>>> { copyproof_harness::Source::all_in(a0) }
fn p559<'own, >(a0: &'own copyproof_harness::Source) -> &'own std::path::Path { copyproof_harness::Source::path(a0) }
fn p560<>(a: copyproof_harness::Source<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p561<>(a: copyproof_harness::Stage<>) { match a { copyproof_harness::Stage { chain: f0, instance: f1, .. } => { let _: copyproof_harness::Chain = f0;let _: usize = f1; } } }
fn p562<>(a: copyproof_harness::Stage<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p563<>(a0: & copyproof_harness::Checker, a1: copyproof_mir::Module, a2: copyproof_harness::Checked, a3: std::option::Option<std::time::Instant>) -> copyproof_harness::Result<(copyproof_mir::Module, copyproof_harness::Checked, )> { copyproof_harness::reduce(a0, a1, a2, a3) }
fn p564<>(a: copyproof_harness::Replayed<>) { match a { copyproof_harness::Replayed { function: f0, chain: f1, target: f2, checked: f3, standing: f4, .. } => { let _: copyproof_mir::Function = f0;let _: copyproof_harness::Chain = f1;let _: std::option::Option<std::string::String> = f2;let _: copyproof_harness::Checked = f3;let _: copyproof_harness::Standing = f4; } } }
fn p565<>(a: copyproof_harness::Replayed<>) -> impl std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p566<>(a: copyproof_harness::Standing<>) { match a { copyproof_harness::Standing::AsExpected {  } => {  }copyproof_harness::Standing::Reproduced {  } => {  }copyproof_harness::Standing::Fixed {  } => {  }copyproof_harness::Standing::Unexpected {  } => {  }copyproof_harness::Standing::Undecided {  } => {  }copyproof_harness::Standing::Unavailable {  } => {  } } }
const _: () = assert!(copyproof_harness::Standing::Unavailable as usize == 5);
fn p568<>(a0: copyproof_harness::Standing) -> &'static str { copyproof_harness::Standing::name(a0) }
fn p569<>(a: copyproof_harness::Standing<>) -> impl std::clone::Clone + std::cmp::Eq + std::cmp::PartialEq + std::fmt::Debug + std::marker::Copy + std::marker::Send + std::marker::Sync { a }
fn p570<>(a0: & std::path::Path, a1: & copyproof_harness::TargetChoice, a2: std::option::Option<& copyproof_harness::Chain>, a3: std::option::Option<& str>, a4: & copyproof_oracle::Settings) -> copyproof_harness::Result<std::vec::Vec<copyproof_harness::Replayed>> { copyproof_harness::replay(a0, a1, a2, a3, a4) }
fn p571<>(a0: & std::path::Path) -> copyproof_harness::Result<std::vec::Vec<std::path::PathBuf>> { copyproof_harness::replayable_files(a0) }
fn p572<>(a0: & copyproof_mir::Function, a1: & copyproof_harness::Checked) -> impl std::fmt::Display { copyproof_harness::explanation(a0, a1) }
fn p573<>(a0: & [copyproof_oracle::BlockRelation]) -> impl std::fmt::Display { copyproof_harness::relation(a0) }
fn p574<>(a: copyproof_harness::Llc<>) { match a { copyproof_harness::Llc { path: f0, version: f1, .. } => { let _: std::path::PathBuf = f0;let _: u32 = f1; } } }
fn p575<>(a0: & std::path::Path) -> copyproof_harness::Result<copyproof_harness::Llc> { copyproof_harness::Llc::open(a0) }
fn p576<>() -> impl std::iter::Iterator<Item = copyproof_harness::Llc> { copyproof_harness::Llc::installed() }
fn p577<'own, >(a0: &'own copyproof_harness::Llc, a1: & [copyproof_harness::PassKind], a2: & [std::string::String]) -> copyproof_harness::Result<()> { copyproof_harness::Llc::probe(a0, a1, a2) }
fn p578<>(a: copyproof_harness::Llc<>) -> impl std::clone::Clone + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p579() -> Box<dyn copyproof_harness::Pass> { struct A; impl copyproof_harness::Pass for A { fn kind(&self) -> copyproof_harness::PassKind { unreachable!() }fn run(&self, _: & mut copyproof_mir::Function, _: & copyproof_mir::Abi) { unreachable!() } } Box::new(A) }
fn p580<>(a: copyproof_harness::Target<>) { match a { copyproof_harness::Target { .. } => {  } } }
fn p581<>(a0: & copyproof_harness::TargetChoice, a1: & copyproof_harness::Chain) -> copyproof_harness::Result<copyproof_harness::Target> { copyproof_harness::Target::open(a0, a1) }
fn p582<>(a: copyproof_harness::Target<>) -> impl std::clone::Clone + std::fmt::Debug + std::fmt::Display + std::marker::Send + std::marker::Sync { a }
fn p583<>(a: copyproof_harness::TargetChoice<>) { match a { copyproof_harness::TargetChoice { llc: f0, exec: f1, fault: f2, custom: f3, llc_args: f4, timeout: f5, memory_limit: f6, .. } => { let _: std::option::Option<std::path::PathBuf> = f0;let _: std::option::Option<std::string::String> = f1;let _: std::option::Option<copyproof_passes::Fault> = f2;let _: std::option::Option<std::sync::Arc<dyn copyproof_harness::Pass>> = f3;let _: std::vec::Vec<std::string::String> = f4;let _: std::time::Duration = f5;let _: u64 = f6; } } }
fn p584<'own, >(a0: &'own copyproof_harness::TargetChoice) -> bool { copyproof_harness::TargetChoice::is_explicit(a0) }
fn p585<'own, >(a0: &'own copyproof_harness::TargetChoice) -> std::vec::Vec<copyproof_harness::PassKind> { copyproof_harness::TargetChoice::passes(a0) }
fn p586<>(a: copyproof_harness::TargetChoice<>) -> impl std::clone::Clone + std::default::Default + std::fmt::Debug + std::marker::Send + std::marker::Sync { a }
fn p587<>() -> std::vec::Vec<(std::string::String, u32, )> { copyproof_harness::installed_clangs() }
