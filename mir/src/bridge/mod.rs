//! Brings the two functions of a pair to common terms, where a pass has decided something that the
//! original left open: where a stack object lies, say, or how wide a jump table's entries are.
//!
//! Each step recognises one such decision, checks that the original allows it, and then writes it into
//! both sides or out of both. No step moves an instruction, so locations stay as they are.

mod colouring;
mod frame_access;
mod frame_rules;
mod lives;
mod local_block;
mod offsets;
mod placement;
mod shrink_wrap;
mod spelling;
mod unwind;

use std::borrow::Cow;

pub use self::local_block::LocalBlock;
pub use self::placement::{FrameAddress, Placement, Realignment};
use crate::{
    Abi, Attribute, Diagnostic, Function, Instruction, Opcode, Problem, Site,
    describe_unmodelled_change,
};

/// A pair in common terms.
#[derive(Debug)]
#[non_exhaustive]
pub struct Bridge<'f> {
    /// The original and the result.
    pub functions: [Cow<'f, Function>; 2],
    /// Where the result has laid out the frame, if the original hasn't.
    pub placement: Option<Placement>,
    /// The same for the block of local objects, if the result's code relies on that.
    pub local_block: Option<LocalBlock>,
}

/// Why a pair has no [`Bridge`].
#[derive(Debug)]
pub enum Refusal {
    /// The result has decided on something that the original doesn't allow.
    Flaw(Diagnostic),
    /// It may be right, but no proof covers it. This completes a sentence that starts with the result.
    Doubt(String),
}

type Result<T = ()> = std::result::Result<T, Refusal>;

fn doubt<T>(words: impl Into<String>) -> Result<T> {
    Err(Refusal::Doubt(words.into()))
}

fn flaw<T>(problem: Problem) -> Result<T> {
    Err(Refusal::Flaw(Diagnostic { problem, site: Site::Function }))
}

impl<'f> Bridge<'f> {
    /// Both functions must have a meaning. `abi` is the original's.
    pub fn of(original: &'f Function, result: &'f Function, abi: &Abi) -> Result<Self> {
        let functions = [original, result].map(Cow::Borrowed);
        let mut bridge = Self { functions, placement: None, local_block: None };
        if let Some(after) = abi.once_laid_out(original, result) {
            bridge.lay_out_frame(abi, after)?;
        } else {
            bridge.share_objects()?;
            bridge.lay_out_local_block()?;
            bridge.wrap()?;
            bridge.mend_directives(abi)?;
        }
        bridge.spell_alike()?;
        Ok(bridge)
    }

    /// See [`describe_unmodelled_change`].
    pub fn unmodelled_change(&self, abi: &Abi) -> Option<String> {
        match &self.placement {
            Some(placement) => {
                let [original, result] = placement::bodies(self.sides());
                // By now it is settled which registers hold the frame.
                let held = placement.abis[1].frame_registers;
                let abi = &Abi { frame_registers: abi.frame_registers | held, ..abi.clone() };
                describe_unmodelled_change(&original, &result, abi)
            }
            None => describe_unmodelled_change(&self.functions[0], &self.functions[1], abi),
        }
    }

    /// The original and the result.
    pub fn sides(&self) -> [&Function; 2] {
        self.functions.each_ref().map(|side| &**side)
    }

    /// Puts an instruction that does nothing in the place of those of one side that `is_gone` picks.
    fn blank(&mut self, side: usize, is_gone: impl Fn(&Instruction) -> bool) {
        for own in self.functions[side].to_mut().instructions_mut().filter(|own| is_gone(own)) {
            *own = Instruction::new(Opcode::KILL, Vec::new());
        }
    }
}

impl Function {
    /// Takes over the top-level `key` of `other`.
    fn adopt(&mut self, key: &str, other: &Self) {
        self.attributes.retain(|own| own.key != key);
        self.attributes.extend(other.attributes.iter().filter(|own| own.key == key).cloned());
    }

    /// Drops these entries, wherever they stand under the top-level `key`.
    fn forget(&mut self, key: &str, is_gone: impl Fn(&str) -> bool) {
        let all = self.attributes.iter_mut().filter(|own| own.key == key);
        all.for_each(|own: &mut Attribute| own.retain_entries(|key, _| !is_gone(key)));
    }
}
