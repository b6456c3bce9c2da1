//! The names that a function's text gives to its blocks and virtual registers.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Result;
use super::span::Span;
use crate::{BlockId, RegClass, VirtInfo, VirtReg};

#[derive(Default)]
pub(super) struct Names<'t> {
    blocks: FxHashMap<u32, BlockId>,
    by_name: FxHashMap<&'t str, VirtReg>,
    /// Each register's first mention, and its class once that is known.
    virtuals: IndexVec<VirtReg, (Span<'t>, Option<&'t str>)>,
}

impl<'t> Names<'t> {
    /// Declares the next block in the layout.
    pub(super) fn declare_block(&mut self, number: u32, at: Span) -> Result<()> {
        let id = BlockId::new(self.blocks.len());
        match self.blocks.insert(number, id) {
            Some(_) => Err(at.error(format!("bb.{number} is defined twice"))),
            None => Ok(()),
        }
    }

    /// Reads `%bb.N` with its optional name, and returns what follows.
    pub(super) fn block(&self, reference: Span<'t>) -> Result<(BlockId, Span<'t>)> {
        let rest = reference.strip("%bb.").ok_or_else(|| reference.expected("a block"))?;
        let (digits, rest) = rest.take_while(|byte| byte.is_ascii_digit());
        let number = digits.number("a block number")?;
        let missing = || reference.error(format!("there is no bb.{number}"));
        let id = *self.blocks.get(&number).ok_or_else(missing)?;
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"._-$".contains(&byte);
        Ok((id, rest.take_while(is_name).1))
    }

    pub(super) fn virtual_register(&mut self, name: Span<'t>) -> VirtReg {
        // To LLVM, `%01` is `%1`.
        let zeros = name.text.len() - name.text.trim_start_matches('0').len();
        let is_number = zeros > 0 && name.text.bytes().all(|byte| byte.is_ascii_digit());
        let name = if is_number { name.from(zeros.min(name.text.len() - 1)) } else { name };
        *self.by_name.entry(name.text).or_insert_with(|| self.virtuals.push((name, None)))
    }

    pub(super) fn set_class(&mut self, reg: VirtReg, class: Span<'t>) -> Result<()> {
        let (name, known) = &mut self.virtuals[reg];
        match known.replace(class.text) {
            Some(earlier) if earlier != class.text => {
                Err(class.error(format!("%{} already has class `{earlier}`", name.text)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn into_virtuals(self) -> Result<IndexVec<VirtReg, VirtInfo>> {
        let info = |(name, class): (Span, Option<&str>)| {
            let missing = || name.error(format!("%{} has no register class", name.text));
            let class = class.ok_or_else(missing)?;
            let (name, class_name) = (name.text.into(), class.into());
            Ok(VirtInfo { name, class_name, class: RegClass::from_name(class) })
        };
        self.virtuals.into_iter().map(info).collect()
    }
}
