//! Legal immediates, biased towards the values at which code tends to go wrong.

use copyproof_mir::opcode::Legal;

use crate::dice::Dice;

pub(crate) fn immediate(legal: Legal, dice: &mut Dice) -> i64 {
    match legal {
        Legal::Range { min, max, step } => step * edgy(min / step, max / step, dice),
        Legal::Shift { bits, kinds } => {
            let kind = dice.below(kinds.into()) as i64;
            kind << 6 | edgy(0, i64::from(bits) - 1, dice)
        }
        Legal::Extend { wide } => {
            let kind = if wide { dice.pick(&[3, 7]) } else { dice.pick(&[0, 1, 2, 4, 5, 6]) };
            kind << 3 | edgy(0, 4, dice)
        }
        Legal::Logical { bits } => {
            let period =
                if dice.chance(40) { 2 << dice.below(bits.ilog2() as usize) } else { bits };
            let last = i64::from(period) - 1;
            bitmask(period, edgy(1, last, dice), edgy(0, last, dice))
        }
    }
}

/// A number from `min` to `max`: often an end of the range, or next to zero or a power of two.
pub(crate) fn edgy(min: i64, max: i64, dice: &mut Dice) -> i64 {
    let span = u128::from(max.abs_diff(min)) + 1;
    // A short range, such as the condition codes, is all edges.
    if span <= 16 {
        return min + dice.below(span as usize) as i64;
    }
    let wanted = match dice.below(8) {
        0 => 0,
        1 => dice.pick(&[1, -1, 2]),
        2 => dice.pick(&[min, min + 1]),
        3 => dice.pick(&[max, max, max - 1]),
        4 | 5 => {
            let power = 1i64 << dice.below(span.ilog2() as usize);
            dice.pick(&[power, power, power.wrapping_sub(1), power.wrapping_neg()])
        }
        _ if span <= 1 << 16 => min + dice.below(span as usize) as i64,
        _ => min.wrapping_add((u128::from(dice.word()) % span) as i64),
    };
    wanted.clamp(min, max)
}

/// The canonical `N:immr:imms` form of `ones` ones, rotated right and repeated every `period` bits.
pub(crate) fn bitmask(period: u8, ones: i64, rotation: i64) -> i64 {
    let size_prefix = (-2 * i64::from(period)) & 63;
    i64::from(period == 64) << 12 | rotation << 6 | size_prefix | (ones - 1)
}
