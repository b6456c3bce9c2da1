//! The numbers of inline assembly, which LLVM 23 spells out and earlier versions each count in
//! their own way.

use super::Dialect;
use crate::assembly::{Constraint, Group, KINDS, PROPERTIES};
use crate::tables::{self, Kind};
use crate::{Instruction, Operand};

/// The order in which llc prints the properties, by their bits.
const PRINTED_ORDER: [usize; 6] = [0, 3, 4, 5, 1, 6];
const INTEL_DIALECT: i64 = 4;

/// AArch64's constraints on memory, with their numbers up to LLVM 15. Each is one more since.
const MEMORY: [(&str, usize); 3] = [("m", 3), ("o", 4), ("Q", 7)];

impl Dialect {
    pub(super) fn convert_assembly(self, instruction: &mut Instruction) {
        let Some(properties) = instruction.assembly_properties() else { return };
        let words: Vec<_> = instruction
            .groups()
            .filter_map(|group| Some((group.operands.start - 1, self.word_of(&group)?)))
            .collect();
        words.into_iter().for_each(|(place, word)| instruction.operands[place] = word);
        instruction.operands[1] = match self.version {
            23.. => {
                let set = PRINTED_ORDER.iter().filter(|bit| properties >> **bit & 1 == 1);
                let is_intel = properties & INTEL_DIALECT != 0;
                let dialect = if is_intel { "inteldialect" } else { "attdialect" };
                let words: Vec<_> = set.map(|bit| PROPERTIES[*bit]).chain([dialect]).collect();
                Operand::Text(words.join(" ").into())
            }
            _ => Operand::Imm(properties),
        };
    }

    /// The names that the constraint of a group of this kind may have, each with its number.
    fn constraints(self, kind: &str) -> Vec<(&'static str, usize)> {
        if kind == "mem" {
            return MEMORY.map(|(name, old)| (name, old + usize::from(self.version >= 16))).into();
        }
        let classes = tables::section(Kind::Number).all().iter();
        let own = classes.filter(|fact| fact.holds_in(self.version));
        own.filter_map(|fact| Some((fact.name, fact.detail.parse::<usize>().ok()? + 1))).collect()
    }

    /// `None` for a constraint that this version isn't known to have.
    fn word_of(self, group: &Group) -> Option<Operand> {
        let (kind, known) = (group.kind, || self.constraints(group.kind).into_iter());
        let (words, number) = match group.constraint {
            Constraint::None => (kind.into(), 0),
            Constraint::Tied(defs) => (format!("{kind} tiedto:${defs}"), defs | 1 << 15),
            Constraint::Named(name) => {
                let same = || known().find(|own| own.0 == name);
                let nearest = || {
                    let other = self.other_class_name(&name.to_ascii_lowercase())?;
                    known().find(|own| own.0.eq_ignore_ascii_case(other))
                };
                let (name, number) = same().or_else(nearest)?;
                (format!("{kind}:{name}"), number)
            }
            // Nothing says which version counted, so it is this one.
            Constraint::Numbered(number) => {
                (format!("{kind}:{}", known().find(|own| own.1 == number)?.0), number)
            }
        };
        let kind = KINDS.iter().position(|own| *own == kind)? + 1;
        let number = (kind | group.operands.len() << 3 | number << 16) as i64;
        Some(match group.constraint {
            _ if self.version >= 23 => Operand::Text(words.into()),
            Constraint::None | Constraint::Tied(_) => Operand::Imm(number),
            _ => Operand::Text(format!("{number} /* {words} */").into()),
        })
    }
}
