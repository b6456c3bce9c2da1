//! Campaigns that start from LLVM IR, and judge the passes at their places in llc's pipeline.

mod epoch;
mod source;

pub(super) use self::epoch::run_epoch;
pub(super) use self::source::{IR_EPOCH, IrSource};
