//! One instruction and its operands.

use std::sync::Arc;

use super::Result;
use super::names::Names;
use super::span::Span;
use crate::{
    Instruction, InstructionFlags, Opcode, Operand, Operation, PhysReg, Reg, RegMask, RegOperand,
    SubReg,
};

/// The words that start what follows the last operand.
const TRAILER_WORDS: [&str; 9] = [
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

/// Operands that start with `%` and aren't virtual registers.
const OTHER_REFERENCES: [&str; 6] =
    ["%stack.", "%fixed-stack.", "%const.", "%jump-table.", "%ir-block.", "%ir."];

/// Where an operand stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stand {
    /// Before the `=`.
    Result,
    Operand,
    InAssembly,
}

pub(super) fn read<'t>(line: Span<'t>, names: &mut Names<'t>) -> Result<Instruction> {
    let mut instruction = Instruction::new(Opcode::UNKNOWN, Vec::with_capacity(4));
    instruction.position = Some(line.position());
    let mut rest = line;
    if let Some(open) = line.text.strip_suffix('{') {
        instruction.flags.set(InstructionFlags::OPENS_BUNDLE);
        rest = rest.until(open.len()).trim();
    }
    if let Some(equals) = rest.find_outside_brackets(b"=")? {
        for item in rest.until(equals).items()? {
            let result =
                register(item, Stand::Result, names)?.ok_or_else(|| item.expected("a register"))?;
            instruction.operands.push(result);
        }
        rest = rest.from(equals + 1).trim();
        if rest.text.contains('=')
            && let Some(second) = rest.find_outside_brackets(b"=")?
        {
            return Err(rest
                .from(second)
                .error("a second `=`: each instruction needs its own line"));
        }
    }
    rest = read_opcode(rest, &mut instruction)?;
    if instruction.operation() == Operation::Annotation {
        // A directive has commas and registers, but no operands. A bundle's head repeats those
        // of its instructions.
        instruction.trailer = Some(rest.text.into());
    } else {
        read_operands(rest, &mut instruction, names)?;
    }
    instruction.distrust_misfit();
    instruction.mark_early_clobbers();
    Ok(instruction)
}

fn read_opcode<'t>(text: Span<'t>, instruction: &mut Instruction) -> Result<Span<'t>> {
    let (mut word, mut rest) = text.word();
    while let Some(flag) = InstructionFlags::from_name(word.text) {
        instruction.flags.set(flag);
        (word, rest) = rest.word();
    }
    let starts_well = word.text.starts_with(|c: char| c.is_ascii_uppercase());
    match Opcode::from_name(word.text) {
        _ if !starts_well || !word.text.bytes().all(is_identifier) => {
            return Err(word.expected("an opcode"));
        }
        Some(opcode) => instruction.opcode = opcode,
        None => {
            // Each version of LLVM has its own variants for the classes of the target register.
            if word.text.starts_with("TCRETURNri") {
                let is_guarded = word.text.ends_with("BTI");
                instruction.opcode =
                    Opcode::named(if is_guarded { "TCRETURNrix16x17" } else { "TCRETURNriALL" });
            }
            instruction.unknown_name = Some(word.text.into());
        }
    }
    Ok(rest)
}

fn read_operands<'t>(
    text: Span<'t>,
    instruction: &mut Instruction,
    names: &mut Names<'t>,
) -> Result<()> {
    let stand = if instruction.is_assembly() { Stand::InAssembly } else { Stand::Operand };
    let mut trailer = memory_operands_start(text)?;
    let mut rest = Some(text.until(trailer).trim()).filter(|list| !list.is_empty());
    while let Some(list) = rest {
        if TRAILER_WORDS.contains(&list.word().0.text) {
            trailer = (list.position().column - text.position().column) as usize;
            let is_trailing = |item: &Span| TRAILER_WORDS.contains(&item.word().0.text);
            if let Some(stray) = list.items()?.into_iter().find(|item| !is_trailing(item)) {
                return Err(stray.error("an operand must come before the instruction's metadata"));
            }
            break;
        }
        let (item, after) = list.first_item()?;
        instruction.operands.push(operand(item, stand, names)?);
        rest = after;
    }
    instruction.trailer = (trailer < text.text.len()).then(|| text.text[trailer..].into());
    Ok(())
}

/// The offset of the `::` before the memory operands, or the length of `text`.
fn memory_operands_start(text: Span) -> Result<usize> {
    let mut start = 0;
    while let Some(colon) = text.from(start).find_outside_brackets(b":")? {
        if text.text[start + colon..].starts_with("::") {
            return Ok(start + colon);
        }
        start += colon + 1;
    }
    Ok(text.text.len())
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn operand<'t>(item: Span<'t>, stand: Stand, names: &mut Names<'t>) -> Result<Operand> {
    let as_text = || Operand::Text(item.text.into());
    Ok(if item.text.starts_with("%bb.") {
        let (id, rest) = names.block(item)?;
        if !rest.is_empty() {
            return Err(rest.trim().expected("`,` after the block"));
        }
        Operand::Block(id)
    } else if let Some(name) = item.strip("%subreg.") {
        SubReg::from_name(name.text).map_or_else(as_text, Operand::SubReg)
    } else if let Some(register) = register(item, stand, names)? {
        register
    } else if item.text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        immediate(item)?
    } else if item.text.starts_with(['@', '&']) {
        Operand::Symbol(item.text.into())
    } else if item.text.starts_with("csr_") {
        RegMask::from_name(item.text).map_or_else(as_text, |mask| Operand::Mask(Arc::new(mask)))
    } else if let Some(list) = item.strip("CustomRegMask(").filter(|list| list.text.ends_with(')'))
    {
        let mut kept = Vec::new();
        for reg in list.until(list.text.len() - 1).items()? {
            kept.extend(physical_register(
                reg.strip("$").ok_or_else(|| reg.expected("a register"))?,
            )?);
        }
        Operand::Mask(Arc::new(RegMask::keeping(item.text.into(), kept)))
    } else if item.text.starts_with(|c: char| c.is_ascii_lowercase() || "%!<".contains(c)) {
        as_text()
    } else {
        return Err(item.expected("an operand"));
    })
}

fn immediate(item: Span) -> Result<Operand> {
    let (digits, rest) = item.word();
    if !rest.is_empty() && !rest.text.starts_with("/*") {
        return Err(rest.expected("`,` after the number"));
    }
    let value =
        digits.text.parse().or_else(|_| digits.text.parse::<u64>().map(|value| value as i64));
    value.map(Operand::Imm).map_err(|_| digits.expected("a decimal number of at most 64 bits"))
}

/// Reads a register with its flags. `None` if `item` is some other kind of operand.
fn register<'t>(item: Span<'t>, stand: Stand, names: &mut Names<'t>) -> Result<Option<Operand>> {
    let (is_result, is_assembly) = (stand == Stand::Result, stand == Stand::InAssembly);
    let mut operand = RegOperand { is_def: is_result, ..RegOperand::read(PhysReg::XZR) };
    let (mut killed, mut dead, mut rest) = (false, false, item);
    // A result that stays text is printed after the opcode, where it needs the word `def`.
    let as_text = || {
        let def = if is_result { "def " } else { "" };
        Ok(Some(Operand::Text(format!("{def}{}", item.text).into())))
    };
    loop {
        let (word, after) = rest.word();
        match word.text {
            "implicit" => operand.implicit = true,
            "implicit-def" => (operand.implicit, operand.is_def) = (true, true),
            "def" => operand.is_def = true,
            "killed" => killed = true,
            "dead" => dead = true,
            "undef" => operand.undef = true,
            "early-clobber" => operand.early_clobber = true,
            "renamable" => operand.renamable = true,
            // The printer works these out.
            "debug-use" | "internal" => {}
            _ => break,
        }
        rest = after;
    }
    if killed && operand.is_def || dead && !operand.is_def {
        return Err(item.error("`killed` is for uses and `dead` is for defs"));
    }
    operand.ends_value = killed || dead;

    let tail = if let Some(name) = rest.strip("$") {
        let (name, tail) = name.take_while(is_identifier);
        if name.text == "noreg" && !operand.is_def && !operand.implicit {
            return Ok(Some(Operand::NoReg));
        }
        let Some(reg) = physical_register(name)? else { return as_text() };
        operand.reg = reg.into();
        tail
    } else if rest.text.starts_with('%')
        && !OTHER_REFERENCES.iter().any(|r| rest.text.starts_with(r))
    {
        let Some(tail) = virtual_register(rest.from(1), &mut operand, names)? else {
            return as_text();
        };
        tail
    } else if rest.text == "_" {
        return Ok(Some(Operand::NoReg));
    } else if rest.text.len() < item.text.len() {
        return Err(rest.expected("a register after the flags"));
    } else {
        return Ok(None);
    };
    match tail.trim() {
        tail if tail.is_empty() => Ok(Some(operand.into())),
        tail if tail.text.starts_with("(tied-def ") && is_assembly => Ok(Some(operand.into())),
        // A generic type, or a tie that the opcode doesn't imply.
        tail if tail.text.starts_with('(') => as_text(),
        tail => Err(tail.expected("`,` after the register")),
    }
}

/// Reads `name.subreg:class` and returns what follows. `None` if the index isn't modelled.
fn virtual_register<'t>(
    text: Span<'t>,
    operand: &mut RegOperand,
    names: &mut Names<'t>,
) -> Result<Option<Span<'t>>> {
    let (name, mut tail) = text.take_while(|byte| is_identifier(byte) || byte == b'-');
    if name.is_empty() {
        return Err(text.expected("a register's name"));
    }
    let reg = names.virtual_register(name);
    operand.reg = Reg::Virt(reg);
    let mut modelled = true;
    if let Some(rest) = tail.strip(".") {
        let (index, after) = rest.take_while(is_identifier);
        operand.sub = SubReg::from_name(index.text);
        modelled = operand.sub.is_some();
        tail = after;
    }
    if let Some(rest) = tail.strip(":") {
        let (class, after) = rest.take_while(is_identifier);
        if class.is_empty() {
            return Err(rest.expected("a register class"));
        }
        names.set_class(reg, class)?;
        tail = after;
    }
    Ok(modelled.then_some(tail))
}

/// Reads a name without its `$`. `None` for a register of AArch64 that isn't modelled.
pub(super) fn physical_register(name: Span) -> Result<Option<PhysReg>> {
    if let Some(reg) = PhysReg::from_name(name.text) {
        return Ok(Some(reg));
    }
    let stem = name.text.trim_end_matches(|c: char| !c.is_ascii_lowercase());
    let scalable = stem.starts_with(['z', 'p']) && stem.len() < name.text.len();
    let eight_wide = name.text.starts_with('x') && name.text.matches('_').count() == 7;
    let special = ["noreg", "fpcr", "fpsr", "fpmr", "ffr", "vg", "za"].contains(&name.text);
    if scalable || eight_wide || special || name.text.ends_with("_hi") {
        return Ok(None);
    }
    Err(name.error(format!("AArch64 has no register `${}`", name.text)))
}
