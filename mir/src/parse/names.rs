//! The names that a function's text gives to its blocks and virtual registers.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::span::Span;
use super::{ParseError, Result};
use crate::name::split_name;
use crate::{BlockId, Position, RegClass, VirtInfo, VirtReg};

#[derive(Default)]
pub(super) struct Names {
    blocks: FxHashMap<u32, BlockId>,
    by_name: FxHashMap<Arc<str>, VirtReg>,
    virtuals: IndexVec<VirtReg, Mention>,
    /// The few classes that have been named so far.
    classes: Vec<(Arc<str>, Option<RegClass>)>,
}

/// A virtual register's first mention, and its place in `classes` once that is known.
struct Mention {
    name: Arc<str>,
    position: Position,
    class: Option<usize>,
}

impl Names {
    /// Declares the next block in the layout.
    pub(super) fn declare_block(&mut self, number: u32, at: Span) -> Result<()> {
        let id = BlockId::new(self.blocks.len());
        match self.blocks.insert(number, id) {
            Some(_) => Err(at.error(format!("bb.{number} is defined twice"))),
            None => Ok(()),
        }
    }

    /// Reads `%bb.N` with its optional name, and returns what follows.
    pub(super) fn block<'t>(&self, reference: Span<'t>) -> Result<(BlockId, Span<'t>)> {
        let rest = reference.strip("%bb.").ok_or_else(|| reference.expected("a block"))?;
        let (digits, rest) = rest.take_while(|byte| byte.is_ascii_digit());
        let number = digits.number("a block number")?;
        let missing = || reference.error(format!("there is no bb.{number}"));
        let id = *self.blocks.get(&number).ok_or_else(missing)?;
        Ok((id, rest.from(split_name(rest.text).0.len())))
    }

    pub(super) fn virtual_register(&mut self, name: &str, position: Position) -> VirtReg {
        // To LLVM, `%01` is `%1`.
        let zeros = name.len() - name.trim_start_matches('0').len();
        let is_number = zeros > 0 && name.bytes().all(|byte| byte.is_ascii_digit());
        let name = if is_number { &name[zeros.min(name.len() - 1)..] } else { name };
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            let reg = self.virtuals.push(Mention { name: name.clone(), position, class: None });
            self.by_name.insert(name, reg);
            reg
        })
    }

    /// `position` is where the class stands.
    pub(super) fn set_class(
        &mut self,
        reg: VirtReg,
        class: &str,
        position: Position,
    ) -> Result<()> {
        let place = self.classes.iter().position(|(name, _)| **name == *class);
        let place = place.unwrap_or_else(|| {
            self.classes.push((class.into(), RegClass::from_name(class)));
            self.classes.len() - 1
        });
        let Mention { name, class, .. } = &mut self.virtuals[reg];
        match class.replace(place) {
            Some(earlier) if earlier != place => {
                let message = format!("%{name} already has class `{}`", self.classes[earlier].0);
                Err(ParseError { position, message })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn into_virtuals(self) -> Result<IndexVec<VirtReg, VirtInfo>> {
        let info = |Mention { name, position, class }| {
            let missing =
                || ParseError { position, message: format!("%{name} has no register class") };
            let (class_name, class) = self.classes[class.ok_or_else(missing)?].clone();
            Ok(VirtInfo { name, class_name, class })
        };
        self.virtuals.into_iter().map(info).collect()
    }
}
