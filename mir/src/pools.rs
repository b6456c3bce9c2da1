//! The lists beside a function's body: jump tables, constants and virtual registers.

use rustc_hash::FxHashMap;

use crate::name::numbered;
use crate::yaml::Node;
use crate::{Function, Operand, ParseError, PhysReg, Reg, VirtReg};

/// One entry of `jumpTable`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JumpTable {
    /// The N of `%jump-table.N`.
    pub number: u32,
    /// The N of each entry's `%bb.N`.
    pub blocks: Vec<u32>,
}

/// One entry of `constants`.
pub(crate) struct Constant {
    pub(crate) number: u32,
    /// The words of its type and value, with each floating-point number as its bits.
    pub(crate) value: Vec<String>,
    pub(crate) alignment: Option<u64>,
}

fn id(entry: &Node) -> Result<u32, ParseError> {
    entry.field("id", Node::number)?.ok_or_else(|| entry.expected("an entry with an `id`"))
}

impl JumpTable {
    pub(crate) fn read_all(tables: &Node) -> Result<Vec<Self>, ParseError> {
        let block = |block: &Node| {
            let number = block.text().and_then(|text| numbered(text, "%bb."));
            number.map(|(number, _)| number).ok_or_else(|| block.expected("a block"))
        };
        let table = |entry: &Node| {
            let blocks = entry.get("blocks").map_or(&[][..], Node::items).iter().map(block);
            Ok(Self { number: id(entry)?, blocks: blocks.collect::<Result<_, ParseError>>()? })
        };
        tables.get("entries").map_or(&[][..], Node::items).iter().map(table).collect()
    }
}

impl Constant {
    pub(crate) fn read_all(constants: &Node) -> Result<Vec<Self>, ParseError> {
        // llc prints a floating-point number in its own way.
        let plain = |word: &str| match (word.strip_prefix("0x"), word.parse::<f64>()) {
            (Some(digits), _) => digits.to_uppercase(),
            (_, Ok(number)) if word.contains('.') => format!("{:016X}", number.to_bits()),
            _ => word.into(),
        };
        let constant = |entry: &Node| {
            let value = entry.get("value").and_then(Node::text).unwrap_or_default();
            let words = value.split([' ', '\n', ',', '<', '>', '{', '}']);
            Ok(Self {
                number: id(entry)?,
                value: words.filter(|word| !word.is_empty()).map(plain).collect(),
                alignment: entry.field("alignment", Node::number)?,
            })
        };
        constants.items().iter().map(constant).collect()
    }
}

impl Operand {
    /// The number in a reference that starts with `prefix`, after any target flags.
    fn reference(&self, prefix: &str) -> Option<u32> {
        let Self::Text(text) = self else { return None };
        Some(numbered(crate::name::split_target_flags(text).1, prefix)?.0)
    }

    /// The number of the jump table that it names.
    pub fn jump_table(&self) -> Option<u32> {
        self.reference("%jump-table.")
    }

    /// The number of the entry of the constant pool that it names.
    pub fn constant(&self) -> Option<u32> {
        self.reference("%const.")
    }
}

impl Function {
    /// Reads its jump tables from its attributes.
    pub fn jump_tables(&self) -> Vec<JumpTable> {
        self.tree("jumpTable").and_then(|all| JumpTable::read_all(&all).ok()).unwrap_or_default()
    }

    pub(crate) fn constants(&self) -> Vec<Constant> {
        self.tree("constants").and_then(|all| Constant::read_all(&all).ok()).unwrap_or_default()
    }

    /// Each virtual register that `registers` gives a hint, with the register that it prefers.
    pub fn allocation_hints(&self) -> Vec<(VirtReg, Reg)> {
        let Some(list) = self.tree("registers") else { return Vec::new() };
        let by_name: FxHashMap<&str, VirtReg> =
            self.virtuals.iter_enumerated().map(|(reg, info)| (&*info.name, reg)).collect();
        let hint = |entry: &Node| {
            let hint = entry.get("preferred-register")?.text()?;
            let hint = match hint.strip_prefix('%') {
                Some(name) => Reg::Virt(*by_name.get(name)?),
                None => Reg::Phys(PhysReg::from_name(hint.strip_prefix('$')?)?),
            };
            Some((*by_name.get(&*id(entry).ok()?.to_string())?, hint))
        };
        list.items().iter().filter_map(hint).collect()
    }
}
