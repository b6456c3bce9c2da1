//! What the numbers among the operands of inline assembly say.
//!
//! The text and a word of properties come first. Groups follow: a number that gives the group's
//! kind and size, then that many operands. After LLVM 22 the numbers are spelt out, as in
//! `sideeffect attdialect` and `reguse tiedto:$0`.

use std::ops::Range;

use crate::fork::leading_number;
use crate::opcode::Conduct;
use crate::{Instruction, Operand, Operation};

const SIDE_EFFECTS: i64 = 1;
const LOADS: i64 = 8;
const STORES: i64 = 16;

struct Group {
    operands: Range<usize>,
    /// A register class, the kind of a memory operand, or the group that this one is tied to.
    constraint: usize,
    is_tied: bool,
}

const WORDS: [&str; 15] = [
    "sideeffect",
    "mayload",
    "maystore",
    "isconvergent",
    "alignstack",
    "unwind",
    "attdialect",
    "inteldialect",
    "reguse",
    "regdef",
    "regdef-ec",
    "clobber",
    "imm",
    "mem",
    "func",
];

impl Operand {
    /// Its text, if it spells out one of the numbers of inline assembly.
    pub fn assembly_words(&self) -> Option<&str> {
        let Self::Text(text) = self else { return None };
        WORDS.contains(&text.split([' ', ':']).next()?).then_some(text)
    }
}

fn properties(operand: &Operand) -> Option<i64> {
    let Some(text) = operand.assembly_words() else { return operand.imm() };
    let bits = [("sideeffect", SIDE_EFFECTS), ("mayload", LOADS), ("maystore", STORES)];
    Some(bits.iter().filter(|(word, _)| text.contains(word)).map(|(_, bit)| bit).sum())
}

impl Instruction {
    pub fn is_assembly(&self) -> bool {
        self.operation() == Operation::Unknown && self.name().starts_with("INLINEASM")
    }

    /// Whether it is `asm goto`.
    pub(crate) fn is_branching_assembly(&self) -> bool {
        self.operation() == Operation::Unknown && self.name() == "INLINEASM_BR"
    }

    /// Whether operand `index` is a register that the assembly's author chose.
    pub(crate) fn is_chosen_register(&self, index: usize) -> bool {
        let is_fixed = |group: Group| {
            group.operands.contains(&index) && group.constraint == 0 && !group.is_tied
        };
        self.groups().any(is_fixed)
    }

    /// Without `volatile` or a store it is a function of its inputs, which LLVM may move or drop.
    pub(crate) fn assembly_conduct(&self) -> Conduct {
        let properties = self.operands.get(1).and_then(properties).unwrap_or(-1);
        let has_result = self.defs().any(|def| !def.implicit || !def.early_clobber);
        Conduct {
            loads: properties & LOADS != 0,
            stores: properties & STORES != 0,
            has_side_effects: properties & SIDE_EFFECTS != 0
                || !has_result
                || self.is_branching_assembly(),
            is_variadic: true,
            ..Conduct::default()
        }
    }

    pub(crate) fn assembly_ties(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.groups().filter(|group| group.is_tied).filter_map(|uses| {
            Some(self.groups().nth(uses.constraint)?.operands.zip(uses.operands))
        });
        let is_def = |at: usize| Some(self.operands.get(at)?.reg()?.is_def);
        pairs
            .flatten()
            .filter(move |(def, used)| is_def(*def).zip(is_def(*used)) == Some((true, false)))
    }

    fn groups(&self) -> impl Iterator<Item = Group> {
        let mut next = if self.is_assembly() { 2 } else { self.operands.len() };
        std::iter::from_fn(move || {
            if let Some(text) = self.operands.get(next)?.assembly_words() {
                let rest = self.operands[next + 1..].iter();
                let size = rest.take_while(|operand| operand.assembly_words().is_none()).count();
                let tie = text.split_once("tiedto:$").and_then(|(_, group)| leading_number(group));
                let constraint = tie.map_or(text.contains(':').into(), |group| group as usize);
                let operands = next + 1..next + 1 + size;
                next = operands.end;
                return Some(Group { operands, constraint, is_tied: tie.is_some() });
            }
            let word = self.operands.get(next)?.imm()? as usize;
            let operands = next + 1..next + 1 + (word >> 3 & 0x1fff);
            next = operands.end;
            Some(Group { operands, constraint: word >> 16 & 0x7fff, is_tied: word >> 31 & 1 == 1 })
        })
    }
}
