//! What the numbers among the operands of inline assembly say.
//!
//! The text and a word of properties come first. Groups follow: a number that gives the group's
//! kind and size, then that many operands. Since LLVM 23 the numbers are spelt out, as in
//! `sideeffect attdialect` and `reguse tiedto:$0`. Earlier versions put those words in a comment.

use std::ops::Range;

use crate::name::numbered;
use crate::opcode::SideEffects;
use crate::tables::{self, Kind};
use crate::{Instruction, Operand, Operation, PhysReg, RegClass, RegOperand, Shape};

/// The properties, by their bits. Without the third, the words say `attdialect`.
pub(crate) const PROPERTIES: [&str; 7] =
    ["sideeffect", "alignstack", "inteldialect", "mayload", "maystore", "isconvergent", "unwind"];
const SIDE_EFFECTS: i64 = 1;
const LOADS: i64 = 8;
const STORES: i64 = 16;

/// The kinds of group, by their numbers from 1.
pub(crate) const KINDS: [&str; 7] =
    ["reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func"];

pub(crate) struct Group<'i> {
    /// One of [`KINDS`].
    pub(crate) kind: &'i str,
    /// The places of its operands. Its own word stands just before them.
    pub(crate) operands: Range<usize>,
    pub(crate) constraint: Constraint<'i>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Constraint<'i> {
    None,
    /// To the group of this number.
    Tied(usize),
    /// A register class, or the letter of a memory operand.
    Named(&'i str),
    /// The same, as a number that depends on the version of LLVM.
    Numbered(usize),
}

impl Operand {
    /// Its text, if it spells out one of the numbers of inline assembly.
    pub fn assembly_words(&self) -> Option<&str> {
        let Self::Text(text) = self else { return None };
        let words = text.split_once("/*").map_or(&**text, |(_, rest)| rest.trim_end_matches("*/"));
        let first = words.trim().split([' ', ':']).next()?;
        (first == "attdialect" || PROPERTIES.contains(&first) || KINDS.contains(&first))
            .then_some(words.trim())
    }

    fn is_assembly_word(&self) -> bool {
        self.assembly_words().is_some() || self.assembly_number().is_some()
    }

    /// Its value, if it is a number. One of inline assembly may have a comment that names a class.
    pub fn assembly_number(&self) -> Option<i64> {
        let Self::Text(text) = self else { return self.imm() };
        text.split_once(" /*")?.0.parse().ok()
    }
}

impl Instruction {
    /// Whether it is inline assembly.
    pub fn is_assembly(&self) -> bool {
        self.operation() == Operation::Unknown && self.name().starts_with("INLINEASM")
    }

    /// Whether it is `asm goto`.
    pub(crate) fn is_branching_assembly(&self) -> bool {
        self.operation() == Operation::Unknown && self.name() == "INLINEASM_BR"
    }

    /// Removes operand `index`. A clobber of inline assembly takes its group's word with it.
    pub fn remove_operand(&mut self, index: usize) {
        let is_clobber =
            self.groups().any(|own| own.kind == "clobber" && own.operands == (index..index + 1));
        self.operands.drain(index - usize::from(is_clobber)..=index);
    }

    /// Whether each group of inline assembly has operands, and as many as it says.
    pub(crate) fn has_whole_groups(&self) -> bool {
        self.groups().all(|Group { kind, operands, .. }| {
            let names_registers = KINDS[..4].contains(&kind);
            let fits = |own: &Operand| !names_registers || !own.is_assembly_word();
            self.operands.get(operands).is_some_and(|all| !all.is_empty() && all.iter().all(fits))
        })
    }

    /// Whether operand `index` is a register that the assembly's author chose.
    pub(crate) fn is_chosen_register(&self, index: usize) -> bool {
        self.groups()
            .any(|group| group.operands.contains(&index) && group.constraint == Constraint::None)
    }

    /// Whether operand `index` follows the groups of inline assembly, and defines a part of what they define.
    pub fn restates_def(&self, index: usize) -> bool {
        let Some(end) = self.groups().last().map(|group| group.operands.end) else { return false };
        let defined = |at: usize| self.operands.get(at)?.reg().filter(|own| own.is_def)?.phys();
        let holds = |whole: PhysReg, part: PhysReg| {
            whole.units().contains_all(part.units())
                && whole.shape().bits >= part.shape().bits
                && !part.shape().is_scalable()
        };
        let part = defined(index).filter(|_| index >= end);
        part.is_some_and(|part| (0..end).filter_map(defined).any(|whole| holds(whole, part)))
    }

    /// The bits of [`PROPERTIES`].
    pub(crate) fn assembly_properties(&self) -> Option<i64> {
        let operand = self.operands.get(1)?;
        operand.assembly_number().or_else(|| {
            let words = operand.assembly_words()?.split(' ');
            Some(
                words
                    .filter_map(|word| PROPERTIES.iter().position(|own| *own == word))
                    .fold(0, |all, bit| all | 1 << bit),
            )
        })
    }

    /// Without `volatile` or a store it is a function of its inputs, which LLVM may move or drop.
    pub(crate) fn assembly_side_effects(&self) -> SideEffects {
        let properties = self.assembly_properties().unwrap_or(-1);
        let has_result = self.defs().any(|def| !def.implicit || !def.early_clobber);
        SideEffects {
            loads: properties & LOADS != 0,
            stores: properties & STORES != 0,
            has_side_effects: properties & SIDE_EFFECTS != 0
                || !has_result
                || self.is_branching_assembly(),
            is_variadic: true,
            ..SideEffects::default()
        }
    }

    /// The place of each register operand that is constrained, with the classes that that may mean:
    /// a bare number stands for another class in each version of LLVM.
    pub(crate) fn assembly_classes(&self) -> impl Iterator<Item = (usize, Vec<RegClass>)> {
        let named = |name: &str| RegClass::from_name(&name.to_ascii_lowercase());
        let classes = move |group: &Group| match group.constraint {
            _ if group.kind == "mem" => vec![RegClass::with_stack_pointer(Shape::X)],
            Constraint::Named(name) => named(name).into_iter().collect(),
            Constraint::Numbered(number) => {
                let all = tables::section(Kind::Number).all().iter();
                let own = all.filter(|fact| fact.detail.parse() == Ok(number - 1));
                own.filter_map(|fact| named(fact.name)).collect()
            }
            Constraint::None | Constraint::Tied(_) => Vec::new(),
        };
        let is_register = |(place, classes): &(usize, Vec<_>)| {
            !classes.is_empty() && self.operands.get(*place).is_some_and(|own| own.reg().is_some())
        };
        let each =
            move |group: Group| group.operands.clone().zip(std::iter::repeat(classes(&group)));
        self.groups().flat_map(each).filter(is_register)
    }

    pub(crate) fn assembly_ties(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.groups().filter_map(|uses| {
            let Constraint::Tied(defs) = uses.constraint else { return None };
            Some(self.groups().nth(defs)?.operands.zip(uses.operands))
        });
        let is_def = |at: usize| Some(self.operands.get(at)?.reg()?.is_def);
        pairs
            .flatten()
            .filter(move |(def, used)| is_def(*def).zip(is_def(*used)) == Some((true, false)))
    }

    pub(crate) fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let mut next = if self.is_assembly() { 2 } else { self.operands.len() };
        std::iter::from_fn(move || {
            let group = self.group_at(next)?;
            next = group.operands.end;
            Some(group)
        })
    }

    fn group_at(&self, place: usize) -> Option<Group<'_>> {
        let (own, start) = (self.operands.get(place)?, place + 1);
        let words = own.assembly_words();
        let head = words.and_then(|words| words.split(' ').next()).unwrap_or_default();
        let (kind, named) = head.split_once(':').map_or((head, None), |(k, name)| (k, Some(name)));
        let Some(number) = own.assembly_number().map(|number| number as usize) else {
            // Words don't give the size. Operands that speak of liveness may follow the last group.
            let first = self.operands.get(start).and_then(Operand::reg);
            let is_like_first = |own: &RegOperand| {
                first.is_some_and(|first| {
                    (first.implicit, first.is_def) == (own.implicit, own.is_def)
                        && !first.units().intersects(own.units())
                })
            };
            let belongs = |(place, operand): &(usize, &Operand)| {
                operand.assembly_words().is_none()
                    && !matches!(operand, Operand::Text(text) if text.starts_with('!'))
                    && (*place == 0
                        || kind != "clobber"
                            && operand.reg().is_none_or(|own| !own.implicit || is_like_first(own)))
            };
            let size = self.operands[start..].iter().enumerate().take_while(belongs).count();
            let tie = words?.split(' ').find_map(|word| numbered(word, "tiedto:$"));
            let tie = tie.map(|(group, _)| Constraint::Tied(group as usize));
            let constraint = tie.or(named.map(Constraint::Named)).unwrap_or(Constraint::None);
            return Some(Group { kind, operands: start..start + size, constraint });
        };
        let constraint = match (number >> 16 & 0x7fff, named) {
            (group, _) if number >> 31 & 1 == 1 => Constraint::Tied(group),
            (0, _) => Constraint::None,
            (_, Some(name)) => Constraint::Named(name),
            (number, None) => Constraint::Numbered(number),
        };
        let kind = KINDS.get((number & 7).wrapping_sub(1)).unwrap_or(&"");
        Some(Group { kind, operands: start..start + (number >> 3 & 0x1fff), constraint })
    }
}
