//! Prints MIR text that llc reads.

use std::fmt::{self, Display, Formatter};

use index_vec::{IndexSlice, index_vec};

use crate::yaml::quoted;
use crate::{
    Block, Cell, Function, Instruction, InstructionFlags, Module, Operand, Operation, Reg,
    RegOperand, UnitSet, VirtReg,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let implied = || Self::implied_ir(self.functions.iter()).map(Into::into);
        if let Some(ir) = self.embedded_ir.clone().or_else(implied) {
            writeln!(f, "--- |\n{ir}...")?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "---\nname: {}", quoted(&self.name))?;
        if self.tracks_liveness {
            writeln!(f, "tracksRegLiveness: true")?;
        }
        for attribute in &self.attributes {
            writeln!(f, "{}:{}", attribute.key, attribute.value)?;
        }
        writeln!(f, "body: |\n{}...", self.body())
    }
}

impl Function {
    /// The blocks alone, as they stand under `body:`.
    pub fn body(&self) -> impl Display {
        // A register's class stands at its defs. An ill-formed function may have none.
        let mut lacks_def = index_vec![true; self.virtuals.len()];
        let defs = self.instructions().flat_map(Instruction::defs);
        defs.filter_map(RegOperand::virt).for_each(|reg| lacks_def[reg] = false);
        fmt::from_fn(move |f| {
            let printer = Printer { function: self, lacks_def: &lacks_def };
            self.blocks.iter().try_for_each(|block| printer.write_block(f, block))
        })
    }

    /// One of this function's instructions as text.
    pub fn show(&self, instruction: &Instruction) -> impl Display {
        let printer = Printer { function: self, lacks_def: IndexSlice::from_slice(&[]) };
        fmt::from_fn(move |f| printer.write_instruction(f, instruction, UnitSet::EMPTY))
    }

    /// The register and sub-register that `operand` names, without flags or class.
    pub fn show_reg(&self, operand: &RegOperand) -> impl Display {
        fmt::from_fn(|f| {
            match operand.reg {
                Reg::Phys(reg) => reg.fmt(f)?,
                Reg::Virt(reg) => write!(f, "%{}", self.virtuals[reg].name)?,
            }
            operand.sub.map_or(Ok(()), |index| write!(f, ".{index}"))
        })
    }

    /// A name for the low `bits` of `cell`, such as `$w3`, `%4` or `%7[1]`.
    pub fn cell_name(&self, cell: Cell, bits: u8) -> String {
        let Some((reg, member)) = cell.member_of() else {
            return cell.unit().map(|unit| unit.register(bits).to_string()).unwrap_or_default();
        };
        let info = &self.virtuals[reg];
        match info.class.is_some_and(|class| class.shape.count > 1) {
            true => format!("%{}[{member}]", info.name),
            false => format!("%{}", info.name),
        }
    }
}

struct Printer<'p> {
    function: &'p Function,
    lacks_def: &'p IndexSlice<VirtReg, [bool]>,
}

impl Printer<'_> {
    fn write_block(&self, f: &mut Formatter, block: &Block) -> fmt::Result {
        writeln!(f, "  bb.{}{}:", block.number, block.label.as_deref().unwrap_or_default())?;
        if let Some(successors) = &block.listed_successors {
            f.write_str("    successors:")?;
            write_list(f, successors, |f, (id, probability)| {
                write!(f, "%bb.{}", self.function.blocks[*id].number)?;
                probability.map_or(Ok(()), |probability| write!(f, "({probability:#010x})"))
            })?;
            writeln!(f)?;
        }
        if !block.live_ins.is_empty() || !block.other_live_ins.is_empty() {
            f.write_str("    liveins:")?;
            let known = block.live_ins.iter().map(|reg| reg as &dyn Display);
            let others = block.other_live_ins.iter().map(|text| text as &dyn Display);
            write_list(f, known.chain(others), |f, item| item.fmt(f))?;
            writeln!(f)?;
        }
        let mut written_in_bundle: Option<UnitSet> = None;
        for instruction in &block.instructions {
            f.write_str("    ")?;
            self.write_instruction(f, instruction, written_in_bundle.unwrap_or_default())?;
            if instruction.flags.has(InstructionFlags::OPENS_BUNDLE) {
                f.write_str(" {")?;
                written_in_bundle = Some(UnitSet::EMPTY);
            }
            if let Some(written) = &mut written_in_bundle {
                instruction.defs().for_each(|def| *written |= def.units());
            }
            if instruction.flags.has(InstructionFlags::CLOSES_BUNDLE) {
                f.write_str("\n    }")?;
                written_in_bundle = None;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// A read of `internal` takes its value from an earlier instruction of the same bundle.
    fn write_instruction(
        &self,
        f: &mut Formatter,
        instruction: &Instruction,
        internal: UnitSet,
    ) -> fmt::Result {
        let results = instruction.operands.iter().map_while(|operand| {
            operand.reg().filter(|operand| operand.is_def && !operand.implicit)
        });
        let mut printed = 0;
        for result in results {
            f.write_str(if printed == 0 { "" } else { ", " })?;
            self.write_reg(f, result)?;
            printed += 1;
        }
        f.write_str(if printed == 0 { "" } else { " = " })?;
        instruction.flags.names().try_for_each(|flag| write!(f, "{flag} "))?;
        f.write_str(instruction.name())?;
        let rest = &instruction.operands[printed..];
        write_list(f, (printed..).zip(rest), |f, (index, operand)| {
            self.write_operand(f, operand, internal)?;
            let tie = instruction.spelt_ties().find(|(_, used)| *used == index);
            tie.map_or(Ok(()), |(def, _)| write!(f, "(tied-def {def})"))
        })?;
        match instruction.trailer.as_deref() {
            // llc prints a directive's nameless label, but can't read it.
            Some(directive) if instruction.operation() == Operation::Annotation => {
                write!(f, " {}", directive.replace("<mcsymbol >", ""))
            }
            Some(trailer) if rest.is_empty() || trailer.starts_with("::") => {
                write!(f, " {trailer}")
            }
            Some(trailer) => write!(f, ", {trailer}"),
            None => Ok(()),
        }
    }

    fn write_operand(
        &self,
        f: &mut Formatter,
        operand: &Operand,
        internal: UnitSet,
    ) -> fmt::Result {
        match operand {
            Operand::Reg(operand) => {
                f.write_str(match (operand.implicit, operand.is_def) {
                    (true, true) => "implicit-def ",
                    (true, false) => "implicit ",
                    (false, true) => "def ",
                    (false, false) => "",
                })?;
                if !operand.is_def && operand.units().intersects(internal) {
                    f.write_str("internal ")?;
                }
                self.write_reg(f, operand)
            }
            Operand::NoReg => f.write_str("$noreg"),
            Operand::Imm(value) => value.fmt(f),
            Operand::Block(id) => write!(f, "%bb.{}", self.function.blocks[*id].number),
            Operand::SubReg(index) => write!(f, "%subreg.{index}"),
            Operand::Mask(mask) => mask.fmt(f),
            Operand::Symbol(text) | Operand::Text(text) => f.write_str(text),
        }
    }

    fn write_reg(&self, f: &mut Formatter, operand: &RegOperand) -> fmt::Result {
        let flags = [
            (operand.ends_value, if operand.is_def { "dead " } else { "killed " }),
            (operand.undef, "undef "),
            (operand.early_clobber, "early-clobber "),
            (operand.renamable, "renamable "),
        ];
        flags.iter().filter(|(set, _)| *set).try_for_each(|(_, word)| f.write_str(word))?;
        self.function.show_reg(operand).fmt(f)?;
        match operand.reg {
            Reg::Virt(reg) if !operand.reads() || self.lacks_def.get(reg) == Some(&true) => {
                write!(f, ":{}", self.function.virtuals[reg].class_name)
            }
            _ => Ok(()),
        }
    }
}

/// Writes ` a, b, c`.
fn write_list<T>(
    f: &mut Formatter,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index == 0 { " " } else { ", " })?;
        write(f, item)
    })
}
