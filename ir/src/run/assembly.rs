//! Inline assembly that is empty, or made of a few instructions on its own 64-bit operands.

use super::Datum;
use crate::instruction::Instruction;
use crate::types::{I64, Type, mask};

/// Spoils the registers that it lists as clobbered, and does nothing else.
pub(crate) const SPOIL: &str = ".irp n,0,1,2,3,4,5,6,7,8,16,17; mov x\\5Cn, #-7; .endr; \
    .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31; \
    movi v\\5Cn\\5C().16b, #90; .endr";

/// The successor to go on with, and the result.
pub(super) fn run(
    text: &str,
    constraints: &str,
    call: &Instruction,
    inputs: &[Datum],
) -> Option<(usize, Datum)> {
    let constraints =
        constraints.split(',').filter(|own| !own.is_empty() && !own.starts_with(['~', '!']));
    let (outputs, constraints): (Vec<_>, Vec<_>) =
        constraints.partition(|own| own.starts_with('='));
    if outputs.iter().any(|own| own.contains('*')) {
        return None;
    }
    let mut operands = [&vec![Datum::Poison; outputs.len()], inputs].concat();
    let result_type =
        |index| if outputs.len() == 1 { Some(&call.ty) } else { call.ty.member(index) };
    for (index, operand) in operands.iter_mut().enumerate().take(outputs.len()) {
        *operand = match constraints.iter().position(|own| own.parse() == Ok(index)) {
            Some(tied) if Some(&call.operands.get(tied)?.ty) == result_type(index) => {
                inputs[tied].clone()
            }
            _ => Datum::filled(result_type(index)?, &Datum::Poison)?,
        };
    }
    let types =
        (0..outputs.len()).filter_map(result_type).chain(call.operands.iter().map(|own| &own.ty));
    let types: Vec<&Type> = types.collect();
    let mut edge = 0;
    for statement in text.split(';').map(str::trim).filter(|own| !own.is_empty() && text != SPOIL) {
        let (mnemonic, rest) = statement.split_once(' ')?;
        let number = |word: &str| {
            let number: usize = word.strip_prefix('$')?.parse().ok()?;
            (types.get(number) == Some(&&I64)).then_some(number)
        };
        let read = |word: &str| operands[number(word)?].bits();
        let (to, value) = match (mnemonic, &rest.split(", ").collect::<Vec<_>>()[..]) {
            ("mov", [to, from]) => (*to, read(from)?),
            ("add", [to, a, b]) => (*to, (read(a)? + read(b)?) & mask(64)),
            ("eor", [to, a, b]) => (*to, read(a)? ^ read(b)?),
            ("tbz", [tested, "#0", _]) if call.blocks.len() == 2 => {
                if read(tested)? & 1 == 0 {
                    edge = 1;
                    break;
                }
                continue;
            }
            _ => return None,
        };
        operands[number(to).filter(|to| *to < outputs.len())?] = Datum::Bits(value);
    }
    operands.truncate(outputs.len());
    Some((edge, if outputs.len() == 1 { operands.remove(0) } else { Datum::Members(operands) }))
}
