//! One instruction and its operands.

use std::sync::Arc;

use super::Result;
use super::names::Names;
use super::span::Span;
use crate::name::usual_spelling;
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
    /// After the opcode, which may tie it to the def at this place.
    Operand(Option<u8>),
    /// In an instruction whose other operands say what is tied.
    SelfTied,
}

pub(super) fn read(line: Span, names: &mut Names) -> Result<Instruction> {
    let mut instruction = Instruction::new(Opcode::UNKNOWN, Vec::with_capacity(4));
    instruction.position = Some(line.position());
    let mut rest = line;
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
    let results = instruction.operands.len();
    rest = read_opcode(rest, &mut instruction)?;
    if instruction.operation() == Operation::Annotation {
        // A directive has commas and registers, but no operands. A bundle's head repeats those
        // of its instructions.
        instruction.trailer = Some(rest.text.into());
    } else {
        read_operands(rest, &mut instruction, names)?;
    }
    // LLVM moves an implicit def that stands before the `=` behind the explicit operands.
    if instruction.operands[..results].iter().any(Operand::is_implicit) {
        instruction.operands.sort_by_key(Operand::is_implicit);
    }
    instruction.distrust_misfit();
    instruction.mark_early_clobbers();
    Ok(instruction)
}

fn read_opcode<'t>(text: Span<'t>, instruction: &mut Instruction) -> Result<Span<'t>> {
    let word_of = |text: Span<'t>| {
        let (word, rest) = text.take_while(|byte| is_identifier(byte) || byte == b'-');
        (word, rest.trim())
    };
    let (mut from_word, (mut word, mut rest)) = (text, word_of(text));
    while let Some(flag) = InstructionFlags::from_name(word.text) {
        instruction.flags.set(flag);
        (from_word, (word, rest)) = (rest, word_of(rest));
    }
    (instruction.opcode, instruction.unknown_name) = Opcode::with_spelling(word.text);
    let is_like_one =
        word.text.starts_with(|c: char| c.is_ascii_uppercase()) && !word.text.contains('-');
    if instruction.unknown_name.is_some() && !is_like_one {
        return Err(from_word.word().0.expected("an opcode"));
    }
    Ok(rest)
}

fn read_operands(text: Span, instruction: &mut Instruction, names: &mut Names) -> Result<()> {
    let is_self_tied = instruction.is_assembly() || instruction.is_statepoint();
    let mut trailer = text.memory_operands_start()?;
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
        let tie = instruction.spec(instruction.operands.len()).and_then(|spec| spec.tied_to);
        let stand = if is_self_tied { Stand::SelfTied } else { Stand::Operand(tie) };
        instruction.operands.push(operand(item, stand, names)?);
        rest = after;
    }
    instruction.trailer = (trailer < text.text.len()).then(|| text.text[trailer..].into());
    Ok(())
}

fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn operand(item: Span, stand: Stand, names: &mut Names) -> Result<Operand> {
    let as_text = || Operand::Text(usual_spelling(item.text).into());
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
        Operand::Symbol(usual_spelling(item.text).into())
    } else if item.text.starts_with("csr_") {
        RegMask::from_name(item.text).map_or_else(as_text, |mask| Operand::Mask(Arc::new(mask)))
    } else if let Some(list) = in_brackets(item, "CustomRegMask") {
        let mut kept = Vec::new();
        for reg in list.items()? {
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

/// What stands between the brackets of `word(...)`.
fn in_brackets<'t>(item: Span<'t>, word: &str) -> Option<Span<'t>> {
    let rest = item.strip(word)?.trim().strip("(")?;
    Some(rest.until(rest.text.strip_suffix(')')?.len()).trim())
}

fn immediate(item: Span) -> Result<Operand> {
    let (digits, rest) = item.take_while(|byte| !byte.is_ascii_whitespace() && byte != b'/');
    let value =
        digits.text.parse().or_else(|_| digits.text.parse::<u64>().map(|value| value as i64));
    let value = value.map_err(|_| digits.expected("a decimal number of at most 64 bits"))?;
    match rest.trim() {
        rest if rest.is_empty() => Ok(Operand::Imm(value)),
        // The only comments that are left name a constraint of inline assembly.
        rest if rest.text.starts_with("/*") => {
            Ok(Operand::Text(format!("{value} {}", rest.text).into()))
        }
        rest => Err(rest.expected("`,` after the number")),
    }
}

/// Reads a register with its flags. `None` if `item` is some other kind of operand.
fn register(item: Span, stand: Stand, names: &mut Names) -> Result<Option<Operand>> {
    let is_result = stand == Stand::Result;
    let mut operand = RegOperand { is_def: is_result, ..RegOperand::read(PhysReg::XZR) };
    let (mut killed, mut dead, mut rest) = (false, false, item);
    // A result that stays text is printed after the opcode, where it needs the word `def`.
    let as_text = || {
        let is_bare = is_result && !item.text.starts_with("implicit");
        let words = is_bare.then_some("def").into_iter().chain(item.text.split_whitespace());
        Ok(Some(Operand::Text(words.collect::<Vec<_>>().join(" ").into())))
    };
    loop {
        let (word, after) = rest.take_while(|byte| byte.is_ascii_lowercase() || byte == b'-');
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
        rest = after.trim();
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
    let is_implied = |tie: Span| match stand {
        Stand::Operand(def) => {
            def.is_some()
                && tie.strip("tied-def").is_some_and(|n| n.text.trim().parse().ok() == def)
        }
        _ => stand == Stand::SelfTied && tie.text.starts_with("tied-def"),
    };
    match tail.trim() {
        tail if tail.is_empty() || in_brackets(tail, "").is_some_and(is_implied) => {
            Ok(Some(operand.into()))
        }
        // A generic type, or a tie that the opcode doesn't imply.
        tail if tail.text.starts_with('(') => as_text(),
        tail => Err(tail.expected("`,` after the register")),
    }
}

/// Reads `name.subreg:class` and returns what follows. `None` if the index isn't modelled.
fn virtual_register<'t>(
    text: Span<'t>,
    operand: &mut RegOperand,
    names: &mut Names,
) -> Result<Option<Span<'t>>> {
    let (name, mut tail) = text.take_while(|byte| is_identifier(byte) || b"-$".contains(&byte));
    if name.is_empty() {
        return Err(text.expected("a register's name"));
    }
    let reg = names.virtual_register(name.text, name.position());
    operand.reg = Reg::Virt(reg);
    let mut modelled = true;
    if let Some(rest) = tail.trim().strip(".") {
        let (index, after) = rest.trim().take_while(is_identifier);
        operand.sub = SubReg::from_name(index.text);
        modelled = operand.sub.is_some();
        tail = after;
    }
    if let Some(rest) = tail.trim().strip(":") {
        let (class, after) = rest.trim().take_while(is_identifier);
        if class.is_empty() {
            return Err(rest.expected("a register class"));
        }
        names.set_class(reg, class.text, class.position())?;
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
    let special = ["noreg", "fpcr", "fpsr", "fpmr", "ffr", "vg", "za"].contains(&name.text);
    if scalable || special || name.text.ends_with("_hi") {
        return Ok(None);
    }
    Err(name.error(format!("AArch64 has no register `${}`", name.text)))
}
